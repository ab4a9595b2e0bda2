//! The grid, the scalar arguments and the data of a launch.

use fastrand::Rng;

use super::Int;

/// The parameters that are passed by value.
pub const VALUE_PARAMS: &str = "int n, uint m, int a, uint b, long w, short c, int2 d";

/// The numbers in them. The first two are always small, so that they can bound loops.
pub const SCALARS: [(&str, Int); 8] = [
    ("n", Int::INT),
    ("m", Int::UINT),
    ("a", Int::INT),
    ("b", Int::UINT),
    ("w", Int::LONG),
    ("c", Int::SHORT),
    ("d.x", Int::INT),
    ("d.y", Int::INT),
];

#[derive(Clone, Debug)]
pub struct LaunchConfig {
    pub global: [u64; 2],
    pub local: [u64; 2],
    pub scalars: [i128; 8],
    /// Whether some elements of the buffers are negative or huge.
    pub has_extreme_data: bool,
}

impl LaunchConfig {
    pub fn random(rng: &mut Rng, local: [u64; 2]) -> Self {
        let groups = [rng.u64(1..=(8 / local[0]).max(3)), rng.u64(1..=4) / 4 + 1];
        let mut scalars = SCALARS.map(|_| rng.i128(1..10));
        for _ in 0..rng.usize(..4) {
            let index = rng.usize(..SCALARS.len());
            let (_, ty) = SCALARS[index];
            scalars[index] = match index {
                0 => rng.i128(-2..20),
                1 => rng.i128(0..20),
                _ => ty.wrap(pick_boundary_value(rng)),
            };
        }
        let global = [0, 1].map(|axis| groups[axis] * local[axis]);
        Self {
            global,
            local,
            scalars,
            has_extreme_data: rng.u8(..8) == 0,
        }
    }

    /// Changes one value slightly, so that a cached proof may seem to fit.
    pub fn mutate(&self, rng: &mut Rng) -> Self {
        let mut next = self.clone();
        let (index, by) = (
            rng.usize(..SCALARS.len() + 2),
            rng.choice([-2, -1, 1, 1, 2, 9]).unwrap(),
        );
        match index.checked_sub(SCALARS.len()) {
            Some(axis) => {
                next.global[axis] =
                    (self.global[axis] / self.local[axis] % 12 + 1) * self.local[axis]
            }
            None if index < 2 => next.scalars[index] = (self.scalars[index] + by).rem_euclid(20),
            None => next.scalars[index] = SCALARS[index].1.wrap(self.scalars[index] + by),
        }
        next
    }

    /// Widens the grid to about where an integer type ends. The model then runs only some groups.
    pub fn widen(&mut self, rng: &mut Rng) {
        let axis = rng.usize(..2);
        let end = 1_u64 << rng.choice([7, 8, 15, 16, 24, 31, 32]).unwrap();
        self.global[axis] = (end / self.local[axis] + rng.u64(..3)) * self.local[axis];
    }

    /// The global ids in each group; of a wide grid, only those at the ends and in the middle.
    pub(super) fn groups(&self) -> Vec<Vec<[u64; 2]>> {
        let [columns, rows] = [0, 1].map(|axis| match self.global[axis] / self.local[axis] {
            count @ ..=24 => (0..count).collect(),
            count => vec![0, count / 2, count - 3, count - 2, count - 1],
        });
        let [width, height] = self.local;
        let group = |x, y| {
            (0..width * height)
                .map(|item| [x * width + item % width, y * height + item / width])
                .collect()
        };
        rows.iter()
            .flat_map(|y| columns.iter().map(move |x| group(x, y)))
            .collect()
    }

    /// A byte of a buffer before the launch. Most 32-bit words are below 16, so that they can serve as indexes.
    pub fn initial_byte(&self, object: usize, offset: i128) -> u8 {
        let mut rng = Rng::with_seed(((offset >> 2) as u64) << 8 | object as u64);
        let word = if self.has_extreme_data && rng.u8(..4) == 0 {
            pick_boundary_value(&mut rng)
        } else {
            rng.i128(0..16)
        };
        (word >> (8 * (offset & 3))) as u8
    }
}

/// A number near a power of two at which some type or shift wraps.
fn pick_boundary_value(rng: &mut Rng) -> i128 {
    let power = 1_i128
        << rng
            .choice([0, 0, 0, 5, 7, 8, 15, 16, 24, 29, 30, 31, 31, 32, 32, 62, 63])
            .unwrap();
    (if rng.u8(..4) == 0 { -power } else { power }) + rng.i128(-3..=2)
}
