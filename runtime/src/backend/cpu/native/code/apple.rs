//! Executable memory on Apple silicon. It is mapped with `MAP_JIT`, and each thread can either write it or run it.

use std::ffi::c_void;
use std::io;
use std::ops::Deref;

use libc::{MAP_ANON, MAP_FAILED, MAP_JIT, MAP_PRIVATE, PROT_EXEC, PROT_READ, PROT_WRITE};

unsafe extern "C" {
    fn sys_icache_invalidate(start: *mut c_void, bytes: usize);
}

pub(super) struct ExecutablePages {
    start: *mut c_void,
    bytes: usize,
}

// SAFETY: it owns the pages, and they never change.
unsafe impl Send for ExecutablePages {}
// SAFETY: likewise.
unsafe impl Sync for ExecutablePages {}

pub(super) fn map(code: &[u8]) -> io::Result<ExecutablePages> {
    let (rights, kind) = (PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANON | MAP_JIT);
    // SAFETY: the mapping is new and as long as the code. This thread runs no such code while it may write.
    unsafe {
        let start = libc::mmap(std::ptr::null_mut(), code.len(), rights, kind, -1, 0);
        if start == MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        libc::pthread_jit_write_protect_np(0);
        start.cast::<u8>().copy_from_nonoverlapping(code.as_ptr(), code.len());
        libc::pthread_jit_write_protect_np(1);
        sys_icache_invalidate(start, code.len());
        Ok(ExecutablePages { start, bytes: code.len() })
    }
}

impl Deref for ExecutablePages {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the pages stay mapped and readable until this is dropped.
        unsafe { std::slice::from_raw_parts(self.start.cast(), self.bytes) }
    }
}

impl Drop for ExecutablePages {
    fn drop(&mut self) {
        // SAFETY: nothing refers to the pages any more.
        unsafe { libc::munmap(self.start, self.bytes) };
    }
}
