use sparse_jacobian::{Cpu, Device, array::Array};

fn total<D: Device>(here: &Array<f64, Cpu>, there: &Array<f64, D>) -> Array<f64, Cpu> {
    here.dot(there)
}

fn main() {}
