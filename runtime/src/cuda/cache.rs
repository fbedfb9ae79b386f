//! The kernels that a device has compiled, by their source.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cudarc::driver::{CudaContext, CudaFunction};
use cudarc::nvrtc::Ptx;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::driver::failed;
use super::nvrtc::{Cubin, Nvrtc};
use super::printer::ENTRY;
use super::spelling::prelude;
use crate::Error;
use crate::kernel::Precision;

/// A kernel that a [`Cuda`](crate::Cuda) device has compiled. It prints as its source.
#[derive(Clone, Debug)]
pub struct CudaKernel {
    pub(super) function: CudaFunction,
    pub(super) precision: Precision,
    /// Without the prelude.
    pub(super) code: Arc<str>,
    registers: usize,
    spilled_bytes: usize,
}

impl CudaKernel {
    /// The CUDA C++ that NVRTC was given.
    pub fn source(&self) -> String {
        whole(self.precision, &self.code)
    }

    /// The registers that each thread uses.
    pub fn registers(&self) -> usize {
        self.registers
    }

    /// The bytes that each thread stores to memory for want of registers.
    pub fn spilled_bytes(&self) -> usize {
        self.spilled_bytes
    }

    pub(super) fn resources(&self) -> String {
        format!("{} registers, {} bytes spilled", self.registers, self.spilled_bytes)
    }
}

impl fmt::Display for CudaKernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "// {}\n{}", self.resources(), self.source())
    }
}

fn whole(precision: Precision, code: &str) -> String {
    format!("{}\n{code}", prelude(precision))
}

type Known = FxHashMap<(Precision, Arc<str>), CudaKernel>;

pub struct Cache {
    nvrtc: Nvrtc,
    known: Mutex<Known>,
}

impl Cache {
    pub fn new(nvrtc: Nvrtc) -> Self {
        Self { nvrtc, known: Mutex::default() }
    }

    /// The kernel for each of `codes`. New ones are compiled side by side, with no lock held.
    pub fn get(
        &self,
        context: &Arc<CudaContext>,
        precision: Precision,
        codes: &[Arc<str>],
    ) -> Result<Vec<CudaKernel>, Error> {
        let key = |code: &Arc<str>| (precision, code.clone());
        let new: Vec<_> = codes.iter().filter(|code| !self.known().contains_key(&key(code))).collect();
        let cubins: Result<Vec<_>, _> =
            new.par_iter().map(|code| self.nvrtc.compile(&whole(precision, code))).collect();
        for (code, Cubin { image, registers, spilled_bytes }) in new.into_iter().zip(cubins?) {
            let function = context
                .load_module(Ptx::from_binary(image))
                .and_then(|module| module.load_function(ENTRY))
                .map_err(failed("loading a kernel"))?;
            let kernel = CudaKernel { function, precision, code: code.clone(), registers, spilled_bytes };
            self.known().insert(key(code), kernel);
        }
        let known = self.known();
        Ok(codes.iter().map(|code| known[&key(code)].clone()).collect())
    }

    pub fn all(&self) -> Vec<CudaKernel> {
        self.known().values().cloned().collect()
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
