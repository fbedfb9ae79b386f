//! The Brusselator's value and Jacobian on a GPU, beside a copy of as many bytes.
//!
//! ```sh
//! cargo bench --features cuda --bench gpu          # 2048 x 2048
//! cargo bench --features cuda --bench gpu -- 512   # another side
//! benches/gpu/with_jax.py                          # JAX on the same card
//! ```

#[path = "../../examples/models/brusselator.rs"]
mod brusselator;
#[path = "../../examples/models/reaction_diffusion.rs"]
mod model;

use std::time::Instant;

use sparse_jacobian::array::Array;
use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cuda, DeviceMatrix, DeviceSlice};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const RUNS: usize = 21;

fn main() -> Outcome {
    let side = std::env::args().skip(1).find(|argument| !argument.starts_with("--"));
    let n = side.map_or(Some(2048), |side| side.parse().ok().filter(|&n| n >= 3));
    let n: usize = n.ok_or("the side must be a number, and at least 3")?;
    let cuda = Cuda::new(0).map_err(|error| error.to_string())?;
    let (stream, x) = (cuda.stream(), brusselator::input(n));
    println!("Brusselator {n} x {n} on {}", stream.context().name()?);

    // The input, the value, and the two entries of each row that change. The other four need no writing.
    let moved = 4 * size_of_val(&x[..]);
    let (source, mut target) = (stream.clone_htod(&x.repeat(2))?, stream.alloc_zeros(2 * x.len())?);
    let copy = median_seconds(|| Ok(stream.memcpy_dtod(&source, &mut target).and(stream.synchronize())?))?;
    let report = |name: &str, seconds: f64| {
        let (rate, share) = (moved as f64 / seconds / 1e9, 100.0 * copy / seconds);
        println!("{name:<12} {:>10.3} ms {rate:>9.1} GB/s {share:>4.0}% of the copy", seconds * 1e3);
    };
    report("device copy", copy);

    // Plans are compiled at another point, so that the checks see what the timed calls wrote.
    let (start, on_device) = (vec![1.0; x.len()], stream.clone_htod(&x)?);
    let point = cuda.borrow(&on_device)?;
    let mut plan = brusselator::brusselator::bind(n).outputs(x.len()).compile(&cuda, &start)?;
    let seconds = median_seconds(|| Ok(plan.evaluate(point.as_slice())?))?;
    check(n, &x, plan.value(), &plan.jacobian())?;
    report("loop code", seconds);
    resources(&plan.source());
    drop(plan);

    let mut plan = model::reaction_diffusion::bind(n).compile(&cuda, Array::from_slice(&cuda, &start)?)?;
    let seconds = median_seconds(|| Ok(plan.evaluate(point.as_slice())?))?;
    check(n, &x, plan.value(), &plan.jacobian())?;
    report("array code", seconds);
    resources(&plan.source());
    Ok(())
}

/// From the call until the device has finished. The first call is not counted.
fn median_seconds(mut work: impl FnMut() -> Outcome) -> Outcome<f64> {
    work()?;
    let timed = |_| {
        let start = Instant::now();
        work().map(|()| start.elapsed().as_secs_f64())
    };
    let mut times = (0..RUNS).map(timed).collect::<Outcome<Vec<_>>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times[RUNS / 2])
}

/// Prints the heading of each kernel, with its registers and spills.
fn resources(source: &str) {
    source
        .lines()
        .filter(|line| line.starts_with("// Kernel"))
        .for_each(|line| println!("    {}", &line[3..]));
}

/// Compares the value with the plain function's, and every entry with the one derived by hand.
fn check(n: usize, x: &[f64], value: DeviceSlice<f64, Cuda>, jacobian: &DeviceMatrix<f64, Cuda>) -> Outcome {
    let (cells, alpha) = (n * n, 10.0 * ((n - 1) as f64).powi(2));
    let mut expected = vec![0.0; x.len()];
    brusselator::brusselator(x, &mut expected, n);
    let by_hand = |row: usize, column: usize| {
        let (u, v) = (x[row % cells], x[cells + row % cells]);
        match (row % cells == column % cells, row < cells, column < cells) {
            (false, ..) => alpha,
            (true, true, true) => 2.0 * u * v - 4.4 - 4.0 * alpha,
            (true, true, false) => u * u,
            (true, false, true) => 3.4 - 2.0 * u * v,
            (true, false, false) => -u * u - 4.0 * alpha,
        }
    };
    let is_close = |found: f64, expected: f64| (found - expected).abs() <= 1e-13 * alpha.max(100.0);
    let is_right = jacobian.nnz() == 6 * x.len()
        && value.to_vec()?.into_iter().zip(expected).all(|(found, expected)| is_close(found, expected))
        && jacobian.to_sprs()?.iter().all(|(&found, (row, column))| is_close(found, by_hand(row, column)));
    if is_right { Ok(()) } else { Err("the results are wrong".into()) }
}
