//! The one error type.

use std::fmt;

use clkern_frontend::{DataRace, Diagnostic, Fault, FaultKind};
use opencl3::error_codes as codes;

use crate::RacingAccess;

/// The result of any fallible call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Anything that can go wrong. The message names the cause and, where there is one, the remedy.
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The OpenCL library could not be loaded.
    #[error(
        "no OpenCL loader is installed ({reason}); install one with a driver for your device, \
         such as `ocl-icd-libopencl1` and `pocl-opencl-icd` on Debian or Ubuntu"
    )]
    NoLoader {
        /// The system's error message.
        reason: String,
    },

    /// The OpenCL library found no driver.
    #[error(
        "the OpenCL loader found no driver; install your GPU vendor's, or one for the CPU such as \
         `pocl-opencl-icd` on Debian or Ubuntu"
    )]
    NoDriver,

    /// No device matches the request.
    #[error("no OpenCL device matches {wanted}; {}", format_device_list(.available))]
    NoDevice {
        /// The request.
        wanted: String,
        /// The available devices.
        available: Vec<String>,
    },

    /// An OpenCL call failed.
    #[error("{call} failed with {} ({code}){}", codes::error_text(*.code), get_advice(*.code))]
    Driver {
        /// The OpenCL function.
        call: &'static str,
        /// Its error code.
        code: i32,
    },

    /// The driver accepted a command, and then failed to run it. What it would have written is invalid.
    #[error(
        "{command} failed on the device with status {status} ({}), or an earlier command that it \
         waited for did{}",
        codes::error_text(*.status),
        get_advice(*.status)
    )]
    CommandFailed {
        /// The kernel, or the kind of command.
        command: String,
        /// The negative execution status of its event.
        status: i32,
    },

    /// An allocation does not fit. The queue stays usable.
    #[error("out of memory: {reason}; drop other buffers, or work in smaller pieces")]
    OutOfMemory {
        /// What did not fit.
        reason: String,
    },

    /// A kernel tried to access a buffer, array, image or vector out of bounds. The access did not
    /// happen.
    #[error(
        "{file}:{line}: kernel `{kernel}` used index {index} of `{object}`, whose length is {len}"
    )]
    OutOfBounds {
        /// The kernel.
        kernel: String,
        /// The parameter or array.
        object: String,
        /// The index, in elements.
        index: i128,
        /// The object's length, in elements.
        len: u64,
        /// The source file of the access.
        file: String,
        /// Its line.
        line: u32,
    },

    /// Two work-items access the same bytes with no barrier between them, at least one writes, and they are not both atomic.
    #[error(
        "data race on index {index} of `{object}` in kernel `{kernel}`:\n  {}\n  {}\n\
         order them with a `barrier` that fences this memory, use atomics, or give each work-item its own element; \
         if the race is intended, add `allow_races({object})` to `#[kernel]`, or call `Source::allow_races(\"{object}\")`",
        .accesses[0],
        .accesses[1]
    )]
    DataRace {
        /// The kernel.
        kernel: String,
        /// The parameter or `local` variable.
        object: String,
        /// The element that both access, counted across all dimensions of an array.
        index: u64,
        /// The two accesses; the first writes.
        accesses: Box<[RacingAccess; 2]>,
    },

    /// A kernel failed another check on the device.
    #[error("{file}:{line}: kernel `{kernel}` {reason}")]
    Fault {
        /// The kernel.
        kernel: String,
        /// The check that failed.
        reason: String,
        /// The source file.
        file: String,
        /// The line.
        line: u32,
    },

    /// OpenCL C source is not valid, or cannot be made safe.
    #[error(transparent)]
    Source(Box<Diagnostic>),

    /// The driver's compiler rejected a kernel.
    #[error("the driver could not build kernel `{kernel}`:\n{log}")]
    Build {
        /// The kernel.
        kernel: String,
        /// The driver's build log.
        log: String,
    },

    /// The Rust arguments do not match the kernel's signature as this device compiles it.
    #[error("kernel `{kernel}`: {reason}")]
    Signature {
        /// The kernel.
        kernel: String,
        /// The difference.
        reason: String,
    },

    /// A launch was rejected before anything ran.
    #[error("cannot launch kernel `{kernel}`: {reason}")]
    Launch {
        /// The kernel.
        kernel: String,
        /// Why.
        reason: String,
    },

    /// An object was used with a queue of another context.
    #[error(
        "the object belongs to another context than the queue; make both in one context, \
         or move the data through the host"
    )]
    WrongContext,

    /// A range of elements does not lie inside its buffer.
    #[error("the range {start}..{end} does not fit a buffer of {len} elements")]
    Range {
        /// The first element.
        start: usize,
        /// The element after the last.
        end: usize,
        /// The buffer's length.
        len: usize,
    },

    /// The two sides of a transfer differ in length.
    #[error(
        "cannot copy {from} elements to a destination of {to}; take a slice of the longer side"
    )]
    Length {
        /// The length of the source.
        from: usize,
        /// The length of the destination.
        to: usize,
    },

    /// A rectangle, or a region of pixels, does not lie inside its buffer or image.
    #[error("{reason}")]
    Region {
        /// The region and the size that it exceeds.
        reason: String,
    },

    /// The dimensions of some data differ from those that the operation requires.
    #[error("{reason}")]
    Shape {
        /// The actual and the expected dimensions.
        reason: String,
    },

    /// Data cannot be reinterpreted or converted as the requested type.
    #[error("{reason}")]
    Cast {
        /// The size, alignment or range that prevents it.
        reason: String,
    },

    /// The device lacks a feature, an image format or an image size. Another device or format may work.
    #[error("{reason}")]
    Unsupported {
        /// What is missing.
        reason: String,
    },

    /// An environment variable has an invalid value.
    #[error("{variable} is `{value}`; use {expected}")]
    Environment {
        /// Its name.
        variable: &'static str,
        /// Its value.
        value: String,
        /// The valid values.
        expected: &'static str,
    },

    /// Any other invalid argument: a mistake in the calling code.
    #[error("{0}")]
    Invalid(String),
}

impl Error {
    /// The error for a failed OpenCL call.
    #[cold]
    pub(crate) fn from_code(call: &'static str, code: i32) -> Self {
        Self::Driver { call, code }.classify(code)
    }

    /// The error for a command whose event has the negative `status`.
    #[cold]
    pub(crate) fn from_status(command: &str, status: i32) -> Self {
        let command = command.to_owned();
        Self::CommandFailed { command, status }.classify(status)
    }

    /// Turns the error into [`Self::OutOfMemory`] if `code` is an allocation failure.
    fn classify(self, code: i32) -> Self {
        match code {
            codes::CL_MEM_OBJECT_ALLOCATION_FAILURE | codes::CL_OUT_OF_HOST_MEMORY => {
                let reason = self.to_string();
                Self::OutOfMemory { reason }
            }
            _ => self,
        }
    }

    /// The error for a check that failed on the device.
    pub(crate) fn from_fault(kernel: &str, fault: Fault) -> Self {
        let (kernel, file, line) = (kernel.to_owned(), fault.position.file, fault.position.line);
        let reason = match fault.kind {
            FaultKind::OutOfBounds { object, index, len } => {
                return Self::OutOfBounds {
                    kernel,
                    object,
                    index,
                    len,
                    file,
                    line,
                };
            }
            FaultKind::MisalignedAtomic { object } => {
                format!("used an atomic function on a misaligned address in `{object}`")
            }
            FaultKind::NonUniformId { function } => {
                format!("called `{function}` with an id that differs between work-items")
            }
            FaultKind::DivergentBarrier => {
                "reached a barrier with only some work-items of a group".to_owned()
            }
        };
        Self::Fault {
            kernel,
            reason,
            file,
            line,
        }
    }

    /// The error for a race in a grid that has `dimensions` dimensions.
    #[cold]
    pub(crate) fn from_race(kernel: &str, race: DataRace, dimensions: usize) -> Self {
        Self::DataRace {
            kernel: kernel.to_owned(),
            object: race.object,
            index: race.index,
            accesses: Box::new(race.accesses.map(|access| {
                RacingAccess {
                    work_item: access.work_item[..dimensions]
                        .iter()
                        .map(|&id| id as usize)
                        .collect(),
                    kind: access.kind,
                    file: access.position.file,
                    line: access.position.line,
                }
            })),
        }
    }

    /// Whether freeing memory might fix it. Some drivers report that as `CL_OUT_OF_RESOURCES`.
    pub(crate) fn is_out_of_memory(&self) -> bool {
        matches!(
            self,
            Self::OutOfMemory { .. }
                | Self::Driver {
                    code: codes::CL_OUT_OF_RESOURCES,
                    ..
                }
        )
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Source(Box::new(diagnostic))
    }
}

/// Shows the message, because `unwrap` and an error from `main` print this.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

fn format_device_list(devices: &[String]) -> String {
    if devices.is_empty() {
        return "the installed drivers offer none; install your GPU vendor's driver, or one for \
                the CPU such as `pocl-opencl-icd`"
            .to_owned();
    }
    let lines = devices.iter().enumerate();
    lines.fold("the devices are:".to_owned(), |list, (index, device)| {
        format!("{list}\n  {index}: {device}")
    })
}

fn get_advice(code: i32) -> &'static str {
    match code {
        codes::CL_OUT_OF_RESOURCES => {
            "; use smaller buffers or work-groups, and check any `unsafe` kernel's indexes"
        }
        codes::CL_DEVICE_NOT_AVAILABLE => {
            "; another process may hold the device, so choose another with CLKERN_DEVICE"
        }
        codes::CL_COMPILER_NOT_AVAILABLE => "; choose a device that has a compiler",
        codes::CL_INVALID_WORK_GROUP_SIZE | codes::CL_INVALID_WORK_ITEM_SIZE => {
            "; use a smaller work-group, or leave it to clkern"
        }
        codes::CL_INVALID_COMMAND_QUEUE | codes::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST => {
            "; earlier work on the queue failed, so check any `unsafe` kernel"
        }
        codes::DLOPEN_FUNCTION_NOT_AVAILABLE => "; install a newer OpenCL loader",
        _ => "",
    }
}
