//! A branch with a constant arm, beside the same branch with a differentiated value in that arm.
//!
//! `cargo bench --bench arms`

#[path = "../tests/support/random.rs"]
mod random;

use divan::{Bencher, black_box};
use random::Random;
use sparse_jacobian::prelude::*;

fn main() {
    divan::main();
}

macro_rules! ramp {
    ($name:ident, |$x:ident| $otherwise:expr) => {
        #[divan::bench]
        fn $name(bencher: Bencher) {
            #[sparse_jacobian]
            fn ramp(x: &[f64], y: &mut [f64]) {
                for (y, pair) in y.iter_mut().zip(x.windows(2)) {
                    let $x = pair[0];
                    *y = pair[1] * if $x > 0.0 { $x * $x } else { $otherwise };
                }
            }

            let mut random = Random::new(0);
            let x: Vec<f64> = (0..4096).map(|_| random.within(1.0)).collect();
            let f = ramp::bind().outputs(x.len() - 1);
            let mut plan = f.prepare(&x).unwrap();
            bencher.bench_local(|| black_box(&mut plan).evaluate(&f, black_box(&x)).unwrap());
        }
    };
}

ramp!(constant, |left| 1.0);
ramp!(differentiated, |left| left);
