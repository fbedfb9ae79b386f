//! A program on the device: its compiled kernels, its tables, and its launches.

use std::ffi::c_void;
use std::fmt;
use std::ptr::{from_ref, null_mut};
use std::sync::Arc;

use cudarc::driver::sys::CUdeviceptr;
use cudarc::driver::{DevicePtr, DevicePtrMut, DriverError, result};
use rustc_hash::FxHashMap;

use super::driver::failed;
use super::function::{MOST_ARGUMENTS, MOST_BUFFERS, Printed};
use super::printer::{print, print_fused};
use super::spelling::prelude;
use super::{Cuda, CudaKernel, CudaMemory};
use crate::backend::{Backend, Source};
use crate::base::Error;
use crate::base::limits::{CUDA_BLOCKS, CUDA_BUFFERS};
use crate::ir::{Buffer, Phase, Program, Rows, TILE};

const WARP: usize = 32;

const _: () = assert!(CUDA_BUFFERS.most == MOST_BUFFERS);

pub struct CudaProgram {
    kernels: Vec<CudaKernel>,
    launches: Vec<CudaLaunch>,
    tables: CudaMemory,
    /// The bytes that the inputs and the outputs must have.
    inputs: Vec<usize>,
    outputs: Vec<usize>,
    /// The device's copy of each input that has come from the host.
    staged: Vec<Option<CudaMemory>>,
    /// Where the inputs and then the outputs lie in this run.
    addresses: Vec<CUdeviceptr>,
}

struct CudaLaunch {
    kernel: usize,
    blocks: u32,
    threads: u32,
    /// Its buffer arguments, as indices into the program's addresses.
    buffers: Vec<usize>,
    layout: Vec<i64>,
}

impl CudaProgram {
    pub fn new(cuda: &Cuda, program: Program) -> Result<Self, Error> {
        program.verify()?;
        let Program { precision, ref inputs, ref outputs, ref kernels, .. } = program;
        let (mut tables, mut codes, mut launches) = (Vec::new(), Vec::new(), Vec::new());
        let mut numbers = FxHashMap::default();
        for phase in program.phases() {
            let (blocks, threads) = match phase {
                Phase::Kernel(number) => grid(&kernels[number].rows),
                Phase::Fused(fusion) => (fusion.chains.len(), TILE),
            };
            if blocks * threads == 0 {
                continue;
            }
            CUDA_BLOCKS.check(blocks)?;
            let parts = match phase {
                Phase::Kernel(number) => print(&kernels[number], precision, &mut tables),
                Phase::Fused(fusion) => vec![print_fused(kernels, fusion, precision, &mut tables)],
            };
            for Printed { source, reads, writes, layout } in parts {
                CUDA_BUFFERS.check(reads.len() + writes.len())?;
                let kernel = *numbers.entry(Arc::<str>::from(source)).or_insert_with_key(|code| {
                    codes.push(code.clone());
                    codes.len() - 1
                });
                let buffers = reads.into_iter().chain(writes).map(|buffer| match buffer {
                    Buffer::Input(k) => k,
                    Buffer::Output(k) => inputs.len() + k,
                });
                let (blocks, threads) = (blocks as u32, threads as u32);
                launches.push(CudaLaunch { kernel, blocks, threads, buffers: buffers.collect(), layout });
            }
        }
        let mut memory = cuda.allocate(size_of_val(&tables[..]))?;
        cuda.write(&mut memory, 0, bytemuck::cast_slice(&tables))?;
        let bytes = |lengths: &[usize]| lengths.iter().map(|length| length * precision.bytes()).collect();
        Ok(Self {
            kernels: cuda.cache.get(cuda.stream.context(), precision, &codes)?,
            launches,
            tables: memory,
            inputs: bytes(inputs),
            outputs: bytes(outputs),
            staged: inputs.iter().map(|_| None).collect(),
            addresses: vec![0; inputs.len() + outputs.len()],
        })
    }

    pub fn run(
        &mut self,
        cuda: &Cuda,
        inputs: &[Source<'_, Cuda>],
        outputs: &mut [&mut CudaMemory],
    ) -> Result<(), Error> {
        self.locate(cuda, inputs, outputs)?;
        // Even after a failure, nothing may still be running once the buffers are given back.
        let launched = self.launch(cuda).map_err(failed("launching a kernel"));
        launched.and(cuda.stream.synchronize().map_err(failed("running kernels")))
    }

    /// Finds the addresses, and waits for the user's reads of the outputs. The user need not wait for this run, since
    /// it ends before the borrows do.
    fn locate(
        &mut self,
        cuda: &Cuda,
        inputs: &[Source<'_, Cuda>],
        outputs: &mut [&mut CudaMemory],
    ) -> Result<(), Error> {
        let misfit = || Error::Internal { message: "a program was run on buffers that do not fit it".into() };
        let check = |memory: &CudaMemory, end: usize| match memory.bytes.context() == cuda.stream.context() {
            true if end <= memory.bytes.len() => Ok(()),
            true => Err(misfit()),
            false => Err(Error::DeviceMismatch),
        };
        if (inputs.len(), outputs.len()) != (self.inputs.len(), self.outputs.len()) {
            return Err(misfit());
        }
        for (k, (input, &bytes)) in inputs.iter().zip(&self.inputs).enumerate() {
            let (memory, offset) = match *input {
                Source::Device(memory, offset) => (memory, offset),
                Source::Host(host) => {
                    let staged = match &mut self.staged[k] {
                        Some(staged) => staged,
                        empty => empty.insert(cuda.allocate(bytes)?),
                    };
                    cuda.write(staged, 0, host.get(..bytes).ok_or_else(misfit)?)?;
                    (&*staged, 0)
                }
            };
            check(memory, offset + bytes)?;
            self.addresses[k] = memory.bytes.device_ptr(&cuda.stream).0 + offset as CUdeviceptr;
        }
        for (k, (output, &bytes)) in outputs.iter_mut().zip(&self.outputs).enumerate() {
            check(output, bytes)?;
            output.wait_for_readers().map_err(failed("waiting for a buffer"))?;
            self.addresses[inputs.len() + k] = output.bytes.device_ptr_mut(&cuda.stream).0;
        }
        Ok(())
    }

    /// Launches the kernels. It bypasses cudarc's launch builder, which allocates.
    fn launch(&self, cuda: &Cuda) -> Result<(), DriverError> {
        fn pointer<T: ?Sized>(argument: &T) -> *mut c_void {
            from_ref(argument).cast_mut().cast()
        }
        cuda.stream.context().bind_to_thread()?;
        let tables = self.tables.bytes.device_ptr(&cuda.stream).0;
        let mut arguments = [null_mut(); MOST_ARGUMENTS];
        for CudaLaunch { kernel, blocks, threads, buffers, layout } in &self.launches {
            let layout = pointer(&layout[..]);
            let given =
                buffers.iter().map(|&k| pointer(&self.addresses[k])).chain([pointer(&tables), layout]);
            arguments.iter_mut().zip(given).for_each(|(slot, argument)| *slot = argument);
            let (function, stream) = (self.kernels[*kernel].function.cu_function(), cuda.stream.cu_stream());
            // SAFETY: the printer made the signature and these arguments together. The program was
            // verified to stay within its buffers, and `locate` has checked their lengths.
            unsafe {
                result::launch_kernel(function, (*blocks, 1, 1), (*threads, 1, 1), 0, stream, &mut arguments)
            }?;
        }
        Ok(())
    }
}

/// The blocks, and the threads in each.
fn grid(rows: &Rows) -> (usize, usize) {
    let spread = |threads: usize| (threads.div_ceil(TILE), threads.min(TILE));
    let (blocks, threads) = match rows {
        Rows::Count(count) => spread(*count),
        Rows::Tiles(_) => (rows.runs().count(), rows.runs().map(|tile| tile.len()).max().unwrap_or(0)),
        Rows::Segments(_) => spread(rows.runs().count()),
    };
    (blocks, threads.next_multiple_of(WARP))
}

/// The prelude, and each different kernel once.
impl fmt::Display for CudaProgram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(first) = self.kernels.first() else { return Ok(()) };
        f.write_str(&prelude(first.precision))?;
        for (number, kernel) in self.kernels.iter().enumerate() {
            let launches = self.launches.iter().filter(|launch| launch.kernel == number).count();
            write!(f, "\n// Kernel {number}: {}, launches: {launches}\n{}", kernel.resources(), kernel.code)?;
        }
        Ok(())
    }
}
