//! Pointers in every shape.

use std::rc::Rc;

use super::Generator;
use super::term::{Expr, Place, Pointer, Stmt, Use, action, sequence};
use crate::model::{Int, Machine};

impl Generator {
    /// A pointer that is in scope, or one made from such.
    pub(super) fn pointer(&mut self, usage: Use, depth: u8) -> Option<Pointer> {
        if usage == Use::Read
            && depth > 0
            && self.chance(12)
            && let Some(items) = self.scope.items.clone()
        {
            let index = self.expr(depth - 1);
            let text = if self.rng.bool() {
                format!("{items}[{index}].")
            } else {
                format!("({items} + {index})->")
            };
            return Some(self.member(items.strided(index, 16), &text));
        }
        let base = self.named_pointer(|pointer| {
            pointer.usage == usage || pointer.usage == Use::Both && usage != Use::Atomic
        })?;
        Some(if depth > 0 && self.chance(30) {
            self.derive(base, depth - 1)
        } else {
            base
        })
    }

    pub(super) fn named_pointer(&mut self, fits: impl Fn(&Pointer) -> bool) -> Option<Pointer> {
        let fitting: Vec<_> = self
            .scope
            .pointers
            .iter()
            .filter(|pointer| fits(pointer))
            .cloned()
            .collect();
        self.pick_recent(&fitting)
    }

    /// A pointer of the same type, perhaps into another object.
    pub(super) fn sibling(&mut self, of: &Pointer) -> Pointer {
        self.named_pointer(|other| {
            (other.space, other.element, other.usage) == (of.space, of.element, of.usage)
        })
        .unwrap_or(of.clone())
    }

    pub(super) fn derive(&mut self, base: Pointer, depth: u8) -> Pointer {
        let offset = match base.len {
            Some(len) => self.constant(0..len.min(2)),
            None => self.expr(depth),
        };
        let shorter = Pointer {
            len: base.len.map(|len| (len - 1).max(1)),
            ..base.clone()
        };
        match self.rng.u8(..9) {
            0..2 => shorter.plus(offset),
            2 => shorter
                .plus(offset.clone())
                .with_text(format!("(&{base}[{offset}])")),
            3 => shorter
                .plus(offset.clone())
                .with_text(format!("({offset} + {base})")),
            4 => {
                let away = self.expr(depth);
                base.minus(away.clone()).plus(away)
            }
            5 => base.clone().with_text(format!(
                "(({} *)({} *){base})",
                base.pointee(),
                base.qualify("void")
            )),
            6 if base.usage != Use::Atomic => {
                let element = self.pick(&[
                    Int::UCHAR,
                    Int::CHAR,
                    Int::SHORT,
                    Int::UINT,
                    Int::INT,
                    Int::LONG,
                ]);
                let len = base
                    .len
                    .map(|len| (len * base.element.bytes / element.bytes).max(1));
                let text = format!("(({} *){base})", base.qualify(&element.to_string()));
                let (may_misalign, address) = (element.bytes > base.element.bytes, base.eval);
                let eval = Rc::new(move |machine: &mut Machine| {
                    machine.outcome.relies_on_clkern |= may_misalign;
                    address(machine)
                });
                Pointer {
                    text,
                    element,
                    len,
                    eval,
                    ..base
                }
            }
            _ => {
                let (condition, other) = (self.condition(depth), self.sibling(&base));
                let is_input = base.pointee() == "global const int" && self.rng.bool();
                let text = if is_input {
                    format!("either({condition}, {base}, {other})")
                } else {
                    format!("({condition} ? {base} : {other})")
                };
                let (len, first) = (shortest(&base, &other), base.eval);
                let eval = Rc::new(move |machine: &mut Machine| {
                    if condition.holds(machine) {
                        first(machine)
                    } else {
                        (other.eval)(machine)
                    }
                });
                Pointer {
                    text,
                    len,
                    eval,
                    ..base
                }
            }
        }
    }

    /// A variable that can hold pointers like `like`, with its slot.
    pub(super) fn pointer_variable(&mut self, text: String, like: &Pointer) -> (usize, Pointer) {
        self.names += 1;
        let slot = self.names;
        (
            slot,
            Pointer {
                text,
                eval: Rc::new(move |machine| machine.item().pointers[&slot].clone()),
                ..like.clone()
            },
        )
    }

    /// Keeps a pointer in a variable, a struct or an array.
    pub(super) fn new_pointer(&mut self) -> Option<Stmt> {
        let base = self.named_pointer(|_| true)?;
        let value = if self.chance(80) {
            self.derive(base, 1)
        } else {
            base
        };
        let (name, pointee) = (self.create_name("p"), value.pointee());
        let (declaration, text) = match self.rng.u8(..8) {
            0 => (
                format!("struct {{ int tag; {pointee} *at; }} {name} = {{ 1, {value} }};"),
                format!("{name}.at"),
            ),
            1 => (
                format!(
                    "struct {name}_t {{ {pointee} *at; }} {name}_old, {name}; {name}_old.at = {value}; {name} = {name}_old;"
                ),
                format!("(&{name})->at"),
            ),
            2 => (
                format!("{pointee} *{name}_at = {value}; {pointee} **{name} = &{name}_at;"),
                format!("(*{name})"),
            ),
            3 => return Some(self.pointer_array(name, value)),
            _ => (format!("{pointee} *{name} = {value};"), name),
        };
        self.line(declaration);
        let (slot, variable) = self.pointer_variable(text, &value);
        self.scope.pointers.push(variable.clone());
        self.scope.movable.push((slot, variable));
        Some(sequence(vec![assign(slot, value), self.use_newest()]))
    }

    fn pointer_array(&mut self, name: String, first: Pointer) -> Stmt {
        let second = self.sibling(&first);
        self.line(format!(
            "{} *{name}[2] = {{ {first}, {second} }};",
            first.pointee()
        ));
        let [(first_slot, even), (second_slot, odd)] =
            [&first, &second].map(|like| self.pointer_variable(String::new(), like));
        let choice = self.expr(0).binary("&", Expr::int(1));
        let text = format!("{name}[{choice}]");
        let eval = Rc::new(move |machine: &mut Machine| {
            (if choice.holds(machine) { &odd } else { &even }.eval)(machine)
        });
        self.scope.pointers.push(Pointer {
            text,
            eval,
            len: shortest(&first, &second),
            ..first.clone()
        });
        sequence(vec![
            assign(first_slot, first),
            assign(second_slot, second),
            self.use_newest(),
        ])
    }

    pub(super) fn use_newest(&mut self) -> Stmt {
        let pointer = self.scope.pointers.last().unwrap().clone();
        let (usage, index) = (pointer.usage, self.index_into(&pointer, 1));
        let place = self.element(pointer, index);
        self.use_place(&place, usage)
    }

    pub(super) fn move_pointer(&mut self) -> Option<Stmt> {
        let (slot, pointer) = self.pick_recent(&self.scope.movable.clone())?;
        if pointer.len.is_some() && self.off_by_one_percent == 0 {
            return None;
        }
        let step = self.expr(0);
        let (text, value) = match self.rng.u8(..6) {
            0 => {
                let other = self.sibling(&pointer);
                (format!("{pointer} = {other};"), other)
            }
            1 => (format!("++{pointer};"), pointer.plus(Expr::int(1))),
            2 if pointer.pointee() == "global const int" => (
                format!("advance(&{pointer}, {step});"),
                pointer.plus(step.cast(Int::INT)),
            ),
            3 => {
                let (old, line) = (pointer.eval.clone(), self.current_line());
                let moved = assign(slot, pointer.clone().plus(Expr::int(1)));
                let eval = Rc::new(move |machine: &mut Machine| (old(machine), moved(machine)).0);
                let usage = pointer.usage;
                let place = Pointer {
                    text: format!("{pointer}++"),
                    eval,
                    ..pointer
                }
                .deref(line);
                // The pointer changes, so nothing else in the statement may use it.
                return Some(self.scoped(|this| {
                    this.scope.pointers.clear();
                    this.use_place(
                        &Place {
                            text: format!("({})", place.text),
                            ..place
                        },
                        usage,
                    )
                }));
            }
            _ => (format!("{pointer} += {step};"), pointer.plus(step)),
        };
        self.line(text);
        Some(assign(slot, value))
    }

    /// An array member of the `Item` at `item`, whose spelling ends in `.` or `->`.
    pub(super) fn member(&mut self, item: Pointer, spelling: &str) -> Pointer {
        match self.rng.u8(..3) {
            0 => item.part(format!("(&{spelling}key)"), 0, Int::INT, 1),
            1 => item.part(format!("{spelling}parts"), 4, Int::SHORT, 4),
            _ => item.part(format!("{spelling}tags"), 12, Int::UCHAR, 4),
        }
    }

    /// A pointer to vectors' worth of `int` in memory that `usage` fits.
    pub(super) fn lanes_pointer(&mut self, usage: Use, lanes: i128) -> Option<Pointer> {
        self.named_pointer(|pointer| {
            (pointer.usage == usage || pointer.usage == Use::Both)
                && pointer.element == Int::INT
                && pointer.len.is_none_or(|len| len >= lanes)
        })
    }
}

pub(super) fn assign(slot: usize, value: Pointer) -> Stmt {
    action(move |machine| {
        let address = (value.eval)(machine);
        machine.item().pointers.insert(slot, address);
    })
}

fn shortest(first: &Pointer, second: &Pointer) -> Option<i128> {
    first.len.into_iter().chain(second.len).min()
}
