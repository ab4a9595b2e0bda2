//! A driver whose commands end only when the host waits, and whose order is tracked by vector clocks.
//!
//! Its own lock is not loom's, so it adds no synchronization that could hide a race.

use std::sync::{Arc, Mutex};

use crate::Result;

/// For each queue, how many of its commands precede some point.
type Clock = [u64; 2];

fn merge(clock: &mut Clock, other: Clock) {
    *clock = [0, 1].map(|queue| clock[queue].max(other[queue]));
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    pub resource: usize,
    pub writes: bool,
    pub sharing_key: u64,
}

impl Access {
    fn conflicts_with(self, other: Self) -> bool {
        self.resource == other.resource
            && (self.writes || other.writes || self.sharing_key != other.sharing_key)
    }
}

#[derive(Default)]
pub(crate) struct Device(Mutex<State>);

#[derive(Default)]
struct State {
    /// What the next command of each queue waits for.
    queues: [Clock; 2],
    ended: Clock,
    /// Each access so far, with its queue and its command's number there.
    accesses: Vec<(Access, usize, u64)>,
}

pub(crate) struct Mem;

#[derive(Clone)]
pub(crate) struct Event {
    device: Arc<Device>,
    clock: Clock,
    result: Result<()>,
}

impl Event {
    pub fn raw(&self) -> Clock {
        self.clock
    }

    pub fn retain(&self) -> Result<Self> {
        Ok(self.clone())
    }

    pub fn get_result(&self) -> Option<Result<()>> {
        let ended = self.device.0.lock().unwrap().ended;
        (0..2)
            .all(|queue| self.clock[queue] <= ended[queue])
            .then(|| self.result.clone())
    }

    pub fn wait(&self) -> Result<()> {
        merge(&mut self.device.0.lock().unwrap().ended, self.clock);
        self.result.clone()
    }
}

pub(crate) struct Queue {
    device: Arc<Device>,
    index: usize,
}

impl Queue {
    pub fn new(device: &Arc<Device>, index: usize) -> Self {
        Self {
            device: device.clone(),
            index,
        }
    }

    pub fn marker(&self) -> Result<Event> {
        let clock = self.device.0.lock().unwrap().queues[self.index];
        Ok(Event {
            device: self.device.clone(),
            clock,
            result: Ok(()),
        })
    }

    pub fn finish(&self) -> Result<()> {
        self.marker()?.wait()
    }

    pub fn wait_across_contexts(&self, event: &Event) -> Result<()> {
        merge(
            &mut self.device.0.lock().unwrap().queues[self.index],
            event.clock,
        );
        Ok(())
    }

    pub fn flush(&self) -> Result<()> {
        Ok(())
    }

    pub fn barrier(&self) -> Result<()> {
        Ok(())
    }
}

pub(crate) struct Recorder<'a> {
    queue: &'a Queue,
    collects_events: bool,
    event: Option<Event>,
}

impl<'a> Recorder<'a> {
    pub fn new(queue: &'a Queue, collects_events: bool) -> Self {
        Self {
            queue,
            collects_events,
            event: None,
        }
    }

    /// Enqueues a command that will end with `result`, and asserts that it follows every conflicting one.
    pub fn enqueue(&mut self, accesses: &[Access], result: Result<()>) {
        let Queue { device, index } = self.queue;
        let state = &mut *device.0.lock().unwrap();
        let clock = &mut state.queues[*index];
        merge(clock, state.ended);
        clock[*index] += 1;
        for &access in accesses {
            for &(earlier, queue, number) in &state.accesses {
                assert!(
                    number <= clock[queue] || !access.conflicts_with(earlier),
                    "{access:?} on queue {index} may overtake {earlier:?} on queue {queue}"
                );
            }
            state.accesses.push((access, *index, clock[*index]));
        }
        self.event = Some(Event {
            device: device.clone(),
            clock: *clock,
            result,
        });
    }

    pub fn wait_for(&mut self, event: &Event) -> Result<()> {
        self.queue.wait_across_contexts(event)
    }

    pub fn has_enqueued(&self) -> bool {
        self.event.is_some()
    }

    pub fn into_events(self) -> Vec<Event> {
        Vec::from_iter(self.event.filter(|_| self.collects_events))
    }
}
