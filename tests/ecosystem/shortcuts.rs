//! Where nalgebra takes a shortcut, a derivative is right or refused, under any spelling and in any mode.

use std::panic::Location;

use nalgebra::{
    DMatrix, Isometry3, Matrix2, Matrix3, Matrix3x2, Matrix4, Quaternion, RealField, Rotation2, Rotation3,
    SVD, SymmetricEigen, Unit, UnitDualQuaternion, UnitQuaternion, Vector3, convert,
};
use sparse_jacobian::{Cpu, Error, prelude::*};

use crate::oracle::{agrees, assert_close, dense, differences, points};
use crate::project::{Project, ROOT};

/// At `v = 0` these are right only by nalgebra's shortcuts.
const AT_ZERO: usize = 14;
/// These iterate, and are refused everywhere.
const CASES: usize = AT_ZERO + 8;

/// No rule reaches generic code, so this is nalgebra's own.
fn case<T: RealField + Copy>(which: usize, v: Vector3<T>) -> Vector3<T> {
    let (one, third, mark) = (T::one(), convert(0.3), Vector3::new(0.5, 1.0, -2.0).cast::<T>());
    let turn = UnitQuaternion::new_normalize(Quaternion::from_parts(one, v));
    let matrix = Matrix3::from_diagonal(&mark) + v * mark.transpose();
    let corner: Matrix2<T> = matrix.fixed_view::<2, 2>(0, 0).into();
    match which {
        0 => Quaternion::from_imag(v).exp().imag(),
        1 => turn.ln().imag(),
        2 => turn.powf(third) * mark,
        3 => turn.scaled_axis(),
        4 => UnitQuaternion::new(v) * mark,
        5 => Rotation3::from_axis_angle(&Vector3::z_axis(), v.x) * mark,
        6 => turn.to_rotation_matrix().powf(third) * mark,
        7 => UnitQuaternion::identity().try_slerp(&turn, third, convert(1e-9)).unwrap() * mark,
        8 => UnitQuaternion::rotation_between(&Vector3::x(), &(Vector3::x() + v)).unwrap() * mark,
        9 => Vector3::x_axis().slerp(&Unit::new_normalize(Vector3::x() + v), third).into_inner(),
        10 => mark.lerp(&v, one + v.x),
        11 => mark * Matrix4::from_diagonal(&mark.insert_row(0, v.x)).determinant(),
        12 => mark * Matrix3::from_columns(&[v, mark, Vector3::y()]).qr().r().m23,
        13 => mark * Quaternion::from_parts(one, v).polar_decomposition().1,
        14 => SymmetricEigen::new(matrix).eigenvectors * mark,
        15 => SVD::new(matrix, true, true).u.unwrap() * mark,
        16 => (SVD::new(corner, true, true).u.unwrap() * mark.xy()).push(one),
        17 => matrix.fixed_columns::<2>(0).pseudo_inverse(T::zero()).unwrap().tr_mul(&mark.xy()),
        18 => matrix.schur().unpack().0 * mark,
        19 => Rotation3::from_matrix(&(Matrix3::identity() + v.cross_matrix())) * mark,
        20 => mark * Rotation2::from_matrix(&Matrix2::new(one, -v.x, v.y, one)).angle(),
        _ => {
            let pose = UnitDualQuaternion::from_isometry(&Isometry3::from_parts(mark.into(), turn));
            UnitDualQuaternion::identity().sclerp(&pose, third) * mark
        }
    }
}

#[sparse_jacobian]
fn generic(x: &[f64], which: usize) -> f64 {
    let result = case(which, Vector3::new(x[0], x[1], x[2]));
    result.x + 2.0 * result.y + 3.0 * result.z
}

const ZERO: [f64; 3] = [0.0; 3];
const ORDINARY: [f64; 3] = [0.1, -0.2, 0.3];

/// Errors name the line of the marked function, and none of nalgebra's or simba's.
fn is_the_call(location: &Location<'_>) -> bool {
    let line = include_str!("shortcuts.rs").lines().nth(location.line() as usize - 1);
    location.file() == file!() && line.is_some_and(|line| line.contains("let result = case("))
}

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, which: usize) {
    let error = result.err();
    let is_refused = matches!(error, Some(Error::Shortcut { location, .. }) if is_the_call(location));
    assert!(is_refused, "case {which} gave {error:?}");
}

#[test]
fn a_shortcut_is_refused_in_every_mode() {
    for which in 0..CASES {
        let f = generic::bind(which);
        assert_refused(f.jacobian(&ZERO), which);
        assert_refused(f.gradient(&ZERO), which);
        assert_refused(f.hessian(&ZERO), which);
        assert_refused(f.compile(&Cpu::default(), &ZERO), which);
    }
    (AT_ZERO..CASES).for_each(|which| assert_refused(generic::bind(which).jacobian(&ORDINARY), which));
}

#[test]
fn a_plan_is_right_beside_a_shortcut_and_refuses_to_move_onto_it() {
    for which in 0..AT_ZERO {
        let f = generic::bind(which);
        let expected = differences(&|x| vec![generic(x, which)], &ORDINARY);
        let mut plan = f.prepare(&ORDINARY).unwrap();
        assert_refused(plan.evaluate(&f, &ZERO), which);
        plan.evaluate(&f, &ORDINARY).unwrap();
        assert_close(&dense(plan.jacobian()), &expected, 1e-8);

        let mut compiled = f.compile(&Cpu::default(), &ORDINARY).unwrap();
        assert_close(&dense(compiled.jacobian().to_sprs().unwrap().view()), &expected, 1e-8);
        let error = compiled.evaluate(&ZERO[..]).unwrap_err();
        assert!(
            matches!(error, Error::NotCompilable { location, .. } if is_the_call(location)),
            "case {which}: {error}"
        );
    }
}

#[sparse_jacobian]
fn harmless(x: &[f64]) -> Vec<f64> {
    let v = Vector3::new(x[0], x[1], x[2]);
    // A constant takes the shortcut, pivots tie, and the test for a length is the function's own.
    let mut turn = UnitQuaternion::identity();
    let half = turn.powf(0.5);
    turn = half * UnitQuaternion::new(v);
    let tied = Matrix2::new(1.0 + x[0], 2.0, 1.0 + x[1], x[2]);
    let direction = v.try_normalize(0.01).unwrap_or(v);
    vec![turn.i, tied.lu().determinant(), direction.y, v.x * v.inf(&Vector3::zeros()).y]
}

#[test]
fn ties_that_lose_nothing_are_not_refused() {
    assert_close(
        &dense(harmless::bind().jacobian(&ZERO).unwrap().view()),
        &differences(&harmless, &ZERO),
        1e-8,
    );
}

#[sparse_jacobian]
fn oblong(x: &[f64], stretch: f64) -> f64 {
    let tall = Matrix3x2::new(1.0, 0.0, 0.0, stretch, 0.0, 0.0) + Matrix3x2::from_row_slice(x);
    let wide = DMatrix::from_fn(2, 3, |i, j| tall[(j, i)]);
    let inverse = tall.svd(true, true).pseudo_inverse(1e-9).unwrap();
    let (left, turn) = wide.clone().polar();
    let values = wide.singular_values();
    let squares = (tall.transpose() * tall).symmetric_eigenvalues();
    inverse.sum().powi(3) + turn.sum().powi(3) + left.sum() + values[0] * values[1].ln() + squares.max()
}

#[test]
fn a_matrix_that_is_not_square_has_two_derivatives_of_its_factors() {
    let (f, points) = (oblong::bind(2.0), [vec![vec![0.0; 6]], points(2, 6, -0.3, 0.3)].concat());
    agrees(&f, |x: &[f64]| vec![oblong(x, 2.0)], &points);
    for x in &points {
        let expected = differences(&|x| f.gradient(x).unwrap(), x);
        assert_close(&dense(f.hessian(x).unwrap().view()), &expected, 1e-7);
    }
    assert!(matches!(oblong::bind(0.0).jacobian(&[0.0; 6]), Err(Error::TiedValues { .. })));
}

#[test]
#[ignore = "builds nalgebra anew"]
fn a_shortcut_is_refused_where_paths_are_remapped() {
    let project = Project::new(
        "remapped",
        &format!(
            "[workspace]\n[package]\nname = 'remapped'\nedition = '2024'\n[dependencies]\n\
             nalgebra = {{ version = '0.35', default-features = false }}\n\
             sparse-jacobian = {{ path = '{ROOT}/runtime', features = ['nalgebra'] }}"
        ),
    );
    project.write(
        "src/main.rs",
        "use sparse_jacobian::prelude::*;
        fn blend<T: nalgebra::RealField + Copy>(t: T) -> T {
            let mut y = nalgebra::Vector2::repeat(T::one());
            y.axpy(T::one(), &y.clone(), t);
            y.x
        }
        #[sparse_jacobian]
        fn model(x: &[f64]) -> f64 { blend(x[0]) }
        fn main() { print!(\"{}\", model::bind().jacobian(&[0.0]).unwrap_err()) }",
    );
    let metadata = project.cargo("metadata --offline --format-version 1").output().unwrap().stdout;
    let metadata = String::from_utf8_lossy(&metadata);
    let mut folders = metadata.split('"').filter_map(|text| text.strip_suffix("/Cargo.toml"));
    let folder = folders.find(|folder| folder.contains("/nalgebra-0.")).unwrap();
    let mut cargo = project.cargo("run --offline --quiet");
    cargo.env("RUSTFLAGS", format!("--remap-path-prefix={folder}=/build/source"));
    let output = cargo.env("CARGO_TARGET_DIR", project.folder.join("target")).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).starts_with("the call at src/main.rs:8:"), "{output:?}");
}
