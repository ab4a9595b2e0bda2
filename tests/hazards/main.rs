//! Each promise that a safe kernel makes, and each known way in which one could be broken.

mod barriers;
mod bounds;
mod casts;
mod collectives;
mod drivers;
mod faults;
mod loops;
#[path = "../common/oclgrind.rs"]
mod oclgrind;
mod rejected;
mod undefined;
mod uninitialized;

use clkern::{Error, Queue, Result, Slice};

const MARGIN: usize = 64;
const UNTOUCHED: i32 = 0x5a5a_5a5a;

/// What a launch left in its view, and how it ended.
struct Outcome {
    view: Vec<i32>,
    result: Result<()>,
}

/// Launches on a view that holds `data`, and checks that the memory around the view is unchanged.
#[track_caller]
fn run(data: &[i32], launch: impl FnOnce(&Queue, &mut Slice<i32>) -> Result<()>) -> Outcome {
    let queue = Queue::new().unwrap();
    let margin = [UNTOUCHED; MARGIN];
    let mut buffer = queue.upload(&[&margin, data, &margin].concat()).unwrap();
    let range = MARGIN..MARGIN + data.len();
    let result = launch(&queue, &mut buffer.slice_mut(range.clone()).unwrap()).and(queue.finish());
    buffer.clear_fault();
    let after = queue.download(&buffer).unwrap();
    assert_eq!(
        [&after[..range.start], &after[range.end..]],
        [margin, margin]
    );
    assert_eq!(oclgrind::log().unwrap_or_default(), "");
    Outcome {
        view: after[range].to_vec(),
        result,
    }
}

impl Outcome {
    #[track_caller]
    fn expect_ok(self) -> Vec<i32> {
        self.result.unwrap();
        self.view
    }

    /// Expects a fault at `object[index]`, whose length is `len`.
    #[track_caller]
    fn expect_out_of_bounds(self, expected: (&str, i128, u64)) -> Vec<i32> {
        match &self.result {
            Err(Error::OutOfBounds {
                object, index, len, ..
            }) => assert_eq!((&**object, *index, *len), expected),
            other => panic!("expected {expected:?} to be out of bounds, got {other:?}"),
        }
        self.view
    }

    /// Expects a fault at any index.
    #[track_caller]
    fn expect_fault(self) -> Vec<i32> {
        assert!(
            matches!(self.result, Err(Error::OutOfBounds { .. })),
            "{:?}",
            self.result
        );
        self.view
    }

    /// For an index that the language leaves open: it may be in range or not.
    #[track_caller]
    fn expect_contained(self) {
        assert!(
            matches!(self.result, Ok(()) | Err(Error::OutOfBounds { .. })),
            "{:?}",
            self.result
        );
    }
}

#[test]
fn oclgrind_finds_nothing_wrong() {
    oclgrind::passes_cleanly(&["--skip", "oclgrind_finds_nothing_wrong"]);
}
