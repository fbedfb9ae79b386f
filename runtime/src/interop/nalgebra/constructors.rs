//! `new` and `from` under an alias such as `type V = Vector3<f64>`, which fixes the entries as plain floats.

use nalgebra::{
    Isometry2, Matrix2, Matrix2x3, Matrix3, Matrix3x2, Matrix3x4, Matrix4, Point2, Point3, Quaternion,
    Rotation2, RowVector2, RowVector3, Translation2, Translation3, UnitComplex, Vector1, Vector2, Vector3,
    Vector4, Vector5, Vector6,
};

use super::scalar::NalgebraReal;
use crate::active::{Active, Mode};
use crate::support::{Associated, Entries, Lift};

macro_rules! constructors {
    ($($($owner:ident)* ($($argument:ty),*);)*) => {$(
        constructors!(@each $($owner)*; fn($($argument),*));
    )*};
    (@each $($owner:ident)*; fn $arguments:tt) => {$(
        impl<T: NalgebraReal, F, Arguments> Associated<$owner<T>, F, Arguments> {
            /// The twin of `new`.
            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn constructor<M: Mode>(self) -> impl Fn $arguments -> $owner<Active<T, M>> {
                $owner::new
            }
        }
    )*};
}

/// The type of an argument.
macro_rules! x {
    () => { Active<T, M> };
}

constructors! {
    Vector1 Rotation2 UnitComplex (x!());
    Vector2 RowVector2 Point2 Translation2 (x!(), x!());
    Vector3 RowVector3 Point3 Translation3 (x!(), x!(), x!());
    Vector4 Matrix2 Quaternion (x!(), x!(), x!(), x!());
    Vector5 (x!(), x!(), x!(), x!(), x!());
    Vector6 Matrix2x3 Matrix3x2 (x!(), x!(), x!(), x!(), x!(), x!());
    Matrix3 (x!(), x!(), x!(), x!(), x!(), x!(), x!(), x!(), x!());
    Matrix3x4 (x!(), x!(), x!(), x!(), x!(), x!(), x!(), x!(), x!(), x!(), x!(), x!());
    Matrix4 (x!(), x!(), x!(), x!(), x!(), x!(), x!(), x!(), x!(), x!(), x!(), x!(), x!(), x!(), x!(), x!());
    Isometry2 (Vector2<x!()>, x!());
}

impl<Owner: Entries, F, Source> Associated<Owner, F, (Source,)> {
    /// The twin of `from`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn conversion<M: Mode, Lifted>(self) -> impl Fn(Lifted) -> Owner::Lifted
    where
        Owner: Lift<M, Lifted: From<Lifted>>,
        Lifted: Lift<M, Plain = Source>,
    {
        From::from
    }
}
