//! Graphs on which detection that is quadratic would not finish, and a recursive one would overflow.

use sparse_jacobian::prelude::*;
use sparse_jacobian::{Error, Options};

fn on_a_small_stack(work: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap();
}

/// The running sum reads every input, but reaches the outputs only through a condition.
#[sparse_jacobian]
fn switched_by_the_total(x: &[f64], y: &mut [f64]) {
    let total: f64 = x.iter().sum();
    let gain = if total > 0.0 { 2.0 } else { 3.0 };
    for i in 0..x.len() {
        y[i] = gain * x[i];
    }
}

#[test]
fn a_sum_over_all_inputs_that_only_a_condition_reads() {
    on_a_small_stack(|| {
        let n = 200_000;
        let j = switched_by_the_total::bind().outputs(n).jacobian(&vec![1.0; n]).unwrap();
        assert!(j.indices().iter().copied().eq(0..n));
        assert!(j.data().iter().all(|&slope| slope == 2.0));
    });
}

#[sparse_jacobian]
fn long_sum(x: &[f64], terms: usize) -> f64 {
    (0..terms).map(|k| x[k % x.len()]).sum()
}

#[test]
fn a_sum_of_many_terms() {
    on_a_small_stack(|| {
        let j = long_sum::bind(200_000).jacobian(&[1.0; 10]).unwrap();
        assert_eq!(j.data(), [20_000.0; 10]);
    });
}

/// A dense row needs a color for each input. Colors that clash only in its last column show that
/// detection found all of it, and end the preparation before any pass.
#[test]
fn a_sum_over_all_inputs() {
    on_a_small_stack(|| {
        let n = 200_000;
        let colors: Vec<_> = (0..n).map(|column| column % (n - 1)).collect();
        let outcome = long_sum::bind(n).prepare_with(&vec![1.0; n], Options::default().colors(&colors));
        assert!(matches!(outcome, Err(Error::ColorClash { row: 0, columns: [0, 199_999], .. })));
    });
}

#[sparse_jacobian]
fn shared_chain(x: &[f64], y: &mut [f64], links: usize) {
    let mut chain = x[0];
    for _ in 0..links {
        chain += x[1];
    }
    for i in 0..y.len() {
        y[i] = chain + 3.0 * x[i + 2];
    }
}

#[test]
fn a_long_chain_that_many_rows_share() {
    on_a_small_stack(|| {
        let rows = 20_000;
        let plan = shared_chain::bind(1_000_000).outputs(rows).prepare(&vec![1.0; rows + 2]).unwrap();
        assert_eq!((plan.colors(), plan.jacobian().nnz()), (3, 3 * rows));
        for (i, row) in plan.jacobian().outer_iterator().enumerate() {
            assert_eq!((row.indices(), row.data()), (&[0, 1, i + 2][..], &[1.0, 1e6, 3.0][..]));
        }
    });
}
