include!("../crates/ode_solvers/examples/kepler_orbit.rs");

use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[-5007.0, -1444.0, 3628.0, 0.7, -10.2, 0.75]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    let mut rates = State::zeros();
    KeplerOrbit { mu: 398600.4 }.system(0.0, &State::new(x[0], x[1], x[2], x[3], x[4], x[5]), &mut rates);
    rates.iter().copied().collect()
}
