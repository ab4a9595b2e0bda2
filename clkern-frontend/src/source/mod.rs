//! Source text: where it comes from, and how locations and spellings in it are identified.

mod files;
mod map;
mod names;
mod text;

pub use files::{Disk, Files, Headers, Input};
pub(crate) use files::{MAX_SOURCE_BYTES, normalize};
pub(crate) use map::{Loc, SourceMap};
pub(crate) use names::{Names, Symbol};
pub(crate) use text::Text;
