include!("../crates/ode_solvers/examples/three_body_system.rs");

use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[-0.27, -0.42, 0.1, 0.3, -1.0, 0.2]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    let mut rates = State::zeros();
    ThreeBodyProblem { mu: 0.0123 }.system(0.0, &State::new(x[0], x[1], x[2], x[3], x[4], x[5]), &mut rates);
    rates.iter().copied().collect()
}
