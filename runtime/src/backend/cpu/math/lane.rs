//! What a formula may do with one lane. It is written once, both to compute and to be put into machine code.

use std::hint::select_unpredictable;
use std::ops::{Add, Div, Mul, Sub};

pub(super) const SIGN: u64 = 1 << 63;

/// A double, whose bits can also be taken as an integer.
pub trait Lane:
    Copy + From<f64> + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    type Test: Copy;

    /// `self * factor + term`, rounded once.
    fn fma(self, factor: impl Into<Self>, term: impl Into<Self>) -> Self;

    fn is_below(self, other: Self) -> Self::Test;
    fn equals(self, other: Self) -> Self::Test;
    fn has_sign_bit(self) -> Self::Test;
    fn both(a: Self::Test, b: Self::Test) -> Self::Test;
    fn unless(test: Self::Test, exception: Self::Test) -> Self::Test;
    fn select(test: Self::Test, yes: Self, no: Self) -> Self;

    fn and(self, bits: u64) -> Self;
    fn xor(self, other: Self) -> Self;
    /// It wraps around.
    fn plus_bits(self, bits: u64) -> Self;
    fn shifted_left(self, bits: u8) -> Self;
    fn shifted_right(self, bits: u8) -> Self;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn magnitude(self) -> Self {
        self.and(!SIGN)
    }
}

macro_rules! inlined {
    ($($method:item)*) => {$(#[cfg_attr(not(debug_assertions), inline(always))] $method)*};
}

impl Lane for f64 {
    type Test = bool;

    inlined! {
        fn fma(self, factor: impl Into<Self>, term: impl Into<Self>) -> Self { self.mul_add(factor.into(), term.into()) }
        fn is_below(self, other: Self) -> bool { self < other }
        fn equals(self, other: Self) -> bool { self == other }
        fn has_sign_bit(self) -> bool { self.is_sign_negative() }
        fn both(a: bool, b: bool) -> bool { a & b }
        fn unless(test: bool, exception: bool) -> bool { test & !exception }
        fn select(test: bool, yes: Self, no: Self) -> Self { select_unpredictable(test, yes, no) }
        fn and(self, bits: u64) -> Self { Self::from_bits(self.to_bits() & bits) }
        fn xor(self, other: Self) -> Self { Self::from_bits(self.to_bits() ^ other.to_bits()) }
        fn plus_bits(self, bits: u64) -> Self { Self::from_bits(self.to_bits().wrapping_add(bits)) }
        fn shifted_left(self, bits: u8) -> Self { Self::from_bits(self.to_bits() << bits) }
        fn shifted_right(self, bits: u8) -> Self { Self::from_bits(self.to_bits() >> bits) }
        fn magnitude(self) -> Self { self.abs() }
    }
}
