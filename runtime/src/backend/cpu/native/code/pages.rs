//! Executable memory, written first and then made read-only.

use std::io;

pub(super) use memmap2::Mmap as ExecutablePages;

pub(super) fn map(code: &[u8]) -> io::Result<ExecutablePages> {
    let mut pages = memmap2::MmapMut::map_anon(code.len())?;
    pages.copy_from_slice(code);
    let pages = pages.make_exec()?;
    #[cfg(target_arch = "aarch64")]
    publish(&pages);
    Ok(pages)
}

/// Makes the instruction caches agree with what was written, by the sequence that the architecture prescribes.
#[cfg(target_arch = "aarch64")]
fn publish(code: &[u8]) {
    use std::arch::asm;

    // SAFETY: Linux lets programs read the cache type and maintain the caches for their own pages.
    unsafe {
        let cache_type: u64;
        asm!("mrs {}, ctr_el0", out(reg) cache_type, options(nomem, nostack, preserves_flags));
        let lines = |words_log2: u64| code.chunks(4 << (words_log2 & 15)).map(<[u8]>::as_ptr);
        lines(cache_type >> 16)
            .for_each(|line| asm!("dc cvau, {}", in(reg) line, options(nostack, preserves_flags)));
        asm!("dsb ish", options(nostack, preserves_flags));
        lines(cache_type)
            .for_each(|line| asm!("ic ivau, {}", in(reg) line, options(nostack, preserves_flags)));
        asm!("dsb ish", options(nostack, preserves_flags));
    }
}
