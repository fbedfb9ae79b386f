//! Random models, given as data to one function: stages of elements that gather, branch and scatter.

use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Device, Error};

use crate::is_right_over;
use crate::oracle::{STEP, points};
use crate::random::Random;

pub struct Stage {
    /// Each appends to an element's values, from two earlier ones.
    operations: Vec<(usize, usize, usize)>,
    /// For each element, the places that it reads and adds to, and a constant.
    elements: Vec<([usize; 3], f64)>,
    /// Whether elements see what earlier ones of the stage have written.
    in_place: bool,
}

#[sparse_jacobian]
pub fn model(x: &[f64], stages: &[Stage]) -> Vec<f64> {
    let mut field = x.to_vec();
    for stage in stages {
        let mut next = vec![0.0; field.len()];
        let mean = field.iter().sum::<f64>() / field.len() as f64;
        for &(places, constant) in &stage.elements {
            let mut values = vec![field[places[0]], field[places[1]], field[places[2]], constant];
            for &(kind, first, second) in &stage.operations {
                let (a, b) = (values[first], values[second]);
                let value = match kind {
                    0 => a + b,
                    1 => a - 0.5 * b,
                    2 => a * b,
                    3 => a / (1.0 + b * b),
                    4 => a.sin() * b.cos(),
                    5 => (-a * a).exp(),
                    6 => {
                        if a > 0.123 {
                            (a - 0.123).powf(2.5)
                        } else {
                            0.0
                        }
                    }
                    7 => {
                        if a * b < 0.0 {
                            a * a * b * b
                        } else {
                            -(a * b).powi(3)
                        }
                    }
                    8 => a.hypot(1.5).ln(),
                    9 => (a * mean).tanh(),
                    _ => -a,
                };
                values.push(value);
            }
            let (flux, source) = (values[values.len() - 1].atan(), values[values.len() - 2]);
            next[places[0]] += flux;
            next[places[1]] -= flux;
            if source > 0.0 {
                next[places[2]] += 0.1 * source.tanh().powi(3);
            }
            if stage.in_place {
                field[places[2]] = 0.25 * flux;
            }
        }
        field = next;
    }
    field
}

/// A model of this many unknowns, on a ring or on a random network.
pub fn stages(seed: u64, n: usize) -> Vec<Stage> {
    let mut random = Random::new(seed);
    let mut below = |bound| random.below(bound);
    let stage = |_| {
        let (is_ring, has_constants, kinds) =
            (below(2) == 0, below(2) == 0, if below(4) == 0 { 11 } else { 9 });
        let operations =
            (4..6 + below(7)).map(|known| (below(kinds), known - 1 - below(3), below(known))).collect();
        let element = |k: usize| {
            let places =
                if is_ring { [k, k + 1, k + 3].map(|place| place % n) } else { [(); 3].map(|()| below(n)) };
            (places, if has_constants { below(5) as f64 / 4.0 } else { 0.75 })
        };
        Stage { operations, elements: (0..n).map(element).collect(), in_place: below(5) == 0 }
    };
    (0..1 + seed as usize % 3).map(stage).collect()
}

fn agree_with_differences(device: &impl Device, seeds: std::ops::Range<u64>) -> Result<(), Error> {
    for seed in seeds {
        println!("seed {seed}");
        let n = [5, 37, 70][seed as usize / 3 % 3];
        let (stages, points) = (stages(seed, n), points(2, n, -1.0, 1.0));
        let mut plan = model::bind(&stages).compile(device, &points[0])?;
        // Stages upon stages can bend too sharply for the usual step.
        is_right_over(STEP / 10.0, &mut plan, |x| model(x, &stages), &points[1])?;
    }
    Ok(())
}

#[test]
fn on_the_cpu() -> Result<(), Error> {
    agree_with_differences(&Cpu::default(), 0..60)
}

#[test]
#[ignore = "takes minutes in a debug build"]
fn many_more_on_the_cpu() -> Result<(), Error> {
    agree_with_differences(&Cpu::default(), 60..3000)
}

crate::cuda::cuda_test!(on_cuda, |cuda| agree_with_differences(cuda, 3..5));
