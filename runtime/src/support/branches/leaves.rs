//! Flattens a value into its numbers, so that the results of different arms can be merged.

use std::hash::{DefaultHasher, Hash, Hasher};

use num_complex::Complex;
use smallvec::SmallVec;

use crate::active::{Active, ActiveComplex, Mode};
use crate::ops::Real;
use crate::support::dispatch::types::{discrete_types, tuple_types};
use crate::trace::{Recorded, Recording, current};

/// A value whose parts can be visited in a fixed order.
pub trait Leaves {
    fn walk(&mut self, walk: &mut Walk);
}

#[derive(Clone, Copy)]
enum Leaf {
    Number(Recorded),
    /// A length or a variant, which decides what the later leaves mean.
    Shape(u64),
    /// Anything else, by its hash.
    Other(u64),
}

/// The leaves of one value.
#[derive(Default)]
pub struct Walk {
    leaves: SmallVec<[Leaf; 4]>,
    /// While numbers are written back, the next leaf.
    writing: Option<usize>,
}

impl Walk {
    pub(super) fn of(value: &mut dyn Leaves) -> Self {
        let mut walk = Self::default();
        value.walk(&mut walk);
        walk
    }

    pub(super) fn write_to(&mut self, value: &mut dyn Leaves) {
        self.writing = Some(0);
        value.walk(self);
    }

    /// Returns the leaf to write back, if any.
    fn visit(&mut self, leaf: Leaf) -> Option<Leaf> {
        let Some(next) = &mut self.writing else {
            self.leaves.push(leaf);
            return None;
        };
        *next += 1;
        self.leaves.get(*next - 1).copied()
    }

    /// Returns the number to write back, if any.
    pub(super) fn number(&mut self, number: Recorded) -> Option<Recorded> {
        if let Some(Leaf::Number(new)) = self.visit(Leaf::Number(number)) { Some(new) } else { None }
    }

    pub fn shape(&mut self, shape: usize) {
        self.visit(Leaf::Shape(shape as u64));
    }

    /// No two arms agree on a field that cannot be looked into.
    pub fn field(&mut self, field: Option<&mut impl Leaves>) {
        match field {
            Some(field) => field.walk(self),
            None => _ = self.visit(Leaf::Other(current(Recording::fresh_id))),
        }
    }

    fn other(&mut self, part: impl Hash) {
        let mut hasher = DefaultHasher::new();
        part.hash(&mut hasher);
        self.visit(Leaf::Other(hasher.finish()));
    }

    pub(super) fn has_shape_of(&self, other: &Self) -> bool {
        self.leaves.len() == other.leaves.len()
            && self.leaves.iter().zip(&other.leaves).all(|pair| match pair {
                (Leaf::Shape(a), Leaf::Shape(b)) => a == b,
                (Leaf::Number(_), Leaf::Number(_)) | (Leaf::Other(_), Leaf::Other(_)) => true,
                _ => false,
            })
    }

    /// Whether the two differ in nothing but their numbers.
    pub(super) fn matches(&self, other: &Self) -> bool {
        let differs = |pair| matches!(pair, (&Leaf::Other(a), &Leaf::Other(b)) if a != b);
        self.has_shape_of(other) && !self.leaves.iter().zip(&other.leaves).any(differs)
    }

    /// Replaces each number by what the running arm sees of it.
    pub(super) fn read(mut self) -> Self {
        current(|recording| {
            for leaf in &mut self.leaves {
                if let Leaf::Number(number) = leaf {
                    *number = recording.read(*number);
                }
            }
        });
        self
    }

    /// Combines each number with its counterpart in a value of the same shape.
    pub(super) fn combine(
        &mut self,
        other: &Self,
        by: impl Fn(&mut Recording, Recorded, Recorded) -> Recorded,
    ) {
        current(|recording| {
            for pair in self.leaves.iter_mut().zip(&other.leaves) {
                if let (Leaf::Number(own), &Leaf::Number(other)) = pair {
                    *own = by(recording, *own, other);
                }
            }
        });
    }
}

impl<T: Real, M: Mode> Leaves for Active<T, M> {
    fn walk(&mut self, walk: &mut Walk) {
        let Some(id) = M::id::<T>(&mut self.tangent) else { return };
        let number = Recorded::stamped(self.value.widened(), *id);
        if let Some(new) = walk.number(number) {
            (self.value, *id) = (T::of(new.value), new.id());
        }
    }
}

macro_rules! leaves {
    ($([$($generics:tt)*] $type:ty: |$this:ident, $walk:ident| $body:expr;)*) => {$(
        impl<$($generics)*> Leaves for $type {
            fn walk(&mut self, $walk: &mut Walk) {
                let $this = self;
                $body;
            }
        }
    )*};
}

leaves! {
    [] f64: |x, walk| walk.other(x.to_bits());
    [] f32: |x, walk| walk.other(x.to_bits());
    [T: ?Sized] &T: |reference, walk| walk.other(std::ptr::from_ref(*reference));
    [T: Leaves] Complex<T>: |z, walk| sequence([&mut z.re, &mut z.im].into_iter(), walk);
    [T: Real, M: Mode] ActiveComplex<T, M>: |z, walk| sequence([&mut z.re, &mut z.im].into_iter(), walk);
    [T: Leaves, const N: usize] [T; N]: |array, walk| array.iter_mut().for_each(|item| item.walk(walk));
    [T: Leaves] Vec<T>: |items, walk| sequence(items.iter_mut(), walk);
    [T: Leaves] Option<T>: |option, walk| sequence(option.iter_mut(), walk);
    [T: Leaves, E] Result<T, E>: |result, walk| {
        sequence(result.iter_mut(), walk);
        if result.is_err() {
            walk.field(None::<&mut ()>);
        }
    };
}

fn sequence<'a, T: Leaves + 'a>(items: impl ExactSizeIterator<Item = &'a mut T>, walk: &mut Walk) {
    walk.shape(items.len());
    items.for_each(|item| item.walk(walk));
}

macro_rules! discrete {
    ($($type:ty)*) => { leaves! { $([] $type: |part, walk| walk.other(part);)* } };
}

macro_rules! tuple {
    ($($item:ident $index:tt),*) => {
        leaves! { [$($item: Leaves),*] ($($item,)*): |_tuple, _walk| { $(_tuple.$index.walk(_walk);)* }; }
    };
}

discrete_types!(discrete);
discrete!(String);
tuple_types!(tuple);
