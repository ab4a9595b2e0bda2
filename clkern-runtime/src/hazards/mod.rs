//! Hazard tracking: the order of commands across queues, and the propagation of errors through data.
//!
//! Every command passes through [`Timeline::submit`] with the resources that it accesses. Each
//! resource has an [`AccessTracker`]: the queues that last used it, and the commands whose faults or
//! failures would invalidate it. All of it is recorded at enqueue, so no destructor has to run.
//!
//! Locks are taken in this order: the cross-queue lock, a timeline, another timeline (only under the
//! cross-queue lock), one tracker or one fault batch, then a command log.

mod context;
mod taint;
mod timeline;
mod tracker;

pub(crate) use context::ContextTracker;
pub(crate) use taint::{PendingFaultCheck, Taints};
pub(crate) use timeline::{Command, QueueProperties, ResourceAccess, ResourceAccesses, Timeline};
pub(crate) use tracker::AccessTracker;
