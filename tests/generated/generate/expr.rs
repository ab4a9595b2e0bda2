//! Integer expressions. Most stay small and positive, so that they can be indexes.

use super::Generator;
use super::term::{Expr, Use};
use crate::model::{Int, LaunchConfig};

impl Generator {
    pub(super) fn int_type(&mut self) -> Int {
        let common = [Int::INT, Int::INT, Int::UINT, Int::ULONG, Int::LONG];
        let narrow = [Int::CHAR, Int::UCHAR, Int::SHORT, Int::USHORT];
        if self.chance(75) {
            self.pick(&common)
        } else {
            self.pick(&narrow)
        }
    }

    pub(super) fn constant(&mut self, range: std::ops::Range<i128>) -> Expr {
        let value = self.rng.i128(range);
        let (suffix, ty) = if self.chance(85) {
            ("", Int::INT)
        } else {
            self.pick(&[("u", Int::UINT), ("L", Int::LONG)])
        };
        Expr::new(format!("{value}{suffix}"), ty, move |_| value)
    }

    pub(super) fn query(name: &'static str, axis: usize) -> Expr {
        Expr::new(format!("get_{name}({axis})"), Int::ULONG, move |machine| {
            let LaunchConfig { global, local, .. } = machine.config;
            let (id, size, group) = (machine.item().global_id[axis], global[axis], local[axis]);
            i128::from(match name {
                "global_id" => id,
                "global_size" => size,
                "local_id" => id % group,
                "local_size" => group,
                "group_id" => id / group,
                _ => size / group,
            })
        })
    }

    fn leaf(&mut self) -> Expr {
        let queries: &[_] = match (self.scope.is_uniform, self.group) {
            (true, _) => &["group_id", "local_size", "num_groups"],
            (_, None) => &["global_id", "global_id", "global_id", "global_size"],
            _ => &[
                "global_id",
                "local_id",
                "local_id",
                "local_id",
                "local_size",
                "group_id",
                "num_groups",
            ],
        };
        match self.rng.u8(..10) {
            0..2 => self.constant(0..8),
            2..5 => Self::query(self.pick(queries), self.pick(&[0, 0, 0, 1])),
            _ if self.scope.is_uniform => self.bound(),
            _ => self.pick_recent(&self.scope.values.clone()).unwrap(),
        }
    }

    /// A value that is small in every launch, and the same in the whole group.
    pub(super) fn bound(&mut self) -> Expr {
        if self.scope.bounds.is_empty() || self.chance(30) {
            self.constant(1..7)
        } else {
            self.pick(&self.scope.bounds.clone())
        }
    }

    pub(super) fn any_expr(&mut self) -> Expr {
        let depth = self.pick(&[0, 1, 1, 2, 2, 3]);
        self.expr(depth)
    }

    pub(super) fn expr(&mut self, depth: u8) -> Expr {
        if depth == 0 {
            return self.leaf();
        }
        let left = self.expr(depth - 1);
        let right_depth = self.rng.u8(..depth);
        let right = self.expr(right_depth);
        match self.rng.u8(..27) {
            0..5 => left.binary("+", right),
            5..7 => left.binary("*", self.bound()).binary("+", right),
            7 => left.binary(self.pick(&["*", "&", "|", "^"]), right),
            8 if self.off_by_one_percent > 0 => {
                left.binary(self.pick(&["-", "-", "/", "%", "<<", ">>"]), right)
            }
            8..10 => left
                .binary("+", self.constant(3..20))
                .binary("-", right.binary("&", Expr::int(3))),
            10..13 => left.binary(self.pick(&["/", "%", "&", "+"]), self.constant(1..9)),
            13 => left.binary(
                self.pick(&["<<", ">>"]),
                Expr::int(self.pick(&[1, 1, 2, 3, 33])),
            ),
            14 => left.binary(self.pick(&["/", "%"]), self.bound()),
            15..17 => left.cast(self.int_type()),
            17 => self.wrapping(left, right),
            18..20 => self.condition(depth - 1).choose(left, right),
            20 => self.condition(depth - 1),
            21..24 => self.builtin(left, right),
            24 => left.binary("&", self.mask()),
            _ => self.loaded(depth - 1).unwrap_or(left),
        }
    }

    /// All the bits below one, or all from one on, if a bound happens to be a power of two.
    fn mask(&mut self) -> Expr {
        let size = self.bound().cast(self.int_type());
        if self.rng.bool() {
            size.binary("-", Expr::int(1))
        } else {
            Expr::int(0).binary("-", size)
        }
    }

    /// A test of two lanes at once, by `any`, `all` or `select`. Only the top bit of a lane counts.
    fn lanes_condition(&mut self) -> Expr {
        let ty = self.pick(&[Int::INT, Int::INT, Int::UINT, Int::CHAR]);
        let ([a, b], end) = ([0; 2].map(|_| self.leaf().cast(ty)), self.bound().cast(ty));
        let op = self.pick(&["<", "<", ">=", "==", "-"]);
        let signed = Int::new(ty.bytes, true);
        let vector = format!("as_{signed}2(({ty}2)({a}, {b}) {op} ({ty}2)({end}))");
        let [a, b] = [a, b].map(|lane| match lane.binary(op, end.clone()) {
            difference if op == "-" => difference.cast(signed).binary("<", Expr::int(0)),
            truth => truth,
        });
        match self.rng.u8(..3) {
            0 => a.binary("|", b).with_text(format!("any({vector})")),
            1 => a.binary("&", b).with_text(format!("all({vector})")),
            _ => a
                .binary("*", Expr::int(0))
                .binary("+", b)
                .with_text(format!(
                    "(int)select(({signed}2)(0), ({signed}2)(1), {vector}).y"
                )),
        }
    }

    /// An expression that passes the end of a type on the way to its value.
    fn wrapping(&mut self, left: Expr, right: Expr) -> Expr {
        let ty = self.int_type();
        let near_end = ty.max() - self.rng.i128(0..6);
        let near_end = Expr::new(format!("({ty}){near_end}UL"), ty, move |_| near_end);
        match self.rng.u8(..5) {
            0 => left.binary("+", near_end).cast(ty),
            1 => left
                .binary("+", near_end.clone())
                .cast(ty)
                .binary("-", near_end),
            2 => left
                .binary("-", right)
                .cast(ty)
                .binary(self.pick(&["%", "&", ">>"]), self.constant(3..32)),
            3 => {
                let text = format!("~{left}");
                left.binary("^", Expr::int(-1))
                    .with_text(text)
                    .binary("&", self.constant(1..32))
            }
            _ => {
                let text = format!("(- {left})");
                Expr::int(0)
                    .binary("-", left)
                    .with_text(text)
                    .binary("+", self.constant(8..32))
            }
        }
    }

    fn builtin(&mut self, left: Expr, right: Expr) -> Expr {
        let left = self
            .chance(30)
            .then(|| self.loaded(0))
            .flatten()
            .unwrap_or(left);
        let ty = if self.chance(70) {
            left.ty
        } else {
            self.int_type()
        };
        let unsigned = Int::new(ty.bytes, false);
        match self.rng.u8(..15) {
            0..3 => Expr::call("min", ty, [left, right], |[a, b]| Some(a.min(b))),
            3..5 => Expr::call("max", ty, [left, right], |[a, b]| Some(a.max(b))),
            5 => clamp(left, self.constant(0..2), right),
            6 => {
                let abs = Expr::call("abs", ty, [left.binary("-", right)], move |[a]| {
                    (-a <= ty.max()).then_some(a.abs())
                });
                Expr {
                    ty: unsigned,
                    ..abs
                }
            }
            7 => Expr::call("add_sat", ty, [left, right], move |[a, b]| {
                Some(ty.saturate(a + b))
            }),
            8 => Expr::call("sub_sat", unsigned, [left, right], |[a, b]| {
                Some((a - b).max(0))
            }),
            9 => Expr::call("hadd", Int::UINT, [left, right], |[a, b]| {
                Some((a + b) >> 1)
            }),
            10 => Expr::call(
                "mad24",
                Int::INT,
                [left, self.bound(), right],
                |[a, b, c]| (a.abs() < 1 << 23 && (a * b + c).abs() < 1 << 31).then_some(a * b + c),
            ),
            11 => Expr::call(
                "select",
                ty,
                [left, right, self.condition(0)],
                |[a, b, c]| Some(if c == 0 { a } else { b }),
            ),
            12 => Expr::call("clz", ty, [left], move |[a]| {
                Some(ty.bits() + i128::from(unsigned.wrap(a).leading_zeros()) - 128)
            }),
            13 => {
                let (ty, saturates) = (self.int_type(), self.rng.bool());
                let text = format!(
                    "convert_{ty}{}({left})",
                    if saturates { "_sat" } else { "" }
                );
                Expr::new(text, ty, move |machine| match (left.eval)(machine) {
                    value if saturates => ty.saturate(value),
                    value => value,
                })
            }
            _ => Expr::new(
                format!("(int)({left} * 1.5f)"),
                Int::INT,
                move |machine| match (left.eval)(machine) {
                    value if value.abs() < 1 << 22 => value * 3 / 2,
                    _ => machine.unspecified(),
                },
            ),
        }
    }

    /// A value from memory, or an operand that would be one if it were evaluated.
    pub(super) fn loaded(&mut self, depth: u8) -> Option<Expr> {
        if self.scope.is_uniform {
            return None;
        }
        if let Some(steps) = self.scope.steps.clone().filter(|_| self.chance(25)) {
            let index = self.index_into(&steps, depth);
            return Some(steps.index(index, self.current_line()).load());
        }
        let value = self.place(Use::Read, depth)?.load();
        let size = value.ty.bytes;
        Some(match self.rng.u8(..8) {
            0 => Expr::new(format!("sizeof({value})"), Int::ULONG, move |_| size),
            1 => Expr::int(0).binary("&&", value),
            2..5 => value.binary("&", Expr::int(7)),
            _ => value,
        })
    }

    pub(super) fn condition(&mut self, depth: u8) -> Expr {
        match self.rng.u8(..if depth == 0 { 4 } else { 9 }) {
            4 => self.condition(depth - 1).negated(),
            8 => self.lanes_condition(),
            5 | 6 => self
                .condition(depth - 1)
                .binary(self.pick(&["&&", "||"]), self.condition(depth - 1)),
            _ => {
                let op = self.pick(&["<", "<", "<", "<=", ">", ">=", "==", "!="]);
                self.expr(depth).binary(
                    op,
                    if self.rng.bool() {
                        self.bound()
                    } else {
                        self.leaf()
                    },
                )
            }
        }
    }

    /// `len`, or now and then one more.
    pub(super) fn perturb(&mut self, len: i128) -> i128 {
        len + i128::from(self.chance(self.off_by_one_percent))
    }

    /// Brings `index` into `0..len`, or nearly.
    pub(super) fn clamp_index(&mut self, index: Expr, len: i128) -> Expr {
        let len = self.perturb(len.max(1));
        let (end, last) = (Expr::int(len), Expr::int(len - 1));
        let mut ty = index.ty.promoted();
        ty.signed &= self.chance(self.off_by_one_percent);
        match self.rng.u8(..7) {
            0..2 => index.cast(ty).binary("%", end),
            2 => index.binary("&", last),
            3 => Expr::call("min", ty, [index, last], |[a, b]| Some(a.min(b))),
            4 => clamp(index, Expr::int(0), last),
            5 => last.binary("-", index.cast(ty).binary("%", end)),
            _ => self.constant(0..len),
        }
    }
}

fn clamp(value: Expr, low: Expr, high: Expr) -> Expr {
    Expr::call(
        "clamp",
        value.ty.promoted(),
        [value, low, high],
        |[value, low, high]| (low <= high).then(|| value.clamp(low, high)),
    )
}
