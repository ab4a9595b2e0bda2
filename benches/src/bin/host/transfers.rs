//! Every call that makes or moves a buffer. Each repetition is timed to its completion on the device.

use std::hint::black_box;
use std::ptr::null_mut;
use std::slice;

use clkern_benches::{Candidate, Result, measure_interleaved};
use opencl3::memory::{
    Buffer, CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_MEM_COPY_HOST_PTR, ClMem,
};
use opencl3::types::CL_BLOCKING;

use crate::{Peers, each, measure_peak_mib, print_header, print_row};

pub const SIZES: [usize; 8] = [
    4,
    4 << 10,
    64 << 10,
    512 << 10,
    2 << 20,
    8 << 20,
    32 << 20,
    256 << 20,
];

/// Gets the name of an operation, and that operation through clkern, opencl3 and ocl.
type Reporter<'a> = &'a mut dyn FnMut(&str, [Candidate<'_>; 3]) -> Result;

pub fn time(peers: &Peers, sizes: &[usize]) -> Result {
    print_header(&["Call", "clkern", "opencl3", "ocl", "Speed-up"]);
    for &size in sizes {
        let rounds = if size > 1 << 30 {
            1
        } else if size > 8 << 20 {
            3
        } else {
            9
        };
        let repeats = ((32 << 20) / size).clamp(1, 100);
        measure_operations(peers, size, &mut |name, candidates| {
            print_row(
                &format!("{name}, {}", format_bytes(size)),
                &measure_interleaved(rounds, repeats, candidates)?,
            );
            Ok(())
        })?;
        peers.queue.context().trim();
    }
    Ok(())
}

pub fn peak(peers: &Peers) -> Result {
    print_header(&["Peak memory at 256 MiB, MiB", "clkern", "opencl3", "ocl"]);
    measure_operations(peers, 256 << 20, &mut |name, candidates| {
        peers.queue.context().trim();
        let [ours, plain, ocl] = candidates.map(measure_peak_mib);
        println!("| {name} | {:.0} | {:.0} | {:.0} |", ours?, plain?, ocl?);
        Ok(())
    })
}

fn format_bytes(size: usize) -> String {
    let unit = size.ilog(1024);
    format!(
        "{} {}",
        size >> (10 * unit),
        ["B", "KiB", "MiB", "GiB"][unit as usize]
    )
}

/// One buffer of each library.
struct Buffers(clkern::Buffer<u32>, Buffer<u32>, ocl::Buffer<u32>);

impl Buffers {
    fn new(peers: &Peers, data: &[u32]) -> Result<Self> {
        let buffers = Self(
            peers.queue.upload(data)?,
            plain_upload(peers, data)?,
            ocl_upload(peers, data)?,
        );
        Ok(peers.queue.finish().map(|()| buffers)?)
    }
}

fn measure_operations(peers: &Peers, size: usize, report: Reporter<'_>) -> Result {
    let data: Vec<_> = (0..size / 4).map(|index| index as u32).collect();
    let mut buffers = Buffers::new(peers, &data)?;
    let mut hosts = [(); 3].map(|()| data.clone());
    measure_reads_and_writes(
        peers,
        &mut buffers,
        hosts.each_mut().map(Vec::as_mut_slice),
        "",
        report,
    )?;
    assert!(
        hosts.iter().all(|host| *host == data),
        "a transfer changed the data"
    );
    drop(hosts);
    measure_pinned(peers, &mut buffers, &data, report)?;
    measure_allocations(peers, &buffers, &data, report)?;
    measure_device_operations(peers, &buffers, &data, report)
}

fn measure_reads_and_writes(
    peers: &Peers,
    buffers: &mut Buffers,
    hosts: [&mut [u32]; 3],
    kind: &str,
    report: Reporter<'_>,
) -> Result {
    let queue = &peers.queue;
    let (Buffers(ours, theirs, ocls), [our_host, their_host, ocl_host]) = (buffers, hosts);
    report(
        &format!("`write`{kind}"),
        [
            &mut each(|| Ok(queue.write(ours, our_host).and_then(|()| queue.finish())?)),
            &mut each(|| {
                plain_write(peers, theirs, their_host)
                    .and_then(|()| Ok(peers.plain.queue.finish()?))
            }),
            &mut each(|| {
                Ok(ocls
                    .write(&*ocl_host)
                    .enq()
                    .and_then(|()| peers.ocl.finish())?)
            }),
        ],
    )?;
    report(
        &format!("`read`{kind}"),
        [
            &mut each(|| Ok(queue.read(ours, our_host)?)),
            &mut each(|| plain_read(peers, theirs, their_host)),
            &mut each(|| Ok(ocls.read(&mut *ocl_host).enq()?)),
        ],
    )
}

fn plain_write(peers: &Peers, buffer: &mut Buffer<u32>, data: &[u32]) -> Result {
    // SAFETY: the write blocks, and the driver checks its length.
    unsafe {
        peers
            .plain
            .queue
            .enqueue_write_buffer(buffer, CL_BLOCKING, 0, data, &[])
    }?;
    Ok(())
}

fn plain_read(peers: &Peers, buffer: &Buffer<u32>, data: &mut [u32]) -> Result {
    // SAFETY: the read blocks, and the driver checks its length.
    unsafe {
        peers
            .plain
            .queue
            .enqueue_read_buffer(buffer, CL_BLOCKING, 0, data, &[])
    }?;
    Ok(())
}

/// The peers pin memory by mapping a buffer that the driver has allocated on the host.
fn measure_pinned(
    peers: &Peers,
    buffers: &mut Buffers,
    data: &[u32],
    report: Reporter<'_>,
) -> Result {
    let (len, plain) = (data.len(), &peers.plain);
    let mut ours = peers.queue.pinned(len)?;
    let mut start = null_mut();
    // SAFETY: the map blocks, and covers the buffer.
    let (backing, theirs) = unsafe {
        let backing =
            Buffer::<u32>::create(&plain.context, CL_MEM_ALLOC_HOST_PTR, len, null_mut())?;
        plain.queue.enqueue_map_buffer(
            &backing,
            CL_BLOCKING,
            CL_MAP_READ | CL_MAP_WRITE,
            0,
            len * 4,
            &mut start,
            &[],
        )?;
        (backing, slice::from_raw_parts_mut(start.cast(), len))
    };
    let ocl_backing = peers
        .ocl_buffer::<u32>(len)
        .flags(ocl::flags::MEM_ALLOC_HOST_PTR)
        .build()?;
    // SAFETY: nothing else maps or uses the buffer.
    let mut ocls = unsafe {
        ocl_backing
            .map()
            .flags(ocl::flags::MAP_READ | ocl::flags::MAP_WRITE)
            .enq()
    }?;

    let mut hosts = [&mut *ours, theirs, &mut *ocls];
    hosts.iter_mut().for_each(|host| host.copy_from_slice(data));
    measure_reads_and_writes(peers, buffers, hosts, ", pinned", report)?;
    // SAFETY: the mapping is no longer used.
    unsafe {
        plain
            .queue
            .enqueue_unmap_mem_object(backing.get(), start, &[])
    }?
    .wait()?;
    Ok(())
}

fn measure_allocations(
    peers: &Peers,
    Buffers(ours, theirs, ocls): &Buffers,
    data: &[u32],
    report: Reporter<'_>,
) -> Result {
    let (queue, plain, len) = (&peers.queue, &peers.plain.queue, data.len());
    report(
        "`upload`",
        [
            &mut each(|| Ok(queue.upload(data).and_then(|_kept| queue.finish())?)),
            &mut each(|| plain_upload(peers, data).and_then(|_kept| Ok(plain.finish()?))),
            &mut each(|| ocl_upload(peers, data).and_then(|_kept| Ok(peers.ocl.finish()?))),
        ],
    )?;
    let into_new = |read: &dyn Fn(&mut [u32]) -> Result| read(black_box(&mut vec![0; len]));
    report(
        "`download`",
        [
            &mut each(|| Ok(black_box(queue.download(ours)).map(drop)?)),
            &mut each(|| into_new(&|host| plain_read(peers, theirs, host))),
            &mut each(|| into_new(&|host| Ok(ocls.read(host).enq()?))),
        ],
    )?;
    report(
        "`zeros`",
        [
            &mut each(|| Ok(queue.zeros::<u32>(len).and_then(|_kept| queue.finish())?)),
            &mut each(|| {
                let mut buffer = peers.plain_buffer(len)?;
                // SAFETY: the fill is as large as the buffer.
                unsafe { plain.enqueue_fill_buffer(&mut buffer, &[0_u32], 0, len * 4, &[]) }?;
                Ok(plain.finish()?)
            }),
            &mut each(|| {
                Ok(peers
                    .ocl_buffer::<u32>(len)
                    .fill_val(0)
                    .build()
                    .and_then(|_kept| peers.ocl.finish())?)
            }),
        ],
    )
}

fn measure_device_operations(
    peers: &Peers,
    Buffers(ours, theirs, ocls): &Buffers,
    data: &[u32],
    report: Reporter<'_>,
) -> Result {
    let (queue, plain, len) = (&peers.queue, &peers.plain.queue, data.len());
    let plain_copy = |target: &mut Buffer<u32>| {
        // SAFETY: the buffers are as large as the copy.
        unsafe { plain.enqueue_copy_buffer(theirs, target, 0, 0, len * 4, &[]) }?;
        Ok(plain.finish()?)
    };
    let ocl_copy = |target: &ocl::Buffer<u32>| {
        Ok(ocls
            .copy(target, None, None)
            .enq()
            .and_then(|()| peers.ocl.finish())?)
    };
    report(
        "`duplicate`",
        [
            &mut each(|| Ok(queue.duplicate(ours).and_then(|_kept| queue.finish())?)),
            &mut each(|| plain_copy(&mut peers.plain_buffer(len)?)),
            &mut each(|| ocl_copy(&peers.ocl_buffer(len).build()?)),
        ],
    )?;
    let mut targets = Buffers::new(peers, data)?;
    report(
        "`copy`",
        [
            &mut each(|| {
                Ok(queue
                    .copy(&mut targets.0, ours)
                    .and_then(|()| queue.finish())?)
            }),
            &mut each(|| plain_copy(&mut targets.1)),
            &mut each(|| ocl_copy(&targets.2)),
        ],
    )
}

/// A copy at creation is fastest where memory is shared. Elsewhere it only defers the transfer.
fn plain_upload(peers: &Peers, data: &[u32]) -> Result<Buffer<u32>> {
    if peers.queue.device().shares_host_memory() {
        let source = data.as_ptr().cast_mut().cast();
        // SAFETY: the driver reads `data` during the call.
        return Ok(unsafe {
            Buffer::create(
                &peers.plain.context,
                CL_MEM_COPY_HOST_PTR,
                data.len(),
                source,
            )
        }?);
    }
    let mut buffer = peers.plain_buffer(data.len())?;
    plain_write(peers, &mut buffer, data)?;
    Ok(buffer)
}

fn ocl_upload(peers: &Peers, data: &[u32]) -> Result<ocl::Buffer<u32>> {
    if peers.queue.device().shares_host_memory() {
        return Ok(peers.ocl_buffer(data.len()).copy_host_slice(data).build()?);
    }
    let buffer = peers.ocl_buffer(data.len()).build()?;
    buffer.write(data).enq()?;
    Ok(buffer)
}
