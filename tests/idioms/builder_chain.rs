//! A builder with by-value setters, fed constants and unknowns; a struct holding a plain struct.
use sparse_jacobian::prelude::*;

use crate::oracle::*;

#[derive(Clone, Copy)]
struct Steel {
    young: f64,
}
impl Steel {
    fn shear(&self) -> f64 {
        self.young / 2.6
    }
}
#[differentiable]
struct Beam {
    steel: Steel,
    width: f64,
    depth: f64,
}
#[differentiable]
impl Beam {
    fn of(steel: Steel) -> Beam {
        Beam { steel, width: 1.0, depth: 1.0 }
    }
    fn width(mut self, width: f64) -> Self {
        self.width = width;
        self
    }
    fn set_depth(&mut self, depth: impl Into<f64>) -> &mut Self {
        self.depth = depth.into();
        self
    }
    fn stiffness(&self) -> f64 {
        (self.steel.young + self.steel.shear()) * self.width * self.depth.powi(3)
    }
}
#[sparse_jacobian]
fn design(x: &[f64], steel: Steel) -> [f64; 3] {
    let reference = Beam::of(steel).width(0.5);
    let mut deep = Beam::of(steel);
    deep.set_depth(x[1]);
    [Beam::of(steel).width(x[0]).stiffness(), deep.stiffness(), reference.stiffness()]
}
#[test]
fn matches_differences() {
    let s = Steel { young: 2.0 };
    let f = design::bind(s);
    covers!(agrees, f, |u: &[f64]| design(u, s).to_vec(), points(3, 2, 0.1, 1.0), 2);
}
