//! The inputs and parameters of a function of arrays: their types, and what may be passed for them.

use num_complex::Complex;

use crate::active::Element;
use crate::array::Array;
use crate::array::raw::Raw;
use crate::array::symbol::{Symbol, Symbols};
use crate::backend::{Device, DeviceSlice};
use crate::base::Error;

/// The type of the inputs or of the parameters: an array, a number, or a tuple of these. `Y` is the result's.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an input or a parameter of a function that gives `{Y}`",
    note = "use arrays and numbers of one precision, on one type of device"
)]
pub trait Arguments<Y: Output> {
    /// What the function is run on.
    type Traced;
    /// The same type with an array in place of each number.
    type Arrays;

    /// `next` has an array for each argument, and `symbols` stand for those that are numbers.
    fn traced(next: &mut dyn FnMut() -> Raw<Y::Device>, symbols: &mut Symbols) -> Self::Traced;

    fn arrays(next: &mut dyn FnMut() -> Raw<Y::Device>) -> Self::Arrays;
}

/// What can be passed for arguments of the type `A`: the same, references to that, or a
/// [`DeviceSlice`] for a vector.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for `{A}`",
    note = "pass a reference to an array of that type and on that device, or a tuple of them for several"
)]
pub trait Supplies<A, D: Device> {
    fn each(&self) -> impl Iterator<Item = Supplied<'_, D>>;
}

pub enum Supplied<'a, D: Device> {
    Array(&'a Raw<D>),
    /// A slice, with a function that copies it into an array.
    Slice(DeviceSlice<'a, (), D>, fn(DeviceSlice<'_, (), D>) -> Result<Raw<D>, Error>),
    Number(Scalar<D>),
}

/// A number that is not yet on a device, with a way to put it there.
#[derive(Clone)]
pub struct Scalar<D: Device>(Complex<f64>, fn(Complex<f64>, &D) -> Result<Raw<D>, Error>);

impl<D: Device> Scalar<D> {
    pub fn on(&self, device: &D) -> Result<Raw<D>, Error> {
        self.1(self.0, device)
    }
}

impl<T: Element, U: Element<Real = T::Real>, D: Device> Arguments<Array<U, D>> for Array<T, D> {
    type Traced = Self;
    type Arrays = Self;

    fn traced(next: &mut dyn FnMut() -> Raw<D>, _: &mut Symbols) -> Self {
        Self::of(next())
    }

    fn arrays(next: &mut dyn FnMut() -> Raw<D>) -> Self {
        Self::of(next())
    }
}

impl<T: Element, D: Device> Supplies<Self, D> for Array<T, D> {
    fn each(&self) -> impl Iterator<Item = Supplied<'_, D>> {
        [Supplied::Array(&self.raw)].into_iter()
    }
}

impl<T: Element, D: Device> Supplies<Array<T, D>, D> for DeviceSlice<'_, T, D> {
    fn each(&self) -> impl Iterator<Item = Supplied<'_, D>> {
        fn retyped<'a, T, U, D: Device>(slice: &DeviceSlice<'a, T, D>) -> DeviceSlice<'a, U, D> {
            DeviceSlice::new(slice.device, slice.memory, slice.offset, slice.len())
        }
        [Supplied::Slice(retyped(self), |slice| Ok(retyped::<_, T, D>(&slice).to_array()?.raw))].into_iter()
    }
}

impl<A, D: Device, S: Supplies<A, D>> Supplies<A, D> for &S {
    fn each(&self) -> impl Iterator<Item = Supplied<'_, D>> {
        S::each(self)
    }
}

macro_rules! numbers {
    ($($number:ty, $real:ty: |$wide:ident| $narrowed:expr;)*) => {$(
        impl<U: Element<Real = $real>, D: Device> Arguments<Array<U, D>> for $number {
            type Traced = Symbol<Self>;
            type Arrays = Array<Self, D>;

            fn traced(next: &mut dyn FnMut() -> Raw<D>, symbols: &mut Symbols) -> Symbol<Self> {
                next();
                symbols.take::<Self>()
            }

            fn arrays(next: &mut dyn FnMut() -> Raw<D>) -> Array<Self, D> {
                Array::of(next())
            }
        }

        impl<D: Device> Supplies<Self, D> for $number {
            fn each(&self) -> impl Iterator<Item = Supplied<'_, D>> {
                let number: Complex<$real> = (*self).into();
                let upload = |$wide: Complex<f64>, device: &D| Ok(Array::from_slice(device, &[$narrowed])?.reshape([]).raw);
                [Supplied::Number(Scalar(Complex::new(number.re.into(), number.im.into()), upload))].into_iter()
            }
        }
    )*};
}

numbers! {
    f32, f32: |z| z.re as f32;
    f64, f64: |z| z.re;
    Complex<f32>, f32: |z| Complex::new(z.re as f32, z.im as f32);
    Complex<f64>, f64: |z| z;
}

macro_rules! tuples {
    ($(($($member:ident $supply:ident $index:tt),*))*) => {$(
        #[allow(clippy::unused_unit)]
        impl<Y: Output, $($member: Arguments<Y>),*> Arguments<Y> for ($($member,)*) {
            type Traced = ($($member::Traced,)*);
            type Arrays = ($($member::Arrays,)*);

            fn traced(_next: &mut dyn FnMut() -> Raw<Y::Device>, _symbols: &mut Symbols) -> Self::Traced {
                ($($member::traced(_next, _symbols),)*)
            }

            fn arrays(_next: &mut dyn FnMut() -> Raw<Y::Device>) -> Self::Arrays {
                ($($member::arrays(_next),)*)
            }
        }

        impl<D: Device, $($member, $supply: Supplies<$member, D>),*> Supplies<($($member,)*), D> for ($($supply,)*) {
            fn each(&self) -> impl Iterator<Item = Supplied<'_, D>> {
                std::iter::empty()$(.chain(self.$index.each()))*
            }
        }
    )*};
}

tuples! {
    ()
    (A0 S0 0, A1 S1 1)
    (A0 S0 0, A1 S1 1, A2 S2 2)
    (A0 S0 0, A1 S1 1, A2 S2 2, A3 S3 3)
    (A0 S0 0, A1 S1 1, A2 S2 2, A3 S3 3, A4 S4 4)
    (A0 S0 0, A1 S1 1, A2 S2 2, A3 S3 3, A4 S4 4, A5 S5 5)
    (A0 S0 0, A1 S1 1, A2 S2 2, A3 S3 3, A4 S4 4, A5 S5 5, A6 S6 6)
    (A0 S0 0, A1 S1 1, A2 S2 2, A3 S3 3, A4 S4 4, A5 S5 5, A6 S6 6, A7 S7 7)
}

/// An argument that is kept for later.
#[derive(Clone)]
pub enum Held<D: Device> {
    Array(Result<Raw<D>, Error>),
    Number(Scalar<D>),
}

impl<D: Device> From<Supplied<'_, D>> for Held<D> {
    fn from(supplied: Supplied<'_, D>) -> Self {
        match supplied {
            Supplied::Array(array) => Self::Array(Ok(array.clone())),
            Supplied::Slice(slice, copy) => Self::Array(copy(slice)),
            Supplied::Number(number) => Self::Number(number),
        }
    }
}

impl<D: Device> Held<D> {
    /// The argument as an array, which must lie on `device`.
    pub fn on(&self, device: &D) -> Result<Raw<D>, Error> {
        let array = match self {
            Self::Array(array) => array.clone()?,
            Self::Number(number) => number.on(device)?,
        };
        array.node()?;
        if array.device.is_same(device) { Ok(array) } else { Err(Error::DeviceMismatch) }
    }
}

/// The value of a function of arrays.
#[diagnostic::on_unimplemented(
    message = "a function of arrays must give an `Array` of real or complex numbers, not `{Self}`"
)]
pub trait Output: Clone + Sized {
    type Element: Element;
    type Device: Device;

    fn from_raw(raw: Raw<Self::Device>) -> Self;

    fn raw(&self) -> &Raw<Self::Device>;
}

impl<T: Element, D: Device> Output for Array<T, D> {
    type Element = T;
    type Device = D;

    fn from_raw(raw: Raw<D>) -> Self {
        Self::of(raw)
    }

    fn raw(&self) -> &Raw<D> {
        &self.raw
    }
}

/// What a function of arrays returns: its value or nothing, perhaps in a `Result` or an `Option`.
#[diagnostic::on_unimplemented(
    message = "a function of arrays cannot return `{Self}`",
    note = "return an `Array`, or write to a `&mut Array`; the error in a `Result` must be `Debug` and `'static`"
)]
pub trait Outcome {
    /// What it is when the function succeeds.
    type Value;

    /// An [`Error`] stays as it is, and any other failure becomes [`Error::Function`].
    fn into_result(self) -> Result<Self::Value, Error>;
}

macro_rules! outcomes {
    ($([$($generics:tt)*] $type:ty => $value:ty: |$outcome:ident| $result:expr;)*) => {$(
        impl<$($generics)*> Outcome for $type {
            type Value = $value;

            fn into_result(self) -> Result<$value, Error> {
                let $outcome = self;
                $result
            }
        }
    )*};
}

outcomes! {
    [] () => (): |nothing| Ok(nothing);
    [T, D: Device] Array<T, D> => Self: |array| Ok(array);
    [V] Option<V> => V: |option| option.ok_or_else(|| crate::plan::failed(None::<()>));
    [V, E: std::fmt::Debug + 'static] Result<V, E> => V: |result| result.map_err(|error| {
        (&error as &dyn std::any::Any).downcast_ref().cloned().unwrap_or_else(|| crate::plan::failed(error))
    });
}
