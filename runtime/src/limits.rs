//! The limits that docs/limits.md states, and allocations that fail with an error where `Vec`'s would abort.

use crate::Error;

/// The most that there may be of something.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    pub(crate) most: usize,
    what: &'static str,
    remedy: &'static str,
}

const SPLIT: &str = "split it into smaller ones";

// These three count reals.
pub(crate) const UNKNOWNS: Limit = Limit::new(1 << 27, "unknowns", SPLIT);
pub(crate) const PARAMETERS: Limit =
    Limit::new(1 << 27, "parameters", "take those that never change out of `parameters(..)`");
pub(crate) const OUTPUTS: Limit =
    Limit::new(1 << 27, "outputs", "check `outputs(..)`, or split it into smaller ones");

/// In a Jacobian or a Hessian. A holomorphic function's entry counts as four.
pub(crate) const ENTRIES: Limit = Limit::new(
    1 << 30,
    "entries",
    "make a sum that many outputs read an unknown of its own, \
     or use `jvp`, `vjp` or `hvp`, which need no matrix",
);

/// In one recording of any kind, its unknowns and parameters included.
pub(crate) const OPERATIONS: Limit = Limit::new(
    1 << 28,
    "recorded operations",
    "look for a loop over all pairs of unknowns, or split it into smaller ones",
);

/// In a plan that colors only columns, or only rows.
pub(crate) const COLORS: Limit = Limit::new(
    1 << 16,
    "colors",
    "leave out `Options::scheme` and `Options::colors`, so that both rows and columns get colors",
);

/// In a matrix that is to be colored, or to become a `SparseArray`.
pub(crate) const LINES: Limit = Limit::new(1 << 28, "rows or columns in one matrix", SPLIT);

/// That `Coloring::compress` gives: 2³², or one less where a `usize` has 32 bits.
pub(crate) const PRODUCTS: Limit = Limit::new(
    (u32::MAX as usize).saturating_add(1),
    "numbers in the products",
    "use a scheme that needs fewer colors",
);

/// In the Jacobian of a function of arrays, which is colored by columns.
pub(crate) const ARRAY_COLORS: Limit = Limit::new(
    1 << 16,
    "colors",
    "leave the long rows out of the function, and get them from `gradient` or `vjp`",
);

/// Constants and the terms of sums count too. What is left below 2³¹ is more than one step of `compile` can add.
pub(crate) const COMPILED_NUMBERS: Limit = Limit::new(
    1 << 30,
    "entries and intermediate results in a compiled plan",
    "use `prepare`, or split it into smaller ones",
);

impl Limit {
    /// The error will say "the problem has more than `most` `what`; `remedy`".
    pub(crate) const fn new(most: usize, what: &'static str, remedy: &'static str) -> Self {
        Self { most, what, remedy }
    }

    pub(crate) fn check(self, count: usize) -> Result<(), Error> {
        if count > self.most { Err(self.exceeded()) } else { Ok(()) }
    }

    pub(crate) fn exceeded(self) -> Error {
        Error::TooLarge { what: self.what, limit: self.most, remedy: self.remedy }
    }
}

/// The error for an allocation of this many `T`.
pub(crate) fn out_of_memory<T>(count: usize) -> Error {
    Error::OutOfMemory { bytes: count.saturating_mul(size_of::<T>()) }
}

/// [`Vec::reserve`]. Where memory is too short for doubling, it grows by an eighth.
#[inline]
pub(crate) fn reserve<T>(items: &mut Vec<T>, more: usize) -> Result<(), Error> {
    items.try_reserve(more).or_else(|_| reserve_exact(items, more.max(items.len() / 8)))
}

/// [`Vec::reserve_exact`].
pub(crate) fn reserve_exact<T>(items: &mut Vec<T>, more: usize) -> Result<(), Error> {
    items.try_reserve_exact(more).map_err(|_| out_of_memory::<T>(items.len().saturating_add(more)))
}

/// [`Vec::with_capacity`].
pub(crate) fn with_capacity<T>(capacity: usize) -> Result<Vec<T>, Error> {
    let mut items = Vec::new();
    reserve_exact(&mut items, capacity).map(|()| items)
}

/// `vec![item; len]`.
pub(crate) fn filled<T: Clone>(item: T, len: usize) -> Result<Vec<T>, Error> {
    collect(std::iter::repeat_n(item, len))
}

/// [`Iterator::collect`].
pub(crate) fn collect<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>, Error> {
    let mut collected = with_capacity(items.len())?;
    collected.extend(items);
    Ok(collected)
}

/// How many items to add to a full list of a recording, if that is to grow by `factor` and stay within the limit.
pub(crate) fn growth(len: usize, factor: usize) -> Result<usize, Error> {
    OPERATIONS.check(len + 1)?;
    Ok(len.max(16).saturating_mul(factor - 1).min(OPERATIONS.most - len))
}

/// Fails unless this much memory could be had now. It stands before work that allocates in many places.
pub(crate) fn foresee(bytes: usize) -> Result<(), Error> {
    with_capacity::<u8>(bytes).map(|room| drop(std::hint::black_box(room)))
}
