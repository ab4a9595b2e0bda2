//! Rectangular copies, against a model on the host.

use clkern::{Queue, Rect, Result};

use crate::support::{assert_mentions, get_error_message};
use crate::{CLEAN, create_dirty_padding, is_fault, poisoned};

/// A rectangle of `size` with random pitches, and the indexes of its elements in order.
fn create_random_rect(size: [usize; 3], random: &mut fastrand::Rng) -> (Rect, Vec<usize>) {
    let origin = [(); 3].map(|()| random.usize(..3));
    let row = origin[0] + size[0] + random.usize(..3);
    let plane =
        (origin[1] + size[1] + random.usize(..2)) * row + random.usize(..2) * random.usize(..row);
    let mut indexes = Vec::new();
    for z in origin[2]..origin[2] + size[2] {
        for y in origin[1]..origin[1] + size[1] {
            indexes.extend((0..size[0]).map(|x| z * plane + y * row + origin[0] + x));
        }
    }
    (Rect::new_3d(origin, size, row, plane), indexes)
}

#[test]
fn every_direction_moves_just_the_rectangle_between_any_views() -> Result<()> {
    let (queue, mut random) = (Queue::new()?, fastrand::Rng::with_seed(7));
    for _ in 0..200 {
        let size = [(); 3].map(|()| random.usize(1..5));
        let ((to, targets), (from, sources)) = (
            create_random_rect(size, &mut random),
            create_random_rect(size, &mut random),
        );
        let len = |indexes: &[usize]| indexes[indexes.len() - 1] + 1;
        let source: Vec<_> = (1..=len(&sources) as u16).collect();
        let (zeros, mut expected) = (vec![0; len(&targets)], vec![0; len(&targets)]);
        targets
            .iter()
            .zip(&sources)
            .for_each(|(&to, &from)| expected[to] = source[from]);

        let skip = random.usize(..4);
        let shifted = |data: &[u16]| queue.upload(&[&vec![0; skip], data].concat());
        let (on_device, mut copied, mut written) =
            (shifted(&source)?, shifted(&zeros)?, shifted(&zeros)?);
        queue.copy_rect(
            &mut copied.slice_mut(skip..)?,
            to,
            &on_device.slice(skip..)?,
            from,
        )?;
        queue.write_rect(&mut written.slice_mut(skip..)?, to, &source, from)?;
        let mut read = zeros.clone();
        queue.read_rect(&on_device.slice(skip..)?, from, &mut read, to)?;
        let mut both = queue.upload(&[&source[..], &zeros].concat())?;
        let (front, mut back) = both.split_at_mut(source.len())?;
        queue.copy_rect(&mut back, to, &front, from)?;

        assert_eq!(
            queue.download(&copied)?[skip..],
            expected,
            "{from:?} to {to:?}"
        );
        assert_eq!(
            queue.download(&written)?[skip..],
            expected,
            "{from:?} to {to:?}"
        );
        assert_eq!(queue.download(&back)?, expected, "{from:?} to {to:?}");
        assert_eq!(read, expected, "{from:?} to {to:?}");
    }
    Ok(())
}

#[test]
fn a_mismatched_rectangle_is_an_error_and_an_empty_one_does_nothing() -> Result<()> {
    let queue = Queue::new()?;
    let (mut target, source) = (queue.zeros::<u64>(6)?, queue.upload(&[1_u64; 6])?);
    let rect = |size| Rect::new_2d([0, 0], size, 3);
    assert_mentions(
        &get_error_message(queue.copy_rect(&mut target, rect([2, 2]), &source, rect([2, 1]))),
        &["[2, 1, 1]", "[2, 2, 1]"],
    );
    assert_mentions(
        &get_error_message(queue.write_rect(&mut target, rect([3, 2]), &[1; 5], rect([3, 2]))),
        &["6 elements", "has 5"],
    );
    assert!(
        queue
            .read_rect(&source, rect([3, 3]), &mut [0; 9], rect([3, 3]))
            .is_err()
    );
    queue.copy_rect(&mut target, rect([0, 9]), &source, rect([0, 9]))?;
    queue.write_rect(&mut target, rect([2, 0]), &[], rect([2, 0]))?;

    let huge_pitch_row = Rect::new_2d([1, 0], [2, 1], usize::MAX);
    queue.copy_rect(&mut target, huge_pitch_row, &source, huge_pitch_row)?;
    assert_eq!(queue.download(&target)?, [0, 1, 1, 0, 0, 0]);
    Ok(())
}

#[test]
fn faults_propagate_and_padding_is_zeroed() -> Result<()> {
    let (queue, rect) = (Queue::new()?, Rect::new_2d([0, 0], [1, 2], 1));
    let (source, mut target) = (poisoned(&queue)?, queue.zeros(2)?);
    queue.copy_rect(&mut target, rect, &source, rect)?;
    assert!(is_fault(queue.read_rect(&target, rect, &mut [0; 2], rect)));

    let mut padded = queue.zeros(2)?;
    queue.write_rect(&mut padded, rect, &create_dirty_padding(&queue, 2)?, rect)?;
    assert_eq!(queue.download(&padded.cast::<[u64; 2]>()?)?, [CLEAN; 2]);
    Ok(())
}
