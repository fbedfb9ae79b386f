//! The CUDA device. Nothing else names cudarc.
//!
//! Every call returns once its work on the GPU has finished. So a failure is reported by the call that
//! caused it, and its results can be read on any stream.

mod buffers;
mod cache;
mod driver;
mod function;
mod memory;
mod nvrtc;
mod printer;
mod program;
mod spelling;
#[cfg(test)]
mod tests;

use std::fmt;
use std::sync::Arc;

pub use buffers::CudaBorrow;
use cache::Cache;
pub use cache::CudaKernel;
pub use cudarc;
use cudarc::driver::sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT;
use cudarc::driver::sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY;
use cudarc::driver::{CudaContext, CudaStream, DriverError};
use driver::failed;
use memory::{Aliases, CudaMemory};
use nvrtc::Nvrtc;

use crate::backend::{Backend, Source};
use crate::base::Error;
use crate::ir::Program;
use crate::lower::Concurrency;

/// An NVIDIA GPU, with the stream that its work goes to.
///
/// Kernels are compiled when a plan is, and kept for the device's life. Clones share them.
///
/// ```
/// match sparse_jacobian::Cuda::new(0) {
///     Ok(cuda) => println!("running on {cuda:?}"),
///     Err(error) => println!("{error}"), // says what to install
/// }
/// ```
#[derive(Clone)]
pub struct Cuda {
    stream: Arc<CudaStream>,
    cache: Arc<Cache>,
    aliases: Aliases,
    /// How many blocks of threads share the chains of fused kernels.
    blocks: usize,
}

impl Cuda {
    /// The GPU with this number, on the default stream of its primary context.
    ///
    /// # Errors
    /// [`Error::Device`] if the driver, the GPU or NVRTC is missing.
    pub fn new(ordinal: usize) -> Result<Self, Error> {
        driver::release()?;
        // cudarc would wrap a larger number around, to a GPU that may exist.
        let context = CudaContext::new(ordinal.min(i32::MAX as usize)).map_err(failed("opening the GPU"))?;
        Self::from_stream(context.default_stream())
    }

    /// The GPU of a stream of your own, to which all work will go.
    ///
    /// # Errors
    /// [`Error::Device`] if the driver is too old or NVRTC is missing.
    pub fn from_stream(stream: Arc<CudaStream>) -> Result<Self, Error> {
        let (major, minor) = stream.context().compute_capability().map_err(failed("opening the GPU"))?;
        let nvrtc = Nvrtc::open(driver::release()?, 10 * major + minor)?;
        let aliases = Aliases::new(stream.context()).map_err(failed("opening the GPU"))?;
        let processors = stream.context().attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
        // While one block waits at a barrier, the other can run.
        let blocks = 2 * processors.map_err(failed("opening the GPU"))? as usize;
        Ok(Self { stream, cache: Arc::new(Cache::new(nvrtc)), aliases, blocks })
    }

    /// Gives each stage of a plan a launch of its own. The results are the same.
    ///
    /// By default the stages of a large plan run tile by tile in one launch, which takes less memory. Time both.
    #[must_use]
    pub fn unfused(self) -> Self {
        Self { blocks: 0, ..self }
    }

    /// The stream, for buffers and work of your own.
    pub fn stream(&self) -> &Arc<CudaStream> {
        &self.stream
    }

    /// Every kernel that this device and its clones have compiled, in no particular order.
    pub fn cached_kernels(&self) -> Vec<CudaKernel> {
        self.cache.all()
    }

    fn finish<T>(&self, started: Result<T, DriverError>) -> Result<T, DriverError> {
        started.and_then(|outcome| self.stream.synchronize().map(|()| outcome))
    }
}

impl fmt::Debug for Cuda {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Cuda").field(&self.stream.context().ordinal()).finish()
    }
}

impl Backend for Cuda {
    type Memory = CudaMemory;
    type Loaded = program::CudaProgram;

    fn concurrency(&self) -> Concurrency {
        Concurrency::Blocks(self.blocks)
    }

    fn is_same(&self, other: &Self) -> bool {
        self.stream.context() == other.stream.context()
    }

    fn allocate(&self, bytes: usize) -> Result<Self::Memory, Error> {
        // The driver refuses an empty allocation.
        let bytes = bytes.max(1);
        self.finish(self.stream.alloc_zeros(bytes)).map(CudaMemory::from).map_err(|error| match error {
            DriverError(CUDA_ERROR_OUT_OF_MEMORY) => Error::OutOfMemory { bytes },
            error => failed("allocating memory")(error),
        })
    }

    fn write(&self, memory: &mut Self::Memory, offset: usize, bytes: &[u8]) -> Result<(), Error> {
        if bytes.is_empty() {
            return Ok(());
        }
        memory.wait_for_readers().map_err(failed("waiting for a buffer"))?;
        let mut target = memory.bytes.try_slice_mut(offset..offset + bytes.len()).ok_or_else(outside)?;
        self.finish(self.stream.memcpy_htod(bytes, &mut target)).map_err(failed("copying to the GPU"))
    }

    fn read(&self, memory: &Self::Memory, offset: usize, bytes: &mut [u8]) -> Result<(), Error> {
        if bytes.is_empty() {
            return Ok(());
        }
        let source = memory.bytes.try_slice(offset..offset + bytes.len()).ok_or_else(outside)?;
        self.finish(self.stream.memcpy_dtoh(&source, bytes)).map_err(failed("copying from the GPU"))
    }

    fn load(&self, program: Program) -> Result<Self::Loaded, Error> {
        program::CudaProgram::new(self, program)
    }

    fn run(
        &self,
        program: &mut Self::Loaded,
        inputs: &[Source<'_, Self>],
        outputs: &mut [&mut Self::Memory],
    ) -> Result<(), Error> {
        program.run(self, inputs, outputs)
    }

    fn source(program: &Self::Loaded) -> String {
        program.to_string()
    }
}

fn outside() -> Error {
    Error::Internal { message: "a copy reaches outside its buffer".into() }
}
