//! Rotations in space and interpolation, with derivatives that hold at the identity too.
//!
//! There nalgebra returns a constant, so its derivative would be zero, at the very point where most
//! solvers start. These rules have the same values, and decide nothing.

use nalgebra::allocator::Allocator;
use nalgebra::{
    DefaultAllocator, Dim, Isometry3, IsometryMatrix3, OVector, Quaternion, Rotation3, Storage, Translation3,
    Unit, UnitQuaternion, Vector, Vector3,
};

use super::scalar::NalgebraReal;
use crate::active::{Active, Mode};
use crate::support::{Associated, Peel, Raised};

/// Below this, a series of [`TERMS`] terms is exact to rounding. No round number, so that none ties with it.
const SMALL: f64 = 1.234_567_89e-3;
const TERMS: u32 = 7;

/// A smooth function of `x >= 0` whose closed form fails at 0.
///
/// Its series starts with 1, and `ratio(k)` is coefficient `k` over the one before.
fn smooth<T: NalgebraReal, M: Mode>(
    x: Active<T, M>,
    ratio: impl Fn(f64) -> f64,
    closed: impl Fn(Active<T, M>) -> Active<T, M>,
) -> Active<T, M> {
    let small = Active::constant(T::of(SMALL));
    let series = |x: Active<T, M>| {
        (1..TERMS)
            .rev()
            .fold(Active::constant(T::one()), |sum, k| sum * x * T::of(ratio(k.into())) + T::one())
    };
    // On either side of `small`, two of the three terms are constants that cancel.
    series(x.min(small)) - series(small) + closed(x.max(small))
}

/// The rotation about `vector`, by its length.
fn exponential<T: NalgebraReal, M: Mode>(vector: Vector3<Active<T, M>>) -> UnitQuaternion<Active<T, M>> {
    let half = vector.map(|entry| entry * T::of(0.5));
    let square = half.norm_squared();
    let cos = smooth(square, |k| -1.0 / (2.0 * k * (2.0 * k - 1.0)), |s| s.sqrt().cos());
    let sinc = smooth(square, |k| -1.0 / (2.0 * k * (2.0 * k + 1.0)), |s| s.sqrt().sin() / s.sqrt());
    Unit::new_unchecked(Quaternion::from_parts(cos, half * sinc))
}

/// The shortest rotation from the direction of `a` to that of `b`, unless they are opposite.
fn between<T: NalgebraReal, M: Mode>(
    a: &Vector3<Active<T, M>>,
    b: &Vector3<Active<T, M>>,
) -> Option<UnitQuaternion<Active<T, M>>> {
    let lengths = (a.norm_squared() * b.norm_squared()).sqrt();
    if a.dot(b) <= lengths * T::of(0.5) {
        return UnitQuaternion::rotation_between(a, b);
    }
    Some(Unit::new_normalize(Quaternion::from_parts(lengths + a.dot(b), a.cross(b))))
}

type ActiveVector<T, M, D, S> = Vector<Active<T, M>, D, S>;

/// The receiver of a method with a rule of its own.
pub struct Smooth<'a, R>(&'a R);

impl<'a, T: NalgebraReal, M: Mode, D: Dim, S> Peel<'a, ActiveVector<T, M, D, S>> {
    /// The receiver of `lerp`.
    pub fn smooth(self) -> Raised<Smooth<'a, ActiveVector<T, M, D, S>>> {
        Raised(Smooth(self.0))
    }
}

impl<T: NalgebraReal, M: Mode, D: Dim, S: Storage<Active<T, M>, D>> Smooth<'_, ActiveVector<T, M, D, S>> {
    /// nalgebra's drops the receiver's term where its weight is zero.
    pub fn lerp<Other: Storage<Active<T, M>, D>>(
        &self,
        other: &Vector<Active<T, M>, D, Other>,
        t: Active<T, M>,
    ) -> OVector<Active<T, M>, D>
    where
        DefaultAllocator: Allocator<D>,
    {
        self.0.zip_map(other, |from, to| t * to + (-t + T::one()) * from)
    }
}

impl<T: NalgebraReal, M: Mode> Smooth<'_, UnitQuaternion<Active<T, M>>> {
    pub fn scaled_axis(&self) -> Vector3<Active<T, M>> {
        // `tangent` has the length tan(angle / 4), which is at most 1.
        let w = self.0.scalar();
        let tangent = self.0.imag() / (w + self.0.quaternion().norm().copysign(w));
        let ratio = |k: f64| (1.0 - 2.0 * k) / (2.0 * k + 1.0);
        tangent * (smooth(tangent.norm_squared(), ratio, |s| s.sqrt().atan() / s.sqrt()) * T::of(4.0))
    }

    pub fn slerp(
        &self,
        other: &UnitQuaternion<Active<T, M>>,
        t: Active<T, M>,
    ) -> UnitQuaternion<Active<T, M>> {
        self.0 * exponential(Smooth(&(self.0.inverse() * other)).scaled_axis() * t)
    }
}

impl<T: NalgebraReal, M: Mode> Smooth<'_, Rotation3<Active<T, M>>> {
    pub fn scaled_axis(&self) -> Vector3<Active<T, M>> {
        let m = self.0.matrix();
        let twice_sine = Vector3::new(m[(2, 1)] - m[(1, 2)], m[(0, 2)] - m[(2, 0)], m[(1, 0)] - m[(0, 1)]);
        // The angle over its sine, as a function of 1 - cos(angle).
        let versine = (-m.trace() + T::of(3.0)) * T::of(0.5);
        let closed = |u: Active<T, M>| (-u + T::one()).acos() / (u * (-u + T::of(2.0))).sqrt();
        twice_sine * (smooth(versine, |k| k / (2.0 * k + 1.0), closed) * T::of(0.5))
    }

    pub fn slerp(&self, other: &Rotation3<Active<T, M>>, t: Active<T, M>) -> Rotation3<Active<T, M>> {
        Smooth(&UnitQuaternion::from(*self.0)).slerp(&(*other).into(), t).into()
    }
}

macro_rules! rotations {
    ($($rotation:ident in $isometry:ident;)*) => {$(
        impl<'a, T: NalgebraReal, M: Mode> Peel<'a, $rotation<Active<T, M>>> {
            /// The receiver of `scaled_axis` and `slerp`.
            pub fn smooth(self) -> Raised<Smooth<'a, $rotation<Active<T, M>>>> {
                Raised(Smooth(self.0))
            }
        }

        // The bounds on `F` settle the storage that the plain constructor is generic over.
        impl<T: NalgebraReal, F, Arguments> Associated<$rotation<T>, F, Arguments> {
            /// The twin of `new`.
            pub fn constructor<M: Mode>(self) -> impl Fn(Vector3<Active<T, M>>) -> $rotation<Active<T, M>>
            where
                F: Fn(Vector3<T>) -> $rotation<T>,
            {
                |vector| exponential(vector).into()
            }

            /// The twin of `from_scaled_axis`.
            pub fn exponential<M: Mode>(self) -> impl Fn(Vector3<Active<T, M>>) -> $rotation<Active<T, M>>
            where
                F: Fn(Vector3<T>) -> $rotation<T>,
            {
                self.constructor()
            }

            /// The twin of `rotation_between`.
            pub fn between<M: Mode>(
                self,
            ) -> impl Fn(&Vector3<Active<T, M>>, &Vector3<Active<T, M>>) -> Option<$rotation<Active<T, M>>>
            where
                F: Fn(&Vector3<T>, &Vector3<T>) -> Option<$rotation<T>>,
            {
                |a, b| between(a, b).map(Into::into)
            }

            /// The twin of `from_axis_angle`.
            pub fn about_axis<M: Mode>(
                self,
            ) -> impl Fn(&Unit<Vector3<Active<T, M>>>, Active<T, M>) -> $rotation<Active<T, M>>
            where
                F: Fn(&Unit<Vector3<T>>, T) -> $rotation<T>,
            {
                |axis, angle| UnitQuaternion::from_axis_angle(axis, angle).into()
            }
        }

        impl<T: NalgebraReal, F, Arguments> Associated<$isometry<T>, F, Arguments> {
            /// The twin of `new`.
            pub fn constructor<M: Mode>(
                self,
            ) -> impl Fn(Vector3<Active<T, M>>, Vector3<Active<T, M>>) -> $isometry<Active<T, M>> {
                |shift, vector| $isometry::from_parts(Translation3::from(shift), exponential(vector).into())
            }

            /// The twin of `rotation`.
            pub fn exponential<M: Mode>(self) -> impl Fn(Vector3<Active<T, M>>) -> $isometry<Active<T, M>> {
                |vector| $isometry::from_parts(Translation3::identity(), exponential(vector).into())
            }
        }
    )*};
}

rotations! {
    UnitQuaternion in Isometry3;
    Rotation3 in IsometryMatrix3;
}
