//! Reaches the twins of an `impl` that stands where the twin of its type has no name.
//!
//! An inherent impl must name its type, and so must an impl of another crate's trait. A `use` brings along only the
//! plain type. So such an impl implements [`Method`] or [`Operator`](crate::support::Operator), which need no name. Each call declares a trait
//! that leads to the first, and each twin type forwards its operators to the second.

use std::marker::PhantomData;
use std::ops::Deref;

use crate::active::{Active, Callee, Mode};
use crate::ops::Real;
use crate::support::{Key, Twin};

/// The method or function whose name has the hash `NAME`. `Which` is inferred, and is local to its `impl`.
pub trait Method<Which, const NAME: u64, M, Arguments> {
    type Out;
    fn call(arguments: Arguments) -> Self::Out;
}

/// A receiver that any number of the user's traits may give methods.
pub trait Extended {}

impl<T: Real, M: Mode> Extended for Active<T, M> {}
impl<M: Mode> Extended for [Active<f64, M>] {}
impl<T: Extended + ?Sized> Extended for &T {}
impl<T: Extended + ?Sized> Extended for &mut T {}

/// The first key that is not zero, of those that a method would return for each such type.
pub const fn first_key<const A: u64, const B: u64, const C: u64>(
    _: &impl Fn(&f64) -> Key<A>,
    _: &impl Fn(&f32) -> Key<B>,
    _: &impl Fn(&[f64]) -> Key<C>,
) -> u64 {
    match (A, B) {
        (0, 0) => C,
        (0, _) => B,
        _ => A,
    }
}

/// Holds for the `Which` of a method that has a twin.
///
/// The lifetime keeps rustc from naming the bound, which is generated code.
#[diagnostic::on_unimplemented(
    message = "this method of `{Owner}` cannot be called on differentiated values",
    label = "it has no twin",
    note = "if it is yours, it needs an `impl` with `#[differentiable]`, and no `skip`",
    note = "if it is another crate's, write what it computes in a `#[differentiable]` function, and call that"
)]
pub trait Found<'a, Owner> {
    type Out<T>;
    fn found<T>(out: T) -> Self::Out<T>;
}

/// The type that the error of [`Found`] names.
pub trait Owned {
    type Owner;
}

/// The same as [`Found`], for a call that leaves a method with no twin to the plain type.
pub trait Present {}

/// What a twin type dereferences to, so that method lookup comes here after all that the twin has.
///
/// From here it goes on to the plain type. No value of this type exists.
pub struct Lacking<Plain, M>(std::convert::Infallible, PhantomData<(Plain, M)>);

pub struct Missing<Plain>(PhantomData<Plain>);

impl<Plain> Owned for Missing<Plain> {
    type Owner = Plain;
}

impl<Plain, M, const NAME: u64, Arguments> Method<Missing<Plain>, NAME, M, Arguments> for &Lacking<Plain, M> {
    type Out = ();

    fn call(_: Arguments) {}
}

impl<Plain, M> Deref for Lacking<Plain, M> {
    type Target = Plain;

    fn deref(&self) -> &Plain {
        match self.0 {}
    }
}

impl<Plain, M> std::ops::DerefMut for Lacking<Plain, M> {
    fn deref_mut(&mut self) -> &mut Plain {
        match self.0 {}
    }
}

/// Fails the evaluation at a call that has no twin and no result to continue with. In an untaken arm, abandons that
/// arm.
#[cold]
pub fn refuse<M: Mode, T>(callee: Callee) -> T {
    if !M::is_taken() {
        crate::trace::abandon();
    }
    callee.ends_the_run()
}

/// A plain type has an inherent method, or a `Deref`, whose name has the hash `NAME`.
pub trait Declares<const NAME: u64> {}

/// `Declared::<T, NAME>::YES` tells whether that is so.
pub struct Declared<T: ?Sized, const NAME: u64>(PhantomData<T>);

impl<T: Declares<NAME> + ?Sized, const NAME: u64> Declared<T, NAME> {
    pub const YES: bool = true;
}

/// A bound that switches an impl off.
pub trait Unless<const OFF: bool> {}

impl<T: ?Sized> Unless<false> for T {}

/// The twin of a type in the head of an impl.
///
/// Unlike [`Twin`], no other crate could implement this for a `Local` type, so rustc can tell two impls apart by it.
/// `MARKED` tells whether the type is one of the user's, and `Tuple` holds the mode.
pub trait Head<const TWIN: bool, const MARKED: bool, Local, Tuple> {
    type Out: ?Sized;
}

pub type HeadOf<T, const TWIN: bool, const MARKED: bool, Local, M> =
    <T as Head<TWIN, MARKED, Local, (M,)>>::Out;

impl<T: ?Sized, Local, M> Head<false, false, Local, (M,)> for T {
    type Out = T;
}

impl<T: Twin<M> + ?Sized, Local, M: Mode> Head<true, false, Local, (M,)> for T {
    type Out = T::Out;
}

impl<T: Real, Local, M: Mode> Head<true, true, Local, (M,)> for T {
    type Out = Active<T, M>;
}

impl<T: Head<true, true, (), (crate::trace::Record,)> + ?Sized> crate::support::Has<T> {
    pub const MARKED: bool = true;
}

pub mod fallbacks {
    pub trait NotDeclared {
        const YES: bool = false;
    }

    impl<T: ?Sized, const NAME: u64> NotDeclared for super::Declared<T, NAME> {}
}
