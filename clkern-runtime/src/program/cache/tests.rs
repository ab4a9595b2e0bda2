//! The cache with corrupt entries, a size limit, and writers that fail.

use super::*;

fn cache(limit: u64) -> (tempfile::TempDir, Cache) {
    let parent = tempfile::tempdir().unwrap();
    let directory = parent.path().join("cache");
    (parent, Cache { directory, limit })
}

#[test]
fn a_truncated_or_corrupt_entry_is_a_miss() {
    let (_parent, cache) = cache(1 << 20);
    cache.store(b"key", b"value").unwrap();
    assert_eq!(cache.load(b"key").unwrap(), b"value");
    let (path, whole) = (cache.path(b"key"), fs::read(cache.path(b"key")).unwrap());
    for index in 0..whole.len() {
        let mut changed = whole.clone();
        changed[index] ^= 1;
        for damaged in [&whole[..index], &changed] {
            fs::write(&path, damaged).unwrap();
            assert!(cache.load(b"key").is_err());
        }
    }
}

#[test]
fn an_entry_under_another_name_is_a_miss() {
    let (_parent, cache) = cache(1 << 20);
    cache.store(b"old driver", b"value").unwrap();
    fs::rename(cache.path(b"old driver"), cache.path(b"new driver")).unwrap();
    assert!(cache.load(b"new driver").is_err());
}

#[test]
fn the_size_limit_evicts_the_least_recently_used_entries_and_no_other_file() {
    let (_parent, cache) = cache(3500);
    for (key, hours) in [(b"a", 9), (b"b", 8), (b"c", 7)] {
        cache.store(key, &[0; 1000]).unwrap();
        let file = File::options().write(true).open(cache.path(key)).unwrap();
        file.set_modified(SystemTime::now() - hours * USE_RESOLUTION)
            .unwrap();
    }
    let notes = cache.directory.join("notes.txt");
    fs::write(&notes, [0; 5000]).unwrap();
    cache.load(b"a").unwrap();
    cache.store(b"d", &[0; 1000]).unwrap();
    cache.store(b"e", &[0; 4000]).unwrap();
    let kept = [b"a", b"b", b"c", b"d", b"e"].map(|key| cache.load(key).is_ok());
    assert_eq!(kept, [true, false, true, true, false]);
    assert!(notes.exists());
}

const LARGE: usize = 8 << 20;

/// The process that the next two tests start: it writes one entry repeatedly.
fn write_if_child() -> Option<()> {
    let cache = Cache {
        directory: env::var_os("CLKERN_TEST_WRITER")?.into(),
        limit: 1 << 30,
    };
    let value = vec![1; LARGE];
    (0..1000)
        .try_for_each(|_| cache.store(b"key", &value))
        .expect_err("it is stopped first");
    Some(())
}

fn writer<'a>(
    command: &'a mut process::Command,
    test: &str,
    cache: &Cache,
) -> &'a mut process::Command {
    let test = format!("program::cache::tests::{test}");
    command
        .args(["--exact", &test])
        .env("CLKERN_TEST_WRITER", &cache.directory);
    command.stdout(process::Stdio::null())
}

fn count_temporary_files(cache: &Cache) -> usize {
    let names = fs::read_dir(&cache.directory)
        .unwrap()
        .map(|file| file.unwrap().file_name());
    names
        .filter(|name| name.to_string_lossy().starts_with("temporary"))
        .count()
}

#[test]
fn a_killed_writer_leaves_the_entry_intact() {
    if write_if_child().is_some() {
        return;
    }
    let (_parent, cache) = cache(1 << 30);
    cache.store(b"key", &vec![1; LARGE]).unwrap();
    // A remaining temporary file proves that the process was killed during a write.
    while count_temporary_files(&cache) == 0 {
        let mut command = process::Command::new(env::current_exe().unwrap());
        let mut child = writer(
            &mut command,
            "a_killed_writer_leaves_the_entry_intact",
            &cache,
        )
        .spawn()
        .unwrap();
        while count_temporary_files(&cache) == 0 {
            assert!(child.try_wait().unwrap().is_none());
        }
        child.kill().unwrap();
        child.wait().unwrap();
    }
    assert!(cache.load(b"key").unwrap() == vec![1; LARGE]);
    cache.shrink_to(0).unwrap();
    assert_eq!(count_temporary_files(&cache), 0);
}

/// A limit on the size of files fails a write half-way, as a full disk does.
#[cfg(unix)]
#[test]
fn a_failed_write_leaves_nothing() {
    if write_if_child().is_some() {
        return;
    }
    let (_parent, cache) = cache(1 << 30);
    let mut shell = process::Command::new("sh");
    shell
        .args(["-c", r#"trap '' XFSZ; ulimit -f 100; exec "$0" "$@""#])
        .arg(env::current_exe().unwrap());
    assert!(
        writer(&mut shell, "a_failed_write_leaves_nothing", &cache)
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(fs::read_dir(&cache.directory).unwrap().count(), 0);
}

#[cfg(unix)]
#[test]
fn entries_are_private_and_one_that_others_could_write_is_a_miss() {
    use std::os::unix::fs::PermissionsExt;

    let (_parent, cache) = cache(1 << 20);
    cache.store(b"key", b"value").unwrap();
    for path in [&cache.directory, &cache.path(b"key")] {
        assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o077, 0);
    }
    fs::set_permissions(cache.path(b"key"), fs::Permissions::from_mode(0o666)).unwrap();
    assert!(cache.load(b"key").is_err());
}
