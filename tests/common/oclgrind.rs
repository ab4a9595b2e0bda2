//! Running tests again under Oclgrind, which checks every memory access.

use std::process::Command;
use std::{env, fs};

const LOG: &str = "OCLGRIND_LOG";

/// What Oclgrind has reported so far, if this process runs under it.
pub fn log() -> Option<String> {
    let path = env::var_os(LOG)?;
    Some(String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned())
}

/// Runs this binary's tests that `filter` selects in a process whose only driver is Oclgrind.
pub fn passes_cleanly(filter: &[&str]) {
    let text = runs_cleanly(
        Command::new(env::current_exe().unwrap())
            .args(filter)
            // Oclgrind is not thread-safe.
            .args(["--test-threads=1", "--show-output"]),
    );
    assert!(!text.contains(" 0 passed"), "{text}");
    print!("{text}");
}

/// Runs a program with Oclgrind as its only driver, and gives all that it printed.
pub fn runs_cleanly(command: &mut Command) -> String {
    let (text, log) = run_with_log(command);
    assert_eq!(log, "");
    text
}

/// Like [`runs_cleanly`], but also gives what Oclgrind reported.
pub fn run_with_log(command: &mut Command) -> (String, String) {
    let directory = tempfile::tempdir().unwrap();
    let log = directory.path().join("log");
    let driver =
        env::var_os("OCLGRIND_ICD").unwrap_or("/usr/lib/oclgrind/liboclgrind-rt-icd.so".into());
    let output = command
        .env("OCL_ICD_VENDORS", driver)
        .env(LOG, &log)
        .env("OCLGRIND_NUM_THREADS", "1")
        .env("CLKERN_CACHE", "off")
        .env_remove("CLKERN_DEVICE")
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{command:?}: {text}");
    (text, fs::read_to_string(log).expect("Oclgrind did not run"))
}
