//! Vectors, conversions, padding and the types of other crates.

mod convert;
mod ecosystem;
mod padding;
mod vectors;
