//! The operation table: each operation's partial derivatives, stated once for every kind of number.
//!
//! A row gives an operation's name, and its partial by each argument as a formula in the arguments and the result `y`.
//! The operation's value is the method of that name on a [`Real`].
//!
//! - `flat` marks an argument in which the result is piecewise constant. It adds nothing to a sparsity pattern, whereas
//!   a partial that merely happens to be zero does.
//! - Partials are differentiated again for Hessians, so one that selects must be right to first order on both sides.
//! - A partial that could overflow or underflow while the value does not is written as a [quotient](Partial), with `over`.
//!
//! # Adding an operation
//!
//! The row serves duals, reverse mode, Hessians, patterns and the CPU's kernels. Paths below start at `runtime/src`,
//! except those in `macros`, `tests` and `docs`.
//!
//! 1. **The row.** Put it in `unary_table` or `binary_table`: above `---` for a method of `f64` and `f32`, else below.
//! 2. **The value.** Nothing is needed if `num_traits::Float` has the method. Otherwise list a method of the floats in
//!    `primitive!` (`ops/real.rs`), list a function of `libm` in `from_libm!` (`ops/special.rs`), or write it in
//!    [`Extra`] here.
//! 3. **The method on active numbers.** A row above `---` becomes a method of `Active` and of [`Term`] by itself. A row
//!    below needs one in `active/number/methods.rs` (`special_functions!`, for one argument), and one in `ops/term.rs`
//!    if a partial uses it. Where a trait has the method too, forward it: `Float` in `active/number/traits.rs`, and
//!    nalgebra's traits in `interop/nalgebra/scalar.rs`. The twin of a `libm` function goes in `support/libm.rs`.
//!    The user's plain function must call the operation too. If neither `std` nor `libm` has it, it is no method, and
//!    belongs in no list of the macro: export a function that takes plain and active numbers, as `numerics/` does.
//! 4. **The macro's lists**, in `macros/src/known.rs`, since the macro knows methods only by name. A method goes in
//!    `SMOOTH_NAMES`, or in `PIECEWISE_CONSTANT_NAMES` if all its partials are `flat`. For use in stated slopes it also
//!    goes in `FLOAT_FORMULAS`, or in `FLOAT_PAIR_NAMES` if it has two operands. A `libm` function goes in `LIBM`, and in
//!    `LIBM_NAMES` if the floats' method has another name.
//! 5. **The CUDA spelling.** Add an arm in `backend/cuda/spelling.rs`; the feature `cuda` does not build without it. A
//!    function that CUDA lacks goes in `backend/cuda/prelude.cuh`. One that it has goes in the emulator's list, in
//!    `tests/emulated-cuda/kernel.h`.
//! 6. **Special cases.** An operation with a kink, or one that reads only a sign, needs its one-sided rule in
//!    `ops/kink.rs`. One that never rounds belongs in [`Op::rounds`]. A complex version needs a row in
//!    `active/complex/functions.rs` and a formula in `active/complex/formulas.rs`.
//! 7. **Vector code**, which is optional: without it, CPU kernels call the scalar function for each row. An AVX2
//!    instruction goes in `encoding` (`backend/cpu/native/arithmetic.rs`). A polynomial goes in `backend/cpu/math`, and
//!    in `elementary!` and `function_of` (`backend/cpu/lanes.rs`).
//! 8. **Tests.** Two tests read this file, and fail until a row above `---` is in `operations!`
//!    (`tests/core/operations.rs`) and in `tests/fuzz/grammar/numbers.txt`. Also add it to `tests/reverse/hessians.rs`,
//!    `tests/arrays/table.rs`, and `tests/ranges` (`main.rs` and `oracle.py`), and a special function to the test in
//!    `ops/special.rs`. The CUDA tests run every row, and expect equal bits unless `is_exact`
//!    (`backend/cuda/tests.rs`) excepts it.
//! 9. **The manual.** `docs/reference/language.md` says what a marked function may call.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LOG2_E, LOG10_E};

pub use super::rules::{Binary, Unary};
use super::rules::{IntoPartial, binary_rules, flat, unary_rules};
use super::special::Special as _;
use super::{Op, Partial, Real, Scalar, Term};

/// Passes the unary rows to the macro `$with`: the floats' methods, and after `---` the rest.
macro_rules! unary_table {
    ($with:ident) => {
        $with! { |x, y|
            sin => x.cos();
            cos => -x.sin();
            tan => y * y + 1.0;
            asin => one_minus_square(x).sqrt().recip();
            acos => -one_minus_square(x).sqrt().recip();
            atan => atan_partial(x);
            sinh => x.cosh();
            cosh => x.sinh();
            // Near 1, `y` has lost the digits that the derivative is made of.
            tanh => y.abs().less(0.9).select(|| one_minus_square(y), || square(x.cosh().recip()));
            asinh => x.hypot(1.0).recip();
            acosh => ((x - 1.0).sqrt() * (x + 1.0).sqrt()).recip();
            atanh => one_minus_square(x).recip();
            exp => y;
            exp2 => y * LN_2;
            exp_m1 => x.exp();
            ln => c(1.0).over(x);
            ln_1p => (x + 1.0).recip();
            log2 => c(LOG2_E).over(x);
            log10 => c(LOG10_E).over(x);
            // Adding zero makes a root of -0 positive.
            sqrt => c(0.5) / (y + 0.0);
            cbrt => (y * y * 3.0).recip();
            recip => (-y).over(x);
            abs => sign(x);
            fract => 1.0;
            to_degrees => 1.0_f64.to_degrees();
            to_radians => 1.0_f64.to_radians();
            floor => flat;
            ceil => flat;
            round => flat;
            trunc => flat;
            signum => flat;
            next_up => 1.0;
            next_down => 1.0;
            round_ties_even => flat;
            ---
            neg => -1.0;
            freeze => flat;
            narrow => 1.0;
            erf => (-x * x).exp() * FRAC_2_SQRT_PI;
            erfc => (-x * x).exp() * -FRAC_2_SQRT_PI;
            lgamma => x.polygamma(0.0);
            tgamma => y * x.polygamma(0.0);
        }
    };
}

/// Passes the binary rows to the macro `$with`, in the same two groups.
macro_rules! binary_table {
    ($with:ident) => {
        $with! { |a, b, y|
            powf => power_partial(a, b, y), y.strong_mul(a.ln());
            log => b.ln().recip().over(a), (-y / b.ln()).over(b);
            hypot => ratio_or_zero(a, y), ratio_or_zero(b, y);
            atan2 => (b / a.hypot(b)).over(a.hypot(b)), (-a / a.hypot(b)).over(a.hypot(b));
            max => share(a, b, y), share(b, a, y);
            min => share(a, b, y), share(b, a, y);
            copysign => sign(a) * c(1.0).copysign(b), flat;
            midpoint => 0.5, 0.5;
            rem_euclid => 1.0, ((y - a) / b).round();
            div_euclid => flat, flat;
            ---
            add => 1.0, 1.0;
            sub => 1.0, -1.0;
            mul => b, a;
            div => c(1.0).over(b), (-y).over(b);
            rem => 1.0, ((y - a) / b).round();
            strong_mul => b, a;
            less => flat, flat;
            at_most => flat, flat;
            equals => flat, flat;
            polygamma => a.polygamma(b + 1.0), flat;
        }
    };
}

pub(crate) use {binary_table, unary_table};

/// The derivative of `x.powi(n)`, whose value is `y`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn powi_partial<T: Real>(x: T, n: i32, y: T) -> Partial<T> {
    match n {
        ..0 => Term(y * T::of(n.into())).over(Term(x)),
        0 => T::zero().into(),
        _ => (x.powi(n - 1) * T::of(n.into())).into(),
    }
}

/// The partial derivative of `a.powf(b)` by `a`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn power_partial<S: Scalar>(a: Term<S>, b: Term<S>, y: Term<S>) -> Partial<S> {
    let falls = b.less(0.0);
    b.strong_mul(falls.select(|| y, || a.powf(b - 1.0))).over(falls.select(|| a, || 1.0))
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn atan_partial<S: Scalar>(x: Term<S>) -> Partial<S> {
    let one_counts = x.abs().less(1e9);
    one_counts.select(|| 1.0, || x.recip()).over(one_counts.select(|| x * x + 1.0, || x))
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn c<S: Scalar>(value: f64) -> Term<S> {
    value.into()
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn square<S: Scalar>(x: Term<S>) -> Term<S> {
    x * x
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn one_minus_square<S: Scalar>(x: Term<S>) -> Term<S> {
    (c(1.0) - x) * (x + 1.0)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn sign<S: Scalar>(x: Term<S>) -> Term<S> {
    x.equals(0.0).select(|| 0.0, || x.signum())
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn ratio_or_zero<S: Scalar>(part: Term<S>, whole: Term<S>) -> Term<S> {
    whole.equals(0.0).select(|| 0.0, || part / whole)
}

/// The partial of `max` or `min` by `own`: 1 if it wins, 0 if `other` does, and ½ in a tie. NaN if both are NaN.
#[cfg_attr(not(debug_assertions), inline(always))]
fn share<S: Scalar>(own: Term<S>, other: Term<S>, winner: Term<S>) -> Term<S> {
    let other_wins = other.equals(winner);
    own.equals(winner).select(|| other_wins.select(|| 0.5, || 1.0), || other_wins.select(|| 0.0, || f64::NAN))
}

/// The values of the operations that are not methods of the floats.
trait Extra: Real {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn freeze(self) -> Self {
        self
    }

    /// Rounds to single precision.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn narrow(self) -> Self {
        Self::of((self.widened() as f32).into())
    }

    /// The strong-zero product of the chain rule: zero times infinity or NaN is zero.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn strong_mul(self, other: Self) -> Self {
        let product = self * other;
        if product.is_nan() & (self.is_zero() | other.is_zero()) { Self::zero() } else { product }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn less(self, other: Self) -> Self {
        if self < other { Self::one() } else { Self::zero() }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn at_most(self, other: Self) -> Self {
        if self <= other { Self::one() } else { Self::zero() }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn equals(self, other: Self) -> Self {
        if self == other { Self::one() } else { Self::zero() }
    }
}

impl<T: Real> Extra for T {}

unary_table!(unary_rules);
binary_table!(binary_rules);
