//! Branches, guards, jumps and loops.

use std::rc::Rc;

use super::Generator;
use super::pointer::assign;
use super::term::{Expr, Place, Stmt, Use, sequence};
use crate::model::{Flow, Int, Machine};

impl Generator {
    pub(super) fn branch(&mut self) -> Stmt {
        let condition = self.condition(1);
        let then = self.braces(&format!("if ({condition})"), |this| this.statements(2));
        let otherwise = if self.chance(40) {
            self.braces("else", |this| this.statements(2))
        } else {
            sequence(Vec::new())
        };
        choose(condition, then, otherwise)
    }

    pub(super) fn random_jump(&mut self) -> Option<Stmt> {
        let condition = self.condition(1);
        self.jump_if(condition)
    }

    pub(super) fn jump_if(&mut self, condition: Expr) -> Option<Stmt> {
        let (text, flow) = self.pick_recent(&self.scope.exits.clone())?;
        self.line(format!("if ({condition}) {text};"));
        Some(choose(
            condition,
            Rc::new(move |_| flow),
            sequence(Vec::new()),
        ))
    }

    /// An index that is tested before it is used, by a test that suffices or almost does.
    pub(super) fn guard(&mut self) -> Option<Stmt> {
        let pointer = self.named_pointer(|_| true)?;
        let (ty, mut value) = (self.int_type(), self.any_expr());
        if self.chance(40) {
            value = value.binary("-", self.expr(0));
        }
        let (variable, init) = self.declare("g", ty, value);
        let (index, ahead) = (variable.load(), self.pick(&[0, 0, 1, 2]));
        let end = match pointer.len {
            Some(len) => Expr::int(self.perturb(len)),
            None => self.pick(&self.scope.values.clone()),
        };
        let reached = if ahead == 0 {
            index.clone()
        } else {
            index.clone().binary("+", Expr::int(ahead))
        };
        let below = match self.rng.u8(..6) {
            0 => end.binary(">", reached.clone()),
            1 => reached.clone().binary("<=", end.binary("-", Expr::int(1))),
            2 => index.clone().binary("<", end.binary("-", Expr::int(ahead))),
            3 => reached.clone().binary(">=", end).negated(),
            4 => reached
                .clone()
                .cast(self.pick(&[Int::UINT, Int::UINT, Int::INT, Int::UCHAR]))
                .binary("<", end),
            _ => reached.clone().binary("<", end),
        };
        let floor = Expr::int(-self.perturb(0));
        let joiner = if self.perturb(0) == 1 {
            "||"
        } else {
            self.pick(&["&&", "&&", "&"])
        };
        let test = if ty.signed && self.perturb(0) == 0 {
            index.clone().binary(">=", floor).binary(joiner, below)
        } else {
            below
        };
        self.scope.values.push(index);
        self.scope.assignable.push(variable);
        let body = |this: &mut Self| {
            let mut stmts =
                Vec::from_iter(this.chance(20).then(|| this.change_variable()).flatten());
            let place = this.element(pointer.clone(), reached);
            stmts.push(this.use_place(&place, pointer.usage));
            sequence(stmts)
        };
        let exit = self
            .chance(40)
            .then(|| self.jump_if(test.clone().negated()))
            .flatten();
        Some(sequence(match exit {
            Some(exit) => vec![init, exit, body(self)],
            None => vec![
                init,
                choose(
                    test.clone(),
                    self.braces(&format!("if ({test})"), body),
                    sequence(Vec::new()),
                ),
            ],
        }))
    }

    /// A guard that computes its index again, or one much like it, perhaps from memory.
    pub(super) fn inline_guard(&mut self) -> Option<Stmt> {
        let pointer = self.pointer(Use::Read, 0)?;
        let mut alike = [self.any_expr(), self.place(Use::Read, 1)?.load()];
        self.rng.shuffle(&mut alike);
        let tested = alike[0].clone();
        let used = alike[usize::from(self.chance(self.off_by_one_percent))].clone();
        let end = pointer.len.map_or_else(|| self.bound(), Expr::int);
        let test = tested
            .clone()
            .binary(">=", Expr::int(0))
            .binary("&&", tested.binary("<", end));
        let value = self.element(pointer, used).load();
        Some(self.add_to_checksum(test.choose(value, Expr::int(0))))
    }

    pub(super) fn switch_or_goto(&mut self) -> Stmt {
        if self.rng.bool() {
            return self.switch();
        }
        let label = self.create_name("done");
        let exit = Flow::Goto(self.names);
        let body = self.braces("", |this| {
            this.scope.exits.push((format!("goto {label}"), exit));
            sequence(
                [
                    Some(this.statement()),
                    this.random_jump(),
                    Some(this.statement()),
                ]
                .into_iter()
                .flatten()
                .collect(),
            )
        });
        self.line(format!("{label}:;"));
        catch(body, exit)
    }

    fn switch(&mut self) -> Stmt {
        let value = self.expr(1);
        let mut labels = [None, Some(0), Some(1), Some(2), Some(5)];
        self.rng.shuffle(&mut labels);
        let arms = self.braces(&format!("switch ({value})"), |this| {
            this.scope.exits.push(("break".into(), Flow::Break));
            labels[..3]
                .iter()
                .map(|label| this.arm(*label))
                .collect::<Vec<_>>()
        });
        let body = Rc::new(move |machine: &mut Machine| {
            let find = |label| labels[..3].iter().position(|own| *own == label);
            let first = find(Some((value.eval)(machine)))
                .or(find(None))
                .unwrap_or(arms.len());
            sequence(arms[first..].to_vec())(machine)
        });
        catch(body, Flow::Break)
    }

    fn arm(&mut self, label: Option<i128>) -> Stmt {
        let head = label.map_or("default:".into(), |value| format!("case {value}:"));
        let body = self.braces(&head, Self::statement);
        if self.chance(30) {
            return body;
        }
        self.line("break;");
        sequence(vec![body, Rc::new(|_| Flow::Break)])
    }

    pub(super) fn random_loop(&mut self) -> Option<Stmt> {
        if self.scope.loops == 2 {
            return None;
        }
        self.may_stop_early = true;
        match self.rng.u8(..17) {
            0..5 => Some(self.counted_loop()),
            5..9 => Some(self.irregular_loop()),
            9..11 => self.pointer_loop(),
            11 => self.search(),
            _ => self.elision_loop(),
        }
    }

    /// The body of a loop, which starts with `first`.
    fn loop_body(&mut self, head: &str, first: impl FnOnce(&mut Self) -> Stmt) -> Stmt {
        self.braces(head, |this| {
            this.enter_loop();
            sequence(vec![first(this), this.statements(2)])
        })
    }

    pub(super) fn enter_loop(&mut self) {
        self.scope.loops += 1;
        self.scope.exits.extend([
            ("continue".into(), Flow::Continue),
            ("break".into(), Flow::Break),
        ]);
    }

    /// Uses a counter as an index, and puts it in scope.
    pub(super) fn use_counter(&mut self, counter: &Place) -> Stmt {
        self.scope.values.push(counter.load());
        let Some(pointer) = self.named_pointer(|pointer| pointer.len.is_none()) else {
            return self.add_to_checksum(counter.load());
        };
        let index = if self.rng.bool() {
            counter.load()
        } else {
            self.expr(1).binary("+", counter.load())
        };
        let place = self.element(pointer.clone(), index);
        self.use_place(&place, pointer.usage)
    }

    /// A canonical counted loop.
    fn counted_loop(&mut self) -> Stmt {
        let ty = self.pick(&[Int::INT, Int::INT, Int::INT, Int::LONG, Int::SHORT]);
        let (counter, end) = (self.variable("i", ty), self.bound().cast(Int::INT));
        let test = |op, end| counter.load().binary(op, end);
        let (zero, one, two) = (Expr::int(0), Expr::int(1), Expr::int(2));
        let (start, test, step) = match self.rng.u8(..9) {
            0..3 => (
                zero,
                test(self.pick(&["<", "<", "<="]), end),
                counter.step("+", self.rng.bool()),
            ),
            3 => (
                self.constant(0..3),
                test(self.pick(&["<", "<="]), end),
                counter.update("+", self.constant(1..5)),
            ),
            4 => (
                end.binary("-", one),
                test(">=", zero),
                counter.step("-", true),
            ),
            5 => (end, test(">", zero), counter.update(">>", one)),
            6 => (one, test("<", end), counter.update("*", two)),
            7 => (end, test(">", zero), counter.update("-", two)),
            _ => (
                Self::query("global_id", 0),
                test("<", end),
                counter.update("+", Self::query("global_size", 0)),
            ),
        };
        let mut stmts = Vec::new();
        let step = if self.chance(35) {
            let (ty, start) = (self.int_type(), self.expr(0));
            let (second, init) = self.declare("second", ty, start);
            let (op, by) = (self.pick(&["+", "+", "+", "*", ">>"]), self.bound());
            stmts.push(init);
            self.scope.values.push(second.load());
            step.then(second.update(op, by))
        } else {
            step
        };
        if self.chance(10) {
            self.line("#pragma unroll 2");
        }
        let head = format!("for ({ty} {} = {start}; {test}; {step})", counter.text);
        let body = self.loop_body(&head, |this| this.use_counter(&counter));
        stmts.extend([
            counter.assign(start).discard(),
            repeat(test, body, step.discard()),
        ]);
        sequence(stmts)
    }

    /// A loop whose counter may wrap, miss its bound or be changed in the body. Fuel makes it end.
    fn irregular_loop(&mut self) -> Stmt {
        let (ty, start) = (self.int_type(), self.expr(1));
        let (counter, init) = self.declare("j", ty, start);
        let (fuel, fill) = self.declare("fuel", Int::INT, Expr::int(9));
        let (op, comparisons) = self.pick(&[
            ("+", ["<", "<=", "!="]),
            ("+", ["<", "<", "<="]),
            ("-", [">", ">=", "!="]),
        ]);
        let end = if op == "+" {
            self.expr(0)
        } else {
            self.constant(0..2)
        };
        let step = if self.rng.bool() {
            counter.step(op, self.rng.bool())
        } else {
            counter.update(op, self.expr(0))
        };
        let comparison = self.pick(&comparisons);
        let (test, stepping_test) = (
            counter.load().binary(comparison, end.clone()),
            step.clone().binary(comparison, end),
        );
        let is_empty = fuel.step("-", true).binary("==", Expr::int(0));
        self.scope.assignable.push(counter.clone());
        let first = |this: &mut Self| {
            this.line(format!("if ({is_empty}) break;"));
            let stop = choose(
                is_empty.clone(),
                Rc::new(|_| Flow::Break),
                sequence(Vec::new()),
            );
            let change = this.chance(30).then(|| this.change_variable()).flatten();
            sequence(
                [Some(stop), change, Some(this.use_counter(&counter))]
                    .into_iter()
                    .flatten()
                    .collect(),
            )
        };
        let nothing = sequence(Vec::new());
        let whole = match self.rng.u8(..5) {
            0 => repeat(
                stepping_test.clone(),
                self.loop_body(&format!("while ({stepping_test})"), first),
                nothing,
            ),
            1 => {
                let body = self.loop_body("do", first);
                self.line(format!("while ({stepping_test});"));
                repeat(
                    Expr::int(1),
                    body,
                    choose(stepping_test, nothing, Rc::new(|_| Flow::Break)),
                )
            }
            // A backward `goto` beside barriers needs `unsafe`.
            2 if self.group.is_none() => {
                let label = self.create_name("again");
                self.line(format!("{label}:;"));
                let body = self.braces("", |this| {
                    this.scope.loops += 1;
                    sequence(vec![this.use_counter(&counter), this.statement()])
                });
                let again = is_empty.clone().negated().binary("&&", stepping_test);
                self.line(format!("if ({again}) goto {label};"));
                Rc::new(move |machine: &mut Machine| {
                    machine.repeat(|machine| {
                        Some(body(machine))
                            .filter(|flow| *flow != Flow::Next || !again.holds(machine))
                    })
                })
            }
            _ => repeat(
                test.clone(),
                self.loop_body(&format!("for (; {test}; {step})"), first),
                step.discard(),
            ),
        };
        self.scope.values.push(counter.load());
        sequence(vec![init, fill, whole])
    }

    fn pointer_loop(&mut self) -> Option<Stmt> {
        let base = self.named_pointer(|_| true)?;
        let count = match base.len {
            Some(len) => Expr::int(self.perturb(len)),
            None => self.bound(),
        };
        let (name, end_name) = (self.create_name("walk"), self.create_name("end"));
        let ((slot, walker), (end_slot, end)) = (
            self.pointer_variable(name, &base),
            self.pointer_variable(end_name, &base),
        );
        let (step, last) = (self.constant(1..3), walker.clone().plus(count));
        let test = if self.rng.bool() {
            format!("{walker} < {end}")
        } else {
            format!("{end} - {walker} > 0")
        };
        let head = format!(
            "for ({} *{walker} = {base}, *{end} = {last}; {test}; {walker} += {step})",
            base.pointee()
        );
        let body = self.loop_body(&head, |this| {
            this.use_place(&walker.clone().deref(this.current_line()), walker.usage)
        });
        let step = assign(slot, walker.clone().plus(step));
        let test = Expr::new(test, Int::INT, move |machine| {
            ((walker.eval)(machine).offset < (end.eval)(machine).offset).into()
        });
        Some(sequence(vec![
            assign(slot, base),
            assign(end_slot, last),
            repeat(test, body, step),
        ]))
    }

    /// A loop that only the data can end.
    fn search(&mut self) -> Option<Stmt> {
        let searched_array = self.named_pointer(|pointer| {
            pointer.usage == Use::Read && matches!(&*pointer.text, "in" | "table")
        })?;
        let start = self.expr(0).binary("&", Expr::int(15));
        let (cursor, init) = self.declare("s", Int::INT, start);
        let found = searched_array
            .index(cursor.load(), self.current_line())
            .load();
        let (test, step) = (
            found
                .binary("&", Expr::int(3))
                .binary("!=", self.constant(1..4)),
            cursor.step("+", true),
        );
        self.line(format!("while ({test}) {step};"));
        self.scope.values.push(cursor.load());
        Some(sequence(vec![
            init,
            repeat(test, sequence(Vec::new()), step.discard()),
            self.add_to_checksum(cursor.load()),
        ]))
    }
}

pub(super) fn choose(condition: Expr, then: Stmt, otherwise: Stmt) -> Stmt {
    Rc::new(move |machine| {
        if condition.holds(machine) {
            then(machine)
        } else {
            otherwise(machine)
        }
    })
}

/// Goes on after `body` if it ends by `exit`.
fn catch(body: Stmt, exit: Flow) -> Stmt {
    Rc::new(move |machine| {
        Some(body(machine))
            .filter(|flow| *flow != exit)
            .unwrap_or(Flow::Next)
    })
}

pub(super) fn repeat(test: Expr, body: Stmt, step: Stmt) -> Stmt {
    let round = choose(
        test,
        sequence(vec![catch(body, Flow::Continue), step]),
        Rc::new(|_| Flow::Break),
    );
    catch(
        Rc::new(move |machine| {
            machine.repeat(|machine| Some(round(machine)).filter(|flow| *flow != Flow::Next))
        }),
        Flow::Break,
    )
}
