//! Model-checks hazard tracking, whose fast path reads a tracker without its lock.
//!
//! The production sources of `hazards` and of the command log are compiled here against loom's
//! primitives and a model of the driver. The model asserts that every command is ordered after each
//! earlier one that conflicts with it.

#![expect(dead_code, reason = "the model calls a part of the included modules")]

mod driver;
mod faults;
#[path = "../../src/hazards/mod.rs"]
#[expect(unused_imports, reason = "the model uses a part of the exports")]
mod hazards;
mod sync;

use std::sync::Arc;

use clkern_runtime::{Error, Result};
use loom::thread;

use driver::{Access, Device};
use hazards::{AccessTracker, ContextTracker, QueueProperties, ResourceAccess, Timeline};

const READ_X: Access = Access {
    resource: 0,
    writes: false,
    sharing_key: 0,
};
const WRITE_X: Access = Access {
    writes: true,
    ..READ_X
};
const WRITE_Y: Access = Access {
    resource: 1,
    ..WRITE_X
};

/// Two queues and two resources.
struct Model {
    timelines: [Arc<Timeline>; 2],
    contexts: [Arc<ContextTracker>; 2],
    trackers: [AccessTracker; 2],
}

impl Model {
    fn new(has_sticky_errors: bool, shares_context: bool) -> Self {
        let (device, cross_queue_lock) = (Arc::<Device>::default(), Arc::default());
        let create_context = || ContextTracker::new(Arc::clone(&cross_queue_lock), Arc::default());
        let first = create_context();
        let contexts = [
            first.clone(),
            if shares_context {
                first
            } else {
                create_context()
            },
        ];
        let properties = QueueProperties {
            is_out_of_order: false,
            has_sticky_errors,
        };
        let create_timeline = |index| {
            Timeline::new(
                &contexts[index],
                driver::Queue::new(&device, index),
                properties,
            )
        };
        Self {
            timelines: [0, 1].map(create_timeline),
            contexts,
            trackers: Default::default(),
        }
    }

    fn submit_with_result(&self, queue: usize, accesses: &[Access], result: Result<()>) {
        let recorded = accesses.iter().map(|access| ResourceAccess {
            context_tracker: &self.contexts[queue],
            tracker: &self.trackers[access.resource],
            writes: access.writes,
            sharing_key: access.sharing_key,
        });
        let submitted = self.timelines[queue].submit(recorded, |command| {
            command.queue().enqueue(accesses, result);
            Ok(())
        });
        submitted.unwrap();
    }

    fn submit(&self, queue: usize, accesses: &[Access]) {
        self.submit_with_result(queue, accesses, Ok(()));
    }
}

type Step = fn(&Model);

/// Explores every execution of `setup`, then `first` and `second` concurrently, then `check`.
fn explore(create_model: fn() -> Model, [setup, first, second, check]: [Step; 4]) {
    loom::model(move || {
        let model = Arc::new(create_model());
        setup(&model);
        let shared = model.clone();
        let thread = thread::spawn(move || second(&shared));
        first(&model);
        thread.join().unwrap();
        check(&model);
    });
}

/// Without events a resource has no taints, so repeated accesses take the fast path.
fn create_model_without_events() -> Model {
    Model::new(true, true)
}

/// Conflicts with whatever either queue has done.
fn write_from_both_queues(model: &Model) {
    (0..2).for_each(|queue| model.submit(queue, &[WRITE_X]));
}

#[test]
fn a_repeated_write_races_with_a_write_and_a_read_on_another_queue() {
    explore(
        create_model_without_events,
        [
            |model| model.submit(0, &[WRITE_X]),
            |model| (0..2).for_each(|_| model.submit(0, &[WRITE_X])),
            |model| {
                [READ_X, WRITE_X]
                    .into_iter()
                    .for_each(|access| model.submit(1, &[access]))
            },
            write_from_both_queues,
        ],
    );
}

#[test]
fn a_repeated_read_races_with_a_write_on_another_queue() {
    explore(
        create_model_without_events,
        [
            |model| model.submit(0, &[READ_X]),
            |model| {
                [READ_X, WRITE_X]
                    .into_iter()
                    .for_each(|access| model.submit(0, &[access]))
            },
            |model| model.submit(1, &[WRITE_X]),
            write_from_both_queues,
        ],
    );
}

#[test]
fn a_repeated_write_races_with_the_completion_of_its_queue() {
    explore(
        create_model_without_events,
        [
            |model| model.submit(0, &[WRITE_X]),
            |model| (0..2).for_each(|_| model.submit(0, &[WRITE_X])),
            |model| {
                model.timelines[0].finish().unwrap();
                model.submit(1, &[WRITE_X]);
            },
            write_from_both_queues,
        ],
    );
}

#[test]
fn queues_that_access_two_resources_in_opposite_orders_do_not_deadlock() {
    explore(
        create_model_without_events,
        [
            |model| model.submit(0, &[WRITE_X, WRITE_Y]),
            |model| model.submit(0, &[WRITE_X, WRITE_Y]),
            |model| model.submit(1, &[WRITE_Y, WRITE_X]),
            write_from_both_queues,
        ],
    );
}

#[test]
fn reads_with_different_sharing_keys_are_ordered_across_contexts() {
    const NARROW: Access = Access {
        sharing_key: 1,
        ..READ_X
    };
    const WIDE: Access = Access {
        sharing_key: 2,
        ..READ_X
    };
    explore(
        || Model::new(true, false),
        [
            |model| {
                [1, 0]
                    .into_iter()
                    .for_each(|queue| model.submit(queue, &[NARROW]))
            },
            |model| {
                [NARROW, WIDE]
                    .into_iter()
                    .for_each(|access| model.submit(0, &[access]))
            },
            |model| model.submit(1, &[NARROW]),
            |model| model.submit(1, &[WIDE]),
        ],
    );
}

#[test]
fn a_failure_reaches_a_copy_on_another_queue_while_its_own_queue_finishes() {
    explore(
        || Model::new(false, true),
        [
            |model| {
                model.submit(0, &[WRITE_X]);
                model.submit_with_result(0, &[WRITE_X], Err(Error::NoDriver));
            },
            |model| assert!(model.timelines[0].finish().is_err()),
            |model| {
                model.submit(1, &[READ_X, WRITE_Y]);
                assert!(model.trackers[1].start_fault_check().wait().is_err());
            },
            |model| {
                assert!(
                    model
                        .timelines
                        .iter()
                        .all(|timeline| timeline.finish().is_ok())
                )
            },
        ],
    );
}
