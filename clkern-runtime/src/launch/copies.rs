//! Temporary copies that replace buffer arguments.

use super::{Arg, Value};
use crate::memory::Span;
use crate::{Queue, Result};

/// Device copies of some buffer arguments.
pub(super) struct Copies(Vec<Option<Span>>);

impl Copies {
    pub fn of(
        queue: &Queue,
        args: &[Arg<'_>],
        should_copy: impl Fn(usize, &Arg<'_>) -> bool,
    ) -> Result<Self> {
        let copies = args.iter().enumerate().map(|(index, arg)| match arg.value {
            Value::Buffer(Some(span)) if should_copy(index, arg) => {
                queue.duplicate_span(span).map(Some)
            }
            _ => Ok(None),
        });
        copies.collect::<Result<_>>().map(Self)
    }

    pub fn substitute_into<'a>(&'a self, args: &[Arg<'a>]) -> Vec<Arg<'a>> {
        let replace = |(arg, copy): (&Arg<'a>, &'a Option<Span>)| Arg {
            declared: arg.declared,
            value: copy
                .as_ref()
                .map_or(arg.value, |copy| Value::Buffer(Some(copy))),
        };
        args.iter().zip(&self.0).map(replace).collect()
    }
}
