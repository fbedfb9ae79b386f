//! Parameters with names: the numbers of a `#[differentiable]` struct, in the order of its fields.

use std::any::Any;
use std::fmt::Write;
use std::marker::PhantomData;

use smallvec::SmallVec;

use super::fingerprint::Fingerprint;
use super::parameters::{ParameterItem, TwinItem};
use crate::active::{Active, Mode};
use crate::base::Error;
use crate::ops::Real;
use crate::support::{Fields, Lift, Named, Selector, Visitor};

/// A value whose `f64`s can be read and set as one flat list, in the order of a Jacobian's columns.
///
/// That is a `#[differentiable]` struct, a number, or an array, `Vec` or tuple of those.
///
/// ```
/// use sparse_jacobian::{ParameterSet, prelude::*};
///
/// #[differentiable]
/// struct Circuit {
///     resistance: f64,
///     stages: usize,
///     capacitances: [f64; 2],
/// }
///
/// let mut circuit = Circuit { resistance: 2.0, stages: 3, capacitances: [1.0, 0.5] };
/// assert_eq!(circuit.names(), ["resistance", "capacitances[0]", "capacitances[1]"]);
/// circuit.set_numbers(&[4.0, 5.0, 6.0])?;
/// assert_eq!((circuit.resistance, circuit.capacitances), (4.0, [5.0, 6.0]));
/// # Ok::<(), sparse_jacobian::Error>(())
/// ```
pub trait ParameterSet: Fields {
    /// The numbers.
    fn numbers(&self) -> Vec<f64> {
        let mut numbers = Vec::new();
        self.visit(&mut ParameterVisitor(|number| numbers.push(number), PhantomData));
        numbers
    }

    /// Replaces the numbers.
    ///
    /// # Errors
    /// If there are more or fewer of them, and then none is changed.
    fn set_numbers(&mut self, numbers: &[f64]) -> Result<(), Error> {
        Error::check_vector("the parameters", self.numbers().len(), numbers.len())?;
        overwrite(self, numbers);
        Ok(())
    }

    /// The path to each number, such as `anode.rates[1]`.
    fn names(&self) -> Vec<String> {
        let mut paths = NumberPaths::default();
        self.visit(&mut paths);
        paths.found
    }
}

impl<P: Fields + ?Sized> ParameterSet for P {}

/// Hands each number of type `T` to a closure.
struct ParameterVisitor<T, F: FnMut(T)>(F, PhantomData<T>);

impl<T: Real, F: FnMut(T)> Visitor for ParameterVisitor<T, F> {
    fn number<N: Any>(&mut self, number: &N) {
        (number as &dyn Any).downcast_ref().copied().map(&mut self.0);
    }
}

/// Collects the path to each `f64`.
#[derive(Default)]
struct NumberPaths {
    path: String,
    found: Vec<String>,
}

impl Visitor for NumberPaths {
    fn number<N: Any>(&mut self, number: &N) {
        if (number as &dyn Any).is::<f64>() {
            self.found.push(self.path.trim_start_matches('.').into());
        }
    }

    fn within(&mut self, selector: Selector<'_>, visit: impl FnOnce(&mut Self)) {
        let outside = self.path.len();
        _ = match selector {
            Selector::Field(name) => write!(self.path, ".{name}"),
            Selector::Index(index) => write!(self.path, "[{index:?}]"),
        };
        visit(self);
        self.path.truncate(outside);
    }
}

/// Replaces the numbers of type `N` in `value`, in order.
fn overwrite<N: Any + Copy>(value: &mut (impl Fields + ?Sized), numbers: &[N]) {
    let mut numbers = numbers.iter();
    value.numbers_mut(&mut |place| {
        if let Some(place) = place.downcast_mut::<N>() {
            *place = *numbers.next().expect("there is a number for each place");
        }
    });
}

#[diagnostic::do_not_recommend]
impl<T: Real, S: Named> ParameterItem<T> for S {
    fn with_reals<R>(items: &[Self], read: impl FnOnce(&[T]) -> R) -> R {
        let mut reals = SmallVec::<[T; 32]>::new();
        items.visit(&mut ParameterVisitor(|number| reals.push(number), PhantomData));
        read(&reals)
    }

    fn layout(items: &[Self]) -> Option<Fingerprint> {
        Some(Fingerprint::of_layout::<T>(|visitor| {
            visitor.layout(std::any::type_name::<S>());
            items.visit(visitor);
        }))
    }
}

#[diagnostic::do_not_recommend]
impl<T: Real, M: Mode, S> TwinItem<T, M> for S
where
    S: Named + Lift<M, Lifted: Fields + Lift<M, Lifted = <S as Lift<M>>::Lifted>>,
{
    type Twin = S::Lifted;
    type Copies = SmallVec<[S::Lifted; 1]>;

    fn twins<'a>(items: &[S], numbers: &'a [Active<T, M>], copies: &'a mut Self::Copies) -> &'a [S::Lifted] {
        copies.extend(items.iter().map(S::lift));
        overwrite(&mut copies[..], numbers);
        copies
    }
}

/// Makes a marked type a parameter. By reference and in lists it is one through [`Named`], and by value through the
/// other two impls, which would overlap with those for references if they were written for all such types.
#[doc(hidden)]
#[macro_export]
macro_rules! __named_parameter {
    ([$($generics:tt)*] $type:ty, $($bounds:tt)*) => {
        impl<$($generics)*> $crate::__twin::Named for $type where $($bounds)* {}

        impl<$($generics)* __SjT: $crate::__twin::Real> $crate::__twin::Parameter<__SjT> for $type where $($bounds)* {
            type Item = Self;
            type Passed<'__sj, __SjL: '__sj> = __SjL;

            fn items(&self) -> &[Self] {
                ::core::slice::from_ref(self)
            }

            fn passed<__SjM: $crate::__twin::Mode, __SjL: $crate::__twin::Duplicate<__SjM>>(__sj_twins: &[__SjL]) -> __SjL {
                __SjL::duplicate(&__sj_twins[0])
            }
        }

        impl<$($generics)* __SjT: $crate::__twin::Real> $crate::__twin::Listed<__SjT> for $type where $($bounds)* {
            fn list(&self, __sj_each: &mut dyn ::core::ops::FnMut(&[__SjT])) {
                $crate::__twin::Parameter::<__SjT>::lend(self, __sj_each);
            }

            fn layouts(&self, __sj_each: &mut dyn ::core::ops::FnMut(::core::option::Option<$crate::__twin::Fingerprint>)) {
                __sj_each($crate::__twin::Parameter::<__SjT>::layout(self));
            }
        }
    };
}
