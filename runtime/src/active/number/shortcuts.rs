//! Refuses the shortcuts in nalgebra that lose a derivative.
//!
//! At an exact value, such as a rotation of zero, nalgebra may return a constant or skip a term. Every spelling of
//! such a call, in generic code too, ends in a test of an active number, so the tests are told apart by their source
//! files. Those that only choose among exact formulas, as pivoting does, or that report a failure, are not listed.

use std::panic::Location;
use std::sync::LazyLock;

use crate::active::{Active, Callee, Fast, Mode};
use crate::ops::Real;

const NO_LENGTH: &str = "a rotation or vector of length zero; use `new`, `scaled_axis`, `slerp` or `polar`, \
    which have rules of their own, or `try_normalize` to decide for yourself";
const NO_FACTOR: &str = "a factor of zero; write the sum of products with operators";
const NO_PIVOT: &str =
    "a pivot or column of zero; regularize the matrix, or write its determinant as a formula";
const ITERATION: &str = "the end of an iteration; call `symmetric_eigen`, `symmetric_eigenvalues`, `svd`, \
    `singular_values` or `polar` as a method, which has a rule of its own";
const SCREW: &str = "a screw motion that may not turn; interpolate the rotation and the translation apart";

const SIMBA: &str = "simd_partial_ord.rs";

/// Whether `site` lies in one of these files of nalgebra.
fn lies_in(site: &Location<'_>, files: &[&str]) -> bool {
    site.file().rsplit(['/', '\\']).next().is_some_and(|file| files.contains(&file))
        && within_nalgebra(site).is_some()
}

/// Whether `site` lies in nalgebra, or in the scalar traits that it compares through.
pub(crate) fn is_foreign(site: &Location<'_>) -> bool {
    let is_its_module = |path: &str| ["base", "geometry", "linalg"].iter().any(|name| path.starts_with(name));
    within_nalgebra(site).is_some_and(is_its_module) || site.file().ends_with(SIMBA)
}

/// The path of `site` below nalgebra's `src`.
///
/// Paths can be remapped, so nalgebra is asked for that folder. If its answer is unclear, any file may be its.
fn within_nalgebra<'a>(site: &Location<'a>) -> Option<&'a str> {
    /// A copy knows where it was made.
    #[derive(Debug, PartialEq)]
    struct Marker(&'static str);

    impl Clone for Marker {
        #[track_caller]
        fn clone(&self) -> Self {
            Self(Location::caller().file())
        }
    }

    static FOLDER: LazyLock<&str> = LazyLock::new(|| {
        let file = nalgebra::Vector1::new(Marker("")).transpose()[0].0;
        let folder = file.strip_suffix("matrix.rs").map(|rest| rest.trim_end_matches(['/', '\\']));
        folder.and_then(|folder| folder.strip_suffix("base")).unwrap_or_default()
    });
    site.file().strip_prefix(*FOLDER)
}

/// The shortcut that is taken where the method `test` finds `a` to be about `b`.
fn shortcut<T: Real>(test: &str, a: T, b: T, site: &Location<'_>) -> Option<&'static str> {
    let in_nalgebra = |files| lies_in(site, files);
    let in_simba = site.file().ends_with(SIMBA);
    let is_within = T::zero() <= a && a <= b;
    Some(match test {
        "eq" if a != b => return None,
        "eq" if in_nalgebra(&["blas.rs", "blas_uninit.rs", "componentwise.rs", "reflection.rs"]) => NO_FACTOR,
        "eq" if in_nalgebra(&["lu.rs", "full_piv_lu.rs", "lblt.rs", "householder.rs", "givens.rs"]) => {
            NO_PIVOT
        }
        "eq" if in_nalgebra(&["schur.rs"]) => ITERATION,
        "eq" if in_nalgebra(&["unit_complex.rs"]) => NO_LENGTH,
        "ne" if a == b && in_simba => NO_LENGTH,
        // A minimum is found by the same test, but not against a threshold.
        "le" if is_within && T::zero() < b && b <= T::epsilon().powi(2) && in_simba => NO_LENGTH,
        "gt" if is_within && b < T::one() && in_nalgebra(&["unit.rs", "rotation_specialization.rs"]) => {
            NO_LENGTH
        }
        "gt" if is_within && in_nalgebra(&["givens.rs"]) => NO_PIVOT,
        "ge" if a >= b && in_nalgebra(&["interpolation.rs", "quaternion_construction.rs"]) => NO_LENGTH,
        _ => return None,
    })
}

impl<T: Real, M: Mode> Active<T, M> {
    /// Fails the run if the caller's comparison of this number with `other`, by the method `test`, leads to a shortcut.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub(super) fn check_comparison(self, test: &'static str, other: Self) {
        // In these two files, the step that may lose a derivative cannot be told from others.
        let file = Location::caller().file();
        if test == "lt" && (file.ends_with("svd2.rs") || file.ends_with("dual_quaternion.rs")) {
            self.refuse_in(&["svd2.rs"], ITERATION);
            self.refuse_in(&["dual_quaternion.rs"], SCREW);
        } else if (self.peek() - other.peek()).abs() <= T::epsilon().sqrt() {
            self.check_tie(test, other.peek());
        }
    }

    /// Fails the run if the caller takes this number's magnitude in one of nalgebra's iterations, to find what it can
    /// drop.
    ///
    /// The dropped value has converged, but its derivative may not have. So no iteration is differentiated.
    #[track_caller]
    pub(crate) fn check_convergence(self) {
        self.refuse_in(&["symmetric_eigen.rs", "svd.rs", "schur.rs"], ITERATION);
    }

    #[cold]
    #[track_caller]
    fn check_tie(self, test: &str, other: T) {
        match shortcut(test, self.peek(), other, Location::caller()) {
            // Where only strong-zero duals run, a squared length of zero looks like a constant.
            Some(NO_LENGTH) if !Fast::is_available() && M::is_taken() => {
                Callee::at_a_shortcut(NO_LENGTH).drops_a_derivative();
            }
            Some(reason) => self.refuse(reason),
            None => {}
        }
    }

    #[track_caller]
    fn refuse_in(self, files: &[&str], reason: &'static str) {
        if lies_in(Location::caller(), files) {
            self.refuse(reason);
        }
    }

    #[track_caller]
    fn refuse(self, reason: &'static str) {
        // Lowering a constant would pin a compiled plan to its value.
        if !M::is_constant::<T>(&M::read(self).tangent) {
            self.lowered(Callee::at_a_shortcut(reason));
        }
    }
}
