//! The reuse of device allocations, and the bound on memory that dropped buffers occupy.

mod allocation;
mod in_flight;

pub use allocation::Access;
pub(crate) use allocation::Allocation;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use opencl3::memory::CL_MEM_ALLOC_HOST_PTR;

use crate::device::Limits;
use crate::driver::{self, Mem};
use crate::hazards::{AccessTracker, Timeline};
use crate::sync::lock;
use crate::{Device, Error, Result};
use in_flight::InFlightMemory;

/// The maximum number of idle allocations, which bounds the search among them.
const MAX_IDLE: usize = 256;
/// The default limit where idle allocations take memory from the host.
const SHARED_MEMORY_LIMIT: u64 = 1 << 30;
/// Smaller buffers are resident where the devices allow it. Several threads copy a larger one faster
/// than the caller alone.
const RESIDENT_BELOW: usize = 8 << 20;
/// The address space that allocations in host memory must leave free. A CPU driver's compiler aborts
/// the process when it runs out.
const HOST_HEADROOM: usize = 256 << 20;
/// The headroom is tested each time that this many bytes have been allocated.
const HEADROOM_TEST_INTERVAL: usize = 16 << 20;

/// A context's buffers: it counts those in use, and keeps dropped ones for the next request of the
/// same size. Sizes are never rounded, so no buffer has a tail of old contents.
///
/// Idle allocations and released ones that are still in flight share one limit. A new allocation
/// waits until they are within it.
pub(crate) struct Pool {
    /// The limits of the device that allows the largest buffers.
    largest_limits: Limits,
    capacity: u64,
    align: u64,
    uses_resident_buffers: bool,
    shares_host_memory: bool,
    creation_flags: u64,
    /// The bytes allocated since the headroom was last tested.
    untested_bytes: AtomicUsize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Oldest first.
    idle: VecDeque<Arc<Allocation>>,
    idle_bytes: usize,
    limit: usize,
    used_bytes: u64,
    in_flight: InFlightMemory,
}

impl State {
    fn get_dropped_bytes(&self) -> u64 {
        self.idle_bytes as u64 + self.in_flight.bytes()
    }

    /// Removes an idle allocation, for the caller to release.
    fn evict(&mut self, index: usize) -> Option<Arc<Allocation>> {
        let allocation = self.idle.remove(index)?;
        self.idle_bytes -= allocation.size;
        self.in_flight.add(&allocation);
        Some(allocation)
    }

    /// Evicts the oldest allocations until at most `bytes` are idle.
    fn shrink_to(&mut self, bytes: usize) -> Vec<Arc<Allocation>> {
        let mut evicted = Vec::new();
        while self.idle_bytes > bytes || self.idle.len() > MAX_IDLE {
            evicted.extend(self.evict(0));
        }
        evicted
    }
}

impl Pool {
    pub fn new(devices: &[Device], uses_resident_buffers: bool) -> Self {
        let limits = || devices.iter().map(Device::limits);
        let default_limits = limits().map(|limits| {
            let maximum = if limits.shares_host_memory {
                SHARED_MEMORY_LIMIT
            } else {
                u64::MAX
            };
            usize::try_from(maximum.min(limits.global_memory / 8)).unwrap_or(usize::MAX)
        });
        // Devices that share the host's memory all count the same bytes.
        let memory_sizes = |shared| {
            let devices = limits().filter(move |limits| limits.shares_host_memory == shared);
            devices.map(|limits| limits.global_memory)
        };
        let allocates_eagerly = devices
            .iter()
            .all(|device| device.quirks().needs_eager_allocation);
        Self {
            largest_limits: limits()
                .max_by_key(|limits| limits.largest_buffer)
                .cloned()
                .unwrap_or_default(),
            capacity: memory_sizes(false).sum::<u64>() + memory_sizes(true).max().unwrap_or(0),
            align: limits()
                .map(|limits| limits.buffer_align)
                .min()
                .unwrap_or(1),
            uses_resident_buffers,
            shares_host_memory: devices.iter().any(Device::shares_host_memory),
            creation_flags: if allocates_eagerly {
                CL_MEM_ALLOC_HOST_PTR
            } else {
                0
            },
            untested_bytes: AtomicUsize::new(0),
            state: Mutex::new(State {
                limit: default_limits.min().unwrap_or(0),
                ..State::default()
            }),
        }
    }

    /// A power of two that divides the device address of every allocation.
    pub fn align(&self) -> u64 {
        self.align
    }

    /// Returns the `cl_mem_flags` for a new memory object whose storage the driver allocates.
    pub fn get_creation_flags(&self, access: Access) -> u64 {
        access.flags() | self.creation_flags
    }

    /// Returns an allocation that no queue but `timeline` is still using.
    pub fn acquire(
        &self,
        context: &driver::Context,
        timeline: &Arc<Timeline>,
        size: usize,
        access: Access,
    ) -> Result<Arc<Allocation>> {
        let is_free = |tracker: &AccessTracker| tracker.is_free_for(timeline);
        self.reuse_or_create(size, access, is_free, || {
            if self.is_resident(size) {
                return Mem::resident(context, access.flags(), size);
            }
            // OpenCL has no empty buffers.
            Mem::buffer(context, self.get_creation_flags(access), size.max(1))
        })
    }

    /// Returns an allocation that holds a copy of `bytes`, which is not empty. It enqueues no command.
    #[expect(unsafe_code, reason = "writing a resident buffer")]
    pub fn acquire_copy(
        &self,
        context: &driver::Context,
        bytes: &[u8],
        access: Access,
    ) -> Result<Arc<Allocation>> {
        let (size, flags) = (bytes.len(), access.flags());
        if !self.is_resident(size) {
            return self.reuse_or_create(
                size,
                access,
                |_| false,
                || Mem::copy_of(context, flags, bytes),
            );
        }
        let is_free = |tracker: &AccessTracker| tracker.is_free_for_host(true);
        let allocation = self.reuse_or_create(size, access, is_free, || {
            Mem::resident(context, flags, size)
        })?;
        let host_allocation =
            (allocation.mem.host_allocation()).expect("buffers of this size are resident");
        // SAFETY: the allocation has no other owner, and its commands have ended.
        unsafe { host_allocation.store(0, bytes) };
        Ok(allocation)
    }

    fn is_resident(&self, size: usize) -> bool {
        self.uses_resident_buffers && size < RESIDENT_BELOW
    }

    /// Counts `size` more bytes as used, and finds them in an idle allocation that `is_free` or in a new one.
    fn reuse_or_create(
        &self,
        size: usize,
        access: Access,
        is_free: impl Fn(&AccessTracker) -> bool,
        create: impl FnOnce() -> Result<Mem>,
    ) -> Result<Arc<Allocation>> {
        self.largest_limits.check_allocation("a buffer", size)?;
        let mut state = lock(&self.state);
        // Drivers that allocate lazily would accept this, and the process would be killed later.
        let free_bytes = self.capacity.saturating_sub(state.used_bytes);
        if size as u64 > free_bytes {
            return Err(Error::OutOfMemory {
                reason: format!(
                    "a buffer of {size} bytes exceeds the {free_bytes} bytes that the context's other buffers leave free"
                ),
            });
        }
        state.used_bytes += size as u64;

        let fits = |idle: &Arc<Allocation>| {
            (idle.size, idle.access) == (size, access) && is_free(&idle.tracker)
        };
        if let Some(index) = state.idle.iter().rposition(fits)
            && let Some(allocation) = state.idle.remove(index)
        {
            state.idle_bytes -= size;
            return Ok(allocation);
        }
        drop(state);

        let mem = self.prepare_allocation(size).and_then(|()| create());
        let mem = mem.inspect_err(|_| lock(&self.state).used_bytes -= size as u64)?;
        Ok(Allocation::new(mem, size, access))
    }

    /// Precedes every new memory object: waits until dropped ones are within the limit, and fails
    /// if `size` more bytes would exhaust the host's address space.
    pub fn prepare_allocation(&self, size: usize) -> Result<()> {
        self.wait_until_within(|state| {
            (state.limit as u64).min(self.capacity.saturating_sub(state.used_bytes))
        })?;
        let untested_bytes = self
            .untested_bytes
            .load(Ordering::Relaxed)
            .saturating_add(size);
        if !self.shares_host_memory || untested_bytes < HEADROOM_TEST_INTERVAL {
            self.untested_bytes.store(untested_bytes, Ordering::Relaxed);
            return Ok(());
        }
        let mut probe = Vec::<u8>::new();
        probe
            .try_reserve_exact(size.saturating_add(HOST_HEADROOM))
            .map_err(|_| Error::OutOfMemory {
                reason: format!(
                    "the host cannot allocate {size} bytes and leave {HOST_HEADROOM} for the driver"
                ),
            })?;
        std::hint::black_box(probe);
        self.untested_bytes.store(0, Ordering::Relaxed);
        Ok(())
    }

    /// Waits until the driver has freed every released allocation.
    pub fn wait_for_released(&self) -> Result<()> {
        self.wait_until_within(|_| 0)
    }

    /// Evicts and waits until dropped allocations occupy at most `get_budget` bytes.
    fn wait_until_within(&self, get_budget: impl Fn(&State) -> u64) -> Result<()> {
        loop {
            let mut state = lock(&self.state);
            let budget = get_budget(&state);
            if state.get_dropped_bytes() > budget {
                state.in_flight.sweep();
            }
            if state.get_dropped_bytes() <= budget {
                return Ok(());
            }
            // Evicting an allocation that is in flight frees nothing yet, so that comes last.
            let unused = (state.idle.iter()).position(|idle| idle.tracker.is_free_for_host(true));
            if unused.is_none()
                && let Some(timeline) = state.in_flight.find_busy_queue()
            {
                drop(state);
                timeline.synchronize()?;
            } else {
                let evicted = state.evict(unused.unwrap_or(0));
                unlock_and_release(state, evicted);
            }
        }
    }

    /// Takes back an allocation from [`Self::acquire`] or [`Self::acquire_copy`].
    pub fn release(&self, allocation: &Arc<Allocation>, is_reusable: bool) {
        self.update_and_shrink(|state| {
            state.used_bytes -= allocation.size as u64;
            if is_reusable && (1..=state.limit).contains(&allocation.size) {
                state.idle_bytes += allocation.size;
                state.idle.push_back(allocation.clone());
            } else {
                state.in_flight.add(allocation);
            }
            state.limit
        });
    }

    /// Counts a dropped memory object that is not the pool's against the limit while it is in flight.
    pub fn release_unpooled(&self, allocation: &Allocation) {
        lock(&self.state).in_flight.add(allocation);
    }

    pub fn idle_bytes(&self) -> usize {
        lock(&self.state).idle_bytes
    }

    pub fn set_limit(&self, bytes: usize) {
        self.update_and_shrink(|state| {
            state.limit = bytes;
            bytes
        });
    }

    pub fn trim(&self) {
        self.update_and_shrink(|_| 0);
    }

    /// Runs `update`, then keeps as many idle bytes as it returns.
    fn update_and_shrink(&self, update: impl FnOnce(&mut State) -> usize) {
        let mut state = lock(&self.state);
        let kept_bytes = update(&mut state);
        let evicted = state.shrink_to(kept_bytes);
        unlock_and_release(state, evicted);
    }
}

/// Releasing an allocation can block in the driver, so the lock is released first.
fn unlock_and_release(
    state: MutexGuard<'_, State>,
    evicted: impl IntoIterator<Item = Arc<Allocation>>,
) {
    drop(state);
    drop(evicted);
}
