//! Comparisons and bit operators, applied directly where the operands' types allow it, and else to lifted copies.

use std::ops::*;

use super::arithmetic::{Applies, Operands, Operation};
use crate::active::Mode;
use crate::support::branches::condition::compared;
use crate::support::convert::value::LiftThrough;

macro_rules! comparisons {
    ($($op:ident::$method:ident as $name:ident;)*) => {
        $(impl<M: Mode, L: $op<R> + ?Sized, R: ?Sized> Operation<M, &L, &R> {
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
                L: LiftThrough<M, A, Lifted: $op<R::Lifted>>,
                R: LiftThrough<M, B>,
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

impl<M: Mode, L, R> LiftedComparison<M, L, R> for Operation<M, L, R> {}

macro_rules! bit_operators {
    ($($op:ident::$method:ident as $name:ident, $assign:ident::$assign_method:ident as $assign_name:ident;)*) => {
        $(impl<M, L: $op<R>, R> Operation<M, L, R> {
            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn $name(self) -> L::Output {
                self.0.$method(self.1)
            }
        }

        impl<M, L: $assign<R>, R> Operation<M, &mut L, R> {
            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn $assign_name(self) {
                self.0.$assign_method(self.1);
            }
        }

        #[diagnostic::do_not_recommend]
        impl<L: $op<R>, R> Applies<crate::support::names::$method, R> for L {
            type Output = L::Output;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn apply(self, right: R) -> L::Output {
                self.$method(right)
            }
        })*

        /// Bit operators on lifted copies, since the user's types may give them any meaning.
        pub trait LiftedBits<M, L, R>: Operands<M, Left = L, Right = R> {$(
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn $name<A, B>(&self) -> <L::Lifted as Applies<crate::support::names::$method, R::Lifted>>::Output
            where
                L: LiftThrough<M, A, Lifted: Applies<crate::support::names::$method, R::Lifted>>,
                R: LiftThrough<M, B>,
            {
                let (left, right) = self.operands();
                left.lifted().apply(right.lifted())
            }
        )*}

        pub trait LiftedBitAssignment<M, L, R> {$(
            fn $assign_name<Depth>(self) where R: LiftThrough<M, Depth>, L: $assign<R::Lifted>;
        )*}

        impl<M, L, R> LiftedBitAssignment<M, L, R> for Operation<M, &mut L, R> {$(
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn $assign_name<Depth>(self) where R: LiftThrough<M, Depth>, L: $assign<R::Lifted> {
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

impl<M, L, R> LiftedBits<M, L, R> for Operation<M, L, R> {}

pub mod fallbacks {
    pub use super::{LiftedBitAssignment, LiftedBits, LiftedComparison};
}
