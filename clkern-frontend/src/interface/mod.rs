//! The plain data that the front end exchanges with the macros and the runtime.

mod launch;
mod race;
mod rust;
mod signature;

pub use launch::*;
pub use race::*;
pub use rust::names_alike;
pub use signature::*;
