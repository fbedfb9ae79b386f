//! Finds the sums whose terms are best computed apart from them.
//!
//! A scatter-add leaves a chain of additions at each target. Where all such chains look much the same,
//! as on a regular grid, they stay ordinary operations. Where they differ, as on a network, each would be
//! a template of its own. Those, and all long ones, become segments of one kernel that sums.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::analysis::{NodeInfo, mix};
use super::partition::Partition;
use crate::ops::Op;
use crate::trace::{EntryKind, OpTape, TraceNode};

/// The most terms in a sum that stays ordinary operations.
const LONGEST_INLINE: usize = 32;
/// The most ways in which running sums of related terms may differ and stay ordinary operations.
const MOST_VARIANTS: usize = 10;

#[derive(Clone, Copy)]
pub(super) struct Summand {
    pub(super) node: TraceNode,
    pub(super) negated: bool,
}

#[derive(Default)]
pub(super) struct Sums {
    /// Each sum's node and its summands, the latest node first.
    pub(super) sums: Vec<(usize, Range<usize>)>,
    pub(super) summands: Vec<Summand>,
}

impl Sums {
    /// Marks the summands as wanted, and the additions between them as dead.
    pub(super) fn find(tape: &OpTape, info: &mut [NodeInfo]) -> Self {
        let chains = Self::chains(tape, info);
        let families = Families::of(&chains, info);
        let mut found = Self::default();
        for (end, span) in chains.sums {
            let summands = &chains.summands[span];
            if summands.len() <= LONGEST_INLINE && !families.is_varied(summands, info) {
                continue;
            }
            let mut link = end;
            for _ in 2..summands.len() {
                link = tape.entries[link].arguments()[0].index();
                info[link].uses = 0;
            }
            summands.iter().for_each(|summand| info[summand.node.index()].want(summand.negated));
            found.sums.push((end, found.summands.len()..found.summands.len() + summands.len()));
            found.summands.extend(summands);
        }
        found
    }

    /// The running sums and the long ones, with their summands in order.
    fn chains(tape: &OpTape, info: &[NodeInfo]) -> Self {
        let (mut chains, mut is_link) = (Self::default(), vec![false; info.len()]);
        let adds = |index: usize| matches!(tape.entries[index].kind, EntryKind::Apply(Op::ADD | Op::SUB));
        for end in (0..info.len()).rev() {
            if !adds(end) || info[end].uses == 0 || is_link[end] {
                continue;
            }
            let rest = |link: usize| tape.entries[link].arguments()[0];
            let (mut link, mut terms, mut accumulates) = (end, 2, tape.entries[end].accumulates);
            while adds(rest(link).index()) && info[rest(link).index()].uses == 1 {
                link = rest(link).index();
                (is_link[link], terms, accumulates) =
                    (true, terms + 1, accumulates | tape.entries[link].accumulates);
            }
            if accumulates || terms > LONGEST_INLINE {
                let start = chains.summands.len();
                chains.summands.resize(start + terms, Summand { node: rest(link), negated: false });
                link = end;
                for summand in chains.summands[start + 1..].iter_mut().rev() {
                    let entry = &tape.entries[link];
                    *summand = Summand {
                        node: entry.arguments()[1],
                        negated: entry.kind == EntryKind::Apply(Op::SUB),
                    };
                    link = rest(link).index();
                }
                chains.sums.push((end, start..start + terms));
            }
        }
        chains
    }
}

/// Chains are of one family if they have summands with the same local hash.
struct Families {
    /// A number for each hash.
    kinds: FxHashMap<u32, u32>,
    related: Partition,
    variants: Vec<usize>,
}

impl Families {
    fn of(chains: &Sums, info: &[NodeInfo]) -> Self {
        let (mut kinds, mut seen, mut examples) = (FxHashMap::default(), FxHashSet::default(), Vec::new());
        for (_, span) in &chains.sums {
            let summands = &chains.summands[span.clone()];
            let signature = summands.iter().fold(0, |hash, summand| {
                mix(hash, info[summand.node.index()].local_hash() ^ u32::from(summand.negated))
            });
            if seen.insert(signature) {
                examples.push(summands);
                for hash in term_hashes(summands, info) {
                    let next = kinds.len() as u32;
                    kinds.entry(hash).or_insert(next);
                }
            }
        }
        let mut families =
            Self { related: Partition::new(kinds.len()), variants: vec![0; kinds.len()], kinds };
        for summands in &examples {
            let mut kinds = term_hashes(summands, info).map(|hash| families.kinds[&hash]);
            let first = kinds.next().unwrap_or(0);
            kinds.for_each(|kind| _ = families.related.join(first, kind));
        }
        for summands in examples {
            families.family(summands, info).into_iter().for_each(|family| families.variants[family] += 1);
        }
        families
    }

    fn family(&self, summands: &[Summand], info: &[NodeInfo]) -> Option<usize> {
        let kind = self.kinds.get(&term_hashes(summands, info).next()?)?;
        Some(self.related.find(*kind) as usize)
    }

    fn is_varied(&self, summands: &[Summand], info: &[NodeInfo]) -> bool {
        self.family(summands, info).is_some_and(|family| self.variants[family] > MOST_VARIANTS)
    }
}

/// The hashes of all summands but the first, which is often just zero.
fn term_hashes(summands: &[Summand], info: &[NodeInfo]) -> impl Iterator<Item = u32> {
    summands[1..].iter().map(|summand| info[summand.node.index()].local_hash())
}
