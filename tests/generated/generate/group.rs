//! Kernels that share local memory: stages of plain code with barriers between them.
//!
//! A statement here runs once for the whole group, as its first work-item.

use std::rc::Rc;

use super::Generator;
use super::control::{choose, repeat};
use super::term::{Expr, Pointer, Stmt, Use, action, sequence};
use crate::model::{Fence, Flow, Int, Space};

impl Generator {
    pub(super) fn stages(&mut self, scratch: Pointer) -> Stmt {
        let (rows, columns) = (self.pick(&[1, 1, 2]), self.pick(&[4, 8, 9, 16]));
        self.line(if rows == 1 {
            format!("local int tile[{columns}];")
        } else {
            format!("local int tile[{rows}][{columns}];")
        });
        let mut tile = self.object("tile", Space::Local, Int::INT, Some(rows * columns));
        if rows > 1 {
            self.scope.is_uniform = true;
            tile = self.row(tile, rows, columns);
            self.scope.is_uniform = false;
        }
        self.barrier_phases(&[scratch, tile])
    }

    /// Fills local memory and then reads it, under control flow that the whole group follows.
    fn barrier_phases(&mut self, shared: &[Pointer; 2]) -> Stmt {
        let first = if self.chance(20) {
            self.async_copy(shared)
        } else {
            self.stage(shared, Use::Write)
        };
        let mut parts = vec![first];
        if self.chance(30) {
            let (text, flow) = self.pick_recent(&self.scope.exits.clone()).unwrap();
            let value = self.group_value(shared, &mut parts);
            let test = value.binary(">", self.bound());
            self.line(format!("if ({test}) {text};"));
            parts.push(choose(test, Rc::new(move |_| flow), sequence(Vec::new())));
        }
        let usage = self.pick(&[Use::Read, Use::Read, Use::Read, Use::Atomic]);
        parts.push(self.stage(shared, usage));
        if self.scope.depth == 1 && self.chance(40) {
            let end = self
                .group_value(shared, &mut parts)
                .binary("&", Expr::int(3));
            parts.push(self.group_loop(shared, end));
        } else if self.chance(50) {
            let test = self
                .group_value(shared, &mut parts)
                .binary("<", self.bound());
            let then = self.braces(&format!("if ({test})"), |this| {
                this.stage(shared, Use::Read)
            });
            let otherwise = self
                .chance(30)
                .then(|| self.braces("else", |this| this.stage(shared, Use::Write)));
            parts.push(choose(test, then, sequence(Vec::from_iter(otherwise))));
        }
        sequence(parts)
    }

    fn group_loop(&mut self, shared: &[Pointer; 2], end: Expr) -> Stmt {
        let counter = self.variable("round", Int::INT);
        let (test, step) = (counter.load().binary("<", end), counter.step("+", true));
        let body = self.braces(
            &format!("for (int {} = 0; {test}; {step})", counter.text),
            |this| {
                this.scope.values.push(counter.load());
                this.scope.bounds.push(counter.load());
                this.scope.exits.extend([
                    ("continue".into(), Flow::Continue),
                    ("break".into(), Flow::Break),
                ]);
                this.barrier_phases(shared)
            },
        );
        sequence(vec![
            run_on_each_item(counter.assign(Expr::int(0)).discard()),
            repeat(test, body, run_on_each_item(step.discard())),
        ])
    }

    /// A value that is uniform in the group, though perhaps only a uniformity check on the device can verify it.
    fn group_value(&mut self, shared: &[Pointer; 2], parts: &mut Vec<Stmt>) -> Expr {
        self.may_stop_early = true;
        let pointer = match self.rng.u8(..5) {
            0 => self.pick(shared),
            1 => self.named_pointer(|pointer| pointer.text == "in").unwrap(),
            2 => return Self::query("global_id", 0).binary("/", Self::query("local_size", 0)),
            _ => return self.uniform(|this| this.expr(0)),
        };
        let index = self.uniform(|this| this.index_into(&pointer, 0));
        let (copy, init) = self.declare(
            "agreed",
            Int::INT,
            pointer.index(index, self.current_line()).load(),
        );
        parts.extend([run_on_each_item(init), self.barrier()]);
        copy.load()
    }

    fn barrier(&mut self) -> Stmt {
        let call = self.pick(&[
            "barrier(CLK_LOCAL_MEM_FENCE);",
            "barrier(CLK_LOCAL_MEM_FENCE);",
            "sync();",
        ]);
        self.line(call);
        action(|machine| machine.barrier(Fence::Local))
    }

    fn uniform<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        self.scoped(|this| {
            this.scope.is_uniform = true;
            write(this)
        })
    }

    fn stage(&mut self, shared: &[Pointer; 2], usage: Use) -> Stmt {
        let code = self.braces("", |this| {
            this.scope.exits.clear();
            let [width, _] = this.group.unwrap();
            let own = Self::query("local_id", 1)
                .binary("*", Expr::int(width.into()))
                .binary("+", Self::query("local_id", 0));
            let pointer = this.pick(shared);
            if usage == Use::Write && this.chance(40) {
                return this.partitioned_fill(&pointer, own);
            }
            let index = if usage == Use::Write && pointer.len.is_none_or(|len| len >= 8) {
                own
            } else {
                this.index_into(&pointer, 1)
            };
            let place = this.element(pointer, index);
            let first = this.use_place(&place, usage);
            this.scope
                .pointers
                .extend(shared.clone().map(|pointer| Pointer { usage, ..pointer }));
            sequence(vec![first, this.statements(2)])
        });
        sequence(vec![run_on_each_item(code), self.barrier()])
    }

    fn async_copy(&mut self, shared: &[Pointer; 2]) -> Stmt {
        let target = self.pick(shared);
        let (source, count, stride) = self.uniform(|this| {
            let source = this
                .named_pointer(|pointer| pointer.text == "in")
                .unwrap()
                .plus(this.expr(1));
            let (count, max_count) = (this.bound(), target.len.unwrap_or(12));
            (
                source,
                this.clamp_index(count, max_count + 1)
                    .binary("&", Expr::int(31)),
                this.pick(&[1, 1, 3]),
            )
        });
        let (event, line) = (self.create_name("event"), self.current_line());
        self.line(if stride == 1 {
            format!("event_t {event} = async_work_group_copy({target}, {source}, {count}, 0);")
        } else {
            format!("event_t {event} = async_work_group_strided_copy({target}, {source}, {count}, {stride}, 0);")
        });
        self.line(format!("wait_group_events(1, &{event});"));
        self.line("barrier(CLK_LOCAL_MEM_FENCE);");
        action(move |machine| {
            let (to, from) = ((target.eval)(machine), (source.eval)(machine));
            for at in 0..(count.eval)(machine) {
                let value = machine.load(line, &from.plus(4 * at * stride), Int::INT);
                machine.store(line, &to.plus(4 * at), Int::INT, value);
            }
            machine.barrier(Fence::Both);
        })
    }
}

/// Has each work-item of the group run a statement.
pub(super) fn run_on_each_item(stmt: Stmt) -> Stmt {
    action(move |machine| machine.each_item(&stmt))
}
