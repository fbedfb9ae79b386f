//! Cuts a tape into fanout-free cones: a root, with all the nodes that are needed only on the way to it.

use super::analysis::NodeInfo;
use super::lists::Lists;
use super::sums::Sums;
use crate::trace::{EntryKind, OpTape};

/// The most operations in a cone, and in an iteration.
pub(super) const MOST_OPERATIONS: u32 = 1500;

const UNOWNED: u32 = u32::MAX;
const SHARED: u32 = u32::MAX - 1;

#[derive(Clone, Copy)]
pub(super) struct Cone {
    pub(super) root: u32,
    pub(super) operations: u32,
    /// Its place in [`Sums::sums`], if the root is one of those.
    pub(super) sum: Option<u32>,
}

/// The cones of a tape. A cone comes before those that it reads.
pub(super) struct Cones {
    pub(super) cones: Vec<Cone>,
    /// For each cone, those that read its root, perhaps more than once.
    pub(super) readers: Lists,
}

impl Cones {
    /// `owners` is scratch, with an item for each node.
    pub(super) fn new(tape: &OpTape, info: &[NodeInfo], sums: &Sums, owners: &mut [u32]) -> Self {
        owners.fill(UNOWNED);
        let mut cones = Vec::<Cone>::new();
        // Pairs of a root and a cone that reads it.
        let mut reads: Vec<(u32, u32)> = Vec::new();
        let mut sums_ahead = sums.sums.iter().zip(0..).peekable();
        for (index, (entry, &own)) in tape.entries.iter().zip(info).enumerate().rev() {
            if own.uses == 0 || entry.kind == EntryKind::Constant || (own.is_cheap() && !own.is_wanted()) {
                continue;
            }
            let (owner, sum) = (owners[index], sums_ahead.next_if(|((end, _), _)| *end == index));
            // A list cannot be stored, so it stays with its call.
            let has_room = owner < SHARED
                && (cones[owner as usize].operations < MOST_OPERATIONS || entry.kind == EntryKind::List);
            if has_room && !own.is_wanted() && sum.is_none() {
                cones[owner as usize].operations += 1;
            } else {
                reads.extend((owner < SHARED).then_some((index as u32, owner)));
                owners[index] = cones.len() as u32;
                cones.push(Cone { root: index as u32, operations: 1, sum: sum.map(|(_, number)| number) });
            }
            let cone = owners[index];
            if let Some(((_, span), _)) = sum {
                let summands = sums.summands[span.clone()].iter().map(|summand| summand.node.index());
                let computed = summands.filter(|&summand| {
                    !info[summand].is_cheap() || tape.entries[summand].kind != EntryKind::Constant
                });
                reads.extend(computed.map(|summand| (summand as u32, cone)));
                continue;
            }
            for argument in entry.arguments().iter().map(|argument| argument.index()) {
                match owners[argument] {
                    _ if info[argument].is_cheap() => {}
                    UNOWNED => owners[argument] = cone,
                    SHARED => reads.push((argument as u32, cone)),
                    other if other == cone => {}
                    other => {
                        owners[argument] = SHARED;
                        reads.extend([(argument as u32, other), (argument as u32, cone)]);
                    }
                }
            }
        }
        reads.iter_mut().for_each(|(root, _)| *root = owners[*root as usize]);
        Self { readers: Lists::new(cones.len(), reads.into_iter()), cones }
    }
}
