//! Work-groups, and the padding that no kernel sees.

use clkern::{Buffer, Error, Grid, Local, Queue, Result};

use crate::{Ints, kernel, scatter};

/// Adds to the element of each work-item a number made of the grid that it sees.
const VISIT: &str = "kernel void k(global int *out) {
    size_t x = get_global_size(0), y = get_global_size(1), z = get_global_size(2);
    out[(get_global_id(2) * y + get_global_id(1)) * x + get_global_id(0)] += x * y * z * 4 + get_work_dim();
}";

#[test]
fn each_work_item_of_a_padded_grid_runs_once_and_sees_the_original_size() -> Result<()> {
    let queue = Queue::new()?;
    let visit = kernel::<&mut Ints>(&queue, VISIT)?;
    let grids = [
        (Grid::new(100_003), 100_003, 1),
        (Grid::new(10).local(4), 10, 1),
        (Grid::new([251, 127]), 251 * 127, 2),
        (Grid::new([31, 29, 23]), 31 * 29 * 23, 3),
    ];
    for (grid, items, dimensions) in grids {
        let mut out = queue.zeros(items + 2000)?;
        let report = queue
            .explain(|queue| visit.launch(queue, grid, &mut out))?
            .remove(0);
        assert!(
            report.padded && report.group.iter().product::<usize>() >= 4,
            "{report}"
        );
        let out = queue.download(&out)?;
        assert!(
            out[..items]
                .iter()
                .all(|&value| value == items as i32 * 4 + dimensions),
            "{report}"
        );
        assert!(out[items..].iter().all(|&value| value == 0), "{report}");
    }
    Ok(())
}

#[test]
fn a_coarse_grid_has_the_same_ids_and_sizes() -> Result<()> {
    let queue = Queue::new()?;
    let visit = kernel::<&mut Ints>(&queue, VISIT)?;
    let grids = [
        (Grid::new(1).local(8), 1, 1),
        (Grid::new(4096).local(64), 4096, 1),
        (Grid::new([1009, 3]).local([16, 1]), 1009 * 3, 2),
        (Grid::new([5, 131]).local([4, 2]), 5 * 131, 2),
        (Grid::new([31, 29, 23]), 31 * 29 * 23, 3),
    ];
    for (grid, items, dimensions) in grids {
        let mut out = queue.zeros(items)?;
        let report = queue
            .explain(|queue| visit.launch(queue, grid.coarse(), &mut out))?
            .remove(0);
        assert!(report.coarse, "{report}");
        assert!(
            queue.download(&out)? == vec![items as i32 * 4 + dimensions; items],
            "{report}"
        );
    }
    Ok(())
}

#[test]
fn every_logical_work_item_of_a_coarse_grid_is_checked() -> Result<()> {
    let queue = Queue::new()?;
    let scatter = scatter(&queue)?;
    for logical_item in 0..4 {
        let mut at: Vec<_> = (0..32).collect();
        at[8 * logical_item + 3] = 77;
        let (mut out, at) = (queue.zeros(32)?, queue.upload(&at)?);
        scatter.launch(&queue, Grid::new(32).local(8).coarse(), (&mut out, &at))?;
        assert!(matches!(
            queue.finish(),
            Err(Error::OutOfBounds { index: 77, .. })
        ));
    }
    Ok(())
}

#[test]
fn a_kernel_that_depends_on_its_group_gets_one_that_divides_the_grid() -> Result<()> {
    let queue = Queue::new()?;
    let count = kernel::<&mut Ints>(
        &queue,
        "kernel void k(global int *out) { out[get_global_id(0)] = get_num_groups(0) * get_local_size(0); }",
    )?;
    for len in [1000, 1009] {
        let mut out = queue.zeros(len)?;
        count.launch(&queue, Grid::new(len).coarse(), &mut out)?;
        assert_eq!(queue.download(&out)?, vec![len as i32; len]);
    }
    Ok(())
}

#[test]
fn a_required_group_is_used_by_default() -> Result<()> {
    let queue = Queue::new()?;
    let reverse = kernel::<(&mut Buffer<u8>, Local<u8>)>(
        &queue,
        "kernel __attribute__((reqd_work_group_size(4, 1, 1))) void k(global uchar *x, local uchar *tile) {
             tile[get_local_id(0)] = x[get_global_id(0)];
             barrier(CLK_LOCAL_MEM_FENCE);
             x[get_global_id(0)] = tile[3 - get_local_id(0)];
         }",
    )?;
    let mut x = queue.upload(b"abcdefgh")?;
    reverse.launch(&queue, 8, (&mut x, Local::new(4)))?;
    assert_eq!(queue.download(&x)?, b"dcbahgfe");
    let rejected = reverse.launch(&queue, Grid::new(8).local(2), (&mut x, Local::new(4)));
    crate::assert_mentions(
        &crate::get_error_message(rejected),
        &["requires", "[4, 1, 1]"],
    );
    Ok(())
}

#[test]
fn the_second_dimension_may_exceed_65535_groups() -> Result<()> {
    let queue = Queue::new()?;
    let mark = kernel::<&mut Buffer<u8>>(
        &queue,
        "kernel void k(global uchar *out) { out[get_global_id(1)]++; }",
    )?;
    let mut out = queue.zeros(70_000)?;
    mark.launch(&queue, Grid::new([1, 70_000]).local([1, 1]), &mut out)?;
    assert!(queue.download(&out)? == [1; 70_000]);
    Ok(())
}
