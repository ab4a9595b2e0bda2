//! Build options: which are allowed, and who acts on them.

use std::path::PathBuf;

use crate::diagnostic::{Diagnostic, DiagnosticKind};
use crate::target::{GENERIC_SPACE, Target};

const FAST_RELAXED_MATH: &str = "-cl-fast-relaxed-math";
const FINITE_MATH_ONLY: &str = "-cl-finite-math-only";
const SINGLE_PRECISION_CONSTANT: &str = "-cl-single-precision-constant";

/// Options that go to the driver.
const FORWARDED: &[&str] = &[
    "-cl-denorms-are-zero",
    FAST_RELAXED_MATH,
    FINITE_MATH_ONLY,
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-kernel-arg-info",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-no-subgroup-ifp",
    "-cl-opt-disable",
    SINGLE_PRECISION_CONSTANT,
    "-cl-uniform-work-group-size",
    "-cl-unsafe-math-optimizations",
    "-g",
];

/// Options with nothing to act on, since the driver compiles our text and not the user's.
const IGNORED: &[&str] = &["-w", "-Werror", "-cl-strict-aliasing"];

const NVIDIA_PREFIX: &str = "-cl-nv-";

/// The options of a program, in the syntax of `clBuildProgram`.
///
/// `-D` and `-I` go to clkern's preprocessor. Of the rest, only options with a known effect are allowed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    pub(crate) defines: Vec<(String, String)>,
    pub(crate) include_dirs: Vec<PathBuf>,
    /// The version that `-cl-std` names, such as 200.
    pub(crate) standard: Option<u32>,
    flags: Vec<String>,
}

impl Options {
    /// Reads options separated by spaces. Double quotes keep a value with spaces together.
    ///
    /// # Errors
    ///
    /// If an option is unknown or lacks its value, or a quote is never closed.
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        let mut options = Self::default();
        let mut words = split_words(text)?.into_iter();
        while let Some(word) = words.next() {
            let mut value = |attached: &str| match attached {
                "" => words
                    .next()
                    .ok_or_else(|| make_input_error(format!("the option `{word}` needs a value"))),
                _ => Ok(attached.to_owned()),
            };
            if let Some(attached) = word.strip_prefix("-D") {
                options.defines.push(Self::split_define(&value(attached)?));
            } else if let Some(attached) = word.strip_prefix("-I") {
                options.include_dirs.push(value(attached)?.into());
            } else if let Some(name) = word.strip_prefix("-cl-std=") {
                options.standard = Some(parse_standard(name)?);
            } else if FORWARDED.contains(&&*word) || is_nvidia_option(&word) {
                options.flags.push(word);
            } else if !IGNORED.contains(&&*word) {
                return Err(make_input_error(format!(
                    "`{}` is not an allowed build option; these are: -D, -I, -cl-std=, {}",
                    word.escape_debug(),
                    FORWARDED.join(", ")
                )));
            }
        }
        Ok(options)
    }

    /// Splits the `NAME[=VALUE]` of a `-D` option. The value is 1 if none is given.
    pub fn split_define(define: &str) -> (String, String) {
        let (name, value) = define.split_once('=').unwrap_or((define, "1"));
        (name.to_owned(), value.to_owned())
    }

    /// The options that `clBuildProgram` gets with the emitted text of a `safe` or an unsafe kernel.
    ///
    /// A safe kernel loses the assumption that all numbers are finite, under which a NaN is an undefined value that
    /// could pass a bounds check. Its constants already have their types.
    pub fn driver_flags(&self, target: &Target, safe: bool) -> String {
        let version = self.version();
        let mut flags = format!("-w -cl-std=CL{}.{}", version / 100, version / 10 % 10);
        for flag in &self.flags {
            let flag = match flag.as_str() {
                FAST_RELAXED_MATH if safe => "-cl-unsafe-math-optimizations -cl-mad-enable",
                FINITE_MATH_ONLY | SINGLE_PRECISION_CONSTANT if safe => continue,
                flag if flag.starts_with(NVIDIA_PREFIX)
                    && !target.has_extension("cl_nv_compiler_options") =>
                {
                    continue;
                }
                flag => flag,
            };
            flags.extend([" ", flag]);
        }
        flags
    }

    /// The version of OpenCL C in which a source is read: 120, unless `-cl-std` names 200 or 300.
    pub(crate) fn version(&self) -> u32 {
        self.standard.unwrap_or(120).max(120)
    }

    /// Whether a pointer without an address space is generic, and not private.
    pub(crate) fn has_generic_space(&self, target: &Target) -> bool {
        self.version() == 200 || self.version() > 200 && target.has_feature(GENERIC_SPACE)
    }

    /// Whether `-I` names any directory.
    pub fn has_include_dirs(&self) -> bool {
        !self.include_dirs.is_empty()
    }

    /// Whether a floating constant without a suffix is a `float`.
    pub(crate) fn single_precision_constants(&self) -> bool {
        self.has(SINGLE_PRECISION_CONSTANT)
    }

    pub(crate) fn fast_relaxed_math(&self) -> bool {
        self.has(FAST_RELAXED_MATH)
    }

    fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|given| given == flag)
    }
}

fn make_input_error(message: String) -> Diagnostic {
    Diagnostic::new(DiagnosticKind::Input, message)
}

fn parse_standard(name: &str) -> Result<u32, Diagnostic> {
    Ok(match name {
        "CL1.0" => 100,
        "CL1.1" => 110,
        "CL1.2" => 120,
        "CL2.0" => 200,
        "CL3.0" => 300,
        _ => {
            return Err(make_input_error(format!(
                "`-cl-std={name}` names no version of OpenCL C; use CL1.2, CL2.0 or CL3.0"
            )));
        }
    })
}

fn is_nvidia_option(word: &str) -> bool {
    word.strip_prefix(NVIDIA_PREFIX)
        .is_some_and(|option| match option.split_once('=') {
            Some(("maxrregcount" | "opt-level", number)) => number.parse::<u16>().is_ok(),
            _ => option == "verbose",
        })
}

/// Unlike a shell, this keeps backslashes, which Windows paths hold; only `\"` is an escape.
fn split_words(text: &str) -> Result<Vec<String>, Diagnostic> {
    let mut words = vec![String::new()];
    let mut quoted = false;
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let last = words.len() - 1;
        match c {
            '\\' => words[last].push(chars.next_if_eq(&'"').unwrap_or(c)),
            '"' => quoted = !quoted,
            _ if c.is_whitespace() && !quoted => words.push(String::new()),
            _ => words[last].push(c),
        }
    }
    if quoted {
        return Err(make_input_error(
            "a quote in the build options is never closed".into(),
        ));
    }
    words.retain(|word| !word.is_empty());
    Ok(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flags(text: &str, safe: bool) -> String {
        Options::parse(text)
            .unwrap()
            .driver_flags(&Target::common(), safe)
    }

    #[test]
    fn defines_and_directories_never_reach_the_driver() {
        let text =
            r#"-DA -D B=2 -DC="1 -x" -DS=\"s\" -I "C:\my kernels" -cl-std=CL2.0 -cl-mad-enable"#;
        let options = Options::parse(text).unwrap();
        let defines: Vec<_> = options
            .defines
            .iter()
            .map(|(name, value)| format!("{name}:{value}"))
            .collect();
        assert_eq!(defines, ["A:1", "B:2", "C:1 -x", "S:\"s\""]);
        assert_eq!(options.include_dirs, [PathBuf::from(r"C:\my kernels")]);
        assert_eq!(flags(text, true), "-w -cl-std=CL2.0 -cl-mad-enable");
    }

    #[test]
    fn only_unsafe_kernels_may_assume_finite_numbers() {
        let text = "-cl-fast-relaxed-math -cl-finite-math-only";
        assert_eq!(
            flags(text, true),
            "-w -cl-std=CL1.2 -cl-unsafe-math-optimizations -cl-mad-enable"
        );
        assert!(flags(text, false).ends_with(text));
    }

    #[test]
    fn vendor_options_go_only_to_their_vendor() {
        let options = Options::parse("-cl-nv-maxrregcount=32").unwrap();
        let mut target = Target::common();
        assert!(!options.driver_flags(&target, true).contains("-cl-nv"));
        target.extensions.push("cl_nv_compiler_options".into());
        assert!(
            options
                .driver_flags(&target, true)
                .ends_with(" -cl-nv-maxrregcount=32")
        );
    }

    #[test]
    fn anything_else_is_rejected() {
        for text in [
            "-include x.h",
            "-D",
            "-cl-std=CLC++",
            "-I \"a",
            "\"-g -x\"",
            "-g\0",
            "-cl-nv-opt-level=x",
        ] {
            assert_eq!(
                Options::parse(text).unwrap_err().kind,
                DiagnosticKind::Input,
                "{text}"
            );
        }
    }
}
