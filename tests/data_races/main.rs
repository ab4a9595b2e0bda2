//! Definite data races are errors at launch, unless the kernel allows them.

use clkern::{
    AccessKind, Buffer, Error, Grid, Program, Queue, RaceReason, RaceVerdict, Source, kernel,
};

const SUM: &str = "kernel void sum(global int *total, global const int *x) {
    total[0] += x[get_global_id(0)];
}";

type SumArguments = (&'static mut Buffer<i32>, &'static Buffer<i32>);

#[kernel(source = "kernel void increment(global int *x) { x[get_global_id(0)] += 1; }")]
fn increment(x: &mut Buffer<i32>);

#[kernel(source = "kernel void reverse(global int *x, int synchronizes) {
    local int tile[8];
    tile[get_local_id(0)] = x[get_global_id(0)];
    if (synchronizes) barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = tile[7 - get_local_id(0)];
}")]
fn reverse(x: &mut Buffer<i32>, synchronizes: i32);

#[kernel(
    source = "kernel void claim(global int *owner, global int *other, int stride) {
        int id = get_global_id(0);
        owner[0] = id;
        other[id * stride] = id;
    }",
    allow_races(owner)
)]
fn claim(owner: &mut Buffer<i32>, other: &mut Buffer<i32>, stride: i32);

#[kernel(source = "kernel void scatter(global int *out, global const int *to) {
    local int count;
    if (get_local_id(0) == 0) count = 0;
    out[to[get_global_id(0)]] = get_global_id(0);
}")]
fn scatter(out: &mut Buffer<i32>, to: &Buffer<i32>);

#[test]
fn a_plain_sum_is_an_error_that_names_both_accesses() -> clkern::Result<()> {
    let queue = Queue::new()?;
    let sum = Program::new(queue.context(), &Source::new(SUM).name("sum.cl"))?
        .kernel::<SumArguments>("sum")?;
    let (mut total, x) = (queue.zeros(1)?, queue.upload(&[5, 6])?);
    let error = sum.launch(&queue, 2, (&mut total, &x)).unwrap_err();
    assert_eq!(
        error.to_string(),
        "data race on index 0 of `total` in kernel `sum`:\n  \
         sum.cl:2: work-item 1 writes it\n  \
         sum.cl:2: work-item 0 reads it\n\
         order them with a `barrier` that fences this memory, use atomics, or give each work-item its own element; \
         if the race is intended, add `allow_races(total)` to `#[kernel]`, or call `Source::allow_races(\"total\")`"
    );
    // Nothing ran, and one work-item cannot race.
    sum.launch(&queue, 1, (&mut total, &x))?;
    assert_eq!(queue.download(&total)?, [5]);
    Ok(())
}

#[test]
fn a_grid_with_an_unused_dimension_races() -> clkern::Result<()> {
    let queue = Queue::new()?;
    let mut x = queue.zeros(4)?;
    increment(&queue, [4, 1], &mut x)?;
    for queue in [queue.clone(), queue.checking_all()] {
        let Err(Error::DataRace {
            index, accesses, ..
        }) = increment(&queue, [4, 3], &mut x)
        else {
            panic!("three work-items update each element");
        };
        assert!(
            accesses
                .iter()
                .all(|access| access.work_item[0] as u64 == index)
        );
        assert_ne!(accesses[0].work_item[1], accesses[1].work_item[1]);
    }
    assert_eq!(queue.download(&x)?, [1; 4]);
    Ok(())
}

#[test]
fn an_argument_can_remove_a_barrier_between_identical_launches() -> clkern::Result<()> {
    let (queue, grid) = (Queue::new()?, Grid::new(8).local(8));
    let mut x = queue.upload(&[0, 1, 2, 3, 4, 5, 6, 7])?;
    for _ in 0..3 {
        reverse(&queue, grid, &mut x, 1)?;
        let Err(Error::DataRace {
            object, accesses, ..
        }) = reverse(&queue, grid, &mut x, 0)
        else {
            panic!("no barrier orders the write and the read");
        };
        assert_eq!(
            (&*object, accesses[0].kind, accesses[1].kind),
            ("tile", AccessKind::Write, AccessKind::Read)
        );
        assert_eq!(accesses[0].line + 2, accesses[1].line);
    }
    assert_eq!(queue.download(&x)?, [7, 6, 5, 4, 3, 2, 1, 0]);
    Ok(())
}

#[test]
fn allow_races_covers_only_the_object_that_it_names() -> clkern::Result<()> {
    let queue = Queue::new()?;
    let (mut owner, mut other) = (queue.upload(&[-1])?, queue.zeros(4)?);
    claim(&queue, 4, &mut owner, &mut other, 1)?;
    assert!((0..4).contains(&queue.download(&owner)?[0]));
    let result = claim(&queue, 4, &mut owner, &mut other, 0);
    assert!(matches!(result, Err(Error::DataRace { object, .. }) if object == "other"));

    let program = Program::new(queue.context(), &Source::new(SUM).allow_races("total"))?;
    program
        .kernel::<SumArguments>("sum")?
        .launch(&queue, 4, (&mut owner, &other))?;
    queue.finish()
}

#[test]
fn allow_races_rejects_an_unknown_name() -> clkern::Result<()> {
    let error = Program::new(
        Queue::new()?.context(),
        &Source::new(SUM).allow_races("totals"),
    )
    .unwrap_err();
    let message = error.to_string();
    assert!(
        message.contains("`allow_races` names `totals`") && message.contains("`total`, `x`"),
        "{message}"
    );
    Ok(())
}

#[test]
fn explain_gives_a_race_verdict_for_each_access() -> clkern::Result<()> {
    let queue = Queue::new()?;
    let (mut out, mut owner, to) = (queue.zeros(2)?, queue.zeros(1)?, queue.upload(&[1, 0])?);
    let launches = queue.explain(|queue| {
        scatter(queue, Grid::new(2).local(2), &mut out, &to)?;
        claim(queue, 2, &mut owner, &mut out, 1)
    })?;
    let verdicts: Vec<_> = (launches.iter().flat_map(|launch| &launch.accesses))
        .map(|access| (&*access.object, access.race))
        .collect();
    assert_eq!(
        verdicts,
        [
            ("out", RaceVerdict::Unproved(RaceReason::DataDependentIndex)),
            ("to", RaceVerdict::RaceFree),
            ("count", RaceVerdict::RaceFree),
            ("owner", RaceVerdict::Allowed),
            ("other", RaceVerdict::RaceFree),
        ]
    );
    assert!(
        launches[0]
            .to_string()
            .contains("; not proved race-free: an index depends on data")
    );
    Ok(())
}
