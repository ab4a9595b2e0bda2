//! A parsed source, and the way into everything else.

use std::sync::Arc;

use crate::analyse::{Analysis, ProvedObligations};
use crate::compile::Request;
use crate::parse::{Definition, Parsed, parse};
use crate::preprocess::{Preprocessed, preprocess};
use crate::print::{print_preamble, print_unchecked};
use crate::program::Program;
use crate::stack;
use crate::target::CodegenFlags;
use crate::tree::{Body, FunctionId};
use crate::typing::Dialect;
use crate::{
    Checked, Diagnostic, DiagnosticKind, Emitted, Files, Input, Padding, Signature, Target,
};

/// An OpenCL C source with its headers, preprocessed, parsed and typed for one target.
#[derive(Debug)]
pub struct Unit {
    program: Arc<Program>,
    functions: Vec<FunctionId>,
    signatures: Vec<Signature>,
    type_errors: Vec<Diagnostic>,
}

impl Unit {
    /// Reads a source.
    ///
    /// # Errors
    ///
    /// If it is not OpenCL C, or passes a limit. A type error in a function's body invalidates only the kernels that
    /// reach that function; see [`Self::type_errors`].
    pub fn parse(
        input: &Input,
        target: &Target,
        files: &mut dyn Files,
    ) -> Result<Self, Diagnostic> {
        let Preprocessed {
            tokens,
            names,
            sources,
        } = preprocess(input, target, files)?;
        let dialect = Dialect::new(target, &input.options);
        let Parsed {
            tree,
            definitions,
            forbids_contraction,
        } = stack::run(0, || parse(&tokens, &names, dialect))
            .map_err(|problem| sources.diagnostic(problem.kind, problem.loc, problem.message))?;
        let program = Program {
            tokens,
            names,
            sources,
            tree,
            definitions,
            forbids_contraction,
            flags: CodegenFlags::new(target, dialect.generic_space),
        };

        let (mut functions, mut type_errors) = (Vec::new(), Vec::new());
        for &Definition { function, .. } in &program.definitions {
            if program.tree[function].is_kernel {
                functions.push(function);
                type_errors.extend(
                    program
                        .validate_params(function)
                        .err()
                        .map(|problem| program.diagnostic(&problem)),
                );
            }
            match &program.tree[function].body {
                Body::Rejected(problem) if problem.kind == DiagnosticKind::Type => {
                    type_errors.push(program.diagnostic(problem))
                }
                _ => {}
            }
        }
        let signatures = functions
            .iter()
            .map(|&kernel| stack::run(program.tree.types.max_depth(), || program.signature(kernel)))
            .collect();
        Ok(Self {
            program: Arc::new(program),
            functions,
            signatures,
            type_errors,
        })
    }

    /// The first error in each function that breaks a rule of OpenCL C.
    pub fn type_errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.type_errors.iter()
    }

    /// The kernels that the source defines, in order. Other methods take an index into this list.
    pub fn kernels(&self) -> &[Signature] {
        &self.signatures
    }

    /// Analyses a kernel for safe launches.
    ///
    /// # Errors
    ///
    /// If the kernel reaches code that is invalid, or that cannot be made safe.
    pub fn check(&self, index: usize) -> Result<Checked, Diagnostic> {
        let (analysis, depth) = self.analyse(self.functions[index])?;
        Ok(Checked::new(Arc::clone(&self.program), analysis, depth))
    }

    /// Also returns the depth for [`stack::run`].
    fn analyse(&self, kernel: FunctionId) -> Result<(Analysis, u32), Diagnostic> {
        let program = &self.program;
        program
            .validate_params(kernel)
            .and_then(|()| program.tree.measure_depth(kernel))
            .and_then(|depth| {
                let analysis = stack::run(depth, || {
                    Analysis::new(&program.tree, &program.names, kernel, program.flags)
                })?;
                Ok((analysis, depth))
            })
            .map_err(|problem| program.diagnostic(&problem))
    }

    /// A kernel as its author wrote it, with no checks. `has_offsets` is as in [`Variant`](crate::Variant).
    pub fn emit_unchecked(&self, index: usize, has_offsets: bool) -> Emitted {
        let kernel = self.functions[index];
        print_unchecked(
            &self.program,
            kernel,
            &self.program.make_entry_name(kernel),
            has_offsets,
        )
    }

    /// Every safe kernel under its own name, with all its checks.
    pub fn expand(&self) -> String {
        print_preamble(self.program.forbids_contraction)
            + &self.render_safe_kernels(|index, request| {
                request.emit_definitions(&format!("clk{index}_"))
            })
    }

    /// The IR of what [`Self::expand`] prints, after `stage`, which is one of [`list_stages`](crate::list_stages).
    pub fn dump_ir(&self, stage: &str) -> String {
        self.render_safe_kernels(|_, request| request.build_ir(Some(stage)).to_string())
    }

    fn render_safe_kernels(&self, render: impl Fn(usize, &Request<'_>) -> String + Sync) -> String {
        let mut text = String::new();
        for (index, (&kernel, signature)) in self.functions.iter().zip(&self.signatures).enumerate()
        {
            if let Ok((analysis, depth)) = &self.analyse(kernel) {
                let request = Request {
                    program: &self.program,
                    analysis,
                    proved: &ProvedObligations::default(),
                    padding: Padding::default(),
                    has_offsets: true,
                    entry: &signature.name,
                };
                text.extend(["\n", &stack::run(*depth, || render(index, &request))]);
            }
        }
        text
    }
}
