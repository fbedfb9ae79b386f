use sparse_jacobian::{Device, array::Array};

fn first<D: Device>(u: &Array<f64, D>) -> f64 {
    u[0]
}

fn main() {}
