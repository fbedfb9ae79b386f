//! Ipopt's C interface, `IpStdCInterface.h`, loaded at run time so that nothing is needed to build.

use std::error::Error;
use std::ffi::{c_char, c_int, c_void};
use std::path::Path;

use libloading::Library;

use crate::nlp::OptimizeError;

// Ipopt's `Bool` is an `int` before 3.14 and a `bool` since. Reading the low byte, and writing 0 or 1 as an
// `int`, is right for both.
pub(super) type BoolIn = u8;
pub(super) type BoolOut = c_int;

/// Ipopt's problem, or our data for the callbacks.
pub(super) type Opaque = *mut c_void;
pub(super) type Readable = *const f64;
pub(super) type Writable = *mut f64;
pub(super) type Indices = *mut c_int;

type ObjectiveCall = unsafe extern "C" fn(c_int, Readable, BoolIn, Writable, Opaque) -> BoolOut;
type ConstraintsCall = unsafe extern "C" fn(c_int, Readable, BoolIn, c_int, Writable, Opaque) -> BoolOut;
type JacobianCall = unsafe extern "C" fn(
    c_int,
    Readable,
    BoolIn,
    c_int,
    c_int,
    Indices,
    Indices,
    Writable,
    Opaque,
) -> BoolOut;
#[rustfmt::skip]
type HessianCall =
    unsafe extern "C" fn(c_int, Readable, BoolIn, f64, c_int, Readable, BoolIn, c_int, Indices, Indices, Writable, Opaque) -> BoolOut;
type IterateCall =
    unsafe extern "C" fn(c_int, c_int, f64, f64, f64, f64, f64, f64, f64, f64, c_int, Opaque) -> BoolOut;
#[rustfmt::skip]
type CreateCall = unsafe extern "C" fn(
    c_int, Readable, Readable, c_int, Readable, Readable, c_int, c_int, c_int,
    ObjectiveCall, ConstraintsCall, ObjectiveCall, JacobianCall, HessianCall,
) -> Opaque;
type OptionCall<T> = unsafe extern "C" fn(Opaque, *const c_char, T) -> BoolIn;

/// The functions of a library that stays loaded.
#[derive(Clone, Debug)]
pub(in crate::nlp::solve) struct Ipopt {
    pub(super) create: CreateCall,
    pub(super) free: unsafe extern "C" fn(Opaque),
    pub(super) set_integer: OptionCall<c_int>,
    pub(super) set_number: OptionCall<f64>,
    pub(super) set_text: OptionCall<*const c_char>,
    pub(super) set_watcher: unsafe extern "C" fn(Opaque, IterateCall) -> BoolIn,
    pub(super) run: unsafe extern "C" fn(
        Opaque,
        Writable,
        Writable,
        Writable,
        Writable,
        Writable,
        Writable,
        Opaque,
    ) -> c_int,
}

/// The newest first.
const SYSTEM_NAMES: &[&str] = if cfg!(windows) {
    &["ipopt-3.dll", "libipopt-3.dll", "ipopt.dll"]
} else if cfg!(target_os = "macos") {
    &["libipopt.3.dylib", "/opt/homebrew/lib/libipopt.3.dylib", "libipopt.dylib"]
} else {
    &["libipopt.so.3", "libipopt.so.1", "libipopt.so"]
};

impl Ipopt {
    pub(in crate::nlp::solve) fn find() -> Result<Self, OptimizeError> {
        match std::env::var_os("IPOPT_LIBRARY").filter(|path| !path.is_empty()) {
            // SAFETY: whoever sets the variable says that the file is Ipopt, as with the loader's own variables.
            Some(path) => unsafe { Self::open(path.as_ref()) },
            // SAFETY: these names are Ipopt's, and its packages keep the default types.
            None => unsafe { Self::first_of(SYSTEM_NAMES) },
        }
    }

    /// # Safety
    /// As for [`Optimizer::ipopt_at`](crate::nlp::Optimizer::ipopt_at).
    pub(in crate::nlp::solve) unsafe fn open(path: &Path) -> Result<Self, OptimizeError> {
        // SAFETY: the caller has promised the same.
        unsafe { Self::first_of(&[path]) }
    }

    unsafe fn first_of(paths: &[impl AsRef<Path>]) -> Result<Self, OptimizeError> {
        let mut causes = Vec::new();
        for path in paths {
            // SAFETY: the caller has promised that it is Ipopt.
            match unsafe { Self::bind(path.as_ref()) } {
                Ok(ipopt) => return Ok(ipopt),
                Err(error) => causes.push(error.source().unwrap_or(&error).to_string()),
            }
        }
        let message = format!(
            "Ipopt could not be loaded ({}); install it with `apt install coinor-libipopt-dev`, \
             `brew install ipopt` or `conda install -c conda-forge ipopt`, and if it is not on the system's path, \
             set IPOPT_LIBRARY to its library file; or use the feature `pounce`, which needs nothing installed",
            causes.join("; ")
        );
        Err(OptimizeError::Solver { message })
    }

    unsafe fn bind(path: &Path) -> Result<Self, libloading::Error> {
        // SAFETY: the signatures are those of the header, and the library is never closed once they are kept.
        unsafe {
            let library = Library::new(path)?;
            let ipopt = Self {
                create: *library.get("CreateIpoptProblem")?,
                free: *library.get("FreeIpoptProblem")?,
                set_integer: *library.get("AddIpoptIntOption")?,
                set_number: *library.get("AddIpoptNumOption")?,
                set_text: *library.get("AddIpoptStrOption")?,
                set_watcher: *library.get("SetIntermediateCallback")?,
                run: *library.get("IpoptSolve")?,
            };
            std::mem::forget(library);
            Ok(ipopt)
        }
    }
}
