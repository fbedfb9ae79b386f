use sparse_jacobian::sparse_jacobian;
use spec_math::{Bessel, Erf, Gamma};

const POINTS: &[&[f64]] = &[&[0.8, 2.3]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    vec![x[0].erf(), x[1].gamma(), x[1].bessel_j0()]
}
