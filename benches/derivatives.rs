//! Times each compiled derivative of the five workloads, on one core, and prints Markdown.
//!
//! It takes the arguments of the benchmark `workloads`. With the variable `SUMMARIES` it also prints each plan.
//! It fails if a gradient, a Hessian or a pullback differs from the prepared one.

#[path = "../examples/formats/mod.rs"]
mod formats;
mod harness;

use std::hint::black_box;
use std::process::ExitCode;
use std::time::Duration;

use harness::models::squares::*;
use harness::models::{bratu, brusselator, bundle, euler, power_flow};
use harness::options::Options;
use harness::problem::{Constant, Problem, Slices};
use harness::{Outcome, check, markdown, timing};
use sparse_jacobian::Cpu;
use sparse_jacobian::prelude::*;

const ROUNDS: usize = 5;
const TURN: Duration = Duration::from_millis(100);

fn main() -> ExitCode {
    formats::exit(Options::when_timing(run))
}

fn run(options: &Options) -> Outcome {
    let (grid, rounds) = (options.read_grid()?, options.rounds.unwrap_or(ROUNDS));
    timing::stay_on_one_core();
    println!(
        "Each time is over that of the plain sum of squares, but the last is over that of the Jacobian."
    );
    markdown::header(&["", "Plain", "Value", "Gradient", "`J v`", "`wᵀ J`", "`H v`", "Hessian", "Pullback"]);
    for (workload, size) in options.sizes(grid.as_ref()) {
        let problem = Problem::new(workload, size, grid.as_ref())?;
        let y = vec![0.0; problem.outputs()];
        macro_rules! measure {
            ($model:ident, $squares:ident, $constant:expr) => {
                measure(
                    &problem,
                    &$model::$model::bind($constant).outputs(y.len()),
                    &$squares::bind(&y, $constant),
                    rounds,
                )?
            };
        }
        let [plain, others @ .., jacobian, pullback] = match &problem.constant {
            Constant::Brusselator { n } => measure!(brusselator, brusselator_squares, *n),
            Constant::Bratu { n } => measure!(bratu, bratu_squares, *n),
            Constant::PowerFlow(grid) => measure!(power_flow, power_flow_squares, grid),
            Constant::Euler { dx } => measure!(euler, euler_squares, *dx),
            Constant::Bundle(scene) => measure!(bundle, bundle_squares, scene),
        };
        let ratios = others.map(|time| time / plain).into_iter().chain([pullback / jacobian]);
        let ratios = ratios.map(|ratio| format!("{ratio:.2}"));
        let cells: Vec<String> =
            [format!("{workload}:{size}"), markdown::time(plain)].into_iter().chain(ratios).collect();
        markdown::row(&Vec::from_iter(cells.iter().map(String::as_str)));
    }
    Ok(())
}

/// The least times in seconds, in the order of the table, with the Jacobian's before the last.
fn measure<S: Slices, Q: Slices>(
    problem: &Problem,
    f: &impl Function<S>,
    squares: &impl Function<Q>,
    rounds: usize,
) -> Outcome<[f64; 9]> {
    let (x, cpu, mut y) = (&problem.x[..], Cpu::with_threads(1), vec![0.0; problem.outputs()]);
    let [v, w] = [x.len(), y.len()].map(|len| Vec::from_iter((0..len).map(|k| (k as f64).cos())));
    let lower = sparse_jacobian::Options::default().lower_triangle(true);
    let (mut value, mut gradient) = (f.compile_value(&cpu, x)?, squares.compile_gradient(&cpu, x)?);
    let (mut jvp, mut vjp) = (f.compile_jvp(&cpu, x, &v)?, f.compile_vjp(&cpu, x, &w)?);
    let mut hvp = f.compile_lagrangian_hvp(&cpu, x, &w, &v)?;
    let (mut hessian, mut jacobian) =
        (f.compile_lagrangian(&cpu, x, &w, lower.clone())?, f.compile(&cpu, x)?);
    let weights = jacobian.jacobian().to_sprs()?;
    let mut pullback = f.compile_pullback(&cpu, x, weights.view())?;
    if std::env::var_os("SUMMARIES").is_some() {
        eprintln!("value: {value}\ngradient: {gradient}\nJ v: {jvp}\nw J: {vjp}\nH v: {hvp}");
        eprintln!("Hessian: {hessian}\nJacobian: {jacobian}\npullback: {pullback}");
    }
    check::same_numbers("gradient", gradient.gradient().as_slice(), &squares.gradient(x)?)?;
    check::same_numbers(
        "Hessian",
        hessian.hessian().values().as_slice(),
        f.prepare_lagrangian(x, &w, lower)?.hessian().data(),
    )?;
    check::same_numbers("pullback", pullback.input().as_slice(), f.pullback(x, weights.view())?.input())?;

    let mut plain = || {
        problem.call(black_box(x), &mut y);
        black_box(y.iter().map(|y| y * y).sum::<f64>());
        Ok(())
    };
    let mut methods: [&mut dyn FnMut() -> Result<(), sparse_jacobian::Error>; 9] = [
        &mut plain,
        &mut || value.evaluate(x),
        &mut || gradient.evaluate(x),
        &mut || jvp.evaluate(x, &v),
        &mut || vjp.evaluate(x, &w),
        &mut || hvp.evaluate_lagrangian(x, &w, &v),
        &mut || hessian.evaluate_lagrangian(x, &w),
        &mut || jacobian.evaluate(x),
        &mut || pullback.evaluate(x, weights.data()),
    ];
    let mut least = [f64::INFINITY; 9];
    for _ in 0..rounds {
        for (least, method) in least.iter_mut().zip(&mut methods) {
            *least = least.min(timing::least_time(TURN, || Ok(method()?))?);
        }
    }
    Ok(least)
}
