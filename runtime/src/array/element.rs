//! What an array can hold, and what comes of mixing two such types.

use std::borrow::Cow;
use std::fmt::Debug;

use num_complex::Complex;

use crate::active::Element;

/// The element of an [`Array`](super::Array): `f32`, `f64`, a `Complex` of either, or a [`Dual`] of these.
pub trait Number: Lanes {}

impl<T: Lanes> Number for T {}

/// A value with its derivatives in `N` directions.
///
/// Every operation on arrays carries the derivatives along. In an array, each lane is stored in one piece.
///
/// ```
/// use sparse_jacobian::Cpu;
/// use sparse_jacobian::array::{Array, Dual};
///
/// let x = Array::from_slice(&Cpu::default(), &[Dual::new(3.0_f64, [1.0, 0.0]), Dual::new(4.0, [0.0, 1.0])])?;
/// assert_eq!(x.dot(&x).to_vec()?, [Dual::new(25.0, [6.0, 8.0])]);
/// # Ok::<(), sparse_jacobian::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Dual<T, const N: usize> {
    /// The value.
    pub value: T,
    /// Its derivative in each direction.
    pub partials: [T; N],
}

impl<T, const N: usize> Dual<T, N> {
    /// The number with this value and these derivatives.
    pub fn new(value: T, partials: [T; N]) -> Self {
        Self { value, partials }
    }
}

/// The methods of [`Number`], hidden from users.
#[diagnostic::on_unimplemented(
    message = "an array cannot hold `{Self}`",
    note = "elements are `f64`, `f32`, a `num_complex::Complex` of either, or a `Dual` of these"
)]
pub trait Lanes: Copy + Debug + Send + Sync + 'static {
    /// The type of the value.
    type Plain: Element;
    /// An `E` with as many derivatives.
    type With<E: Element>: Number;
    const LANES: usize;

    /// All the values, then all of each lane.
    fn to_lanes(numbers: &[Self]) -> Cow<'_, [Self::Plain]>;

    fn from_lanes(lanes: Vec<Self::Plain>) -> Vec<Self>;
}

impl<T: Element> Lanes for T {
    type Plain = T;
    type With<E: Element> = E;
    const LANES: usize = 0;

    fn to_lanes(numbers: &[T]) -> Cow<'_, [T]> {
        numbers.into()
    }

    fn from_lanes(lanes: Vec<T>) -> Vec<T> {
        lanes
    }
}

impl<T: Element, const N: usize> Lanes for Dual<T, N> {
    type Plain = T;
    type With<E: Element> = Dual<E, N>;
    const LANES: usize = N;

    fn to_lanes(numbers: &[Self]) -> Cow<'_, [T]> {
        let partials = (0..N).flat_map(|lane| numbers.iter().map(move |number| number.partials[lane]));
        numbers.iter().map(|number| number.value).chain(partials).collect()
    }

    fn from_lanes(lanes: Vec<T>) -> Vec<Self> {
        let len = lanes.len() / (1 + N);
        (0..len)
            .map(|k| Self::new(lanes[k], std::array::from_fn(|lane| lanes[(1 + lane) * len + k])))
            .collect()
    }
}

/// Two types of [`Number`] that can meet in an operation. Precisions never mix, nor do numbers of lanes.
#[diagnostic::on_unimplemented(
    message = "an array of `{Self}` cannot be combined with `{Other}`",
    note = "use one precision throughout, and one number of lanes"
)]
pub trait Mix<Other: Number>: Number + sealed::Pair<Other> {
    /// It is complex if either is, and a dual if either is.
    type Output: Number;
}

mod sealed {
    pub trait Pair<Other> {}
}

macro_rules! mixes {
    ($([$($generics:tt)*] $left:ty, $right:ty => $output:ty;)*) => {$(
        impl<$($generics)*> sealed::Pair<$right> for $left {}

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Mix<$right> for $left {
            type Output = $output;
        }
    )*};
    (unlike $($left:ty, $right:ty => $output:ty;)*) => {$(
        mixes! {
            [] $left, $right => $output;
            [const N: usize] $left, Dual<$right, N> => Dual<$output, N>;
            [const N: usize] Dual<$left, N>, $right => Dual<$output, N>;
            [const N: usize] Dual<$left, N>, Dual<$right, N> => Dual<$output, N>;
        }
    )*};
    (alike $($plain:ty),*) => {$(
        mixes! {
            [const N: usize] $plain, Dual<$plain, N> => Dual<$plain, N>;
            [const N: usize] Dual<$plain, N>, $plain => Self;
        }
    )*};
}

mixes!([T: Number] T, T => T;);
mixes!(alike f32, f64, Complex<f32>, Complex<f64>);
mixes! { unlike
    f32, Complex<f32> => Complex<f32>;
    f64, Complex<f64> => Complex<f64>;
    Complex<f32>, f32 => Complex<f32>;
    Complex<f64>, f64 => Complex<f64>;
}
