use aga8::composition::Composition;
use aga8::detail::Detail;
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[5000.0, 320.0]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    let mut gas = Detail::new();
    gas.set_composition(&Composition { methane: 0.9, ethane: 0.06, nitrogen: 0.04, ..Default::default() })
        .unwrap();
    gas.p = x[0];
    gas.t = x[1];
    gas.density().unwrap();
    gas.properties();
    vec![gas.d, gas.z, gas.w]
}
