//! A workaround for PoCL before version 7: launches of one kernel with different grid widths never overlap.
//!
//! PoCL caches loaded code for the whole process, by kernel, work-group size and widest grid
//! dimension. It omits the width when it releases an entry, so two concurrent launches that use
//! different entries corrupt a reference count, and the process aborts. Launches of equal width
//! always share an entry, also after an eviction, so the width is their sharing key.

use std::sync::{Arc, LazyLock, Mutex};

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::Xxh3;

use crate::hazards::{AccessTracker, ContextTracker, ResourceAccess, Timeline};
use crate::sync::lock;

/// The hash of a kernel's text, and a work-group size.
type CacheKey = (u64, [u64; 3]);

static TRACKERS: LazyLock<Mutex<FxHashMap<CacheKey, Arc<AccessTracker>>>> =
    LazyLock::new(Mutex::default);

/// Returns the cross-queue lock of all contexts on such a driver, whose queues wait for one another.
pub(crate) fn get_shared_cross_queue_lock() -> Arc<Mutex<()>> {
    static LOCK: LazyLock<Arc<Mutex<()>>> = LazyLock::new(Arc::default);
    LOCK.clone()
}

/// Removes the references to a dropped queue, which would keep its context alive.
pub(crate) fn remove_queue(timeline: &Arc<Timeline>) {
    lock(&TRACKERS).retain(|_, tracker| {
        // Without another owner, no command can be recorded between the two tests.
        let is_shared = Arc::strong_count(tracker) > 1;
        tracker.remove_uses_of(timeline) || is_shared
    });
}

/// Orders the launches of one compiled kernel across all queues and contexts.
pub(crate) struct GridGrowthGuard {
    text_hash: u64,
    /// The tracker for the latest work-group size.
    current: Option<([u64; 3], Arc<AccessTracker>)>,
}

impl GridGrowthGuard {
    pub fn new(text: &str) -> Self {
        // PoCL identifies a kernel by its preprocessed text.
        let mut hasher = Xxh3::new();
        for line in text.lines().filter(|line| !line.starts_with("#line")) {
            hasher.update(line.as_bytes());
        }
        Self {
            text_hash: hasher.digest(),
            current: None,
        }
    }

    /// Returns the extra access that stands for the kernel's code in a launch of `grid` in groups of `group`.
    #[inline]
    pub fn get_access<'a>(
        &'a mut self,
        context_tracker: &'a Arc<ContextTracker>,
        group: [u64; 3],
        [x, y, z]: [u64; 3],
    ) -> ResourceAccess<'a> {
        self.current.take_if(|(known, _)| *known != group);
        let (_, tracker) = self.current.get_or_insert_with(|| {
            let mut trackers = lock(&TRACKERS);
            (
                group,
                trackers.entry((self.text_hash, group)).or_default().clone(),
            )
        });
        ResourceAccess {
            context_tracker,
            tracker,
            writes: false,
            sharing_key: x.max(y).max(z),
        }
    }
}
