//! The Rust types that a device can hold, and how they are matched against OpenCL C.

mod bytes;
mod check;
mod description;
mod ecosystem;
mod element;
mod opaque;
mod typedef;
pub mod vector;

pub use bytes::{Padding, as_bytes, copy_bytes, to_bytes, zero_padding};
pub use check::{CParam, Declared, Message, check_argument, check_param, check_union};
pub use description::{Field, Record, Type};
pub use element::ClType;
pub use opaque::Opaque;
pub use typedef::typedefs;
