//! The bounds policy: chooses for each check the form that costs least in its position.
//!
//! | Form | Where | Why |
//! | --- | --- | --- |
//! | `Return` | on a CPU, in a kernel with many checks and no collective operation | a check that rejoins the code takes the driver time that grows faster than their number |
//! | `Exit` | on NVIDIA, in a loop that may spin, in a kernel without collective operations | such a loop cannot batch its loads anyway, and a branch is shorter than a loop-carried fault |
//! | `Branch` | on a CPU, in a kernel with few checks | the branch is predicted |
//! | `Tracked` | on a GPU, for the first few accesses with a narrow length | two instructions and one register |
//! | `Select` | anywhere else | a branch would keep a GPU from batching loads |

use rustc_hash::{FxHashMap, FxHashSet};

use super::Context;
use crate::ir::{Block, Check, CheckForm, FunctionId, Module, Op, Subject, Value};
use crate::plan::NARROW_LIMIT;

/// Each tracker occupies a register for the whole kernel.
const MAX_TRACKERS: usize = 12;
/// The others are reserved for accesses in loops, which run more often.
const MAX_TRACKERS_OUTSIDE_LOOPS: usize = 6;
/// The most checks, counted after inlining and unrolling, that get the `Branch` form.
const MAX_BRANCHES: u64 = 24;
/// The assumed trip count of a loop whose complete unrolling is requested, if it is not known.
const DEFAULT_UNROLL_FACTOR: u64 = 16;

#[derive(Clone, Copy, Default)]
struct Position {
    is_in_loop: bool,
    /// Whether the innermost loop may spin.
    may_spin: bool,
    /// Whether a function that is called here is in a spinning loop that is not a cold copy.
    callee_may_spin: bool,
    /// How many copies inlining and unrolling make.
    copy_count: u64,
}

pub(super) fn run(module: &mut Module, context: &Context<'_>) {
    let checks = locate_checks(module);
    let total = (checks.iter()).fold(0, |total: u64, (_, position)| {
        total.saturating_add(position.copy_count)
    });
    let (flags, may_leave) = (context.flags, !context.plan.has_collectives);
    let mut tracked_sites = FxHashSet::default();
    for (value, position) in checks {
        let Op::Check(check) = &module[value].op else {
            unreachable!("only checks are located")
        };
        let tracker_limit = if position.is_in_loop {
            MAX_TRACKERS
        } else {
            MAX_TRACKERS_OUTSIDE_LOOPS
        };
        let form = if flags.prefers_branches {
            match (total <= MAX_BRANCHES, may_leave) {
                (true, _) => CheckForm::Branch,
                (false, true) => CheckForm::Return,
                (false, false) => CheckForm::Select,
            }
        } else if flags.has_ptx && may_leave && position.may_spin {
            CheckForm::Exit
        } else if has_narrow_length(module, check)
            && (tracked_sites.len() < tracker_limit || tracked_sites.contains(&check.site))
        {
            tracked_sites.insert(check.site);
            CheckForm::Tracked
        } else {
            CheckForm::Select
        };
        if let Op::Check(check) = &mut module[value].op {
            check.form = form;
        }
    }
}

fn has_narrow_length(module: &Module, check: &Check) -> bool {
    match check.subject {
        Subject::Index { length, .. } => (1..NARROW_LIMIT).contains(&length),
        Subject::Elements {
            pointer,
            stride: 1,
            count: 1,
            ..
        } if let Op::Argument(argument) = &module[pointer].op => argument.is_narrow,
        Subject::Elements { object, .. } => object.is_some_and(|object| object.is_narrow_array),
        Subject::Coordinate { .. } | Subject::Alignment { .. } => false,
    }
}

/// Each check with its position, those of callees first.
fn locate_checks(module: &Module) -> Vec<(Value, Position)> {
    let entry = Position {
        copy_count: 1,
        ..Position::default()
    };
    let mut locator = Locator {
        module,
        functions: [(module.kernel, entry)].into_iter().collect(),
        checks: Vec::new(),
    };
    let mut by_function = Vec::new();
    for function in module.list_functions().into_iter().rev() {
        locator.visit_block(&module[function].body, locator.functions[&function]);
        by_function.push(std::mem::take(&mut locator.checks));
    }
    by_function.into_iter().rev().flatten().collect()
}

struct Locator<'a> {
    module: &'a Module,
    /// The combination of each function's call sites.
    functions: FxHashMap<FunctionId, Position>,
    checks: Vec<(Value, Position)>,
}

impl Locator<'_> {
    fn visit_block(&mut self, block: &Block, position: Position) {
        for &value in &block.instructions {
            let (op, mut inner) = (&self.module[value].op, position);
            match op {
                Op::Check(_) => self.checks.push((value, position)),
                Op::Call(callee, _) => {
                    let callee = self.functions.entry(*callee).or_default();
                    callee.is_in_loop |= position.is_in_loop;
                    callee.may_spin |= position.callee_may_spin;
                    callee.callee_may_spin |= position.callee_may_spin;
                    callee.copy_count = callee.copy_count.saturating_add(position.copy_count);
                }
                Op::Loop(repeated) => {
                    let unroll_factor = match repeated.unroll {
                        None => 1,
                        Some(0) => repeated.trip_count.unwrap_or(DEFAULT_UNROLL_FACTOR),
                        Some(factor) => factor.into(),
                    };
                    inner = Position {
                        is_in_loop: true,
                        may_spin: repeated.may_spin,
                        callee_may_spin: position.callee_may_spin
                            || (repeated.may_spin && !repeated.is_cold),
                        copy_count: position.copy_count.saturating_mul(unroll_factor),
                    };
                }
                _ => {}
            }
            op.blocks().for_each(|block| self.visit_block(block, inner));
        }
    }
}
