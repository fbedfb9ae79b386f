//! Arithmetic operators, applied directly where the operands' types allow it, and else to lifted copies.

use std::marker::PhantomData;
use std::ops::*;

use crate::active::{Active, Mode};
use crate::ops::{Real, table};
use crate::support::Lift;
use crate::support::convert::value::LiftThrough;

/// `op(l, r).times()` is `l * r`, and so on. The left operand of an assignment is a `&mut`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn op<M, L, R>(left: L, right: R) -> Operation<M, L, R> {
    Operation(left, right, PhantomData)
}

pub struct Operation<M, L, R>(pub(super) L, pub(super) R, PhantomData<M>);

/// `compare(&l, &r).less()` is `l < r`, and so on.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn compare<'a, M, L: ?Sized, R: ?Sized>(left: &'a L, right: &'a R) -> Operation<M, &'a L, &'a R> {
    op(left, right)
}

/// `negate(v).negated()` is `-v`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn negate<M, T>(value: T) -> Operation<M, T, ()> {
    op(value, ())
}

/// A number that is read in place from a slice, or through references.
pub trait NumberOperand<T: Real, M: Mode, Depth>: LiftThrough<M, Depth, Lifted = Active<T, M>> {}

impl<T: Real, M: Mode, Depth, V: LiftThrough<M, Depth, Lifted = Active<T, M>>> NumberOperand<T, M, Depth>
    for V
{
}

/// The two operands, for the rules that traits provide.
pub trait Operands<M> {
    type Left;
    type Right;
    fn operands(&self) -> (&Self::Left, &Self::Right);
}

impl<M, L, R> Operands<M> for Operation<M, L, R> {
    type Left = L;
    type Right = R;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn operands(&self) -> (&L, &R) {
        (&self.0, &self.1)
    }
}

pub trait Applies<Rule, R> {
    type Output;
    #[track_caller]
    fn apply(self, right: R) -> Self::Output;
}

/// Stands for the operands in an error.
pub struct Unmarked;

#[diagnostic::on_unimplemented(
    message = "this operator does not take differentiated values of these types",
    label = "it has no twin",
    note = "if the operator's `impl` is yours, it needs `#[differentiable]`, and so do the types that hold the values",
    note = "if it is another crate's, write what it computes in a `#[differentiable]` function, and call that"
)]
pub trait Computes<'a> {
    type Out;
}

#[diagnostic::on_unimplemented(
    message = "a differentiated value cannot be stored here",
    label = "the left side holds plain numbers, or this operator has no twin",
    note = "if the type that it is a part of is yours, it needs `#[differentiable]`, and so does an `impl` of this operator"
)]
pub trait Stores<'a> {}

/// The twin of one of the user's types.
pub trait Compound {}

/// An operator that the user has written for references, on lifted copies. `Rule` tells which side is one.
pub trait ByReference<M, Operator, Rule, Out> {
    fn apply(self) -> Out;
}

macro_rules! by_reference {
    ($($rule:ty: $left:ty, $right:ty, $compound:ident => $lifted_left:ty, $lifted_right:ty, |$l:ident, $r:ident| $operands:expr;)*) => {$(
        impl<M: Mode, Operator, L: Lift<M>, R: Lift<M>, Out> ByReference<M, Operator, $rule, Out> for ($left, $right)
        where
            $compound::Lifted: Compound,
            for<'a> $lifted_left: Applies<Operator, $lifted_right, Output = Out>,
        {
            #[cfg_attr(not(debug_assertions), inline(always))]
            #[track_caller]
            fn apply(self) -> Out {
                let ($l, $r) = (L::lift(&self.0), R::lift(&self.1));
                let (left, right) = $operands;
                Applies::<Operator, _>::apply(left, right)
            }
        }
    )*};
}

by_reference! {
    [(); 0]: &L, R, L => &'a L::Lifted, R::Lifted, |l, r| (&l, r);
    [(); 1]: L, &R, R => L::Lifted, &'a R::Lifted, |l, r| (l, &r);
    [(); 2]: &L, &R, L => &'a L::Lifted, &'a R::Lifted, |l, r| (&l, &r);
}

macro_rules! arithmetic {
    ($($op:ident::$method:ident as $name:ident, $assign:ident::$assign_method:ident as $assign_name:ident;)*) => {
        $(impl<M, L: $op<R>, R> Operation<M, L, R> {
            #[cfg_attr(not(debug_assertions), inline(always))]
            #[track_caller]
            pub fn $name(self) -> L::Output {
                self.0.$method(self.1)
            }
        }

        impl<M, L: $assign<R>, R> Operation<M, &mut L, R> {
            #[cfg_attr(not(debug_assertions), inline(always))]
            #[track_caller]
            pub fn $assign_name(self) {
                self.0.$assign_method(self.1);
            }
        })*

        $(#[diagnostic::do_not_recommend]
        impl<L: $op<R>, R> Applies<table::$method, R> for L {
            type Output = L::Output;

            #[cfg_attr(not(debug_assertions), inline(always))]
            #[track_caller]
            fn apply(self, right: R) -> L::Output {
                self.$method(right)
            }
        })*

        $(#[allow(non_camel_case_types)]
        pub trait $name<Rule, Out> {
            fn $name(self) -> Out;
        }

        impl<M, L, R, Rule, Out> $name<Rule, Out> for Operation<M, L, R>
        where
            (L, R): ByReference<M, table::$method, Rule, Out>,
        {
            #[cfg_attr(not(debug_assertions), inline(always))]
            #[track_caller]
            fn $name(self) -> Out {
                (self.0, self.1).apply()
            }
        })*

        pub mod by_reference {
            pub use super::{$($name as _),*};
        }

        /// A float beside a number stays a float, so that it costs no lanes.
        pub trait WithFloat<T: Real, M: Mode, Rule> {
            $(fn $name(self) -> Active<T, M>;)*
        }

        impl<T: Real, M: Mode, R: NumberOperand<T, M, Depth>, Depth> WithFloat<T, M, (Depth,)> for Operation<M, T, R> {$(
            #[cfg_attr(not(debug_assertions), inline(always))]
            #[track_caller]
            fn $name(self) -> Active<T, M> {
                self.1.lifted().with_constant_left::<table::$method>(self.0)
            }
        )*}

        impl<T: Real, M: Mode, L: NumberOperand<T, M, Depth>, Depth> WithFloat<T, M, ((), Depth)> for Operation<M, L, T> {$(
            #[cfg_attr(not(debug_assertions), inline(always))]
            #[track_caller]
            fn $name(self) -> Active<T, M> {
                self.0.lifted().$method(self.1)
            }
        )*}

        /// The next rules are for lifted copies. Those of an operator take `&self`, so that method lookup comes to them
        /// after the others.
        pub mod lifted {
            use super::*;

            $(#[allow(non_camel_case_types)]
            pub trait $name<A, B> {
                type Out;
                #[track_caller]
                fn $name(&self) -> Self::Out;
            }

            impl<M, L, R, A, B> $name<A, B> for Operation<M, L, R>
            where
                L: LiftThrough<M, A, Lifted: $op<R::Lifted>>,
                R: LiftThrough<M, B>,
            {
                type Out = <L::Lifted as $op<R::Lifted>>::Output;

                #[cfg_attr(not(debug_assertions), inline(always))]
                fn $name(&self) -> Self::Out {
                    self.0.lifted().$method(self.1.lifted())
                }
            }

            #[allow(non_camel_case_types)]
            pub trait $assign_name<Depth> {
                #[track_caller]
                fn $assign_name(self);
            }

            impl<M, L: $assign<R::Lifted>, R: LiftThrough<M, Depth>, Depth> $assign_name<Depth> for Operation<M, &mut L, R> {
                #[cfg_attr(not(debug_assertions), inline(always))]
                fn $assign_name(self) {
                    self.0.$assign_method(self.1.lifted());
                }
            })*

            pub mod all {
                pub use super::{$($name as _, $assign_name as _),*};
            }
        }

        /// The last rule, which no call can meet. Its error names no type of a twin.
        pub trait NoOperator {$(
            fn $name(&mut self) -> <Unmarked as Computes<'static>>::Out where for<'a> Unmarked: Computes<'a> {
                unreachable!("no type meets the bound")
            }

            fn $assign_name(&self) where for<'a> Unmarked: Stores<'a> {}
        )*}
    };
}

arithmetic! {
    Add::add as plus, AddAssign::add_assign as plus_assign;
    Sub::sub as minus, SubAssign::sub_assign as minus_assign;
    Mul::mul as times, MulAssign::mul_assign as times_assign;
    Div::div as over, DivAssign::div_assign as over_assign;
    Rem::rem as modulo, RemAssign::rem_assign as modulo_assign;
}

impl<M, L, R> NoOperator for Operation<M, L, R> {}

/// Negation of a lifted copy. It takes `&self`, so that method lookup tries it after the direct rule.
pub trait LiftedNegation<M, L>: Operands<M, Left = L> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    fn negated<A>(&self) -> <L::Lifted as Neg>::Output
    where
        L: LiftThrough<M, A, Lifted: Neg>,
    {
        -self.operands().0.lifted()
    }
}

impl<M, L> LiftedNegation<M, L> for Operation<M, L, ()> {}

impl<M, T: Neg> Operation<M, T, ()> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn negated(self) -> T::Output {
        -self.0
    }
}

/// A `Neg` whose `impl` could not name the twin type. Unlike the operators with a parameter, no type can forward it.
pub trait RemoteNegation<Depth> {
    type Out;
    fn negated(self) -> Self::Out;
}

impl<M: Mode, Depth, T, Plain> RemoteNegation<Depth> for Operation<M, T, ()>
where
    T: LiftThrough<M, Depth, Lifted: Lift<M, Plain = Plain>>,
    Plain: crate::support::Operator<crate::support::names::neg, (M, (T,))>,
{
    type Out = Plain::Out;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn negated(self) -> Plain::Out {
        Plain::call((self.0,))
    }
}

pub mod fallbacks {
    pub use super::by_reference::*;
    pub use super::lifted::all::*;
    pub use super::{LiftedNegation, NoOperator, RemoteNegation, WithFloat};
}
