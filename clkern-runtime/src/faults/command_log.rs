//! The results of the commands that the host did not wait for.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::driver::Event;
use crate::sync::{AtomicU64, Mutex, Ordering, lock};
use crate::{Error, Result};

/// Beyond this many failures, the oldest two are merged into one range.
const MAX_FAILURES: usize = 1024;

/// The events and failures of one queue's commands, by sequence number.
///
/// Drivers such as PoCL report a failure only in the command's own event: later commands run, and
/// `clFinish` succeeds.
#[derive(Default)]
pub(crate) struct CommandLog {
    /// The result of every command up to this sequence number is known.
    verified: AtomicU64,
    /// The sequence number of the latest failure, or 0.
    last_failure: AtomicU64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Oldest first.
    pending: VecDeque<PendingEvent>,
    /// Oldest first.
    failures: VecDeque<(RangeInclusive<u64>, Error)>,
}

struct PendingEvent {
    sequence_number: u64,
    event: Event,
    kernel_name: Option<Arc<str>>,
}

impl CommandLog {
    /// Adds the events of one command. Sequence numbers never decrease.
    pub fn push(
        &self,
        sequence_number: u64,
        events: impl IntoIterator<Item = Event>,
        mut kernel_name: Option<Arc<str>>,
    ) {
        let entries = events.into_iter().map(|event| PendingEvent {
            sequence_number,
            event,
            kernel_name: kernel_name.take(),
        });
        lock(&self.state).pending.extend(entries);
    }

    #[inline]
    pub fn is_verified(&self, sequence_number: u64) -> bool {
        self.verified.load(Ordering::Acquire) >= sequence_number
    }

    /// Waits for the commands up to `sequence_number`, which have all been pushed, and records their failures.
    pub fn verify_through(&self, sequence_number: u64) {
        // The error of a wait for an event that has still not ended, with that event's handle.
        let mut failed_wait: Option<(Event, Error)> = None;
        while !self.is_verified(sequence_number) {
            let mut state = lock(&self.state);
            let unended = loop {
                let front = state.pending.front();
                let Some(entry) = front.filter(|entry| entry.sequence_number <= sequence_number)
                else {
                    self.verified.fetch_max(sequence_number, Ordering::Release);
                    return;
                };
                let failed_wait =
                    failed_wait.take_if(|(event, _)| event.raw() == entry.event.raw());
                let result = match (entry.event.get_result(), failed_wait) {
                    (Some(result), _) => result,
                    (None, Some((_, error))) => Err(error),
                    (None, None) => match entry.event.retain() {
                        Ok(event) => break event,
                        Err(error) => Err(error),
                    },
                };
                self.retire_oldest(&mut state, result);
            };
            drop(state);
            let result = unended.wait();
            failed_wait = result.err().map(|error| (unended, error));
        }
    }

    fn retire_oldest(&self, state: &mut State, result: Result<()>) {
        let (Some(entry), Err(mut error)) = (state.pending.pop_front(), result) else {
            return;
        };
        if let (Error::CommandFailed { command, .. }, Some(name)) = (&mut error, entry.kernel_name)
        {
            *command = format!("kernel `{name}`");
        }
        let failures = &mut state.failures;
        if failures.len() == MAX_FAILURES
            && let Some((oldest, error)) = failures.pop_front()
        {
            failures[0] = (*oldest.start()..=*failures[0].0.end(), error);
        }
        failures.push_back((entry.sequence_number..=entry.sequence_number, error));
        self.last_failure
            .store(entry.sequence_number, Ordering::Release);
    }

    /// Returns the first failure among the verified commands in `range` that `includes` accepts.
    #[inline]
    pub fn find_failure(
        &self,
        range: RangeInclusive<u64>,
        includes: impl Fn(u64) -> bool,
    ) -> Option<Error> {
        let (first, last) = range.into_inner();
        if self.last_failure.load(Ordering::Acquire) < first.max(1) {
            return None;
        }
        let state = lock(&self.state);
        let mut failures = state.failures.iter();
        failures
            .find(|(failed, _)| {
                (first.max(*failed.start())..=last.min(*failed.end())).any(&includes)
            })
            .map(|(_, error)| error.clone())
    }
}
