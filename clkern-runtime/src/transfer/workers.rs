//! The threads that copy host memory.

use std::num::NonZero;
use std::sync::{LazyLock, Mutex};
use std::thread;

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use crate::Result;
use crate::sync::lock;

/// More threads than this add nothing to a copy across a bus.
const MAX_THREADS: usize = 12;

/// How many threads may work on one transfer, the caller's included.
pub(super) static THREADS: LazyLock<usize> = LazyLock::new(|| {
    thread::available_parallelism()
        .map_or(1, NonZero::get)
        .min(MAX_THREADS)
});

/// A dedicated pool, so that a transfer never waits behind the program's parallel work.
static WORKER_POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let builder = ThreadPoolBuilder::new().num_threads((*THREADS - 1).max(1));
    builder
        .thread_name(|index| format!("clkern-copy-{index}"))
        .build()
        .ok()
});

/// The pieces of one transfer, which threads take in order.
pub(super) struct Pieces<I>(Mutex<I>);

impl<I: Iterator> Pieces<I> {
    pub fn next(&self) -> Option<I::Item> {
        lock(&self.0).next()
    }
}

/// Runs `work` on up to `threads` threads, this one among them, and returns an error of any.
pub(super) fn run_in_parallel<I: Iterator + Send>(
    threads: usize,
    pieces: I,
    work: impl Fn(&Pieces<I>) -> Result<()> + Sync,
) -> Result<()> {
    let pieces = Pieces(Mutex::new(pieces));
    let worker_count = threads.min(*THREADS).saturating_sub(1);
    let Some(pool) = (worker_count > 0).then(|| WORKER_POOL.as_ref()).flatten() else {
        return work(&pieces);
    };
    let worker_result = Mutex::new(Ok(()));
    pool.in_place_scope(|scope| {
        for _ in 0..worker_count {
            scope.spawn(|_| {
                if let Err(error) = work(&pieces) {
                    *lock(&worker_result) = Err(error);
                }
            });
        }
        work(&pieces)
    })?;
    lock(&worker_result).clone()
}
