//! Compiles a kernel's variants, and cuts its rows into shares for threads.

use std::ops::Range;
use std::sync::Arc;

use super::bytecode::Bytecode;
use super::calls::KernelCall;
use super::lanes::CpuFloat;
use super::math::LANES;
use super::native::{CodeBuffer, Native};
use super::steps::Caution;
use super::sums::PlainSums;
use crate::base::Error;
use crate::ir::{Kernel, Routine, Rows, TILE};

/// The bytes that a block's registers should fit in, which leaves part of the L1 cache for the buffers.
const REGISTER_BYTES: usize = 24 << 10;
/// With fewer rows in a block, dispatching its steps takes more time than computing them.
const SHORTEST_BLOCK: usize = 64;
/// The work in a thread's share, in rows times steps. A kernel of only a few shares is not worth waking a thread for.
const SHARE: usize = 1 << 17;
/// The steps that take as long as one operation in a call.
const CALL_COST: usize = 8;

/// A kernel of fewer rows takes dozens of runs to repay its assembly. Its cautious variants, which seldom run, are
/// interpreted, and in a program that runs once all are.
pub(super) const FEWEST_ROWS: usize = 32;

pub(super) struct CpuLaunch<T> {
    /// The kernel with each [`Caution`] that can make a difference, the least first. An interpreted kernel of very few
    /// rows gains nothing by a shortcut, and has only the last.
    pub(super) variants: Vec<KernelVariant<T>>,
    /// The rows in a block. `interpreted` is the most rows that the interpreter gets at once.
    pub(super) block: usize,
    pub(super) interpreted: usize,
    /// The threads' shares: ranges of rows if the kernel has a plain count of them, and else ranges of runs.
    pub(super) shares: Vec<Range<usize>>,
}

pub(super) struct KernelVariant<T> {
    pub(super) bytecode: Bytecode<T>,
    /// The machine code, which serves all blocks but some of less than one vector.
    pub(super) native: Option<Native<T>>,
}

impl<T: CpuFloat> CpuLaunch<T> {
    /// Without `text` for its code, the kernel is interpreted.
    pub(super) fn new(
        kernel: &Kernel,
        routines: &[Arc<dyn Routine>],
        mut text: Option<&mut CodeBuffer>,
    ) -> Result<Self, Error> {
        let is_tiny = text.is_none() && kernel.rows.count() <= LANES;
        let has_code = |caution| match caution {
            Caution::None => PlainSums::of(kernel).is_none(),
            _ => kernel.rows.count() >= FEWEST_ROWS,
        };
        let mut variant = |caution| {
            let text = text.as_mut().filter(|_| has_code(caution));
            let native = text.map(|text| Native::new(kernel, caution, text)).transpose()?.flatten();
            Ok::<_, Error>(KernelVariant { bytecode: Bytecode::new(kernel, caution), native })
        };
        let mut variants = vec![variant(if is_tiny { Caution::StrongZero } else { Caution::None })?];
        if variants[0].native.as_ref().is_some_and(|native| native.may_defer) {
            variants.push(variant(Caution::WholeDomains)?);
        }
        if variants[0].bytecode.may_need_strong_zero {
            variants.push(variant(Caution::StrongZero)?);
        }
        let bytecode = &variants[0].bytecode;
        let fitting =
            (REGISTER_BYTES / (bytecode.registers.max(1) * size_of::<T>())).clamp(SHORTEST_BLOCK, TILE);
        let fitting = fitting.min(kernel.rows.count().max(1)).next_multiple_of(LANES);
        let native_block = variants.iter().filter_map(|variant| Some(variant.native.as_ref()?.block)).min();
        let leftover = match variants.iter().all(|variant| variant.native.is_some()) {
            true => variants[0].native.as_ref().map_or(0, |native| native.fewest).max(LANES),
            false => FEWEST_ROWS.min(kernel.rows.count()).next_multiple_of(LANES),
        };
        let (block, interpreted) = native_block.map_or((fitting, fitting), |block| (block, leftover));
        let called: usize =
            KernelCall::all(kernel).iter().map(|call| CALL_COST * call.routine(routines).cost()).sum();
        // A few rows of costly calls are worth a thread.
        let block = block.min((SHARE / called.max(1)).max(1));
        let rows = (SHARE / (bytecode.steps.len() + called).max(1)).max(1).next_multiple_of(block);
        let (count, starts) = (kernel.rows.count(), kernel.rows.table());
        let cuts: Vec<usize> = match kernel.rows {
            Rows::Count(_) => (0..count).step_by(rows).chain([count]).collect(),
            _ => {
                let runs = starts.len().saturating_sub(1);
                let is_cut = |&run: &usize| {
                    run == 0 || run == runs || starts[run] as usize / rows != starts[run - 1] as usize / rows
                };
                (0..=runs).filter(is_cut).collect()
            }
        };
        Ok(Self {
            variants,
            block,
            interpreted,
            shares: cuts.windows(2).map(|pair| pair[0]..pair[1]).collect(),
        })
    }
}
