//! Samplers.

use super::memory::allocate_serial;
use super::{Context, Kernel};
use crate::Result;

handle!(Handle, clReleaseSampler);

/// A `cl_sampler`.
pub(crate) struct Sampler {
    handle: Handle,
    serial: u64,
}

impl Sampler {
    /// `addressing` is a `CL_ADDRESS_…` mode, and `filter` a `CL_FILTER_…` mode.
    pub fn new(context: &Context, normalized: bool, addressing: u32, filter: u32) -> Result<Self> {
        // SAFETY: the context is live.
        let raw = unsafe {
            create!(clCreateSampler(
                context.raw(),
                normalized.into(),
                addressing,
                filter
            ))
        }?;
        Ok(Self {
            handle: Handle(raw),
            serial: allocate_serial(),
        })
    }
}

impl Kernel {
    /// The parameter is a `sampler_t`.
    pub fn set_sampler(&mut self, index: usize, sampler: &Sampler) -> Result<()> {
        // SAFETY: `sampler` is live.
        unsafe { self.set_object(index, sampler.handle.0, sampler.serial) }
    }
}
