//! Helpers, calls and the kernel.

use std::rc::Rc;

use super::group::run_on_each_item;
use super::pointer::assign;
use super::term::{Expr, Place, Pointer, Stmt, Use, sequence};
use super::{BUFFERS, Generator};
use crate::model::{Flow, Int, SCALARS, Space, VALUE_PARAMS};

const PRELUDE: &str = "\
typedef struct { int key; short parts[4]; uchar tags[4]; } Item;
int next(int *counter) { return (*counter)++; }
void advance(global const int **cursor, int by) { *cursor += by; }
global const int *either(int c, global const int *p, global const int *q) { return c ? p : q; }
void sync(void) { barrier(CLK_LOCAL_MEM_FENCE); }";

/// A function `uint name(int *pointer, T value)`.
#[derive(Clone)]
pub(super) struct Helper {
    name: String,
    slot: usize,
    pointer: Pointer,
    value: Place,
    hash: Place,
    body: Stmt,
}

impl Generator {
    /// Writes the prelude. Returns the pointer parameters and the kernel's signature.
    pub(super) fn declare_buffers(&mut self) -> ([Pointer; BUFFERS.len()], String) {
        let pointers = BUFFERS.map(|(_, name, space, stride)| {
            self.object(name, space, Int::new(stride, name != "sums"), None)
        });
        PRELUDE.lines().for_each(|line| self.line(line));
        let buffers = BUFFERS[..BUFFERS.len() - usize::from(self.group.is_none())].iter();
        let buffers = buffers.map(|(ty, name, ..)| format!("{ty} *{name}"));
        let params: Vec<_> = buffers.chain([VALUE_PARAMS.to_owned()]).collect();
        (pointers, format!("kernel void k({})", params.join(", ")))
    }

    pub(super) fn add_parameters_to_scope(&mut self, buffers: &[Pointer; BUFFERS.len()]) {
        let [_, out, counts, input, table, weights, items, _] = buffers.clone();
        for (index, (name, ty)) in SCALARS.into_iter().enumerate() {
            self.scope
                .values
                .push(Expr::new(name.into(), ty, move |machine| {
                    machine.config.scalars[index]
                }));
        }
        self.scope.bounds = self.scope.values[..2].to_vec();
        self.rng.shuffle(&mut self.scope.values);
        let used = |pointer, usage| Pointer { usage, ..pointer };
        self.scope.items = Some(used(items, Use::Read));
        self.scope.pointers = vec![used(counts, Use::Atomic), used(out, Use::Write)];
        self.scope
            .pointers
            .extend([weights, table, input].map(|pointer| used(pointer, Use::Read)));
        self.rng.shuffle(&mut self.scope.pointers);
    }

    pub(super) fn program(&mut self) -> Stmt {
        let (buffers, head) = self.declare_buffers();
        for _ in 0..self.rng.usize(..3) {
            let helper = self.scoped(Self::helper);
            self.helpers.push(helper);
        }

        let (steps, fill_steps) = self.constant_table();
        self.scope.steps = Some(steps);
        self.add_parameters_to_scope(&buffers);
        let [sums, out, .., scratch] = buffers;
        self.braces(&head, |this| {
            let start = sequence(vec![fill_steps, this.start_hash()]);
            let id = Self::query("global_id", 1)
                .binary("*", Self::query("global_size", 0))
                .binary("+", Self::query("global_id", 0));
            let finish = |this: &mut Self| {
                let hash = this.scope.hash.clone().unwrap();
                this.effect(
                    sums.index(id.clone(), this.current_line())
                        .assign(hash.load()),
                )
            };
            this.scope.exits.push(("return".into(), Flow::Return));
            if this.group.is_some() {
                let stages = this.stages(scratch);
                let rest = sequence(vec![this.statements(2), finish(this)]);
                return sequence(vec![
                    run_on_each_item(start),
                    stages,
                    run_on_each_item(rest),
                ]);
            }
            if this.chance(30) {
                // Each work-item has four elements of its own, so it can read what it writes.
                this.scope
                    .pointers
                    .retain(|pointer| pointer.usage != Use::Write);
                this.scope.pointers.push(Pointer {
                    len: Some(4),
                    ..out.plus(id.clone().binary("*", Expr::int(4)))
                });
            }
            let guard = this.chance(40).then(|| this.grid_guard()).flatten();
            let body = sequence(vec![
                start,
                sequence(Vec::from_iter(guard)),
                this.statements(4),
                this.statements(3),
                finish(this),
            ]);
            run_on_each_item(body)
        })
    }

    pub(super) fn start_hash(&mut self) -> Stmt {
        let (hash, init) = self.declare("h", Int::UINT, Expr::int(1));
        self.scope.hash = Some(hash);
        init
    }

    fn helper(&mut self) -> Helper {
        let mut kinds = vec![
            (Space::Global, Use::Read),
            (Space::Global, Use::Write),
            (Space::Private, Use::Both),
        ];
        if self.group.is_some() {
            kinds.extend([(Space::Local, Use::Read), (Space::Local, Use::Write)]);
        }
        let (space, usage) = self.pick(&kinds);
        let len = (space != Space::Global).then_some(2);
        let like = Pointer {
            text: String::new(),
            element: Int::INT,
            space,
            usage,
            len,
            eval: Rc::new(|_| unreachable!()),
        };
        let (name, ty) = (self.create_name("helper"), self.int_type());
        let ((slot, pointer), value) = (
            self.pointer_variable("p".into(), &like),
            self.variable("x", ty),
        );
        let linkage = self.pick(&["", "", "static ", "static inline "]);
        self.braces(
            &format!(
                "{linkage}uint {name}({} *p, {ty} {})",
                pointer.pointee(),
                value.text
            ),
            |this| {
                let start = this.start_hash();
                let hash = this.scope.hash.clone().unwrap();
                this.scope.values.push(value.load());
                this.scope.assignable.push(value.clone());
                this.scope.pointers.push(pointer.clone());
                this.scope.movable.push((slot, pointer.clone()));
                this.scope
                    .exits
                    .push((format!("return {}", hash.text), Flow::Return));
                let body = sequence(vec![start, this.use_newest(), this.statements(2)]);
                this.line(format!("return {};", hash.text));
                Helper {
                    name: name.clone(),
                    slot,
                    pointer,
                    value,
                    hash,
                    body,
                }
            },
        )
    }

    pub(super) fn call(&mut self) -> Option<Stmt> {
        let Helper {
            name,
            slot,
            pointer,
            value,
            hash,
            body,
        } = self
            .pick_recent(&self.helpers.clone())
            .filter(|_| self.scope.loops < 2)?;
        let mut passed = self.named_pointer(|own| {
            (own.space, own.element) == (pointer.space, Int::INT)
                && [pointer.usage, Use::Both].contains(&own.usage)
        })?;
        if passed.len.is_none() && self.rng.bool() {
            passed = passed.plus(self.expr(1));
        }
        let argument = self.expr(1);
        let text = format!("{name}({passed}, {argument})");
        let call = sequence(vec![
            assign(slot, passed),
            value.assign(argument).discard(),
            body,
        ]);
        Some(
            self.add_to_checksum(Expr::new(text, Int::UINT, move |machine| {
                call(machine);
                (hash.load().eval)(machine)
            })),
        )
    }
}
