//! Source fragments, each with its semantics.

use std::fmt;
use std::rc::Rc;

use crate::model::{Address, Flow, Int, Machine, Run, Space, operate, operator_types};

pub type Stmt = Run<Flow>;

/// A statement that always goes on to the next.
pub fn action(effect: impl Fn(&mut Machine) + 'static) -> Stmt {
    Rc::new(move |machine| {
        effect(machine);
        Flow::Next
    })
}

pub fn sequence(stmts: Vec<Stmt>) -> Stmt {
    Rc::new(move |machine| {
        stmts
            .iter()
            .map(|stmt| stmt(machine))
            .find(|flow| *flow != Flow::Next)
            .unwrap_or(Flow::Next)
    })
}

/// An integer expression. Its text binds as tightly as a unary operator.
#[derive(Clone)]
pub struct Expr {
    pub text: String,
    pub ty: Int,
    pub eval: Run<i128>,
}

impl Expr {
    pub fn new(text: String, ty: Int, eval: impl Fn(&mut Machine) -> i128 + 'static) -> Self {
        Self {
            text,
            ty,
            eval: Rc::new(move |machine| ty.wrap(eval(machine))),
        }
    }

    pub fn int(value: i128) -> Self {
        Self::new(value.to_string(), Int::INT, move |_| value)
    }

    pub fn with_text(self, text: String) -> Self {
        Self { text, ..self }
    }

    pub fn cast(self, ty: Int) -> Self {
        if ty == self.ty {
            return self;
        }
        Self::new(format!("({ty}){self}"), ty, move |machine| {
            (self.eval)(machine)
        })
    }

    pub fn binary(self, op: &'static str, right: Self) -> Self {
        let text = format!("({self} {op} {right})");
        if let "&&" | "||" = op {
            let decides = op == "||";
            return Self::new(text, Int::INT, move |machine| {
                (if self.holds(machine) == decides {
                    decides
                } else {
                    right.holds(machine)
                })
                .into()
            });
        }
        let (within, result) = operator_types(op, self.ty, right.ty);
        Self::new(text, result, move |machine| {
            let (left, right) = ((self.eval)(machine), (right.eval)(machine));
            operate(machine, op, within, left, right)
        })
    }

    /// The comma operator.
    pub fn then(self, next: Self) -> Self {
        Self::new(format!("({self}, {next})"), next.ty, move |machine| {
            (self.eval)(machine);
            (next.eval)(machine)
        })
    }

    pub fn negated(self) -> Self {
        let text = format!("!{self}");
        self.binary("==", Self::int(0)).with_text(text)
    }

    pub fn choose(self, then: Self, otherwise: Self) -> Self {
        Self::new(
            format!("({self} ? {then} : {otherwise})"),
            then.ty.common(otherwise.ty),
            move |machine| {
                (if self.holds(machine) {
                    &then
                } else {
                    &otherwise
                }
                .eval)(machine)
            },
        )
    }

    /// A built-in function whose arguments and result are all of type `ty`. `None` is an unspecified result.
    pub fn call<const N: usize>(
        name: &str,
        ty: Int,
        args: [Self; N],
        semantics: impl Fn([i128; N]) -> Option<i128> + 'static,
    ) -> Self {
        let args = args.map(|arg| arg.cast(ty));
        let text = format!(
            "{name}({})",
            args.each_ref().map(|arg| arg.text.as_str()).join(", ")
        );
        Self::new(text, ty, move |machine| {
            semantics(args.each_ref().map(|arg| (arg.eval)(machine)))
                .unwrap_or_else(|| machine.unspecified())
        })
    }

    pub fn holds(&self, machine: &mut Machine) -> bool {
        (self.eval)(machine) != 0
    }

    /// Evaluates it for its effects.
    pub fn discard(self) -> Stmt {
        action(move |machine| _ = (self.eval)(machine))
    }
}

/// An integer that has an address.
#[derive(Clone)]
pub struct Place {
    pub text: String,
    pub ty: Int,
    pub address: Run<Address>,
    /// The line of the access; 0 for a variable, which cannot be out of range.
    pub line: u32,
}

impl Place {
    pub fn load(&self) -> Expr {
        let Self {
            text,
            ty,
            address,
            line,
        } = self.clone();
        Expr::new(text, ty, move |machine| {
            let at = address(machine);
            machine.load(line, &at, ty)
        })
    }

    pub fn assign(&self, value: Expr) -> Expr {
        let Self {
            text,
            ty,
            address,
            line,
        } = self.clone();
        Expr::new(format!("({text} = {value})"), ty, move |machine| {
            let (at, value) = (address(machine), (value.eval)(machine));
            machine.store(line, &at, ty, value);
            value
        })
    }

    pub fn update(&self, op: &'static str, value: Expr) -> Expr {
        let Self {
            text,
            ty,
            address,
            line,
        } = self.clone();
        let (within, _) = operator_types(op, ty, value.ty);
        Expr::new(format!("({text} {op}= {value})"), ty, move |machine| {
            let (at, value) = (address(machine), (value.eval)(machine));
            let old = machine.load(line, &at, ty);
            let new = operate(machine, op, within, old, value);
            machine.store(line, &at, ty, new);
            new
        })
    }

    /// `++` or `--`, by `op`.
    pub fn step(&self, op: &'static str, postfix: bool) -> Expr {
        let update = self.update(op, Expr::int(1));
        if !postfix {
            return update.with_text(format!("({op}{op}{})", self.text));
        }
        let undo = if op == "+" { -1 } else { 1 };
        Expr::new(
            format!("({}){op}{op}", self.text),
            self.ty,
            move |machine| (update.eval)(machine) + undo,
        )
    }
}

/// What the generator does with some memory. Keeping these apart makes races rare.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Read,
    Write,
    Both,
    Atomic,
}

/// A pointer or an array of integers. Its text binds as tightly as a postfix operator.
#[derive(Clone)]
pub struct Pointer {
    pub text: String,
    pub element: Int,
    pub space: Space,
    pub usage: Use,
    /// How many elements it is likely to have, where the source says so.
    pub len: Option<i128>,
    pub eval: Run<Address>,
}

impl Pointer {
    pub fn with_text(self, text: String) -> Self {
        Self { text, ..self }
    }

    /// The type of what it points to, with qualifiers.
    pub fn pointee(&self) -> String {
        self.qualify(&self.element.to_string())
    }

    pub fn qualify(&self, ty: &str) -> String {
        let constness = if self.usage == Use::Read {
            " const"
        } else {
            ""
        };
        format!("{}{constness} {ty}", self.space.keyword())
    }

    /// Moves it by `index` steps of `stride` bytes, keeping its text.
    pub fn strided(self, index: Expr, stride: i128) -> Self {
        let base = self.eval;
        let eval = Rc::new(move |machine: &mut Machine| {
            base(machine).plus(Int::LONG.wrap((index.eval)(machine)) * stride)
        });
        Self { eval, ..self }
    }

    pub fn plus(self, index: Expr) -> Self {
        let (text, stride) = (format!("({self} + {index})"), self.element.bytes);
        self.strided(index, stride).with_text(text)
    }

    pub fn minus(self, index: Expr) -> Self {
        let (text, stride) = (format!("({self} - {index})"), self.element.bytes);
        self.strided(index, -stride).with_text(text)
    }

    /// The member or row of `len` elements that starts `offset` bytes on.
    pub fn part(self, text: String, offset: i128, element: Int, len: i128) -> Self {
        let base = self.eval;
        let eval = Rc::new(move |machine: &mut Machine| {
            base(machine)
                .plus(offset)
                .with_subobject_bounds(len * element.bytes)
        });
        Self {
            text,
            element,
            len: Some(len),
            eval,
            ..self
        }
    }

    pub fn deref(self, line: u32) -> Place {
        Place {
            text: format!("*{self}"),
            ty: self.element,
            address: self.eval,
            line,
        }
    }

    pub fn index(self, index: Expr, line: u32) -> Place {
        Place {
            text: format!("{self}[{index}]"),
            ..self.plus(index).deref(line)
        }
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl fmt::Display for Pointer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
