//! Spans for the optional `tracing` feature.

/// Opens a span that lasts to the end of the block. Without the feature it expands to nothing.
macro_rules! span {
    ($level:ident, $name:literal, $($fields:tt)*) => {
        #[cfg(feature = "tracing")]
        let _span = tracing::span!(target: "clkern", tracing::Level::$level, $name, $($fields)*).entered();
    };
}

pub(crate) use span;
