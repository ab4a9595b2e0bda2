//! A device as the front end sees it.

use clkern_frontend::{MacroProbe, Target};
use opencl3::device as cl;
use opencl3::memory::CL_MEM_READ_WRITE;

use super::{Compiler, Entry, Text};
use crate::driver::{self, Mem, Staging};
use crate::sync::Memo;
use crate::{Device, DeviceKind, Result};

/// The size of a `cl_name_version`, whose name follows a four-byte version.
const NAME_VERSION: usize = 68;

/// What `text` is read for on the compiler's device, with each macro of the driver's that `text` tests.
pub(super) fn target(
    compiler: &Compiler,
    probe_results: &Memo<Entry, Vec<u8>>,
    text: &Text,
) -> Result<Target> {
    let device = &compiler.device;
    let mut target = describe(device)?;
    while let Some(probe) = MacroProbe::new(&text.input, &target, &mut text.files()) {
        let (source, options) = (
            probe.source(),
            text.input.options.driver_flags(&target, true),
        );
        let entry = Entry::new(device, &["macros", &options, &source]);
        let output = probe_results.get_or_try(entry.clone(), || {
            entry.load().map_or_else(
                || run_probe(compiler, &source, &options).inspect(|output| entry.store(output)),
                Ok,
            )
        })?;
        probe.record_answer(&output, &mut target);
    }
    Ok(target)
}

fn describe(device: &Device) -> Result<Target> {
    let (id, limits) = (device.id(), device.limits());
    let features = match limits.version {
        300.. => id.info(cl::CL_DEVICE_OPENCL_C_FEATURES)?.list::<u8>(),
        _ => Vec::new(),
    };
    let name = |feature: &[u8; NAME_VERSION]| {
        let name = feature[4..].iter().take_while(|&&byte| byte != 0);
        name.map(|&byte| char::from(byte)).collect()
    };
    let extensions = id.info(cl::CL_DEVICE_EXTENSIONS)?.text();
    Ok(Target {
        address_bits: limits.address_bits,
        is_cpu: device.kind() == DeviceKind::Cpu,
        driver: device.quirks().compiler_driver,
        version: limits.version,
        extensions: extensions.split_whitespace().map(str::to_owned).collect(),
        features: features.as_chunks().0.iter().map(name).collect(),
        images: id.info(cl::CL_DEVICE_IMAGE_SUPPORT)?.number() != 0,
        little_endian: id.info(cl::CL_DEVICE_ENDIAN_LITTLE)?.number() != 0,
        embedded_profile: id.info(cl::CL_DEVICE_PROFILE)?.text() == "EMBEDDED_PROFILE",
        driver_macros: Default::default(),
    })
}

/// Runs a probe's kernel, on a queue of its own so that it waits for nothing else.
fn run_probe(compiler: &Compiler, source: &str, options: &str) -> Result<Vec<u8>> {
    let (context, device) = (&*compiler.context, compiler.device.id());
    let build = compiler.build(MacroProbe::KERNEL, options);
    let program = driver::Program::from_source(build, source)?;
    let mut kernel = driver::Kernel::new(&program, MacroProbe::KERNEL, 1)?;
    let mut output = Staging::heap(MacroProbe::ANSWER_BYTES)?;
    let buffer = Mem::copy_of(context, CL_MEM_READ_WRITE, output.bytes()?)?;
    let queue = driver::Queue::new(context, device, 0)?;
    kernel.set_mem(0, Some(&buffer))?;
    let mut recorder = driver::Recorder::new(&queue, true);
    // SAFETY: a probe writes at most `ANSWER_BYTES` to its one argument, which nothing else uses.
    #[expect(unsafe_code, reason = "launching a kernel")]
    unsafe { kernel.enqueue(&mut recorder, 1, [1; 3], [1; 3]) }?;
    (recorder.into_events().iter()).try_for_each(driver::Event::wait)?;
    output.receive(&queue, &buffer, 0, MacroProbe::ANSWER_BYTES)?;
    Ok(output
        .bytes()?
        .iter()
        .copied()
        .take_while(|&byte| byte != 0)
        .collect())
}
