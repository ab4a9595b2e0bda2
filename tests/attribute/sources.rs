//! The keys of the attribute.

use clkern::{Buffer, Error, Queue, Result, kernel};

#[kernel(
    file = "sources/main.cl",
    name = "Constants",
    include = "sources/include",
    define(COUNT = 1_000, NEGATIVE = -4, FLAG),
    define(TEXT = "sizeof(int2) - 1", TYPE = short),
    options = "-D OPTION=9 -cl-mad-enable",
)]
fn from_file(out: &mut Buffer<i32>);

#[test]
fn a_file_with_headers_defines_and_options() -> Result<()> {
    let queue = Queue::new()?;
    let mut out = queue.zeros(9)?;
    from_file(&queue, 9, &mut out)?;
    assert_eq!(queue.download(&out)?, [1, 2, 3, 1000, -4, 1, 7, 4, 9]);
    Ok(())
}

const STORE_LINE: u32 = line!() + 4;
#[kernel(source = r#"
    #include "sources/beside.h"
    kernel void inline_source(global int *out) {
        out[get_global_id(0)] = BESIDE;
    }
"#)]
fn inline_source(out: &mut Buffer<i32>);

#[test]
fn an_inline_source_includes_beside_the_rust_file_and_faults_at_its_line() -> Result<()> {
    let queue = Queue::new()?;
    let mut out = queue.zeros(2)?;
    inline_source(&queue, 2, &mut out)?;
    assert_eq!(queue.download(&out)?, [1, 1]);

    let error = inline_source(&queue, 3, &mut out)
        .and_then(|()| queue.finish())
        .unwrap_err();
    assert!(matches!(error, Error::OutOfBounds { .. }), "{error}");
    assert!(
        error
            .to_string()
            .contains(&format!("{}:{STORE_LINE}", file!())),
        "{error}"
    );
    Ok(())
}

/// Cargo rebuilds a target when a file changes that rustc lists beside the binary.
#[test]
fn cargo_watches_every_source_and_header() -> std::io::Result<()> {
    let watched = std::fs::read_to_string(std::env::current_exe()?.with_extension("d"))?;
    for file in ["main.cl", "beside.h", "listed.h", "newer.h"] {
        assert!(watched.contains(file), "{file} is not in {watched}");
    }
    Ok(())
}
