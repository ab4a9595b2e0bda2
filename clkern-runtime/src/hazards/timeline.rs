//! A queue's commands in order, and their order against other queues.

use std::borrow::Borrow;
use std::ops::RangeInclusive;
use std::sync::Arc;

use smallvec::SmallVec;

use super::tracker::{PendingCommand, Run};
use super::{AccessTracker, ContextTracker, Taints};
use crate::driver::{self, Event, Mem, Recorder};
use crate::faults::{CommandLog, FaultBatch, FaultBatchQueue, FaultDecoder};
use crate::sync::{AtomicU64, Mutex, MutexGuard, Ordering, lock};
use crate::{Error, Result};

/// A queue runs at most twice this many commands behind the host, which bounds the driver's memory.
const THROTTLE_INTERVAL: u64 = 2048;

/// A driver queue whose commands have sequence numbers.
///
/// Commands on one queue run in order. One that follows another queue's incomplete work on the same
/// resource waits for a marker on that queue.
pub(crate) struct Timeline {
    queue: driver::Queue,
    properties: QueueProperties,
    /// Every command up to this sequence number has ended, and its result is known.
    completed: AtomicU64,
    state: Mutex<State>,
    command_log: CommandLog,
    context_tracker: Arc<ContextTracker>,
}

/// How a driver queue behaves.
#[derive(Clone, Copy)]
pub(crate) struct QueueProperties {
    pub is_out_of_order: bool,
    /// Whether a failed command fails every later wait and read, so that none needs an event.
    pub has_sticky_errors: bool,
}

#[derive(Default)]
struct State {
    sequence_number: u64,
    run: Run,
    /// [`Timeline::finish`] has reported the failures up to this sequence number.
    reported: u64,
    /// A marker after the command with that sequence number, renewed every [`THROTTLE_INTERVAL`] commands.
    throttle_marker: Option<(u64, Option<Event>)>,
    fault_batches: FaultBatchQueue,
    /// The taints of the current command, kept for their capacity.
    taints: Taints,
}

impl State {
    /// Ends the run, and returns the latest sequence number for [`Timeline::complete`].
    fn checkpoint(&mut self) -> u64 {
        self.run = Run::default();
        self.sequence_number
    }
}

/// One command's use of one resource.
#[derive(Clone, Copy)]
pub(crate) struct ResourceAccess<'a> {
    pub context_tracker: &'a Arc<ContextTracker>,
    pub tracker: &'a AccessTracker,
    pub writes: bool,
    /// Two reads conflict if their keys differ. It is 0 for buffers and images.
    pub sharing_key: u64,
}

impl ResourceAccess<'_> {
    /// Poisons the resource if a command that failed with `error` may have written part of it.
    pub fn poison_if_written(&self, error: &Error) {
        if self.writes && !matches!(error, Error::WrongContext) {
            self.tracker.poison(error);
        }
    }
}

/// All the resources that a command uses.
pub(crate) trait ResourceAccesses<'a>:
    IntoIterator<Item: Borrow<ResourceAccess<'a>>> + Clone
{
}

impl<'a, T: IntoIterator<Item: Borrow<ResourceAccess<'a>>> + Clone> ResourceAccesses<'a> for T {}

/// Permission to enqueue one command after everything that it depends on.
pub(crate) struct Command<'a> {
    timeline: &'a Arc<Timeline>,
    state: &'a mut State,
    recorder: Recorder<'a>,
    /// Its slot in the open batch, if it could fault.
    slot: Option<usize>,
    kernel_name: Option<Arc<str>>,
}

impl<'a> Command<'a> {
    /// The queue, for commands that the host does not wait for.
    pub fn queue(&mut self) -> &mut Recorder<'a> {
        &mut self.recorder
    }

    /// Ends the run, and returns the command's sequence number for [`Timeline::complete`].
    pub fn checkpoint(&mut self) -> u64 {
        self.state.checkpoint()
    }

    /// Whether all earlier commands have ended. One that waits for another queue has skipped a number.
    pub fn is_queue_idle(&self) -> bool {
        self.timeline.has_completed(self.state.sequence_number - 1)
    }

    /// Sets the kernel that the error names if the command fails.
    #[inline]
    pub fn set_kernel_name(&mut self, name: &Arc<str>) {
        if !self.timeline.properties.has_sticky_errors {
            self.kernel_name = Some(name.clone());
        }
    }

    /// Returns the fault buffer and an index in it for a launch that could fault.
    pub fn allocate_fault_slot(&mut self, decoder: &Arc<dyn FaultDecoder>) -> Result<(&Mem, u64)> {
        let (records, queue) = (&self.timeline.context_tracker.records, &self.timeline.queue);
        let ((batch, _), slot) =
            (self.state.fault_batches).allocate_slot(records, queue, decoder)?;
        self.slot = Some(slot);
        Ok((&batch.buffer, slot as u64))
    }
}

impl Timeline {
    pub fn new(
        context_tracker: &Arc<ContextTracker>,
        queue: driver::Queue,
        properties: QueueProperties,
    ) -> Arc<Self> {
        Arc::new(Self {
            queue,
            properties,
            completed: AtomicU64::new(0),
            state: Mutex::default(),
            command_log: CommandLog::default(),
            context_tracker: context_tracker.clone(),
        })
    }

    /// The driver's queue, for calls that access no resource or whose result the caller checks.
    pub fn queue(&self) -> &driver::Queue {
        &self.queue
    }

    pub fn properties(&self) -> QueueProperties {
        self.properties
    }

    pub(super) fn command_log(&self) -> &CommandLog {
        &self.command_log
    }

    /// Calls `enqueue` to add a command that makes `accesses`. It should not block: the queue is locked.
    ///
    /// Every resource that the command writes inherits the taints of all that it accesses, and
    /// depends on the command's own result. If `enqueue` fails after the driver has accepted part of
    /// its work, they are poisoned.
    #[inline]
    pub fn submit<'t, R>(
        self: &Arc<Self>,
        accesses: impl ResourceAccesses<'t>,
        enqueue: impl FnOnce(&mut Command<'_>) -> Result<R>,
    ) -> Result<R> {
        let accesses = || accesses.clone().into_iter().map(|access| *access.borrow());
        let outputs = || accesses().filter(|access| access.writes);
        if accesses().any(|access| !Arc::ptr_eq(access.context_tracker, &self.context_tracker)) {
            return Err(Error::WrongContext);
        }
        let mut state = lock(&self.state);
        if !self.record(&mut state, accesses(), outputs().count() == 1, None) {
            // The cross-queue lock is taken first, and other commands must not inherit these taints.
            state.taints.clear();
            drop(state);
            state = self.record_and_wait(&mut accesses())?;
        }

        let mut command = Command {
            timeline: self,
            state: &mut state,
            recorder: Recorder::new(&self.queue, !self.properties.has_sticky_errors),
            slot: None,
            kernel_name: None,
        };
        let result = self.enforce_order().and_then(|()| enqueue(&mut command));
        let Command {
            recorder,
            slot,
            kernel_name,
            ..
        } = command;
        let has_effect = result.is_ok() || recorder.has_enqueued();
        let events = recorder.into_events();
        let is_logged = !events.is_empty();
        if is_logged {
            (self.command_log).push(state.sequence_number, events, kernel_name);
        }
        let error = result.as_ref().err();
        if has_effect
            && (is_logged || slot.is_some() || error.is_some() || !state.taints.is_empty())
        {
            for output in outputs() {
                self.taint_output(&state, output.tracker, slot, is_logged, error);
            }
        }
        self.end_submission(state);
        result
    }

    fn taint_output(
        self: &Arc<Self>,
        state: &State,
        output: &AccessTracker,
        slot: Option<usize>,
        is_logged: bool,
        error: Option<&Error>,
    ) {
        output.update_taints(|taints, initializes| {
            taints.merge(&state.taints);
            if let Some((slot, (batch, generation))) = slot.zip(state.fault_batches.open()) {
                taints.add_launch(self, batch, *generation, slot);
            }
            if is_logged {
                taints.add_command(self, state.sequence_number, initializes);
            }
            if let Some(error) = error {
                taints.add_error(error, initializes);
            }
        });
    }

    /// It cannot fail, because a caller would take an error to mean that the command did not run.
    #[inline(always)]
    fn end_submission(&self, mut state: MutexGuard<'_, State>) {
        // The taints reference this timeline, which would be a cycle.
        state.taints.clear();
        if self.enforce_order().is_err() {
            _ = self.queue.finish();
        }
        let throttled = state.throttle_marker.as_ref().map_or(0, |marker| marker.0);
        if state.sequence_number - throttled >= THROTTLE_INTERVAL {
            self.throttle(state);
        }
    }

    /// Calls `call` to run a blocking command with the queue unlocked. The caller has borrowed the
    /// whole resource, so no conflicting command can come between the record and the call.
    pub fn submit_blocking<'a, R>(
        self: &'a Arc<Self>,
        access: ResourceAccess<'_>,
        call: impl FnOnce(&'a driver::Queue) -> Result<R>,
    ) -> Result<R> {
        let sequence_number = self.submit([access], |command| Ok(command.checkpoint()))?;
        let result = call(&self.queue);
        if access.writes {
            // The call may return once it has copied the data, before the device has it. Another
            // thread may also have completed the first number before the command was enqueued.
            self.submit([access], |_| Ok(()))?;
        } else if result.is_ok() {
            self.complete(sequence_number);
        }
        result
    }

    /// Enqueues a new throttle marker, and waits for the previous one with the queue unlocked.
    #[cold]
    fn throttle(&self, mut state: MutexGuard<'_, State>) {
        let marker = (state.checkpoint(), self.queue.marker().ok());
        let previous = state.throttle_marker.replace(marker);
        drop(state);
        // The next wait reports a queue that has stopped working.
        _ = self.queue.flush();
        if let Some((sequence_number, marker)) = previous {
            _ = self.wait_for_marker(sequence_number, marker);
        }
    }

    /// Waits for the commands enqueued so far, and leaves their errors to [`Self::finish`].
    pub fn synchronize(&self) -> Result<()> {
        let mut state = lock(&self.state);
        let (sequence_number, marker) = (state.checkpoint(), self.queue.marker().ok());
        drop(state);
        self.wait_for_marker(sequence_number, marker)
    }

    fn wait_for_marker(&self, sequence_number: u64, marker: Option<Event>) -> Result<()> {
        if marker.is_none_or(|marker| marker.wait().is_err()) {
            self.queue.finish()?;
        }
        self.complete(sequence_number);
        Ok(())
    }

    /// Records a new command in the tracker of each resource; see [`PendingCommand::awaited`].
    #[inline]
    fn record<'t>(
        self: &Arc<Self>,
        state: &mut State,
        mut accesses: impl Iterator<Item = ResourceAccess<'t>>,
        has_single_output: bool,
        awaited: Option<&mut Vec<Arc<Self>>>,
    ) -> bool {
        state.sequence_number += 1;
        let mut command = PendingCommand {
            timeline: self,
            sequence_number: state.sequence_number,
            run: state.run,
            has_single_output,
            taints: &mut state.taints,
            awaited,
        };
        accesses.all(|access| access.tracker.record(&access, &mut command))
    }

    /// Locks the queue, and records a command after the conflicting ones on other queues.
    #[cold]
    fn record_and_wait(
        self: &Arc<Self>,
        accesses: &mut dyn Iterator<Item = ResourceAccess<'_>>,
    ) -> Result<MutexGuard<'_, State>> {
        let _cross_queue_guard = lock(&self.context_tracker.cross_queue_lock);
        let (mut state, mut awaited) = (lock(&self.state), Vec::new());
        self.record(&mut state, accesses, false, Some(&mut awaited));
        for other in awaited {
            // With its lock held, a queue has enqueued every command that it has recorded.
            let _other_state = lock(&other.state);
            // The trackers already order this queue after the other, so the wait cannot be skipped.
            self.enqueue_wait_for(&other)
                .or_else(|_| other.queue.finish())
                .inspect_err(|_| state.taints.clear())?;
        }
        Ok(state)
    }

    fn enqueue_wait_for(&self, other: &Self) -> Result<()> {
        let marker = other.queue.marker()?;
        other.queue.flush()?;
        if Arc::ptr_eq(&self.context_tracker, &other.context_tracker) {
            Recorder::new(&self.queue, false).wait_for(&marker)
        } else {
            self.queue.wait_across_contexts(&marker)
        }
    }

    #[inline]
    fn enforce_order(&self) -> Result<()> {
        if self.properties.is_out_of_order {
            self.queue.barrier()
        } else {
            Ok(())
        }
    }

    /// Records that the commands up to a checkpoint's `sequence_number` have ended.
    pub fn complete(&self, sequence_number: u64) {
        if !self.properties.has_sticky_errors {
            self.command_log.verify_through(sequence_number);
        }
        self.completed.fetch_max(sequence_number, Ordering::Release);
    }

    pub fn has_completed(&self, sequence_number: u64) -> bool {
        self.completed.load(Ordering::Acquire) >= sequence_number
    }

    /// Closes the batch if it is open, and requests its records if `requests_records`.
    pub(super) fn close_batch(
        &self,
        batch: &Arc<FaultBatch>,
        generation: u64,
        requests_records: bool,
    ) {
        let fault_batches = &mut lock(&self.state).fault_batches;
        match fault_batches.is_open(batch, generation) {
            true if requests_records => fault_batches.close_and_request(&self.queue),
            true => _ = fault_batches.close(),
            false => {}
        }
    }

    /// Whether a launch may have a fault that has not been read back.
    pub fn has_unresolved_launches(&self) -> bool {
        (lock(&self.state).fault_batches.iter_unresolved().next()).is_some()
    }

    /// Returns the sequence numbers of the commands since the last [`Self::finish`].
    pub fn get_unreported_range(&self) -> RangeInclusive<u64> {
        let state = lock(&self.state);
        state.reported + 1..=state.sequence_number
    }

    /// Waits for the commands in `range`, and returns the first failure among them.
    pub fn check_commands(&self, range: RangeInclusive<u64>) -> Result<()> {
        if self.properties.has_sticky_errors {
            return Ok(());
        }
        self.command_log.verify_through(*range.end());
        (self.command_log.find_failure(range, |_| true)).map_or(Ok(()), Err)
    }

    /// Waits forevery command, and returns the first failure or fault that no earlier call has reported.
    pub fn finish(&self) -> Result<()> {
        let mut state = lock(&self.state);
        let (sequence_number, last_batch) = (state.checkpoint(), state.fault_batches.close());
        let first_unreported = std::mem::replace(&mut state.reported, sequence_number) + 1;
        let batches: SmallVec<_, 8> = state.fault_batches.iter_unresolved().cloned().collect();
        let may_have_fault = !batches.is_empty() || state.fault_batches.has_unreported();
        drop(state);

        let finished = match last_batch {
            Some((batch, generation)) => {
                batch.finish(generation, &self.queue, self.properties.has_sticky_errors)
            }
            None => self.queue.finish(),
        };
        let commands = self.check_commands(first_unreported..=sequence_number);
        if finished.is_ok() {
            self.complete(sequence_number);
        }
        if finished.is_err() || !may_have_fault {
            return commands.and(finished);
        }
        for (batch, generation) in batches {
            batch.resolve(generation, &self.queue);
        }
        let fault = lock(&self.state).fault_batches.take_unreported();
        commands.and(fault.map_or(Ok(()), Err))
    }
}
