//! Random programs, and one function that interprets them.

use sparse_jacobian::prelude::*;

use crate::oracle::{Dense, in_place, points};

/// Steps `(operation, a, b)` that each add a register, after the inputs and two parameters.
#[derive(Clone, Debug)]
pub struct Program {
    pub inputs: usize,
    pub steps: Vec<(usize, usize, usize)>,
    /// Terms `(output, register)`.
    pub terms: Vec<(usize, usize)>,
    pub outputs: usize,
}

const OPERATIONS: usize = 14;

#[sparse_jacobian(parameters(p))]
pub fn interpret(x: &[f64], y: &mut [f64], p: [f64; 2], program: &Program) {
    let mut registers = x.to_vec();
    registers.extend(p);
    for &(operation, a, b) in &program.steps {
        let (a, b) = (registers[a], registers[b]);
        registers.push(match operation {
            0 | 1 => 0.5 * (a + b),
            2 => a - b,
            3 | 4 => a * b,
            5 => a / (2.0 + b * b),
            6 => a.sin(),
            7 => a.tanh().powi(3),
            8 => (1.0 + a * a).powf(b.cos()).ln(),
            9 => a.hypot(b + 9.0) - 9.0,
            10 => a.mul_add(b, 0.3),
            11 => a.max(b + 0.137),
            12 => (a - 0.211).abs(),
            _ => {
                if a > 0.173 {
                    a * a
                } else {
                    b.sin()
                }
            }
        });
    }
    for &(output, register) in &program.terms {
        y[output] += registers[register];
    }
}

pub const P: [f64; 2] = [0.7, -0.4];

impl Program {
    /// Some have a column or a row that takes part in nearly everything.
    pub fn random(seed: usize) -> Self {
        let mut numbers = points(seed + 1, 600, 0.0, 1.0).swap_remove(seed).into_iter();
        let mut below = |end: usize| (numbers.next().unwrap() * end as f64) as usize;
        let (inputs, outputs, length) = (1 + below(24), 1 + below(16), below(50));
        let (hub, dense_row) = (below(2) == 0, below(2) == 0);
        let steps = (inputs + 2..inputs + 2 + length)
            .map(|known| {
                (below(OPERATIONS), below(known), if hub && below(2) == 0 { 0 } else { below(known) })
            })
            .collect();
        let terms = (0..below(40))
            .map(|_| {
                (if dense_row && below(2) == 0 { 0 } else { below(outputs) }, below(inputs + 2 + length))
            })
            .collect();
        Self { inputs, steps, terms, outputs }
    }

    pub fn points(&self) -> Dense {
        points(3, self.inputs, -1.0, 1.0)
    }

    pub fn plain(&self, p: [f64; 2]) -> impl Fn(&[f64]) -> Vec<f64> {
        in_place(self.outputs, move |x, y| interpret(x, y, p, self))
    }

    pub fn bound(&self, p: [f64; 2]) -> impl Function<interpret> {
        interpret::bind(p, self).outputs(self.outputs)
    }
}

/// Runs `test` on many programs, and names the one that fails.
pub fn for_programs(test: impl Fn(&Program)) {
    for seed in 0..60 {
        let program = Program::random(seed);
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| test(&program)));
        assert!(outcome.is_ok(), "seed {seed}: {program:?}");
    }
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub fn times(matrix: &Dense, v: &[f64]) -> Vec<f64> {
    matrix.iter().map(|row| dot(row, v)).collect()
}

/// Some vector of this length.
pub fn vector(length: usize) -> Vec<f64> {
    (0..length).map(|k| (1.0 + k as f64).sin()).collect()
}
