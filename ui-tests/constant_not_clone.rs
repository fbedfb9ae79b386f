use sparse_jacobian::prelude::*;

struct Settings {
    gain: f64,
}

#[sparse_jacobian]
fn f(x: &[f64], settings: Settings) -> f64 {
    settings.gain * x[0]
}

fn main() {}
