//! The spans of the `tracing` feature.

use std::sync::{Arc, Mutex};

use clkern::Result;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

use crate::{create_private_queue, successor};

#[derive(Default)]
struct SpanNames(Mutex<Vec<&'static str>>);

impl Subscriber for SpanNames {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target() == "clkern"
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        self.0.lock().unwrap().push(span.metadata().name());
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &Event<'_>) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

/// It runs alone, because other threads without a subscriber can turn a span off for all.
#[test]
fn builds_transfers_and_launches_have_spans() -> Result<()> {
    if !crate::is_child() {
        crate::expect_test_passed(
            crate::make_child_command("spans::builds_transfers_and_launches_have_spans").output(),
        );
        return Ok(());
    }
    let names = Arc::new(SpanNames::default());
    tracing::subscriber::set_global_default(names.clone()).unwrap();
    let queue = create_private_queue()?;
    let (mut out, input) = (queue.zeros(1)?, queue.upload(&[1])?);
    successor(&queue)?.launch(&queue, 1, (&mut out, &input))?;
    queue.download(&queue.duplicate(&out)?)?;
    assert_eq!(
        *names.0.lock().unwrap(),
        ["zeros", "write", "parse", "launch", "build", "copy", "read"]
    );
    Ok(())
}
