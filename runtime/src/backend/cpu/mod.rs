//! The host as a device: kernels run over blocks of rows, as machine code or in an interpreter.
//!
//! `steps` turns a kernel into a graph of steps. `native` compiles those to machine code; `bytecode` and `interpreter`
//! are the fallback, with the operations in `lanes` and `math`. `launch` cuts a kernel into shares for threads, `worker`
//! runs those, and `executable` runs a whole program.

mod block;
mod bytecode;
mod calls;
mod executable;
mod interpreter;
mod lanes;
mod launch;
mod math;
mod moves;
#[cfg_attr(
    not(any(
        target_arch = "x86_64",
        all(target_arch = "aarch64", any(target_os = "linux", target_os = "macos"))
    )),
    path = "no_native.rs"
)]
mod native;
mod sharing;
mod steps;
mod sums;
#[cfg(test)]
mod tests;
mod worker;

use std::fmt::Write;

use crate::backend::{Backend, DeviceSlice, Source};
use crate::base::{Error, memory};
use crate::ir::{Precision, Program};
use crate::lower::Concurrency;
use executable::TypedProgram;

/// The processor that the program runs on, as a [`Device`](crate::Device).
///
/// On x86-64 with AVX2, and on AArch64 under Linux and macOS, it turns kernels into machine code, and elsewhere it interprets them. Large ones are
/// shared among the threads of the current `rayon` pool. Results have the same bits for any number of threads.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cpu {
    threads: Option<usize>,
    interprets: bool,
}

impl Cpu {
    /// Uses at most this many threads, where the default is all of the pool's. With 0 or 1 it uses only the caller's.
    pub fn with_threads(threads: usize) -> Self {
        Self { threads: Some(threads.max(1)), ..Self::default() }
    }

    /// Interprets every kernel, for a system that forbids code made at run time. The results are the same.
    ///
    /// On x86-64, macOS kills an application with the hardened runtime that runs such code, unless it has the
    /// entitlement `com.apple.security.cs.allow-unsigned-executable-memory`.
    #[must_use]
    pub fn interpreted(self) -> Self {
        Self { interprets: true, ..self }
    }
}

/// Bytes that start at a cache line.
pub struct CpuMemory {
    words: Vec<u64>,
    bytes: std::ops::Range<usize>,
}

impl CpuMemory {
    fn new(bytes: usize) -> Result<Self, Error> {
        const LINE: usize = 64;
        let words = bytemuck::try_zeroed_vec::<u64>(bytes.saturating_add(LINE).div_ceil(8))
            .map_err(|()| Error::OutOfMemory { bytes })?;
        memory::prefer_huge_pages(&words);
        let start = words.as_ptr().addr().wrapping_neg() % LINE;
        Ok(Self { words, bytes: start..start + bytes })
    }

    fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[self.bytes.clone()]
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[self.bytes.clone()]
    }
}

/// A program in either precision.
pub enum CpuProgram {
    Single(TypedProgram<f32>),
    Double(TypedProgram<f64>),
}

impl Backend for Cpu {
    const COALESCES: bool = false;
    const RUNS_CALLS: bool = true;

    type Memory = CpuMemory;
    type Loaded = CpuProgram;

    fn concurrency(&self) -> Concurrency {
        Concurrency::Threads(self.threads)
    }

    fn is_same(&self, _: &Self) -> bool {
        true
    }

    fn allocate(&self, bytes: usize) -> Result<CpuMemory, Error> {
        CpuMemory::new(bytes)
    }

    fn write(&self, memory: &mut CpuMemory, offset: usize, bytes: &[u8]) -> Result<(), Error> {
        memory.bytes_mut()[offset..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    fn read(&self, memory: &CpuMemory, offset: usize, bytes: &mut [u8]) -> Result<(), Error> {
        bytes.copy_from_slice(&memory.bytes()[offset..][..bytes.len()]);
        Ok(())
    }

    fn load(&self, program: Program) -> Result<CpuProgram, Error> {
        Ok(match program.precision {
            Precision::Single => CpuProgram::Single(TypedProgram::new(program, *self)?),
            Precision::Double => CpuProgram::Double(TypedProgram::new(program, *self)?),
        })
    }

    fn run(
        &self,
        program: &mut CpuProgram,
        inputs: &[Source<'_, Self>],
        outputs: &mut [&mut CpuMemory],
    ) -> Result<(), Error> {
        let mut inputs = inputs.iter().map(|input| match *input {
            Source::Host(bytes) => bytes,
            Source::Device(memory, offset) => &memory.bytes()[offset..],
        });
        let mut outputs = outputs.iter_mut().map(|memory| memory.bytes_mut());
        match program {
            CpuProgram::Single(program) => program.run(&mut inputs, &mut outputs),
            CpuProgram::Double(program) => program.run(&mut inputs, &mut outputs),
        }
    }

    fn source(program: &CpuProgram) -> String {
        let program = match program {
            CpuProgram::Single(loaded) => loaded.program(),
            CpuProgram::Double(loaded) => loaded.program(),
        };
        program.kernels.iter().enumerate().fold(String::new(), |mut text, (number, kernel)| {
            _ = writeln!(text, "kernel {number}: {kernel}");
            text
        })
    }
}

impl<'a, T: bytemuck::Pod> DeviceSlice<'a, T, Cpu> {
    /// The elements, which on the host need no copy.
    pub fn as_slice(&self) -> &'a [T] {
        bytemuck::cast_slice(&self.memory.bytes()[self.offset..][..self.len() * size_of::<T>()])
    }
}
