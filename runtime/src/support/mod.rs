//! What generated code calls. None of it is part of the public interface.
//!
//! The macro sees no types, so every choice that depends on one is made here, by method lookup: an
//! inherent method whose bounds hold wins over a trait's method of the same name. A chain such as
//! `value(v).keep().raise()` tries one rule at each link, and [`Done`] carries the first result
//! past the rest. A type that is not yet inferred takes the first rule, so each chain starts with
//! the rule that leaves plain Rust as it is.

#![allow(missing_docs, clippy::should_implement_trait, clippy::wrong_self_convention)]

mod answer;
mod argument;
mod changes;
mod condition;
mod effect;
mod erased;
mod field;
mod foreign;
mod fork;
mod forward;
mod frozen;
mod gate;
mod held;
mod iteration;
mod leaves;
pub mod libm;
mod lift;
mod lookup;
mod operator;
mod pointer;
mod relations;
mod remote;
mod types;
mod value;
mod verdict;
mod way;

pub use answer::{Answer, Within};
// Only compile errors name `MayBeConstant`, by this path.
pub use argument::{MayBeConstant, Slot, ToPlain, ToTwin, Varying, fit, pass, slot};
pub use changes::{Change, Merges, Rewritable, Update};
pub use condition::{Condition, Watch};
pub use effect::{Deferred, Guarded, Looped, Place, Scope, Target, failing};
pub use erased::{Call, Dispatch, Lent, NoObject, call_object, cast_or_refuse, once, try_cast};
pub use field::Field;
#[cfg(any(feature = "nalgebra", feature = "ndarray"))]
pub(crate) use foreign::foreign_twins;
pub use foreign::{Entries, Entry, Terms, Total, blank, holder};
pub use fork::{Fork, Returns, Yield};
pub use forward::{Operator, Through, ThroughMut, names};
pub use frozen::freeze;
pub use gate::{Gate, Unknown};
pub use held::joined;
pub use iteration::{Recursive, Search};
pub use leaves::{Leaves, Walk};
pub(crate) use lift::lift_slice_into;
pub use lift::{Duplicate, Lift, Operand};
pub use lookup::{Associated, Key, Locate, Peel, TwinsOf, require_same, type_of};
pub use operator::{Compound, compare, negate, op};
pub use remote::{
    Declared, Declares, Extended, Found, Head, HeadOf, Lacking, Method, Missing, Owned, Present, Unless,
    first_key, refuse,
};
pub(crate) use types::tuple_types;
pub use types::{Has, Id, Twin, TwinOf, Twinned};
pub use value::{Builtin, cast, item, peek, receiver, unevaluated, value};
pub use verdict::{Checked, checked, verdict};
pub use way::{NoWay, way};
#[cfg(feature = "nalgebra")]
pub(crate) use {argument::Convert, foreign::Raised, held::Held};

/// The last rule of each chain. Twins import them all.
pub(crate) mod defaults {
    pub use super::argument::fallbacks::*;
    pub use super::changes::fallbacks::*;
    pub use super::effect::fallbacks::*;
    pub use super::erased::fallbacks::*;
    pub use super::foreign::fallbacks::*;
    pub use super::fork::fallbacks::*;
    pub use super::gate::fallbacks::*;
    pub use super::held::fallbacks::*;
    pub use super::iteration::fallbacks::*;
    pub use super::libm::fallbacks::*;
    pub use super::lookup::fallbacks::*;
    pub use super::operator::fallbacks::*;
    pub use super::pointer::fallbacks::*;
    pub use super::relations::fallbacks::*;
    pub use super::remote::fallbacks::*;
    pub use super::types::fallbacks::*;
    pub use super::value::fallbacks::*;
}

/// The result of a chain whose rule has been found.
pub struct Done<T>(T);

macro_rules! links {
    ($($link:ident)*; $($end:ident)*) => {
        impl<T> Done<T> {
            $(#[cfg_attr(not(debug_assertions), inline(always))]
            pub fn $link(self) -> Self {
                self
            })*

            $(#[cfg_attr(not(debug_assertions), inline(always))]
            pub fn $end(self) -> T {
                self.0
            })*
        }
    };
}

links!(own promoted lifted coerced converted or_refuse; raise lend);
