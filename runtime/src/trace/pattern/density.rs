//! Refuses a pattern that is far past the limit on entries or the memory, in time and memory that are linear in its graph.
//!
//! Each column draws one bit, bit `k` with the chance `2^-(k + 1)`, and bits flow along the graph as columns do.
//! A row of `n` entries then ends with about `log2(n)` low bits set (Flajolet and Martin's sketch). Rounds with
//! fresh draws narrow that down. The draws are fixed, so a pattern gets the same verdict each time.

use super::graph::Dependency;
use crate::base::limits::ENTRIES;
use crate::base::{Error, memory};
use crate::trace::{DependencyGraph, OpTape, TraceNode};

/// The number of low bits that are set, minus `log2(n)`, has this mean and this standard deviation.
const BIAS: f64 = -0.37;
const DEVIATION: f64 = 1.12;
/// An estimate must be this many deviations past the limit, which leaves a chance below 1e-9 of a wrong refusal.
const SURELY_PAST: f64 = 7.0;
/// What a plan needs for each entry is known only roughly, so against the memory the last round is held to this many.
const LIKELY_PAST: f64 = 2.0;
/// An estimate this many deviations below the limit ends the rounds. The exact count follows, so a mistake costs only
/// time.
const LIKELY_SHORT: f64 = 2.5;
/// After this many rounds, the estimate is uncertain by a factor of two.
const ROUNDS: u32 = 64;

/// So few entries are quickly listed, and then counted exactly.
const FEW_ENTRIES: usize = 1 << 24;
/// About the bytes for each entry at the peak of a dense plan's set-up.
const PREPARED_BYTES: usize = 80;
const COMPILED_BYTES: usize = 32;

/// The bits of the columns in one round.
#[derive(Clone, Copy)]
struct Draw(u32);

impl Draw {
    fn bit(self, column: usize) -> u32 {
        // SplitMix64.
        let word = (u64::from(self.0) << 32 | column as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        1 << word.leading_zeros().min(u32::BITS - 1)
    }
}

/// Fails if the pattern is surely past the limit, or if so many `bytes` for each entry could not be allocated.
///
/// `sketch` gives, for each row, the union of the bits of its columns.
fn check_density(
    (rows, cols): (usize, usize),
    bytes: usize,
    mut sketch: impl FnMut(Draw) -> Result<Vec<u32>, Error>,
) -> Result<(), Error> {
    let in_memory = |entries: usize| memory::check_memory(entries.saturating_mul(bytes));
    let fits =
        |entries: usize| entries <= FEW_ENTRIES || entries <= ENTRIES.most && in_memory(entries).is_ok();
    if rows.saturating_mul(cols) <= FEW_ENTRIES {
        return Ok(());
    }
    let mut totals = memory::filled(0_u16, rows)?;
    for round in 1..=ROUNDS {
        let (mut rows_by_total, rounds) = (vec![0_u32; (round * u32::BITS + 1) as usize], f64::from(round));
        for (total, bits) in totals.iter_mut().zip(sketch(Draw(round))?) {
            *total += bits.trailing_ones() as u16;
            rows_by_total[usize::from(*total)] += u32::from(bits != 0);
        }
        let entries =
            |(&rows, total): (&u32, u32)| f64::from(rows) * (f64::from(total) / rounds - BIAS).exp2();
        let estimate: f64 = rows_by_total.iter().zip(0..).map(entries).sum();
        let shifted = |deviations: f64| (estimate * (deviations * DEVIATION / rounds.sqrt()).exp2()) as usize;
        ENTRIES.check(shifted(-SURELY_PAST))?;
        if fits(shifted(LIKELY_SHORT)) {
            break;
        }
        // No memory would help a pattern that is past the limit, so that verdict is waited for.
        if shifted(LIKELY_SHORT) <= ENTRIES.most || round == ROUNDS {
            in_memory(shifted(if round == ROUNDS { -LIKELY_PAST } else { -SURELY_PAST }))?;
        }
    }
    Ok(())
}

/// The bits of the nodes so far.
struct Bits(Vec<u32>);

impl Bits {
    /// The bits of the constant and the inputs, with capacity for all `nodes`.
    fn new(draw: Draw, inputs: usize, nodes: usize) -> Result<Self, Error> {
        let mut bits = memory::with_capacity(nodes)?;
        bits.extend([0].into_iter().chain((0..inputs).map(|column| draw.bit(column))));
        Ok(Self(bits))
    }

    #[inline]
    fn of(&self, node: TraceNode) -> u32 {
        if node.varies() { self.0[node.index()] } else { 0 }
    }

    fn rows(&self, outputs: &[TraceNode]) -> Result<Vec<u32>, Error> {
        memory::collect(outputs.iter().map(|&output| self.of(output)))
    }
}

impl DependencyGraph {
    pub(super) fn check_density(&self, outputs: &[TraceNode]) -> Result<(), Error> {
        check_density((outputs.len(), self.inputs), PREPARED_BYTES, |draw| {
            let mut bits = Bits::new(draw, self.inputs, self.len())?;
            for index in 1 + self.inputs..self.len() {
                let [a, b] = match self.kind(index) {
                    Dependency::Union(a, b) => [a, b],
                    Dependency::Choice(choice) => self.choices[choice as usize].outcomes.map(|arm| arm.node),
                    Dependency::Leaf | Dependency::Cached(_) => [TraceNode::CONSTANT; 2],
                };
                bits.0.push(bits.of(a) | bits.of(b));
            }
            bits.rows(outputs)
        })
    }
}

impl OpTape {
    /// Fails if the Jacobian of `outputs` surely has too many entries.
    pub(crate) fn check_density(&self, outputs: &[TraceNode]) -> Result<(), Error> {
        check_density((outputs.len(), self.inputs), COMPILED_BYTES, |draw| {
            let mut bits = Bits::new(draw, self.inputs, self.entries.len())?;
            for entry in &self.entries[1 + self.inputs..] {
                let [a, b, c] = entry.active_arguments();
                bits.0.push(bits.of(a) | bits.of(b) | bits.of(c));
            }
            bits.rows(outputs)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether a pattern is refused whose rows all hold the columns from `first` on.
    fn refuses(rows: usize, first: usize, len: usize) -> bool {
        let sketch = |draw: Draw| Ok(vec![(first..first + len).fold(0, |bits, k| bits | draw.bit(k)); rows]);
        check_density((rows, usize::MAX), 0, sketch).is_err()
    }

    /// Equal rows are the worst case, as their errors do not cancel.
    #[test]
    fn the_verdict_is_right_at_the_limit_and_at_four_times_that() {
        for first in (0..6).map(|k| k * 1_000_003) {
            assert!(!refuses(1 << 15, first, 1 << 15), "{first}");
            assert!(refuses(1 << 16, first, 1 << 16), "{first}");
        }
    }
}
