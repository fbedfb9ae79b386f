use sparse_jacobian::prelude::*;

#[sparse_jacobian]
fn rounded(x: &[f64], scale: f64) -> f64 {
    let first = x[0];
    let text = format!("{first:.3}");
    let constant: f64 = format!("{scale:.3}").parse().unwrap();
    constant * text.parse::<f64>().unwrap() + x[1].to_string().parse::<f64>().unwrap()
}

fn main() {}
