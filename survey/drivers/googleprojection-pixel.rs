use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[13.2, 55.9]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    let (across, down) = googleprojection::from_ll_to_subpixel(&(x[0], x[1]), 2).unwrap();
    vec![across, down]
}
