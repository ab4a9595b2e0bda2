//! Buffers of `u32`.

use std::cell::RefCell;
use std::hint::black_box;
use std::ptr::null_mut;
use std::slice;

use clkern::{Access, Rect};
use clkern_benches::Result;
use opencl3::memory::{self as cl, ClMem};
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING};

use crate::Bench;

pub fn run(bench: &Bench<'_>) -> Result {
    measure_mappings(bench)?;
    measure_rectangles(bench)?;
    measure_async_transfers(bench)?;
    measure_growth(bench)
}

fn create_raw_buffer(bench: &Bench<'_>, len: usize) -> Result<cl::Buffer<u32>> {
    // SAFETY: there is no host pointer.
    Ok(
        unsafe {
            cl::Buffer::create(&bench.plain.context, cl::CL_MEM_READ_WRITE, len, null_mut())
        }?,
    )
}

/// A buffer of ones.
pub fn create_raw_ones(bench: &Bench<'_>) -> Result<cl::Buffer<u32>> {
    let mut buffer = create_raw_buffer(bench, bench.len())?;
    // SAFETY: the call blocks.
    unsafe {
        bench.plain.queue.enqueue_write_buffer(
            &mut buffer,
            CL_BLOCKING,
            0,
            &vec![1; bench.len()],
            &[],
        )
    }?;
    Ok(buffer)
}

fn map_raw_buffer(
    bench: &Bench<'_>,
    buffer: &cl::Buffer<u32>,
    flags: u64,
    visit: fn(&mut [u32]),
) -> Result {
    let (queue, mut start) = (&bench.plain.queue, null_mut());
    // SAFETY: the call blocks, and the elements are used only until the unmap.
    unsafe {
        queue.enqueue_map_buffer(
            buffer,
            CL_BLOCKING,
            flags,
            0,
            bench.len() * 4,
            &mut start,
            &[],
        )?;
        visit(slice::from_raw_parts_mut(start.cast(), bench.len()));
        queue.enqueue_unmap_mem_object(buffer.get(), start, &[])?;
    }
    Ok(())
}

fn sum(values: &[u32]) {
    black_box(
        values
            .iter()
            .fold(0_u32, |sum, &value| sum.wrapping_add(value)),
    );
}

fn invert(values: &mut [u32]) {
    values.iter_mut().for_each(|value| *value = !*value);
}

fn measure_mappings(bench: &Bench<'_>) -> Result {
    let queue = bench.queue;
    let (mut ours, theirs) = (
        queue.upload(&vec![1; bench.len()])?,
        create_raw_ones(bench)?,
    );
    bench.compare(
        "`map`",
        || queue.map(&ours, .., sum),
        || map_raw_buffer(bench, &theirs, cl::CL_MAP_READ, |values| sum(values)),
    )?;
    bench.compare(
        "`map_mut`",
        || queue.map_mut(&mut ours, .., invert),
        || map_raw_buffer(bench, &theirs, cl::CL_MAP_READ | cl::CL_MAP_WRITE, invert),
    )?;
    let number = |values: &mut [u32]| {
        values
            .iter_mut()
            .zip(0..)
            .for_each(|(value, index)| *value = index)
    };
    bench.compare(
        "`map_write`",
        || queue.map_write(&mut ours, .., |index| index as u32),
        || map_raw_buffer(bench, &theirs, cl::CL_MAP_WRITE_INVALIDATE_REGION, number),
    )?;
    bench.compare(
        "`host_buffer`, `map`",
        || {
            queue.map(
                &queue.host_buffer(vec![1; bench.len()], Access::ReadWrite)?,
                ..,
                sum,
            )?;
            queue.finish()
        },
        || {
            let (mut data, flags) = (
                vec![1_u32; bench.len()],
                cl::CL_MEM_READ_WRITE | cl::CL_MEM_USE_HOST_PTR,
            );
            // SAFETY: `data` outlives the buffer and its commands.
            let buffer = unsafe {
                cl::Buffer::create(
                    &bench.plain.context,
                    flags,
                    data.len(),
                    data.as_mut_ptr().cast(),
                )
            }?;
            map_raw_buffer(bench, &buffer, cl::CL_MAP_READ, |values| sum(values))?;
            Ok(bench.plain.queue.finish()?)
        },
    )
}

/// All but the first column.
fn measure_rectangles(bench: &Bench<'_>) -> Result {
    let (queue, plain, side) = (bench.queue, &bench.plain.queue, bench.side);
    let rect = Rect::new_2d([1, 0], [side - 1, side], side);
    let (origin, region, pitch) = ([4, 0, 0], [(side - 1) * 4, side, 1], side * 4);
    let (origin, region) = (origin.as_ptr(), region.as_ptr());
    // Both use one array, because its address can change a driver's speed.
    let data = RefCell::new(vec![1_u32; bench.len()]);
    let upload = || queue.upload(&data.borrow());
    let (mut ours, our_source) = (upload()?, upload()?);
    let (mut theirs, their_source) = (create_raw_ones(bench)?, create_raw_ones(bench)?);
    let host = || data.borrow_mut().as_mut_ptr().cast();
    bench.compare(
        "`copy_rect`",
        || queue.copy_rect(&mut ours, rect, &our_source, rect),
        || {
            // SAFETY: the rectangle fits both buffers.
            Ok(unsafe {
                plain.enqueue_copy_buffer_rect(
                    &their_source,
                    &mut theirs,
                    origin,
                    origin,
                    region,
                    pitch,
                    0,
                    pitch,
                    0,
                    &[],
                )
            }
            .map(drop)?)
        },
    )?;
    bench.compare(
        "`write_rect`",
        || queue.write_rect(&mut ours, rect, &data.borrow(), rect),
        || {
            // SAFETY: the rectangle fits both sides, and the call blocks.
            Ok(unsafe {
                plain.enqueue_write_buffer_rect(
                    &mut theirs,
                    CL_BLOCKING,
                    origin,
                    origin,
                    region,
                    pitch,
                    0,
                    pitch,
                    0,
                    host(),
                    &[],
                )
            }
            .map(drop)?)
        },
    )?;
    bench.compare(
        "`read_rect`",
        || queue.read_rect(&ours, rect, &mut data.borrow_mut(), rect),
        || {
            // SAFETY: the rectangle fits both sides, and the call blocks.
            Ok(unsafe {
                plain.enqueue_read_buffer_rect(
                    &theirs,
                    CL_BLOCKING,
                    origin,
                    origin,
                    region,
                    pitch,
                    0,
                    pitch,
                    0,
                    host(),
                    &[],
                )
            }
            .map(drop)?)
        },
    )
}

fn measure_async_transfers(bench: &Bench<'_>) -> Result {
    let (queue, plain) = (bench.queue, &bench.plain.queue);
    let (mut our_data, mut their_data) = (vec![1_u32; bench.len()], vec![1_u32; bench.len()]);
    let (mut ours, mut theirs) = (queue.upload(&our_data)?, create_raw_ones(bench)?);
    bench.compare(
        "`write_async`, `wait`",
        || {
            queue
                .write_async(&mut ours, std::mem::take(&mut our_data))?
                .wait()
                .map(|data| our_data = data)
        },
        || {
            // SAFETY: it waits before the data is used again.
            Ok(unsafe {
                plain.enqueue_write_buffer(&mut theirs, CL_NON_BLOCKING, 0, &their_data, &[])
            }?
            .wait()?)
        },
    )?;
    bench.compare(
        "`read_async`, `wait`",
        || {
            queue
                .read_async(&ours, std::mem::take(&mut our_data))?
                .wait()
                .map(|data| our_data = data)
        },
        || {
            // SAFETY: it waits before the data is used again.
            Ok(unsafe {
                plain.enqueue_read_buffer(&theirs, CL_NON_BLOCKING, 0, &mut their_data, &[])
            }?
            .wait()?)
        },
    )
}

/// Sixteen pieces, into a buffer that doubles whenever it is full.
fn measure_growth(bench: &Bench<'_>) -> Result {
    let (queue, plain, piece) = (
        bench.queue,
        &bench.plain.queue,
        vec![1_u32; bench.len() / 16],
    );
    bench.compare(
        "`extend`, 16 times",
        || {
            let mut buffer = queue.zeros(0)?;
            (0..16).try_for_each(|_| queue.extend(&mut buffer, &piece))
        },
        || {
            let mut buffer = create_raw_buffer(bench, piece.len())?;
            for count in 0..16_usize {
                let bytes = count * size_of_val(&piece[..]);
                if count.is_power_of_two() {
                    let mut larger = create_raw_buffer(bench, 2 * count * piece.len())?;
                    // SAFETY: both buffers hold that many bytes.
                    unsafe { plain.enqueue_copy_buffer(&buffer, &mut larger, 0, 0, bytes, &[]) }?;
                    buffer = larger;
                }
                // SAFETY: the call blocks.
                unsafe {
                    plain.enqueue_write_buffer(&mut buffer, CL_BLOCKING, bytes, &piece, &[])
                }?;
            }
            Ok(())
        },
    )
}
