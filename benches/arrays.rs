//! Functions of arrays on one core, each beside what it should be compared with.
//!
//! `cargo bench --bench arrays`, or `-- 512` for another size of the Brusselator than 128.

#[path = "../examples/models/brusselator.rs"]
mod loops;
#[path = "../examples/models/reaction_diffusion.rs"]
mod model;

use std::time::{Duration, Instant};

use model::reaction_diffusion;
use sparse_jacobian::array::Array;
use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Error};

type Vector = Array<f64, Cpu>;
type Case<'a> = (&'a str, &'a mut dyn FnMut() -> Result<(), Error>);

#[sparse_jacobian(wrt = x)]
fn weighted_entries(x: &Array<f64, Cpu>, weights: &Vector, n: usize) -> Result<Vector, Error> {
    Ok(reaction_diffusion::bind(n).jacobian(x)?.values().dot(weights))
}

#[sparse_jacobian]
fn summed_map(x: &Array<f64, Cpu>, has_arm: bool) -> Vector {
    match has_arm {
        true => x.map(|x| if x > 0.5 { x * x.exp() } else { 0.0 }).sum(),
        false => x.map(|x| x * x.exp()).sum(),
    }
}

#[sparse_jacobian]
fn gradient_by_hand(x: &Array<f64, Cpu>) -> Vector {
    x.map(|x| x * x.exp()).sum().flatten().concat(0, [x.map(|x| x.exp() + x * x.exp())])
}

/// Takes the cases in turn for two seconds, and prints the least time of each, and that over the first's.
fn compare(title: &str, cases: &mut [Case<'_>]) -> Result<(), Error> {
    let (start, mut least) = (Instant::now(), vec![Duration::MAX; cases.len()]);
    while start.elapsed() < Duration::from_secs(2) {
        for ((_, case), least) in cases.iter_mut().zip(&mut least) {
            for _ in 0..5 {
                let start = Instant::now();
                case()?;
                *least = start.elapsed().min(*least);
            }
        }
    }
    println!("{title}");
    for ((name, _), time) in cases.iter().zip(&least) {
        println!("  {name:<36} {time:>10.1?} {:>6.2}", time.as_secs_f64() / least[0].as_secs_f64());
    }
    Ok(())
}

fn main() -> Result<(), Error> {
    let n = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(128);
    let (cpu, host) = (Cpu::with_threads(1), loops::input(n));
    let x = Array::from_slice(&cpu, &host)?;

    let f = loops::brusselator::bind(n).outputs(host.len());
    let mut prepared = f.prepare(&host)?;
    let mut arrays = reaction_diffusion::bind(n).compile(&cpu, &x)?;
    let weights = Array::from_slice(&cpu, prepared.jacobian().data())?;
    let mut pullback = weighted_entries::bind(&weights, n).compile_gradient(&cpu, &x)?;
    println!("{arrays}");
    compare(
        "Value and Jacobian of the Brusselator",
        &mut [
            ("loops, prepared", &mut || prepared.evaluate(&f, &host)),
            ("arrays", &mut || arrays.evaluate(&x)),
        ],
    )?;
    compare(
        "Through that Jacobian",
        &mut [
            ("the Jacobian", &mut || arrays.evaluate(&x)),
            ("sum(W * J) and its gradient", &mut || pullback.evaluate(&x)),
        ],
    )?;
    compare(
        "Setting up",
        &mut [
            ("loops, prepare", &mut || f.prepare(&host).map(drop)),
            ("arrays, compile", &mut || reaction_diffusion::bind(n).compile(&cpu, &x).map(drop)),
        ],
    )?;

    let mut by_hand = gradient_by_hand::bind().compile_value(&cpu, &x)?;
    let mut smooth = summed_map::bind(false).compile_gradient(&cpu, &x)?;
    let mut armed = summed_map::bind(true).compile_gradient(&cpu, &x)?;
    compare(
        "Sum of a map, and its gradient",
        &mut [
            ("no branch, derivative by hand", &mut || by_hand.evaluate(&x)),
            ("no branch", &mut || smooth.evaluate(&x)),
            ("with a constant arm", &mut || armed.evaluate(&x)),
        ],
    )
}
