//! Compiling a text with the driver, or loading its binary from the cache.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::{Entry, build_log};
use crate::driver::{self, Build, Program};
use crate::sync::lock;
use crate::trace::span;
use crate::{Device, Error, Result};

/// The maximum number of programs whose saving is deferred until their queue is dropped.
const MAX_DEFERRED_SAVES: usize = 64;
/// After this long, a queue that is being dropped leaves its other programs to a later run.
const SAVE_TIMEOUT: Duration = Duration::from_millis(100);

/// The driver's compiler for one device of a context.
#[derive(Clone)]
pub(crate) struct Compiler {
    pub context: Arc<driver::Context>,
    pub device: Device,
}

impl Compiler {
    /// The build parameters. Errors name `kernel`.
    pub(super) fn build<'a>(&'a self, kernel: &'a str, options: &'a str) -> Build<'a> {
        Build {
            context: &self.context,
            device: self.device.id(),
            options,
            kernel,
        }
    }

    pub(super) fn compile(
        &self,
        kernel: &str,
        entry_point: &str,
        text: &str,
        options: &str,
        deferred_saves: &DeferredSaves,
    ) -> Result<Arc<Program>> {
        span!(INFO, "build", kernel);
        let options = &format!("{options}{}", self.device.quirks().required_build_options);
        let (device, build) = (&self.device, self.build(kernel, options));
        let entry = Entry::new(device, &["program", options, text]);
        // A driver may build a program whose kernel it then rejects. That must not be cached.
        let check_entry_point =
            |program| driver::Kernel::new(&program, entry_point, 0).map(|_| program);
        if let Some(binary) = entry.load() {
            // SAFETY: the entry's key names this driver, and its checksum and owner were verified.
            #[expect(unsafe_code, reason = "loading a binary")]
            let loaded = unsafe { Program::from_binary(build, &binary) };
            match loaded.and_then(check_entry_point) {
                Ok(program) => {
                    log::debug!(target: "clkern::build", "loaded `{kernel}` for {device} from the cache");
                    return Ok(Arc::new(program));
                }
                Err(error) => {
                    log::warn!(target: "clkern::cache", "the driver rejected an entry: {error}")
                }
            }
        }
        let program = Program::from_source(build, text).map_err(|mut error| {
            if let Error::Build { log, .. } = &mut error {
                *log = build_log::translate_locations(log, text);
            }
            error
        });
        let program = Arc::new(program.and_then(check_entry_point)?);
        log::debug!(target: "clkern::build", "compiled `{kernel}` for {device}");
        if entry.is_enabled() {
            if device.quirks().compiles_at_launch {
                deferred_saves.add(entry, &program);
            } else {
                save(&entry, &program);
            }
        }
        Ok(program)
    }
}

fn save(entry: &Entry, program: &Program) {
    match program.binary() {
        Ok(binary) if binary.is_empty() => {}
        Ok(binary) => entry.store(&binary),
        Err(error) => log::warn!(target: "clkern::cache", "the driver gave no binary: {error}"),
    }
}

/// Programs that are saved to the cache when their queue is dropped.
///
/// PoCL compiles again to produce a binary, and adds the code of the launches so far. A background
/// thread could be inside its compiler when the process exits, and that crashes.
#[derive(Default)]
pub(crate) struct DeferredSaves(Mutex<Vec<(Entry, Arc<Program>)>>);

impl DeferredSaves {
    fn add(&self, entry: Entry, program: &Arc<Program>) {
        let mut deferred_saves = lock(&self.0);
        if deferred_saves.len() < MAX_DEFERRED_SAVES {
            deferred_saves.push((entry, program.clone()));
        }
    }
}

impl Drop for DeferredSaves {
    fn drop(&mut self) {
        let start = Instant::now();
        for (entry, program) in lock(&self.0)
            .iter()
            .take_while(|_| start.elapsed() < SAVE_TIMEOUT)
        {
            save(entry, program);
        }
    }
}
