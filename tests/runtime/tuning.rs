//! Tuning changes a launch's group, and nothing else.

use clkern::{Error, Grid, Queue, Result};

use crate::support::print_log;
use crate::{Ints, expect_test_passed, kernel, make_child_command, scatter};

#[test]
fn trials_do_not_modify_the_data() -> Result<()> {
    print_log(log::LevelFilter::Debug);
    let queue = Queue::new()?;
    let count = kernel::<(&mut Ints, &mut Ints)>(
        &queue,
        "kernel void k(global int *each, global int *all) { each[get_global_id(0)]++; atomic_inc(all); }",
    )?;
    let (mut each, mut all) = (queue.zeros(5003)?, queue.zeros(1)?);
    for len in [5002, 5001] {
        count.launch(
            &queue,
            Grid::new(len).tuned(),
            (&mut each.slice_mut(1..)?, &mut all),
        )?;
    }
    assert_eq!(queue.download(&all)?, [10_003]);
    assert!(queue.download(&each)? == [&[0][..], &[2; 5001], &[1]].concat());
    Ok(())
}

#[test]
fn the_result_is_reused_for_similar_grids_and_later_runs() {
    let cache = tempfile::tempdir().unwrap();
    let mut command = make_child_command("tuning::trials_do_not_modify_the_data");
    command.env("CLKERN_CACHE", cache.path());
    let tunings = [(); 2].map(|()| {
        expect_test_passed(command.output())
            .matches("tuned `k`")
            .count()
    });
    assert_eq!(tunings, [1, 0]);
}

#[test]
fn a_fault_is_reported_as_without_tuning() -> Result<()> {
    let queue = Queue::new()?;
    let mut out = queue.zeros(1)?;
    scatter(&queue)?.launch(
        &queue,
        Grid::new(1).tuned(),
        (&mut out, &queue.upload(&[5])?),
    )?;
    assert!(matches!(
        queue.finish(),
        Err(Error::OutOfBounds { index: 5, .. })
    ));
    queue.finish()
}

#[test]
fn a_kernel_that_prints_runs_once() -> Result<()> {
    if !crate::is_child() {
        let output = expect_test_passed(
            make_child_command("tuning::a_kernel_that_prints_runs_once").output(),
        );
        assert_eq!(output.matches("said on the device").count(), 1);
        return Ok(());
    }
    let queue = Queue::new()?;
    let say = kernel::<()>(
        &queue,
        r#"kernel void k() { if (get_global_id(0) == 0) printf("said on the device\n"); }"#,
    )?;
    say.launch(&queue, Grid::new(4096).tuned(), ())?;
    queue.finish()
}
