//! Arrays, structs, unions and vectors.

use super::Generator;
use super::term::{Expr, Place, Pointer, Stmt, Use, action, sequence};
use crate::model::{Int, Space};

impl Generator {
    /// Writes `values` to the first elements of a private object, and zeros to the rest.
    fn initialize(array: &Pointer, values: Vec<Expr>) -> Stmt {
        let padded = values.into_iter().chain(std::iter::repeat(Expr::int(0)));
        let stores = padded.zip(0..array.len.unwrap()).map(|(value, at)| {
            array
                .clone()
                .index(Expr::int(at), 0)
                .assign(value)
                .discard()
        });
        sequence(stores.collect())
    }

    /// A table at program scope, and the step that gives the model its values.
    pub(super) fn constant_table(&mut self) -> (Pointer, Stmt) {
        let (element, len) = (self.int_type(), self.rng.i128(2..6));
        let values: Vec<_> = (0..self.rng.i128(len - 1..=len))
            .map(|_| self.constant(0..12))
            .collect();
        self.line(format!(
            "constant {element} steps[{len}] = {{ {} }};",
            list(&values)
        ));
        let table = self.object("steps", Space::Constant, element, Some(len));
        let (fill, start) = (Self::initialize(&table, values), table.eval.clone());
        let fill = action(move |machine| {
            let at = start(machine);
            machine.release(&at, len * element.bytes);
            fill(machine);
            machine.release(&at, len * element.bytes);
        });
        (table, fill)
    }

    /// Two integers in a struct or a vector, whose parts the prover follows as it does variables.
    pub(super) fn pair(&mut self) -> Stmt {
        let (name, values) = (
            self.create_name("pair"),
            vec![self.expr(1).cast(Int::INT), self.expr(1).cast(Int::INT)],
        );
        let is_vector = self.chance(70);
        self.line(if is_vector {
            format!("int2 {name} = (int2)({});", list(&values))
        } else {
            format!("struct {{ int x, y; }} {name} = {{ {} }};", list(&values))
        });
        let pair = self.object(&name, Space::Private, Int::INT, Some(2));
        let parts = [(0, 'x'), (1, 'y')].map(|(at, part)| Place {
            text: format!("{name}.{part}"),
            ..pair.clone().index(Expr::int(at), 0)
        });
        let mut stmts = vec![Self::initialize(&pair, values)];
        if is_vector {
            let (op, by) = (
                self.pick(&["+", "+", "-", "*", "/", "%", ">>", "&"]),
                self.expr(0).cast(Int::INT),
            );
            self.line(format!("{name} = max({name}.yx {op} {by}, {name} & 1);"));
            let lanes = [(1, 0), (0, 1)].map(|(other, own)| {
                let operands = [
                    parts[other].load().binary(op, by.clone()),
                    parts[own].load().binary("&", Expr::int(1)),
                ];
                Expr::call("max", Int::INT, operands, |[a, b]| Some(a.max(b)))
            });
            stmts.push(assign_at_once(parts.clone(), lanes));
        }
        self.scope.values.extend(parts.iter().map(Place::load));
        // A lane has no address.
        self.scope
            .assignable
            .extend(parts.into_iter().filter(|_| !is_vector));
        stmts.extend(self.read());
        sequence(stmts)
    }

    pub(super) fn array(&mut self) -> Stmt {
        let (name, element) = (
            self.create_name("array"),
            if self.rng.bool() {
                Int::INT
            } else {
                self.int_type()
            },
        );
        let (rows, columns) = (self.pick(&[1, 1, 2, 3]), self.rng.i128(2..9));
        let array = self.object(&name, Space::Private, element, Some(rows * columns));
        let shape = if rows == 1 {
            format!("[{columns}]")
        } else {
            format!("[{rows}][{columns}]")
        };
        let init = if self.chance(25) {
            self.line(format!("{element} {name}{shape};"));
            let object = self.objects.len() - 1;
            action(move |machine| machine.declare(object))
        } else {
            let values: Vec<_> = (0..self.rng.i128(1..=(rows * columns).min(6)))
                .map(|_| self.expr(0))
                .collect();
            self.line(format!(
                "{element} {name}{shape} = {{ {} }};",
                list(&values)
            ));
            Self::initialize(&array, values)
        };
        let seen = if rows == 1 {
            array
        } else {
            self.row(array, rows, columns)
        };
        self.scope.pointers.push(seen);
        sequence(vec![init, self.use_newest()])
    }

    /// A row of a two-dimensional array, or now and then all its elements.
    pub(super) fn row(&mut self, array: Pointer, rows: i128, columns: i128) -> Pointer {
        if self.chance(20) {
            return array
                .clone()
                .with_text(format!("(({} *){array})", array.pointee()));
        }
        let row = self.expr(0);
        let (row, element) = (self.clamp_index(row, rows), array.element);
        let text = format!("{array}[{row}]");
        array
            .strided(row, columns * element.bytes)
            .part(text, 0, element, columns)
    }

    /// A private union, or a private copy of an `Item`.
    pub(super) fn record(&mut self) -> Option<Stmt> {
        let name = self.create_name("record");
        if self.rng.bool() {
            let word = self.expr(1);
            self.line(format!(
                "union {{ uint word; uchar bytes[4]; }} {name} = {{ {word} }};"
            ));
            let whole = self.object(&name, Space::Private, Int::UINT, Some(1));
            let word_place = Place {
                text: format!("{name}.word"),
                ..whole.clone().deref(0)
            };
            self.scope.pointers.push(
                whole
                    .clone()
                    .part(format!("{name}.bytes"), 0, Int::UCHAR, 4),
            );
            return Some(sequence(vec![
                Self::initialize(&whole, vec![word]),
                self.use_newest(),
                self.add_to_checksum(word_place.load()),
            ]));
        }
        let (items, index, line) = (self.scope.items.clone()?, self.expr(1), self.current_line());
        self.line(format!("Item {name} = {items}[{index}];"));
        let copy = self.object(&name, Space::Private, Int::UCHAR, Some(16));
        let init = transfer(
            copy.clone(),
            Pointer {
                element: Int::UCHAR,
                ..items.strided(index, 16)
            },
            16,
            line,
        );
        let member = self.member(copy, &format!("{name}."));
        self.scope.pointers.push(member);
        Some(sequence(vec![init, self.use_newest()]))
    }

    /// Memory for a whole vector, as a `vload` or `vstore` or as a cast spells it.
    fn vector_memory(&mut self, usage: Use, lanes: i128) -> Option<(Pointer, Expr, bool)> {
        let base = self.lanes_pointer(usage, lanes)?;
        let index = self.index_into(
            &Pointer {
                len: base.len.map(|len| len / lanes),
                ..base.clone()
            },
            1,
        );
        let base = if base.len.is_none() && self.chance(30) {
            base.plus(self.expr(0))
        } else {
            base
        };
        Some((base, index, lanes != 3 && self.chance(40)))
    }

    pub(super) fn vector(&mut self) -> Option<Stmt> {
        let (name, lanes) = (self.create_name("v"), self.pick(&[2, 3, 4, 4, 8]));
        let (base, index, is_cast) = self.vector_memory(Use::Read, lanes)?;
        let line = self.current_line();
        self.line(if is_cast {
            format!(
                "int{lanes} {name} = (({} *){base})[{index}];",
                base.qualify(&format!("int{lanes}"))
            )
        } else {
            format!("int{lanes} {name} = vload{lanes}({index}, {base});")
        });
        let vector = self.object(&name, Space::Private, Int::INT, Some(lanes));
        let mut stmts = vec![transfer(
            vector.clone(),
            base.strided(index, 4 * lanes),
            lanes,
            line,
        )];
        if is_cast {
            stmts.push(action(|machine| machine.outcome.relies_on_clkern = true));
        }
        let lane = |at| Place {
            text: format!("{name}.s{at}"),
            ..vector.clone().index(Expr::int(at), 0)
        };
        if self.rng.bool() {
            let last = lanes - 1;
            self.line(format!("{name}.s0{last} = {name}.s{last}0;"));
            stmts.push(assign_at_once(
                [lane(0), lane(last)],
                [lane(last).load(), lane(0).load()],
            ));
        }
        let index = self.index_into(&vector, 1);
        stmts.push(self.use_place(&vector.clone().index(index, self.current_line()), Use::Both));
        let some_lane = lane(self.rng.i128(0..lanes));
        stmts.push(self.add_to_checksum(some_lane.load()));
        self.scope.values.push(some_lane.load());
        Some(sequence(stmts))
    }

    pub(super) fn vector_store(&mut self) -> Option<Stmt> {
        let (name, lanes) = (self.create_name("v"), self.pick(&[2, 3, 4]));
        let (base, index, is_cast) = self.vector_memory(Use::Write, lanes)?;
        let values: Vec<_> = (0..lanes).map(|_| self.expr(0).cast(Int::INT)).collect();
        let (value, line) = (
            format!("(int{lanes})({})", list(&values)),
            self.current_line(),
        );
        self.line(if is_cast {
            format!(
                "*(({} *){base} + {index}) = {value};",
                base.qualify(&format!("int{lanes}"))
            )
        } else {
            format!("vstore{lanes}({value}, {index}, {base});")
        });
        let vector = self.object(&name, Space::Private, Int::INT, Some(lanes));
        let note = action(move |machine| {
            machine.outcome.relies_on_clkern |= is_cast;
            machine.outcome.has_wide_writes = true;
        });
        Some(sequence(vec![
            Self::initialize(&vector, values),
            transfer(base.strided(index, 4 * lanes), vector, lanes, line),
            note,
        ]))
    }
}

fn assign_at_once(places: [Place; 2], values: [Expr; 2]) -> Stmt {
    action(move |machine| {
        let values = values
            .each_ref()
            .map(|value| Expr::int((value.eval)(machine)));
        for (place, value) in places.iter().zip(values) {
            place.assign(value).discard()(machine);
        }
    })
}

fn transfer(to: Pointer, from: Pointer, len: i128, line: u32) -> Stmt {
    action(move |machine| {
        let (target, source, ty) = ((to.eval)(machine), (from.eval)(machine), from.element);
        for offset in (0..len).map(|at| at * ty.bytes) {
            let value = machine.load(line, &source.plus(offset), ty);
            machine.store(line, &target.plus(offset), ty, value);
        }
    })
}

fn list(values: &[Expr]) -> String {
    values
        .iter()
        .map(Expr::to_string)
        .collect::<Vec<_>>()
        .join(", ")
}
