//! The kernels that a device has compiled, by their source.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cudarc::driver::{CudaContext, CudaFunction, DriverError};
use cudarc::nvrtc::Ptx;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::driver::failed;
use super::function::ENTRY;
use super::nvrtc::Nvrtc;
use super::spelling::prelude;
use crate::base::Error;
use crate::ir::Precision;

/// A kernel that a [`Cuda`](crate::Cuda) device has compiled. It prints as its source.
#[derive(Clone, Debug)]
pub struct CudaKernel {
    pub(super) function: CudaFunction,
    pub(super) precision: Precision,
    /// The source, without the prelude.
    pub(super) code: Arc<str>,
    registers: usize,
    spilled_bytes: usize,
}

impl CudaKernel {
    /// Loads a cubin. The counts of registers and spills come from the driver, since NVRTC's log lacks them on a hit of
    /// its disk cache.
    fn load(
        context: &Arc<CudaContext>,
        cubin: Vec<u8>,
        precision: Precision,
        code: &Arc<str>,
    ) -> Result<Self, DriverError> {
        let function = context.load_module(Ptx::from_binary(cubin))?.load_function(ENTRY)?;
        let (registers, spilled_bytes) =
            (function.num_regs()? as usize, function.local_size_bytes()? as usize);
        Ok(Self { function, precision, code: code.clone(), registers, spilled_bytes })
    }

    /// The CUDA C++ that NVRTC was given.
    pub fn source(&self) -> String {
        whole(self.precision, &self.code)
    }

    /// The registers that each thread uses.
    pub fn registers(&self) -> usize {
        self.registers
    }

    /// The bytes of local memory that each thread uses: for want of registers, or as the stack of a math function.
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

type KernelMap = FxHashMap<(Precision, Arc<str>), CudaKernel>;

pub struct Cache {
    nvrtc: Nvrtc,
    known: Mutex<KernelMap>,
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
        for (code, cubin) in new.into_iter().zip(cubins?) {
            let kernel =
                CudaKernel::load(context, cubin, precision, code).map_err(failed("loading a kernel"))?;
            self.known().insert(key(code), kernel);
        }
        let known = self.known();
        Ok(codes.iter().map(|code| known[&key(code)].clone()).collect())
    }

    pub fn all(&self) -> Vec<CudaKernel> {
        self.known().values().cloned().collect()
    }

    fn known(&self) -> MutexGuard<'_, KernelMap> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
