//! Solves the Brusselator through diffsol with our Jacobian, and by diffsol's own route, side by side.
//!
//! Its own route takes a hand-written product, and probes that for the pattern.

#[path = "../examples/models/brusselator.rs"]
mod model;

use std::time::{Duration, Instant};

use diffsol::{
    FaerSparseLU, FaerSparseMat, FaerVec, OdeBuilder, OdeEquations, OdeEquationsImplicit, OdeSolverMethod,
    OdeSolverProblem, Op, Vector,
};
use model::{A, brusselator, diffusion, laplacian};
use sparse_jacobian::interop::Ode;

type Sparse = FaerSparseMat<f64>;

const N: usize = 64;
const END: f64 = 11.5;
const ROUNDS: usize = 3;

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

fn builder() -> OdeBuilder<Sparse> {
    OdeBuilder::new().rtol(1e-6).atol([1e-8])
}

/// The time for the set-up and the solution together, and the last state.
fn solve<E>(name: &str, set_up: impl FnOnce() -> OdeSolverProblem<E>) -> (Duration, Vec<f64>)
where
    E: OdeEquationsImplicit + OdeEquations<M = Sparse, V = FaerVec<f64>, T = f64, C = diffsol::FaerContext>,
{
    let start = Instant::now();
    let problem = set_up();
    let ready = start.elapsed();
    let mut solver = problem.bdf::<FaerSparseLU<f64>>().unwrap();
    while solver.state().t < END {
        solver.step().unwrap();
    }
    let (total, counts) = (start.elapsed(), problem.eqn.rhs().statistics());
    let (values, jacobians) = (counts.number_of_calls, counts.number_of_matrix_evals);
    println!("{name:8} set-up {ready:9.2?}, in all {total:7.2?}, {values} values, {jacobians} Jacobians");
    (total, solver.interpolate(END).unwrap().clone_as_vec())
}

fn main() {
    let start = model::input(N);
    let (mut least_ours, mut least_own) = (Duration::MAX, Duration::MAX);
    for _ in 0..ROUNDS {
        let (ours, our_state) = solve("ours", || {
            let ode = Ode::new(|_| brusselator::bind(N).outputs(start.len()), 0.0, &start).unwrap();
            builder().build_from_eqn(ode).unwrap()
        });
        let (own, own_state) = solve("diffsol", || {
            builder()
                .rhs_implicit(|x, _, _, y| brusselator(x, y, N), |x, _, _, v, y| product_by_hand(x, v, y))
                .init(|_, _, y| y.copy_from_slice(&start), start.len())
                .build()
                .unwrap()
        });
        assert!(our_state.iter().zip(own_state).all(|(a, b)| (a - b).abs() < 1e-4), "the solutions differ");
        (least_ours, least_own) = (least_ours.min(ours), least_own.min(own));
    }
    println!("diffsol's own route takes {:.2} times as long", least_own.div_duration_f64(least_ours));
}
