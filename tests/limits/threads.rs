//! nalgebra's bounds let a number leave its thread. With the user's own pattern, no recording is there to notice.

use std::panic::resume_unwind;

use num_traits::Float;
use sparse_jacobian::coloring::Scheme;
use sparse_jacobian::prelude::*;
use sparse_jacobian::sprs::CsMat;
use sparse_jacobian::{Error, Options};

use crate::symbols::is_stopped;

fn elsewhere<F: Float + Send + 'static>(x: F, way: usize) -> F {
    let work = move || match way {
        0 => x * x,
        _ => F::from(x.to_f64().unwrap()).unwrap(),
    };
    std::thread::spawn(work).join().unwrap_or_else(|panic| resume_unwind(panic))
}

#[sparse_jacobian]
fn sends(x: &[f64], way: usize) -> f64 {
    elsewhere(x[x.len() - 1], way)
}

fn last_slope(unknowns: usize, way: usize) -> Result<f64, Error> {
    let x = vec![3.0; unknowns];
    let row = CsMat::new((1, unknowns), vec![0, unknowns], (0..unknowns).collect(), x.clone());
    let options = Options::default().pattern(&row).scheme(Scheme::Columns);
    Ok(sends::bind(way).prepare_with(&x, options)?.jacobian().data()[unknowns - 1])
}

#[test]
fn lanes_need_no_thread_of_their_own() {
    assert_eq!(last_slope(2, 0).unwrap(), 6.0);
}

#[test]
fn sparse_duals_do() {
    #[cfg(target_arch = "x86_64")]
    if !is_x86_feature_detected!("avx2") {
        return println!("skipped, as this processor has no fast duals");
    }
    is_stopped(|| last_slope(40, 0));
}

#[test]
fn a_derivative_is_not_dropped_where_nobody_hears_of_it() {
    is_stopped(|| last_slope(2, 1));
}
