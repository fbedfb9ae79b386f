//! The two float types, and how each is held four at a time.

use std::fmt::{Debug, Display, LowerExp, UpperExp};
use std::iter::{Product, Sum};

use bytemuck::Pod;
use num_traits::{Float, FloatConst, FromPrimitive, NumAssign};

/// Lanes come in blocks of this many.
pub(crate) const BLOCK: usize = 4;

/// `f32` or `f64`.
pub trait Real:
    Float
    + FloatConst
    + FromPrimitive
    + NumAssign
    + Sum
    + Product
    + Default
    + Debug
    + Display
    + LowerExp
    + UpperExp
    + Send
    + Sync
    + Packed
    + Primitive
    + 'static
{
}

impl Real for f32 {}
impl Real for f64 {}

/// A number with a vector type for four of its kind.
///
/// Arithmetic is written on arrays and needs no intrinsics, which are very slow wherever they fail
/// to inline. Storing the arrays as vector types is what makes the optimizer keep them in registers.
pub trait Packed: Pod {
    type Block: Pod + Send + Sync;
    fn pack(lanes: [Self; BLOCK]) -> Self::Block;
    fn unpack(block: Self::Block) -> [Self; BLOCK];
    fn scale(block: &mut Self::Block, factor: Self);
    /// Adds floats, and takes the union of bits.
    fn join(block: &mut Self::Block, other: &Self::Block);
}

macro_rules! packed {
    ($($number:ty => $block:ident($vector:ident), $join:tt);*) => {$(
        /// Full alignment would pad a dual more than it speeds up its loads.
        #[derive(Clone, Copy)]
        #[repr(C, packed(16))]
        pub struct $block(
            #[cfg(target_arch = "x86_64")] std::arch::x86_64::$vector,
            #[cfg(not(target_arch = "x86_64"))] [$number; BLOCK],
        );

        // SAFETY: it is four numbers, for which zeros are valid.
        unsafe impl bytemuck::Zeroable for $block {}
        // SAFETY: so are all other bits, and there is no padding.
        unsafe impl Pod for $block {}

        impl Packed for $number {
            type Block = $block;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn pack(lanes: [Self; BLOCK]) -> Self::Block {
                bytemuck::must_cast(lanes)
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn unpack(block: Self::Block) -> [Self; BLOCK] {
                bytemuck::must_cast(block)
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn scale(block: &mut Self::Block, factor: Self) {
                let [a, b, c, d] = Self::unpack(*block);
                *block = Self::pack([a * factor, b * factor, c * factor, d * factor]);
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn join(block: &mut Self::Block, other: &Self::Block) {
                let (a, b) = (Self::unpack(*block), Self::unpack(*other));
                *block = Self::pack([a[0] $join b[0], a[1] $join b[1], a[2] $join b[2], a[3] $join b[3]]);
            }
        }
    )*};
}

packed!(f64 => F64s(__m256d), +; f32 => F32s(__m128), +; u32 => U32s(__m128i), |);

macro_rules! primitive {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $output:ty;)*) => {
        /// What both floats have and `num_traits::Float` lacks.
        pub trait Primitive: Sized {
            /// The nearest value, as by `as`.
            fn of(value: f64) -> Self;
            fn widened(self) -> f64;
            $(fn $name(self, $($argument: $type),*) -> $output;)*
        }

        primitive!(@for f32: $(fn $name($($argument: $type),*) -> $output;)*);
        primitive!(@for f64: $(fn $name($($argument: $type),*) -> $output;)*);
    };
    (@for $float:ty: $(fn $name:ident($($argument:ident: $type:ty),*) -> $output:ty;)*) => {
        impl Primitive for $float {
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn of(value: f64) -> Self {
                value as Self
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn widened(self) -> f64 {
                self.into()
            }

            $(#[cfg_attr(not(debug_assertions), inline(always))]
            fn $name(self, $($argument: $type),*) -> $output {
                <$float>::$name(self, $($argument),*)
            })*
        }
    };
}

primitive! {
    fn round_ties_even() -> Self;
    fn next_up() -> Self;
    fn next_down() -> Self;
    fn midpoint(other: Self) -> Self;
    fn rem_euclid(other: Self) -> Self;
    fn div_euclid(other: Self) -> Self;
}
