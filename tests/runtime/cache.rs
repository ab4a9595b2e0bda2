//! The program cache, as separate runs of a program see it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use clkern::{Program, Queue, Result, Source};

use crate::support::print_log;
use crate::{Ints, expect_test_passed, make_child_command};

const COMPILED: &str = "compiled `k`";
const LOADED: &str = "loaded `k`";

/// The program that the other tests run. Its header holds the number in `VALUE`.
#[test]
fn job() -> Result<()> {
    print_log(log::LevelFilter::Debug);
    let value = env::var("VALUE").map_or(7, |text| text.parse().unwrap());
    let source = Source::new("#include \"value.h\"\nkernel void k(global int *x) { *x = VALUE; }")
        .header("value.h", format!("#define VALUE {value}"))
        .options(&env::var("OPTIONS").unwrap_or_default());
    let queue = Queue::new()?;
    let kernel = Program::new(queue.context(), &source)?.kernel::<&mut Ints>("k")?;
    for queue in [&queue, &Queue::new()?] {
        let mut x = queue.zeros(1)?;
        kernel.launch(queue, 1, &mut x)?;
        assert_eq!(queue.download(&x)?, [value]);
    }
    Ok(())
}

fn create_job_command(directory: &Path) -> Command {
    let mut command = make_child_command("cache::job");
    command
        .env("CLKERN_CACHE", directory)
        .env_remove("CLKERN_CACHE_MIB");
    command
}

/// Runs a job, which builds its kernel once, and returns whether it came from the cache.
#[track_caller]
fn is_cache_hit(command: &mut Command) -> bool {
    let log = expect_test_passed(command.output());
    assert_eq!(
        log.matches(COMPILED).count() + log.matches(LOADED).count(),
        1,
        "{log}"
    );
    log.contains(LOADED)
}

fn list_entries(directory: &Path) -> Vec<PathBuf> {
    fs::read_dir(directory)
        .unwrap()
        .map(|file| file.unwrap().path())
        .collect()
}

#[test]
fn a_later_run_loads_the_program_unless_a_header_or_an_option_changed() {
    let directory = tempfile::tempdir().unwrap();
    assert!(!is_cache_hit(&mut create_job_command(directory.path())));
    assert!(is_cache_hit(&mut create_job_command(directory.path())));
    assert!(!is_cache_hit(
        create_job_command(directory.path()).env("VALUE", "8")
    ));
    assert!(!is_cache_hit(
        create_job_command(directory.path()).env("OPTIONS", "-cl-mad-enable")
    ));
    assert!(is_cache_hit(
        create_job_command(directory.path()).env("VALUE", "8")
    ));
}

#[test]
fn a_truncated_entry_is_rebuilt_and_replaced() {
    let directory = tempfile::tempdir().unwrap();
    is_cache_hit(&mut create_job_command(directory.path()));
    for path in list_entries(directory.path()) {
        let bytes = fs::read(&path).unwrap();
        fs::write(&path, &bytes[..bytes.len() - 100]).unwrap();
    }
    assert!(!is_cache_hit(&mut create_job_command(directory.path())));
    assert!(is_cache_hit(&mut create_job_command(directory.path())));
}

#[test]
fn a_directory_that_cannot_be_created_costs_only_a_rebuild() {
    let file = tempfile::NamedTempFile::new().unwrap();
    assert!(!is_cache_hit(&mut create_job_command(
        &file.path().join("cache")
    )));
}

#[cfg(target_os = "linux")]
#[test]
fn the_default_is_the_users_cache_directory_and_it_can_be_disabled() {
    let home = tempfile::tempdir().unwrap();
    let (mut command, directory) = (
        create_job_command("off".as_ref()),
        home.path().join("clkern"),
    );
    command
        .env("XDG_CACHE_HOME", home.path())
        .current_dir(home.path());
    assert!(!is_cache_hit(&mut command));
    assert!(!directory.exists() && !home.path().join("off").exists());
    assert!(!is_cache_hit(command.env_remove("CLKERN_CACHE")));
    assert_eq!(list_entries(&directory).len(), 1);
}

#[test]
fn eight_processes_race_to_fill_it() {
    let directory = tempfile::tempdir().unwrap();
    for _ in 0..2 {
        let start = |_| {
            create_job_command(directory.path())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap()
        };
        for process in [(); 8].map(start) {
            expect_test_passed(process.wait_with_output());
        }
    }
    assert_eq!(list_entries(directory.path()).len(), 1);
    assert!(is_cache_hit(&mut create_job_command(directory.path())));
}
