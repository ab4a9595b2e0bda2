//! Validation of a launch's arguments against the device's limits. Drivers crash on some violations, so
//! they are rejected here first. Each error is a message.

use std::fmt::Display;

use clkern_frontend::{ArgFact, DataType, ImageAccess, ParamKind, ParamUsage, Pixels, Space};

use super::{Arg, ImageArg, Value};
use crate::program::Instance;
use crate::types::Declared;
use crate::{Access, Context, DeviceKind};

/// The private memory of one work-item on a device that is not a CPU.
const MAX_ITEM_PRIVATE_BYTES: u64 = 512 << 10;

/// The bytes that a work-item must transfer for memory to be slower than starting work-groups.
const HIGH_TRAFFIC_BYTES: u64 = 8;
/// With more accesses than this, a work-item is not lightweight, however small they are.
const MAX_LIGHTWEIGHT_ACCESSES: usize = 4;

type Result<T> = std::result::Result<T, String>;

/// A kernel's resource requirements, computed once for a launcher.
pub(super) struct Resources {
    pub params: Vec<Param>,
    /// The index of each buffer or image argument, and whether the kernel may write it.
    pub memories: Vec<(usize, bool)>,
    /// The maximum number of work-items in a group whose private memory fits.
    pub group_items: u64,
    pub private_bytes: u64,
    /// Whether it has no loop, and its buffers suggest little traffic for each work-item.
    pub is_lightweight: bool,
    local_variables: u64,
    local_limit: u64,
    constant_limit: u64,
    /// The size of the user's arguments.
    argument_bytes: u64,
    argument_limit: u64,
}

/// The totals and flags of one launch's arguments.
#[derive(Default)]
pub(super) struct ArgumentSummary {
    /// The total size of the `local` arguments.
    pub local_bytes: u64,
    /// Whether an argument belongs to another context.
    pub is_foreign: bool,
    /// Whether a view starts after its buffer's first byte.
    pub has_offsets: bool,
    /// Whether a view's buffer [exceeds](Resources::exceeds_constant_limit) `constant` memory.
    pub exceeds_constant_limit: bool,
}

pub(super) struct Param {
    name: String,
    pub usage: ParamUsage,
    is_constant: bool,
    is_read_write_image: bool,
    /// The alignment that drivers give a `local` pointer.
    local_align: u64,
}

impl Resources {
    /// `declared` matches the instance's signature.
    pub fn new(instance: &Instance, declared: &[&Declared<'_>]) -> Result<Self> {
        let (device, limits) = (instance.device(), instance.device().limits());
        let usage = instance
            .checked()
            .map(|checked| checked.usage().clone())
            .unwrap_or_default();
        let params = instance
            .signature
            .params
            .iter()
            .zip(declared)
            .enumerate()
            .map(|(index, (param, declared))| {
                let written = matches!(
                    declared,
                    Declared::Buffer { mutable: true, .. } | Declared::Image { mutable: true, .. }
                );
                let assumed = ParamUsage {
                    written,
                    ..ParamUsage::default()
                };
                let local_align = match (&param.kind, declared) {
                    (
                        ParamKind::Pointer {
                            pointee: DataType::Void,
                            ..
                        },
                        _,
                    ) => 1,
                    (_, Declared::Local(element)) => element.align(),
                    _ => 1,
                };
                Param {
                    name: param.name.clone(),
                    usage: usage.params.get(index).copied().unwrap_or(assumed),
                    is_constant: matches!(
                        param.kind,
                        ParamKind::Pointer {
                            space: Space::Constant,
                            ..
                        }
                    ),
                    is_read_write_image: matches!(
                        param.kind,
                        ParamKind::Image(_, ImageAccess::ReadWrite)
                    ),
                    local_align,
                }
            });

        let params: Vec<_> = params.collect();
        let is_memory = |&index: &usize| {
            matches!(
                declared[index],
                Declared::Buffer { .. } | Declared::Image { .. }
            )
        };
        let memories = (0..params.len())
            .filter(is_memory)
            .map(|index| (index, params[index].usage.written));

        let is_cpu = device.kind() == DeviceKind::Cpu;
        let private_limit = if is_cpu {
            device.quirks().group_stack_bytes
        } else {
            MAX_ITEM_PRIVATE_BYTES
        };
        check_size(
            "the `private` memory of one work-item",
            usage.private_bytes,
            private_limit,
        )?;
        check_size(
            "its `constant` variables",
            usage.constant_bytes,
            limits.constant_memory,
        )?;
        let constant_count = params.iter().filter(|param| param.is_constant).count() as u64;
        if constant_count > limits.constant_parameter_count {
            return Err(format!(
                "it has {constant_count} `constant` parameters, and the device allows {}; declare some as `global const`",
                limits.constant_parameter_count
            ));
        }
        let argument_sizes = declared.iter().map(|declared| match declared {
            Declared::Value(ty) => ty.size(),
            _ => u64::from(limits.address_bits / 8),
        });
        let resources = Self {
            argument_bytes: argument_sizes.sum(),
            argument_limit: limits.argument_bytes,
            is_lightweight: !usage.loops
                && usage.accesses <= MAX_LIGHTWEIGHT_ACCESSES
                && estimate_traffic(&usage.params, declared) < HIGH_TRAFFIC_BYTES,
            memories: memories.collect(),
            params,
            group_items: if is_cpu {
                private_limit / usage.private_bytes.max(1)
            } else {
                u64::MAX
            },
            private_bytes: usage.private_bytes,
            local_variables: usage.local_bytes,
            local_limit: limits.local_memory,
            constant_limit: limits.constant_memory,
        };
        resources.check_argument_size(0).map(|()| resources)
    }

    /// Fails unless the user's arguments and `implicit_bytes` more are within the device's limit.
    pub fn check_argument_size(&self, implicit_bytes: u64) -> Result<()> {
        let (bytes, limit) = (self.argument_bytes, self.argument_limit);
        if bytes + implicit_bytes <= limit {
            return Ok(());
        }
        let implicit = match implicit_bytes {
            0 => String::new(),
            _ => format!(", plus {implicit_bytes} for lengths, offsets and checks"),
        };
        Err(format!(
            "its arguments take {bytes} bytes{implicit}, and the device allows {limit}; pass large values in a buffer"
        ))
    }

    /// Validates each argument, and records in `facts` what a proof may assume about it. It is a single
    /// pass, because each pass is measurable next to the driver's time. A
    /// [`LastLaunchCache`](super::last_launch::LastLaunchCache) key must hold all that this reads.
    #[inline]
    pub fn validate_arguments<'a>(
        &self,
        context: &Context,
        args: &[Arg<'a>],
        facts: &mut [ArgFact<'a>],
    ) -> Result<ArgumentSummary> {
        let mut summary = ArgumentSummary::default();
        for (index, ((param, arg), fact)) in self.params.iter().zip(args).zip(facts).enumerate() {
            *fact = match arg.value {
                Value::Bytes(bytes) => ArgFact::Value(bytes),
                Value::Buffer(Some(span)) => {
                    param.check_access(span.memory.access())?;
                    if param.is_constant {
                        self.check_constant(param, span.size as u64)?;
                        summary.exceeds_constant_limit |= self.exceeds_constant_limit(index, arg);
                    }
                    summary.is_foreign |= span.memory.context() != context;
                    summary.has_offsets |= span.offset != 0;
                    ArgFact::Memory {
                        bytes: span.size as u64,
                        align: span.align(),
                    }
                }
                Value::Buffer(None) => ArgFact::Memory {
                    bytes: 0,
                    align: 128,
                },
                Value::Local(size) => {
                    summary.local_bytes = summary.local_bytes.saturating_add(size as u64);
                    ArgFact::Memory {
                        bytes: size as u64,
                        align: param.local_align,
                    }
                }
                Value::Image(image) => {
                    param.check_access(image.memory.access())?;
                    param.check_pixels(image.pixels)?;
                    param.check_read_write_format(image)?;
                    summary.is_foreign |= image.memory.context() != context;
                    ArgFact::Image(image.extent)
                }
                Value::Sampler(_, owner) => {
                    summary.is_foreign |= owner != context;
                    ArgFact::Sampler
                }
            };
        }
        self.check_local(self.local_variables, summary.local_bytes)?;
        Ok(summary)
    }

    fn check_constant(&self, param: &Param, bytes: u64) -> Result<()> {
        let description = format_args!("the `constant` parameter `{}`", param.name);
        check_size(description, bytes, self.constant_limit)
    }

    #[inline]
    pub fn check_local(&self, variables: u64, arguments: u64) -> Result<()> {
        check_size(
            "the `local` memory of one work-group",
            variables.saturating_add(arguments),
            self.local_limit,
        )
    }

    /// Whether the argument is a view for `constant` memory, in a buffer that is too large for it.
    #[inline]
    pub fn exceeds_constant_limit(&self, index: usize, arg: &Arg<'_>) -> bool {
        self.params[index].is_constant
            && arg
                .memory()
                .is_some_and(|memory| memory.size() as u64 > self.constant_limit)
    }
}

impl Param {
    #[inline]
    fn check_access(&self, access: Access) -> Result<()> {
        let verb = match access {
            Access::ReadOnly if self.usage.written => "write",
            Access::WriteOnly if self.usage.read => "read",
            _ => return Ok(()),
        };
        Err(format!(
            "it may {verb} `{}`, which was made with `Access::{access:?}`",
            self.name
        ))
    }

    fn check_read_write_format(&self, image: &ImageArg) -> Result<()> {
        match &image.format_without_read_write {
            Some(format) if self.is_read_write_image => Err(format!(
                "`{}` is a `read_write` image, which the device does not support in the format {format}; \
                 use another format, or separate `read_only` and `write_only` images",
                self.name
            )),
            _ => Ok(()),
        }
    }

    fn check_pixels(&self, pixels: Pixels) -> Result<()> {
        let Some(used) = self.usage.pixels().find(|&used| used != pixels) else {
            return Ok(());
        };
        let describe = |pixels| match pixels {
            Pixels::Float => ("f", "floating-point or normalized"),
            Pixels::Signed => ("i", "signed integer"),
            Pixels::Unsigned => ("ui", "unsigned integer"),
        };
        let ((used, _), (expected, channels)) = (describe(used), describe(pixels));
        let verb = if self.usage.written { "write" } else { "read" };
        Err(format!(
            "it calls `{verb}_image{used}` on `{}`, whose channels are {channels}; \
             use `{verb}_image{expected}`, or an image of another channel type",
            self.name,
        ))
    }
}

/// The bytes that one work-item transfers if it accesses one element of each buffer.
fn estimate_traffic(params: &[ParamUsage], declared: &[&Declared<'_>]) -> u64 {
    let bytes = |(usage, declared): (&ParamUsage, &&Declared<'_>)| match declared {
        Declared::Buffer { element, .. } => {
            element.size() * (u64::from(usage.read) + u64::from(usage.written))
        }
        Declared::Image { .. } => HIGH_TRAFFIC_BYTES,
        _ => 0,
    };
    params.iter().zip(declared).map(bytes).sum()
}

#[inline]
fn check_size(description: impl Display, bytes: u64, limit: u64) -> Result<()> {
    if bytes <= limit {
        return Ok(());
    }
    Err(format!(
        "{description} would take {bytes} bytes, and the device allows {limit}; use less, or use `global` memory"
    ))
}
