//! What generated code calls. None of it is part of the public interface.
//!
//! The macro sees no types, so every choice that depends on one is made here, by method lookup: an
//! inherent method whose bounds hold wins over a trait's method of the same name. A chain such as
//! `value(v).keep().raise()` tries one rule at each link, and [`Done`] carries the first result
//! past the rest. A type that is not yet inferred takes the first rule, so each chain starts with
//! the rule that leaves plain Rust as it is.

#![allow(missing_docs, clippy::should_implement_trait, clippy::wrong_self_convention)]

mod branches;
mod convert;
mod dispatch;
mod fields;
mod frozen;
pub mod libm;
mod operators;
mod stated;
mod verdict;

pub use branches::answer::{Answer, Within};
pub use branches::changes::{Change, Merges, Rewritable, Update};
pub use branches::condition::{Condition, Watch};
pub use branches::effect::{Deferred, Guarded, Looped, Place, Scope, Target, failing};
pub use branches::fork::{Fork, Returns, Yield};
pub use branches::gate::{Gate, Unknown};
pub use branches::iteration::{Recursive, Search};
pub use branches::leaves::{LeafVisitor, Leaves, Walk};
// Only compile errors name `MayBeConstant`, by this path.
pub use convert::argument::{MayBeConstant, Slot, ToPlain, ToTwin, Varying, fit, pass, slot};
pub use convert::field::Field;
#[cfg(any(feature = "nalgebra", feature = "ndarray"))]
pub(crate) use convert::foreign::foreign_twins;
pub use convert::foreign::{Entries, Entry, Terms, Total, blank, holder};
pub use convert::held::joined;
pub(crate) use convert::lift::lift_slice_into;
pub use convert::lift::{Duplicate, Lift, Operand};
pub use convert::value::{Builtin, cast, item, receiver, value};
pub use dispatch::erased::{Call, Dispatch, Lent, NoObject, call_object, cast_or_refuse, once, try_cast};
pub use dispatch::lookup::{Associated, Key, Locate, Peel, TwinsOf, require_same, type_of};
pub use dispatch::remote::{
    Declared, Declares, Extended, Found, Head, HeadOf, Lacking, Method, Missing, Owned, Present, Unless,
    first_key, refuse,
};
pub(crate) use dispatch::types::tuple_types;
pub use dispatch::types::{Has, Id, Twin, TwinOf, Twinned};
pub use dispatch::way::{NoWay, way};
#[cfg(any(feature = "nalgebra", feature = "ndarray"))]
pub(crate) use fields::visit_items;
pub use fields::{Fields, Named, Part, Selector, Visitor};
pub use frozen::freeze;
pub use operators::arithmetic::{Compound, compare, negate, op};
pub use operators::forward::{Operator, Through, ThroughMut, names};
pub(crate) use stated::to_order;
pub use stated::{Stated, Viewed};
pub use verdict::{Checked, checked, verdict};
#[cfg(feature = "nalgebra")]
pub(crate) use {convert::argument::Convert, convert::foreign::Raised, convert::held::Held};

/// The last rule of each chain, which applies where no other does. Twins import them all.
pub(crate) mod defaults {
    pub use super::branches::changes::fallbacks::*;
    pub use super::branches::effect::fallbacks::*;
    pub use super::branches::fork::fallbacks::*;
    pub use super::branches::gate::fallbacks::*;
    pub use super::branches::iteration::fallbacks::*;
    pub use super::convert::argument::fallbacks::*;
    pub use super::convert::foreign::fallbacks::*;
    pub use super::convert::held::fallbacks::*;
    pub use super::convert::value::fallbacks::*;
    pub use super::dispatch::erased::fallbacks::*;
    pub use super::dispatch::lookup::fallbacks::*;
    pub use super::dispatch::pointer::fallbacks::*;
    pub use super::dispatch::remote::fallbacks::*;
    pub use super::dispatch::types::fallbacks::*;
    pub use super::fields::fallbacks::*;
    pub use super::libm::fallbacks::*;
    pub use super::operators::arithmetic::fallbacks::*;
    pub use super::operators::relations::fallbacks::*;
    pub use super::stated::fallbacks::*;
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
