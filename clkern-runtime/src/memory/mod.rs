//! Device memory in a context: buffers and their views.

mod buffer;
mod object;
mod slice;
mod span;
mod view;

pub use buffer::Buffer;
pub(crate) use object::Memory;
pub use slice::Slice;
pub(crate) use span::Span;
pub use view::{View, ViewMut};
