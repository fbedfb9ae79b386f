//! nalgebra's and ndarray's vectors as inputs and outputs, and Jacobians as nalgebra's matrices.

#![allow(clippy::reversed_empty_ranges, reason = "ndarray counts negative indices from the end")]

use nalgebra::{DMatrix, DVector, DVectorView, DVectorViewMut, SVector, Vector2, Vector3};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, ArrayViewMut1, array, s};
use sparse_jacobian::{Error, Options, prelude::*};

use crate::oracle::{agrees, dense, in_place, points};

#[sparse_jacobian]
fn chain(x: &DVector<f64>, rate: f64) -> DVector<f64> {
    let mut y = DVector::zeros(x.nrows() - 1);
    for i in 0..y.len() {
        y[i] = rate * x[i] * x[i + 1];
    }
    y + x.rows(1, x.nrows() - 1) * 2.0
}

#[sparse_jacobian(wrt = x)]
fn spin(x: &SVector<f64, 3>, dx: &mut Vector3<f64>, inertia: Vector3<f64>) {
    *dx = inertia.component_mul(x).cross(x);
}

#[sparse_jacobian(wrt = (u, v))]
fn views(u: DVectorView<f64>, v: Vector2<f64>, mut y: DVectorViewMut<'_, f64>) {
    y.copy_from(&(u * v.norm()));
}

#[test]
fn nalgebra_vectors() {
    let plain = |x: &[f64]| chain(&DVector::from_column_slice(x), 0.5).as_slice().to_vec();
    assert_eq!(agrees(&chain::bind(0.5), plain, &points(2, 5, -1.0, 1.0)).jacobian().nnz(), 8);

    let inertia = Vector3::new(1.0, 2.0, 4.0);
    let plain = |x: &[f64]| {
        let mut dx = Vector3::zeros();
        spin(&Vector3::from_column_slice(x), &mut dx, inertia);
        dx.as_slice().to_vec()
    };
    agrees(&spin::bind(inertia).outputs(3), plain, &points(2, 3, -1.0, 1.0));

    let j = views::bind().outputs(1).jacobian((&[2.0], &[3.0, 4.0])).unwrap();
    crate::oracle::assert_close(&dense(j.view()), &[[5.0, 1.2, 1.6]], 1e-15);
}

#[test]
fn a_fixed_size_is_checked() {
    let f = spin::bind(Vector3::zeros());
    let error = f.outputs(3).jacobian(&[1.0; 4]).unwrap_err();
    assert!(matches!(error, Error::InputLength { expected: 3, found: 4, .. }), "{error}");
    let error = f.outputs(2).jacobian(&[1.0; 3]).unwrap_err();
    assert!(matches!(error, Error::OutputLength { expected: 3, found: 2, .. }), "{error}");
}

#[test]
fn conversions_keep_every_stored_entry() {
    for csc in [false, true] {
        let plan = chain::bind(1.0).prepare_with(&[-2.0, 0.0, 3.0], Options::default().csc(csc)).unwrap();
        let (j, expected) = (plan.jacobian(), nalgebra::dmatrix![0.0, 0.0, 0.0; 0.0, 3.0, 2.0]);
        assert_eq!(j.to_dmatrix(), expected);
        assert_eq!((j.to_nalgebra_csr().nnz(), DMatrix::from(&j.to_nalgebra_csr())), (4, expected.clone()));
        assert_eq!((j.to_nalgebra_csc().nnz(), DMatrix::from(&j.to_nalgebra_csc())), (4, expected));
    }
}

#[sparse_jacobian(wrt = u)]
fn diffuse(u: ArrayView1<f64>, mut du: ArrayViewMut1<f64>, source: &Array1<f64>) {
    let inner = u.slice(s![1..-1]);
    let heat = source.slice(s![1..-1]);
    du.slice_mut(s![1..-1]).assign(&(&u.slice(s![2..]) - 2.0 * &inner + &u.slice(s![..-2]) * &heat));
    du[0] = source.dot(&u.mapv(f64::sin)) + u.sum();
}

#[sparse_jacobian]
fn transposed(x: &Array1<f64>, weights: &Array2<f64>) -> Array2<f64> {
    let grid = ArrayView2::from_shape((2, 3), x.as_slice().unwrap()).unwrap();
    (weights.dot(&grid) * x[0] + array![1.0, x[1], 3.0]).reversed_axes()
}

#[test]
fn ndarray_arrays() {
    let source = Array1::linspace(1.0, 2.0, 5);
    let plain = in_place(5, |u, du| diffuse(u.into(), du.into(), &source));
    assert_eq!(
        agrees(&diffuse::bind(&source).outputs(5), plain, &points(2, 5, -1.0, 1.0)).jacobian().nnz(),
        14
    );

    let weights = array![[1.0, 2.0], [3.0, 4.0]];
    let plain = |x: &[f64]| transposed(&x.to_vec().into(), &weights).into_iter().collect();
    agrees(&transposed::bind(&weights), plain, &points(2, 6, -1.0, 1.0));
}
