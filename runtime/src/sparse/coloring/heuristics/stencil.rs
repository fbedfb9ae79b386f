//! Colorings by formula, for the regular patterns on which greedy is far from the optimum.
//!
//! If the columns number the points of a grid, `(a x + b y + c z) mod p` is a coloring whenever it is not zero on any
//! step between two points of a row (Goldfarb and Toint, 1984). The grid's shape and the steps are guessed from a few
//! rows. Each formula is then tried on all rows, and one that fails adds the step it failed on to the constraints, so a
//! wrong guess costs time but is never returned.

use std::cmp::Reverse;
use std::ops::Range;

use crate::sparse::Pattern;
use crate::sparse::coloring::budget::{Budget, Random};
use crate::sparse::coloring::schemes::columns::{first_clash, lower_bound};

/// The most axes of a grid: three of space and one of species.
const AXES: usize = 4;
const SAMPLED_ROWS: usize = 16;
const LONGEST_STENCIL: usize = 128;
const STRIDES_TRIED: usize = 8;
const SHAPES_TRIED: usize = 4;

type GridVector = [isize; AXES];

/// Colors a band that wraps around, unless it is too wide for any of `counts` colors.
///
/// The ring of columns is cut into as many runs as fit, none shorter than the band is wide, and each run
/// counts from zero. For a full band that is optimal.
pub(crate) fn periodic_band(pattern: &Pattern, counts: Range<usize>) -> Option<Vec<u32>> {
    let cols = pattern.cols();
    let mut width = 1;
    for row in pattern.iter_rows() {
        let [first, .., last] = *row else { continue };
        let widest_gap = row.windows(2).map(|pair| pair[1] - pair[0]).fold(first + cols - last, usize::max);
        width = width.max(cols + 1 - widest_gap);
        if width >= counts.end {
            return None;
        }
    }
    let runs = cols / width;
    let colors = (0..runs).flat_map(|run| 0..(cols / runs + usize::from(run < cols % runs)) as u32);
    Some(colors.collect())
}

/// Colors a stencil on a grid with as few of `counts` colors as a linear formula allows.
pub(crate) fn lattice(pattern: &Pattern, counts: Range<usize>) -> Option<Vec<u32>> {
    if counts.start > LONGEST_STENCIL {
        return None;
    }
    let mut grids = likely_grids(pattern);
    let mut budget = Budget::new(16 * pattern.nnz() + 100_000);
    for modulus in counts.map(|count| count as isize) {
        for grid in &mut grids {
            while let Some(weights) = grid.solve([0; AXES], 0, modulus, &mut budget) {
                let colors = grid.paint(weights, modulus);
                let Some((row, first, second)) = first_clash(pattern, &colors) else {
                    return Some(colors);
                };
                grid.learn(first, second);
                budget.spend(pattern.cols() + pattern.row_starts()[row]);
            }
        }
    }
    None
}

/// Whether nearly all rows are shifted copies of a few.
pub(crate) fn is_regular(pattern: &Pattern) -> bool {
    lower_bound(pattern) <= LONGEST_STENCIL && {
        let (pairs, distances) = sample(pattern);
        SAMPLED_ROWS / 2 * distances.len() < pairs.len()
    }
}

/// The pairs of columns in some rows, and the distances that occur among them, in order.
fn sample(pattern: &Pattern) -> (Vec<(usize, usize)>, Vec<usize>) {
    let mut random = Random::default();
    let mut pairs = Vec::new();
    for _ in 0..SAMPLED_ROWS {
        let row = pattern.row(random.below(pattern.rows()));
        for (index, &second) in row.iter().enumerate() {
            pairs.extend(row[..index].iter().map(|&first| (first, second)));
        }
    }
    let mut distances: Vec<usize> = pairs.iter().map(|(first, second)| second - first).collect();
    distances.sort_unstable();
    distances.dedup();
    (pairs, distances)
}

/// The shapes under which sampled rows look most alike. None, if the rows have little in common.
fn likely_grids(pattern: &Pattern) -> Vec<Grid> {
    let (pairs, mut distances) = sample(pattern);
    if 2 * distances.len() > pairs.len() {
        return Vec::new();
    }

    // A stride is the distance to some neighbor, and divides both the next stride and the whole.
    distances.retain(|&distance| distance > 1 && pattern.cols().is_multiple_of(distance));
    let mut shapes = vec![vec![1]];
    for &stride in distances.iter().rev().take(STRIDES_TRIED).rev() {
        let fits = |shape: &&Vec<usize>| shape.len() < AXES && stride.is_multiple_of(shape[shape.len() - 1]);
        let longer: Vec<_> =
            shapes.iter().filter(fits).map(|shape| [shape, &[stride][..]].concat()).collect();
        shapes.extend(longer);
    }
    // Wide stencils have too many pairs to rank every shape by all of them.
    let pairs = pairs.iter().step_by(pairs.len() / 1024 + 1);
    let mut grids: Vec<Grid> = shapes.iter().map(|strides| Grid::new(strides, pattern.cols())).collect();
    for grid in &mut grids {
        pairs.clone().for_each(|&(first, second)| grid.learn(first, second));
    }
    // More axes mean more formulas to choose from, so a shape is worth a few more steps for each.
    grids
        .sort_by_key(|grid| (grid.steps.iter().map(Vec::len).sum::<usize>() / grid.axes, Reverse(grid.axes)));
    grids.truncate(SHAPES_TRIED);
    grids
}

/// A reading of column numbers as coordinates, the first of which varies fastest.
struct Grid {
    axes: usize,
    extents: [usize; AXES],
    /// Steps that must change the color, sorted, under the last axis along which they move.
    steps: [Vec<GridVector>; AXES],
}

impl Grid {
    fn new(strides: &[usize], points: usize) -> Self {
        let stride = |axis: usize| strides.get(axis).copied().unwrap_or(points);
        let extents = std::array::from_fn(|axis| stride(axis + 1) / stride(axis));
        Self { axes: strides.len(), extents, steps: Default::default() }
    }

    fn point(&self, mut column: usize) -> GridVector {
        self.extents.map(|extent| {
            let coordinate = column % extent;
            column /= extent;
            coordinate as isize
        })
    }

    /// Notes that two columns share a row.
    fn learn(&mut self, first: usize, second: usize) {
        let (from, to) = (self.point(first), self.point(second));
        let step: GridVector = std::array::from_fn(|axis| to[axis] - from[axis]);
        let steps = &mut self.steps[step.iter().rposition(|&length| length != 0).unwrap_or(0)];
        if let Err(place) = steps.binary_search(&step) {
            steps.insert(place, step);
        }
    }

    /// Completes `weights` from `axis` on, so that no known step keeps its color.
    fn solve(
        &self,
        mut weights: GridVector,
        axis: usize,
        modulus: isize,
        budget: &mut Budget,
    ) -> Option<GridVector> {
        if axis == self.axes {
            return Some(weights);
        }
        // Multiplying a formula by a unit only renames colors, and can make its first weight a divisor.
        for weight in (1..=modulus).filter(|weight| axis > 0 || modulus % weight == 0) {
            weights[axis] = weight;
            let steps = &self.steps[axis];
            let clash = steps.iter().position(|step| dot(&weights, step) % modulus == 0);
            if !budget.spend(1 + clash.unwrap_or(steps.len())) {
                break;
            }
            if clash.is_none()
                && let Some(solution) = self.solve(weights, axis + 1, modulus, budget)
            {
                return Some(solution);
            }
        }
        None
    }

    fn paint(&self, weights: GridVector, modulus: isize) -> Vec<u32> {
        let mut colors = vec![0];
        for (extent, weight) in self.extents.into_iter().zip(weights) {
            let stride = colors.len();
            for before in 0..stride * (extent - 1) {
                colors.push((colors[before] + weight as u32) % modulus as u32);
            }
        }
        colors
    }
}

fn dot(left: &GridVector, right: &GridVector) -> isize {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}
