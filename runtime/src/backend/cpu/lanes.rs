//! Arithmetic on blocks of numbers: one function for each operation.

use std::marker::PhantomData;

use super::math::{LANES, Math};
use super::steps::Action;
use crate::ops::table::{self, Binary, Unary, binary_table, unary_table};
use crate::ops::{BinaryOp, Op, Real, UnaryOp};

/// A float that the interpreter runs on.
pub trait CpuFloat: Real + Math {}

impl<T: Real + Math> CpuFloat for T {}

/// Computes `rows` results from as many of each argument that it uses. It fills at least [`LANES`], and one that repeats
/// the last row's arguments repeats its results.
///
/// # Safety
/// Each pointer is good for `rows` numbers and for [`LANES`], and no result overlaps an argument.
pub(super) type LaneFn<T> = unsafe fn(results: &[*mut T; 2], arguments: &[*const T; 3], rows: usize);

/// Whether the processor has the instructions that [`Math`] and the vectorized functions need.
pub(super) fn is_vectorized() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
    #[cfg(not(target_arch = "x86_64"))]
    return cfg!(target_arch = "aarch64");
}

trait LaneOp<T: CpuFloat> {
    const ARGUMENTS: usize;
    const RESULTS: usize = 1;

    fn lanes(arguments: [[T; LANES]; 3]) -> [[T; LANES]; 2];

    /// The result for one row, if that is quicker than all lanes.
    fn alone(_: [T; 3]) -> Option<T> {
        None
    }
}

fn function<T: CpuFloat, F: LaneOp<T>>() -> LaneFn<T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn at<T: CpuFloat, F: LaneOp<T>>(results: [*mut T; 2], arguments: [*const T; 3], row: usize) {
        let mut lanes = [[T::zero(); LANES]; 3];
        for k in 0..F::ARGUMENTS {
            // SAFETY: the caller keeps `row + LANES` within the rows.
            lanes[k] = unsafe { arguments[k].add(row).cast::<[T; LANES]>().read() };
        }
        let lanes = F::lanes(lanes);
        for k in 0..F::RESULTS {
            // SAFETY: likewise.
            unsafe { results[k].add(row).cast::<[T; LANES]>().write(lanes[k]) };
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn portable<T: CpuFloat, F: LaneOp<T>>(
        &results: &[*mut T; 2],
        &arguments: &[*const T; 3],
        rows: usize,
    ) {
        let (mut row, last) = (0, rows.saturating_sub(LANES));
        // SAFETY: that of `LaneFn`. The last lanes may go over rows again, and give the same results.
        unsafe {
            if rows == 1
                && let Some(result) = F::alone(arguments.map(|argument| *argument))
            {
                return results[0].cast::<[T; LANES]>().write([result; LANES]);
            }
            while row < last {
                at::<T, F>(results, arguments, row);
                row += LANES;
            }
            at::<T, F>(results, arguments, last);
        }
    }

    #[cfg(target_arch = "x86_64")]
    if is_vectorized() {
        #[target_feature(enable = "avx2,fma")]
        unsafe fn with_avx2<T: CpuFloat, F: LaneOp<T>>(
            results: &[*mut T; 2],
            arguments: &[*const T; 3],
            rows: usize,
        ) {
            // SAFETY: the contract is the same.
            unsafe { portable::<T, F>(results, arguments, rows) }
        }
        return with_avx2::<T, F>;
    }
    portable::<T, F>
}

/// Defines operations by what they do to one lane.
macro_rules! lanewise {
    ($($name:ident<$($rule:ident: $kind:ident),*>[$count:literal] = |$($argument:ident),*| $body:expr;)*) => {$(
        struct $name<$($rule),*>(PhantomData<($($rule,)*)>);

        impl<T: CpuFloat, $($rule: $kind),*> LaneOp<T> for $name<$($rule),*> {
            const ARGUMENTS: usize = $count;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn lanes([$($argument,)* ..]: [[T; LANES]; 3]) -> [[T; LANES]; 2] {
                let mut results = [T::zero(); LANES];
                for lane in 0..LANES {
                    $(let $argument = $argument[lane];)*
                    results[lane] = $body;
                }
                [results; 2]
            }

            fn alone([$($argument,)* ..]: [T; 3]) -> Option<T> {
                Some($body)
            }
        }
    )*};
}

lanewise! {
    One<R: Unary>[1] = |a| R::value(a);
    Two<R: Binary>[2] = |a, b| R::value(a, b);
    MulAdd<>[3] = |a, b, c| a.mul_add(b, c);
    Select<>[3] = |a, b, c| if a.is_zero() { c } else { b };
}

/// Defines the operations that [`Math`] has.
macro_rules! elementary {
    ($($name:ident[$count:literal -> $results:literal] = |$($argument:ident),*| $body:expr;)*) => {$(
        struct $name;

        impl<T: CpuFloat> LaneOp<T> for $name {
            const ARGUMENTS: usize = $count;
            const RESULTS: usize = $results;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn lanes([$($argument,)* ..]: [[T; LANES]; 3]) -> [[T; LANES]; 2] {
                $body
            }
        }
    )*};
}

elementary! {
    Exp[1 -> 1] = |x| [T::exp_lanes(x); 2];
    Ln[1 -> 1] = |x| [T::ln_lanes(x); 2];
    Sin[1 -> 1] = |x| [T::sin_lanes(x); 2];
    Cos[1 -> 1] = |x| [T::cos_lanes(x); 2];
    SinCos[1 -> 2] = |x| T::sin_cos_lanes(x).into();
    Powf[2 -> 1] = |a, b| [T::powf_lanes(a, b); 2];
}

macro_rules! unary_functions {
    (|$x:ident, $y:ident| $($name:ident => $partial:expr; $(---)?)*) => {
        fn unary<T: CpuFloat>(op: UnaryOp) -> LaneFn<T> {
            match op { $(UnaryOp::$name => function::<T, One<table::$name>>()),* }
        }
    };
}

macro_rules! binary_functions {
    (|$a:ident, $b:ident, $y:ident| $($name:ident => $left:expr, $right:expr; $(---)?)*) => {
        fn binary<T: CpuFloat>(op: BinaryOp) -> LaneFn<T> {
            match op { $(BinaryOp::$name => function::<T, Two<table::$name>>()),* }
        }
    };
}

unary_table!(unary_functions);
binary_table!(binary_functions);

/// The function for a step that is neither a load nor a store.
pub(super) fn function_of<T: CpuFloat>(action: Action) -> LaneFn<T> {
    let Action::Apply(op) = action else { return function::<T, SinCos>() };
    match op {
        Op::Unary(UnaryOp::exp) if is_vectorized() => function::<T, Exp>(),
        Op::Unary(UnaryOp::ln) if is_vectorized() => function::<T, Ln>(),
        Op::Unary(UnaryOp::sin) if is_vectorized() => function::<T, Sin>(),
        Op::Unary(UnaryOp::cos) if is_vectorized() => function::<T, Cos>(),
        Op::Binary(BinaryOp::powf) if is_vectorized() => function::<T, Powf>(),
        Op::Unary(op) => unary(op),
        Op::Binary(op) => binary(op),
        Op::MulAdd => function::<T, MulAdd>(),
        Op::Select => function::<T, Select>(),
        Op::WithSlope => unary(UnaryOp::freeze),
        Op::Lookup(_) => unreachable!("both engines have a step for it"),
    }
}
