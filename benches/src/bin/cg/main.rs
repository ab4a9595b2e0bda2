//! One program twice: conjugate gradients on plain opencl3, and its port to clkern.
//!
//! Usage: `cg [SIDE...]`, where each plate has `SIDE` × `SIDE` unknowns.

#[forbid(unsafe_code)]
mod after;
mod before;
#[forbid(unsafe_code)]
mod kernels;
mod problem;

use std::env;

use clkern::Queue;
use clkern_benches::{Plain, Result, measure_interleaved};

use problem::{Problem, TOLERANCE};

fn main() -> Result {
    let sides = env::args().skip(1).map(|side| Ok(side.parse()?));
    let mut sides = sides.collect::<Result<Vec<i32>>>()?;
    if sides.is_empty() {
        sides = vec![100, 500];
    }
    let queue = Queue::new()?;
    let plain = Plain::on(queue.device())?;
    let solver = before::Solver::new(plain.context, plain.queue)?;

    println!("{}\n", queue.device());
    println!("| Unknowns | Iterations | opencl3, ms | clkern, ms | Ratio |");
    println!("| --- | --- | --- | --- | --- |");
    for side in sides {
        let problem = Problem::plate(side);
        let iterations = solve_both(&solver, &queue, &problem)?;
        let [before, after] = measure_interleaved(
            5,
            1,
            [
                &mut |repeats| (0..repeats).try_for_each(|_| solver.solve(&problem).map(drop)),
                &mut |repeats| {
                    Ok((0..repeats).try_for_each(|_| after::solve(&queue, &problem).map(drop))?)
                },
            ],
        )?
        .map(|seconds| seconds * 1e3);
        let (unknowns, ratio) = (problem.b.len(), after / before);
        println!("| {unknowns} | {iterations} | {before:.1} | {after:.1} | {ratio:.2} |");
    }
    Ok(())
}

/// The iterations that both solvers take to a right answer.
fn solve_both(solver: &before::Solver, queue: &Queue, problem: &Problem) -> Result<usize> {
    let (before, after) = (solver.solve(problem)?, after::solve(queue, problem)?);
    for solution in [&before, &after] {
        assert!(problem.residual(&solution.x) < 2.0 * TOLERANCE);
    }
    assert!(before.iterations.abs_diff(after.iterations) <= 1);
    Ok(after.iterations)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_port_solves_what_the_original_does() -> Result {
        let queue = Queue::new()?;
        let plain = Plain::on(queue.device())?;
        let solver = before::Solver::new(plain.context, plain.queue)?;
        assert!(solve_both(&solver, &queue, &Problem::plate(23))? > 10);
        Ok(())
    }

    #[test]
    fn the_port_reports_a_bad_column() -> Result {
        let mut problem = Problem::plate(23);
        problem.columns[0] = 529;
        let error = after::solve(&Queue::new()?, &problem).err().unwrap();
        let expected = "cg.cl:20: kernel `spmv` used index 529 of `x`, whose length is 529";
        assert!(error.to_string().ends_with(expected), "{error}");
        Ok(())
    }
}
