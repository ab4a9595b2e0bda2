//! A kernel with its data, in the form that each measurement takes.

use clkern::{Grid, Queue};
use clkern_benches::Result;

use crate::operand::{Data, Output};

/// A grid and, for a kernel that needs one, its group.
#[derive(Clone)]
pub struct Shape {
    pub grid: Vec<usize>,
    pub group: Option<Vec<usize>>,
}

impl Shape {
    /// Leaves the group to clkern, or to the driver.
    pub fn free(grid: &[usize]) -> Self {
        Self {
            grid: grid.to_vec(),
            group: None,
        }
    }

    /// Rounds the grid up to whole groups.
    pub fn grouped(grid: &[usize], group: &[usize]) -> Self {
        let grid = grid
            .iter()
            .zip(group)
            .map(|(size, &part)| size.next_multiple_of(part));
        Self {
            grid: grid.collect(),
            group: Some(group.to_vec()),
        }
    }

    pub fn to_grid(&self) -> Grid {
        match (&*self.grid, self.group.as_deref()) {
            (&[x], None) => Grid::new(x),
            (&[x, y], None) => Grid::new([x, y]),
            (&[x, y, z], None) => Grid::new([x, y, z]),
            (&[x], Some(&[a])) => Grid::new(x).local(a),
            (&[x, y], Some(&[a, b])) => Grid::new([x, y]).local([a, b]),
            (&[x, y, z], Some(&[a, b, c])) => Grid::new([x, y, z]).local([a, b, c]),
            _ => unreachable!("a grid and its group have the same one to three dimensions"),
        }
    }
}

/// A kernel with its arguments on clkern's device.
pub type Loaded = Box<dyn FnMut(&Queue, Step<'_>) -> clkern::Result<()>>;

pub enum Step<'a> {
    Safe(Grid),
    Unchecked(Grid),
    /// Gives, for each argument, its bytes if the kernel writes it.
    Download(&'a mut Vec<Option<Output>>),
}

/// A kernel with its arguments on the host.
pub struct Entry<'a> {
    pub name: &'static str,
    pub source: &'static str,
    pub shape: Shape,
    pub data: Vec<Data<'a>>,
    pub load: &'a dyn Fn(&Queue) -> Result<Loaded>,
}

/// Measures one kernel, in whichever way the command line selects.
pub type Harness<'a> = dyn FnMut(&Entry<'_>) -> Result + 'a;

/// For each kernel of a file, defines a function that takes a harness, a shape and the host's data.
macro_rules! entries {
    ($file:literal: $(fn $name:ident($($argument:ident: $ty:ty),*);)*) => {
        mod safe {
            use super::*;
            $(#[clkern::kernel(file = $file)] pub fn $name($($argument: $ty),*);)*
        }

        mod unchecked {
            use super::*;
            $(#[clkern::kernel(file = $file)] pub unsafe fn $name($($argument: $ty),*);)*
        }

        $(
            #[allow(clippy::too_many_arguments)]
            fn $name(harness: &mut Harness<'_>, shape: Shape, $($argument: <$ty as Operand>::Host),*) -> Result {
                let load = |queue: &clkern::Queue| -> Result<Loaded> {
                    $(let mut $argument = <$ty as Operand>::upload(queue, &$argument)?;)*
                    Ok(Box::new(move |queue, step| {
                        match step {
                            Step::Safe(grid) => safe::$name(queue, grid, $(<$ty as Operand>::borrow(&mut $argument)),*)?,
                            // SAFETY: the safe launch has passed with the same arguments, and each
                            // kernel guards against the work-items that round its grid up.
                            Step::Unchecked(grid) => unsafe {
                                unchecked::$name(queue, grid, $(<$ty as Operand>::borrow(&mut $argument)),*)?
                            },
                            Step::Download(outputs) => {
                                *outputs = vec![$(<$ty as Operand>::output(queue, &$argument)?),*];
                            }
                        }
                        Ok(())
                    }))
                };
                let data = vec![$(<$ty as Operand>::describe(&$argument)),*];
                harness(&Entry { name: stringify!($name), source: include_str!($file), shape, data, load: &load })
            }
        )*
    };
}

pub(crate) use entries;
