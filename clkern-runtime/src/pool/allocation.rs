//! One driver memory object, with the state that outlives its owner.

use std::sync::Arc;

use opencl3::memory::{CL_MEM_READ_ONLY, CL_MEM_READ_WRITE, CL_MEM_WRITE_ONLY};

use crate::driver::Mem;
use crate::hazards::AccessTracker;

/// What kernels may do with a buffer. The host can always read and write it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Access {
    /// Kernels may read and write it.
    #[default]
    ReadWrite,
    /// Launching a kernel that writes it is an error.
    ReadOnly,
    /// Launching a kernel that reads it is an error.
    WriteOnly,
}

impl Access {
    pub(crate) fn flags(self) -> u64 {
        match self {
            Self::ReadWrite => CL_MEM_READ_WRITE,
            Self::ReadOnly => CL_MEM_READ_ONLY,
            Self::WriteOnly => CL_MEM_WRITE_ONLY,
        }
    }
}

/// What the pool keeps of a buffer. It includes the access tracker, so that the next owner's commands
/// are ordered after the last owner's.
pub(crate) struct Allocation {
    pub mem: Mem,
    pub size: usize,
    pub access: Access,
    pub tracker: AccessTracker,
}

impl Allocation {
    pub fn new(mem: Mem, size: usize, access: Access) -> Arc<Self> {
        let tracker = AccessTracker::default();
        Arc::new(Self {
            mem,
            size,
            access,
            tracker,
        })
    }
}
