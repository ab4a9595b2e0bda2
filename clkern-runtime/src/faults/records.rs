//! Buffers of fault records, and their transfer to the host.

use std::sync::{Arc, Mutex};

use clkern_frontend::FaultRecord;
use opencl3::memory::CL_MEM_READ_WRITE;

use crate::Result;
use crate::driver::{self, HostTarget, Mem, Staging, WaitMode};
use crate::pinning::Pinning;
use crate::sync::lock;

/// The number of records in one buffer.
pub(crate) const SLOT_COUNT: usize = 1024;
const RECORD_SIZE: usize = size_of::<FaultRecord>();
const BUFFER_SIZE: usize = SLOT_COUNT * RECORD_SIZE;

/// Allocates and reuses the fault records of one context.
pub(crate) struct RecordPool {
    /// The zeroed records of dropped batches. Pinning memory for new ones takes a millisecond.
    spare: Mutex<Vec<Records>>,
    uses_resident_buffers: bool,
    pinning: Arc<Pinning>,
    context: Arc<driver::Context>,
}

impl RecordPool {
    pub fn new(
        context: &Arc<driver::Context>,
        pinning: &Arc<Pinning>,
        uses_resident_buffers: bool,
    ) -> Arc<Self> {
        Arc::new(Self {
            spare: Mutex::default(),
            uses_resident_buffers,
            pinning: pinning.clone(),
            context: context.clone(),
        })
    }

    /// Returns records that are all zero.
    pub(super) fn acquire(&self) -> Result<Records> {
        if let Some(records) = lock(&self.spare).pop() {
            return Ok(records);
        }
        let (context, zeros) = (&*self.context, &[0; BUFFER_SIZE]);
        let buffer = if self.uses_resident_buffers {
            Mem::resident_copy_of(context, CL_MEM_READ_WRITE, zeros)
        } else {
            Mem::copy_of(context, CL_MEM_READ_WRITE, zeros)
        };
        Ok(Records {
            buffer: Arc::new(buffer?),
            host_copy: self.pinning.allocate_readback(BUFFER_SIZE)?,
        })
    }

    /// Takes back records that are all zero, and that no launch uses.
    pub(super) fn release(&self, records: Records) {
        lock(&self.spare).push(records);
    }
}

/// A buffer of fault records, with the host memory that it is read into.
pub(super) struct Records {
    pub buffer: Arc<Mem>,
    host_copy: Staging,
}

impl Records {
    /// Whether the host can read the buffer without a command, which would take microseconds.
    pub fn is_host_accessible(&self) -> bool {
        self.buffer.host_allocation().is_some()
    }

    /// Requests the first `count` records, after the launches that are on `queue` now.
    pub fn request(&mut self, queue: &driver::Queue, count: usize) -> Result<()> {
        if self.is_host_accessible() {
            self.host_copy.follow(queue)
        } else {
            (self.host_copy).receive(queue, &self.buffer, 0, count * RECORD_SIZE)
        }
    }

    /// Like [`Self::request`], but blocks and makes no event. Only for a driver with sticky errors.
    pub fn request_blocking(&mut self, queue: &driver::Queue, count: usize) -> Result<()> {
        let mut target = HostTarget::new(&mut self.host_copy.reclaim()?[..count * RECORD_SIZE]);
        queue
            .read(&self.buffer, 0, &mut target, WaitMode::Blocking)?
            .wait()
    }

    /// Waits for the last request, and returns the first `count` records.
    ///
    /// # Safety
    ///
    /// The launches that own those records precede that request, or have ended.
    #[expect(unsafe_code, reason = "reading a resident buffer")]
    pub unsafe fn read(&mut self, count: usize) -> Result<impl Iterator<Item = FaultRecord>> {
        let bytes = &mut self.host_copy.bytes()?[..count * RECORD_SIZE];
        if let Some(host_allocation) = self.buffer.host_allocation() {
            // SAFETY: the buffer was created with zeros, and the launches that write it have ended.
            unsafe { host_allocation.load(0, &mut HostTarget::new(bytes)) };
        }
        let (records, _) = bytes.as_chunks::<RECORD_SIZE>();
        Ok(records.iter().map(|record| bytemuck::cast(*record)))
    }
}
