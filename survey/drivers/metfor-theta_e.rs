use metfor::{Celsius, HectoPascal, equiv_pot_temperature};
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[21.0, 14.0, 930.0]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    vec![equiv_pot_temperature(Celsius(x[0]), Celsius(x[1]), HectoPascal(x[2])).unwrap().0]
}
