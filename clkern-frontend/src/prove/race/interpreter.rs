//! Executes one work-item with the launch's real values and unknown memory contents.
//!
//! It traces only the accesses that the work-item makes whatever the buffers hold. Code that depends on an unknown
//! condition is skipped, and everything that it could change becomes unknown.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::RaceQuery;
use super::intervals::{get_space_index, is_group_barrier};
use super::regions::Regions;
use super::value::{self, Value};
use crate::analyse::get_object_space;
use crate::prove::unsequenced::find_unsequenced_variables;
use crate::tree::{
    AssignForm, Builtin, ExprId, ExprKind, FunctionId, Init, Loop, Node, Query, Role, StmtId,
    StmtKind, VarId, wrap,
};
use crate::{AccessKind, ArgFact, Scalar, Space};

/// The maximum number of nodes that one work-item evaluates.
const MAX_STEPS: u32 = 6000;
/// The remaining iterations of a loop are skipped after this many, so that the code after it is reached.
const MAX_ITERATIONS: u32 = 64;
/// The same once a work-item has used a quarter of its steps.
const MAX_LATE_ITERATIONS: u32 = 2;

/// An access that a work-item makes in every execution of the launch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TracedAccess {
    pub place: ExprId,
    pub kind: AccessKind,
    pub(super) writes: bool,
    pub(super) is_volatile_local: bool,
    pub work_item: [u64; 3],
    pub object: VarId,
    pub offset: u64,
    pub(super) size: u64,
    /// The little-endian bytes of a plain store, if they are known.
    pub(super) stored_bits: Option<u64>,
    /// A hash of the barriers that the work-item has passed.
    pub(super) interval: u64,
}

/// Why a work-item was not executed to its end.
pub(super) enum Stop {
    /// Its further accesses are uncertain, or its steps are used up.
    Incomplete,
    /// It makes an access out of bounds, which is the error to report.
    Fault,
}

enum Flow {
    Next,
    Break,
    Continue,
    Return(Value),
    /// A jump out of the statement may or may not have been taken.
    Indeterminate,
}

/// The address of a place in a parameter's memory or in a `local` variable, if it is known.
type Address = Option<(VarId, i128)>;

pub(super) struct Interpreter<'a> {
    query: &'a RaceQuery<'a>,
    traced_objects: &'a [VarId],
    access_indexes: FxHashMap<ExprId, usize>,
    unsequenced: FxHashSet<VarId>,
    regions: Regions<'a>,
    arguments: Vec<Value>,
    work_item: [u64; 3],
    variables: FxHashMap<VarId, Value>,
    /// The old value of the enclosing compound assignment's place.
    current: Value,
    /// For `local` and for `global` memory.
    intervals: [u64; 2],
    pub step_count: u32,
    pub trace: Vec<TracedAccess>,
}

impl<'a> Interpreter<'a> {
    pub fn new(query: &'a RaceQuery<'a>, traced_objects: &'a [VarId]) -> Self {
        let RaceQuery {
            tree,
            analysis,
            launch,
            ..
        } = *query;
        let arguments = (tree[analysis.kernel].params.iter().enumerate()).map(|(index, &param)| {
            match launch.args.get(index) {
                Some(ArgFact::Memory { .. }) => Value::Pointer(param, 0),
                Some(ArgFact::Value(bytes)) => Value::decode(tree, bytes, tree[param].ty),
                _ => Value::Unknown,
            }
        });
        Self {
            query,
            traced_objects,
            access_indexes: (analysis.shared_accesses.iter().map(|access| access.place))
                .zip(0..)
                .collect(),
            unsequenced: find_unsequenced_variables(tree, &analysis.reachability.functions),
            regions: Regions::new(tree),
            arguments: arguments.collect(),
            work_item: [0; 3],
            variables: FxHashMap::default(),
            current: Value::Unknown,
            intervals: [0; 2],
            step_count: 0,
            trace: Vec::new(),
        }
    }

    /// Replaces [`Self::trace`] by the accesses of the work-item with the global id `work_item`.
    pub fn run_work_item(&mut self, work_item: [u64; 3]) -> Result<(), Stop> {
        (self.work_item, self.intervals, self.step_count) = (work_item, [0; 2], 0);
        self.variables.clear();
        self.trace.clear();
        self.call_function(self.query.analysis.kernel, self.arguments.clone())
            .map(drop)
    }

    fn call_function(&mut self, function: FunctionId, args: Vec<Value>) -> Result<Value, Stop> {
        let tree = self.query.tree;
        for (&param, arg) in tree[function].params.iter().zip(args) {
            self.set_variable(param, arg);
        }
        match self.execute(tree.body(function))? {
            Flow::Return(value) => return Ok(value),
            Flow::Indeterminate => _ = self.skip(tree.body(function).into())?,
            _ => {}
        }
        Ok(Value::Unknown)
    }

    fn set_variable(&mut self, var: VarId, value: Value) {
        let declared = &self.query.tree[var];
        if declared.is_register() && !declared.may_skip_init && !self.unsequenced.contains(&var) {
            self.variables.insert(var, value);
        }
    }

    /// Accounts for executing any part of `node`, any number of times.
    fn skip(&mut self, node: Node) -> Result<Flow, Stop> {
        let summary = self.regions.summarize(node);
        if summary.may_spin() {
            return Err(Stop::Incomplete);
        }
        for var in &summary.assigned {
            self.variables.remove(var);
        }
        if self.query.analysis.convergence.has_collective(node) {
            self.pass_barrier(node, !0);
        }
        Ok(if summary.has_exit {
            Flow::Indeterminate
        } else {
            Flow::Next
        })
    }

    fn pass_barrier(&mut self, node: Node, flags: i128) {
        for (index, interval) in self.intervals.iter_mut().enumerate() {
            if flags >> index & 1 == 1 {
                *interval = FxBuildHasher.hash_one((*interval, node, 1));
            }
        }
    }

    fn execute(&mut self, id: StmtId) -> Result<Flow, Stop> {
        let tree = self.query.tree;
        Ok(match &tree[id].kind {
            StmtKind::Expr(value) => self.evaluate(*value).map(|_| Flow::Next)?,
            StmtKind::Declare(var) => self.initialize(*var).map(|()| Flow::Next)?,
            StmtKind::Block(body) => self.execute_all(body)?,
            &StmtKind::If {
                cond,
                then,
                otherwise,
            } => match self.evaluate(cond)?.to_boolean() {
                Some(true) => self.execute(then)?,
                Some(false) => self.execute_all(otherwise.as_slice())?,
                None => self.skip(id.into())?,
            },
            StmtKind::Loop(loop_stmt) => self.execute_loop(id, loop_stmt)?,
            &StmtKind::Switch { value, body } => self.execute_switch(id, value, body)?,
            StmtKind::Case(_) | StmtKind::Label(_) => Flow::Next,
            StmtKind::Goto { .. } => Flow::Indeterminate,
            StmtKind::Break(_) => Flow::Break,
            StmtKind::Continue(_) => Flow::Continue,
            StmtKind::Return(None) => Flow::Return(Value::Unknown),
            StmtKind::Return(Some(value)) => Flow::Return(self.evaluate(*value)?),
        })
    }

    fn execute_all(&mut self, stmts: &[StmtId]) -> Result<Flow, Stop> {
        for &stmt in stmts {
            match self.execute(stmt)? {
                Flow::Next => {}
                flow => return Ok(flow),
            }
        }
        Ok(Flow::Next)
    }

    fn execute_loop(&mut self, id: StmtId, loop_stmt: &Loop) -> Result<Flow, Stop> {
        for iteration in 0..MAX_ITERATIONS {
            if let Some(cond) = loop_stmt
                .cond
                .filter(|_| loop_stmt.tests_first || iteration > 0)
            {
                match self.evaluate(cond)?.to_boolean() {
                    Some(true) => {}
                    Some(false) => return Ok(Flow::Next),
                    None => break,
                }
            }
            if iteration >= MAX_LATE_ITERATIONS && self.step_count > MAX_STEPS / 4 {
                break;
            }
            match self.execute(loop_stmt.body)? {
                Flow::Next | Flow::Continue => {}
                Flow::Break => return Ok(Flow::Next),
                Flow::Indeterminate => break,
                flow @ Flow::Return(_) => return Ok(flow),
            }
            if let Some(step) = loop_stmt.step {
                self.evaluate(step)?;
            }
            self.count_step()?;
        }
        self.skip(id.into())
    }

    fn execute_switch(&mut self, id: StmtId, value: ExprId, body: StmtId) -> Result<Flow, Stop> {
        let tree = self.query.tree;
        let stmts = tree.block(body);
        let has_nested_label = (stmts.iter())
            .any(|&stmt| !matches!(tree[stmt].kind, StmtKind::Case(_)) && tree.has_entry(stmt));
        let (Value::Int(value), false) = (self.evaluate(value)?, has_nested_label) else {
            return self.skip(id.into());
        };
        let find_label = |label| {
            (stmts.iter())
                .position(|&stmt| matches!(tree[stmt].kind, StmtKind::Case(own) if own == label))
        };
        let first = find_label(Some(value)).or_else(|| find_label(None));
        match self.execute_all(&stmts[first.unwrap_or(stmts.len())..])? {
            Flow::Break => Ok(Flow::Next),
            Flow::Indeterminate => self.skip(id.into()),
            flow => Ok(flow),
        }
    }

    fn initialize(&mut self, var: VarId) -> Result<(), Stop> {
        self.variables.remove(&var);
        match &self.query.tree[var].init {
            Some(Init::Value(value)) => self
                .evaluate(*value)
                .map(|value| self.set_variable(var, value)),
            Some(list) => self.evaluate_all(&list.values()).map(drop),
            None => Ok(()),
        }
    }

    fn count_step(&mut self) -> Result<(), Stop> {
        self.step_count += 1;
        (self.step_count <= MAX_STEPS)
            .then_some(())
            .ok_or(Stop::Incomplete)
    }

    fn evaluate_all(&mut self, ids: &[ExprId]) -> Result<Vec<Value>, Stop> {
        ids.iter().map(|&id| self.evaluate(id)).collect()
    }

    fn evaluate(&mut self, id: ExprId) -> Result<Value, Stop> {
        self.count_step()?;
        let tree = self.query.tree;
        let ty = tree[id].ty;
        if tree.place_quals(id).is_some() {
            let address = self.locate(id)?;
            self.trace_access(id, address, AccessKind::Read, &Value::Unknown)?;
            return Ok(self.read_variable(id));
        }
        Ok(match tree[id].kind {
            ExprKind::Int(value) => Value::Int(value).convert(tree, ty),
            ExprKind::Float(ref digits) => Value::parse_float(tree, digits, ty),
            ExprKind::Member { base, field } => self.evaluate(base)?.get_part(field),
            ExprKind::Swizzle { base, ref lanes } => self.evaluate(base)?.select_lanes(lanes),
            ExprKind::Address(place) | ExprKind::Operand { place, .. } => {
                Value::from_address(self.locate(place)?)
            }
            ExprKind::Offset {
                pointer,
                index,
                backward,
            } => {
                let size = (tree.types.pointer(ty))
                    .filter(|(pointee, _)| tree.types.is_complete(*pointee))
                    .map(|(pointee, _)| tree.types.size(pointee));
                let base = self
                    .evaluate(pointer)?
                    .as_address()
                    .filter(|_| size.is_some());
                let stride = i128::from(size.unwrap_or(0)) * if backward { -1 } else { 1 };
                Value::from_address(self.add_index(base, index, stride)?)
            }
            ExprKind::Unary(op, operand) => {
                value::apply_unary(tree, op, &self.evaluate(operand)?, ty)
            }
            ExprKind::Binary(op, left, right) => {
                let (a, b) = (self.evaluate(left)?, self.evaluate(right)?);
                value::apply_binary(tree, op, &a, &b, tree[left].ty)
            }
            ExprKind::Logical { all, left, right } => match self.evaluate(left)?.to_boolean() {
                Some(left) if left != all => Value::Int(left.into()),
                Some(_) => Value::from_boolean(self.evaluate(right)?.to_boolean()),
                None => self.skip(right.into()).map(|_| Value::Unknown)?,
            },
            ExprKind::Choose {
                cond,
                then,
                otherwise,
            } => match self.evaluate(cond)?.to_boolean() {
                Some(cond) => self.evaluate(if cond { then } else { otherwise })?,
                None => self.skip(id.into()).map(|_| Value::Unknown)?,
            },
            ExprKind::Sequence(first, second) => {
                self.evaluate(first).and_then(|_| self.evaluate(second))?
            }
            ExprKind::Assign { place, value, form } => self.assign(place, value, form)?,
            ExprKind::Current => self.current.clone(),
            ExprKind::Convert(operand) => self.evaluate(operand)?.convert(tree, ty),
            ExprKind::Vector(ref parts) => Value::concatenate(tree, self.evaluate_all(parts)?, ty),
            ExprKind::Call(function, ref args) => {
                let args = self.evaluate_all(args)?;
                self.call_function(function, args)?
            }
            ExprKind::Builtin(ref call) => self.call_builtin(id, call)?,
            ExprKind::Block(body, value) => match (self.execute(body)?, value) {
                (Flow::Next, Some(value)) => self.evaluate(value)?,
                (Flow::Next, None) => Value::Unknown,
                _ => return Err(Stop::Incomplete),
            },
            ExprKind::Distance(to, from) => {
                self.evaluate_all(&[to, from]).map(|_| Value::Unknown)?
            }
            _ => Value::Unknown,
        })
    }

    fn read_variable(&self, place: ExprId) -> Value {
        let tree = self.query.tree;
        match &tree[place].kind {
            ExprKind::Var(var) if tree[*var].quals.space == Space::Constant => {
                tree.constant(place).map_or(Value::Unknown, Value::Int)
            }
            ExprKind::Var(var) | ExprKind::Temporary(var) => {
                self.variables.get(var).cloned().unwrap_or(Value::Unknown)
            }
            ExprKind::Member { base, field } => self.read_variable(*base).get_part(*field),
            ExprKind::Swizzle { base, lanes } => self.read_variable(*base).select_lanes(lanes),
            _ => Value::Unknown,
        }
    }

    fn assign(&mut self, place: ExprId, value: ExprId, form: AssignForm) -> Result<Value, Stop> {
        let tree = self.query.tree;
        let address = self.locate(place)?;
        let old = self.read_variable(place);
        let new = if form == AssignForm::Plain {
            self.evaluate(value)?
        } else {
            self.trace_access(place, address, AccessKind::Read, &Value::Unknown)?;
            let outer = std::mem::replace(&mut self.current, old.clone());
            let new = self.evaluate(value)?;
            self.current = outer;
            new
        };
        self.trace_access(place, address, AccessKind::Write, &new)?;
        if let Some(var) = tree.root_var(place) {
            let is_whole = tree.whole(place) == place;
            self.set_variable(
                var,
                if is_whole {
                    new.clone()
                } else {
                    Value::Unknown
                },
            );
        }
        Ok(if form == AssignForm::Postfix {
            old
        } else {
            new
        })
    }

    fn call_builtin(&mut self, id: ExprId, call: &Builtin) -> Result<Value, Stop> {
        let tree = self.query.tree;
        let args = self.evaluate_all(&call.args)?;
        for (&arg, value) in call.args.iter().zip(&args) {
            if let ExprKind::Operand { place, writes, .. } = tree[arg].kind {
                let index = self.access_indexes.get(&place);
                let kind = match index.map(|&index| &self.query.analysis.shared_accesses[index]) {
                    Some(access) if access.is_atomic => AccessKind::Atomic,
                    _ if writes => AccessKind::Write,
                    _ => AccessKind::Read,
                };
                // Whether a compare-exchange writes depends on the data.
                if !call.name.contains("cmpxchg") && !call.name.contains("compare_exchange") {
                    self.trace_access(place, value.as_address(), kind, &Value::Unknown)?;
                }
            }
        }
        let value = match (call.role, &args[..]) {
            (Role::Query(query, axis), _) => self.query_work_item(query, axis.into()),
            (Role::Min, [Value::Int(a), Value::Int(b)]) => Value::Int(*a.min(b)),
            (Role::Max, [Value::Int(a), Value::Int(b)]) => Value::Int(*a.max(b)),
            (Role::Abs, [Value::Int(value)]) => Value::Int(value.abs()),
            (Role::Cast, [value @ (Value::Int(_) | Value::Parts(_))]) => value.clone(),
            (Role::Collective { .. }, _) => {
                // Any other collective function may order memory in a driver.
                let flags = match args.first() {
                    Some(&Value::Int(flags)) if is_group_barrier(call) => flags,
                    _ => !0,
                };
                self.pass_barrier(id.into(), flags);
                Value::Unknown
            }
            _ => Value::Unknown,
        };
        Ok(value.convert(tree, tree[id].ty))
    }

    fn query_work_item(&self, query: Query, axis: usize) -> Value {
        let geometry = self.query.launch.geometry;
        let (id, size, local_size) = (
            self.work_item[axis],
            geometry.global[axis],
            geometry.local[axis],
        );
        Value::Int(i128::from(match query {
            Query::GlobalId => id,
            Query::GlobalSize => size,
            Query::LocalId => id % local_size,
            Query::LocalSize => local_size,
            Query::GroupId => id / local_size,
            Query::GroupCount => size / local_size,
            Query::SubGroup | Query::SubGroupLane => return Value::Unknown,
        }))
    }

    fn add_index(&mut self, base: Address, index: ExprId, stride: i128) -> Result<Address, Stop> {
        Ok(match (base, self.evaluate(index)?) {
            (Some((object, offset)), Value::Int(index)) => Some((
                object,
                wrap(
                    offset.wrapping_add(index.wrapping_mul(stride)),
                    Scalar::Long,
                ),
            )),
            _ => None,
        })
    }

    /// Evaluates the indexes of `place`.
    fn locate(&mut self, place: ExprId) -> Result<Address, Stop> {
        let tree = self.query.tree;
        let size = i128::from(tree.types.size(tree[place].ty));
        match tree[place].kind {
            ExprKind::Var(var) => Ok((tree[var].quals.space == Space::Local).then_some((var, 0))),
            ExprKind::Temporary(var) => self.initialize(var).map(|()| None),
            ExprKind::Deref {
                pointer,
                index,
                stride,
                ..
            } => {
                let base = self.evaluate(pointer)?.as_address();
                self.add_index(base, index, size * i128::from(stride))
            }
            ExprKind::Element { base, index } => {
                let array = self.locate(base)?;
                let element = self.add_index(array, index, size)?;
                // A check rejects an index outside its dimension, even if the address is inside the object.
                let array_size = i128::from(tree.types.size(tree[base].ty));
                Ok(element.filter(|element| {
                    array.is_some_and(|array| (0..array_size).contains(&(element.1 - array.1)))
                }))
            }
            ExprKind::Member { base, field } => {
                let member_offset = i128::from(tree.member(base, field).offset);
                Ok(self
                    .locate(base)?
                    .map(|(object, offset)| (object, offset + member_offset)))
            }
            ExprKind::Swizzle { base, .. } => self.locate(base),
            _ => Ok(None),
        }
    }

    fn get_object_size(&self, object: VarId) -> u64 {
        let RaceQuery {
            tree,
            analysis,
            launch,
            ..
        } = *self.query;
        let index = tree[analysis.kernel]
            .params
            .iter()
            .position(|&param| param == object);
        match index.map(|index| launch.args[index]) {
            Some(ArgFact::Memory { bytes, .. }) => bytes,
            _ => tree.types.size(tree[object].ty),
        }
    }

    fn trace_access(
        &mut self,
        place: ExprId,
        address: Address,
        kind: AccessKind,
        stored: &Value,
    ) -> Result<(), Stop> {
        let Some((object, offset)) = address else {
            return Ok(());
        };
        let (tree, object_size) = (self.query.tree, self.get_object_size(object));
        let offset = (u64::try_from(offset).ok())
            .filter(|&offset| offset < object_size)
            .ok_or(Stop::Fault)?;
        let Some(&index) =
            (self.access_indexes.get(&place)).filter(|_| self.traced_objects.contains(&object))
        else {
            return Ok(());
        };
        let access = &self.query.analysis.shared_accesses[index];
        for (start, size) in access.get_byte_ranges(tree) {
            if offset + start + size > object_size {
                return Err(Stop::Fault);
            }
            self.trace.push(TracedAccess {
                place,
                kind,
                writes: access.writes && kind != AccessKind::Read,
                is_volatile_local: access.is_volatile_local,
                work_item: self.work_item,
                object,
                offset: offset + start,
                size,
                stored_bits: stored.to_bits(tree, tree[place].ty),
                interval: self.intervals[get_space_index(get_object_space(tree, object))],
            });
        }
        Ok(())
    }
}
