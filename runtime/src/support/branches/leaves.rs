//! Flattens a value into its numbers, so that the results of different arms can be merged, and a call can take them.

use std::hash::{DefaultHasher, Hash, Hasher};

use num_complex::Complex;
use smallvec::SmallVec;

use crate::active::{Active, ActiveComplex, Mode};
use crate::ops::Real;
use crate::support::dispatch::types::{discrete_types, tuple_types};
use crate::trace::{Recorded, Recording, current};

/// A value whose parts can be visited in a fixed order.
pub trait Leaves {
    fn walk(&mut self, walk: &mut impl LeafVisitor);
}

/// A visitor of the *leaves* of a value: its numbers, its lengths and variants, and its other parts.
pub trait LeafVisitor: Sized {
    fn number<T: Real, M: Mode>(&mut self, number: &mut Active<T, M>);

    /// A length or a variant, which decides what the later parts mean.
    fn shape(&mut self, shape: usize);

    /// An integer, a plain float or the like.
    fn other(&mut self, part: impl Hash);

    /// A part that cannot be looked into.
    fn opaque(&mut self);

    fn reference<T: ?Sized>(&mut self, _: &T) {
        self.opaque();
    }

    /// A boolean that is on the tape. Returns the one to write back, if any.
    fn test(&mut self, _: Recorded) -> Option<Recorded> {
        self.opaque();
        None
    }

    fn field(&mut self, field: Option<&mut impl Leaves>) {
        match field {
            Some(field) => field.walk(self),
            None => self.opaque(),
        }
    }
}

/// [`Leaves`] for a [`Walk`] alone, which can be a trait object.
pub(super) trait Walked {
    fn walk_with(&mut self, walk: &mut Walk);
}

impl<T: Leaves> Walked for T {
    fn walk_with(&mut self, walk: &mut Walk) {
        self.walk(walk);
    }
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
    pub(super) fn of(value: &mut dyn Walked) -> Self {
        let mut walk = Self::default();
        value.walk_with(&mut walk);
        walk
    }

    pub(super) fn write_to(&mut self, value: &mut dyn Walked) {
        self.writing = Some(0);
        value.walk_with(self);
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

impl LeafVisitor for Walk {
    fn number<T: Real, M: Mode>(&mut self, number: &mut Active<T, M>) {
        let Some(id) = M::id::<T>(&mut number.tangent) else { return };
        if let Some(new) = self.test(Recorded::stamped(number.value.widened(), *id)) {
            (number.value, *id) = (T::of(new.value), new.id());
        }
    }

    fn shape(&mut self, shape: usize) {
        self.visit(Leaf::Shape(shape as u64));
    }

    fn other(&mut self, part: impl Hash) {
        let mut hasher = DefaultHasher::new();
        part.hash(&mut hasher);
        self.visit(Leaf::Other(hasher.finish()));
    }

    /// An opaque part gets a fresh id, so that no two arms agree on it.
    fn opaque(&mut self) {
        self.visit(Leaf::Other(current(Recording::fresh_id)));
    }

    fn reference<T: ?Sized>(&mut self, reference: &T) {
        self.other(std::ptr::from_ref(reference));
    }

    fn test(&mut self, number: Recorded) -> Option<Recorded> {
        if let Some(Leaf::Number(new)) = self.visit(Leaf::Number(number)) { Some(new) } else { None }
    }
}

macro_rules! leaves {
    ($([$($generics:tt)*] $type:ty: |$this:ident, $walk:ident| $body:expr;)*) => {$(
        impl<$($generics)*> Leaves for $type {
            fn walk(&mut self, $walk: &mut impl LeafVisitor) {
                let $this = self;
                _ = $body;
            }
        }
    )*};
}

leaves! {
    [T: Real, M: Mode] Active<T, M>: |number, walk| walk.number(number);
    [] f64: |x, walk| walk.other(x.to_bits());
    [] f32: |x, walk| walk.other(x.to_bits());
    [T: ?Sized] &T: |reference, walk| walk.reference(*reference);
    [T: Leaves] Complex<T>: |z, walk| (z.re.walk(walk), z.im.walk(walk));
    [T: Real, M: Mode] ActiveComplex<T, M>: |z, walk| (z.re.walk(walk), z.im.walk(walk));
    [T: Leaves, const N: usize] [T; N]: |array, walk| array.iter_mut().for_each(|item| item.walk(walk));
    [T: Leaves] Vec<T>: |items, walk| sequence(items.iter_mut(), walk);
    [T: Leaves] Option<T>: |option, walk| sequence(option.iter_mut(), walk);
    [T: Leaves, E] Result<T, E>: |result, walk| {
        sequence(result.iter_mut(), walk);
        if result.is_err() {
            walk.opaque();
        }
    };
}

fn sequence<'a, T: Leaves + 'a>(
    items: impl ExactSizeIterator<Item = &'a mut T>,
    walk: &mut impl LeafVisitor,
) {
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
