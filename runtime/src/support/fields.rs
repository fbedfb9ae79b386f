//! Walks the parts of a constant or a parameter in the order of their declaration.
//!
//! A marked type and its twin have their numbers in the same order. Everything else in a value is its *layout*:
//! lengths, variants, integers, and the fields of types that have no twin.

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt::{self, Debug, Write};
use std::hash::{Hash, Hasher};
use std::ops::Range;

use num_complex::Complex;

use super::dispatch::types::{discrete_types, tuple_types};
use crate::active::{Active, ActiveComplex, Mode};
use crate::ops::Real;

/// One step from a value to a part of it.
#[derive(Clone, Copy)]
pub enum Selector<'a> {
    Field(&'static str),
    Index(&'a dyn Debug),
}

/// Receives the parts of a value.
pub trait Visitor: Sized {
    /// A float or an active number, in either precision.
    fn number<N: Any>(&mut self, number: &N);

    fn layout(&mut self, _part: impl Hash) {}

    /// A part that cannot be looked into.
    fn opaque(&mut self) {}

    /// Runs `visit` on the part that `selector` leads to.
    fn within(&mut self, _selector: Selector<'_>, visit: impl FnOnce(&mut Self)) {
        visit(self);
    }
}

/// A value whose parts are known.
#[diagnostic::on_unimplemented(
    message = "the numbers in `{Self}` cannot be listed",
    note = "use a number, an array, a `Vec`, a tuple, or a struct marked `#[differentiable]`"
)]
pub trait Fields {
    fn visit<V: Visitor>(&self, visitor: &mut V);

    /// Hands each number that `visit` meets to `each`.
    fn numbers_mut(&mut self, each: &mut dyn FnMut(&mut dyn Any));
}

/// A type marked `#[differentiable]` that has a twin.
pub trait Named: Fields {}

/// A part of any type. It is walked if it has [`Fields`], or else known by its `Debug` text, or else opaque.
pub struct Part<R>(pub R);

impl<T: Fields + ?Sized> Part<&T> {
    pub fn visit(self, visitor: &mut impl Visitor) {
        self.0.visit(visitor);
    }
}

impl<T: Fields + ?Sized> Part<&mut T> {
    pub fn numbers_mut(self, each: &mut dyn FnMut(&mut dyn Any)) {
        self.0.numbers_mut(each);
    }
}

pub mod fallbacks {
    pub use super::{ByText as _, Unlisted as _};
}

pub trait ByText {
    fn visit(self, visitor: &mut impl Visitor);
}

impl<T: Debug + ?Sized> ByText for Part<&T> {
    fn visit(self, visitor: &mut impl Visitor) {
        visitor.layout(DebugText(self.0));
    }
}

pub trait Unlisted {
    fn visit(&self, visitor: &mut impl Visitor);

    fn numbers_mut(&self, _: &mut dyn FnMut(&mut dyn Any)) {}
}

impl<R: std::ops::Deref> Unlisted for Part<R> {
    fn visit(&self, visitor: &mut impl Visitor) {
        // A function or a closure that captures nothing is known by its type.
        if size_of_val(&*self.0) > 0 {
            visitor.opaque();
        }
    }
}

struct DebugText<'a, T: ?Sized>(&'a T);

impl<T: Debug + ?Sized> Hash for DebugText<'_, T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        struct TextHasher<'a, H>(&'a mut H);

        impl<H: Hasher> Write for TextHasher<'_, H> {
            fn write_str(&mut self, text: &str) -> fmt::Result {
                self.0.write(text.as_bytes());
                Ok(())
            }
        }

        _ = write!(TextHasher(hasher), "{:?}", self.0);
    }
}

/// Visits the items of a list, and their count.
pub(crate) fn visit_items<'a, T: Fields + 'a>(
    items: impl ExactSizeIterator<Item = &'a T>,
    visitor: &mut impl Visitor,
) {
    visitor.layout(items.len());
    for (index, item) in items.enumerate() {
        visitor.within(Selector::Index(&index), |visitor| item.visit(visitor));
    }
}

macro_rules! fields {
    ($([$($generics:tt)*] $type:ty: |$this:pat_param, $visitor:pat_param, $each:pat_param| $visit:expr, $change:expr;)*) => {$(
        impl<$($generics)*> Fields for $type {
            fn visit<V: Visitor>(&self, $visitor: &mut V) {
                let $this = self;
                $visit;
            }

            fn numbers_mut(&mut self, $each: &mut dyn FnMut(&mut dyn Any)) {
                let $this = self;
                $change;
            }
        }
    )*};
}

macro_rules! with_members {
    ($([$($generics:tt)*] $type:ty: [$($member:tt)*];)*) => {
        fields! {$(
            [$($generics)*] $type: |_value, _visitor, _each|
                { $(_visitor.within(Selector::Field(stringify!($member)), |visitor| _value.$member.visit(visitor));)* },
                { $(_value.$member.numbers_mut(_each);)* };
        )*}
    };
}

fields! {
    [] f64: |x, visitor, each| visitor.number(x), each(x);
    [] f32: |x, visitor, each| visitor.number(x), each(x);
    [T: Real, M: Mode] Active<T, M>: |x, visitor, each| visitor.number(x), each(x);
    [T: ?Sized] &T: |_reference, visitor, _| visitor.layout(std::ptr::from_ref(*_reference)), {};
    [T: Fields] [T]: |items, visitor, each|
        visit_items(items.iter(), visitor), items.iter_mut().for_each(|item| item.numbers_mut(each));
    [T: Fields, const N: usize] [T; N]: |items, visitor, each| items[..].visit(visitor), items[..].numbers_mut(each);
    [T: Fields] Vec<T>: |items, visitor, each| items[..].visit(visitor), items[..].numbers_mut(each);
    [T: Fields] Option<T>: |option, visitor, each|
        { visitor.layout(option.is_some()); option.iter().for_each(|item| item.visit(visitor)) },
        option.as_mut_slice().numbers_mut(each);
    [K: Debug, T: Fields] BTreeMap<K, T>: |map, visitor, each|
        for (key, item) in map {
            visitor.layout(DebugText(key));
            visitor.within(Selector::Index(key), |visitor| item.visit(visitor));
        },
        map.values_mut().for_each(|item| item.numbers_mut(each));
}

with_members! {
    [T: Fields] Complex<T>: [re im];
    [T: Real, M: Mode] ActiveComplex<T, M>: [re im];
    [T: Fields] Range<T>: [start end];
}

macro_rules! discrete {
    ($($type:ty)*) => { fields! { $([] $type: |_part, visitor, _| visitor.layout(_part), {};)* } };
}

macro_rules! tuple {
    ($($item:ident $index:tt),*) => { with_members! { [$($item: Fields),*] ($($item,)*): [$($index)*]; } };
}

discrete_types!(discrete);
discrete!(String);
tuple_types!(tuple);
