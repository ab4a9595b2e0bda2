//! The OpenCL C front end of clkern.
//!
//! A source passes through `source`, `lex`, `preprocess` and `parse` with `typing`, which give the `tree`. `analyse` and
//! `prove` give a `plan`, `lower` turns both into the `ir`, and after the `passes`, `print` writes OpenCL C. Each stage
//! depends only on earlier ones. [`Unit`] runs them.

#![forbid(unsafe_code)]

mod analyse;
mod arena;
mod checked;
mod compile;
mod diagnostic;
mod export;
mod fault;
mod interface;
mod ir;
mod lex;
mod lower;
mod options;
mod parse;
mod passes;
mod plan;
mod preprocess;
mod print;
mod program;
mod prove;
mod source;
mod stack;
mod target;
mod tree;
mod typing;
mod unit;

pub use checked::Checked;
pub use compile::list_stages;
pub use diagnostic::{Diagnostic, DiagnosticKind};
pub use interface::*;
pub use options::Options;
pub use parse::is_reserved;
pub use preprocess::{MacroProbe, reachable_headers};
pub use source::{Disk, Files, Headers, Input};
pub use target::{Driver, Target};
pub use unit::Unit;
