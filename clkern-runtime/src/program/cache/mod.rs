//! The disk cache. Any failure here costs only a rebuild.
//!
//! An entry is one file: a checksum, its whole key, then its value. It is written under a temporary
//! name and renamed, so a reader sees all of it or none.

#[cfg(test)]
mod tests;

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};
use std::{env, process};

use etcetera::BaseStrategy;
use xxhash_rust::xxh3::xxh3_128;

use crate::Device;

/// The default size limit of the directory, in MiB.
const DEFAULT_MIB: u64 = 256;
/// The resolution of an entry's last-use time. Recording every use would cost a write each.
const USE_RESOLUTION: Duration = Duration::from_secs(3600);
/// The extension of every file that the cache makes, and of every file that it removes.
const EXTENSION: &str = "clkern";

static CACHE: LazyLock<Option<Cache>> = LazyLock::new(Cache::from_environment);

/// The key of one value in the cache.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Entry {
    key: Vec<u8>,
}

impl Entry {
    /// `parts` are all that the value depends on, besides the device, its driver and clkern itself.
    pub fn new(device: &Device, parts: &[&str]) -> Self {
        let mut key = Vec::new();
        for part in [env!("CARGO_PKG_VERSION"), device.identity()]
            .iter()
            .chain(parts)
        {
            key.extend((part.len() as u64).to_le_bytes());
            key.extend(part.as_bytes());
        }
        // A terminator that is no valid length keeps one key from being a prefix of another.
        key.extend(u64::MAX.to_le_bytes());
        Self { key }
    }

    /// Whether the cache is on.
    pub fn is_enabled(&self) -> bool {
        CACHE.is_some()
    }

    pub fn load(&self) -> Option<Vec<u8>> {
        CACHE.as_ref()?.load(&self.key).ok()
    }

    pub fn store(&self, value: &[u8]) {
        if let Some(cache) = &*CACHE
            && let Err(error) = cache.store(&self.key, value)
        {
            log::warn!(target: "clkern::cache", "cannot write to {}: {error}", cache.directory.display());
        }
    }
}

struct Cache {
    directory: PathBuf,
    /// The maximum total size of the directory in bytes.
    limit: u64,
}

impl Cache {
    fn from_environment() -> Option<Self> {
        let directory = match env::var_os("CLKERN_CACHE").filter(|value| !value.is_empty()) {
            Some(value) if value.eq_ignore_ascii_case("off") || value == "0" => return None,
            Some(value) if !value.eq_ignore_ascii_case("on") && value != "1" => value.into(),
            _ => etcetera::choose_base_strategy()
                .ok()?
                .cache_dir()
                .join("clkern"),
        };
        let mib = env::var("CLKERN_CACHE_MIB").map_or(DEFAULT_MIB, |text| {
            text.parse().unwrap_or_else(|_| {
                log::warn!(target: "clkern::cache", "CLKERN_CACHE_MIB={text} is not a whole number");
                DEFAULT_MIB
            })
        });
        Some(Self {
            directory,
            limit: mib.saturating_mul(1 << 20),
        })
    }

    fn path(&self, key: &[u8]) -> PathBuf {
        self.directory
            .join(format!("{:032x}.{EXTENSION}", xxh3_128(key)))
    }

    fn load(&self, key: &[u8]) -> io::Result<Vec<u8>> {
        let mut file = private::open(&self.path(key))?;
        let metadata = file.metadata()?;
        // An entry is code that this process will run, so no one else may have written it.
        if !metadata.is_file() || !private::is_trusted(&metadata) || metadata.len() > self.limit {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        let mut bytes = vec![0; metadata.len() as usize];
        file.read_exact(&mut bytes)?;
        let value = bytes
            .split_first_chunk()
            .filter(|(checksum, rest)| u128::from_le_bytes(**checksum) == xxh3_128(rest))
            .and_then(|(_, rest)| rest.strip_prefix(key))
            .ok_or(io::ErrorKind::InvalidData)?;
        if metadata
            .modified()?
            .elapsed()
            .is_ok_and(|age| age > USE_RESOLUTION)
        {
            _ = file.set_modified(SystemTime::now());
        }
        Ok(value.to_vec())
    }

    fn store(&self, key: &[u8], value: &[u8]) -> io::Result<()> {
        let body = [key, value].concat();
        let bytes = [&xxh3_128(&body).to_le_bytes(), &body[..]].concat();
        let Some(remaining_bytes) = self.limit.checked_sub(bytes.len() as u64) else {
            return Ok(());
        };
        private::directory(DirBuilder::new().recursive(true)).create(&self.directory)?;
        self.shrink_to(remaining_bytes)?;

        let unique = RandomState::new().hash_one(process::id());
        let temporary_path = self
            .directory
            .join(format!("temporary-{unique:016x}.{EXTENSION}"));
        let mut file = private::create(&temporary_path)?;
        let written = file
            .write_all(&bytes)
            .and_then(|()| fs::rename(&temporary_path, self.path(key)));
        written.inspect_err(|_| _ = fs::remove_file(&temporary_path))
    }

    /// Removes the least recently used entries, including a killed writer's temporary file.
    fn shrink_to(&self, bytes: u64) -> io::Result<()> {
        let describe = |file: io::Result<fs::DirEntry>| {
            let file = file.ok()?;
            let (path, metadata) = (file.path(), file.metadata().ok()?);
            (path.extension() == Some(OsStr::new(EXTENSION))).then_some(())?;
            Some((metadata.modified().ok()?, metadata.len(), path))
        };
        let mut files: Vec<_> = fs::read_dir(&self.directory)?
            .filter_map(describe)
            .collect();
        files.sort_unstable();
        let mut total: u64 = files.iter().map(|(_, size, _)| size).sum();
        for (_, size, path) in files {
            if total <= bytes {
                break;
            }
            // Another process may have removed it already.
            _ = fs::remove_file(path);
            total -= size;
        }
        Ok(())
    }
}

/// Files that only their owner can use.
#[cfg(unix)]
mod private {
    use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};

    use super::*;

    pub fn directory(builder: &mut DirBuilder) -> &mut DirBuilder {
        builder.mode(0o700)
    }

    pub fn create(path: &Path) -> io::Result<File> {
        File::options()
            .write(true)
            .create_new(true)
            .mode(0o600)
            .open(path)
    }

    /// Does not wait for a writer if the path is a pipe.
    pub fn open(path: &Path) -> io::Result<File> {
        File::options()
            .read(true)
            .custom_flags(libc::O_NONBLOCK)
            .open(path)
    }

    pub fn is_trusted(metadata: &fs::Metadata) -> bool {
        metadata.uid() == crate::driver::get_user_id() && metadata.mode() & 0o022 == 0
    }
}

/// On other systems, a file has the permissions of the user's cache directory.
#[cfg(not(unix))]
mod private {
    use super::*;

    pub fn directory(builder: &mut DirBuilder) -> &mut DirBuilder {
        builder
    }

    pub fn create(path: &Path) -> io::Result<File> {
        File::create_new(path)
    }

    pub fn open(path: &Path) -> io::Result<File> {
        File::options().read(true).write(true).open(path)
    }

    pub fn is_trusted(_: &fs::Metadata) -> bool {
        true
    }
}
