use clkern::{Buffer, Local, kernel};

#[kernel(file = "cg.cl", define(REAL = "double"))]
pub fn invert_diagonal(
    n: i32,
    row_start: &Buffer<i32>,
    columns: &Buffer<i32>,
    values: &Buffer<f64>,
    inverse: &mut Buffer<f64>,
);

#[kernel(file = "cg.cl", define(REAL = "double"))]
pub fn spmv(
    n: i32,
    row_start: &Buffer<i32>,
    columns: &Buffer<i32>,
    values: &Buffer<f64>,
    x: &Buffer<f64>,
    y: &mut Buffer<f64>,
);

#[kernel(file = "cg.cl", define(REAL = "double"))]
pub fn waxpby(n: i32, alpha: f64, x: &Buffer<f64>, beta: f64, y: &Buffer<f64>, w: &mut Buffer<f64>);

#[kernel(file = "cg.cl", define(REAL = "double"))]
pub fn multiply(n: i32, x: &Buffer<f64>, y: &Buffer<f64>, z: &mut Buffer<f64>);

#[kernel(file = "cg.cl", define(REAL = "double"))]
pub fn dot_groups(
    n: i32,
    x: &Buffer<f64>,
    y: &Buffer<f64>,
    sums: &mut Buffer<f64>,
    scratch: Local<f64>,
);

#[kernel(file = "cg.cl", define(REAL = "double"))]
pub fn sum_all(n: i32, values: &Buffer<f64>, total: &mut Buffer<f64>, scratch: Local<f64>);
