use gauss_quad::GaussLegendre;
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[0.7, 0.2, 1.9]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    let rule = GaussLegendre::new(12.try_into().unwrap());
    vec![rule.integrate(x[1], x[2], |t| (-x[0] * t * t).exp())]
}
