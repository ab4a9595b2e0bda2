//! `#[kernel]` and `#[derive(ClType)]`, from declaration to result.

mod generics;
mod hygiene;
mod parameters;
mod sources;
mod structs;
mod unchecked;
