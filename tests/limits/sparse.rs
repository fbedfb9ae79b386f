//! Sparse duals, which take the colors beyond the first pass, are lists in a pool that belongs to one run.

use std::any::type_name;

use num_traits::Float;
use sparse_jacobian::Options;
use sparse_jacobian::coloring::Scheme;
use sparse_jacobian::prelude::*;
use sparse_jacobian::sprs::CsMat;

use crate::says;
use crate::smuggling::{CAUGHT, KEPT, first_ever};

/// Leaves other numbers alone, as a debug build would catch them first.
fn first_sparse<F: Float + 'static>(number: F) -> F {
    if type_name::<F>().contains("Sparse") { first_ever(number) } else { number }
}

#[sparse_jacobian]
fn keeps(x: &[f64], way: usize) -> f64 {
    let total: f64 = x[32..36].iter().map(|x| x * x).sum();
    let kept = first_sparse(total);
    match way {
        0 => kept,
        1 => 2.0 * kept,
        2 => kept + x[39],
        _ => f64::from(kept as f32),
    }
}

#[test]
fn one_from_an_earlier_run_is_an_error() {
    let x = [1.5; 40];
    // A full row, so that each column has a color.
    let row = CsMat::new((1, 40), vec![0, 40], (0..40).collect(), x.to_vec());
    let options = || Options::default().pattern(&row).scheme(Scheme::Columns);
    for f in (0..4).map(keeps::bind) {
        KEPT.take();
        let mut plan = f.prepare_with(&x, options()).unwrap();
        if !plan.to_string().contains("sparse duals") {
            return println!("skipped, as this processor has no fast duals");
        }
        let expected = plan.jacobian().to_owned();
        says(plan.evaluate(&f, &x), CAUGHT);
        says(f.prepare_with(&x, options()), CAUGHT);
        KEPT.take();
        plan.evaluate(&f, &x).unwrap();
        assert_eq!(plan.jacobian(), expected.view());
    }
}
