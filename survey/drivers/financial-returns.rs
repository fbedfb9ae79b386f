use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[0.08, -1000.0, 400.0, 500.0, 350.0]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    vec![financial::npv(x[0], &x[1..]), financial::mirr(&x[1..], x[0], 0.12)]
}
