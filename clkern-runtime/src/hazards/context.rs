//! What the timelines of one context share.

use std::sync::Arc;

use crate::faults::RecordPool;
use crate::sync::Mutex;

/// The state of hazard tracking for one context. Its address identifies the context.
pub(crate) struct ContextTracker {
    /// Held by a command that must wait for another queue. Contexts whose queues can wait for one
    /// another share it.
    pub(super) cross_queue_lock: Arc<Mutex<()>>,
    pub(super) records: Arc<RecordPool>,
}

impl ContextTracker {
    pub fn new(cross_queue_lock: Arc<Mutex<()>>, records: Arc<RecordPool>) -> Arc<Self> {
        Arc::new(Self {
            cross_queue_lock,
            records,
        })
    }
}
