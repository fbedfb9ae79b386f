use implied_vol::{DefaultSpecialFn, ImpliedBlackVolatility};
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[10.0, 100.0, 105.0, 1.2]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    let option = ImpliedBlackVolatility::builder().option_price(x[0]).forward(x[1]).strike(x[2]).expiry(x[3]);
    vec![option.is_call(true).build().unwrap().calculate::<DefaultSpecialFn>().unwrap()]
}
