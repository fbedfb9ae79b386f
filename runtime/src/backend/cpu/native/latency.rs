//! List scheduling: puts other work between a step and the steps that wait for its result.
//!
//! A processor looks only some dozens of instructions ahead. In the order that needs the fewest registers, those are
//! mostly one chain.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::instruction::VectorOp::*;
use super::select::Opcode;
use crate::backend::cpu::steps::Steps;

/// No step moves further forward than this, since its result takes a register from then on.
const FARTHEST: usize = 300;

/// About how many cycles pass until the result is there. It counts one step to a cycle, as more would cause spills.
fn latency(opcode: Opcode) -> usize {
    match opcode {
        Opcode::Compute(Sqrt) => 20,
        Opcode::Compute(Div) | Opcode::Load(_) | Opcode::Lookup(_) => 12,
        Opcode::Compute(Add | Sub | Mul | MulAdd | RoundTiesEven | Floor | Ceil | Trunc | Narrow) => 4,
        _ => 1,
    }
}

/// The steps of `order`, rearranged. Each time it takes the first whose arguments are ready.
pub(super) fn hidden(steps: &Steps<Opcode>, order: &[usize]) -> Vec<usize> {
    let places: FxHashMap<usize, usize> = order.iter().copied().zip(0..).collect();
    let (mut readers, mut missing) = (vec![Vec::new(); order.len()], vec![0; order.len()]);
    for (place, &step) in order.iter().enumerate() {
        for &maker in steps.makers_for(step).filter_map(|maker| places.get(&maker)) {
            readers[maker].push(place);
            missing[place] += 1;
        }
    }
    // A step whose makers have been taken waits until its time, and is then ready.
    let mut ready: BinaryHeap<_> =
        (0..order.len()).filter(|&place| missing[place] == 0).map(Reverse).collect();
    let (mut waiting, mut times) = (BinaryHeap::<Reverse<(usize, usize)>>::new(), vec![0; order.len()]);
    let (mut taken, mut is_taken, mut oldest, mut now) = (Vec::new(), vec![false; order.len()], 0, 0);
    while taken.len() < order.len() {
        while let Some(&Reverse((_, place))) = waiting.peek().filter(|Reverse((time, _))| *time <= now) {
            waiting.pop();
            ready.push(Reverse(place));
        }
        if let Some(&Reverse(place)) = ready.peek().filter(|Reverse(place)| *place < oldest + FARTHEST) {
            ready.pop();
            taken.push(order[place]);
            is_taken[place] = true;
            oldest += is_taken[oldest..].iter().take_while(|&&is_taken| is_taken).count();
            for &reader in &readers[place] {
                times[reader] = times[reader].max(now + latency(steps.steps[order[place]].action));
                missing[reader] -= 1;
                waiting.extend((missing[reader] == 0).then_some(Reverse((times[reader], reader))));
            }
        }
        now += 1;
    }
    taken
}
