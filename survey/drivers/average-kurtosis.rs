use average::{Estimate, Kurtosis};
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[0.4, 1.9, 3.1, 0.7, 5.2]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    let mut moments = Kurtosis::new();
    for &sample in x {
        moments.add(sample);
    }
    vec![moments.mean(), moments.sample_variance(), moments.skewness(), moments.kurtosis()]
}
