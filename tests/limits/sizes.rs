//! Sizes that are past a limit on their face, and large problems that only look dense.

use sparse_jacobian::coloring::Scheme;
use sparse_jacobian::prelude::*;
use sparse_jacobian::sprs::{CSC, CsMat};
use sparse_jacobian::{Cpu, Options};

use crate::says;

/// A dense row, a dense column, and the diagonal.
#[sparse_jacobian]
fn arrow(x: &[f64], y: &mut [f64]) {
    y[0] = x.iter().sum();
    for i in 1..x.len() {
        y[i] = x[0] * x[i];
    }
}

#[test]
fn an_absurd_number_of_outputs() {
    for outputs in [(1 << 27) + 1, usize::MAX / 2 + 1, usize::MAX] {
        let (f, x, words) = (arrow::bind().outputs(outputs), [1.0], "134217728 outputs; check `outputs(..)`");
        says(f.jacobian(&x), words);
        says(f.compile(&Cpu::default(), &x), words);
        says(f.jvp(&x, &x), words);
        says(f.prepare_lagrangian(&x, &x, Options::default()), words);
    }
}

#[test]
fn an_absurd_pattern() {
    let options = Options::default().pattern(&CsMat::<f64>::empty(CSC, usize::MAX / 2));
    says(arrow::bind().outputs(1).prepare_with(&[1.0], options), "134217728 outputs");
}

#[test]
fn too_many_unknowns() {
    // Memory that is zeroed and never touched costs nothing.
    #[sparse_jacobian]
    fn first(x: &[f32]) -> f32 {
        x[0]
    }
    says(first::bind().gradient(&vec![0.0; (1 << 27) + 1]), "134217728 unknowns");
}

#[test]
fn a_long_line_has_too_many_colors_for_one_side_but_not_for_both() {
    let n = 70_000;
    let (f, x) = (arrow::bind().outputs(n), vec![1.0; n]);
    for scheme in [Scheme::Columns, Scheme::Rows] {
        says(f.prepare_with(&x, Options::default().scheme(scheme)), "65536 colors; leave out");
    }
    let j = f.jacobian(&x).unwrap();
    assert_eq!(j.data(), vec![1.0; 3 * n - 2]);
}
