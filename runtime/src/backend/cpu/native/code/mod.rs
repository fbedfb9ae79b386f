//! Collects a program's machine code, and makes it executable in the way that the system asks for.

use std::io;

use rustc_hash::FxHashMap;

use crate::base::Error;

/// The code of a program while it is being written.
#[derive(Default)]
pub(in crate::backend::cpu) struct CodeBuffer {
    bytes: Vec<u8>,
    starts: FxHashMap<Vec<u8>, usize>,
}

/// The code of a program, mapped as executable memory.
pub(in crate::backend::cpu) struct MappedCode(Option<pages::ExecutablePages>);

impl CodeBuffer {
    /// Appends these bytes, unless the same are there already, and returns where they start.
    pub(super) fn add(&mut self, bytes: Vec<u8>) -> usize {
        *self.starts.entry(bytes).or_insert_with_key(|bytes| {
            self.bytes.resize(self.bytes.len().next_multiple_of(64), 0);
            self.bytes.extend(bytes);
            self.bytes.len() - bytes.len()
        })
    }

    pub(in crate::backend::cpu) fn finish(self) -> Result<MappedCode, Error> {
        let pages = (!self.bytes.is_empty()).then(|| pages::map(&self.bytes)).transpose();
        pages.map(MappedCode).map_err(|reason| Error::NoExecutableMemory { reason: reason.to_string() })
    }
}

impl MappedCode {
    pub(super) fn at(&self, offset: usize) -> *const u8 {
        self.0.as_deref().unwrap_or_default()[offset..].as_ptr()
    }

    /// Each thread calls this before it runs any of the code, which another thread may have written.
    pub(in crate::backend::cpu) fn enter(&self) {
        #[cfg(target_arch = "aarch64")]
        // SAFETY: it only discards the instructions that the processor has fetched ahead.
        unsafe {
            std::arch::asm!("isb", options(nostack, preserves_flags));
        }
    }
}

/// Whether to make machine code. On AArch64 a system that refuses it gets the interpreter, and a warning.
pub(super) fn is_allowed() -> bool {
    static IS_GRANTED: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
        let warn =
            |reason: &io::Error| tracing::warn!(%reason, "no executable memory, so kernels are interpreted");
        // Apple may grant a single region, and each plan needs its own.
        pages::map(&[0; 4]).and_then(|first| Ok((first, pages::map(&[0; 4])?))).inspect_err(warn).is_ok()
    });
    cfg!(target_arch = "x86_64") || *IS_GRANTED
}

#[cfg_attr(all(target_os = "macos", target_arch = "aarch64"), path = "apple.rs")]
mod pages;
