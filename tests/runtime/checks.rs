//! Which checks a launch makes, and how a user sees them.

use clkern::{LaunchReport, Queue, Result};

use crate::support::print_log;
use crate::{
    Ints, assert_mentions, expect_test_passed, kernel, make_child_command, scatter, successor,
};

fn list_proof_results(report: &LaunchReport) -> Vec<(&str, bool)> {
    let mut list_proof_results: Vec<_> = report
        .accesses
        .iter()
        .map(|access| (&*access.object, access.proved))
        .collect();
    list_proof_results.sort_unstable();
    list_proof_results
}

#[test]
fn each_launch_gets_only_the_checks_that_it_needs() -> Result<()> {
    let queue = Queue::new()?;
    let (next, scatter) = (successor(&queue)?, scatter(&queue)?);
    let (mut out, input) = (queue.zeros(4)?, queue.zeros(5)?);
    let reports = queue.explain(|queue| {
        next.launch(queue, 4, (&mut out, &input))?;
        scatter.launch(queue, 4, (&mut out, &input))?;
        next.launch(queue, 5, (&mut out, &input))?;
        next.launch(&queue.checking_all(), 4, (&mut out, &input))
    })?;
    assert_eq!(
        list_proof_results(&reports[0]),
        [("in", true), ("out", true)]
    );
    assert_eq!(
        list_proof_results(&reports[1]),
        [("at", true), ("out", false)]
    );
    assert!(list_proof_results(&reports[2]).contains(&("out", false)));
    assert_eq!(
        list_proof_results(&reports[3]),
        [("in", false), ("out", false)]
    );
    assert_mentions(
        &reports[1].to_string(),
        &[
            "kernel `k` over [4]",
            "test.cl:2:",
            "write to `out` is checked: ",
        ],
    );
    assert!(queue.finish().is_err());
    Ok(())
}

#[test]
fn job() -> Result<()> {
    let queue = Queue::new()?;
    let (next, mut out, input) = (successor(&queue)?, queue.zeros(1)?, queue.zeros(1)?);
    println!(
        "{}",
        queue.explain(|queue| next.launch(queue, 1, (&mut out, &input)))?[0]
    );
    assert_eq!(queue.download(&out)?, [1]);
    Ok(())
}

#[test]
fn the_environment_can_force_every_check() {
    let run = |value| {
        make_child_command("checks::job")
            .env("CLKERN_CHECK", value)
            .output()
    };
    assert_eq!(
        expect_test_passed(run("needed"))
            .matches("is proved")
            .count(),
        2
    );
    assert_eq!(
        expect_test_passed(run("all")).matches("is checked").count(),
        2
    );
    let rejected = run("none").unwrap();
    assert_mentions(
        &String::from_utf8_lossy(&rejected.stderr),
        &["CLKERN_CHECK is `none`"],
    );
}

/// Launches with each of the 32 ways for five buffers to be long enough or not.
#[test]
fn every_combination_of_checks_has_a_variant() -> Result<()> {
    print_log(log::LevelFilter::Debug);
    let queue = Queue::new()?;
    let sum = kernel::<(&mut Ints, &Ints, &Ints, &Ints, &Ints, &Ints)>(
        &queue,
        "#define IN(name) global const int *name
         kernel void k(global int *out, IN(a), IN(b), IN(c), IN(d), IN(e)) {
             size_t i = get_global_id(0);
             out[i] = a[i] + b[i] + c[i] + d[i] + e[i];
         }",
    )?;
    let (long, short) = (queue.upload(&[1, 2])?, queue.upload(&[1])?);
    for mix in (0..32).chain([0]) {
        let mut out = queue.zeros(2)?;
        let [a, b, c, d, e] =
            [1, 2, 4, 8, 16].map(|bit| if mix & bit == 0 { &long } else { &short });
        sum.launch(&queue, 2, (&mut out, a, b, c, d, e))?;
        assert_eq!(queue.finish().is_ok(), mix == 0);
        assert_eq!(queue.download(&out).ok(), (mix == 0).then(|| vec![5, 10]));
    }
    Ok(())
}

#[test]
fn many_check_sets_share_few_variants() {
    let mut command = make_child_command("checks::every_combination_of_checks_has_a_variant");
    let log = expect_test_passed(command.env("CLKERN_CACHE", "off").output());
    let builds = log.matches("compiled `k`").count();
    // Four exact variants, then at most one for each check that the merged one gains.
    assert!((1..=4 + 5).contains(&builds), "{log}");
}
