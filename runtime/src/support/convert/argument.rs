//! Conversions that the parameter's type decides.
//!
//! An argument `v` becomes `fit(s, pass(s, .., v).keep().lifted() .. .lend())`.
//! The compiler hands the parameter's type to `fit`, and so to the slot `s`, before it looks at the
//! chain. The chain lifts for a twin or a generic callee, lowers for a plain one, and leaves alone
//! what fits already.

use std::borrow::Borrow;
use std::marker::PhantomData;

use super::held::{Held, HeldCopy, HeldOption, HeldSlice, Items, lift_slice, lower_slice};
use crate::active::{Active, Callee, Mode};
use crate::ops::Real;
use crate::support::{Compound, Done, Lift};

/// Stands for the type of a parameter.
pub struct Slot<A>(PhantomData<fn() -> A>);

impl<A> Clone for Slot<A> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A> Copy for Slot<A> {}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn slot<A>() -> Slot<A> {
    Slot(PhantomData)
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn fit<A>(_: Slot<A>, argument: A) -> A {
    argument
}

impl<A> Slot<A> {
    /// `Slot::of(&v).take(v)` is `v`, but reborrows where a generic call would move a `&mut`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn of(_: &A) -> Self {
        slot()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn take(self, value: A) -> A {
        value
    }

    /// Tells inference that `value` is of this type.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn fits(self, _value: &A) {}
}

/// The callee is a twin or a method, which reads constant slices in place.
pub struct ToTwin;
/// The callee has no twin. If it is generic, all its slices must have one element type.
pub struct ToPlain;
/// The callee has no twin, and the argument is sure to carry a derivative.
pub struct Varying;

#[diagnostic::on_unimplemented(
    message = "a differentiated value is passed where plain numbers are taken, which would drop its derivative",
    label = "this is differentiated",
    note = "if the function, `impl` or type that takes it is yours and has no attribute, give it `#[differentiable]`",
    note = "if it is another crate's or has no twin, call it from a function with `#[differentiable(slope(x) = ..)]`, or mark a copy of that crate with `cargo differentiable`",
    note = "a function with stated slopes needs one for this argument; a closure that is bound as a constant cannot take it at all",
    note = "an argument of `bind` can carry a derivative if its function lists it in `parameters(..)`",
    note = "to hold the value constant on purpose, wrap it in `sparse_jacobian::freeze`"
)]
pub trait MayBeConstant {}

impl MayBeConstant for ToTwin {}
impl MayBeConstant for ToPlain {}

/// An argument on its way along the chain. `Rule` is inferred at each link, and keeps that link's rules apart.
pub struct Pass<M, Route, A, V, Rule> {
    value: V,
    callee: Callee,
    types: PhantomData<(M, Route, Slot<A>, Rule)>,
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn pass<M, Route, A, V, Rule>(_: Slot<A>, callee: Callee, value: V) -> Pass<M, Route, A, V, Rule> {
    Pass { value, callee, types: PhantomData }
}

/// A lowered argument.
pub struct LoweredArgument<Route, T>(T, PhantomData<Route>);

/// A lowered argument to be passed by reference.
pub struct LoweredRef<Route, T>(T, PhantomData<Route>);

impl<Route, T> LoweredArgument<Route, T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn lend(self) -> T
    where
        Route: MayBeConstant,
    {
        self.0
    }
}

impl<Route, A: ?Sized, Copy: Borrow<A>> LoweredRef<Route, Held<'_, A, Copy>> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn lend(&self) -> &A
    where
        Route: MayBeConstant,
    {
        self.0.lend()
    }
}

impl<Route, T> LoweredRef<Route, T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn hold(self, holder: &mut Option<Self>) -> &Self {
        holder.insert(self)
    }
}

/// Defines a link from its rules, each `name [generics] argument => parameter`.
macro_rules! link {
    ($link:ident, $rules:ident, $fallback:ident; $(
        $(#[$doc:meta])*
        $rule:ident [$($generics:tt)*] $route:ty, $from:ty => $to:ty: |$value:ident, $callee:pat_param| -> $out:ty $body:block
    )*) => {
        pub trait $rules<M, Route, A, Rule> {
            type Out;
            fn apply(self, callee: Callee) -> Self::Out;
        }

        $($(#[$doc])*
        pub struct $rule;

        impl<$($generics)*, M: Mode> $rules<M, $route, $to, $rule> for $from {
            type Out = $out;
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn apply(self, $callee: Callee) -> $out {
                let $value = self;
                $body
            }
        })*

        impl<M, Route, A, V: $rules<M, Route, A, Rule>, Rule> Pass<M, Route, A, V, Rule> {
            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn $link(self) -> V::Out {
                self.value.apply(self.callee)
            }
        }

        pub trait $fallback<M, Route, A, V> {
            fn $link<Next>(self) -> Pass<M, Route, A, V, Next>;
        }

        impl<M, Route, A, V> $fallback<M, Route, A, V> for Pass<M, Route, A, V, ()> {
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn $link<Next>(self) -> Pass<M, Route, A, V, Next> {
                pass(slot(), self.callee, self.value)
            }
        }
    };
}

impl<M: Mode, Route, A: Lift<M, Lifted = A>> Pass<M, Route, A, A, ()> {
    /// A value with nothing left to lift, or whose type is still to be inferred.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn keep(self) -> Done<A> {
        Done(self.value)
    }
}

link! { promoted, Promote, NoPromote;
    /// Constants beside differentiated slices, for a generic callee.
    Promoted ['a, 'b, T: Real, V: Items<Item = T> + ?Sized] ToPlain, &'a V => &'b [Active<T, M>]:
        |value, _| -> HeldSlice<'a, Active<T, M>> { lift_slice(value.items()) }
}

link! { lifted, Raise, NoRaise;
    LiftedValue [R, V: Lift<M>] R, V => V::Lifted: |value, _| -> Done<V::Lifted> { Done(value.lift()) }
    SameReference ['a, R, V: ?Sized] R, &'a V => &'a V: |value, _| -> Done<&'a V> { Done(value) }
}

link! { coerced, Coerce, NoCoerce;
    SameItems ['a, R, V: Items + ?Sized] R, &'a V => &'a [V::Item]:
        |value, _| -> Done<&'a [V::Item]> { Done(value.items()) }
    SameBehind ['a, 'b, R, V: Compound] R, &'a &'b V => &'b V: |value, _| -> Done<&'b V> { Done(*value) }
    SameSome ['a, R, V: Compound] R, Option<&'a V> => Option<&'a V>: |value, _| -> Done<Option<&'a V>> { Done(value) }
}

link! { converted, Convert, NoConvert;
    LoweredValue [R, V: Lift<M>] R, V => V::Plain:
        |value, callee| -> LoweredArgument<R, V::Plain> { LoweredArgument(value.lower(callee), PhantomData) }
    LiftedTarget ['a, 'b, R, V: Lift<M, Lifted: 'a>] R, &'a V => &'b V::Lifted:
        |value, _| -> Held<'a, V::Lifted, V::Lifted> { Held::Copied(value.lift()) }
    LiftedBehind ['a, 'b, 'c, R, V: Lift<M, Lifted: 'a>] R, &'a &'c V => &'b V::Lifted:
        |value, _| -> Held<'a, V::Lifted, V::Lifted> { Held::Copied(V::lift(value)) }
    LoweredTarget ['a, 'b, R, V: Lift<M, Plain: 'a>] R, &'a V => &'b V::Plain:
        |value, callee| -> LoweredRef<R, Held<'a, V::Plain, V::Plain>> {
            LoweredRef(Held::Copied(value.lower(callee)), PhantomData)
        }
    LiftedItems ['a, 'b, R, T: Lift<M, Lifted: 'a> + 'a, V: Items<Item = T> + ?Sized] R, &'a V => &'b [T::Lifted]:
        |value, _| -> HeldSlice<'a, T::Lifted> { lift_slice(value.items()) }
    LiftedOption ['a, 'b, R, T: Real] R, Option<&'a [T]> => Option<&'b [Active<T, M>]>:
        |value, _| -> HeldOption<'a, Active<T, M>> { HeldOption(value.map(lift_slice)) }
    LiftedSome ['a, 'b, R, V: Lift<M, Lifted: 'b>] R, Option<&'a V> => Option<&'b V::Lifted>:
        |value, _| -> HeldCopy<V::Lifted> { HeldCopy(value.map(V::lift)) }
    /// For the methods that `num_traits` gives a number, which take references where its own do not.
    ReadNumber ['a, R, T: Real, V: Lift<M, Lifted = Active<T, M>>] R, &'a V => Active<T, M>:
        |value, _| -> Done<Active<T, M>> { Done(value.lift()) }
    LoweredItems ['a, 'b, R, T: Lift<M, Plain: 'a> + 'a, V: Items<Item = T> + ?Sized] R, &'a V => &'b [T::Plain]:
        |value, callee| -> LoweredRef<R, HeldSlice<'a, T::Plain>> {
            LoweredRef(lower_slice(value.items(), callee), PhantomData)
        }
}

macro_rules! needs_no_refusal {
    ($([$($generics:tt)*] $type:ty;)*) => {$(
        impl<$($generics)*> $type {
            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn or_refuse(self) -> Self {
                self
            }
        }
    )*};
}

needs_no_refusal! {
    [Route, T] LoweredArgument<Route, T>; [Route, T] LoweredRef<Route, T>; [T] HeldOption<'_, T>; [T] HeldCopy<T>;
    [M, Route, A] Pass<M, Route, A, A, ()>;
}

macro_rules! needs_no_holder {
    ($([$($generics:tt)*] $type:ty;)*) => {$(
        impl<$($generics)*> $type {
            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn hold(self, _: &mut Option<()>) -> Self {
                self
            }
        }
    )*};
}

needs_no_holder! {
    [T] Done<T>; [Route, T] LoweredArgument<Route, T>; [M, Route, A, V] Pass<M, Route, A, V, ()>;
}

pub mod fallbacks {
    use super::Pass;
    pub use super::{NoCoerce, NoConvert, NoPromote, NoRaise};

    pub trait NoKeep<M, Route, A, V> {
        fn keep<Next>(self) -> Pass<M, Route, A, V, Next>;
    }

    impl<M, Route, A, V> NoKeep<M, Route, A, V> for Pass<M, Route, A, V, ()> {
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn keep<Next>(self) -> Pass<M, Route, A, V, Next> {
            super::pass(super::slot(), self.callee, self.value)
        }
    }

    /// Ends a chain in code that must build whatever its types are.
    pub trait Inconvertible<A> {
        fn or_refuse(self) -> super::Done<A>;
    }

    impl<M: super::Mode, Route, A, V> Inconvertible<A> for Pass<M, Route, A, V, ()> {
        fn or_refuse(self) -> super::Done<A> {
            crate::support::refuse::<M, _>(self.callee)
        }
    }

    pub trait AsItIs<V> {
        fn lend(self) -> V;
    }

    impl<M, Route, A, V> AsItIs<V> for Pass<M, Route, A, V, ()> {
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn lend(self) -> V {
            self.value
        }
    }
}
