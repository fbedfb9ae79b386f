//! NVIDIA's run-time compiler.
//!
//! It is bound here because cudarc panics where it is missing, picks a release that the driver may not
//! run, and yields only PTX, which a driver older than the compiler rejects.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr::{null, null_mut};

use libloading::Library;

use super::driver::{OLDEST, failure};
use crate::base::Error;

type Handle = *mut c_void;
type Strings = *const *const c_char;

/// A pair of calls that give the size of an output, and then the output.
type OutputCalls =
    (unsafe extern "C" fn(Handle, *mut usize) -> c_int, unsafe extern "C" fn(Handle, *mut u8) -> c_int);

/// The compiler, set up for one kind of GPU.
pub struct Nvrtc {
    create: unsafe extern "C" fn(*mut Handle, *const c_char, *const c_char, c_int, Strings, Strings) -> c_int,
    compile: unsafe extern "C" fn(Handle, c_int, Strings) -> c_int,
    destroy: unsafe extern "C" fn(*mut Handle) -> c_int,
    log: OutputCalls,
    cubin: OutputCalls,
    target: CString,
}

impl Nvrtc {
    /// The newest NVRTC that a driver for CUDA `release` can run and that knows `sm_{architecture}`.
    pub fn open(release: c_int, architecture: c_int) -> Result<Self, Error> {
        let name = |major| match cfg!(windows) {
            true => format!("nvrtc64_{major}0_0.dll"),
            false => format!("libnvrtc.so.{major}"),
        };
        let names: Vec<_> = (OLDEST..=release).rev().map(name).collect();
        names.iter().find_map(|name| Self::bind(name, architecture)).ok_or_else(|| {
            failure(format!(
                "no NVRTC for this driver and an sm_{architecture} GPU was found (tried {}); install the CUDA \
                 toolkit or the wheel `nvidia-cuda-nvrtc` (`nvidia-cuda-nvrtc-cu12` for CUDA 12), and add \
                 the library's folder to {}",
                names.join(", "),
                if cfg!(windows) { "PATH" } else { "LD_LIBRARY_PATH" },
            ))
        })
    }

    fn bind(name: &str, architecture: c_int) -> Option<Self> {
        type Query = unsafe extern "C" fn(*mut c_int) -> c_int;
        // SAFETY: the name is NVRTC's, and the signatures are those of nvrtc.h. The list has the length
        // that was asked for, and the library is never closed once its functions are kept.
        unsafe {
            let library = Library::new(name).ok()?;
            let mut count = 0;
            library.get::<Query>("nvrtcGetNumSupportedArchs").ok()?(&mut count);
            let mut supported = vec![0; count.try_into().ok()?];
            library.get::<Query>("nvrtcGetSupportedArchs").ok()?(supported.as_mut_ptr());
            if !supported.contains(&architecture) {
                return None;
            }
            let nvrtc = Self {
                create: *library.get("nvrtcCreateProgram").ok()?,
                compile: *library.get("nvrtcCompileProgram").ok()?,
                destroy: *library.get("nvrtcDestroyProgram").ok()?,
                log: (*library.get("nvrtcGetProgramLogSize").ok()?, *library.get("nvrtcGetProgramLog").ok()?),
                cubin: (*library.get("nvrtcGetCUBINSize").ok()?, *library.get("nvrtcGetCUBIN").ok()?),
                target: CString::new(format!("--gpu-architecture=sm_{architecture}")).ok()?,
            };
            std::mem::forget(library);
            Some(nvrtc)
        }
    }

    /// The machine code, as a cubin.
    pub fn compile(&self, source: &str) -> Result<Vec<u8>, Error> {
        let source = CString::new(source).expect("the printer writes no NUL");
        // Without fused products, `+ - * /` round as they do in Rust.
        let options = [self.target.as_c_str(), c"--fmad=false"].map(CStr::as_ptr);
        let mut program = null_mut();
        // SAFETY: the strings outlive the calls, each output gets the size that NVRTC states for it, and
        // the program is used only between its creation and its destruction.
        let (status, log, image) = unsafe {
            match (self.create)(&mut program, source.as_ptr(), c"kernel.cu".as_ptr(), 0, null(), null()) {
                0 => {
                    let status = (self.compile)(program, options.len() as c_int, options.as_ptr());
                    let [log, image] = [self.log, self.cubin].map(|(measure, fetch)| {
                        let mut size = 0;
                        measure(program, &mut size);
                        let mut bytes = vec![0; size];
                        if size > 0 && fetch(program, bytes.as_mut_ptr()) == 0 { bytes } else { Vec::new() }
                    });
                    (self.destroy)(&mut program);
                    (status, log, image)
                }
                status => (status, Vec::new(), Vec::new()),
            }
        };
        let log = String::from_utf8_lossy(&log);
        if status != 0 || image.is_empty() {
            return Err(failure(format!(
                "NVRTC failed with code {status}; check that its `nvrtc-builtins` library lies beside it, \
                 and else report this as a bug in sparse-jacobian. It said:\n{}",
                log.trim_end_matches(['\0', '\n']),
            )));
        }
        Ok(image)
    }
}
