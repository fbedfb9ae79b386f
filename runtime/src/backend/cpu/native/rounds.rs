//! Divides a kernel's instructions into loops, with calls between them.

use super::select::Opcode;
use crate::backend::cpu::steps::Steps;
use crate::ir::TILE;

/// A longer loop would not stay in the processor's cache of decoded instructions, and is split.
const LONGEST_LOOP: usize = 1000;
/// The number of rows in a block of a kernel that is split, so that what passes between its loops stays in the cache.
pub(super) const SHORT_BLOCK: usize = 16;

/// The steps of one loop, and the calls that follow it.
pub(super) struct Round {
    pub(super) steps: Vec<usize>,
    pub(super) calls: Vec<usize>,
}

impl Round {
    /// The same steps in loops of equal length that are not too long.
    fn split(mut self) -> Vec<Self> {
        let len = self.steps.len().div_ceil(self.steps.len().div_ceil(LONGEST_LOOP).max(1));
        let mut loops = Vec::new();
        while self.steps.len() > len {
            loops.push(Self { steps: self.steps.drain(..len).collect(), calls: Vec::new() });
        }
        loops.into_iter().chain([self]).collect()
    }
}

/// The rounds, and the most rows in a block. Each step is in the loop that first needs it, and calls that do not need
/// each other follow one loop.
pub(super) fn divide(steps: &Steps<Opcode>) -> (Vec<Round>, usize) {
    let (mut depths, mut calls) = (Vec::<usize>::new(), Vec::<Vec<usize>>::new());
    let (mut sums, mut goals) = (Vec::new(), Vec::new());
    for (number, step) in steps.steps.iter().enumerate() {
        let mut depth = steps.makers_for(number).map(|maker| depths[maker]).max().unwrap_or(0);
        match step.action {
            Opcode::Function(_) | Opcode::Routine(_) => {
                calls.resize_with(calls.len().max(depth + 1), Vec::new);
                calls[depth].push(number);
                depth += 1;
            }
            Opcode::Sum(_) => sums.push(number),
            Opcode::Store(_) | Opcode::NoteNan => goals.push(number),
            Opcode::Compute(_) | Opcode::Load(_) | Opcode::Lookup(_) => {}
        }
        depths.push(depth);
    }
    let mut done = vec![false; depths.len()];
    let mut round = |goals: &[usize], calls: Vec<usize>| {
        let arguments = calls.iter().flat_map(|&call| steps.makers_for(call));
        let own = steps.order(goals.iter().copied().chain(arguments), &mut done);
        calls.iter().for_each(|&call| done[call] = true);
        Round { steps: own, calls }
    };
    let mut rounds: Vec<Round> = calls.into_iter().map(|calls| round(&[], calls)).collect();
    rounds.push(round(&goals, sums));
    let block = if rounds.iter().any(|round| round.steps.len() > LONGEST_LOOP) { SHORT_BLOCK } else { TILE };
    (rounds.into_iter().flat_map(Round::split).collect(), block)
}
