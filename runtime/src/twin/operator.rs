//! Operators: as they are where the operands allow it, and else on lifted copies of both.

use std::marker::PhantomData;
use std::ops::*;

use super::value::Side;

/// `op(l, r).times()` is `l * r`, and so on. The left operand of an assignment is a `&mut`.
#[inline(always)]
pub fn op<M, L, R>(left: L, right: R) -> Op<M, L, R> {
    Op(left, right, PhantomData)
}

pub struct Op<M, L, R>(L, R, PhantomData<M>);

/// `compare(&l, &r).less()` is `l < r`, and so on.
#[inline(always)]
pub fn compare<'a, M, L: ?Sized, R: ?Sized>(left: &'a L, right: &'a R) -> Op<M, &'a L, &'a R> {
    op(left, right)
}

/// `negate(v).negated()` is `-v`.
#[inline(always)]
pub fn negate<M, T>(value: T) -> Op<M, T, ()> {
    op(value, ())
}

macro_rules! arithmetic {
    ($($op:ident::$method:ident as $name:ident, $assign:ident::$assign_method:ident as $assign_name:ident;)*) => {
        $(impl<M, L: $op<R>, R> Op<M, L, R> {
            #[inline(always)]
            pub fn $name(self) -> L::Output {
                self.0.$method(self.1)
            }
        }

        impl<M, L: $assign<R>, R> Op<M, &mut L, R> {
            #[inline(always)]
            pub fn $assign_name(self) {
                self.0.$assign_method(self.1);
            }
        })*

        pub trait LiftedArithmetic<M, L, R>: Sized {
            fn operands(self) -> (L, R);

            $(#[inline(always)]
            fn $name<A, B>(self) -> <L::Lifted as $op<R::Lifted>>::Output
            where
                L: Side<M, A, Lifted: $op<R::Lifted>>,
                R: Side<M, B>,
            {
                let (left, right) = self.operands();
                left.lifted().$method(right.lifted())
            }

            #[inline(always)]
            fn $assign_name<B>(self)
            where
                L: DerefMut<Target: $assign<R::Lifted>>,
                R: Side<M, B>,
            {
                let (mut place, right) = self.operands();
                (*place).$assign_method(right.lifted());
            })*

            #[inline(always)]
            fn negated<A>(self) -> <L::Lifted as Neg>::Output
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

impl<M, L, R> LiftedArithmetic<M, L, R> for Op<M, L, R> {
    #[inline(always)]
    fn operands(self) -> (L, R) {
        (self.0, self.1)
    }
}

impl<M, T: Neg> Op<M, T, ()> {
    #[inline(always)]
    pub fn negated(self) -> T::Output {
        -self.0
    }
}

macro_rules! comparisons {
    ($($op:ident::$method:ident as $name:ident;)*) => {
        $(impl<M, L: $op<R> + ?Sized, R: ?Sized> Op<M, &L, &R> {
            #[inline(always)]
            #[track_caller]
            pub fn $name(self) -> bool {
                L::$method(self.0, self.1)
            }
        })*

        pub trait LiftedComparison<M, L, R>: LiftedArithmetic<M, L, R> {$(
            #[inline(always)]
            #[track_caller]
            fn $name<A, B>(self) -> bool
            where
                L: Side<M, A, Lifted: $op<R::Lifted>>,
                R: Side<M, B>,
            {
                let (left, right) = self.operands();
                $op::$method(&left.lifted(), &right.lifted())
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

impl<M, L, R> LiftedComparison<M, L, R> for Op<M, L, R> {}

pub mod fallbacks {
    pub use super::{LiftedArithmetic, LiftedComparison};
}
