//! Each operation against loops on the host, with and without duals.

use num_complex::Complex64;
use sparse_jacobian::Device;
use sparse_jacobian::array::{Array, Dual, Mix, Number, SparseArray, zip};
use sparse_jacobian::sprs::CsMat;

use crate::oracle::{assert_close, differences};
use crate::{Outcome, joined, numbers, on_each_device, vector};

on_each_device! {
    arithmetic_has_the_bits_of_rust complex_arithmetic_mixes_with_real elements_move_as_told sums_and_products
    every_operation_carries_duals complex_duals long_sums long_chains arrays_keep_their_numbers
}

fn arithmetic_has_the_bits_of_rust<D: Device>(device: &D) -> Outcome {
    macro_rules! check {
        ($float:ty) => {
            let host: Vec<$float> = numbers(200, -3.0, 3.0).iter().map(|&x| x as $float).collect();
            let (a, b) = (vector(device, &host[..100]), vector(device, &host[100..]));
            let mut found = (&a * &b - 0.1) / (2.5 - &b) + -&a * 0.3;
            found *= &a;
            found -= 1.0 / &b;
            let expected =
                |(&a, &b): (&$float, &$float)| ((a * b - 0.1) / (2.5 - b) + -a * 0.3) * a - 1.0 / b;
            assert_eq!(found.to_vec()?, Vec::from_iter(host.iter().zip(&host[100..]).map(expected)));
        };
    }
    check!(f32);
    check!(f64);
    Ok(())
}

fn complex_arithmetic_mixes_with_real<D: Device>(device: &D) -> Outcome {
    let (z, w, r) = (Complex64::new(0.3, -1.7), Complex64::new(2.1, 0.6), 0.7);
    macro_rules! all {
        ($z:expr, $w:expr, $r:expr) => {
            [
                $z + $w,
                $z - $w,
                $z * $w,
                $z / $w,
                $z + $r,
                $z - $r,
                $z * $r,
                $z / $r,
                $r + $z,
                $r - $z,
                $r * $z,
                $r / $z,
                -$z,
                $r * w,
            ]
        };
    }
    let (zs, ws, rs) = (vector(device, &[z]), vector(device, &[w]), vector(device, &[r]));
    assert_eq!(joined(&all!(&zs, &ws, &rs)).to_vec()?, all!(z, w, r));
    Ok(())
}

fn elements_move_as_told<D: Device>(device: &D) -> Outcome {
    let m = vector(device, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]).reshape([2, 3]);
    let mut edited = m.clone();
    edited.assign_slice(1, 1..2, Array::full(device, [], 9.0));
    let cases: [(_, &[usize], &[i8]); 15] = [
        (m.t(), &[3, 2], &[1, 4, 2, 5, 3, 6]),
        (m.slice(1, 1..), &[2, 2], &[2, 3, 5, 6]),
        (m.slice(0, ..=0), &[1, 3], &[1, 2, 3]),
        (m.slice(1, 2..2), &[2, 0], &[]),
        (m.roll(1, 1), &[2, 3], &[3, 1, 2, 6, 4, 5]),
        (m.roll(0, -3), &[2, 3], &[4, 5, 6, 1, 2, 3]),
        (m.shift(1, -1), &[2, 3], &[2, 3, 0, 5, 6, 0]),
        (m.shift(0, 1), &[2, 3], &[0, 0, 0, 1, 2, 3]),
        (m.shift(1, isize::MIN) + m.zeros_like(), &[2, 3], &[0; 6]),
        (m.gather(1, &[2, 2, 0]), &[2, 3], &[3, 3, 1, 6, 6, 4]),
        (m.concat(1, [m.slice(1, ..1)]), &[2, 4], &[1, 2, 3, 1, 4, 5, 6, 4]),
        (m.slice(1, ..1).broadcast([2, 2, 2]), &[2, 2, 2], &[1, 1, 4, 4, 1, 1, 4, 4]),
        (m.slice(1, ..1) * m.slice(0, 1..), &[2, 3], &[4, 5, 6, 16, 20, 24]),
        (m.scatter_add(1, &[2, 0, 2], &m), &[2, 3], &[3, 2, 7, 9, 5, 16]),
        (edited, &[2, 3], &[1, 9, 3, 4, 9, 6]),
    ];
    check(&cases)
}

/// An array, with the shape and the elements that it should have.
type Case<'a, D> = (Array<f64, D>, &'a [usize], &'a [i8]);

fn check<D: Device>(cases: &[Case<'_, D>]) -> Outcome {
    cases.iter().for_each(|(array, shape, _)| assert_eq!(array.shape(), *shape));
    let arrays: Vec<_> = cases.iter().map(|(array, ..)| array.clone()).collect();
    let expected = cases.iter().flat_map(|(.., elements)| *elements).map(|&element| f64::from(element));
    assert_eq!(joined(&arrays).to_vec()?, Vec::from_iter(expected));
    Ok(())
}

/// Rows (0 2 0), (0 0 0) and (1 0 3), given by columns.
fn sparse<D: Device>(device: &D) -> SparseArray<f64, D> {
    let matrix = CsMat::new_csc((3, 3), vec![0, 1, 2, 3], vec![2, 0, 2], vec![1.0, 2.0, 3.0]);
    SparseArray::from_sprs(device, matrix.view()).expect("a small matrix fits")
}

fn sums_and_products<D: Device>(device: &D) -> Outcome {
    let m = vector(device, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]).reshape([2, 3]);
    let u = vector(device, &[1.0, -1.0, 2.0]);
    assert_eq!(
        sparse(device).to_sprs()?,
        CsMat::new((3, 3), vec![0, 1, 1, 3], vec![1, 0, 2], vec![2.0, 1.0, 3.0])
    );
    check(&[
        (m.sum(), &[], &[21]),
        (m.sum_axis(0), &[3], &[5, 7, 9]),
        (m.sum_axis(1), &[2], &[6, 15]),
        (m.slice(0, ..0).sum_axis(0), &[3], &[0, 0, 0]),
        (u.dot(&u), &[], &[6]),
        (m.dot(&u), &[2], &[5, 11]),
        (u.slice(0, 1..).dot(&m), &[3], &[7, 8, 9]),
        (m.dot(&m.t()), &[2, 2], &[14, 32, 32, 77]),
        (sparse(device).dot(&u), &[3], &[-2, 0, 7]),
        (sparse(device).with_values(&u).dot(&u), &[3], &[-1, 0, 3]),
    ])
}

fn everything<T, D: Device>(x: &Array<T, D>) -> Array<T, D>
where
    T: Number + Mix<f64, Output = T> + Mix<T, Output = T>,
    f64: Mix<T, Output = T>,
{
    let (m, u) = (x.reshape([2, 3]), x.slice(0, 3..));
    let constants = vector(x.device(), &[0.5, -2.0, 3.0]);
    joined(&[
        (&m * &u - 0.5) / (-&u + 4.0) * &constants,
        m.t().roll(0, 1) * m.shift(1, 1).reshape([3, 2]),
        m.gather(1, &[1, 1]).concat(1, [&m]),
        u.scatter_add::<T>(0, &[0, 0, 2, 1, 0, 2], &(x * x)),
        m.dot::<T>(&u) * x.sum(),
        sparse(x.device()).dot(&u),
    ])
}

fn every_operation_carries_duals<D: Device>(device: &D) -> Outcome {
    let x = numbers(6, 0.5, 2.0);
    let seeded =
        |(k, &x): (usize, &f64)| Dual::<_, 6>::new(x, std::array::from_fn(|lane| f64::from(lane == k)));
    let duals = vector(device, &Vec::from_iter(x.iter().enumerate().map(seeded)));
    let found = everything(&duals).map(|y| y.sin()).to_vec()?;
    let plain = |x: &[f64]| {
        let inner = everything(&vector(&sparse_jacobian::Cpu::default(), x)).to_vec().expect("it fits");
        Vec::from_iter(inner.into_iter().map(f64::sin))
    };
    assert_close(&[Vec::from_iter(found.iter().map(|y| y.value))], &[plain(&x)], 1e-14);
    assert_close(&Vec::from_iter(found.iter().map(|y| y.partials)), &differences(&plain, &x), 1e-8);
    Ok(())
}

fn complex_duals<D: Device>(device: &D) -> Outcome {
    use num_complex::Complex32 as C;
    let (z, r) = (C::new(1.0, 2.0), 3.0_f32);
    let zs = vector(device, &[Dual::new(z, [C::ONE, C::I]), Dual::new(z, [C::ZERO; 2])]);
    let rs = vector(device, &[Dual::new(r, [0.0, 0.0]), Dual::new(r, [1.0, 0.0])]);
    let expected =
        [Dual::new(z * z * r, [2.0 * z * r, 2.0 * z * r * C::I]), Dual::new(z * z * r, [z * z, C::ZERO])];
    let both = joined(&[&zs * &zs * &rs, zip((&zs, &rs)).map(|(z, r)| z * z * r)]);
    assert_eq!(both.to_vec()?, [expected, expected].concat());
    Ok(())
}

/// One running sum of ones would stop at 2²⁴ in `f32`.
fn long_sums<D: Device>(device: &D) -> Outcome {
    let mut ones = vec![1.0_f32; 3 * 1024];
    ones[0] = (1 << 24) as f32;
    assert_eq!(vector(device, &ones).sum().to_vec()?, [((1 << 24) + 5 * 512) as f32]);
    Ok(())
}

fn long_chains<D: Device>(device: &D) -> Outcome {
    let mut host = numbers(7, 0.0, 1.0);
    let mut u = vector(device, &host);
    for _ in 0..200 {
        u = 0.5 * (u.roll(0, 1) + &u);
        host = (0..7).map(|k| 0.5 * (host[(k + 6) % 7] + host[k])).collect();
    }
    assert_eq!(u.to_vec()?, host);
    Ok(())
}

fn arrays_keep_their_numbers<D: Device>(device: &D) -> Outcome {
    let mut u = vector(device, &[1.0, 2.0]);
    let (shared, doubled) = (u.clone(), &u + &u);
    u.copy_from_slice(&[3.0, 4.0])?;
    let copy = u.as_slice()?.to_array()?;
    u.copy_from_slice(&[5.0, 6.0])?;
    assert_eq!(joined(&[shared, doubled, copy, u]).to_vec()?, [1.0, 2.0, 2.0, 4.0, 3.0, 4.0, 5.0, 6.0]);
    Ok(())
}
