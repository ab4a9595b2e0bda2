//! A one-entry cache that lets a repeated launch skip validation and the proof.

use clkern_frontend::ParamSet;

use super::{Arg, Value};
use crate::memory::Memory;

/// Everything that [`Resources::validate_arguments`](super::resources::Resources::validate_arguments)
/// reads of one argument.
///
/// It omits the buffer's identity, so that a loop may swap two of equal size.
type ArgumentKey = [u64; 6];

/// The argument keys of the last launch, and the index of the variant that they selected.
#[derive(Default)]
pub(super) struct LastLaunchCache {
    /// Each with the index of its argument.
    argument_keys: Vec<(usize, ArgumentKey)>,
    variant: Option<usize>,
}

impl LastLaunchCache {
    /// Returns the last variant's index, if the keys of `args` are unchanged.
    #[inline]
    pub fn find_variant(&self, args: &[Arg<'_>]) -> Option<usize> {
        let mut changes = 0;
        for (index, known) in &self.argument_keys {
            let current = argument_key(&args[*index].value)?;
            changes = (known.iter().zip(current)).fold(changes, |all, (a, b)| all | (a ^ b));
        }
        self.variant.filter(|_| changes == 0)
    }

    /// Must be called whenever a launch misses the cache.
    pub fn clear(&mut self) {
        self.argument_keys.clear();
        self.variant = None;
    }

    /// Records that `args` passed validation and selected `variant`. Of the by-value arguments, only
    /// those in `relevant_params` affected that.
    pub fn set(&mut self, variant: usize, args: &[Arg<'_>], relevant_params: ParamSet) {
        for (index, arg) in args.iter().enumerate() {
            if !matches!(arg.value, Value::Bytes(_)) || relevant_params.contains(index) {
                let Some(argument_key) = argument_key(&arg.value) else {
                    return;
                };
                self.argument_keys.push((index, argument_key));
            }
        }
        self.variant = Some(variant);
    }
}

/// `None` for a value that is too large.
#[inline(always)]
fn argument_key(value: &Value<'_>) -> Option<ArgumentKey> {
    let of_memory = |memory: &Memory, [a, b, c, d]: [u64; 4]| {
        [memory.context().id(), memory.access() as u64, a, b, c, d]
    };
    let number = |number| [number, 0, 0, 0, 0, 0];
    Some(match *value {
        Value::Buffer(Some(span)) => {
            let [offset, size, capacity] =
                [span.offset, span.size, span.memory.size()].map(|bytes| bytes as u64);
            of_memory(&span.memory, [offset, size, capacity, span.memory.align()])
        }
        Value::Buffer(None) => number(0),
        Value::Bytes(&[a, b, c, d]) => number(u32::from_ne_bytes([a, b, c, d]).into()),
        Value::Bytes(bytes) => zero_extend(bytes)?,
        Value::Local(size) => number(size as u64),
        Value::Sampler(_, context) => number(context.id()),
        Value::Image(image) => {
            let [x, y, z] = image.extent;
            let format =
                (image.pixels as u64) << 1 | u64::from(image.format_without_read_write.is_some());
            of_memory(&image.memory, [x, y, z, format])
        }
    })
}

fn zero_extend(bytes: &[u8]) -> Option<ArgumentKey> {
    let mut argument_key = ArgumentKey::default();
    let capacity = bytemuck::bytes_of_mut(&mut argument_key).get_mut(..bytes.len())?;
    capacity.copy_from_slice(bytes);
    Some(argument_key)
}
