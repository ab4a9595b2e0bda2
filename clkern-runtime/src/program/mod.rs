//! From source text to code that a device can run.
//!
//! A [`Source`] is parsed for a device into a [`Parsed`]. Each of its kernels becomes an
//! [`Instance`], which compiles the few variants that its launches need, through the disk cache.

mod build_log;
mod cache;
mod compile;
mod instance;
mod parsed;
mod source;
mod target;

pub(crate) use cache::Entry;
pub(crate) use compile::{Compiler, DeferredSaves};
pub(crate) use instance::{Compiled, Instance, Safety};
pub(crate) use parsed::{Parsed, Programs};
pub use source::Source;
pub(crate) use source::Text;
