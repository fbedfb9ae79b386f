//! Differentiates through the items of `physics`, and prints values and entries.

#![forbid(unsafe_code)]

use physics::shapes::ramp;
use physics::{Cubic, Law, Vector};
use sparse_jacobian::prelude::*;

struct Reversed;

#[differentiable]
impl Law for Reversed {
    fn stress(&self, strain: f64) -> f64 {
        -strain
    }
}

#[sparse_jacobian]
fn forces(x: &[f64], law: &impl Law) -> [f64; 5] {
    let p = Vector::new(x[0], 0.0) + Vector { x: 0.0, y: x[1] };
    [p.dot(p) + 1.0, law.stress(x[0]), Reversed.cable(x[0]), physics::area(x[0], x[1]), ramp(x[1] - 2.0)]
}

fn main() -> Result<(), sparse_jacobian::Error> {
    let plan = forces::bind(&Cubic(2.0)).prepare(&[3.0, 4.0])?;
    println!("forces: {:?} {:?}", plan.value(), plan.jacobian().data());
    let plan = Cubic(2.0).bind_chain().outputs(2).prepare(&[0.0, 1.0, 3.0])?;
    println!("chain: {:?} {:?}", plan.value(), plan.jacobian().data());
    let plan = physics::decay::bind(2.0).prepare(&[2.0])?;
    println!("decay: {:?} {:?}", plan.value(), plan.jacobian().data());
    Ok(())
}
