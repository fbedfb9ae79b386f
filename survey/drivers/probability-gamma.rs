use probability::distribution::{Continuous, Distribution, Gamma};
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[2.5, 1.3, 2.1]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    let gamma = Gamma::new(x[0], x[1]);
    vec![gamma.density(x[2]), gamma.distribution(x[2])]
}
