//! Launching a kernel.
//!
//! A queue keeps a [`Launcher`] for each kernel that it has run. A launch checks what the arguments
//! need against the device, chooses the work-group, asks the front end which checks remain, and
//! enqueues the variant that makes them. Once warm it allocates nothing, and takes no lock that
//! another queue needs, except that of a [`GridGrowthGuard`](crate::grid_guard::GridGrowthGuard).

#![expect(unsafe_code, reason = "a launch is safe only for a checked kernel")]

mod argument;
mod copies;
mod declaration;
mod explain;
mod group;
mod last_launch;
mod launcher;
mod launchers;
mod loaded;
mod local;
mod probe;
mod resources;
mod tune;
mod tuple;
mod variant;

pub use argument::{Arg, KernelArg};
pub(crate) use argument::{ImageArg, Value};
pub use declaration::{Declaration, Generic};
pub(crate) use launchers::Launchers;
pub use loaded::{Kernel, Program, UnsafeKernel};
pub use local::Local;
pub use probe::{Passing, Probe, Unsupported};
pub use tuple::Arguments;

use launcher::Launcher;

/// Lists of up to this many arguments stay on the stack.
const INLINE_ARGS: usize = 64;
