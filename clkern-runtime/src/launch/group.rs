//! Choosing a work-group, or validating an explicit one. Each error is a message.

use clkern_frontend::Padding;

use crate::device::Limits;
use crate::grid::Extent;

type Result<T> = std::result::Result<T, String>;

/// The group size on a GPU that has work for all its compute units, and for any kernel that depends on
/// its work-group.
const DEFAULT_GROUP_ITEMS: u64 = 256;
/// The group size on a GPU for a kernel with little memory traffic.
const LIGHTWEIGHT_GROUP_ITEMS: u64 = 512;
/// The smallest group that keeps a GPU's compute unit busy.
const MIN_GPU_GROUP_ITEMS: u64 = 128;
/// The work-items that a GPU runs in lockstep, whose accesses should be adjacent.
const ROW_WIDTH: u64 = 32;
/// The same in a coarse grid, whose groups cover more rows anyway.
const COARSE_ROW_WIDTH: u64 = 64;
/// The group sizes on a CPU. There are few, because PoCL recompiles for each.
const CPU_GROUP_ITEMS: [u64; 5] = [1024, 256, 64, 16, 1];
/// From this many work-items for each compute unit, a coarse grid still has enough groups for a GPU.
const MIN_COARSE_ITEMS_PER_UNIT: u64 = 48 << 10;
/// The maximum `private` bytes of a kernel that is coarsened.
const MAX_COARSE_PRIVATE_BYTES: u64 = 1024;
/// Drivers count groups in 32 bits.
const MAX_GROUPS: u64 = u32::MAX as u64;

/// The constraints on the work-groups of one kernel on one device.
#[derive(Clone, Debug)]
pub(super) struct WorkGroupConstraints {
    pub limits: Limits,
    pub is_cpu: bool,
    /// Whether the kernel depends on its work-group, so that its grid cannot be padded.
    pub depends_on_work_group: bool,
    /// Whether a work-item takes less time than a GPU needs to start one in groups of the default size.
    pub is_lightweight: bool,
    /// Whether starting a work-item, and waiting for its loads, is much of its time on a GPU.
    pub is_short_running: bool,
    pub private_bytes: u64,
    pub required: Option<[u64; 3]>,
    /// The maximum number of work-items in a group that is chosen here.
    pub max_group_items: u64,
}

/// A launch's grid and group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Shape {
    pub grid: Extent,
    pub group: [u64; 3],
    /// The axis along which each device work-item runs several logical work-items.
    pub coarse_axis: Option<usize>,
    /// What the driver runs: whole groups that cover the grid.
    pub launched: [u64; 3],
}

impl Shape {
    /// The ids that one group covers.
    pub fn tile(&self) -> [u64; 3] {
        self.scale_to_logical_items(self.group)
    }

    fn scale_to_logical_items(&self, mut items: [u64; 3]) -> [u64; 3] {
        if let Some(axis) = self.coarse_axis {
            items[axis] *= Padding::COARSENING_FACTOR;
        }
        items
    }

    pub fn is_padded(&self) -> bool {
        self.scale_to_logical_items(self.launched) != self.grid.size
    }

    /// Guards every dimension of the grid, so that one kernel has few variants.
    pub fn padding(&self) -> Padding {
        let is_guarded = self.is_padded() || self.coarse_axis.is_some();
        Padding {
            dimensions: if is_guarded { self.grid.dimensions } else { 0 },
            is_wide: (self.scale_to_logical_items(self.launched).iter())
                .any(|&size| size > i32::MAX as u64),
            coarse_axis: self.coarse_axis,
        }
    }

    pub fn group_items(&self) -> u64 {
        items(self.group)
    }
}

impl WorkGroupConstraints {
    /// The shape for a grid that is not empty.
    pub fn shape(&self, grid: Extent, given: Option<Extent>) -> Result<Shape> {
        if let Some(given) = given
            && given.dimensions != grid.dimensions
        {
            return Err(format!(
                "the grid, {grid}, and the work-group, {given}, differ in their dimensions"
            ));
        }
        let group = match (given.map(|given| given.size), self.required) {
            (Some(given), Some(required)) if given != required => {
                return Err(format!(
                    "it requires a work-group of {required:?}, not {given:?}"
                ));
            }
            (Some(group), _) | (_, Some(group)) => group,
            (None, None) => self.choose_group(grid.size),
        };
        let should_coarsen = given.is_none()
            && !self.is_cpu
            && self.is_short_running
            && items(grid.size) / self.limits.compute_units >= MIN_COARSE_ITEMS_PER_UNIT;
        let coarse = || {
            let group = self.distribute_items(
                grid.size,
                DEFAULT_GROUP_ITEMS,
                COARSE_ROW_WIDTH,
                covering_power_of_two,
            );
            self.coarse(self.check(grid, group).ok()?)
        };
        match should_coarsen.then(coarse).flatten() {
            Some(coarse) => Ok(coarse),
            None => self.check(grid, group),
        }
    }

    pub fn check(&self, grid: Extent, group: [u64; 3]) -> Result<Shape> {
        let Limits {
            group_items,
            group_shape,
            address_bits,
            ..
        } = self.limits;
        for (axis, (size, part)) in grid.size.into_iter().zip(group).enumerate() {
            let problem = if part == 0 {
                "and it needs at least 1".to_owned()
            } else if part > group_shape[axis] {
                format!("and the device allows {}", group_shape[axis])
            } else if size % part != 0 && (self.depends_on_work_group || axis >= grid.dimensions) {
                format!(
                    "which does not divide the grid's {size}; round the grid up and guard the kernel, or choose another group"
                )
            } else {
                continue;
            };
            return Err(format!(
                "in dimension {axis} the work-group has {part} work-items, {problem}"
            ));
        }
        if items(group) > group_items {
            return Err(format!(
                "the work-group has {} work-items, and the device allows {group_items}",
                items(group)
            ));
        }

        let counts = [0, 1, 2].map(|axis| grid.size[axis].div_ceil(group[axis]));
        let padded = [0, 1, 2].map(|axis| counts[axis].saturating_mul(group[axis]));
        let largest = u64::MAX >> (64 - address_bits.clamp(1, usize::BITS));
        if items(counts) > MAX_GROUPS || items(padded) > largest {
            return Err(format!(
                "the grid, {grid}, is too large: a launch has at most {MAX_GROUPS} work-groups, \
                 and as many work-items as the device's `size_t` can count"
            ));
        }
        Ok(Shape {
            grid,
            group,
            coarse_axis: None,
            launched: padded,
        })
    }

    /// Coarsens `shape`, unless the kernel depends on its work-group. It picks the last of the axes
    /// that need the least padding.
    pub fn coarse(&self, shape: Shape) -> Option<Shape> {
        let Shape { grid, group, .. } = shape;
        // The driver may allocate separate variables for each copy of the body.
        let fits_private_memory = self.private_bytes <= MAX_COARSE_PRIVATE_BYTES
            && shape.group_items() <= self.max_group_items / Padding::COPIES;
        if self.depends_on_work_group || !fits_private_memory || shape.padding().is_wide {
            return None;
        }
        let launched = |axis: usize| {
            grid.size[axis].div_ceil(Padding::COARSENING_FACTOR * group[axis]) * group[axis]
        };
        let padding_ratio =
            |&axis: &usize| 16 * Padding::COARSENING_FACTOR * launched(axis) / grid.size[axis];
        let axis = (0..grid.dimensions).rev().min_by_key(padding_ratio)?;
        let mut coarse = Shape {
            coarse_axis: Some(axis),
            ..shape
        };
        coarse.launched[axis] = launched(axis);
        (!coarse.padding().is_wide).then_some(coarse)
    }

    fn choose_group(&self, grid: [u64; 3]) -> [u64; 3] {
        // Each compute unit should get two groups.
        let items_per_group = items(grid) / (2 * self.limits.compute_units);
        if self.depends_on_work_group {
            self.distribute_items(grid, DEFAULT_GROUP_ITEMS, ROW_WIDTH, largest_divisor)
        } else if self.is_cpu {
            let budget = CPU_GROUP_ITEMS
                .into_iter()
                .find(|&items| items <= items_per_group)
                .unwrap_or(1);
            self.distribute_items(grid, budget, budget, tight_power_of_four)
        } else if self.is_lightweight && items_per_group >= LIGHTWEIGHT_GROUP_ITEMS {
            self.distribute_items(
                grid,
                LIGHTWEIGHT_GROUP_ITEMS,
                ROW_WIDTH,
                covering_power_of_two,
            )
        } else {
            self.distribute_items(
                grid,
                items_per_group.clamp(MIN_GPU_GROUP_ITEMS, DEFAULT_GROUP_ITEMS),
                ROW_WIDTH,
                covering_power_of_two,
            )
        }
    }

    /// Distributes up to `budget` work-items over the axes: `row` to the first, then to the second and
    /// third, then the remainder to the first. `fit` maps an axis's size and an upper bound to its
    /// group size.
    fn distribute_items(
        &self,
        grid: [u64; 3],
        budget: u64,
        row: u64,
        fit: fn(u64, u64) -> u64,
    ) -> [u64; 3] {
        let budget = budget
            .min(self.max_group_items)
            .min(self.limits.group_items)
            .max(1);
        let part =
            |axis: usize, maximum: u64| fit(grid[axis], maximum.min(self.limits.group_shape[axis]));
        let x = part(0, row.min(budget));
        let y = part(1, budget / x);
        let z = part(2, budget / (x * y));
        [part(0, budget / (y * z)), y, z]
    }

    /// The shapes that tuning tries besides the default one, for a kernel that does not depend on its
    /// work-group.
    pub fn list_candidates(&self, default_shape: Shape) -> Vec<Shape> {
        let grid = default_shape.grid;
        let (budgets, rows): (&[u64], &[u64]) = if self.is_cpu {
            (&[64, 1024, 4096], &[16, 4096])
        } else {
            (&[32, 64, 128, 256, 512, 1024], &[8, 16, 32, 64, 128, 1024])
        };
        let mut groups = vec![default_shape.group];
        for (&budget, &row) in budgets
            .iter()
            .flat_map(|budget| rows.iter().map(move |row| (budget, row)))
        {
            let group = self.distribute_items(grid.size, budget, row, covering_power_of_two);
            if !groups.contains(&group) {
                groups.push(group);
            }
        }
        (groups.into_iter())
            .filter_map(|group| self.check(grid, group).ok())
            .flat_map(|shape| [Some(shape), self.coarse(shape).filter(|_| !self.is_cpu)])
            .flatten()
            .filter(|&shape| shape != default_shape)
            .collect()
    }
}

fn items(size: [u64; 3]) -> u64 {
    size.into_iter().fold(1, u64::saturating_mul)
}

fn largest_divisor(size: u64, maximum: u64) -> u64 {
    (1..=maximum.min(size))
        .rev()
        .find(|part| size.is_multiple_of(*part))
        .unwrap_or(1)
}

fn covering_power_of_two(size: u64, maximum: u64) -> u64 {
    size.min(maximum)
        .next_power_of_two()
        .min(1 << maximum.ilog2())
}

/// On a CPU, padding takes nearly as long as work, so at most a quarter is added.
fn tight_power_of_four(size: u64, maximum: u64) -> u64 {
    let mut parts = (0..=maximum.ilog(4)).rev().map(|power| 1 << (2 * power));
    parts
        .find(|part| (part - size % part) % part <= size / 4)
        .unwrap_or(1)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::GridSize;

    fn constraints(is_cpu: bool, depends_on_work_group: bool) -> WorkGroupConstraints {
        let limits = Limits {
            address_bits: 64,
            compute_units: if is_cpu { 8 } else { 132 },
            group_items: 1024,
            group_shape: [1024, 1024, 64],
            ..Limits::default()
        };
        WorkGroupConstraints {
            limits,
            is_cpu,
            depends_on_work_group,
            is_lightweight: false,
            is_short_running: false,
            private_bytes: 0,
            required: None,
            max_group_items: u64::MAX,
        }
    }

    fn group(constraints: &WorkGroupConstraints, grid: impl GridSize) -> [u64; 3] {
        constraints.shape(grid.extent(), None).unwrap().group
    }

    #[test]
    fn a_gpu_gets_full_groups_whatever_the_grid() {
        let gpu = constraints(false, false);
        assert_eq!(group(&gpu, 10_000_019), [256, 1, 1]);
        assert_eq!(group(&gpu, [4001, 4001]), [32, 8, 1]);
        assert_eq!(group(&gpu, [3, 1_000_003]), [4, 64, 1]);
        assert_eq!(group(&gpu, [1_000_003, 2]), [128, 2, 1]);
        assert_eq!(group(&gpu, 4096), [128, 1, 1]);
        let light = WorkGroupConstraints {
            is_lightweight: true,
            ..gpu
        };
        assert_eq!(group(&light, 10_000_019), [512, 1, 1]);
    }

    #[test]
    fn a_short_running_kernel_is_coarsened_on_a_large_grid() {
        let short_running = |is_cpu| WorkGroupConstraints {
            is_short_running: true,
            ..constraints(is_cpu, false)
        };
        let axis = |constraints: WorkGroupConstraints, grid: Extent| {
            constraints.shape(grid, None).unwrap().coarse_axis
        };
        assert_eq!(axis(short_running(false), 10_000_019.extent()), Some(0));
        assert_eq!(axis(short_running(false), [3840, 2160].extent()), Some(1));
        assert_eq!(
            axis(short_running(false), [3840, 2160, 3].extent()),
            Some(1)
        );
        assert_eq!(axis(short_running(false), 100_000.extent()), None);
        assert_eq!(
            axis(short_running(false), (i32::MAX as usize - 999).extent()),
            None
        );
        let large_private = WorkGroupConstraints {
            private_bytes: 4096,
            ..short_running(false)
        };
        assert_eq!(axis(large_private, 10_000_019.extent()), None);
        assert_eq!(axis(short_running(true), 10_000_019.extent()), None);
        assert_eq!(axis(constraints(false, false), 10_000_019.extent()), None);
    }

    #[test]
    fn a_cpu_gets_few_distinct_group_sizes() {
        let cpu = constraints(true, false);
        let sizes: HashSet<_> = (1..100_000).map(|len| group(&cpu, len)).collect();
        assert_eq!(sizes.len(), CPU_GROUP_ITEMS.len());
    }

    #[test]
    fn every_chosen_group_meets_the_constraints() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..20_000 {
            let mut constraints = constraints(random.bool(), random.bool());
            constraints.max_group_items = random.u64(1..2000);
            let grid = [(); 3].map(|()| {
                let bits = random.u32(1..11);
                random.usize(1..1 << bits)
            });
            let shape = constraints.shape(grid.extent(), None).unwrap();
            assert!(
                shape.group_items() <= constraints.max_group_items,
                "{shape:?}"
            );
            assert!(
                !(constraints.depends_on_work_group && shape.is_padded()),
                "{shape:?}"
            );
        }
    }

    #[test]
    fn a_grid_that_overflows_the_device_is_rejected() {
        let mut small = constraints(false, false);
        assert!(small.shape([usize::MAX; 3].extent(), None).is_err());
        small.limits.address_bits = 32;
        assert!(small.shape((u32::MAX as usize - 1).extent(), None).is_err());
        assert!(small.shape((1 << 31).extent(), None).is_ok());
    }
}
