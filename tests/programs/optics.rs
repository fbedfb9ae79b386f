//! Reflectance of a stack of thin films: complex numbers behind an alias, inside a real function.

use num_complex::Complex;
use sparse_jacobian::prelude::*;

use crate::oracle::*;

type C = Complex<f64>;
type Transfer = [[C; 2]; 2];

#[differentiable]
fn product(a: &Transfer, b: &Transfer) -> Transfer {
    let mut c = [[C::new(0.0, 0.0); 2]; 2];
    for (i, j) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
        c[i][j] = a[i][0] * b[0][j] + a[i][1] * b[1][j];
    }
    c
}

#[sparse_jacobian(wrt = design)]
fn reflectance(design: &[f64], r: &mut [f64], wavelengths: &[f64], substrate: C) {
    for (r, wavelength) in r.iter_mut().zip(wavelengths) {
        let one = C::new(1.0, 0.0);
        let mut m: Transfer = [[one, C::default()], [C::default(), one]];
        for film in design.chunks_exact(2) {
            let index = C::new(film[0], -0.01);
            let phase = std::f64::consts::TAU * index * film[1] / wavelength;
            let (sin, cos) = (phase.sin(), phase.cos());
            m = product(&m, &[[cos, C::i() * sin / index], [C::i() * index * sin, cos]]);
        }
        let admittance = (m[1][0] + m[1][1] * substrate) / (m[0][0] + m[0][1] * substrate);
        let Complex { re, im } = (1.0 - admittance) / (1.0 + admittance);
        *r = re * re + im.powi(2);
    }
}

#[test]
fn optics() {
    let (wavelengths, glass) = ([4.0, 5.5, 7.0], C::new(1.52, 0.0));
    let plain = in_place(3, |x, r| reflectance(x, r, &wavelengths, glass));
    agrees(&reflectance::bind(&wavelengths, glass).outputs(3), plain, &points(2, 6, 1.2, 2.2));
}
