//! Markers, futures and device timing.

use std::pin::pin;
use std::sync::{Arc, mpsc};
use std::task::{self, Poll, Wake, Waker};
use std::time::{Duration, Instant};

use clkern::{Error, Event, Queue, Raw, Result};
use opencl3::error_codes::ClError;
use opencl3::event::{CL_COMPLETE, create_user_event, set_user_event_status};

use crate::{TestResult, add, spin};

/// A user event that blocks a queue until the test drops it.
struct UserEventGate(Event);

impl UserEventGate {
    fn on(queue: &Queue) -> Result<Self> {
        let raw = create_user_event(queue.context().as_raw()).unwrap();
        // SAFETY: the event is new, owned here, and belongs to no queue.
        let event = Event::from_raw(unsafe { Raw::adopt(raw) })?;
        queue.wait_for(&event).map(|()| Self(event))
    }
}

/// Also after a failed assertion, which would otherwise hang when its queue is dropped.
impl Drop for UserEventGate {
    fn drop(&mut self) {
        set_user_event_status(self.0.as_raw(), CL_COMPLETE)
            .map_err(ClError)
            .unwrap();
    }
}

struct ChannelWaker(mpsc::Sender<()>);

impl Wake for ChannelWaker {
    fn wake(self: Arc<Self>) {
        _ = self.0.send(());
    }
}

fn create_waker() -> (Waker, mpsc::Receiver<()>) {
    let (sender, wakeups) = mpsc::channel();
    (Arc::new(ChannelWaker(sender)).into(), wakeups)
}

fn poll<F: Future + Unpin>(future: &mut F, waker: &Waker) -> Poll<F::Output> {
    pin!(future).poll(&mut task::Context::from_waker(waker))
}

#[test]
fn a_marker_ends_after_earlier_work_and_delays_another_queue() -> TestResult {
    let (first, second) = (Queue::new()?, Queue::new()?);
    let gate = UserEventGate::on(&first)?;
    let ahead = first.marker()?;
    second.wait_for(&ahead)?;
    let behind = second.marker()?;
    std::thread::sleep(Duration::from_millis(20));
    assert!(!ahead.is_complete() && !behind.is_complete());
    drop(gate);
    behind.wait()?;
    assert!(ahead.is_complete() && behind.is_complete());
    Ok(())
}

#[test]
fn a_future_wakes_its_latest_waker_and_never_blocks() -> TestResult {
    let queue = Queue::new()?;
    let (mut x, pinned) = (queue.upload(&[1])?, queue.pinned(1)?);
    add(&queue, 1, &mut x, 1)?;
    queue.finish()?;
    let gate = UserEventGate::on(&queue)?;
    add(&queue, 1, &mut x, 1)?;
    let (mut marker, mut abandoned) = (queue.marker()?, queue.marker()?);
    let mut transfer = queue.read_async(&x, pinned)?;
    let ((stale, stale_wakeups), (fresh, wakeups)) = (create_waker(), create_waker());
    let are_pending = [&stale, &fresh].map(|waker| {
        poll(&mut marker, waker).is_pending() && poll(&mut transfer, waker).is_pending()
    });
    let was_pending = poll(&mut abandoned, &stale).is_pending();
    drop((abandoned, gate));
    assert!(are_pending == [true; 2] && was_pending);

    for _ in 0..2 {
        wakeups.recv_timeout(Duration::from_secs(60))?;
    }
    assert!(matches!(poll(&mut marker, &fresh), Poll::Ready(Ok(()))));
    assert!(matches!(poll(&mut transfer, &fresh), Poll::Ready(Ok(values)) if *values == [3]));
    assert!(matches!(poll(&mut transfer, &fresh), Poll::Ready(Err(_))));
    assert!(stale_wakeups.try_recv().is_err());
    Ok(())
}

#[test]
fn awaiting_races_with_completion_and_loses_no_wake() -> Result<()> {
    let queue = Queue::new()?;
    let mut x = queue.zeros(64)?;
    pollster::block_on(async {
        for round in 1..=300 {
            add(&queue, 64, &mut x, 1)?;
            queue.marker()?.await?;
            assert_eq!(queue.download_async(&x)?.await?, [round; 64]);
        }
        Ok(())
    })
}

#[test]
fn timing_covers_the_work_and_no_more_than_the_call() -> Result<()> {
    let queue = Queue::new()?;
    let mut x = queue.zeros(1)?;
    spin(&queue, 1, &mut x, 1)?;
    let start = Instant::now();
    let (answer, elapsed) = queue.time(|queue| spin(queue, 1, &mut x, 10_000_000).map(|()| 42))?;
    // No processor does ten million dependent multiplications in a millisecond.
    assert!(elapsed > Duration::from_millis(1), "{elapsed:?}");
    assert!(elapsed < start.elapsed().mul_f64(1.05), "{elapsed:?}");
    assert_eq!(answer, 42);
    Ok(())
}

#[test]
fn timed_work_keeps_its_order_and_reports_its_own_faults() -> Result<()> {
    let queue = Queue::new()?;
    let (mut x, mut poisoned) = (queue.zeros(2)?, queue.zeros(2)?);
    add(&queue, 2, &mut x, 1)?;
    queue.time(|queue| queue.time(|queue| add(queue, 2, &mut x, 10)))?;
    assert!(matches!(
        queue.time(|queue| add(queue, 3, &mut poisoned, 1)),
        Err(Error::OutOfBounds { .. })
    ));
    assert!(matches!(
        queue.time(|queue| queue.write(&mut x, &[])),
        Err(Error::Length { .. })
    ));
    queue.time(|queue| add(queue, 2, &mut x, 100))?;
    assert_eq!(queue.download(&x)?, [111; 2]);
    queue.finish()
}
