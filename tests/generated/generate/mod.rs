//! A seeded generator of kernels. Each production writes source and returns its semantics.

mod access;
mod aggregate;
mod control;
mod elision;
mod expr;
mod function;
mod group;
mod pointer;
mod races;
mod term;

use std::rc::Rc;

use fastrand::Rng;

use crate::model::{AccessLog, Address, Flow, Int, LaunchConfig, Machine, Object, Outcome, Space};
use function::Helper;
use term::{Expr, Place, Pointer, Stmt, Use, sequence};

/// The pointer parameters, which are also the first objects: declaration, space, size of an element.
/// The first three are written, and only a kernel that depends on its group has the last.
pub const BUFFERS: [(&str, &str, Space, i128); 8] = [
    ("global uint", "sums", Space::Global, 4),
    ("global int", "out", Space::Global, 4),
    ("global int", "counts", Space::Global, 4),
    ("global const int", "in", Space::Global, 4),
    ("global int", "table", Space::Global, 4),
    ("constant short", "weights", Space::Constant, 2),
    ("global const Item", "items", Space::Global, 16),
    ("local int", "scratch", Space::Local, 4),
];

/// A generated kernel, named `k`.
pub struct Case {
    pub source: String,
    pub objects: Vec<Object>,
    /// The work-group of a kernel that depends on it.
    pub group: Option<[u64; 2]>,
    /// Whether it has a loop or a uniformity check, at which a work-item that has faulted stops.
    pub may_stop_early: bool,
    body: Stmt,
}

impl Case {
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let group =
            (rng.u8(..5) < 2).then(|| rng.choice([[4, 1], [8, 1], [3, 1], [2, 2]]).unwrap());
        let off_by_one_percent = rng.choice([0, 0, 3, 15]).unwrap();
        Self::generate(rng, group, off_by_one_percent, Generator::program)
    }

    /// A kernel that is race-free unless a planted mistake makes it race.
    pub fn with_planted_races(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let group = (rng.u8(..5) < 4).then(|| {
            rng.choice([[4, 1], [8, 1], [3, 1], [2, 2], [4, 2]])
                .unwrap()
        });
        let mistake_percent = rng.choice([0, 4, 10, 25]).unwrap();
        Self::generate(rng, group, mistake_percent, Generator::race_program)
    }

    fn generate(
        rng: Rng,
        group: Option<[u64; 2]>,
        off_by_one_percent: u8,
        write_program: fn(&mut Generator) -> Stmt,
    ) -> Self {
        let mut generator = Generator {
            off_by_one_percent,
            rng,
            group,
            lines: Vec::new(),
            objects: Vec::new(),
            helpers: Vec::new(),
            scope: Scope::default(),
            names: 0,
            may_stop_early: false,
        };
        let body = write_program(&mut generator);
        let Generator {
            lines,
            objects,
            may_stop_early,
            ..
        } = generator;
        Self {
            source: lines.join("\n") + "\n",
            objects,
            group,
            may_stop_early,
            body,
        }
    }

    /// How many of [`BUFFERS`] it takes.
    pub fn buffers(&self) -> usize {
        BUFFERS.len() - usize::from(self.group.is_none())
    }

    /// Launches of which about half differ from the one before in only one number.
    pub fn configs(&self, count: usize, rng: &mut Rng) -> Vec<LaunchConfig> {
        let mut configs = Vec::<LaunchConfig>::new();
        while configs.len() < count {
            let mutate = configs
                .last()
                .filter(|_| rng.bool())
                .map(|last| last.mutate(rng));
            configs.push(
                mutate.unwrap_or_else(|| LaunchConfig::random(rng, self.group.unwrap_or([1, 1]))),
            );
        }
        configs
    }

    pub fn model(&self, config: &LaunchConfig) -> Outcome {
        Machine::run(&self.objects, config, &self.body, None)
    }

    pub fn model_with_access_log(&self, config: &LaunchConfig) -> Outcome {
        Machine::run(
            &self.objects,
            config,
            &self.body,
            Some(AccessLog::default()),
        )
    }

    /// The source with line numbers, for a failure's message.
    pub fn listing(&self) -> String {
        self.source
            .lines()
            .zip(1..)
            .map(|(text, line)| format!("{line:3}  {text}\n"))
            .collect()
    }
}

struct Generator {
    rng: Rng,
    /// The percentage of array bounds that are off by one, or of opportunities for a race that are taken.
    off_by_one_percent: u8,
    group: Option<[u64; 2]>,
    lines: Vec<String>,
    objects: Vec<Object>,
    helpers: Vec<Helper>,
    scope: Scope,
    names: usize,
    may_stop_early: bool,
}

/// What the code being written can see and may do.
#[derive(Clone, Default)]
struct Scope {
    depth: usize,
    /// The checksum of all that the function has read.
    hash: Option<Place>,
    values: Vec<Expr>,
    /// The values that are small in every launch.
    bounds: Vec<Expr>,
    assignable: Vec<Place>,
    pointers: Vec<Pointer>,
    /// The pointer variables that may be changed, with their slots.
    movable: Vec<(usize, Pointer)>,
    items: Option<Pointer>,
    /// A `constant` table. It is only ever indexed, since Oclgrind loses a constant pointer to one.
    steps: Option<Pointer>,
    /// The jump statements that are valid here, with their control flow.
    exits: Vec<(String, Flow)>,
    loops: usize,
    /// Whether values must be the same in the whole group.
    is_uniform: bool,
}

impl Generator {
    fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    /// Favours the last, which is the newest.
    fn pick_recent<T: Clone>(&mut self, choices: &[T]) -> Option<T> {
        let window = if self.chance(60) {
            choices.len().min(2)
        } else {
            choices.len()
        };
        (window > 0).then(|| self.pick(&choices[choices.len() - window..]))
    }

    fn create_name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    /// The number of the line that is being generated.
    fn current_line(&self) -> u32 {
        self.lines.len() as u32 + 1
    }

    fn line(&mut self, text: impl AsRef<str>) {
        self.lines
            .push("    ".repeat(self.scope.depth) + text.as_ref());
    }

    fn effect(&mut self, expr: Expr) -> Stmt {
        self.line(format!("{expr};"));
        expr.discard()
    }

    /// Folds a value into the checksum.
    fn add_to_checksum(&mut self, value: Expr) -> Stmt {
        let hash = self.scope.hash.clone().unwrap();
        self.effect(hash.assign(hash.load().binary("*", Expr::int(31)).binary("+", value)))
    }

    /// Writes code whose names are not seen afterwards.
    fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let written = write(self);
        self.scope = outer;
        written
    }

    fn braces<T>(&mut self, head: &str, write: impl FnOnce(&mut Self) -> T) -> T {
        self.line(format!("{head} {{").trim_start());
        let written = self.scoped(|this| {
            this.scope.depth += 1;
            write(this)
        });
        self.line("}");
        written
    }

    /// A new object of `len` elements, as an array.
    fn object(&mut self, name: &str, space: Space, element: Int, len: Option<i128>) -> Pointer {
        let address = Address::of(self.objects.len());
        let bytes = len.map(|len| len * element.bytes);
        self.objects.push(Object {
            name: name.to_owned(),
            space,
            bytes,
        });
        Pointer {
            text: name.to_owned(),
            element,
            space,
            usage: Use::Both,
            len,
            eval: Rc::new(move |_| address.clone()),
        }
    }

    /// A new variable, which is not yet declared or in scope.
    fn variable(&mut self, stem: &str, ty: Int) -> Place {
        let text = self.create_name(stem);
        Place {
            text: text.clone(),
            ..self.object(&text, Space::Private, ty, Some(1)).deref(0)
        }
    }

    fn declare(&mut self, stem: &str, ty: Int, value: Expr) -> (Place, Stmt) {
        let variable = self.variable(stem, ty);
        self.line(format!("{ty} {} = {value};", variable.text));
        let init = variable.assign(value).discard();
        (variable, init)
    }

    fn statements(&mut self, max_count: usize) -> Stmt {
        sequence(
            (0..self.rng.usize(1..=max_count))
                .map(|_| self.statement())
                .collect(),
        )
    }

    fn statement(&mut self) -> Stmt {
        let may_nest = self.scope.depth < 4 && self.lines.len() < 70;
        loop {
            let written = match self.rng.u8(..if may_nest { 37 } else { 27 }) {
                0..5 => self.read(),
                5..8 => self.write(),
                8..10 => Some(self.new_variable()),
                10 => self.change_variable(),
                11 => self.atomic(),
                12 => self.effect_in_operand(),
                13..16 => self.new_pointer(),
                16 => self.move_pointer(),
                17..19 => self.call(),
                19 => Some(self.array()),
                20 => self.record(),
                21 => self.vector(),
                22 => self.vector_store(),
                23 => self.random_jump(),
                24 => Some(self.pair()),
                25..27 => self.inline_guard(),
                27..29 => Some(self.branch()),
                29..31 => self.guard(),
                31 => Some(self.switch_or_goto()),
                _ => self.random_loop(),
            };
            if let Some(stmt) = written {
                return stmt;
            }
        }
    }
}
