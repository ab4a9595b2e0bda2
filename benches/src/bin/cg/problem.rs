//! The system that both solvers are given.

/// The residual at which a solver stops, as a share of the first.
pub const TOLERANCE: f64 = 1e-8;

/// `A x = b`, with a symmetric and positive definite `A` in compressed rows.
pub struct Problem {
    pub row_start: Vec<i32>,
    pub columns: Vec<i32>,
    pub values: Vec<f64>,
    pub b: Vec<f64>,
}

pub struct Solution {
    pub x: Vec<f64>,
    pub iterations: usize,
}

impl Problem {
    /// One implicit step of heat flow in a square plate whose conductivity varies from place to place.
    pub fn plate(side: i32) -> Self {
        let conductivity = |cell: i32| f64::from(50 + cell % side % 7 * 10 + cell / side % 5 * 20);
        let mut problem = Self {
            row_start: vec![0],
            columns: Vec::new(),
            values: Vec::new(),
            b: (0..side * side).map(|cell| f64::from(cell % 13)).collect(),
        };
        for cell in 0..side * side {
            let (x, y) = (cell % side, cell / side);
            let mut diagonal = 1.0;
            for (x, y) in [(x, y - 1), (x - 1, y), (x + 1, y), (x, y + 1)] {
                if (0..side).contains(&x) && (0..side).contains(&y) {
                    let flow = conductivity(cell).midpoint(conductivity(y * side + x));
                    problem.columns.push(y * side + x);
                    problem.values.push(-flow);
                    diagonal += flow;
                }
            }
            problem.columns.push(cell);
            problem.values.push(diagonal);
            problem.row_start.push(problem.columns.len() as i32);
        }
        problem
    }

    /// `|b - A x| / |b|`, computed on the host.
    pub fn residual(&self, x: &[f64]) -> f64 {
        let rows = self.row_start.windows(2).zip(&self.b);
        let misses = rows.map(|(row, b)| {
            let entries = row[0] as usize..row[1] as usize;
            let product: f64 = entries
                .map(|k| self.values[k] * x[self.columns[k] as usize])
                .sum();
            (b - product).powi(2)
        });
        (misses.sum::<f64>() / self.b.iter().map(|b| b * b).sum::<f64>()).sqrt()
    }
}
