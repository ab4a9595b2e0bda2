//! A launch equal to the last skips validation. One that differs in a single argument does not.

use clkern::{Access, Error, Grid, Int2, Kernel, Local, Queue, Result};

use crate::{Ints, assert_mentions, create_private_queue, get_error_message, kernel};

type ShiftedStore = Kernel<(Option<&'static mut Ints>, Local<i32>, Int2, i32)>;

/// `out[i + shift.y] = value`, by way of `local` memory.
fn shifted_store(queue: &Queue) -> Result<ShiftedStore> {
    kernel(
        queue,
        "kernel void k(global int *out, local int *own, int2 shift, int value) {
            own[get_local_id(0)] = value;
            out[get_global_id(0) + shift.y] = own[get_local_id(0)];
        }",
    )
}

#[test]
fn any_changed_argument_misses_the_last_launch_cache() -> Result<()> {
    let queue = Queue::new()?;
    let (shifted_store, mut out) = (shifted_store(&queue)?, queue.zeros(8)?);
    let mut launch = |items: usize, len: Option<usize>, local, shift| {
        let mut view = len.map(|len| out.slice_mut(..len)).transpose()?;
        let args = (
            view.as_deref_mut(),
            Local::new(local),
            Int2::new(0, shift),
            1,
        );
        shifted_store.launch(&queue, Grid::new(items).local(4), args)?;
        queue.finish()
    };
    for (items, len, local, shift) in [
        (8, Some(4), 4, 0),
        (4, Some(3), 4, 0),
        (4, None, 4, 0),
        (4, Some(4), 3, 0),
        (4, Some(4), 4, 1),
    ] {
        for _ in 0..2 {
            launch(4, Some(4), 4, 0)?;
        }
        for _ in 0..2 {
            let result = launch(items, len, local, shift);
            assert!(
                matches!(result, Err(Error::OutOfBounds { .. })),
                "{result:?}"
            );
        }
    }
    Ok(())
}

#[test]
fn a_repeat_gets_its_own_buffer_offset_and_values() -> Result<()> {
    let queue = Queue::new()?;
    let (shifted_store, mut outs) = (shifted_store(&queue)?, [queue.zeros(2)?, queue.zeros(2)?]);
    for (value, (buffer, at)) in (1..).zip([(0, 0), (1, 0), (1, 1), (0, 1)]) {
        let view = &mut *outs[buffer].slice_mut(at..=at)?;
        shifted_store.launch(
            &queue,
            1,
            (Some(view), Local::new(1), Int2::new(0, 0), value),
        )?;
    }
    assert_eq!(queue.download(&outs[0])?, [1, 4]);
    assert_eq!(queue.download(&outs[1])?, [2, 3]);
    Ok(())
}

#[test]
fn a_buffer_of_the_same_size_may_still_be_rejected() -> Result<()> {
    let queue = Queue::new()?;
    let shifted_store = shifted_store(&queue)?;
    let launch = |mut out: Ints| {
        shifted_store.launch(
            &queue,
            1,
            (Some(&mut out), Local::new(1), Int2::new(0, 0), 1),
        )
    };
    launch(queue.zeros(1)?)?;
    let rejected = launch(queue.zeros_with(1, Access::ReadOnly)?);
    assert_mentions(&get_error_message(rejected), &["`out`", "ReadOnly"]);
    launch(queue.zeros(1)?)?;
    assert!(matches!(
        launch(create_private_queue()?.zeros(1)?),
        Err(Error::WrongContext)
    ));
    queue.finish()
}
