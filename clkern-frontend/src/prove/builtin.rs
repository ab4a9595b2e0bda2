//! Calls of built-in functions.

use super::parameter::{Function, LaunchParameter};
use super::poly::{Poly, less_than};
use super::prover::Prover;
use super::state::{Int, Value};
use crate::Scalar;
use crate::tree::{BinaryOp, Builtin, ExprId, Role, TypeKind};

impl Prover<'_> {
    pub(super) fn visit_builtin(&mut self, id: ExprId, call: &Builtin) -> Value {
        let args: Vec<_> = call.args.iter().map(|&arg| self.visit_expr(arg)).collect();
        self.log_builtin(id, call, &args);
        let lane = self.tree.types.shape(self.tree[id].ty).map(|shape| shape.0);
        let exactly = |poly: Option<Poly>| {
            poly.zip(lane).map_or(Value::Unknown, |(poly, scalar)| {
                Value::Int(Int {
                    poly,
                    scalar,
                    is_exact: true,
                })
            })
        };
        match (call.role, &*call.name, &args[..]) {
            (Role::Query(query, axis), ..) => {
                match (self.axes[usize::from(axis)].query(query), lane) {
                    // A grid may be too large for a device with narrow addresses.
                    (Some(poly), Some(scalar)) => Value::Int(Int {
                        poly: poly.clone(),
                        scalar,
                        is_exact: scalar == Scalar::ULong,
                    }),
                    _ => Value::Unknown,
                }
            }
            (Role::Min, ..) => self.lane_wise(id, &args, |this, lanes| {
                (
                    this.select_extremum(Function::Min, lanes[0], lanes[1]),
                    true,
                )
            }),
            (Role::Max, ..) => self.lane_wise(id, &args, |this, lanes| {
                (
                    this.select_extremum(Function::Max, lanes[0], lanes[1]),
                    true,
                )
            }),
            (Role::Abs, ..) => self.lane_wise(id, &args, |this, lanes| {
                (this.absolute_value(lanes[0]), true)
            }),
            (Role::Cast, ..) => self.lane_wise(id, &args, |this, lanes| {
                (
                    this.convert(lanes[0], lane.unwrap_or(lanes[0].scalar)),
                    true,
                )
            }),
            (Role::ImageExtent(axis), _, &[Value::Image(param)]) => {
                exactly(self.solver.atoms.intern_parameter(LaunchParameter::Extent {
                    param,
                    axis: axis.into(),
                }))
            }
            (Role::ReadImage(_) | Role::WriteImage(_), ..) => {
                self.image_access(id, call, &args);
                Value::Unknown
            }
            _ if self.tree.is_local_barrier(id) => {
                self.publish_writes();
                Value::Unknown
            }
            (Role::Pure, "select", [Value::Int(otherwise), Value::Int(then), Value::Int(cond)]) => {
                let [otherwise, then, cond] =
                    [otherwise, then, cond].map(|int| self.make_exact(int));
                exactly(self.select(&cond, &then, &otherwise))
            }
            (Role::Pure, "select", [Value::Parts(_), Value::Parts(_), Value::Parts(_)]) => self
                .lane_wise(id, &args, |this, lanes| {
                    let (cond, scalar) = (this.top_bit(lanes[2]), lanes[0].scalar);
                    let [otherwise, then] = [lanes[0], lanes[1]].map(|int| this.make_exact(int));
                    match this.select(&cond, &then, &otherwise) {
                        Some(choice) => (this.integer(choice, scalar, true), true),
                        None => (this.create_arbitrary_integer(scalar), true),
                    }
                }),
            (Role::Pure, name @ ("any" | "all"), [Value::Parts(lanes)]) => {
                let op = if name == "all" {
                    BinaryOp::And
                } else {
                    BinaryOp::Or
                };
                let bits: Option<Vec<_>> = lanes
                    .iter()
                    .map(|lane| Some(self.top_bit(lane.as_int()?)))
                    .collect();
                let bits = bits.into_iter().flatten();
                exactly(bits.reduce(|a, b| self.bitwise(op, &a, &b, Scalar::Int)))
            }
            (Role::Pure, "clz" | "ctz" | "popcount", [Value::Int(operand)]) => exactly(Some(
                self.solver
                    .atoms
                    .add_bounded((0, operand.scalar.bits().into()))
                    .into(),
            )),
            _ => Value::Unknown,
        }
    }

    /// The truth of a lane.
    fn top_bit(&mut self, lane: &Int) -> Poly {
        let signed = self.convert(lane, lane.scalar.with_sign(true));
        let value = self.make_exact(&signed);
        match self.solver.atoms.range(&value) {
            Some((-1..=0, -1..=0)) => -&value,
            _ => self.relation(BinaryOp::Lt, &value, &Poly::ZERO).poly,
        }
    }

    fn image_access(&mut self, id: ExprId, call: &Builtin, args: &[Value]) {
        let Some(at) = self.tree.unclamped_coordinates(call) else {
            return;
        };
        let TypeKind::Image(shape, _) = self.tree.types[self.tree[call.args[0]].ty] else {
            unreachable!("the first argument is an image")
        };
        let mut goals = Vec::new();
        for axis in 0..shape.extent_functions().len() {
            let extent = if let Value::Image(param) = args[0] {
                self.solver
                    .atoms
                    .intern_parameter(LaunchParameter::Extent { param, axis })
            } else {
                None
            };
            let coordinate = args[at]
                .as_int()
                .or(args[at].part(axis).as_int())
                .map(|int| self.make_exact(int));
            goals.push(
                coordinate
                    .zip(extent)
                    .map(|(coordinate, extent)| [less_than(&coordinate, &extent), coordinate]),
            );
        }
        goals
            .into_iter()
            .for_each(|goals| _ = self.prove_bounds(id, goals));
    }
}
