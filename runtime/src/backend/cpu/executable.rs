//! A program that is ready to run, and the threads that share its kernels.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::Cpu;
use super::interpreter::Buffers;
use super::lanes::CpuFloat;
use super::launch::{CpuLaunch, Workspace};
use super::native::{CodeBuffer, MappedCode};
use super::sharing::once_for_each_shape;
use crate::base::Error;
use crate::ir::Program;

/// A kernel of fewer rows takes dozens of runs to repay its assembly, so a program that runs once interprets it.
const FEWEST_ROWS: usize = 32;

pub struct TypedProgram<T> {
    program: Program,
    launches: Vec<Arc<CpuLaunch<T>>>,
    buffers: Buffers<T>,
    code: MappedCode,
    /// A workspace for each thread.
    workspaces: Vec<Workspace<T>>,
}

impl<T: CpuFloat> TypedProgram<T> {
    pub(super) fn new(program: Program, cpu: Cpu) -> Result<Self, Error> {
        program.verify()?;
        let mut text = CodeBuffer::default();
        let launches = once_for_each_shape(&program.kernels, |kernel| {
            let is_native = !cpu.interprets && (!program.runs_once || kernel.rows.count() >= FEWEST_ROWS);
            CpuLaunch::new(kernel, &program.routines, is_native.then_some(&mut text))
        })?;
        let threads = match launches.iter().map(|launch| launch.threads()).max() {
            None | Some(0 | 1) => 1,
            Some(useful) => useful.min(cpu.threads.unwrap_or_else(rayon::current_num_threads)),
        };
        let workspaces =
            (0..threads).map(|_| Workspace::new(&program, &launches)).collect::<Result<_, _>>()?;
        let unset = |lengths: &[usize]| vec![std::ptr::null_mut(); lengths.len()];
        let buffers = Buffers { inputs: unset(&program.inputs), outputs: unset(&program.outputs) };
        Ok(Self { program, launches, buffers, code: text.finish()?, workspaces })
    }

    pub(super) fn program(&self) -> &Program {
        &self.program
    }

    pub(super) fn run(
        &mut self,
        inputs: &mut dyn Iterator<Item = &[u8]>,
        outputs: &mut dyn Iterator<Item = &mut [u8]>,
    ) -> Result<(), Error> {
        let checked = |bytes: Option<*mut [u8]>, length: usize| {
            let bytes = bytes.filter(|bytes| {
                bytes.len() / size_of::<T>() >= length && (length == 0 || bytes.cast::<T>().is_aligned())
            });
            bytes
                .map(<*mut [u8]>::cast)
                .ok_or_else(|| Error::Internal { message: "a buffer does not fit its program".into() })
        };
        for (place, &length) in self.buffers.inputs.iter_mut().zip(&self.program.inputs) {
            *place = checked(inputs.next().map(|bytes| std::ptr::from_ref(bytes).cast_mut()), length)?;
        }
        for (place, &length) in self.buffers.outputs.iter_mut().zip(&self.program.outputs) {
            *place = checked(outputs.next().map(std::ptr::from_mut), length)?;
        }
        if self.workspaces.len() > 1 {
            // Entering the pool once keeps its threads awake from one kernel to the next.
            rayon::scope(|_| self.run_kernels())
        } else {
            self.run_kernels()
        }
    }

    fn run_kernels(&mut self) -> Result<(), Error> {
        for (kernel @ (number, _), launch) in self.program.kernels.iter().enumerate().zip(&self.launches) {
            let _span = tracing::trace_span!("kernel", number).entered();
            let next = AtomicUsize::new(0);
            let work = |workspace: &mut Workspace<T>| {
                workspace.callers[number].failure = None;
                launch.work(kernel, &self.buffers, &self.code, workspace, || {
                    next.fetch_add(1, Ordering::Relaxed)
                });
            };
            let threads = launch.threads().clamp(1, self.workspaces.len());
            match &mut self.workspaces[..threads] {
                [only] => work(only),
                several => several.par_iter_mut().for_each(work),
            }
            let failure =
                self.workspaces[..threads].iter_mut().find_map(|own| own.callers[number].failure.take());
            failure.map_or(Ok(()), Err)?;
        }
        Ok(())
    }
}
