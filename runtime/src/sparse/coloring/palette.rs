//! Operations on a list of colors, whatever was colored.

use std::cmp::Reverse;
use std::mem::replace;

use super::budget::Random;

/// The mark of a vertex that has no color.
pub(super) const NONE: u32 = u32::MAX;

/// One more than the highest color.
pub(super) fn count(colors: &[u32]) -> usize {
    colors.iter().map(|color| color.wrapping_add(1)).max().unwrap_or(0) as usize
}

/// How many vertices have each color.
pub(super) fn class_sizes(colors: &[u32]) -> Vec<usize> {
    let mut sizes = vec![0; count(colors)];
    for &color in colors.iter().filter(|&&color| color != NONE) {
        sizes[color as usize] += 1;
    }
    sizes
}

/// Renumbers the colors in use from zero, in their order.
pub(super) fn close_gaps(colors: &mut [u32]) {
    let sizes = class_sizes(colors).into_iter();
    let names: Vec<u32> =
        sizes.scan(0, |next, size| Some(replace(next, *next + u32::from(size > 0)))).collect();
    for color in colors.iter_mut().filter(|color| **color != NONE) {
        *color = names[*color as usize];
    }
}

/// The vertices of each color.
pub(super) fn classes(colors: &[u32]) -> Vec<Vec<usize>> {
    let mut classes: Vec<_> = class_sizes(colors).into_iter().map(Vec::with_capacity).collect();
    for (vertex, &color) in colors.iter().enumerate().filter(|&(_, &color)| color != NONE) {
        classes[color as usize].push(vertex);
    }
    classes
}

/// The colored vertices, one color after another, with the colors in a sequence that varies by `round`.
///
/// In such an order, first fit never needs more column colors than there were, and often fewer:
/// Culberson's iterated greedy.
pub(super) fn by_class(colors: &[u32], round: usize, random: &mut Random) -> Vec<usize> {
    let mut classes = classes(colors);
    match round % 4 {
        1 => classes.sort_by_key(|class| Reverse(class.len())),
        3 => random.shuffle(&mut classes),
        _ => classes.reverse(),
    }
    classes.concat()
}

/// Colors again with `greedy`, class by class, until the rounds are over or `goal` colors are enough.
pub(super) fn recolor(
    colors: &mut Vec<u32>,
    goal: usize,
    rounds: usize,
    greedy: impl Fn(Vec<usize>) -> Vec<u32>,
) {
    let mut random = Random::default();
    let mut latest = colors.clone();
    for round in 0..rounds {
        if count(colors) <= goal {
            break;
        }
        latest = greedy(by_class(&latest, round, &mut random));
        if count(&latest) < count(colors) {
            colors.clone_from(&latest);
        }
    }
}

/// Keeps the coloring with fewer colors, and the older one in a tie.
pub(super) fn keep_better(best: &mut Vec<u32>, candidate: Vec<u32>) {
    if count(&candidate) < count(best) {
        *best = candidate;
    }
}

/// The colors that the current vertex may not take.
pub(super) struct Forbidden {
    /// Stamped with the turn, so that nothing needs clearing between vertices.
    stamps: Vec<usize>,
    turn: usize,
}

impl Forbidden {
    pub(super) fn new(colors: usize) -> Self {
        Self { stamps: vec![0; colors], turn: 1 }
    }

    pub(super) fn insert(&mut self, color: u32) {
        self.stamps[color as usize] = self.turn;
    }

    pub(super) fn contains(&self, color: u32) -> bool {
        self.stamps[color as usize] == self.turn
    }

    /// Chooses a color, and starts on the next vertex.
    pub(super) fn take_lowest_free(&mut self) -> u32 {
        let lowest = self.stamps.iter().take_while(|&&stamp| stamp == self.turn).count();
        self.turn += 1;
        lowest as u32
    }
}
