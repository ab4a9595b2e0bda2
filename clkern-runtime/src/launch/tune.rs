//! Finding the fastest work-group by trying several, on copies of what the kernel writes.

use std::time::{Duration, Instant};

use clkern_frontend::{CheckSet, Checked, Padding, Variant};

use super::copies::Copies;
use super::group::{Shape, WorkGroupConstraints};
use super::{Arg, Launcher, Value};
use crate::grid::{Extent, Group};
use crate::program::Entry;
use crate::trace::span;
use crate::{Grid, Queue, Result};

/// Each group is timed this many times, interleaved with the others, and its best time counts.
const TRIAL_COUNT: usize = 5;
/// Once timing has taken this long, no new round starts.
const TUNING_TIMEOUT: Duration = Duration::from_secs(1);
/// Another group replaces the default one only if it takes less than this fraction of the time.
const MAX_TIME_RATIO: f64 = 0.97;

impl Launcher {
    /// Returns the fastest shape for the grid of `default_shape`, or that shape if trials would be observable
    /// or fail.
    #[cold]
    pub(super) fn tune_shape(
        &self,
        queue: &Queue,
        constraints: &WorkGroupConstraints,
        default_shape: Shape,
        args: &[Arg<'_>],
    ) -> Shape {
        let writes_image = (self.resources.params.iter().zip(args))
            .any(|(param, arg)| param.usage.written && matches!(arg.value, Value::Image(_)));
        let is_tunable =
            !constraints.depends_on_work_group && constraints.required.is_none() && !writes_image;
        let Some(checked) = self
            .instance
            .checked()
            .filter(|checked| is_tunable && !checked.usage().prints)
        else {
            return default_shape;
        };
        let [x, y, z] = default_shape.grid.size.map(u64::ilog2);
        let class = [default_shape.grid.dimensions as u32, x, y, z];
        let found = self.instance.tuned.get_or_try(class, || {
            let entry = self.get_cache_entry(checked, class);
            if let Some(found) = entry
                .load()
                .and_then(|bytes| bytemuck::try_pod_read_unaligned(&bytes).ok())
            {
                return Ok(found);
            }
            let fastest = self.find_fastest(
                queue,
                &default_shape,
                &constraints.list_candidates(default_shape),
                args,
            )?;
            let [x, y, z] = fastest.group;
            let found = [x, y, z, fastest.coarse_axis.is_some().into()];
            entry.store(bytemuck::bytes_of(&found));
            Ok(found)
        });
        // The launch itself reports a fault, and may fit where the copies did not.
        let found =
            found.inspect_err(|error| log::debug!(target: "clkern::tune", "not tuned: {error}"));
        let shape = |[x, y, z, is_coarse]: [u64; 4]| {
            let shape = constraints.check(default_shape.grid, [x, y, z]).ok()?;
            if is_coarse == 0 {
                Some(shape)
            } else {
                constraints.coarse(shape)
            }
        };
        (found.ok().and_then(shape))
            .filter(|shape| shape.group_items() <= constraints.max_group_items)
            .unwrap_or(default_shape)
    }

    fn get_cache_entry(&self, checked: &Checked, class: [u32; 4]) -> Entry {
        let text = checked
            .emit(Variant {
                checks: CheckSet::ALL,
                padding: Padding::default(),
                has_offsets: true,
            })
            .text;
        Entry::new(
            self.instance.device(),
            &[
                "group",
                &format!("{class:?}"),
                self.instance.options(),
                &text,
            ],
        )
    }

    fn find_fastest(
        &self,
        queue: &Queue,
        default_shape: &Shape,
        others: &[Shape],
        args: &[Arg<'_>],
    ) -> Result<Shape> {
        span!(INFO, "tune", kernel = self.instance.signature.name);
        // A separate queue hides the trials' faults from the user, and excludes other work from the
        // timing.
        queue.timeline().queue().finish()?;
        let trial_queue = queue.context().queue(queue.device())?;
        let launcher = Self::new(self.instance.clone(), args)?;
        let time = |shape: &Shape| {
            let copies = Copies::of(&trial_queue, args, |index, _| {
                self.resources.params[index].usage.written
            })?;
            let args = copies.substitute_into(args);
            let group = Group::Given(Extent {
                size: shape.group,
                ..shape.grid
            });
            trial_queue.finish()?;
            let start = Instant::now();
            let grid = Grid {
                global: shape.grid,
                group,
                is_coarse: shape.coarse_axis.is_some(),
            };
            // SAFETY: only checked kernels are tuned, and the launcher was made for these arguments.
            unsafe { launcher.launch(&trial_queue, &grid, &args) }?;
            trial_queue.finish().map(|()| start.elapsed())
        };

        // A first run compiles, and shows which groups the device rejects.
        time(default_shape)?;
        let others = others.iter().filter(|shape| time(shape).is_ok());
        let mut best: Vec<_> = [default_shape]
            .into_iter()
            .chain(others)
            .map(|shape| (Duration::MAX, shape))
            .collect();
        let start = Instant::now();
        for _ in (0..TRIAL_COUNT).take_while(|_| start.elapsed() < TUNING_TIMEOUT) {
            for (best_time, shape) in &mut best {
                *best_time = time(shape)?.min(*best_time);
            }
        }
        best[0].0 = best[0].0.mul_f64(MAX_TIME_RATIO);
        let fastest = best
            .iter()
            .min_by_key(|(time, _)| time)
            .map_or(*default_shape, |(_, shape)| **shape);
        log::debug!(target: "clkern::tune", "tuned `{}`: {fastest:?}", self.instance.signature.name);
        Ok(fastest)
    }
}
