//! Operators: as they are where the operands allow it, and else on lifted copies.

use std::marker::PhantomData;
use std::ops::*;

use super::Lift;
use super::condition::compared;
use super::value::Side;
use crate::number::{Active, Mode, Real, table};

/// `op(l, r).times()` is `l * r`, and so on. The left operand of an assignment is a `&mut`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn op<M, L, R>(left: L, right: R) -> Op<M, L, R> {
    Op(left, right, PhantomData)
}

pub struct Op<M, L, R>(L, R, PhantomData<M>);

/// `compare(&l, &r).less()` is `l < r`, and so on.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn compare<'a, M, L: ?Sized, R: ?Sized>(left: &'a L, right: &'a R) -> Op<M, &'a L, &'a R> {
    op(left, right)
}

/// `negate(v).negated()` is `-v`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn negate<M, T>(value: T) -> Op<M, T, ()> {
    op(value, ())
}

/// A number that is read in place from a slice, or through references.
pub trait Number<T: Real, M: Mode, Depth>: Side<M, Depth, Lifted = Active<T, M>> {}

impl<T: Real, M: Mode, Depth, V: Side<M, Depth, Lifted = Active<T, M>>> Number<T, M, Depth> for V {}

/// The two operands, for the rules that traits provide.
pub trait Operands<M> {
    type Left;
    type Right;
    fn operands(&self) -> (&Self::Left, &Self::Right);
}

impl<M, L, R> Operands<M> for Op<M, L, R> {
    type Left = L;
    type Right = R;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn operands(&self) -> (&L, &R) {
        (&self.0, &self.1)
    }
}

#[diagnostic::on_unimplemented(
    message = "this operator does not take differentiated values of these types",
    note = "put `#[differentiable]` on the operator's `impl`, and on the types that hold the values"
)]
pub trait Applies<Rule, R> {
    type Output;
    fn apply(self, right: R) -> Self::Output;
}

#[diagnostic::on_unimplemented(
    message = "a differentiated value cannot be stored in this `{Self}`",
    note = "put `#[differentiable]` on the type that it is a part of, and on any `impl` of this operator"
)]
pub trait Assigns<Rule, R> {
    fn assign(&mut self, right: R);
}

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
        $(impl<M, L: $op<R>, R> Op<M, L, R> {
            #[cfg_attr(not(debug_assertions), inline(always))]
            #[track_caller]
            pub fn $name(self) -> L::Output {
                self.0.$method(self.1)
            }
        }

        impl<M, L: $assign<R>, R> Op<M, &mut L, R> {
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
        }

        #[diagnostic::do_not_recommend]
        impl<L: $assign<R>, R> Assigns<table::$method, R> for L {
            #[cfg_attr(not(debug_assertions), inline(always))]
            #[track_caller]
            fn assign(&mut self, right: R) {
                self.$assign_method(right);
            }
        })*

        $(#[allow(non_camel_case_types)]
        pub trait $name<Rule, Out> {
            fn $name(self) -> Out;
        }

        impl<M, L, R, Rule, Out> $name<Rule, Out> for Op<M, L, R>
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

        impl<T: Real, M: Mode, R: Number<T, M, Depth>, Depth> WithFloat<T, M, (Depth,)> for Op<M, T, R> {$(
            #[cfg_attr(not(debug_assertions), inline(always))]
            #[track_caller]
            fn $name(self) -> Active<T, M> {
                self.1.lifted().with_constant_left::<table::$method>(self.0)
            }
        )*}

        impl<T: Real, M: Mode, L: Number<T, M, Depth>, Depth> WithFloat<T, M, ((), Depth)> for Op<M, L, T> {$(
            #[cfg_attr(not(debug_assertions), inline(always))]
            #[track_caller]
            fn $name(self) -> Active<T, M> {
                self.0.lifted().$method(self.1)
            }
        )*}

        pub trait LiftedAssignment<M, L, R> {$(
            fn $assign_name<Depth>(self)
            where
                R: Side<M, Depth>,
                L: Assigns<table::$method, R::Lifted>;
        )*}

        impl<M, L, R> LiftedAssignment<M, L, R> for Op<M, &mut L, R> {$(
            #[cfg_attr(not(debug_assertions), inline(always))]
            #[track_caller]
            fn $assign_name<Depth>(self)
            where
                R: Side<M, Depth>,
                L: Assigns<table::$method, R::Lifted>,
            {
                self.0.assign(self.1.lifted());
            }
        )*}

        /// The last rule takes `&self`, so that method lookup comes to it after the others.
        pub trait LiftedArithmetic<M, L, R>: Operands<M, Left = L, Right = R> {
            $(#[cfg_attr(not(debug_assertions), inline(always))]
            #[track_caller]
            fn $name<A, B>(&self) -> <L::Lifted as Applies<table::$method, R::Lifted>>::Output
            where
                L: Side<M, A, Lifted: Applies<table::$method, R::Lifted>>,
                R: Side<M, B>,
            {
                let (left, right) = self.operands();
                left.lifted().apply(right.lifted())
            })*

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn negated<A>(&self) -> <L::Lifted as Neg>::Output
            where
                L: Side<M, A, Lifted: Neg>,
            {
                -self.operands().0.lifted()
            }
        }
    };
}

arithmetic! {
    Add::add as plus, AddAssign::add_assign as plus_assign;
    Sub::sub as minus, SubAssign::sub_assign as minus_assign;
    Mul::mul as times, MulAssign::mul_assign as times_assign;
    Div::div as over, DivAssign::div_assign as over_assign;
    Rem::rem as modulo, RemAssign::rem_assign as modulo_assign;
}

impl<M, L, R> LiftedArithmetic<M, L, R> for Op<M, L, R> {}

impl<M, T: Neg> Op<M, T, ()> {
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

impl<M: Mode, Depth, T, Plain> RemoteNegation<Depth> for Op<M, T, ()>
where
    T: Side<M, Depth, Lifted: Lift<M, Plain = Plain>>,
    Plain: super::Operator<super::names::neg, (M, (T,))>,
{
    type Out = Plain::Out;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn negated(self) -> Plain::Out {
        Plain::call((self.0,))
    }
}

macro_rules! bit_operators {
    ($($op:ident::$method:ident as $name:ident, $assign:ident::$assign_method:ident as $assign_name:ident;)*) => {
        $(impl<M, L: $op<R>, R> Op<M, L, R> {
            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn $name(self) -> L::Output {
                self.0.$method(self.1)
            }
        }

        impl<M, L: $assign<R>, R> Op<M, &mut L, R> {
            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn $assign_name(self) {
                self.0.$assign_method(self.1);
            }
        }

        #[diagnostic::do_not_recommend]
        impl<L: $op<R>, R> Applies<super::names::$method, R> for L {
            type Output = L::Output;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn apply(self, right: R) -> L::Output {
                self.$method(right)
            }
        })*

        /// The user's types may give these any meaning.
        pub trait LiftedBits<M, L, R>: Operands<M, Left = L, Right = R> {$(
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn $name<A, B>(&self) -> <L::Lifted as Applies<super::names::$method, R::Lifted>>::Output
            where
                L: Side<M, A, Lifted: Applies<super::names::$method, R::Lifted>>,
                R: Side<M, B>,
            {
                let (left, right) = self.operands();
                left.lifted().apply(right.lifted())
            }
        )*}

        pub trait LiftedBitAssignment<M, L, R> {$(
            fn $assign_name<Depth>(self) where R: Side<M, Depth>, L: $assign<R::Lifted>;
        )*}

        impl<M, L, R> LiftedBitAssignment<M, L, R> for Op<M, &mut L, R> {$(
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn $assign_name<Depth>(self) where R: Side<M, Depth>, L: $assign<R::Lifted> {
                self.0.$assign_method(self.1.lifted());
            }
        )*}
    };
}

bit_operators! {
    BitAnd::bitand as and, BitAndAssign::bitand_assign as and_assign;
    BitOr::bitor as or, BitOrAssign::bitor_assign as or_assign;
    BitXor::bitxor as xor, BitXorAssign::bitxor_assign as xor_assign;
    Shl::shl as left_shift, ShlAssign::shl_assign as left_shift_assign;
    Shr::shr as right_shift, ShrAssign::shr_assign as right_shift_assign;
}

impl<M, L, R> LiftedBits<M, L, R> for Op<M, L, R> {}

macro_rules! comparisons {
    ($($op:ident::$method:ident as $name:ident;)*) => {
        $(impl<M: Mode, L: $op<R> + ?Sized, R: ?Sized> Op<M, &L, &R> {
            #[cfg_attr(not(debug_assertions), inline(always))]
            #[track_caller]
            pub fn $name(self) -> bool {
                compared::<M, L, R>(L::$method(self.0, self.1))
            }
        })*

        pub trait LiftedComparison<M: Mode, L, R>: Operands<M, Left = L, Right = R> {$(
            #[cfg_attr(not(debug_assertions), inline(always))]
            #[track_caller]
            fn $name<A, B>(&self) -> bool
            where
                L: Side<M, A, Lifted: $op<R::Lifted>>,
                R: Side<M, B>,
            {
                let (left, right) = self.operands();
                compared::<M, L::Lifted, R::Lifted>($op::$method(&left.lifted(), &right.lifted()))
            }
        )*}
    };
}

comparisons! {
    PartialEq::eq as equal;
    PartialEq::ne as unequal;
    PartialOrd::lt as less;
    PartialOrd::le as at_most;
    PartialOrd::gt as greater;
    PartialOrd::ge as at_least;
}

impl<M: Mode, L, R> LiftedComparison<M, L, R> for Op<M, L, R> {}

pub mod fallbacks {
    pub use super::by_reference::*;
    pub use super::{
        LiftedArithmetic, LiftedAssignment, LiftedBitAssignment, LiftedBits, LiftedComparison,
        RemoteNegation, WithFloat,
    };
}
