//! Pharmacokinetics: newtypes made by a macro, derived PartialOrd, an extension trait on f64.
use sparse_jacobian::prelude::*;

use crate::oracle::*;

macro_rules! unit {
    ($($name:ident),*) => {$(
        #[differentiable]
        #[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
        struct $name(f64);
    )*};
}
unit!(Milligrams, Litres);

#[differentiable]
trait Saturate {
    fn hill(self, half: f64, n: i32) -> f64;
}
#[differentiable]
impl Saturate for f64 {
    fn hill(self, half: f64, n: i32) -> f64 {
        self.powi(n) / (half.powi(n) + self.powi(n))
    }
}

#[sparse_jacobian]
fn clearance(x: &[f64], volume: Litres, toxic: Milligrams) -> [f64; 2] {
    let dose = Milligrams(x[0]);
    let c = dose.0 / volume.0;
    let extra = if dose > toxic { x[1].hill(c, 1) } else { 0.0 };
    [-c.hill(0.5, 2) - extra, volume.0.hill(x[1], 3)]
}

#[test]
fn matches_differences() {
    let (v, t) = (Litres(2.0), Milligrams(1.0));
    covers!(
        agrees_or_refuses,
        clearance::bind(v, t),
        |x: &[f64]| clearance(x, v, t).to_vec(),
        [[0.5, 0.7], [1.6, 0.4]],
        3
    );
}
