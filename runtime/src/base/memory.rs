//! Allocations that fail with an error where `Vec`'s would abort.

use crate::base::Error;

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

/// Fails unless this much memory could be had now. It stands before work that allocates in many places.
pub(crate) fn check_memory(bytes: usize) -> Result<(), Error> {
    with_capacity::<u8>(bytes).map(|room| drop(std::hint::black_box(room)))
}
