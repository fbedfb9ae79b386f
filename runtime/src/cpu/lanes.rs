//! Arithmetic on blocks of numbers: one function for each operation, and for each fused group of them.
//!
//! Fusing saves loads and stores. It rounds as the separate operations do.

use std::marker::PhantomData;

use super::math::{LANES, Math};
use crate::number::table::{self, Binary, Unary, binary_table, unary_table};
use crate::number::{BinaryOp, Op, Real, UnaryOp};

/// A float that the interpreter runs on.
pub trait Number: Real + Math {}

impl<T: Real + Math> Number for T {}

/// Computes `rows` results from as many of each argument that it uses.
///
/// # Safety
/// `rows` is at least [`LANES`], each pointer is good for that many numbers, and no result overlaps an argument.
pub(super) type Function<T> = unsafe fn(results: &[*mut T; 2], arguments: &[*const T; 4], rows: usize);

/// Whether the processor has the instructions that [`Math`] and the vectorized functions need.
pub(super) fn is_vectorized() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
    #[cfg(not(target_arch = "x86_64"))]
    return cfg!(target_arch = "aarch64");
}

trait Lanes<T: Number> {
    const ARGUMENTS: usize;
    const RESULTS: usize = 1;

    fn lanes(arguments: [[T; LANES]; 4]) -> [[T; LANES]; 2];
}

fn function<T: Number, F: Lanes<T>>() -> Function<T> {
    #[inline(always)]
    unsafe fn at<T: Number, F: Lanes<T>>(results: [*mut T; 2], arguments: [*const T; 4], row: usize) {
        let mut lanes = [[T::zero(); LANES]; 4];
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

    #[inline(always)]
    unsafe fn portable<T: Number, F: Lanes<T>>(
        &results: &[*mut T; 2],
        &arguments: &[*const T; 4],
        rows: usize,
    ) {
        let (mut row, last) = (0, rows - LANES);
        // SAFETY: that of `Function`. The last lanes may go over rows again, and give the same results.
        unsafe {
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
        unsafe fn with_avx2<T: Number, F: Lanes<T>>(
            results: &[*mut T; 2],
            arguments: &[*const T; 4],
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

        impl<T: Number, $($rule: $kind),*> Lanes<T> for $name<$($rule),*> {
            const ARGUMENTS: usize = $count;

            #[inline(always)]
            fn lanes([$($argument,)* ..]: [[T; LANES]; 4]) -> [[T; LANES]; 2] {
                let mut results = [T::zero(); LANES];
                for lane in 0..LANES {
                    $(let $argument = $argument[lane];)*
                    results[lane] = $body;
                }
                [results; 2]
            }
        }
    )*};
}

lanewise! {
    One<R: Unary>[1] = |a| R::value(a);
    Two<R: Binary>[2] = |a, b| R::value(a, b);
    MulAdd<>[3] = |a, b, c| a.mul_add(b, c);
    Select<>[3] = |a, b, c| if a.is_zero() { c } else { b };
    Choose<R: Binary>[4] = |a, b, c, d| if R::value(a, b).is_zero() { d } else { c };
    Left<Outer: Binary, Inner: Binary>[3] = |a, b, c| Outer::value(Inner::value(a, b), c);
    Right<Outer: Binary, Inner: Binary>[3] = |a, b, c| Outer::value(a, Inner::value(b, c));
    Both<Outer: Binary, L: Binary, R: Binary>[4] = |a, b, c, d| Outer::value(L::value(a, b), R::value(c, d));
    Chain<Outer: Binary, Middle: Binary, Inner: Binary>[4] = |a, b, c, d| Outer::value(Middle::value(Inner::value(a, b), c), d);
}

/// Defines the operations that [`Math`] has.
macro_rules! elementary {
    ($($name:ident[$count:literal -> $results:literal] = |$($argument:ident),*| $body:expr;)*) => {$(
        struct $name;

        impl<T: Number> Lanes<T> for $name {
            const ARGUMENTS: usize = $count;
            const RESULTS: usize = $results;

            #[inline(always)]
            fn lanes([$($argument,)* ..]: [[T; LANES]; 4]) -> [[T; LANES]; 2] {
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

/// What one step computes. The inner operations of a fused one are sums, differences and products.
#[derive(Clone, Copy, Debug)]
pub(super) enum Form {
    Plain(Op),
    /// The sine, and the cosine as a second result.
    SinCos,
    /// `if a ∘ b { c } else { d }`
    Choose(Op),
    /// `(a ∘ b) ∘ c`, outermost first.
    Left(Op, Op),
    /// `a - (b ∘ c)`
    Subtracted(Op),
    /// `(a ∘ b) ∘ (c ∘ d)`
    Both(Op, Op, Op),
    /// `((a ∘ b) ∘ c) ∘ d`
    Chain(Op, Op, Op),
}

/// Evaluates `$body` with `$rule` as the type of the sum, difference or product `$op`.
macro_rules! fused {
    ($op:expr => $rule:ident, $body:expr) => {
        match $op {
            Op::ADD => {
                type $rule = table::add;
                $body
            }
            Op::SUB => {
                type $rule = table::sub;
                $body
            }
            _ => {
                type $rule = table::mul;
                $body
            }
        }
    };
}

macro_rules! unary_functions {
    (|$x:ident, $y:ident| $($name:ident => $slope:expr; $(---)?)*) => {
        fn unary<T: Number>(op: UnaryOp) -> Function<T> {
            match op { $(UnaryOp::$name => function::<T, One<table::$name>>()),* }
        }
    };
}

macro_rules! binary_functions {
    (|$a:ident, $b:ident, $y:ident| $($name:ident => $left:expr, $right:expr; $(---)?)*) => {
        fn binary<T: Number>(op: BinaryOp) -> Function<T> {
            match op { $(BinaryOp::$name => function::<T, Two<table::$name>>()),* }
        }
    };
}

unary_table!(unary_functions);
binary_table!(binary_functions);

impl Form {
    /// [`Self::SinCos`] needs [`is_vectorized`].
    pub(super) fn function<T: Number>(self) -> Function<T> {
        match self {
            Self::Plain(Op::Unary(UnaryOp::exp)) if is_vectorized() => function::<T, Exp>(),
            Self::Plain(Op::Unary(UnaryOp::ln)) if is_vectorized() => function::<T, Ln>(),
            Self::Plain(Op::Unary(UnaryOp::sin)) if is_vectorized() => function::<T, Sin>(),
            Self::Plain(Op::Unary(UnaryOp::cos)) if is_vectorized() => function::<T, Cos>(),
            Self::Plain(Op::Binary(BinaryOp::powf)) if is_vectorized() => function::<T, Powf>(),
            Self::Plain(Op::Unary(op)) => unary(op),
            Self::Plain(Op::Binary(op)) => binary(op),
            Self::Plain(Op::MulAdd) => function::<T, MulAdd>(),
            Self::Plain(Op::Select) => function::<T, Select>(),
            Self::SinCos => function::<T, SinCos>(),
            Self::Choose(Op::Binary(BinaryOp::less)) => function::<T, Choose<table::less>>(),
            Self::Choose(Op::Binary(BinaryOp::at_most)) => function::<T, Choose<table::at_most>>(),
            Self::Choose(_) => function::<T, Choose<table::equals>>(),
            Self::Left(a, b) => fused!(a => A, fused!(b => B, function::<T, Left<A, B>>())),
            Self::Subtracted(a) => fused!(a => A, function::<T, Right<table::sub, A>>()),
            Self::Both(a, b, c) => {
                fused!(a => A, fused!(b => B, fused!(c => C, function::<T, Both<A, B, C>>())))
            }
            Self::Chain(a, b, c) => {
                fused!(a => A, fused!(b => B, fused!(c => C, function::<T, Chain<A, B, C>>())))
            }
        }
    }
}
