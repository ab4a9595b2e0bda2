//! The patterns for which clkern elides a check, each also with a small mutation that invalidates the elision.

use super::Generator;
use super::control::{choose, repeat};
use super::term::{Expr, Place, Pointer, Stmt, Use, action, sequence};
use crate::model::{Int, Space};

impl Generator {
    /// A test of the work-item's id, which may or may not stop those that pad the grid.
    pub(super) fn grid_guard(&mut self) -> Option<Stmt> {
        let (axis, ty) = (self.pick(&[0, 0, 1]), self.int_type());
        let id = Self::query("global_id", axis)
            .binary("*", Expr::int(self.pick(&[1, 1, 1, 2, 1 << 28])));
        let (id, init) = self.declare("id", ty, id);
        let end = if self.chance(40) {
            Self::query("global_size", axis)
        } else {
            self.bound()
        };
        let is_past = id
            .load()
            .binary(self.pick(&[">=", ">=", ">=", ">", "=="]), end);
        let joiner = self.pick(&["", "", "||", "&&"]);
        let is_past = if joiner.is_empty() {
            is_past
        } else {
            is_past.binary(joiner, self.condition(0))
        };
        self.scope.values.push(id.load());
        Some(sequence(vec![init, self.jump_if(is_past)?]))
    }

    pub(super) fn elision_loop(&mut self) -> Option<Stmt> {
        match self.rng.u8(..5) {
            0 => Some(self.constant_span_loop()),
            1 => self.affine_loop(),
            2 => Some(self.cyclic_index_loop()),
            3 => self.monotonic_loop(),
            _ => Some(self.filled_array()),
        }
    }

    /// `for (counter = start; counter OP end; counter += by)`, whose body `body` writes.
    pub(super) fn count_by(
        &mut self,
        by: Expr,
        ty: Int,
        (start, op, end): (Expr, &'static str, Expr),
        body: impl FnOnce(&mut Self, &Place) -> Stmt,
    ) -> Stmt {
        let counter = self.variable("i", ty);
        let (test, step) = (counter.load().binary(op, end), counter.update("+", by));
        let head = format!("for ({ty} {} = {start}; {test}; {step})", counter.text);
        let body = self.braces(&head, |this| {
            this.enter_loop();
            body(this, &counter)
        });
        sequence(vec![
            counter.assign(start).discard(),
            repeat(test, body, step.discard()),
        ])
    }

    /// A constant-span loop around a centre, which may lie at the end of its type or move.
    fn constant_span_loop(&mut self) -> Stmt {
        let (ty, value) = (
            self.pick(&[Int::INT, Int::INT, Int::LONG, Int::UINT]),
            self.expr(1),
        );
        let (centre, init) = self.declare("centre", ty, value);
        let [start, end] =
            ["-", "+"].map(|op| centre.load().binary(op, Expr::int(self.rng.i128(0..3))));
        let op = self.pick(&["<", "<="]);
        let around = self.count_by(Expr::int(1), ty, (start, op, end), |this, counter| {
            let moved = this.chance(10).then(|| this.effect(centre.step("-", true)));
            sequence(
                moved
                    .into_iter()
                    .chain([this.use_counter(counter)])
                    .collect(),
            )
        });
        sequence(vec![init, around])
    }

    /// A loop from a loaded start, with an index that is affine or nearly so.
    fn affine_loop(&mut self) -> Option<Stmt> {
        let pointer = self.named_pointer(|pointer| pointer.len.is_none())?;
        let (ty, start) = (
            self.pick(&[Int::INT, Int::INT, Int::UINT, Int::LONG, Int::ULONG]),
            self.loaded(0)?,
        );
        let (start, init) = self.declare("start", ty, start);
        let last = start.load().binary("+", self.bound());
        let (end, set_end) = self.declare("end", ty, last);
        let by = match self.rng.u8(..4) {
            0 => self.constant(2..5),
            1 => self.bound().binary("|", Expr::int(1)).cast(self.int_type()),
            _ => Expr::int(1),
        };
        let op = self.pick(&["<", "<", "<="]);
        let over = self.count_by(by, ty, (start.load(), op, end.load()), |this, counter| {
            let index = this.affine_index(counter.load(), 2);
            let place = pointer.clone().index(index, this.current_line());
            this.use_place(&place, pointer.usage)
        });
        Some(sequence(vec![init, set_end, over]))
    }

    /// A monotonic index with a loaded start and a varying step, which may be used after its increment.
    fn monotonic_loop(&mut self) -> Option<Stmt> {
        let pointer = self.named_pointer(|pointer| pointer.len.is_none())?;
        let (ty, start) = (
            self.pick(&[Int::INT, Int::UINT, Int::LONG]),
            self.loaded(0)?,
        );
        let (at, init) = self.declare("at", ty, start);
        let last = at.load().binary("+", self.bound());
        let (end, set_end) = self.declare("end", ty, last);
        let test = at.load().binary("<", end.load());
        let body = self.braces(&format!("while ({test})"), |this| {
            let mut stmts = Vec::new();
            for is_last in [false, true] {
                let index = match this.rng.u8(..3) {
                    0 if !is_last => at.load(),
                    _ => at.step("+", this.rng.u8(..4) > 0),
                };
                let place = pointer.clone().index(index, this.current_line());
                stmts.push(this.use_place(&place, pointer.usage));
                if !is_last && this.chance(40) {
                    let skip = at.update("+", this.condition(0));
                    stmts.push(this.effect(skip));
                }
            }
            sequence(stmts)
        });
        Some(sequence(vec![
            init,
            set_end,
            repeat(test, body, sequence(Vec::new())),
        ]))
    }

    /// A loop whose index cycles through a ring buffer or descends a tree, and is used again after it.
    fn cyclic_index_loop(&mut self) -> Stmt {
        let (ty, size) = (
            self.pick(&[Int::INT, Int::INT, Int::UINT, Int::UCHAR]),
            self.bound(),
        );
        let start = self.expr(0).binary("%", size.clone());
        let (at, init) = self.declare("at", ty, start);
        let (one, ahead) = (Expr::int(1), at.load().binary("+", self.bound()));
        let is_inside =
            |this: &mut Self, index: Expr| index.binary(this.pick(&["<", "<", "<="]), size.clone());
        let next = match self.rng.u8(..4) {
            0 => ahead.binary("%", size.clone()),
            1 => ahead.binary("&", size.clone().binary("-", one)),
            2 => is_inside(self, ahead.clone())
                .choose(ahead.clone(), ahead.binary("-", size.clone())),
            _ => at
                .load()
                .binary("*", Expr::int(2))
                .binary("+", one)
                .binary("+", self.condition(0)),
        };
        let (fuel, fill) = self.declare("fuel", Int::INT, Expr::int(9));
        let mut test = fuel.step("-", true).binary(">", Expr::int(0));
        if self.rng.bool() {
            test = is_inside(self, at.load()).binary("&&", test);
        }
        let step = at.assign(next);
        let body = self.braces(&format!("for (; {test}; {step})"), |this| {
            this.enter_loop();
            this.use_counter(&at)
        });
        sequence(vec![
            init,
            fill,
            repeat(test, body, step.discard()),
            self.use_counter(&at),
        ])
    }

    fn affine_index(&mut self, counter: Expr, depth: u8) -> Expr {
        if depth == 0 {
            return counter;
        }
        let (inner, other) = (self.affine_index(counter.clone(), depth - 1), self.expr(0));
        match self.rng.u8(..9) {
            0..2 => inner.binary("+", other),
            2 => other.binary("-", inner),
            3 => inner.binary("*", other),
            4 => inner.binary(self.pick(&["+", "*"]), counter),
            5..7 => inner.cast(self.int_type()),
            _ => inner,
        }
    }

    /// Work-items partition the stores to `tile`, by a loop or a branch, and may miss some.
    pub(super) fn partitioned_fill(&mut self, tile: &Pointer, own: Expr) -> Stmt {
        let (len, items): (_, i128) = (
            tile.len.unwrap_or(16),
            self.group.unwrap().iter().product::<u64>().into(),
        );
        let end = Expr::int(len - i128::from(self.chance(20)));
        let store = |this: &mut Self, index: Expr| {
            let exit = this.chance(10).then(|| this.random_jump()).flatten();
            let value = this.expr(0);
            sequence(
                exit.into_iter()
                    .chain([
                        this.effect(tile.clone().index(index, this.current_line()).assign(value))
                    ])
                    .collect(),
            )
        };
        if self.rng.bool() {
            let parts = (0..len).step_by(items as usize).map(|start| {
                let index = own.clone().binary("+", Expr::int(start));
                let mut test = index.clone().binary("<", end.clone());
                if self.chance(10) {
                    test = test.binary(self.pick(&["&&", "||"]), self.condition(0));
                }
                choose(
                    test.clone(),
                    self.braces(&format!("if ({test})"), |this| store(this, index)),
                    sequence(Vec::new()),
                )
            });
            return sequence(parts.collect());
        }
        let step = items + i128::from(self.chance(15));
        self.count_by(
            Expr::int(step),
            Int::INT,
            (own, "<", end),
            |this, counter| store(this, counter.load()),
        )
    }

    /// A private array that a loop fills, perhaps with gaps, and that another reads, perhaps further.
    fn filled_array(&mut self) -> Stmt {
        let name = self.create_name("array");
        self.line(format!("int {name}[24];"));
        let (array, object) = (
            self.object(&name, Space::Private, Int::INT, Some(24)),
            self.objects.len() - 1,
        );
        let (count, init) = self.declare("count", Int::INT, Expr::int(0));
        let (end, appends) = (self.bound(), self.rng.bool());
        let start = Expr::int(self.perturb(0));
        let fill = self.count_by(
            Expr::int(1),
            Int::INT,
            (start, "<", end.clone()),
            |this, counter| {
                let exit = this.chance(15).then(|| this.random_jump()).flatten();
                let index = if appends {
                    count.step("+", this.off_by_one_percent < 15)
                } else {
                    counter.load()
                };
                let store = |this: &mut Self| {
                    this.effect(
                        array
                            .clone()
                            .index(index.clone(), this.current_line())
                            .assign(counter.load().binary("+", Expr::int(1))),
                    )
                };
                let store = if this.chance(if appends { 70 } else { 10 }) {
                    let test = this.condition(0);
                    choose(
                        test.clone(),
                        this.braces(&format!("if ({test})"), store),
                        sequence(Vec::new()),
                    )
                } else {
                    store(this)
                };
                let skip = this.chance(10).then(|| {
                    let step = count.step(this.pick(&["+", "-"]), true);
                    this.effect(step)
                });
                sequence(exit.into_iter().chain([store]).chain(skip).collect())
            },
        );
        let end = if appends ^ self.chance(10) {
            count.load()
        } else {
            end
        };
        let op = if self.perturb(0) == 0 { "<" } else { "<=" };
        let read = self.count_by(
            Expr::int(1),
            Int::INT,
            (Expr::int(0), op, end),
            |this, counter| {
                let place = Pointer {
                    usage: Use::Read,
                    ..array.clone()
                }
                .index(counter.load(), this.current_line());
                this.add_to_checksum(place.load())
            },
        );
        sequence(vec![
            action(move |machine| machine.declare(object)),
            init,
            fill,
            read,
        ])
    }
}
