//! Five workloads, each timed as a plain function, in preparation and in evaluation.
//!
//! ```sh
//! cargo bench --bench workloads            # all five
//! cargo bench --bench workloads -- euler   # one
//! ```

mod arms;
mod bratu;
#[path = "../../examples/models/brusselator.rs"]
mod brusselator;
mod bundle;
mod euler;
#[path = "../../examples/formats/mod.rs"]
mod formats;
mod network;
#[path = "../../examples/models/power_flow.rs"]
mod power_flow;
#[path = "../../tests/support/random.rs"]
mod random;

fn main() {
    divan::main();
}

/// The three benchmarks of one function. It takes the point and a constant, then the function with that
/// constant as its argument, and the number of outputs.
///
/// A macro, because `bind` belongs to the function's name and not to its value.
macro_rules! workload {
    ($name:ident: let ($x:ident, $constant:ident) = $input:expr; $model:ident($pass:expr) -> $outputs:expr) => {
        #[divan::bench_group(sample_count = 20)]
        mod $name {
            use divan::{Bencher, black_box};
            use sparse_jacobian::prelude::*;

            use crate::*;

            #[divan::bench]
            fn plain(bencher: Bencher) {
                let ($x, $constant) = $input;
                let mut y = vec![0.0; $outputs];
                bencher.bench_local(|| $model::$model(black_box(&$x), black_box(&mut y), black_box($pass)));
            }

            #[divan::bench]
            fn prepare(bencher: Bencher) {
                let ($x, $constant) = $input;
                let f = $model::$model::bind($pass).outputs($outputs);
                bencher.bench_local(|| f.prepare(black_box(&$x)).unwrap());
            }

            #[divan::bench]
            fn evaluate(bencher: Bencher) {
                let ($x, $constant) = $input;
                let f = $model::$model::bind($pass).outputs($outputs);
                let mut plan = f.prepare(&$x).unwrap();
                bencher.bench_local(|| black_box(&mut plan).evaluate(&f, black_box(&$x)).unwrap());
            }
        }
    };
}

workload! { bratu_128:
    let (x, n) = (bratu::input(128), 128);
    bratu(n) -> x.len()
}

workload! { brusselator_128:
    let (x, n) = (brusselator::input(128), 128);
    brusselator(n) -> x.len()
}

workload! { bundle_7776:
    let (x, scene) = bundle::input(7776);
    bundle(&scene) -> 2 * scene.observations.len()
}

workload! { euler_10000:
    let (x, dx) = (euler::input(10_000), 1e-4);
    euler(dx) -> x.len()
}

workload! { power_flow_9241:
    let (x, grid) = power_flow::input(&network::generate(9241));
    power_flow(&grid) -> x.len()
}
