//! Solves the stiff Brusselator and the battery through diffsol, and shows the share of each solve that our callbacks take.
//!
//! The Brusselator is also solved by diffsol's own route, which probes a hand-written product for the pattern.

#[path = "../../examples/models/battery.rs"]
mod battery;
#[path = "../../examples/models/brusselator.rs"]
mod model;
mod timed;

use std::time::{Duration, Instant};

use diffsol::{
    FaerMat, FaerSparseLU, MatrixCommon, OdeBuilder, OdeSolverMethod, SensitivitiesOdeSolverMethod,
};
use model::{A, brusselator, diffusion, laplacian};
use sparse_jacobian::{Cpu, interop::Ode};
use timed::{Sparse, Timed, time_in_callbacks};

type Lu = FaerSparseLU<f64>;

const N: usize = 64;
const END: f64 = 11.5;
/// Each solve is repeated at least twice, and for this long.
const PATIENCE: Duration = Duration::from_secs(3);

fn product_by_hand(x: &[f64], direction: &[f64], product: &mut [f64]) {
    let alpha = diffusion(N);
    let ((u, v), (du, dv)) = (x.split_at(N * N), direction.split_at(N * N));
    for i in 0..N {
        for j in 0..N {
            let k = i * N + j;
            let reaction = 2.0 * u[k] * v[k] * du[k] + u[k] * u[k] * dv[k];
            product[k] = alpha * laplacian(du, i, j, N) + reaction - (A + 1.0) * du[k];
            product[N * N + k] = alpha * laplacian(dv, i, j, N) + A * du[k] - reaction;
        }
    }
}

/// Prints the quickest of some rounds, and returns its result.
fn measure<P>(name: &str, set_up: impl Fn() -> P, solve: impl Fn(&P) -> FaerMat<f64>) -> FaerMat<f64> {
    let begun = Instant::now();
    let rounds = (0..).take_while(|&round| round < 2 || begun.elapsed() < PATIENCE);
    let round = |_| {
        let start = Instant::now();
        let problem = set_up();
        let (ready, _) = (start.elapsed(), time_in_callbacks());
        let result = solve(&problem);
        (start.elapsed() - ready, ready, time_in_callbacks(), result)
    };
    let (solving, ready, callbacks, result) = rounds.map(round).min_by_key(|round| round.0).unwrap();
    print!("{name:38} set-up {ready:9.2?}, solve {solving:9.2?}");
    let shares = callbacks.map(|time| 100.0 * time.div_duration_f64(solving));
    if callbacks.iter().sum::<Duration>() > Duration::ZERO {
        let [values, matrices, products, mass] = shares;
        print!(", callbacks {:4.1}%", shares.iter().sum::<f64>());
        print!(" (values {values:.1}, matrices {matrices:.1}, products {products:.1}, mass {mass:.1})");
    }
    println!();
    result
}

fn assert_agree(results: &[FaerMat<f64>]) {
    let agrees = |other: &FaerMat<f64>| (results[0].inner() - other.inner()).norm_max() < 1e-4;
    assert!(results.iter().all(agrees), "the solutions differ");
}

fn main() {
    let routes = [("prepared", None), ("compiled", Some(Cpu::with_threads(1)))];
    let start = model::input(N);
    let ours = routes.map(|(name, route)| {
        let set_up = || {
            let ode = Ode::new(|_| brusselator::bind(N).outputs(start.len()), 0.0, &start).unwrap();
            let ode = if route.is_some() { ode.compiled(&route).unwrap() } else { ode };
            ode.builder().build_from_eqn(Timed(ode)).unwrap()
        };
        measure(&format!("Brusselator, {name}"), set_up, |problem| {
            problem.bdf::<Lu>().unwrap().solve_dense(&[END]).unwrap().0
        })
    });
    let probed = || {
        let builder = OdeBuilder::<Sparse>::new().rtol(1e-6).atol([1e-8]);
        let builder =
            builder.rhs_implicit(|x, _, _, y| brusselator(x, y, N), |x, _, _, v, y| product_by_hand(x, v, y));
        builder.init(|_, _, y| y.copy_from_slice(&start), start.len()).build().unwrap()
    };
    let own = measure("Brusselator, diffsol's own route", probed, |problem| {
        problem.bdf::<Lu>().unwrap().solve_dense(&[END]).unwrap().0
    });
    assert_agree(&[&ours[..], &[own]].concat());

    let (start, mass, times) = (battery::start(), battery::mass(), battery::times());
    let results = routes.map(|(name, route)| {
        let set_up = || {
            let ode = Ode::with_parameters(battery::battery::bind, 0.0, &start, &battery::CELL).unwrap();
            let ode = ode.mass(&mass).unwrap().output(|_, _| battery::voltage::bind()).unwrap();
            let ode = if route.is_some() { ode.compiled(&route).unwrap() } else { ode };
            ode.builder().build_from_eqn(Timed(ode)).unwrap()
        };
        let voltages = measure(&format!("Battery, {name}"), set_up, |problem| {
            problem.bdf::<Lu>().unwrap().solve_dense(&times).unwrap().0
        });
        let by_diffusivity = measure(&format!("Battery with sensitivities, {name}"), set_up, |problem| {
            problem.bdf_sens::<Lu>().unwrap().solve_dense_sensitivities(&times).unwrap().1.swap_remove(0)
        });
        [voltages, by_diffusivity]
    });
    (0..2).for_each(|k| assert_agree(&results.clone().map(|result| result[k].clone())));
}
