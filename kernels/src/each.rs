//! Distributes elements among work-items, for the kernels that use `FOR_EACH` from each.h.

use clkern_runtime::{DeviceKind, Grid, GridSize, Queue};

pub(crate) fn is_cpu(queue: &Queue) -> bool {
    queue.device().kind() == DeviceKind::Cpu
}

/// A GPU's grid for `size` elements, with `elements_per_item` of them for each work-item along the first axis.
pub(crate) fn make_coarsened_grid<const N: usize>(
    mut size: [usize; N],
    elements_per_item: usize,
) -> Grid
where
    [usize; N]: GridSize,
{
    const GROUP: usize = 256;
    // A round number, so that every iteration starts as aligned as the first.
    size[0] = size[0]
        .div_ceil(elements_per_item)
        .next_multiple_of(32)
        .min(size[0]);
    let grid = Grid::new(size);
    // The automatic group would take several rows at once, which is slower for long ones that start misaligned.
    if N > 1 && size[0] >= GROUP {
        grid.local(std::array::from_fn::<_, N, _>(|axis| {
            if axis == 0 { GROUP } else { 1 }
        }))
    } else {
        grid
    }
}

/// Launches a kernel that is generic over its element first and `ELEMENTS_PER_ITEM` last, with `len` elements
/// along `x`.
///
/// On a CPU each work-item takes one element, because the driver vectorizes across work-items. A GPU cannot start
/// work-items fast enough for that, so each writes about 16 bytes.
macro_rules! launch_each {
    ($kernel:ident::<$element:ty $(, $ty:ty)*>($queue:expr, [$len:expr $(, $yz:expr)*], $($argument:expr),*)) => {{
        use $crate::each::{make_coarsened_grid, is_cpu};
        if is_cpu($queue) {
            $kernel::<$element, $($ty,)* 1>($queue, [$len $(, $yz)*], $($argument),*)
        } else if size_of::<$element>() >= 4 {
            $kernel::<$element, $($ty,)* 4>($queue, make_coarsened_grid([$len $(, $yz)*], 4), $($argument),*)
        } else {
            $kernel::<$element, $($ty,)* 16>($queue, make_coarsened_grid([$len $(, $yz)*], 16), $($argument),*)
        }
    }};
}

pub(crate) use launch_each;
