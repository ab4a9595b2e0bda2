//! Images, mappings, rectangles, growth and events, beside the same work through plain opencl3.

mod buffers;
mod images;

use std::sync::mpsc;

use clkern::Queue;
use clkern_benches::{Plain, Result, measure_interleaved, queued};
use opencl3::event::CL_COMPLETE;

/// One size of work: a square of 4-byte elements or pixels.
struct Bench<'a> {
    queue: &'a Queue,
    plain: &'a Plain,
    side: usize,
}

impl Bench<'_> {
    fn len(&self) -> usize {
        self.side * self.side
    }

    /// Times both ways of doing one thing, back to back on their queues, and prints a row.
    fn compare(
        &self,
        name: &str,
        ours: impl FnMut() -> clkern::Result<()>,
        theirs: impl FnMut() -> Result,
    ) -> Result {
        let (rounds, repeats) = match self.side {
            ..256 => (61, 100),
            256..1024 => (31, 20),
            _ => (31, 2),
        };
        let [ours, theirs] = measure_interleaved(
            rounds,
            repeats,
            [
                &mut queued(self.queue, ours),
                &mut self.plain.queued(theirs),
            ],
        )?;
        let (kib, [ours, theirs]) = (
            self.len() * 4 / 1024,
            [ours, theirs].map(|seconds| seconds * 1e6),
        );
        println!(
            "| {name} | {kib} | {ours:.1} | {theirs:.1} | {:.2} |",
            ours / theirs
        );
        Ok(())
    }
}

fn measure_events(bench: &Bench<'_>) -> Result {
    extern "C" fn notify(_: *mut std::ffi::c_void, _: i32, sender: *mut std::ffi::c_void) {
        // SAFETY: `measure_events` boxed this sender for this one call.
        _ = unsafe { Box::from_raw(sender.cast::<mpsc::Sender<()>>()) }.send(());
    }

    let Bench { queue, plain, .. } = bench;
    // SAFETY: the wait list is empty.
    let marker = || unsafe { plain.queue.enqueue_marker_with_wait_list(&[]) };
    bench.compare(
        "`marker`, `wait`",
        || queue.marker()?.wait(),
        || Ok(marker()?.wait()?),
    )?;
    let (sender, receiver) = mpsc::channel::<()>();
    bench.compare(
        "`marker`, `.await`",
        || pollster::block_on(queue.marker()?),
        || {
            let marker = marker()?;
            plain.queue.flush()?;
            marker.set_callback(
                CL_COMPLETE,
                notify,
                Box::into_raw(Box::new(sender.clone())).cast(),
            )?;
            Ok(receiver.recv()?)
        },
    )
}

fn main() -> Result {
    let queue = Queue::new()?;
    let plain = Plain::on(queue.device())?;
    println!("{}\n", queue.device());
    println!(
        "| Operation | KiB | clkern, µs | opencl3, µs | Ratio |\n| --- | --- | --- | --- | --- |"
    );
    let bench = |side| Bench {
        queue: &queue,
        plain: &plain,
        side,
    };
    for bench in [16, 256, 2048].map(bench) {
        images::run(&bench)?;
        buffers::run(&bench)?;
    }
    measure_events(&bench(0))
}
