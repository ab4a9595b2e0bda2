//! Probing the macros that a driver's compiler predefines.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::{Preprocessor, predefined};
use crate::source::{Files, Input};
use crate::stack;
use crate::target::Target;

/// The maximum number of names in one probe, which leaves each 256 bytes of the answer.
const NAMES_PER_PROBE: usize = 64;

/// A kernel that reports those of a driver's macros which a source tests, such as `__NV_CL_C_VERSION`.
///
/// No query tells what a driver defines, so the driver is asked to compile the question. An answer can open a branch
/// that tests more names: probe until there is nothing left to ask.
#[derive(Clone, Debug)]
pub struct MacroProbe {
    names: Vec<String>,
}

impl MacroProbe {
    /// The kernel's name. It runs as one work-item, and takes a buffer of [`Self::ANSWER_BYTES`] bytes.
    pub const KERNEL: &'static str = "clkern_macros";
    /// The size of the kernel's buffer.
    pub const ANSWER_BYTES: usize = 16 << 10;

    /// The probe for the macros that `input` tests and `target` does not know yet, if there are any.
    pub fn new(input: &Input, target: &Target, files: &mut dyn Files) -> Option<Self> {
        stack::run(0, || Self::find_unknown_macros(input, target, files))
    }

    fn find_unknown_macros(input: &Input, target: &Target, files: &mut dyn Files) -> Option<Self> {
        // Only undefined names are recorded as tested, so the extensions to ask about start undefined.
        let mut target = target.clone();
        (target.extensions).retain(|name| !predefined::needs_probe(name));
        let mut preprocessor = Preprocessor::new(input, &target, files).ok()?;
        // An error may come from a branch that the answer rules out; parsing reports any that stays.
        _ = preprocessor.run();
        let Preprocessor {
            tested,
            mut macros,
            names,
            ..
        } = preprocessor;
        let unknown: BTreeSet<&str> = tested
            .into_iter()
            // This skips include guards, which often look reserved.
            .filter(|&name| !macros.entry(name).set_by_source)
            .map(|name| names.text(name))
            .filter(|&name| {
                predefined::needs_probe(name) && !target.driver_macros.contains_key(name)
            })
            .collect();
        let names: Vec<_> = unknown
            .into_iter()
            .take(NAMES_PER_PROBE)
            .map(str::to_owned)
            .collect();
        (!names.is_empty()).then_some(Self { names })
    }

    /// The program to build, with the options that the source's own kernels get.
    pub fn source(&self) -> String {
        let mut source = String::from(
            "#define CLKERN_QUOTE(x) #x\n#define CLKERN_VALUE(x) CLKERN_QUOTE((x))\n__constant char clkern_answer[] =\n",
        );
        for name in &self.names {
            _ = writeln!(
                source,
                "#ifdef {name}\nCLKERN_VALUE({name})\n#endif\n\"\\n\""
            );
        }
        let (kernel, limit) = (Self::KERNEL, Self::ANSWER_BYTES);
        source
            + &format!(
                ";\n__kernel void {kernel}(__global uchar *out) {{\n    \
                for (uint i = 0; i < sizeof clkern_answer && i < {limit}; i++) out[i] = clkern_answer[i];\n}}\n"
            )
    }

    /// Records in `target` what the kernel wrote to its buffer.
    pub fn record_answer(self, answer: &[u8], target: &mut Target) {
        let answer = String::from_utf8_lossy(answer);
        let mut lines = answer.lines();
        for name in self.names {
            let value = lines
                .next()
                .and_then(|line| line.strip_prefix('(')?.strip_suffix(')'));
            target.driver_macros.insert(name, value.map(str::to_owned));
        }
    }
}
