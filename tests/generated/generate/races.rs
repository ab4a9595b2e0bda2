//! Kernels that partition `global` and `local` memory among work-items, with planted mistakes that may make them race.
//!
//! Between two barriers each memory is used in one race-free pattern. A mistake drops a barrier, changes its flags, or
//! changes an index, a guard or a value. Only the model knows whether the result races.

use std::rc::Rc;

use super::Generator;
use super::control::{choose, repeat};
use super::group::run_on_each_item;
use super::term::{Expr, Place, Pointer, Stmt, Use, action, sequence};
use crate::model::{Fence, Flow, Int, Space};

const TILE_LEN: i128 = 256;

/// Maps the work-items of a grid or a group to distinct indexes.
#[derive(Clone)]
struct Partition {
    index: Expr,
    /// An upper bound on `index`.
    count: Expr,
    /// The work-items for which `index` is distinct.
    guard: Option<Expr>,
}

/// The memory of a kernel, and the uniform variables of the enclosing loops.
#[derive(Clone)]
struct RaceScope {
    out: Pointer,
    tile: Option<Pointer>,
    /// Every access to `out` uses this partition and pattern, since groups cannot synchronize.
    global_partition: Partition,
    global_layout: u8,
    strides: Vec<Expr>,
    /// A variable that alternates between 0 and 1.
    parity: Option<Expr>,
}

fn int(value: i128) -> Expr {
    Expr::int(value)
}

fn query(name: &'static str, axis: usize) -> Expr {
    Generator::query(name, axis).cast(Int::INT)
}

fn multiply_add(a: Expr, b: Expr, c: Expr) -> Expr {
    a.binary("*", b).binary("+", c)
}

fn linearize(id: &'static str, size: &'static str) -> Expr {
    multiply_add(query(id, 1), query(size, 0), query(id, 0))
}

fn count_all(size: &'static str) -> Expr {
    query(size, 0).binary("*", query(size, 1))
}

fn local_index() -> Expr {
    linearize("local_id", "local_size")
}

impl Generator {
    pub(super) fn race_program(&mut self) -> Stmt {
        let (buffers, head) = self.declare_buffers();
        self.add_parameters_to_scope(&buffers);
        let [sums, out, ..] = buffers;
        self.braces(&head, |this| {
            let start = this.start_hash();
            let tile = this.group.map(|_| {
                this.line(format!("local int tile[{TILE_LEN}];"));
                this.object("tile", Space::Local, Int::INT, Some(TILE_LEN))
            });
            let scope = RaceScope {
                out,
                tile,
                global_partition: this.create_global_partition(),
                global_layout: this.rng.u8(..6),
                strides: Vec::new(),
                parity: None,
            };
            this.scope.exits.push(("return".into(), Flow::Return));
            let body = this.write_intervals(&scope);
            let hash = this.scope.hash.clone().unwrap().load();
            let total = sums.index(linearize("global_id", "global_size"), this.current_line());
            let finish = this.effect(total.assign(hash));
            sequence(vec![
                run_on_each_item(start),
                body,
                run_on_each_item(finish),
            ])
        })
    }

    fn makes_mistake(&mut self) -> bool {
        self.chance(self.off_by_one_percent)
    }

    /// `value`, or by mistake one of its neighbors.
    fn miss_by_one(&mut self, value: Expr) -> Expr {
        if self.makes_mistake() {
            value.binary(self.pick(&["+", "-", "-"]), int(1))
        } else {
            value
        }
    }

    /// A number from 1 to 4 that is the same in the whole launch.
    fn small_count(&mut self) -> Expr {
        match self.pick(&self.scope.bounds.clone()) {
            bound if self.rng.bool() => {
                bound.cast(Int::INT).binary("&", int(3)).binary("+", int(1))
            }
            _ => int(self.rng.i128(1..=4)),
        }
    }

    fn create_global_partition(&mut self) -> Partition {
        let [x, y] = [0, 1].map(|axis| query("global_id", axis));
        let (linear, mut count) = (
            linearize("global_id", "global_size"),
            count_all("global_size"),
        );
        let mut guard = None;
        let index = match self.rng.u8(..if self.group.is_some() { 8 } else { 5 }) {
            0 => multiply_add(y, self.miss_by_one(query("global_size", 0)), x),
            1 => multiply_add(x, self.miss_by_one(query("global_size", 1)), y),
            2 => {
                let width = self.scope.bounds[0].clone();
                guard = Some(x.clone().binary("<", self.miss_by_one(width.clone())));
                count = width.clone().binary("*", query("global_size", 1));
                multiply_add(y, width, x)
            }
            3 => return self.permute(linear, count),
            4 if self.makes_mistake() => x,
            4 => linear,
            _ => {
                let group = linearize("group_id", "num_groups");
                multiply_add(
                    group,
                    self.miss_by_one(count_all("local_size")),
                    local_index(),
                )
            }
        };
        Partition {
            index,
            count,
            guard,
        }
    }

    fn create_local_partition(&mut self) -> Partition {
        let (count, [x, y]) = (
            count_all("local_size"),
            [0, 1].map(|axis| query("local_id", axis)),
        );
        let index = match self.rng.u8(..5) {
            0 => multiply_add(x, self.miss_by_one(query("local_size", 1)), y),
            1 => return self.permute(local_index(), count),
            _ => local_index(),
        };
        Partition {
            index,
            count,
            guard: None,
        }
    }

    /// Another numbering of the work-items that `index` numbers from 0 to `count`.
    fn permute(&mut self, index: Expr, count: Expr) -> Partition {
        let (step, mut guard) = (self.small_count(), None);
        let (index, count) = match self.rng.u8(..5) {
            0 => (count.clone().binary("-", int(1)).binary("-", index), count),
            1 => (
                index
                    .binary("+", step)
                    .binary("%", self.miss_by_one(count.clone())),
                count,
            ),
            2 => {
                let op = if self.makes_mistake() { "|" } else { "^" };
                (index.binary(op, step), count.binary("+", int(8)))
            }
            3 => {
                let row_count = self.small_count();
                let count = step.clone().binary("*", row_count.clone());
                guard = Some(index.clone().binary("<", self.miss_by_one(count.clone())));
                let (column, row) = (
                    index.clone().binary("%", step.clone()),
                    index.binary("/", step),
                );
                (multiply_add(column, row_count, row), count)
            }
            _ => (
                index
                    .cast(self.pick(&[Int::UCHAR, Int::UINT, Int::LONG]))
                    .cast(Int::INT),
                count,
            ),
        };
        Partition {
            index,
            count,
            guard,
        }
    }

    fn write_guarded(
        &mut self,
        guard: Option<Expr>,
        write: impl FnOnce(&mut Self) -> Stmt,
    ) -> Stmt {
        let Some(guard) = guard else {
            return write(self);
        };
        let body = self.braces(&format!("if ({guard})"), write);
        choose(guard, body, sequence(Vec::new()))
    }

    /// A load, a store or an update. The stored value is the same for all work-items only now and then.
    fn access_element(&mut self, pointer: &Pointer, index: Expr) -> Stmt {
        let place = self.element(pointer.clone(), index);
        let value = match self.rng.u8(..4) {
            0 => int(7),
            _ => linearize("global_id", "global_size"),
        };
        match self.rng.u8(..4) {
            0 => self.add_to_checksum(place.load()),
            1 => self.effect(place.update("^", value)),
            _ => self.effect(place.assign(value)),
        }
    }

    /// Accesses the elements that `partition` and `layout` give each work-item.
    fn access_own_elements(
        &mut self,
        pointer: &Pointer,
        partition: &Partition,
        layout: u8,
    ) -> Stmt {
        let Partition {
            index,
            count,
            guard,
        } = partition.clone();
        let per_item = self.scope.bounds[1]
            .clone()
            .cast(Int::INT)
            .binary("&", int(3));
        self.write_guarded(guard, |this| match layout {
            0 | 1 => {
                let end = this.miss_by_one(per_item.clone());
                this.count_by(int(1), Int::INT, (int(0), "<", end), |this, counter| {
                    let index = match layout {
                        0 => multiply_add(index, per_item, counter.load()),
                        _ => multiply_add(counter.load(), this.miss_by_one(count), index),
                    };
                    this.access_element(pointer, index)
                })
            }
            2 => {
                let step = this.miss_by_one(count);
                this.count_by(step, Int::INT, (index, "<", int(40)), |this, counter| {
                    this.access_element(pointer, counter.load())
                })
            }
            3 => {
                let element = if this.makes_mistake() {
                    Int::SHORT
                } else {
                    Int::UCHAR
                };
                let text = format!("(({} {element} *){pointer})", pointer.space.keyword());
                this.access_element(
                    &Pointer {
                        text,
                        element,
                        ..pointer.clone()
                    },
                    index,
                )
            }
            _ if this.makes_mistake() => {
                let input = this.named_pointer(|pointer| pointer.text == "in").unwrap();
                let loaded = input
                    .index(index.clone(), this.current_line())
                    .load()
                    .binary("&", int(15));
                let other = this.pick(&[
                    loaded,
                    index.clone().binary("+", int(1)),
                    index.binary("/", int(2)),
                ]);
                this.access_element(pointer, other)
            }
            _ => this.access_element(pointer, index),
        })
    }

    /// One step of a reduction, a butterfly or a double-buffered scan.
    fn access_partner(&mut self, tile: &Pointer, stride: Expr, parity: Option<Expr>) -> Stmt {
        let own = local_index();
        let (guard, target, source) = match (self.rng.u8(..5), parity) {
            (0..2, Some(parity)) => {
                let other = self.miss_by_one(int(1)).binary("-", parity.clone());
                let source = multiply_add(other, int(32), own.clone().binary("-", stride.clone()));
                (
                    own.clone().binary(">=", stride),
                    multiply_add(parity, int(32), own),
                    source,
                )
            }
            (0..3, _) => (
                own.clone().binary("<", self.miss_by_one(stride.clone())),
                own.clone(),
                own.binary("+", stride),
            ),
            (3, _) => {
                let target = self
                    .miss_by_one(int(2))
                    .binary("*", stride.clone())
                    .binary("*", own);
                (
                    target.clone().binary("<", int(32)),
                    target.clone(),
                    target.binary("+", stride),
                )
            }
            _ => {
                let partner = own.clone().binary("^", stride);
                let op = if self.makes_mistake() { "!=" } else { ">" };
                (partner.clone().binary(op, own.clone()), own, partner)
            }
        };
        self.write_guarded(Some(guard), |this| {
            let [target, source] =
                [target, source].map(|index| tile.clone().index(index, this.current_line()));
            this.effect(target.update("^", source.load()))
        })
    }

    /// Accesses to `tile` that need no barrier among them.
    fn access_tile(&mut self, tile: &Pointer, scope: &RaceScope) -> Stmt {
        let any_index = self
            .create_local_partition()
            .index
            .binary("/", self.small_count());
        match (self.rng.u8(..9), self.pick_recent(&scope.strides)) {
            (0..4, Some(stride)) => self.access_partner(tile, stride, scope.parity.clone()),
            (0 | 4, _) => {
                let place = self.element(tile.clone(), any_index);
                self.add_to_checksum(place.load())
            }
            (1 | 5, _) => {
                let usage = if self.makes_mistake() {
                    Use::Both
                } else {
                    Use::Atomic
                };
                let place = self.element(tile.clone(), any_index);
                match usage {
                    Use::Atomic => self.use_place(&place, usage),
                    _ => self.effect(place.step("+", true)),
                }
            }
            (6, _) => {
                let value = if self.makes_mistake() {
                    local_index()
                } else {
                    self.small_count()
                };
                let place = self.element(tile.clone(), any_index);
                self.effect(place.assign(value))
            }
            (7, _) => {
                let op = if self.makes_mistake() { "<=" } else { "==" };
                let (leader, index) = (self.small_count(), self.small_count());
                self.write_guarded(Some(local_index().binary(op, leader)), |this| {
                    this.access_element(tile, index)
                })
            }
            _ => {
                let (partition, layout) = (self.create_local_partition(), self.rng.u8(..6));
                let count = self.rng.usize(1..=2);
                sequence(
                    (0..count)
                        .map(|_| self.access_own_elements(tile, &partition, layout))
                        .collect(),
                )
            }
        }
    }

    fn write_barrier(&mut self, needed: Fence) -> Stmt {
        let fence = match (self.makes_mistake(), needed) {
            (true, _) if self.rng.bool() => return sequence(Vec::new()),
            (true, Fence::Local) => Fence::Global,
            (true, _) => Fence::Local,
            (false, _) => self.pick(&[needed, needed, Fence::Both]),
        };
        let call = match fence {
            Fence::Local => self.pick(&["barrier(CLK_LOCAL_MEM_FENCE);", "sync();"]),
            Fence::Global => "barrier(CLK_GLOBAL_MEM_FENCE);",
            Fence::Both => "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);",
        };
        self.line(call);
        action(move |machine| machine.barrier(fence))
    }

    /// Work-items of one group exchange values through a part of `counts`.
    fn exchange_globally(&mut self) -> Stmt {
        let counts = self
            .named_pointer(|pointer| pointer.text == "counts")
            .unwrap();
        let steps = [(); 2].map(|()| {
            let Partition { index, guard, .. } = self.create_local_partition();
            let index = multiply_add(linearize("group_id", "num_groups"), int(32), index);
            let access = self.write_guarded(guard, |this| this.access_element(&counts, index));
            sequence(vec![
                run_on_each_item(access),
                self.write_barrier(Fence::Global),
            ])
        });
        sequence(steps.into())
    }

    /// Code that the whole group executes together.
    fn write_intervals(&mut self, scope: &RaceScope) -> Stmt {
        let is_barrier_first = self.rng.bool();
        let mut stmts = Vec::new();
        for _ in 0..self.rng.usize(1..=3) {
            let (choice, may_nest) = (self.rng.u8(..12), self.scope.depth < 3);
            let (Some(tile), 2..) = (&scope.tile, choice) else {
                let access = self.access_own_elements(
                    &scope.out,
                    &scope.global_partition,
                    scope.global_layout,
                );
                stmts.push(run_on_each_item(access));
                continue;
            };
            // Nested code may start or end with an access.
            let is_nested = may_nest && (3..7).contains(&choice);
            stmts.extend((is_barrier_first || is_nested).then(|| self.write_barrier(Fence::Local)));
            stmts.push(match choice {
                2 => self.exchange_globally(),
                3..6 if is_nested => self.write_uniform_loop(scope),
                6 if is_nested => {
                    let test = self.create_uniform_test(scope);
                    self.write_guarded(Some(test), |this| this.write_intervals(scope))
                }
                _ => run_on_each_item(self.access_tile(tile, scope)),
            });
            let exits_early = self.makes_mistake();
            stmts.extend(exits_early.then(|| self.write_uniform_jump(scope)));
            stmts
                .extend((!is_barrier_first || is_nested).then(|| self.write_barrier(Fence::Local)));
            stmts.extend(self.chance(15).then(|| self.write_uniform_jump(scope)));
        }
        sequence(stmts)
    }

    fn create_uniform_test(&mut self, scope: &RaceScope) -> Expr {
        let value = match self.pick_recent(&scope.strides) {
            Some(stride) if self.chance(70) => stride,
            _ => self.pick(&[query("group_id", 0), self.scope.bounds[0].clone()]),
        };
        value.binary(self.pick(&["==", "<", ">"]), self.small_count())
    }

    fn write_uniform_jump(&mut self, scope: &RaceScope) -> Stmt {
        let (test, (text, flow)) = (
            self.create_uniform_test(scope),
            self.pick_recent(&self.scope.exits.clone()).unwrap(),
        );
        self.line(format!("if ({test}) {text};"));
        choose(test, Rc::new(move |_| flow), sequence(Vec::new()))
    }

    fn write_uniform_loop(&mut self, outer: &RaceScope) -> Stmt {
        let (stride, parity): (Place, Place) = (
            self.variable("stride", Int::INT),
            self.variable("parity", Int::INT),
        );
        let limit = [
            count_all("local_size"),
            self.small_count(),
            self.scope.bounds[0].clone().binary("/", int(3)),
        ];
        let limit = self.pick(&limit);
        let (start, test, step) = match self.rng.u8(..3) {
            0 => (
                limit,
                stride.load().binary(">", int(0)),
                stride.update(">>", int(1)),
            ),
            1 => (
                int(1),
                stride.load().binary("<", limit),
                stride.update("*", int(2)),
            ),
            _ => (
                int(1),
                stride.load().binary("<=", limit),
                stride.step("+", true),
            ),
        };
        let step = step.then(parity.assign(int(1).binary("-", parity.load())));
        let mut scope = outer.clone();
        scope.strides.push(stride.load());
        scope.parity = Some(parity.load());
        let head = format!(
            "for (int {} = {start}, {} = 0; {test}; {step})",
            stride.text, parity.text
        );
        let body = self.braces(&head, |this| {
            this.enter_loop();
            this.write_intervals(&scope)
        });
        let init = stride.assign(start).then(parity.assign(int(0)));
        sequence(vec![
            run_on_each_item(init.discard()),
            repeat(test, body, run_on_each_item(step.discard())),
        ])
    }
}
