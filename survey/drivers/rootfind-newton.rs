use rootfind::convergence::DeltaX;
use rootfind::solver::newton_raphson;
use rootfind::wrap::RealFnAndFirst;
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[2.0, 1.1]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    let value = |t: f64| -t * t + x[0] * t + x[1];
    let slope = |t: f64| -2.0 * t + x[0];
    vec![newton_raphson(&RealFnAndFirst::new(&value, &slope), 3.0, &DeltaX::new(1e-12), 20).unwrap()]
}
