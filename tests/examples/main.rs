//! The examples, run as a user runs them. Each checks its own result.

#[path = "../common/oclgrind.rs"]
#[expect(dead_code, reason = "this suite uses a part")]
mod oclgrind;

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::LazyLock;

use image::{Rgb, RgbImage};
use serde_json::Value;
use tempfile::TempDir;

/// The path of each example's program. After `scripts/test`, cargo has nothing to build here.
static PROGRAMS: LazyLock<BTreeMap<String, String>> = LazyLock::new(|| {
    let output = Command::new(env!("CARGO"))
        .args(["build", "--workspace", "--all-features", "--examples"])
        .arg("--message-format=json-render-diagnostics")
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    let programs = messages.map(Result::unwrap).filter_map(|message| {
        let name = message["target"]["name"].as_str()?;
        Some((name.to_owned(), message["executable"].as_str()?.to_owned()))
    });
    programs.collect()
});

/// A directory to run in, with a picture of a red square on blue.
fn create_directory() -> TempDir {
    let directory = TempDir::new().unwrap();
    let is_inside = |x, y| (6..14).contains(&x) && (4..12).contains(&y);
    let picture = RgbImage::from_fn(21, 17, |x, y| {
        Rgb(if is_inside(x, y) {
            [250, 0, 0]
        } else {
            [0, 0, 90]
        })
    });
    picture.save(directory.path().join("square.png")).unwrap();
    directory
}

/// An example at a size that Oclgrind can manage, and that no group divides.
fn make_example_command(name: &str, directory: &TempDir) -> Command {
    let mut command = Command::new(&PROGRAMS[name]);
    command.current_dir(directory).args(match name {
        "edges" => &["square.png"][..],
        "mandelbrot" => &["53"],
        "nbody" => &["70", "2"],
        "scan" => &["4099"],
        _ => &[],
    });
    command
}

#[track_caller]
fn capture_stdout(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn each_example_passes() {
    assert!(PROGRAMS.contains_key("saxpy"));
    for name in PROGRAMS.keys() {
        capture_stdout(&mut make_example_command(name, &create_directory()));
    }
}

#[test]
fn oclgrind_finds_no_error_in_any_example() {
    for name in PROGRAMS.keys() {
        oclgrind::runs_cleanly(&mut make_example_command(name, &create_directory()));
    }
}

#[test]
fn edges_outlines_a_square() {
    let directory = create_directory();
    capture_stdout(&mut make_example_command("edges", &directory));
    let edges = image::open(directory.path().join("edges.png"))
        .unwrap()
        .into_rgb8();
    let [outside, edge, inside] = [0, 6, 10].map(|x| edges[(x, 8)][0]);
    assert_eq!([outside, edge, inside], [0, 255, 0]);
}

#[test]
fn mandelbrot_is_the_same_on_one_device_and_two() {
    let [one, two] = ["pthread", "pthread pthread"].map(|devices| {
        let directory = create_directory();
        let mut command = make_example_command("mandelbrot", &directory);
        // The system's drivers include PoCL, whichever one the other tests were pointed at.
        command.env_remove("OCL_ICD_VENDORS");
        let text = capture_stdout(command.env("POCL_DEVICES", devices));
        let picture = image::open(directory.path().join("mandelbrot.png")).unwrap();
        (text.matches("rows on").count(), picture)
    });
    assert!(two.0 > one.0, "PoCL should offer a second device");
    assert!(one.1 == two.1);
}

#[test]
fn the_bug_example_reports_its_line() {
    let text = capture_stdout(&mut make_example_command("bug", &create_directory()));
    let error = "bug.rs:8: kernel `gaps` used index 4 of `times`, whose length is 4";
    assert!(text.contains(error), "{text}");
}
