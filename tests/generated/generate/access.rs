//! Statements that read and write.

use super::Generator;
use super::term::{Expr, Place, Pointer, Stmt, Use, action, sequence};
use crate::model::Int;

impl Generator {
    pub(super) fn index_into(&mut self, pointer: &Pointer, depth: u8) -> Expr {
        let index = self.expr(depth);
        match pointer.len {
            Some(len) => self.clamp_index(index, len),
            None => index,
        }
    }

    pub(super) fn place(&mut self, usage: Use, depth: u8) -> Option<Place> {
        let pointer = self.pointer(usage, depth)?;
        let index = self.index_into(&pointer, depth);
        Some(self.element(pointer, index))
    }

    /// One of the ways to spell `pointer[index]`.
    pub(super) fn element(&mut self, pointer: Pointer, index: Expr) -> Place {
        let line = self.current_line();
        match self.rng.u8(..10) {
            0 => pointer.plus(index).deref(line),
            1 => Place {
                text: format!("({index})[{pointer}]"),
                ..pointer.index(index, line)
            },
            2 => {
                let far = Expr::int(self.pick(&[1, 1000, 1 << 30]));
                pointer
                    .plus(far.clone())
                    .index(index.cast(Int::LONG).binary("-", far), line)
            }
            _ => pointer.index(index, line),
        }
    }

    pub(super) fn read(&mut self) -> Option<Stmt> {
        let depth = self.rng.u8(..3);
        let place = self.place(Use::Read, depth)?;
        Some(self.add_to_checksum(place.load()))
    }

    pub(super) fn write(&mut self) -> Option<Stmt> {
        let (usage, depth) = (
            self.pick(&[Use::Write, Use::Write, Use::Both]),
            self.rng.u8(..3),
        );
        let place = self.place(usage, depth)?;
        Some(self.use_place(&place, usage))
    }

    /// Does to `place` what `usage` allows.
    pub(super) fn use_place(&mut self, place: &Place, usage: Use) -> Stmt {
        let value = self.expr(1);
        let expr = match (usage, self.rng.u8(..4)) {
            (Use::Read, _) | (Use::Both, 0) => return self.add_to_checksum(place.load()),
            (Use::Atomic, _) => return self.atomic_on(place.clone()),
            (Use::Both, 1) => place.update(self.pick(&["+", "^", "|", "*"]), value),
            (Use::Both, 2) => place.step("+", self.rng.bool()),
            _ => place.assign(value),
        };
        if self.chance(25) {
            self.add_to_checksum(expr)
        } else {
            self.effect(expr)
        }
    }

    pub(super) fn atomic(&mut self) -> Option<Stmt> {
        let place = self.place(Use::Atomic, 1)?;
        Some(self.atomic_on(place))
    }

    /// All of these commute, so the order of work-items does not show.
    fn atomic_on(&mut self, place: Place) -> Stmt {
        let Place {
            text,
            ty,
            address,
            line,
        } = place;
        let (name, sign) = self.pick(&[("add", 1), ("sub", -1), ("inc", 1), ("dec", -1)]);
        let amount = if matches!(name, "add" | "sub") {
            let amount = self.expr(1).cast(ty);
            self.line(format!("atomic_{name}(&{text}, {amount});"));
            amount
        } else {
            self.line(format!("atomic_{name}(&{text});"));
            Expr::int(1)
        };
        action(move |machine| {
            let (at, amount) = (address(machine), (amount.eval)(machine));
            machine.add_atomically(line, &at, ty, sign * amount);
        })
    }

    pub(super) fn new_variable(&mut self) -> Stmt {
        let (ty, value) = (self.int_type(), self.any_expr());
        let (variable, init) = self.declare("x", ty, value);
        self.scope.values.push(variable.load());
        self.scope.assignable.push(variable);
        init
    }

    /// Changes a variable by name or through a pointer. It may be a loop's counter, or one that a guard has tested.
    pub(super) fn change_variable(&mut self) -> Option<Stmt> {
        let mut variable = self.pick_recent(&self.scope.assignable.clone())?;
        match self.rng.u8(..5) {
            0 => {
                let alias = self.create_name("alias");
                self.line(format!("{} *{alias} = &{};", variable.ty, variable.text));
                variable.text = format!("*{alias}");
            }
            1 => {
                let low = Place {
                    text: format!("*(uchar *)&{}", variable.text),
                    ty: Int::UCHAR,
                    ..variable
                };
                return Some(self.use_place(&low, Use::Both));
            }
            2 if variable.ty == Int::INT => return Some(self.add_to_checksum(next(&variable))),
            _ => {}
        }
        let change = match self.rng.u8(..4) {
            0 => variable.assign(self.expr(1)),
            1 => variable.step(self.pick(&["+", "+", "-"]), self.rng.bool()),
            _ => variable.update(
                self.pick(&["+", "+", "*", "<<", ">>", "/", "%", "|"]),
                self.constant(1..4),
            ),
        };
        Some(self.effect(change))
    }

    /// An access whose index has an effect, which must happen exactly once.
    pub(super) fn effect_in_operand(&mut self) -> Option<Stmt> {
        let usage = self.pick(&[Use::Read, Use::Write, Use::Both, Use::Atomic]);
        let pointer = self.pointer(usage, 0)?;
        let start = self.expr(0).binary("&", Expr::int(3));
        let (cursor, init) = self.declare("k", Int::INT, start);
        let mut index = match self.rng.u8(..6) {
            0 => next(&cursor),
            1 => cursor.update("+", self.bound()),
            2 => self
                .condition(0)
                .choose(cursor.step("+", true), Expr::int(0)),
            3 => cursor.step("+", true).then(cursor.load()),
            4 => cursor
                .step("+", false)
                .with_text(format!("({{ {0}++; {0}; }})", cursor.text)),
            _ => cursor.step("+", self.rng.bool()),
        };
        if let Some(len) = pointer.len {
            index = self.clamp_index(index, len);
        }
        let place = self.element(pointer, index);
        let stmts = vec![
            init,
            self.use_place(&place, usage),
            self.add_to_checksum(cursor.load()),
        ];
        self.scope.values.push(cursor.load());
        Some(sequence(stmts))
    }
}

/// A call of the prelude's `next`.
fn next(variable: &Place) -> Expr {
    variable
        .step("+", true)
        .with_text(format!("next(&{})", variable.text))
}
