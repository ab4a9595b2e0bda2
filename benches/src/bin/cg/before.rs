//! The solver on plain opencl3.

use std::ptr;

use clkern_benches::Result;
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

use crate::problem::{Problem, Solution, TOLERANCE};

const GROUP: usize = 256;

pub struct Solver {
    context: Context,
    queue: CommandQueue,
    invert_diagonal: Kernel,
    spmv: Kernel,
    waxpby: Kernel,
    multiply: Kernel,
    dot_groups: Kernel,
    sum_all: Kernel,
}

struct Matrix {
    row_start: Buffer<i32>,
    columns: Buffer<i32>,
    values: Buffer<f64>,
}

impl Solver {
    pub fn new(context: Context, queue: CommandQueue) -> Result<Self> {
        let source = include_str!("cg.cl");
        let program = Program::create_and_build_from_source(&context, source, "-D REAL=double")?;
        Ok(Self {
            context,
            queue,
            invert_diagonal: Kernel::create(&program, "invert_diagonal")?,
            spmv: Kernel::create(&program, "spmv")?,
            waxpby: Kernel::create(&program, "waxpby")?,
            multiply: Kernel::create(&program, "multiply")?,
            dot_groups: Kernel::create(&program, "dot_groups")?,
            sum_all: Kernel::create(&program, "sum_all")?,
        })
    }

    pub fn solve(&self, problem: &Problem) -> Result<Solution> {
        let n = problem.b.len();
        let a = Matrix {
            row_start: self.upload(&problem.row_start)?,
            columns: self.upload(&problem.columns)?,
            values: self.upload(&problem.values)?,
        };
        let r = self.upload(&problem.b)?;
        let (x, p) = (self.zeros(n)?, self.zeros(n)?);
        let (z, q) = (self.allocate(n)?, self.allocate(n)?);
        let inverse = self.allocate(n)?;
        let (sums, total) = (self.allocate(n.div_ceil(GROUP))?, self.allocate(1)?);
        let dot = |x: &Buffer<f64>, y: &Buffer<f64>| self.dot(n, x, y, &sums, &total);

        self.invert_diagonal(n, &a, &inverse)?;
        let threshold = dot(&r, &r)? * TOLERANCE * TOLERANCE;
        let (mut last_rz, mut iterations) = (f64::INFINITY, 0);
        while iterations < n && dot(&r, &r)? > threshold {
            self.multiply(n, &inverse, &r, &z)?;
            let rz = dot(&r, &z)?;
            self.waxpby(n, 1.0, &z, rz / last_rz, &p, &p)?;
            self.spmv(n, &a, &p, &q)?;
            let alpha = rz / dot(&p, &q)?;
            self.waxpby(n, alpha, &p, 1.0, &x, &x)?;
            self.waxpby(n, -alpha, &q, 1.0, &r, &r)?;
            (last_rz, iterations) = (rz, iterations + 1);
        }
        let x = self.download(&x, n)?;
        Ok(Solution { x, iterations })
    }

    fn allocate<T>(&self, len: usize) -> Result<Buffer<T>> {
        // SAFETY: there is no host pointer.
        Ok(unsafe { Buffer::create(&self.context, CL_MEM_READ_WRITE, len, ptr::null_mut()) }?)
    }

    fn zeros(&self, len: usize) -> Result<Buffer<f64>> {
        let mut buffer = self.allocate(len)?;
        let bytes = len * size_of::<f64>();
        // SAFETY: the range is the whole buffer.
        unsafe {
            self.queue
                .enqueue_fill_buffer(&mut buffer, &[0.0], 0, bytes, &[])
        }?;
        Ok(buffer)
    }

    fn upload<T>(&self, data: &[T]) -> Result<Buffer<T>> {
        let mut buffer = self.allocate(data.len())?;
        // SAFETY: the write blocks, so `data` outlives it.
        unsafe {
            self.queue
                .enqueue_write_buffer(&mut buffer, CL_BLOCKING, 0, data, &[])
        }?;
        Ok(buffer)
    }

    fn download(&self, buffer: &Buffer<f64>, len: usize) -> Result<Vec<f64>> {
        let mut data = vec![0.0; len];
        // SAFETY: the read blocks, so `data` outlives it.
        unsafe {
            self.queue
                .enqueue_read_buffer(buffer, CL_BLOCKING, 0, &mut data, &[])
        }?;
        Ok(data)
    }

    fn invert_diagonal(&self, n: usize, a: &Matrix, inverse: &Buffer<f64>) -> Result {
        // SAFETY: the arguments match cg.cl, and the matrix is well formed and has `n` rows.
        unsafe {
            ExecuteKernel::new(&self.invert_diagonal)
                .set_arg(&(n as i32))
                .set_arg(&a.row_start)
                .set_arg(&a.columns)
                .set_arg(&a.values)
                .set_arg(inverse)
                .set_global_work_size(n.next_multiple_of(GROUP))
                .set_local_work_size(GROUP)
                .enqueue_nd_range(&self.queue)
        }?;
        Ok(())
    }

    fn spmv(&self, n: usize, a: &Matrix, x: &Buffer<f64>, y: &Buffer<f64>) -> Result {
        // SAFETY: the arguments match cg.cl, and the matrix is well formed and has `n` rows.
        unsafe {
            ExecuteKernel::new(&self.spmv)
                .set_arg(&(n as i32))
                .set_arg(&a.row_start)
                .set_arg(&a.columns)
                .set_arg(&a.values)
                .set_arg(x)
                .set_arg(y)
                .set_global_work_size(n.next_multiple_of(GROUP))
                .set_local_work_size(GROUP)
                .enqueue_nd_range(&self.queue)
        }?;
        Ok(())
    }

    fn waxpby(
        &self,
        n: usize,
        alpha: f64,
        x: &Buffer<f64>,
        beta: f64,
        y: &Buffer<f64>,
        w: &Buffer<f64>,
    ) -> Result {
        // SAFETY: the arguments match cg.cl, and the vectors have `n` elements.
        unsafe {
            ExecuteKernel::new(&self.waxpby)
                .set_arg(&(n as i32))
                .set_arg(&alpha)
                .set_arg(x)
                .set_arg(&beta)
                .set_arg(y)
                .set_arg(w)
                .set_global_work_size(n.next_multiple_of(GROUP))
                .set_local_work_size(GROUP)
                .enqueue_nd_range(&self.queue)
        }?;
        Ok(())
    }

    fn multiply(&self, n: usize, x: &Buffer<f64>, y: &Buffer<f64>, z: &Buffer<f64>) -> Result {
        // SAFETY: the arguments match cg.cl, and the vectors have `n` elements.
        unsafe {
            ExecuteKernel::new(&self.multiply)
                .set_arg(&(n as i32))
                .set_arg(x)
                .set_arg(y)
                .set_arg(z)
                .set_global_work_size(n.next_multiple_of(GROUP))
                .set_local_work_size(GROUP)
                .enqueue_nd_range(&self.queue)
        }?;
        Ok(())
    }

    fn dot(
        &self,
        n: usize,
        x: &Buffer<f64>,
        y: &Buffer<f64>,
        sums: &Buffer<f64>,
        total: &Buffer<f64>,
    ) -> Result<f64> {
        let groups = n.div_ceil(GROUP);
        // SAFETY: the arguments match cg.cl, the vectors have `n` elements, and `sums` has `groups`.
        unsafe {
            ExecuteKernel::new(&self.dot_groups)
                .set_arg(&(n as i32))
                .set_arg(x)
                .set_arg(y)
                .set_arg(sums)
                .set_arg_local_buffer(GROUP * size_of::<f64>())
                .set_global_work_size(groups * GROUP)
                .set_local_work_size(GROUP)
                .enqueue_nd_range(&self.queue)?;
            ExecuteKernel::new(&self.sum_all)
                .set_arg(&(groups as i32))
                .set_arg(sums)
                .set_arg(total)
                .set_arg_local_buffer(GROUP * size_of::<f64>())
                .set_global_work_size(GROUP)
                .set_local_work_size(GROUP)
                .enqueue_nd_range(&self.queue)?;
        }
        Ok(self.download(total, 1)?[0])
    }
}
