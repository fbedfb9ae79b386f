//! Column coloring at the default effort, through the public interface.
//!
//! ```sh
//! cargo bench --bench coloring                        # stencils
//! cargo bench --bench coloring -- --include-ignored   # also the public matrices in ../shared
//! ```

#[path = "../examples/formats/mod.rs"]
mod formats;
#[path = "../tests/support/patterns.rs"]
mod patterns;
#[path = "../tests/support/random.rs"]
mod random;

use std::path::Path;

use divan::Bencher;
use patterns::Matrix;
use sparse_jacobian::coloring::{Coloring, ColoringOptions, Scheme};

fn main() {
    divan::main();
}

fn color_all(bencher: Bencher, matrices: &[Matrix], lanes: usize) {
    let color = |matrix: &Matrix| {
        Coloring::with_options(matrix.view(), Scheme::Columns, ColoringOptions::default().lanes(lanes))
            .unwrap()
    };
    bencher.bench_local(|| matrices.iter().map(color).collect::<Vec<_>>());
}

#[divan::bench(args = [100, 1000], sample_count = 10)]
fn five_point(bencher: Bencher, n: usize) {
    color_all(bencher, &[patterns::stencil([n, n, 1], 1, false)], 4);
}

#[divan::bench(args = [100], sample_count = 10)]
fn nine_point(bencher: Bencher, n: usize) {
    color_all(bencher, &[patterns::stencil([n, n, 1], 2, false)], 4);
}

#[divan::bench(args = [20], sample_count = 10)]
fn seven_point(bencher: Bencher, n: usize) {
    color_all(bencher, &[patterns::stencil([n; 3], 1, false)], 4);
}

#[divan::bench(args = [32, 127, 128, 512], sample_count = 10)]
fn brusselator(bencher: Bencher, n: usize) {
    color_all(bencher, &[patterns::brusselator(n)], 4);
}

#[divan::bench(sample_count = 10)]
#[ignore = "needs ../shared"]
fn collection(bencher: Bencher) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/matrices");
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let files = paths.filter(|path| path.extension().is_some_and(|extension| extension == "mtx"));
    color_all(
        bencher,
        &files.map(|path| formats::matrix_market::read(&path).unwrap()).collect::<Vec<_>>(),
        1,
    );
}
