//! One memory object with all that is tracked about it. Buffers and images are built on this.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use crate::driver::{HostAllocation, Mem};
use crate::hazards::{AccessTracker, ResourceAccess, Timeline};
use crate::pool::Allocation;
use crate::{Access, Context, Result};

/// A memory object in its context.
pub(crate) struct Memory {
    allocation: Arc<Allocation>,
    context: Context,
    /// A power of two that divides its device address.
    align: u64,
    origin: Origin,
    /// Whether it may have users that its tracker does not record.
    is_exposed: AtomicBool,
    mapping: Mutex<()>,
}

enum Origin {
    Pool,
    /// Also the pool's, but filled without a command.
    Copy,
    /// An image, or a buffer over the user's vector.
    Unpooled,
    /// Other code owns the storage.
    Foreign,
}

impl Memory {
    /// A buffer whose contents are stale or undefined: the caller writes all of it.
    pub fn allocate(
        context: &Context,
        user: &Arc<Timeline>,
        size: usize,
        access: Access,
    ) -> Result<Self> {
        let allocation = context.pool().acquire(context.raw(), user, size, access)?;
        Ok(Self::of_pool(context, allocation, Origin::Pool))
    }

    /// A buffer that is filled from `bytes` at once, without the queue.
    pub fn copy_of(context: &Context, bytes: &[u8], access: Access) -> Result<Self> {
        let allocation = context.pool().acquire_copy(context.raw(), bytes, access)?;
        Ok(Self::of_pool(context, allocation, Origin::Copy))
    }

    fn of_pool(context: &Context, allocation: Arc<Allocation>, origin: Origin) -> Self {
        Self {
            allocation,
            context: context.clone(),
            align: context.pool().align(),
            origin,
            is_exposed: AtomicBool::new(false),
            mapping: Mutex::new(()),
        }
    }

    /// Tracks a memory object that is not the pool's, such as an image. Its storage may be at
    /// `address`, or have the default alignment.
    pub fn wrap(context: &Context, mem: Mem, size: usize, access: Access, address: u64) -> Self {
        Self {
            allocation: Allocation::new(mem, size, access),
            context: context.clone(),
            align: 1 << (address | context.pool().align()).trailing_zeros(),
            origin: Origin::Unpooled,
            is_exposed: AtomicBool::new(false),
            mapping: Mutex::new(()),
        }
    }

    /// Like [`Self::wrap`], for a memory object that other code created.
    pub fn wrap_foreign(
        context: &Context,
        mem: Mem,
        size: usize,
        access: Access,
        address: u64,
    ) -> Self {
        let mut memory = Self::wrap(context, mem, size, access, address);
        memory.origin = Origin::Foreign;
        memory
    }

    /// Keeps the memory from ever being reused or accessed without a command, as when other code has
    /// its handle.
    pub fn expose(&self) {
        self.is_exposed.store(true, Ordering::Relaxed);
    }

    /// Returns the host memory, if the host can read it without waiting, or write it if `writes`.
    #[inline]
    pub fn get_idle_host_allocation(&self, writes: bool) -> Option<&HostAllocation> {
        self.mem().host_allocation().filter(|_| {
            !self.is_exposed.load(Ordering::Relaxed) && self.tracker().is_free_for_host(writes)
        })
    }

    pub fn mem(&self) -> &Mem {
        &self.allocation.mem
    }

    pub fn size(&self) -> usize {
        self.allocation.size
    }

    pub fn access(&self) -> Access {
        self.allocation.access
    }

    pub fn tracker(&self) -> &AccessTracker {
        &self.allocation.tracker
    }

    pub fn context(&self) -> &Context {
        &self.context
    }

    pub fn align(&self) -> u64 {
        self.align
    }

    /// Held during a map, and to enqueue an unmap; taken before any queue's lock.
    ///
    /// Concurrent read mappings can have the same address. PoCL then lets an unmap free the record of a
    /// pending map, and crashes.
    pub fn mapping(&self) -> &Mutex<()> {
        &self.mapping
    }

    #[inline]
    pub fn get_access(&self, writes: bool) -> ResourceAccess<'_> {
        ResourceAccess {
            context_tracker: self.context.context_tracker(),
            tracker: self.tracker(),
            writes,
            sharing_key: 0,
        }
    }

    pub fn read_access(&self) -> ResourceAccess<'_> {
        self.get_access(false)
    }

    pub fn write_access(&self) -> ResourceAccess<'_> {
        self.get_access(true)
    }

    /// Runs `write` on bytes that are uninitialized. If one of its commands fails, `clear_fault` cannot expose them.
    pub fn initialize<R>(&self, write: impl FnOnce() -> Result<R>) -> Result<R> {
        let was_initializing = self.tracker().set_initializing(true);
        let result = write();
        self.tracker().set_initializing(was_initializing);
        result
    }

    /// Runs `write`, which replaces the whole contents, so that earlier errors no longer apply.
    pub fn overwrite<R>(&self, write: impl FnOnce() -> Result<R>) -> Result<R> {
        let earlier = self.tracker().take_taints();
        let result = if earlier.may_be_uninitialized() {
            self.initialize(write)
        } else {
            write()
        };
        result.inspect_err(|_| self.tracker().add_taints(&earlier))
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        let reusable = match self.origin {
            Origin::Pool => !*self.is_exposed.get_mut(),
            // The next copy could not wait for it, so busy allocations would accumulate in the pool.
            Origin::Copy => self.get_idle_host_allocation(true).is_some(),
            Origin::Unpooled => return self.context.pool().release_unpooled(&self.allocation),
            Origin::Foreign => return,
        };
        self.allocation.tracker.take_taints();
        self.context.pool().release(&self.allocation, reusable);
    }
}
