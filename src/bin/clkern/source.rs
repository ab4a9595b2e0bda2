//! Reading a source file, and classifying its kernels.

use std::error::Error;
use std::path::PathBuf;

use clkern_frontend::{
    DataType, Diagnostic, DiagnosticKind, Disk, Files, Input, Options, Param, Signature, Target,
    Unit, Usage,
};

const MAX_ERRORS_SHOWN: usize = 20;

#[derive(clap::Args)]
pub struct SourceArgs {
    /// The OpenCL C file
    pub file: PathBuf,
    /// Look for headers in this directory too
    #[arg(short = 'I', value_name = "DIR")]
    pub include_dirs: Vec<PathBuf>,
    /// Define a macro; its value is 1 if none is given
    #[arg(short = 'D', value_name = "NAME[=VALUE]", value_parser = |text: &str| Ok::<_, String>(Options::split_define(text)))]
    pub defines: Vec<(String, String)>,
    /// Build options, such as "-cl-std=CL2.0"
    #[arg(long, allow_hyphen_values = true)]
    pub options: Option<String>,
}

/// A valid source file.
pub struct Program(Unit);

pub struct Kernel<'a> {
    pub signature: &'a Signature,
    pub classification: Classification,
}

pub enum Classification {
    Safe(Usage),
    NeedsUnsafe(Diagnostic),
    /// No declaration fits, for this reason.
    Unsupported(String),
}

impl Program {
    pub fn load(args: &SourceArgs) -> Result<Self, Box<dyn Error>> {
        Self::load_for(args, &Target::common())
    }

    pub fn load_for(args: &SourceArgs, target: &Target) -> Result<Self, Box<dyn Error>> {
        let text = Disk
            .read(&args.file)
            .map_err(|error| format!("cannot read `{}`: {error}", args.file.display()))?;
        let options = Options::parse(args.options.as_deref().unwrap_or_default())?;
        // The declarations need each directory by itself.
        if options.has_include_dirs() {
            return Err("give `-I DIR` as a flag of its own, outside `--options`".into());
        }
        let input = Input {
            path: args.file.clone(),
            text,
            defines: args.defines.clone(),
            include_dirs: args.include_dirs.clone(),
            options,
            ..Input::default()
        };
        let unit = Unit::parse(&input, target, &mut Disk)?;
        let mut errors: Vec<_> = unit
            .type_errors()
            .take(MAX_ERRORS_SHOWN)
            .map(ToString::to_string)
            .collect();
        match unit.type_errors().count() - errors.len() {
            0 if errors.is_empty() => return Ok(Self(unit)),
            0 => {}
            hidden => errors.push(format!("and {hidden} more")),
        }
        Err(errors.join("\n\nerror: ").into())
    }

    pub fn classify_kernels(&self) -> Result<Vec<Kernel<'_>>, Diagnostic> {
        let classify = |(index, signature)| {
            Ok(Kernel {
                signature,
                classification: self.classify_kernel(index, signature)?,
            })
        };
        self.0.kernels().iter().enumerate().map(classify).collect()
    }

    fn classify_kernel(
        &self,
        index: usize,
        signature: &Signature,
    ) -> Result<Classification, Diagnostic> {
        if let Some(reason) = signature.params.iter().find_map(explain_unsupported_param) {
            return Ok(Classification::Unsupported(reason));
        }
        match self.0.check(index) {
            Ok(checked) => Ok(Classification::Safe(checked.usage().clone())),
            Err(error) if matches!(error.kind, DiagnosticKind::Unsafe | DiagnosticKind::Limit) => {
                Ok(Classification::NeedsUnsafe(error))
            }
            Err(error) => Err(error),
        }
    }

    /// The OpenCL C of the safe kernels, or their IR after `last_stage`.
    pub fn expand(&self, last_stage: Option<&str>) -> String {
        last_stage.map_or_else(|| self.0.expand(), |stage| self.0.dump_ir(stage))
    }
}

impl Kernel<'_> {
    /// Each parameter, with whether it may be written. Where the body is not checked, its type decides.
    pub fn params(&self) -> impl Iterator<Item = (&Param, bool)> {
        let usage = match &self.classification {
            Classification::Safe(usage) => Some(usage),
            Classification::NeedsUnsafe(_) | Classification::Unsupported(_) => None,
        };
        let written = self.signature.written(usage).into_iter();
        self.signature
            .params
            .iter()
            .zip(written.map(|written| written == Some(true)))
    }

    /// Why the kernel is not safe.
    pub fn reason(&self) -> Option<String> {
        match &self.classification {
            Classification::Safe(_) => None,
            Classification::NeedsUnsafe(error) => Some(match error.position() {
                Some(position) => format!("{position}: {}", error.message()),
                None => error.message().to_owned(),
            }),
            Classification::Unsupported(reason) => Some(reason.clone()),
        }
    }
}

fn explain_unsupported_param(param: &Param) -> Option<String> {
    fn explain_unsupported_type(ty: &DataType) -> Option<String> {
        match ty {
            DataType::Unshareable { spelling, advice } => Some(format!(
                "`{spelling}`, which the host cannot share; {advice}"
            )),
            DataType::Array(element, _) => explain_unsupported_type(element),
            DataType::Record(record) => record
                .fields
                .iter()
                .find_map(|field| explain_unsupported_type(&field.ty)),
            _ => None,
        }
    }
    Some(format!(
        "{}: the parameter `{}` holds {}",
        param.position,
        param.name,
        explain_unsupported_type(param.data_type()?)?
    ))
}
