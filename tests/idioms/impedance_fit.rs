//! Impedance spectra: a struct with complex fields, powf and powc, to_polar, tanh, early return of a constant.
use sparse_jacobian::prelude::*;

use crate::oracle::*;
use num_complex::Complex64;

#[differentiable]
struct Arm {
    resistance: f64,
    admittance: Complex64,
}
#[differentiable]
impl Arm {
    fn impedance(&self) -> Complex64 {
        if self.resistance < 0.3 {
            return Complex64::new(0.3, 0.0);
        }
        (self.resistance.recip() + self.admittance).finv()
    }
}

#[sparse_jacobian(wrt = p)]
fn bode(p: &[f64], omega: &[f64]) -> Vec<f64> {
    omega
        .iter()
        .flat_map(|&w| {
            let s = Complex64::I * w;
            let arm = Arm { resistance: p[0], admittance: p[1] * s.powf(p[2]) };
            let root = (s * p[3]).powc(0.5.into());
            let (size, angle) = (arm.impedance() + root.tanh() / root).to_polar();
            [20.0 * size.log10(), angle.to_degrees()]
        })
        .collect()
}

#[test]
fn matches_differences() {
    let w = [0.5, 4.0];
    covers!(
        agrees,
        bode::bind(&w),
        |p: &[f64]| bode(p, &w),
        [[0.2, 0.5, 0.8, 1.0], [1.2, 0.7, 0.6, 0.4]],
        16
    );
}
