//! A program that is ready to run, and the threads that share its kernels.

use std::iter::from_fn;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::Cpu;
use super::block::Buffers;
use super::lanes::CpuFloat;
use super::launch::{CpuLaunch, FEWEST_ROWS};
use super::native::{CodeBuffer, MappedCode};
use super::sharing::once_for_each_shape;
use super::worker::{Worker, Workspace};
use crate::base::Error;
use crate::ir::{Phase, Program};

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
        let threads = match program.phases().map(|phase| useful_threads(phase, &launches)).max() {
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
            rayon::scope(|_| self.run_phases())
        } else {
            self.run_phases()
        }
    }

    fn run_phases(&mut self) -> Result<(), Error> {
        let Self { program, launches, buffers, code, workspaces } = self;
        for phase in program.phases() {
            let _span = tracing::trace_span!("kernel", number = phase.kernels().start).entered();
            let claimed = AtomicUsize::new(0);
            let next = || claimed.fetch_add(1, Ordering::Relaxed);
            let work = |workspace: &mut Workspace<T>| {
                code.enter();
                workspace.begin(phase.kernels());
                let mut run = |number: usize, share: &Range<usize>| {
                    let (kernel, launch) = (&program.kernels[number], &launches[number]);
                    Worker { number, kernel, launch, buffers, code, workspace }.share(share.clone());
                };
                match phase {
                    Phase::Kernel(number) => {
                        from_fn(|| launches[number].shares.get(next())).for_each(|share| run(number, share));
                    }
                    Phase::Fused(fusion) => from_fn(|| fusion.chains.get(next()))
                        .flatten()
                        .for_each(|portion| run(portion.kernel, &portion.runs)),
                }
            };
            let threads = useful_threads(phase, launches).clamp(1, workspaces.len());
            match &mut workspaces[..threads] {
                [only] => work(only),
                several => several.par_iter_mut().for_each(work),
            }
            let failure = workspaces[..threads].iter_mut().find_map(|own| own.take_failure(phase.kernels()));
            failure.map_or(Ok(()), Err)?;
        }
        Ok(())
    }
}

/// The number of threads that a phase has work for.
fn useful_threads<T>(phase: Phase<'_>, launches: &[Arc<CpuLaunch<T>>]) -> usize {
    match phase {
        Phase::Kernel(number) => launches[number].shares.len() / 2,
        Phase::Fused(fusion) => fusion.chains.len(),
    }
}
