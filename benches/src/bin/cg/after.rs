//! The solver on clkern. `kernels.rs` is the output of `clkern check cg.cl -D REAL=double`.

use clkern::{Buffer, Grid, Local, Queue, Result, kernel};

use crate::kernels::{dot_groups, invert_diagonal, multiply, spmv, sum_all};
use crate::problem::{Problem, Solution, TOLERANCE};

const GROUP: usize = 256;

// One buffer cannot be borrowed as both `y` and `w`, so a kernel aliases them.
#[kernel(
    define(REAL = "double"),
    source = r#"
    #include "cg.cl"
    kernel void axpby(int n, real alpha, global real *x, real beta, global real *y) {
        waxpby(n, alpha, x, beta, y, y);
    }
"#
)]
fn axpby(n: i32, alpha: f64, x: &Buffer<f64>, beta: f64, y: &mut Buffer<f64>);

pub fn solve(queue: &Queue, problem: &Problem) -> Result<Solution> {
    let (len, n) = (problem.b.len(), problem.b.len() as i32);
    let row_start = queue.upload(&problem.row_start)?;
    let columns = queue.upload(&problem.columns)?;
    let values = queue.upload(&problem.values)?;
    let mut r = queue.upload(&problem.b)?;
    let (mut x, mut p) = (queue.zeros(len)?, queue.zeros(len)?);
    let (mut z, mut q) = (queue.zeros(len)?, queue.zeros(len)?);
    let mut inverse = queue.zeros(len)?;
    let groups = len.div_ceil(GROUP);
    let (mut sums, mut total) = (queue.zeros(groups)?, queue.zeros(1)?);
    let mut dot = |x: &Buffer<f64>, y: &Buffer<f64>| -> Result<f64> {
        let [all, one] = [groups, 1].map(|groups| Grid::new(groups * GROUP).local(GROUP));
        let scratch = Local::new(GROUP);
        dot_groups(queue, all, n, x, y, &mut sums, scratch)?;
        sum_all(queue, one, groups as i32, &sums, &mut total, scratch)?;
        Ok(queue.download(&total)?[0])
    };

    invert_diagonal(queue, len, n, &row_start, &columns, &values, &mut inverse)?;
    let threshold = dot(&r, &r)? * TOLERANCE * TOLERANCE;
    let (mut last_rz, mut iterations) = (f64::INFINITY, 0);
    while iterations < len && dot(&r, &r)? > threshold {
        multiply(queue, len, n, &inverse, &r, &mut z)?;
        let rz = dot(&r, &z)?;
        axpby(queue, len, n, 1.0, &z, rz / last_rz, &mut p)?;
        spmv(queue, len, n, &row_start, &columns, &values, &p, &mut q)?;
        let alpha = rz / dot(&p, &q)?;
        axpby(queue, len, n, alpha, &p, 1.0, &mut x)?;
        axpby(queue, len, n, -alpha, &q, 1.0, &mut r)?;
        (last_rz, iterations) = (rz, iterations + 1);
    }
    let x = queue.download(&x)?;
    Ok(Solution { x, iterations })
}
