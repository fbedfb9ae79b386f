//! Joins cones into iterations: the elements of the model, each of which becomes one row of a map.
//!
//! What only a few neighbors share, such as the pressure in a face's three fluxes, should be in one iteration with
//! them. What links everything in a chain, such as the flux between two cells, must go through memory.
//! Neither can be told from one cone. So all cones with one structural hash are joined to their readers at once,
//! and that is taken back wherever it makes an iteration too large.

use rustc_hash::FxHashMap;

use super::analysis::NodeInfo;
use super::cones::{Cones, MOST_OPERATIONS};
use super::lists::Lists;
use super::partition::{Join, Partition};

/// The most results that one iteration leaves in memory. Each has a gradient, so this bounds a kernel's length.
const MOST_RESULTS: u32 = 48;
const MANY_READERS: usize = 64;

/// Iterations and sums that depend only on earlier levels.
#[derive(Default)]
pub(super) struct Level {
    pub(super) iterations: Vec<u32>,
    /// Places in the list of sums.
    pub(super) sums: Vec<u32>,
}

pub(super) struct Iterations {
    pub(super) levels: Vec<Level>,
    /// For each iteration, the nodes that it leaves in memory.
    pub(super) results: Lists,
}

struct IterationSize {
    operations: u32,
    /// Those that it leaves in memory.
    results: u32,
}

struct Merger<'a> {
    cones: &'a Cones,
    iterations: Partition,
    /// That of each iteration, at the cone that stands for it.
    sizes: Vec<IterationSize>,
    /// How many levels come after each cone's. So of two readers, the deeper runs first.
    depths: Vec<u32>,
}

impl Iterations {
    pub(super) fn new(cones: &Cones, info: &[NodeInfo]) -> Self {
        let count = cones.cones.len();
        let is_wanted = |cone: u32| info[cones.cones[cone as usize].root as usize].is_wanted();
        let sizes = cones.cones.iter().zip(0..).map(|(cone, number)| IterationSize {
            operations: cone.operations,
            results: is_wanted(number).into(),
        });
        let mut merger = Merger {
            cones,
            iterations: Partition::new(count),
            sizes: sizes.collect(),
            depths: vec![0; count],
        };
        let (classes, order) = classes(cones, info);
        order.into_iter().for_each(|class| merger.join_class(classes.get(class)));

        let Merger { iterations, depths, .. } = merger;
        let mut levels: Vec<Level> = Vec::new();
        levels.resize_with(depths.iter().max().map_or(0, |&deepest| deepest as usize + 1), Level::default);
        let (mut numbers, mut next, mut results) = (vec![None; count], 0, Vec::new());
        for (number, cone) in (0..count as u32).zip(&cones.cones).rev() {
            let (iteration, level) = (iterations.find(number), &mut levels[depths[number as usize] as usize]);
            if let Some(sum) = cone.sum {
                level.sums.push(sum);
            } else if is_wanted(number)
                || cones.readers.get(number).iter().any(|&reader| iterations.find(reader) != iteration)
            {
                let iteration = *numbers[iteration as usize].get_or_insert_with(|| {
                    level.iterations.push(next);
                    next += 1;
                    next - 1
                });
                results.push((iteration, cone.root));
            }
        }
        levels.reverse();
        Self { levels, results: Lists::new(next as usize, results.into_iter()) }
    }
}

/// The classes of cones with equal height and local hash, and an order of the classes in which readers come first.
fn classes(cones: &Cones, info: &[NodeInfo]) -> (Lists, Vec<u32>) {
    let count = cones.cones.len();
    // A height counts the cones on the longest path from an input.
    let (mut heights, mut numbers, mut members) =
        (vec![0_u32; count], FxHashMap::default(), Vec::with_capacity(count));
    for (number, cone) in (0..count as u32).zip(&cones.cones).rev() {
        let (height, next) = (heights[number as usize], numbers.len() as u32);
        for &reader in cones.readers.get(number) {
            heights[reader as usize] = heights[reader as usize].max(height + 1);
        }
        members
            .push((*numbers.entry((height, info[cone.root as usize].local_hash())).or_insert(next), number));
    }
    let mut order: Vec<_> = numbers.into_iter().map(|((height, _), class)| (height, class)).collect();
    order.sort_unstable();
    (Lists::new(order.len(), members.into_iter()), order.into_iter().rev().map(|(_, class)| class).collect())
}

impl Merger<'_> {
    /// Joins each cone of `class` to its readers, where the result is small enough.
    ///
    /// A cone can join only the readers that run first, and only if no sum needs it before them. So what passes between
    /// iterations always goes to a later level.
    fn join_class(&mut self, class: &[u32]) {
        let (mut joins, mut joined) = (Vec::new(), Vec::new());
        for &cone in class {
            // A sum that is a result comes last, so that its summands share a level with the other results.
            let is_sum = |cone: u32| self.cones.cones[cone as usize].sum.is_some();
            let (mut least, mut deepest_reader) = (u32::from(!is_sum(cone)), None);
            for &reader in self.cones.readers.get(cone) {
                match self.depths[reader as usize] {
                    depth if is_sum(reader) || is_sum(cone) => least = least.max(depth + 1),
                    depth => deepest_reader = deepest_reader.max(Some(depth)),
                }
            }
            self.depths[cone as usize] = least.max(deepest_reader.unwrap_or(0));
            if deepest_reader >= Some(least) {
                let is_later = |&reader: &u32| Some(self.depths[reader as usize]) != deepest_reader;
                self.sizes[cone as usize].results |=
                    u32::from(self.cones.readers.get(cone).iter().any(is_later));
                self.join_readers(cone, &mut joins);
                joined.push(cone);
            }
        }
        let (staying, leaving): (Vec<u32>, Vec<u32>) = joined.into_iter().partition(|&cone| self.fits(cone));
        if leaving.is_empty() {
            return;
        }
        while let Some(join) = joins.pop() {
            self.iterations.undo(join);
            self.sizes[join.whole].operations -= self.sizes[join.part].operations;
            self.sizes[join.whole].results -= self.sizes[join.part].results;
        }
        staying.into_iter().for_each(|cone| self.join_readers(cone, &mut joins));
        for cone in leaving {
            self.depths[cone as usize] += 1;
            self.sizes[cone as usize].results = 1;
        }
    }

    /// Whether the iteration of `cone` is small enough.
    fn fits(&self, cone: u32) -> bool {
        matches!(
            self.sizes[self.iterations.find(cone) as usize],
            IterationSize { operations: ..=MOST_OPERATIONS, results: ..=MOST_RESULTS }
        )
    }

    fn join_readers(&mut self, cone: u32, joins: &mut Vec<Join>) {
        for (count, &reader) in self.cones.readers.get(cone).iter().enumerate() {
            // The joins of a hub with the rest of its readers would only be taken back.
            if count % MANY_READERS == MANY_READERS - 1 && !self.fits(cone) {
                break;
            }
            if self.depths[reader as usize] == self.depths[cone as usize]
                && let Some(join) = self.iterations.join(cone, reader)
            {
                self.sizes[join.whole].operations += self.sizes[join.part].operations;
                self.sizes[join.whole].results += self.sizes[join.part].results;
                joins.push(join);
            }
        }
    }
}
