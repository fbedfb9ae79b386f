//! Gives a root the derivatives of the implicit function theorem.
//!
//! Let `J` be the residual's Jacobian by the root, held constant. The root starts with no derivative, and each step
//! `z - J⁻¹ r(z)` of the chord method makes one more order of its derivatives right. The steps change derivatives only.

use super::inverse::inverse;
use crate::active::{Active, Mode};
use crate::ops::Real;

/// Returns `root`, and in a differentiated function gives it the derivatives that `residual(root) = 0` implies.
///
/// The root is a number or a small array of them. It may have been found in any way, even by bisection or by foreign
/// code on [frozen](crate::freeze()) values, since any derivative that it has is dropped. The residual captures what the
/// root depends on. It is called only for derivatives, perhaps several times.
///
/// Nothing checks that the root is one. Where the residual's Jacobian by the root is singular, the derivatives are
/// infinite or NaN.
///
/// ```
/// use sparse_jacobian::{implicit, prelude::*};
///
/// #[sparse_jacobian]
/// fn cube_root(x: &[f64]) -> f64 {
///     let excess = |z: f64| z * z * z - x[0];
///     let (mut low, mut high) = (0.0, 16.0);
///     for _ in 0..60 {
///         let middle = 0.5 * (low + high);
///         if excess(middle) > 0.0 { high = middle } else { low = middle }
///     }
///     implicit(low, excess)
/// }
///
/// assert_eq!(cube_root(&[8.0]), 2.0);
/// assert_eq!(cube_root::bind().gradient(&[8.0])?, [1.0 / 12.0]);
/// # Ok::<(), sparse_jacobian::Error>(())
/// ```
#[cfg_attr(not(debug_assertions), inline(always))]
#[track_caller]
pub fn implicit<Z: Root>(root: Z, residual: impl Fn(Z) -> Z) -> Z {
    root.with_derivatives(residual)
}

/// `f32` or `f64`, an array of either, or what stands for those in a twin.
#[diagnostic::on_unimplemented(
    message = "`implicit` cannot take `{Self}` as a root",
    note = "pass an `f64` or `f32`, or an array of them, by value"
)]
pub trait Root: Sized {
    #[doc(hidden)]
    #[track_caller]
    fn with_derivatives(self, residual: impl Fn(Self) -> Self) -> Self;
}

impl<T: Real> Root for T {
    #[inline]
    fn with_derivatives(self, _: impl Fn(T) -> T) -> T {
        self
    }
}

impl<T: Real, const N: usize> Root for [T; N] {
    #[inline]
    fn with_derivatives(self, _: impl Fn(Self) -> Self) -> Self {
        self
    }
}

impl<T: Real, M: Mode> Root for Active<T, M> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn with_derivatives(self, residual: impl Fn(Self) -> Self) -> Self {
        [self].with_derivatives(|[root]| [residual(root)])[0]
    }
}

impl<T: Real, M: Mode, const N: usize> Root for [Active<T, M>; N] {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn with_derivatives(self, residual: impl Fn(Self) -> Self) -> Self {
        let order = M::order();
        if order == Some(0) {
            return self;
        }
        let root = self.map(M::detach_root);
        let residuals = residual(root);
        if !M::EXPLORES && residuals.iter().all(|each| M::is_constant::<T>(&each.tangent)) {
            return root;
        }
        let jacobian = M::jacobian_of(&residual, root, residuals);
        let slopes = if M::TAPES && M::EXPLORES {
            inverse(jacobian.map(|row| row.map(|entry| -entry.frozen())))
        } else {
            inverse(jacobian.map(|row| row.map(|entry| -entry.value))).map(|row| row.map(Active::constant))
        };
        let root = chord_step(root, residuals, slopes);
        let root = (1..order.unwrap_or(2)).fold(root, |root, _| chord_step(root, residual(root), slopes));
        if order.is_some() {
            root
        } else {
            root.map(|own| residuals.into_iter().fold(own, without_third_order))
        }
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
#[track_caller]
fn chord_step<T: Real, M: Mode, const N: usize>(
    mut root: [Active<T, M>; N],
    residuals: [Active<T, M>; N],
    slopes: [[Active<T, M>; N]; N],
) -> [Active<T, M>; N] {
    for (own, slopes) in root.iter_mut().zip(slopes) {
        for (residual, slope) in residuals.into_iter().zip(slopes) {
            *own = own.with_slope(residual, slope);
        }
    }
    root
}

/// The same number, with NaN as its third derivative by `by`. Two steps would give a wrong one.
fn without_third_order<T: Real, M: Mode>(number: Active<T, M>, by: Active<T, M>) -> Active<T, M> {
    let zero_with_slope = |slope| Active::default().with_slope(by, slope);
    number.with_slope(by, zero_with_slope(zero_with_slope(Active::constant(T::nan()))))
}
