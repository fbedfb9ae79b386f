//! A compiled matrix is stored exactly as the prepared one with the same options.

use num_complex::Complex64;
use sparse_jacobian::coloring::Scheme;
use sparse_jacobian::prelude::*;
use sparse_jacobian::sprs::CsMat;
use sparse_jacobian::{Cpu, Device, Error, Options};

use crate::on_every_device;

on_every_device!(matrices_are_stored_as_asked, complex_entries_stay_whole);

/// Its derivatives are exact at small whole numbers.
#[sparse_jacobian]
fn tall(x: &[f64]) -> [f64; 5] {
    [x[1] * x[3], x[0] * x[0], 1.0, x[3] * x[2] * x[0], x[1]]
}

fn choices() -> impl Iterator<Item = Options> {
    (0..4).map(|bits| Options::default().csc(bits & 1 == 1).diagonal(bits & 2 == 2))
}

fn matrices_are_stored_as_asked(device: &impl Device) -> Result<(), Error> {
    let (f, x, multipliers) = (tall::bind(), [2.0, 3.0, 5.0, 7.0], [1.0, 2.0, 3.0, 4.0, 5.0]);
    let corner = CsMat::new((5, 4), vec![0, 0, 0, 0, 0, 1], vec![3], vec![1.0]);
    let wider = &f.jacobian(&x)? + &corner;
    for options in choices().flat_map(|options| [options.clone().pattern(&wider), options]) {
        let compiled = f.compile_with(device, &x, options.clone())?;
        assert_eq!(compiled.jacobian().to_sprs()?, f.prepare_with(&x, options)?.into_jacobian());
    }
    for options in choices().flat_map(|options| [options.clone().lower_triangle(true), options]) {
        let compiled = f.compile_lagrangian(device, &x, &multipliers, options.clone())?;
        assert_eq!(
            compiled.hessian().to_sprs()?,
            f.prepare_lagrangian(&x, &multipliers, options)?.into_hessian()
        );
    }
    Ok(())
}

#[differentiable]
fn conjugate(z: Complex64) -> Complex64 {
    z.conj()
}

#[sparse_jacobian(holomorphic)]
fn products(z: &[Complex64], breaks: bool) -> [Complex64; 2] {
    [z[1] * z[2], z[0] * if breaks { conjugate(z[2]) } else { z[2] }]
}

fn complex_entries_stay_whole(device: &impl Device) -> Result<(), Error> {
    let z = [1.0, 3.0, 5.0].map(|re| Complex64::new(re, re + 1.0));
    for options in choices() {
        let (f, broken) =
            (products::bind(false), products::bind(true).compile_with(device, &z, options.clone()));
        assert!(matches!(broken, Err(Error::NotHolomorphic { row: 1, column: 2, .. })), "{broken:?}");
        let compiled = f.compile_with(device, &z, options.clone())?;
        assert_eq!(compiled.jacobian().to_sprs()?, f.prepare_with(&z, options)?.into_jacobian());
    }
    Ok(())
}

#[test]
fn an_option_that_cannot_be_followed_is_named() {
    let (default, too_few) = (Options::default, CsMat::<f64>::zero((5, 4)));
    for (name, options) in [
        ("colors", default().colors(&[0, 1, 2, 3])),
        ("scheme", default().scheme(Scheme::Rows)),
        ("grow", default().grow(true)),
        ("strict", default().strict(true)),
        ("lower_triangle", default().lower_triangle(true)),
        ("pattern", default().pattern(&too_few)),
        ("pattern", default().pattern(&CsMat::<f64>::eye(5))),
    ] {
        let message = tall::bind().compile_with(&Cpu::default(), &[1.0; 4], options).unwrap_err().to_string();
        assert!(message.contains(&format!("`Options::{name}`")), "{message}");
    }
}
