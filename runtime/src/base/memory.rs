//! Allocations that fail with an error where `Vec`'s would abort. Large ones ask for huge pages.

use crate::base::Error;

/// A buffer of so many bytes is sure to hold a whole huge page.
const HUGE: usize = 4 << 20;

/// The error for an allocation of this many `T`.
pub(crate) fn out_of_memory<T>(count: usize) -> Error {
    Error::OutOfMemory { bytes: count.saturating_mul(size_of::<T>()) }
}

/// [`Vec::reserve`]. Where memory is too short for doubling, it grows by an eighth.
#[inline]
pub(crate) fn reserve<T>(items: &mut Vec<T>, more: usize) -> Result<(), Error> {
    if items.capacity() - items.len() >= more {
        return Ok(());
    }
    reserve_exact(items, more.max(items.len()).max(4))
        .or_else(|_| reserve_exact(items, more.max(items.len() / 8)))
}

/// [`Vec::reserve_exact`].
pub(crate) fn reserve_exact<T>(items: &mut Vec<T>, more: usize) -> Result<(), Error> {
    items.try_reserve_exact(more).map_err(|_| out_of_memory::<T>(items.len().saturating_add(more)))?;
    prefer_huge_pages(items);
    Ok(())
}

/// Tells Linux that a large buffer is worth huge pages. Else page faults can take a third of a plan's set-up.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub(crate) fn prefer_huge_pages<T>(buffer: &Vec<T>) {
    #[cfg(target_os = "linux")]
    if let bytes @ HUGE.. = buffer.capacity() * size_of::<T>() {
        // The advice covers whole pages, so that the allocator's mapping stays in one piece and can still be resized.
        // SAFETY: neither call reads or writes memory, and the advice changes only how pages are backed.
        unsafe {
            let skipped = buffer.as_ptr().addr() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
            let start = buffer.as_ptr().wrapping_byte_sub(skipped).cast_mut().cast();
            libc::madvise(start, skipped + bytes, libc::MADV_HUGEPAGE);
        }
    }
}

/// Readies the allocator for work that will take about so many bytes at once, in buffers too small for huge pages.
///
/// glibc maps such buffers one by one and faults each page anew, until it has seen a larger one freed. From then on it
/// takes them from its heap and reuses that, and the second round asks for huge pages there. No page is touched, so with
/// another allocator this costs only the calls.
pub(crate) fn expect_many_buffers(bytes: usize) {
    /// glibc adapts only to buffers below 32 MiB, and shrinks its heap once twice that size is free.
    const LARGEST: usize = 30 << 20;
    let block = |bytes: usize| std::hint::black_box(with_capacity::<u8>(bytes));
    if cfg!(all(target_os = "linux", target_env = "gnu")) && bytes >= HUGE {
        let size = bytes.min(LARGEST);
        drop(block(size));
        drop([block(size - size / 16), block((bytes - size).min(size - size / 16))]);
    }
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

/// Fails unless this much memory could be allocated now. It is called before work that allocates in many places.
pub(crate) fn check_memory(bytes: usize) -> Result<(), Error> {
    let mut room = Vec::<u8>::new();
    room.try_reserve_exact(bytes).map_err(|_| out_of_memory::<u8>(bytes))?;
    drop(std::hint::black_box(room));
    Ok(())
}
