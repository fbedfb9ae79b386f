//! Finds the CUDA driver, and turns its failures into errors.

use std::ffi::c_int;

use cudarc::driver::DriverError;
use cudarc::driver::sys::CUresult;
use libloading::Library;

use crate::base::Error;

/// The oldest major release of CUDA that is supported.
pub const OLDEST: c_int = 12;

const INSTALL: &str = "install an NVIDIA driver of release 525 or later";

/// The newest major release of CUDA that the driver can run.
///
/// cudarc panics on a missing library or symbol, so this comes before any call to it.
pub fn release() -> Result<c_int, Error> {
    let name = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
    let missing = |_| failure(format!("the CUDA driver ({name}) was not found; {INSTALL}, or use `Cpu`"));
    let mut version = 0;
    // SAFETY: the name is the driver's, and the signature is that of cuda.h.
    unsafe {
        let library = Library::new(name).map_err(missing)?;
        let ask = library.get::<unsafe extern "C" fn(*mut c_int) -> c_int>("cuDriverGetVersion");
        ask.map_err(missing)?(&mut version);
        // cudarc is about to open it again.
        std::mem::forget(library);
    }
    match version / 1000 {
        major @ OLDEST.. => Ok(major),
        major => Err(failure(format!("the driver runs CUDA {major} at most; {INSTALL}"))),
    }
}

pub fn failure(message: String) -> Error {
    Error::Device { message }
}

/// The error for a driver call that failed while `doing` something.
pub fn failed(doing: &'static str) -> impl Fn(DriverError) -> Error + Copy {
    use CUresult::*;
    move |DriverError(code)| {
        let remedy = match code {
            CUDA_ERROR_NO_DEVICE | CUDA_ERROR_INVALID_DEVICE => {
                "there is no such GPU; see what `nvidia-smi` and CUDA_VISIBLE_DEVICES list, or use `Cpu`"
            }
            CUDA_ERROR_STUB_LIBRARY | CUDA_ERROR_SYSTEM_DRIVER_MISMATCH => INSTALL,
            CUDA_ERROR_OUT_OF_MEMORY => "free some memory on the GPU",
            CUDA_ERROR_ILLEGAL_ADDRESS | CUDA_ERROR_MISALIGNED_ADDRESS | CUDA_ERROR_LAUNCH_FAILED => {
                "a kernel has faulted, and this process cannot use the GPU again; \
                 run it under `compute-sanitizer` to see which"
            }
            _ => "check the GPU with `nvidia-smi`, and try again",
        };
        failure(format!("CUDA failed with {code:?} while {doing}; {remedy}"))
    }
}
