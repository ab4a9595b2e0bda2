//! A range of bytes in device memory.

use std::sync::Arc;

use super::Memory;
use crate::driver::Mem;
use crate::{ClType, Error, Result};

/// A range of bytes in a buffer, without a type or a borrow.
#[derive(Clone)]
pub(crate) struct Span {
    pub memory: Arc<Memory>,
    pub offset: usize,
    pub size: usize,
    /// Whether it is all of the buffer's elements. Spare capacity may follow them.
    is_whole: bool,
}

impl Span {
    pub fn whole(memory: Memory) -> Self {
        Self {
            offset: 0,
            size: memory.size(),
            is_whole: true,
            memory: Arc::new(memory),
        }
    }

    /// A buffer's span with another size, which is within its capacity.
    pub fn with_size(&self, size: usize) -> Self {
        Self {
            size,
            ..self.clone()
        }
    }

    /// Some of its bytes.
    pub fn part(&self, start: usize, size: usize) -> Self {
        Self {
            memory: self.memory.clone(),
            offset: self.offset + start,
            size,
            is_whole: self.is_whole && size == self.size,
        }
    }

    pub fn mem(&self) -> &Mem {
        self.memory.mem()
    }

    pub fn is_whole(&self) -> bool {
        self.is_whole
    }

    /// A power of two that divides the device address of the first byte.
    pub fn align(&self) -> u64 {
        1 << (self.offset as u64 | self.memory.align()).trailing_zeros()
    }

    /// Runs `write`, which replaces all of the span. If that is the whole buffer, its faults are
    /// cleared.
    pub fn overwrite<R>(&self, write: impl FnOnce() -> Result<R>) -> Result<R> {
        if self.is_whole() {
            self.memory.overwrite(write)
        } else {
            write()
        }
    }

    /// Fails unless the span is a whole number of aligned values of `T`.
    pub fn check_element_type<T: ClType>(&self) -> Result<()> {
        let (size, align) = (size_of::<T>(), T::TYPE.align());
        let problem = if size == 0 {
            "that type has no size".to_owned()
        } else if !self.size.is_multiple_of(size) {
            format!("its size, {size}, does not divide that")
        } else if self.size > 0 && self.align() < align {
            format!(
                "they start at byte {}, and it needs an alignment of {align}",
                self.offset
            )
        } else {
            return Ok(());
        };
        Err(Error::Cast {
            reason: format!(
                "cannot use {} bytes as elements of `{}`: {problem}",
                self.size,
                T::TYPE.rust_name()
            ),
        })
    }
}
