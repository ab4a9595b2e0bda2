//! Generated kernels on a driver: as proved, with every check, and unchecked.

use std::env;
use std::process::Command;

use clkern::{
    Buffer, ClType, DeviceKind, Error, Grid, Int2, Kernel, Local, Program, Queue, Source,
    UnsafeKernel,
};
use clkern_frontend::{CheckSet, Target, Variant};
use fastrand::Rng;

use crate::generate::{BUFFERS, Case};
use crate::model::{AccessSite, LaunchConfig, MAX_BYTES, Outcome};
use crate::proofs::analyze;
use crate::races::{compare_with_model, find_model_races};
use crate::{Counters, compute_required_bytes, for_each_seed, oclgrind};

const CONFIG_COUNT: usize = 6;
const CANARY: u8 = 0xa5;

type Failure = Box<dyn std::error::Error>;

#[test]
fn kernels_match_the_model() {
    let default_count = if oclgrind::log().is_some() { 200 } else { 20 };
    let counters = for_each_seed(Case::new, default_count, |case, rng, counters| {
        // `finish` reports a fault once, so threads cannot share a queue.
        let queue = Queue::new().unwrap();
        let logged = oclgrind::log().unwrap_or_default().len();
        let result =
            launch_repeatedly(&queue, case, rng, counters).map_err(|error| error.to_string());
        match oclgrind::log().unwrap_or_default().split_off(logged) {
            new_reports if new_reports.is_empty() => result,
            new_reports => Err(format!("Oclgrind reports: {new_reports:.600}")),
        }
    });
    assert!(
        counters.get("launches compared") > 0 && counters.get("launches that must fail") > 0,
        "{counters}"
    );
}

#[test]
fn oclgrind_sees_no_bad_access() {
    oclgrind::passes_cleanly(&["kernels_match_the_model"]);
}

/// Runs kernels with planted races as written, in a child process under Oclgrind's race detector.
#[test]
fn oclgrind_agrees_on_races() {
    const DETECT_RACES: &str = "OCLGRIND_DATA_RACES";
    if env::var_os(DETECT_RACES).is_none() {
        let mut child = Command::new(env::current_exe().unwrap());
        child
            .args(["oclgrind_agrees_on_races", "--show-output"])
            .env(DETECT_RACES, "1")
            .env("OCLGRIND_MAX_ERRORS", "100000000");
        return print!("{}", oclgrind::run_with_log(&mut child).0);
    }
    let queue = Queue::new().unwrap();
    let counters = for_each_seed(Case::with_planted_races, 25, |case, rng, counters| {
        compare_with_oclgrind(&queue, case, rng, counters).map_err(|error| error.to_string())
    });
    assert!(counters.get("racy for Oclgrind") > 0, "{counters}");
}

fn compare_with_oclgrind(
    queue: &Queue,
    case: &Case,
    rng: &mut Rng,
    counters: &mut Counters,
) -> Result<(), Failure> {
    let kernel = LoadedKernel::new(
        &Program::new(queue.context(), &Source::new(case.source.as_str()))?,
        case,
    )?;
    let checked = analyze(case, &Target::common())?;
    for config in case.configs(3, rng) {
        let Some((outcome, races)) = find_model_races(case, &config) else {
            continue;
        };
        compare_with_model(case, &checked, &config, &races, counters)?;
        let launch = Launch {
            case,
            config: &config,
            outcome: &outcome,
            sizes: compute_required_bytes(&outcome),
            group: Some(config.local),
            is_coarse: false,
            returns_at_fault: false,
        };
        let log_len = oclgrind::log().unwrap_or_default().len();
        kernel.launch(
            queue,
            &launch,
            &mut launch.create_memories(queue, rng)?,
            Mode::Unchecked,
        )?;
        queue.finish()?;
        let reports = oclgrind::log().unwrap_or_default().split_off(log_len);
        match (reports.contains("data race"), races.is_empty()) {
            (true, true) => {
                return Err(
                    format!("only Oclgrind finds a race for {config:?}: {reports:.600}").into(),
                );
            }
            (true, false) => counters.add("racy for Oclgrind"),
            (false, _) => {}
        }
    }
    Ok(())
}

/// Proofs and compiled code are cached, so one kernel is launched with many grids, scalars and lengths.
fn launch_repeatedly(
    queue: &Queue,
    case: &Case,
    rng: &mut Rng,
    counters: &mut Counters,
) -> Result<(), Failure> {
    // The model predicts which bytes a race leaves uncertain.
    let racy_objects = ["out", "counts"]
        .into_iter()
        .chain(case.group.iter().flat_map(|_| ["tile", "scratch"]));
    let source = racy_objects.fold(Source::new(case.source.as_str()), Source::allow_races);
    let kernel = LoadedKernel::new(&Program::new(queue.context(), &source)?, case)?;
    let group = case.group.or(rng.bool().then_some([3, 2]));
    // Not drawn from `rng`, so that a seed keeps its settings.
    let is_coarse = case.source.len().is_multiple_of(2);
    let returns_at_fault = queue.device().kind() == DeviceKind::Cpu && may_return_at_fault(case)?;
    for config in case.configs(CONFIG_COUNT, rng) {
        let outcome = case.model(&config);
        if outcome.hit_iteration_limit {
            continue;
        }
        let sizes = compute_required_bytes(&outcome).map(|bytes| bytes.min(MAX_BYTES));
        let fitting = Launch {
            case,
            config: &config,
            outcome: &outcome,
            sizes,
            group,
            is_coarse,
            returns_at_fault,
        };
        let mut runs = vec![(fitting, Mode::Proved), (fitting, Mode::AllChecks)];
        let is_defined = !outcome.is_nondeterministic && !outcome.relies_on_clkern;
        if fitting.faults().next().is_none() && is_defined && links_unchecked(queue, case) {
            runs.push((
                Launch {
                    group: case.group.or(Some([1, 1])),
                    ..fitting
                },
                Mode::Unchecked,
            ));
        }
        for mode in [Mode::Proved, Mode::Proved, Mode::AllChecks] {
            let Some((site, byte_range)) = rng
                .choice(&outcome.byte_ranges)
                .filter(|(site, _)| site.object < BUFFERS.len())
            else {
                continue;
            };
            let (mut short, stride) = (fitting, BUFFERS[site.object].3);
            short.sizes[site.object] = (byte_range.end.clamp(1, MAX_BYTES) - 1) / stride * stride;
            runs.push((short, mode));
        }
        for (launch, mode) in runs {
            let ran = launch.run(queue, &kernel, mode, rng, counters);
            ran.map_err(|error| {
                format!(
                    "{error}\nin mode {mode:?}, with sizes {:?} and {config:?}",
                    launch.sizes
                )
            })?;
        }
    }
    Ok(())
}

/// Whether the kernel has so many checks that on a CPU each may end its work-item.
fn may_return_at_fault(case: &Case) -> Result<bool, String> {
    let checked = crate::proofs::analyze(case, &Target::from_name("pocl-3").unwrap())?;
    let variant = Variant {
        checks: CheckSet::ALL,
        padding: Default::default(),
        has_offsets: false,
    };
    Ok(checked.describe_instrumentation(variant).returns_at_fault)
}

/// PoCL 5 aborts on `wait_group_events`, which only an unchecked kernel hands to the driver.
fn links_unchecked(queue: &Queue, case: &Case) -> bool {
    let info = queue.device().info();
    let is_pocl_5 = info.version.contains("PoCL") && info.driver_version.starts_with("5.");
    !(is_pocl_5 && case.source.contains("wait_group_events"))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mode {
    Proved,
    AllChecks,
    Unchecked,
}

#[derive(Clone, Copy)]
struct Launch<'a> {
    case: &'a Case,
    config: &'a LaunchConfig,
    outcome: &'a Outcome,
    sizes: [i128; BUFFERS.len()],
    group: Option<[u64; 2]>,
    is_coarse: bool,
    returns_at_fault: bool,
}

impl Launch<'_> {
    fn faults(&self) -> impl Iterator<Item = &AccessSite> {
        self.outcome
            .byte_ranges
            .iter()
            .filter_map(|(site, byte_range)| {
                let size = self.case.objects[site.object]
                    .bytes
                    .unwrap_or_else(|| self.sizes[site.object]);
                (byte_range.start < 0 || byte_range.end > size).then_some(site)
            })
    }

    fn create_memories(&self, queue: &Queue, rng: &mut Rng) -> clkern::Result<Vec<Memory>> {
        let mut memories = Vec::new();
        for (object, (.., stride)) in BUFFERS[..BUFFERS.len() - 1].iter().enumerate() {
            let data: Vec<_> = (0..self.sizes[object])
                .map(|at| self.config.initial_byte(object, at))
                .collect();
            // Oclgrind sees a read past a view only where the view ends with its buffer.
            let margins = [(); 2].map(|()| rng.choice([0, 0, 1, 16]).unwrap() * *stride as usize);
            memories.push(Memory::new(queue, &data, margins)?);
        }
        Ok(memories)
    }

    fn run(
        &self,
        queue: &Queue,
        kernel: &LoadedKernel,
        mode: Mode,
        rng: &mut Rng,
        counters: &mut Counters,
    ) -> Result<(), Failure> {
        let mut memories = self.create_memories(queue, rng)?;
        counters.add("launches");
        let result = kernel
            .launch(queue, self, &mut memories, mode)
            .and(queue.finish());
        let views = memories
            .iter_mut()
            .map(|memory| memory.view(queue))
            .collect::<Result<Vec<_>, _>>()?;

        // A bad read, or a loop that ends early, changes all that follows.
        let is_unaffected_by_fault = !self.outcome.has_wide_writes
            && !self.returns_at_fault
            && self.faults().all(|site| {
                site.is_write && !self.case.may_stop_early && site.object < BUFFERS.len() - 1
            });
        match (result, self.faults().next()) {
            (Ok(()) | Err(Error::OutOfBounds { .. } | Error::Fault { .. }), _)
                if self.outcome.is_nondeterministic =>
            {
                return Ok(());
            }
            (Ok(()), None) => counters.add(if mode == Mode::Unchecked {
                "launches compared unchecked"
            } else {
                "launches compared"
            }),
            (Ok(()), Some(site)) => {
                return Err(format!("no error, although {site:?} is out of range").into());
            }
            (Err(Error::OutOfBounds { object, line, .. }), Some(_)) => {
                counters.add("launches that must fail");
                if !is_unaffected_by_fault {
                    return Ok(());
                }
                counters.add("launches compared after dropped writes");
                if !self
                    .faults()
                    .any(|site| site.line == line && self.case.objects[site.object].name == object)
                {
                    return Err(format!("the error wrongly names `{object}` on line {line}").into());
                }
            }
            (Err(error), _) => return Err(error.into()),
        }
        views
            .iter()
            .enumerate()
            .try_for_each(|(object, view)| self.compare(object, view))
    }

    fn compare(&self, object: usize, view: &[u8]) -> Result<(), Failure> {
        for (at, &found) in view.iter().enumerate() {
            let cell = self.outcome.memory[object]
                .get(at)
                .copied()
                .unwrap_or_default();
            let expected = cell
                .value
                .unwrap_or_else(|| self.config.initial_byte(object, at as i128));
            if found != expected && !cell.is_uncertain {
                return Err(format!(
                    "byte {at} of `{}` is {found}, not {expected}",
                    BUFFERS[object].1
                )
                .into());
            }
        }
        Ok(())
    }
}

/// A view with margins around it.
struct Memory {
    buffer: Buffer<u8>,
    view: std::ops::Range<usize>,
}

impl Memory {
    fn new(queue: &Queue, data: &[u8], [before, after]: [usize; 2]) -> clkern::Result<Self> {
        let buffer = queue.upload(&[&vec![CANARY; before], data, &vec![CANARY; after]].concat())?;
        Ok(Self {
            buffer,
            view: before..before + data.len(),
        })
    }

    /// What the view holds, provided that the margins are unchanged.
    fn view(&mut self, queue: &Queue) -> Result<Vec<u8>, Failure> {
        self.buffer.clear_fault();
        let mut margins = queue.download(&self.buffer)?;
        let view = margins.drain(self.view.clone()).collect();
        if margins.iter().any(|&byte| byte != CANARY) {
            return Err("the memory around a view changed".into());
        }
        Ok(view)
    }
}

#[derive(Clone, Copy, ClType)]
#[repr(C)]
struct Item {
    key: i32,
    parts: [i16; 4],
    tags: [u8; 4],
}

type Written = (
    &'static mut Buffer<u32>,
    &'static mut Buffer<i32>,
    &'static mut Buffer<i32>,
);
type Read = (
    &'static Buffer<i32>,
    &'static Buffer<i32>,
    &'static Buffer<i16>,
    &'static Buffer<Item>,
);
type Params<Scratch> = (Written, Read, Scratch, (i32, u32, i32, u32, i64, i16, Int2));

enum LoadedKernel {
    Plain(Kernel<Params<()>>, UnsafeKernel<Params<()>>),
    Grouped(Kernel<Params<Local<i32>>>, UnsafeKernel<Params<Local<i32>>>),
}

impl LoadedKernel {
    fn new(program: &Program, case: &Case) -> clkern::Result<Self> {
        Ok(match case.group {
            None => Self::Plain(program.kernel("k")?, program.unsafe_kernel("k")?),
            Some(_) => Self::Grouped(program.kernel("k")?, program.unsafe_kernel("k")?),
        })
    }

    fn launch(
        &self,
        queue: &Queue,
        launch: &Launch,
        memories: &mut [Memory],
        mode: Mode,
    ) -> clkern::Result<()> {
        let mut views = memories
            .iter_mut()
            .map(|memory| memory.buffer.slice_mut(memory.view.clone()))
            .collect::<Result<Vec<_>, _>>()?;
        let [sums, out, counts, input, table, weights, items] = &mut views[..] else {
            unreachable!()
        };
        let written = (
            &mut *sums.cast_mut()?,
            &mut *out.cast_mut()?,
            &mut *counts.cast_mut()?,
        );
        let read = (
            &*input.cast()?,
            &*table.cast()?,
            &*weights.cast()?,
            &*items.cast()?,
        );
        let scratch = Local::new(launch.sizes[BUFFERS.len() - 1] as usize / 4);
        let [n, m, a, b, w, c, x, y] = launch.config.scalars;
        let scalars = (
            n as i32,
            m as u32,
            a as i32,
            b as u32,
            w as i64,
            c as i16,
            Int2::new(x as i32, y as i32),
        );

        let sizes = |sizes: [u64; 2]| sizes.map(|size| size as usize);
        let grid = Grid::new(sizes(launch.config.global));
        let grid = launch.group.map_or(grid, |group| grid.local(sizes(group)));
        let grid = if launch.is_coarse {
            grid.coarse()
        } else {
            grid
        };
        let queue = &if mode == Mode::AllChecks {
            queue.checking_all()
        } else {
            queue.clone()
        };
        match (self, mode) {
            // SAFETY: the model has found this launch in range. It is free of races and undefined values, or runs on Oclgrind.
            (Self::Plain(_, kernel), Mode::Unchecked) => unsafe {
                kernel.launch(queue, grid, (written, read, (), scalars))
            },
            // SAFETY: likewise.
            (Self::Grouped(_, kernel), Mode::Unchecked) => unsafe {
                kernel.launch(queue, grid, (written, read, scratch, scalars))
            },
            (Self::Plain(kernel, _), _) => kernel.launch(queue, grid, (written, read, (), scalars)),
            (Self::Grouped(kernel, _), _) => {
                kernel.launch(queue, grid, (written, read, scratch, scalars))
            }
        }
    }
}
