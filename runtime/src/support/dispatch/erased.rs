//! Calls a trait's method where the types of its arguments cannot be named, by comparing them at run time.
//!
//! A twin type implements the user's trait for its own mode, while the trait's hidden methods are generic over any.
//! A `dyn` object has no generic methods at all. In both cases the types are compared as the call runs.

use std::any::TypeId;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;

use crate::active::{Callee, Mode};
use crate::support::{Peel, refuse};

/// `value` as a `B`, if that is its type.
///
/// # Safety
///
/// Lifetimes are not compared. Those of `B` must be such that `value` lives as long.
#[cfg_attr(not(debug_assertions), inline(always))]
pub unsafe fn try_cast<A, B>(value: A) -> Result<B, A> {
    if typeid::of::<A>() != typeid::of::<B>() {
        return Err(value);
    }
    let value = ManuallyDrop::new(value);
    // SAFETY: the types differ only in lifetimes, and `value` is not dropped.
    Ok(unsafe { std::ptr::from_ref::<A>(&value).cast::<B>().read() })
}

/// Like [`try_cast`], but another type fails the evaluation, since `callee` has no twin for these values.
///
/// # Safety
///
/// As for [`try_cast`].
#[cfg_attr(not(debug_assertions), inline(always))]
pub unsafe fn cast_or_refuse<M: Mode, A, B>(value: A, callee: Callee) -> B {
    // SAFETY: the caller's contract is the same.
    unsafe { try_cast(value) }.unwrap_or_else(|_| refuse::<M, B>(callee))
}

/// Runs a body that may `return`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn once<R>(body: impl FnOnce() -> R) -> R {
    body()
}

/// A call of one of an object's methods, in any mode.
pub struct Call<'a> {
    /// Its place in the trait.
    pub method: usize,
    mode: TypeId,
    types: TypeId,
    frame: *mut (),
    borrow: PhantomData<&'a mut ()>,
}

/// The arguments until they are taken, and then the result.
type Frame<Arguments, Out> = (Option<Arguments>, Option<Out>);

/// Hands a call with these arguments to `object`, and returns the result that it has left.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn call_object<M: Mode, Arguments, Out>(
    method: usize,
    callee: Callee,
    arguments: Arguments,
    object: impl FnOnce(Call<'_>),
) -> Out {
    let mut frame: Frame<Arguments, Out> = (Some(arguments), None);
    let (mode, types) = (TypeId::of::<M>(), typeid::of::<Frame<Arguments, Out>>());
    object(Call { method, mode, types, frame: (&raw mut frame).cast(), borrow: PhantomData });
    frame.1.unwrap_or_else(|| refuse::<M, Out>(callee))
}

/// Serves type-erased calls for one type.
pub trait Dispatch {
    fn dispatch<M: Mode>(self, call: Call<'_>);
}

impl Call<'_> {
    /// Calls `to` with the mode that this call was made in.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn dispatch(self, to: impl Dispatch) {
        use crate::active::reverse::Linearize;
        use crate::active::{Duals, Fast, SparseDuals, StrongZero, ValueOnly};
        use crate::trace::{Record, Trace};

        macro_rules! among {
            ($($mode:ty),*) => {$(
                if self.mode == TypeId::of::<$mode>() {
                    return to.dispatch::<$mode>(self);
                }
            )*};
        }

        // A debug build has one width.
        #[cfg(not(debug_assertions))]
        among!(Duals<1, Fast>, Duals<3, Fast>, Duals<4, Fast>);
        among!(Duals<2, Fast>, Duals<1, StrongZero>, SparseDuals);
        among!(Linearize<false>, Linearize<true>, Record, Trace, ValueOnly<true>);
        #[cfg(feature = "diffsol")]
        among!(ValueOnly<false>);
    }

    /// Runs `method` on the arguments, if they are of its types.
    ///
    /// # Safety
    ///
    /// Lifetimes are not compared. The caller must have made the call with the signature of `method`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn answer<Arguments, Out>(self, method: impl FnOnce(Arguments) -> Out) {
        if self.types == typeid::of::<Frame<Arguments, Out>>() {
            // SAFETY: `call_object` lends a frame of this type for as long as the call exists.
            let frame = unsafe { &mut *self.frame.cast::<Frame<Arguments, Out>>() };
            frame.1 = frame.0.take().map(method);
        }
    }
}

/// A receiver that is no `dyn` object. It has none of the user's methods.
pub struct Concrete<'a, T: ?Sized>(&'a T);

impl<T: ?Sized> Clone for Concrete<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Concrete<'_, T> {}

macro_rules! known {
    ($([$($generics:tt)*] $type:ty;)*) => {$(
        impl<'a, $($generics)*> Peel<'a, $type> {
            /// `match r.object() { r => r.__sj_object_m().of(r) }` is a stand-in for a `dyn` object, and else `r`.
            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn object(self) -> Concrete<'a, $type> {
                Concrete(self.0)
            }
        }
    )*};
}

known! { [T] T; [T] [T]; [] str; }

/// The stand-in for a receiver that is no object of a marked trait. It gives the receiver back.
pub struct NoObject;

pub trait Lent<'a> {
    type Target: ?Sized;
    fn lent(self) -> &'a Self::Target;
}

impl<'a, T: ?Sized> Lent<'a> for &'a T {
    type Target = T;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn lent(self) -> &'a T {
        self
    }
}

impl<'a, T: ?Sized> Lent<'a> for Concrete<'a, T> {
    type Target = T;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn lent(self) -> &'a T {
        self.0
    }
}

impl NoObject {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn of<'a, R: Lent<'a>>(self, receiver: R) -> &'a R::Target {
        receiver.lent()
    }
}

pub mod fallbacks {
    use super::Peel;

    pub trait MayBeObject<'a, T: ?Sized> {
        fn object(self) -> &'a T;
    }

    impl<'a, T: ?Sized> MayBeObject<'a, T> for Peel<'a, T> {
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn object(self) -> &'a T {
            self.0
        }
    }
}
