//! The printer against the IR's definition, on programs that are built here.

use super::Cuda;
use crate::backend::{Backend, Source};
use crate::base::Error;
use crate::ir::{Access, Body, Buffer, Index, Kernel, Precision, Program, Rows};
use crate::ops::{BinaryOp, Op, Real, UnaryOp};

fn run<T: Real>(cuda: &Cuda, kernels: Vec<Kernel>, input: &[T], outputs: usize) -> Result<Vec<T>, Error> {
    let precision = Precision::of::<T>();
    let mut program = cuda.load(Program {
        runs_once: false,
        precision,
        inputs: vec![input.len()],
        outputs: vec![outputs],
        kernels,
        fusion: None,
        routines: Vec::new(),
    })?;
    let mut memory = cuda.allocate(outputs * size_of::<T>())?;
    cuda.run(&mut program, &[Source::Host(bytemuck::cast_slice(input))], &mut [&mut memory])?;
    crate::backend::DeviceSlice::new(cuda, &memory, 0, outputs).to_vec()
}

fn input(index: usize, offset: usize) -> Access {
    Access { buffer: Buffer::Input(0), index, offset: offset as i64 }
}

fn output(index: usize, offset: usize) -> Access {
    Access { buffer: Buffer::Output(0), index, offset: offset as i64 }
}

/// Stores each of its loads once.
fn copy(rows: Rows, indices: Vec<Index>, pairs: impl IntoIterator<Item = (Access, Access)>) -> Kernel {
    let (loads, stores): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
    let mut body = Body::default();
    let stores = stores.into_iter().enumerate().map(|(k, store)| (body.load(k), store)).collect();
    Kernel { rows, indices, loads, body, stores, lookups: None }
}

/// Zeros, ties, the ends of the range and ordinary numbers, with both signs.
fn samples<T: Real>() -> Vec<T> {
    let ends = [T::zero().next_up(), T::min_positive_value(), T::max_value(), T::infinity(), T::nan()];
    let ordinary = [0.0, 0.1, 0.5, 0.7, 1.0, 1.5, 2.5, 3.0, 17.3].map(T::of);
    ends.into_iter().chain(ordinary).flat_map(|x| [x, -x]).collect()
}

fn same_bits<T: Real>(a: T, b: T) -> bool {
    bytemuck::bytes_of(&a) == bytemuck::bytes_of(&b) || a.is_nan() && b.is_nan()
}

/// Whether IEEE 754 fixes the result.
fn is_exact(op: Op) -> bool {
    use {BinaryOp::*, UnaryOp::*};
    !matches!(
        op,
        Op::Unary(sin | cos | tan | asin | acos | atan | sinh | cosh | tanh | asinh | acosh | atanh)
            | Op::Unary(
                exp | exp2 | exp_m1 | ln | ln_1p | log2 | log10 | cbrt | erf | erfc | lgamma | tgamma
            )
            | Op::Binary(powf | log | hypot | atan2 | polygamma)
    )
}

fn operations_agree<T: Real>(cuda: &Cuda) {
    let ops =
        UnaryOp::ALL.iter().copied().map(Op::Unary).chain(BinaryOp::ALL.iter().copied().map(Op::Binary));
    let ops: Vec<_> = ops.chain([Op::MulAdd, Op::Select]).collect();
    let samples = samples::<T>();
    let pairs = samples.iter().flat_map(|&a| samples.iter().map(move |&b| (a, b)));
    let rows: Vec<[T; 3]> = pairs.map(|(a, b)| [a, b, -(a * b)]).collect();
    let mut body = Body::default();
    let arguments = [0, 1, 2].map(|k| body.load(k));
    let stores = ops.iter().enumerate().map(|(k, &op)| (body.apply(op, &arguments), output(1, k))).collect();
    let indices = [3, ops.len() as i64].map(|stride| Index::Affine { stride }).into();
    let loads = [0, 1, 2].map(|k| input(0, k)).into();
    let kernel = Kernel { rows: Rows::Count(rows.len()), indices, loads, body, stores, lookups: None };
    let results = run(cuda, vec![kernel], rows.as_flattened(), rows.len() * ops.len()).unwrap();
    for (&row, results) in rows.iter().zip(results.chunks(ops.len())) {
        for (&op, &found) in ops.iter().zip(results) {
            let expected = op.value(row);
            let ulp = expected.abs().next_up() - expected.abs();
            let agrees = match op {
                _ if same_bits(found, expected) => true,
                // Rust leaves open which zero wins a tie.
                Op::Binary(BinaryOp::max | BinaryOp::min) => found == expected,
                // Rust's formulas overflow on the way.
                Op::Unary(UnaryOp::asinh | UnaryOp::acosh) if expected.is_infinite() => found.is_finite(),
                // These have roots at which their terms cancel.
                Op::Unary(UnaryOp::lgamma) | Op::Binary(BinaryOp::polygamma) if expected.abs() < T::one() => {
                    (found - expected).abs() <= T::of(16.0) * T::epsilon()
                }
                _ => !is_exact(op) && (found - expected).abs() <= T::of(8.0) * ulp,
            };
            assert!(agrees, "{op} of {row:?} is {found:?}, not {expected:?}");
        }
    }
}

fn constants_agree<T: Real>(cuda: &Cuda) {
    let samples = samples::<f64>().into_iter().chain(samples::<f32>().into_iter().map(f64::from));
    let (samples, mut body): (Vec<_>, _) = (samples.collect(), Body::default());
    let stores = samples.iter().enumerate().map(|(k, &x)| (body.constant(x), output(0, k))).collect();
    let indices = vec![Index::Affine { stride: 0 }];
    let kernel = Kernel { rows: Rows::Count(1), indices, loads: Vec::new(), body, stores, lookups: None };
    for (found, &x) in run::<T>(cuda, vec![kernel], &[], samples.len()).unwrap().into_iter().zip(&samples) {
        assert!(same_bits(found, T::of(x)), "{x:?} became {found:?}");
    }
}

#[test]
#[ignore = "needs a CUDA device"]
fn operations_and_constants_mean_what_they_do_in_rust() -> Result<(), Error> {
    let cuda = Cuda::new(0)?;
    operations_agree::<f32>(&cuda);
    constants_agree::<f32>(&cuda);
    assert!(cuda.cached_kernels().iter().all(|kernel| !kernel.source().contains("double")));
    operations_agree::<f64>(&cuda);
    constants_agree::<f64>(&cuda);
    Ok(())
}

#[test]
#[ignore = "needs a CUDA device"]
fn tiles_follow_their_starts() -> Result<(), Error> {
    let x: Vec<f64> = (0..600).map(f64::from).collect();
    let indices = vec![Index::Runs { starts: vec![599, 7, 20], stride: -2 }, Index::Affine { stride: 1 }];
    let kernel = copy(Rows::Tiles(vec![0, 256, 256, 259]), indices, [(input(0, 0), output(1, 0))]);
    let expected: Vec<f64> = (0..256).map(|k| 599 - 2 * k).chain([20, 18, 16]).map(f64::from).collect();
    assert_eq!(run(&Cuda::new(0)?, vec![kernel], &x, 259)?, expected);
    Ok(())
}

#[test]
#[ignore = "needs a CUDA device"]
fn segments_are_summed_in_order_from_minus_zero() -> Result<(), Error> {
    let indices = vec![Index::Table(vec![2, 0, 1, 3, 3]), Index::Table(vec![2, 1, 0])];
    let kernel = copy(Rows::Segments(vec![0, 4, 4, 5]), indices, [(input(0, 0), output(1, 0))]);
    let sums = run(&Cuda::new(0)?, vec![kernel], &[1e20, -1e20, 1.0, 5.0_f64], 3)?;
    assert_eq!(format!("{sums:?}"), "[5.0, -0.0, 5.0]");
    Ok(())
}

#[test]
#[ignore = "needs a CUDA device"]
fn kernels_of_one_shape_are_compiled_once() -> Result<(), Error> {
    let (cuda, x) = (Cuda::new(0)?, (0..1000).map(f64::from).collect::<Vec<_>>());
    let kernel = |count: usize| {
        let (indices, start) = (vec![Index::Affine { stride: 1 }], count * count.saturating_sub(1) / 2);
        copy(Rows::Count(count), indices, [(input(0, start), output(0, start))])
    };
    assert_eq!(run(&cuda, (0..45).map(kernel).collect(), &x, 990)?, x[..990]);
    assert_eq!(cuda.cached_kernels().len(), 1);
    Ok(())
}

#[test]
#[ignore = "needs a CUDA device"]
fn many_stores_are_compiled_in_parts() -> Result<(), Error> {
    let (cuda, x) = (Cuda::new(0)?, (0..1000).map(f64::from).collect::<Vec<_>>());
    let pairs = (0..1000).map(|k| (input(0, k), output(1, 999 - k)));
    let kernel = copy(Rows::Count(1), vec![Index::Table(vec![0]), Index::Affine { stride: 0 }], pairs);
    assert!(run(&cuda, vec![kernel], &x, 1000)?.iter().eq(x.iter().rev()));
    assert_eq!(cuda.cached_kernels().len(), 2);
    Ok(())
}

#[test]
#[ignore = "needs a CUDA device"]
fn what_does_not_fit_the_layout_is_written_out() -> Result<(), Error> {
    let x: Vec<_> = (0..200).map(f64::from).collect();
    let indices = (0..100).map(|k| Index::Table(vec![k + 100, k])).collect();
    let kernel = copy(Rows::Count(2), indices, (0..100).map(|k| (input(k, 0), output(99 - k, 0))));
    assert!(
        run(&Cuda::new(0)?, vec![kernel], &x, 200)?
            .iter()
            .eq(x.chunks(100).flat_map(|half| half.iter().rev()))
    );
    Ok(())
}
