//! Maps: a function of numbers, applied to each element of some arrays.

use super::element::Lanes;
use super::raw::Raw;
use super::storage::RealOf;
use super::symbol::{self, Symbol, Symbols, Yielded};
use super::{Array, Mix, Number};
use crate::backend::Device;

impl<T: Number, D: Device> Array<T, D> {
    /// Applies `f` to each element. It may turn real numbers into complex ones, and back.
    ///
    /// `f` runs on a [`Symbol`], not on each element, and what it does becomes kernel code. Anywhere, it can be a closure of
    /// arithmetic and the methods of floats. In a function of arrays that is marked `#[differentiable]`
    /// or `#[sparse_jacobian]`, it can also branch, and be or call a `#[differentiable]` function.
    ///
    /// ```
    /// use sparse_jacobian::{Cpu, Device, array::Array, prelude::*};
    ///
    /// #[differentiable]
    /// fn rectified<D: Device>(u: &Array<f64, D>, floor: f64) -> Array<f64, D> {
    ///     u.map(|x| if x > floor { x } else { 0.0 })
    /// }
    ///
    /// let u = Array::from_slice(&Cpu::default(), &[1.0_f64, 4.0])?;
    /// assert_eq!(u.map(|x| x.sqrt() + 1.0).to_vec()?, [2.0, 3.0]);
    /// assert_eq!(rectified(&u, 2.0).to_vec()?, [0.0, 4.0]);
    /// # Ok::<(), sparse_jacobian::Error>(())
    /// ```
    #[track_caller]
    pub fn map<Y: Yielded<RealOf<T>>>(
        &self,
        f: impl Fn(Symbol<T::Plain>) -> Y,
    ) -> Array<T::With<Y::Element>, D> {
        zip(self).map(f)
    }
}

/// Lines up the elements of a tuple or a fixed-size array of arrays, for a [`map`](Zip::map).
///
/// The arrays are stretched to one shape, and may be any mix of real and complex. Tuples can be nested.
///
/// ```
/// use sparse_jacobian::Cpu;
/// use sparse_jacobian::array::{Array, zip};
///
/// let row = Array::from_slice(&Cpu::default(), &[1.0_f64, 2.0])?;
/// let table = zip((&row.reshape([2, 1]), &row)).map(|(i, j)| 10.0 * i + j);
/// assert_eq!((table.shape(), table.to_vec()?), (&[2, 2][..], vec![11.0, 12.0, 21.0, 22.0]));
/// # Ok::<(), sparse_jacobian::Error>(())
/// ```
pub fn zip<A: Zipped>(arrays: A) -> Zip<A> {
    Zip(arrays)
}

/// What [`zip`] returns.
#[derive(Clone, Copy, Debug)]
#[must_use = "it does nothing without `map`"]
pub struct Zip<A>(A);

type Mapped<A, E> = Array<<<A as Zipped>::Mixed as Lanes>::With<E>, <A as Zipped>::Device>;

impl<A: Zipped> Zip<A> {
    /// Like [`Array::map`]. `f` takes one element of each array, grouped as the arrays are.
    #[track_caller]
    pub fn map<Y: Yielded<RealOf<A::Mixed>>>(&self, f: impl Fn(A::Items) -> Y) -> Mapped<A, Y::Element> {
        let mut arrays = Vec::new();
        self.0.push_to(&mut arrays);
        Array::of(arrays[0].or_failed(symbol::mapped(&arrays, &|symbols| f(A::items(symbols)).parts())))
    }
}

/// One or more arrays on a device.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be zipped",
    note = "pass a tuple or a fixed-size array of arrays that have one precision and one type of device"
)]
pub trait Zipped {
    type Device: Device;
    /// The type of their sum.
    type Mixed: Number;
    type Items;

    fn push_to<'a>(&'a self, arrays: &mut Vec<&'a Raw<Self::Device>>);

    fn items(symbols: &mut Symbols) -> Self::Items;
}

impl<T: Number, D: Device> Zipped for Array<T, D> {
    type Device = D;
    type Mixed = T;
    type Items = Symbol<T::Plain>;

    fn push_to<'a>(&'a self, arrays: &mut Vec<&'a Raw<D>>) {
        arrays.push(&self.raw);
    }

    fn items(symbols: &mut Symbols) -> Self::Items {
        symbols.take::<T::Plain>()
    }
}

impl<A: Zipped> Zipped for &A {
    type Device = A::Device;
    type Mixed = A::Mixed;
    type Items = A::Items;

    fn push_to<'a>(&'a self, arrays: &mut Vec<&'a Raw<A::Device>>) {
        A::push_to(self, arrays);
    }

    fn items(symbols: &mut Symbols) -> A::Items {
        A::items(symbols)
    }
}

impl<A: Zipped, const N: usize> Zipped for [A; N] {
    type Device = A::Device;
    type Mixed = A::Mixed;
    type Items = [A::Items; N];

    fn push_to<'a>(&'a self, arrays: &mut Vec<&'a Raw<A::Device>>) {
        const { assert!(N > 0, "`zip` needs at least one array") };
        self.iter().for_each(|member| member.push_to(arrays));
    }

    fn items(symbols: &mut Symbols) -> Self::Items {
        std::array::from_fn(|_| A::items(symbols))
    }
}

/// Defines each tuple by the one that lacks its first member. Of a pair, that leaves the bare second member.
macro_rules! tuples {
    ($last:ident) => {};
    ($first:ident $($rest:ident)+) => {
        #[allow(non_snake_case, unused_parens)]
        impl<$first: Zipped, $($rest: Zipped<Device = $first::Device>),+> Zipped for ($first, $($rest),+)
        where
            ($($rest),+): Zipped,
            $first::Mixed: Mix<<($($rest),+) as Zipped>::Mixed>,
        {
            type Device = $first::Device;
            type Mixed = <$first::Mixed as Mix<<($($rest),+) as Zipped>::Mixed>>::Output;
            type Items = ($first::Items, $($rest::Items),+);

            fn push_to<'a>(&'a self, arrays: &mut Vec<&'a Raw<Self::Device>>) {
                let ($first, $($rest),+) = self;
                $first.push_to(arrays);
                $($rest.push_to(arrays);)+
            }

            fn items(symbols: &mut Symbols) -> Self::Items {
                ($first::items(symbols), $($rest::items(symbols)),+)
            }
        }

        tuples!($($rest)+);
    };
}

tuples!(A B C D E F G H I J K L);
