//! The shapes that suit `compile` least, as ratios to `prepare`: long chains, and elements that all differ.
//!
//! `cargo bench --bench chains`

#[path = "../examples/formats/mod.rs"]
mod formats;
mod harness;

use std::hint::black_box;
use std::time::{Duration, Instant};

use harness::models::random::Random;
use harness::{Outcome, markdown, timing};
use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Signature};

const ROUNDS: usize = 3;
const SPECIES: usize = 500;

/// Explicit steps of a reaction and diffusion, with fixed ends.
#[sparse_jacobian]
fn march(start: &[f64], steps: usize) -> Vec<f64> {
    let mut u = start.to_vec();
    for _ in 0..steps {
        let old = u.clone();
        for i in 1..u.len() - 1 {
            u[i] += 0.2 * (old[i - 1] - 2.0 * old[i] + old[i + 1]) - 1e-3 * old[i] * old[i];
        }
    }
    u
}

/// Burgers' equation by finite volumes, with Rusanov's flux.
#[sparse_jacobian]
fn steepen(start: &[f64], steps: usize) -> Vec<f64> {
    let mut u = start.to_vec();
    for _ in 0..steps {
        let old = u.clone();
        for i in 1..u.len() {
            let (a, b) = (old[i - 1], old[i]);
            let flux = 0.1 * (0.25 * (a * a + b * b) - a.abs().max(b.abs()) * (b - a));
            u[i - 1] -= flux;
            u[i] += flux;
        }
    }
    u
}

/// Logistic growth, from a population and a capacity.
#[sparse_jacobian]
fn grow(x: &[f64], steps: usize) -> Vec<f64> {
    let mut u = x[0];
    for _ in 0..steps {
        u += 1e-6 * (x[1] * u - u * u);
    }
    vec![u]
}

/// The angles of a damped pendulum, from its state, its stiffness and its damping.
#[sparse_jacobian]
fn swing(x: &[f64], steps: usize) -> Vec<f64> {
    let (mut angle, mut speed, mut angles) = (x[0], x[1], Vec::new());
    for _ in 0..steps {
        (angle, speed) = (angle + 1e-3 * speed, speed - 1e-3 * (x[2] * angle.sin() + x[3] * speed));
        angles.push(angle);
    }
    angles
}

/// A reaction whose rate is its substrate, modified by each factor in turn.
struct Reaction {
    substrate: usize,
    product: usize,
    /// The kind of each factor, its species and its constant.
    factors: Vec<(usize, usize, f64)>,
}

#[sparse_jacobian]
fn react(x: &[f64], reactions: &[Reaction]) -> Vec<f64> {
    let mut change = vec![0.0; x.len()];
    for reaction in reactions {
        let mut rate = x[reaction.substrate];
        for &(kind, species, constant) in &reaction.factors {
            let s = x[species];
            rate = match kind {
                0 => rate * s,
                1 => rate * s / (constant + s),
                2 => rate / (1.0 + s / constant),
                3 => rate + constant * s,
                4 => rate * (-constant * s).exp(),
                _ => rate * s * s / (constant + s * s),
            };
        }
        change[reaction.substrate] -= rate;
        change[reaction.product] += rate;
    }
    change
}

fn reaction(random: &mut Random) -> Reaction {
    let (substrate, product, count) = (random.below(SPECIES), random.below(SPECIES), 3 + random.below(6));
    let factor = |_| (random.below(6), random.below(SPECIES), random.between(0.5, 1.5));
    Reaction { substrate, product, factors: (0..count).map(factor).collect() }
}

/// Prints a row, once the two plans agree.
fn compare<S>(name: &str, f: impl Function<S>, unknowns: usize) -> Outcome
where
    S: for<'a> Signature<Input<'a> = &'a [f64], Output = f64, Entry = f64>,
{
    let mut random = Random::new(0);
    let x: Vec<f64> = (0..unknowns).map(|_| random.between(0.5, 1.5)).collect();
    let (mut least, duration) = ([f64::INFINITY; 4], Duration::from_millis(100));
    for _ in 0..ROUNDS {
        let start = Instant::now();
        let (mut prepared, between) = (f.prepare(&x)?, start.elapsed());
        let (mut compiled, end) = (f.compile(&Cpu::with_threads(1), &x)?, start.elapsed());
        let times = [
            timing::least_time(duration, || Ok(compiled.evaluate(black_box(&x[..]))?))?,
            timing::least_time(duration, || Ok(prepared.evaluate(&f, black_box(&x))?))?,
            (end - between).as_secs_f64(),
            between.as_secs_f64(),
        ];
        least = std::array::from_fn(|k| least[k].min(times[k]));

        let (found, expected) = (compiled.jacobian().to_sprs()?, prepared.jacobian());
        let largest = expected.data().iter().fold(0.0, |largest, entry| entry.abs().max(largest));
        let is_close =
            found.data().iter().zip(expected.data()).all(|(a, b)| (a - b).abs() <= 1e-10 * largest);
        if !is_close || found.indices() != expected.indices() {
            return Err(format!("{name}: the two plans differ").into());
        }
    }
    let [evaluation, set_up] =
        [0, 2].map(|k| [markdown::time(least[k]), markdown::three_digits(least[k] / least[k + 1])]);
    markdown::row(&[name, &evaluation[0], &evaluation[1], &set_up[0], &set_up[1]]);
    Ok(())
}

fn main() -> Outcome {
    timing::stay_on_one_core();
    let mut random = Random::new(1);
    let reactions: Vec<Reaction> = (0..4000).map(|_| reaction(&mut random)).collect();
    markdown::header(&["Model", "Compiled evaluation", "Over `prepare`'s", "Set-up", "Over `prepare`'s"]);
    compare("100 cells, 100 time steps", march::bind(100), 100)?;
    compare("100 cells, 1,000 time steps", march::bind(1000), 100)?;
    compare("12 cells, 1,000 time steps", march::bind(1000), 12)?;
    compare("100 finite volumes, 100 time steps", steepen::bind(100), 100)?;
    compare("A recurrence of 10⁶ steps", grow::bind(1_000_000), 2)?;
    compare("A pendulum's angle at 10,000 steps", swing::bind(10_000), 4)?;
    compare("4,000 random rate laws", react::bind(&reactions), SPECIES)
}
