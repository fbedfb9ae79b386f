//! Jacobi sweeps: a buffer that starts as a constant's clone, swapped, and chosen in `if`.
use sparse_jacobian::prelude::*;

use crate::oracle::*;

#[sparse_jacobian(wrt = source)]
fn relax(source: &[f64], guess: &[f64], warm: bool) -> Vec<f64> {
    let mut old = if warm { guess.to_vec() } else { source.to_owned() };
    let mut new = guess.to_vec();
    for sweep in 0..2 {
        let from = if sweep == 0 && warm { guess } else { &old[..] };
        for i in 1..from.len() - 1 {
            new[i] = 0.5 * (from[i - 1] + from[i + 1]) + source[i].exp();
        }
        std::mem::swap(&mut old, &mut new);
    }
    old
}
#[test]
fn matches_differences() {
    let g = [0.1, 0.2, 0.3, 0.4, 0.5];
    for warm in [true, false] {
        let f = relax::bind(&g, warm);
        covers!(agrees, f, |u: &[f64]| relax(u, &g, warm), points(3, 5, 0.1, 1.0), 15);
    }
}
