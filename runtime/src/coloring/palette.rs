//! Operations on a list of colors, whatever was colored.

use std::cmp::Reverse;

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

/// The vertices, one color after another, with the colors in a sequence that varies by `round`.
///
/// First fit in such an order never needs more colors than there were, and often fewer: Culberson's
/// iterated greedy.
pub(super) fn by_class(colors: &[u32], round: usize, random: &mut Random) -> Vec<usize> {
    let sizes = class_sizes(colors);
    let mut classes: Vec<usize> = (0..sizes.len()).rev().collect();
    match round % 4 {
        1 => classes.sort_by_key(|&class| Reverse(sizes[class])),
        3 => random.shuffle(&mut classes),
        _ => {}
    }
    let (mut next, mut start) = (vec![0; sizes.len()], 0);
    for class in classes {
        next[class] = start;
        start += sizes[class];
    }
    let mut order = vec![0; colors.len()];
    for (vertex, &color) in colors.iter().enumerate() {
        order[next[color as usize]] = vertex;
        next[color as usize] += 1;
    }
    order
}

/// Keeps the coloring with fewer colors, and the older one in a tie.
pub(super) fn keep_better(best: &mut Vec<u32>, candidate: Vec<u32>) {
    if count(&candidate) < count(best) {
        *best = candidate;
    }
}
