//! A warm launch does not allocate.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use clkern::{Queue, Result};

use crate::{scatter, successor};

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct CountingAllocator;

// SAFETY: every call goes to the system's allocator.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's contract is that of the system allocator.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the system allocated it.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

#[test]
fn warm_launches_allocate_nothing() -> Result<()> {
    let queue = Queue::new()?;
    let (proved, checked) = (successor(&queue)?, scatter(&queue)?);
    let (mut a, mut b, at) = (queue.zeros(8)?, queue.zeros(8)?, queue.zeros(8)?);
    let mut run = |launches: usize| {
        for index in 0..launches {
            checked.launch(&queue, 8, (&mut a, &at))?;
            proved.launch(&queue, 1 + index % 3, (&mut b.slice_mut(index % 5..)?, &a))?;
        }
        queue.finish()
    };
    run(7000)?;
    let before = ALLOCATIONS.get();
    run(7000)?;
    assert_eq!(ALLOCATIONS.get() - before, 0);
    Ok(())
}
