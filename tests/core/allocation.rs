//! A prepared plan allocates nothing of its own.

use sparse_jacobian::Options;
use sparse_jacobian::prelude::*;

use crate::allocations::allocations;
use crate::oracle::*;
use crate::shapes::band;

#[test]
fn the_counter_counts() {
    assert_eq!(allocations(|| drop(std::hint::black_box(Box::new(1)))), 1);
}

#[test]
fn not_in_one_pass_or_several_nor_after_a_nan() {
    let default = Options::default;
    for options in [default(), default().guard(false), default().grow(true), default().csc(true)] {
        for width in [1, 7, 16, 40] {
            let (f, mut x) = (band::bind(width).outputs(50), vec![1.0; 50]);
            let mut plan = f.prepare_with(&x, options.clone()).unwrap();
            for odd in [2.0, f64::NAN, f64::INFINITY] {
                x[3] = odd;
                let count = allocations(|| plan.evaluate(&f, &x).unwrap());
                assert_eq!(count, 0, "{width} colors, an input of {odd}, {options:?}");
            }
        }
    }
}

#[sparse_jacobian]
fn fluxes(u: &[f64], du: &mut [f64], flux: &mut [f64], squares: &mut Vec<f64>) {
    squares.clear();
    squares.extend(u.iter().map(|u| u * u));
    for i in 0..flux.len() {
        flux[i] = if u[i] > 0.0 { squares[i] } else { squares[i + 1] };
    }
    for i in 1..flux.len() {
        du[i] = flux[i - 1] - flux[i];
    }
}

#[test]
fn not_with_scratch_arguments() {
    let (flux, squares) = ([0.0; 9], Vec::new());
    let (f, points) = (fluxes::bind(&flux, &squares).outputs(10), points(3, 10, -1.0, 1.0));
    let mut plan = agrees(&f, in_place(10, |u, du| fluxes(u, du, &mut [0.0; 9], &mut Vec::new())), &points);
    assert_eq!(allocations(|| plan.evaluate(&f, &points[0]).unwrap()), 0);
}
