//! Runs the back end for one variant of a kernel: plan, lower, passes, print.

use std::hash::BuildHasher;
use std::ops::ControlFlow;

use rustc_hash::FxBuildHasher;

use crate::analyse::{Analysis, ProvedObligations};
use crate::ir::{CheckForm, Module, Op, UniformityCheck};
use crate::lower::lower;
use crate::passes::{Context, PASSES};
use crate::plan::CheckPlan;
use crate::print::{print, print_preamble};
use crate::program::Program;
use crate::{Emitted, ImplicitArgument, Instrumentation, Padding};

/// The name of the stage before the first pass.
const LOWERING: &str = "lower";

/// The names of the stages after which the IR can be dumped, in order.
pub fn list_stages() -> impl Iterator<Item = &'static str> {
    [LOWERING]
        .into_iter()
        .chain(PASSES.iter().map(|pass| pass.name))
}

/// One way to compile a kernel.
pub(crate) struct Request<'a> {
    pub program: &'a Program,
    pub analysis: &'a Analysis,
    pub proved: &'a ProvedObligations,
    pub padding: Padding,
    pub has_offsets: bool,
    /// The kernel's name in the output.
    pub entry: &'a str,
}

impl Request<'_> {
    /// The IR after the first stage called `last_stage`, or else after all of them.
    pub fn build_ir(&self, last_stage: Option<&str>) -> Module {
        let program = self.program;
        let plan = CheckPlan::new(&program.tree, self.analysis, self.proved);
        let mut module = lower(program, &plan, self.entry, self.has_offsets);
        let context = Context::new(&module, &plan, program.flags, self.padding);
        let finish_stage = |module: &mut Module, stage: &str| {
            if cfg!(any(test, feature = "validate"))
                && let Err(error) = module.validate()
            {
                panic!("invalid IR after `{stage}`: {error}\n{module}");
            }
            if last_stage == Some(stage) {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        if finish_stage(&mut module, LOWERING).is_continue() {
            let _ = PASSES.iter().try_for_each(|pass| {
                (pass.run)(&mut module, &context);
                finish_stage(&mut module, pass.name)
            });
        }
        module
    }

    /// The kernel and all that it references, without the preamble. Other program-scope names start with `prefix`.
    pub fn emit_definitions(&self, prefix: &str) -> String {
        print(&self.build_ir(None), &self.program.sources, prefix)
    }

    pub fn describe_instrumentation(&self) -> Instrumentation {
        let module = self.build_ir(Some("check_forms"));
        let mut summary = Instrumentation::default();
        for (_, op) in module.walk_all() {
            match op {
                Op::CheckUniform(UniformityCheck {
                    is_only_for_faults: false,
                    ..
                })
                | Op::DeferJumps(_) => summary.uniformity_check_count += 1,
                Op::Check(check) => summary.returns_at_fault |= check.form == CheckForm::Return,
                Op::Distance(..) => summary.pointer_difference_count += 1,
                // Versioning leaves the value of a check that it has hoisted.
                Op::Construct(members)
                    if module
                        .types
                        .get_pointer(module[members[members.len() - 1]].ty)
                        .is_some() =>
                {
                    summary.hoisted_check_count += 1;
                }
                Op::Implicit(ImplicitArgument::GlobalSize(_)) => summary.reads_grid_size = true,
                _ => {}
            }
        }
        let private = (module.list_variables().map(|variable| &module[variable]))
            .filter(|variable| variable.is_zeroed)
            .map(|variable| variable.name.clone());
        let plan = CheckPlan::new(&self.program.tree, self.analysis, self.proved);
        let local = plan
            .zeroed_local_memory
            .iter()
            .map(|&variable| self.program.get_variable_name(variable));
        summary.zeroed_variables = private.chain(local).collect();
        summary
    }

    /// A whole program for the driver.
    pub fn emit_program(&self) -> Emitted {
        let (program, mut module) = (self.program, self.build_ir(None));
        let kernel = module.kernel;
        let print_program = |module: &Module| {
            print_preamble(program.forbids_contraction) + &print(module, &program.sources, "clk_")
        };
        if program.flags.needs_unique_entry_names {
            let hash = FxBuildHasher.hash_one(print_program(&module));
            module[kernel].name = format!("{}_{hash:016x}", self.entry);
        }
        Emitted {
            text: print_program(&module),
            entry: module[kernel].name.clone(),
            implicit_arguments: module.implicit_arguments,
        }
    }
}
