use sparse_jacobian::{Device, array::Array};

fn product<D: Device>(a: &Array<f32, D>, u: &Array<f64, D>) -> usize {
    a.dot::<f64>(u).len()
}

fn main() {}
