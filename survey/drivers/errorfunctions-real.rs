use errorfunctions::RealErrorFunctions;
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[0.8], &[3.1]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    vec![x[0].erfcx(), x[0].dawson()]
}
