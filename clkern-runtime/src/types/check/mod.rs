//! Matches a Rust declaration against a kernel's parameter.
//!
//! Everything here is `const`, so the same code checks `#[kernel]` while the user's crate compiles, and
//! each instance again on the real device.

mod layout;
mod message;
mod param;

pub use layout::check_union;
pub use message::Message;
pub use param::{CParam, Declared, check_argument, check_param};
