//! What generated code calls. None of it is part of the public interface.
//!
//! The macro sees no types, so every choice that depends on one is made here, by method lookup: an
//! inherent method whose bounds hold wins over a trait's method of the same name. A chain such as
//! `value(v).keep().raise()` tries one rule at each link, and [`Done`] carries the first result
//! past the rest. A type that is not yet inferred takes the first rule, so each chain starts with
//! the rule that leaves plain Rust as it is.

#![allow(missing_docs, clippy::should_implement_trait, clippy::wrong_self_convention)]

mod argument;
mod condition;
mod effect;
mod field;
mod fork;
mod freeze;
mod gate;
mod leaves;
mod lift;
mod operator;
mod types;
mod value;

pub use argument::{MayBeConstant, Slot, ToPlain, ToTwin, Varying, fit, pass, slot};
pub use condition::{Condition, Watch};
pub use effect::{Deferred, Guarded, Place, Scope, Target, failing};
pub use field::Field;
pub use fork::{Fork, Yield};
pub use gate::Gate;
pub use freeze::freeze;
pub use leaves::{Leaves, Walk};
pub use lift::{Lift, Operand};
pub(crate) use lift::lift_slice_into;
pub use operator::{compare, negate, op};
pub use types::{Has, Id, Pick, Twin, TwinOf};
pub use value::{Peel, Same, cast, receiver, value};

pub use crate::number::{Active, ActiveComplex, Callee, Mode, Real};
pub use crate::plan::{Inputs, Model, Outputs, Scratch, bound, failed};
pub use crate::{__generic_twin as generic_twin, __no_twin as no_twin, __with_twin as with_twin};

/// The last rule of each chain. Twins import them all.
pub mod fallbacks {
    pub use super::argument::fallbacks::*;
    pub use super::effect::fallbacks::*;
    pub use super::fork::fallbacks::*;
    pub use super::gate::fallbacks::*;
    pub use super::operator::fallbacks::*;
    pub use super::types::fallbacks::*;
    pub use super::value::fallbacks::*;
}

/// The result of a chain whose rule has been found.
pub struct Done<T>(T);

macro_rules! links {
    ($($link:ident)*; $($end:ident)*) => {
        impl<T> Done<T> {
            $(#[inline(always)]
            pub fn $link(self) -> Self {
                self
            })*

            $(#[inline(always)]
            pub fn $end(self) -> T {
                self.0
            })*
        }
    };
}

links!(lifted coerced converted; raise lend);

// An item that has a twin exports one of these under its own name. A `use` of that name brings it
// along, through any path or alias, and shadows the `no_twin` that a caller has put in scope.

/// Picks the last of its groups.
#[doc(hidden)]
#[macro_export]
macro_rules! __no_twin {
    ($prefix:tt $twin:tt $generic:tt [$($plain:tt)*]) => { $($plain)* };
}

/// Picks the group for an item with a twin.
#[doc(hidden)]
#[macro_export]
macro_rules! __with_twin {
    ($prefix:tt [$($twin:tt)*] $generic:tt $plain:tt) => { $($twin)* };
}

/// Picks the group for a generic type with a twin.
#[doc(hidden)]
#[macro_export]
macro_rules! __generic_twin {
    ($prefix:tt $twin:tt [$($generic:tt)*] $plain:tt) => { $($generic)* };
}
