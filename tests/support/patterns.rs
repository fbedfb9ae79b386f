//! Patterns to color. Values are small whole numbers, so recovery is exact, and symmetric where they can be.

#![allow(dead_code, reason = "each test binary uses a part")]

use sparse_jacobian::sprs::{CsMat, TriMat};

use crate::random::Random;

pub type Matrix = CsMat<f64>;

pub fn from_entries(shape: (usize, usize), entries: impl IntoIterator<Item = (usize, usize)>) -> Matrix {
    let mut entries: Vec<_> = entries.into_iter().collect();
    entries.sort_unstable();
    entries.dedup();
    let mut matrix = TriMat::new(shape);
    for (i, j) in entries {
        matrix.add_triplet(i, j, (1 + (i * j + 7 * (i + j)) % 1009) as f64);
    }
    matrix.to_csr()
}

pub fn entries(matrix: &Matrix) -> impl Iterator<Item = (usize, usize)> {
    matrix.iter().map(|(_, entry)| entry)
}

pub fn mirrored(matrix: &Matrix) -> Matrix {
    let side = matrix.rows().max(matrix.cols());
    from_entries((side, side), entries(matrix).flat_map(|(i, j)| [(i, j), (j, i)]))
}

/// Up to `side` rows and columns of very uneven length, some of them empty.
pub fn random(seed: u64, side: usize) -> Matrix {
    let mut random = Random::new(seed);
    let (rows, cols) = (1 + random.below(side), 1 + random.below(side));
    let count = random.below(4 * (rows + cols));
    let mut index = |end| {
        let limit = [1, end, end, end, end][random.below(5)];
        random.below(limit)
    };
    from_entries((rows, cols), (0..count).map(|_| (index(rows), index(cols))))
}

/// Up to `side` rows and columns, with some bands, long rows, long columns, blocks and strays laid over each other.
pub fn structured(seed: u64, side: usize) -> Matrix {
    let mut random = Random::new(seed);
    let (rows, cols) = (side - random.below(side), side - random.below(side));
    let mut all = Vec::new();
    for _ in 0..random.below(6) {
        let (row, column, size) = (random.below(rows), random.below(cols), 1 + random.below(12));
        let (shape, mut is_kept) = (random.below(5), || random.below(8) > 0);
        match shape {
            0 => all.extend((0..rows * size).map(|k| (k / size, (column + k / size + k % size) % cols))),
            1 => all.extend((0..cols).filter(|_| is_kept()).map(|j| (row, j))),
            2 => all.extend((0..rows).filter(|_| is_kept()).map(|i| (i, column))),
            3 => all.extend((0..size * size).map(|k| ((row + k / size) % rows, (column + k % size) % cols))),
            _ => all.extend((0..rows + cols).map(|_| (random.below(rows), random.below(cols)))),
        }
    }
    from_entries((rows, cols), all)
}

/// The diagonal, and `border` full rows and columns.
pub fn arrowhead(n: usize, border: usize) -> Matrix {
    let borders = (0..border).flat_map(|hub| (0..n).flat_map(move |i| [(hub, i), (i, hub)]));
    from_entries((n, n), borders.chain((0..n).map(|i| (i, i))))
}

/// Joins points that differ by one along at most `reach` axes. The first two axes may wrap around.
pub fn stencil([nx, ny, nz]: [usize; 3], reach: usize, periodic: bool) -> Matrix {
    let steps = (0..27).map(|k| [k % 3, k / 3 % 3, k / 9]);
    let steps: Vec<_> =
        steps.filter(|step| step.iter().filter(|&&along| along != 1).count() <= reach).collect();
    let shift = |at: usize, along: usize, extent: usize, wraps: bool| {
        if wraps {
            Some((at + along + extent - 1) % extent)
        } else {
            (at + along).checked_sub(1).filter(|&to| to < extent)
        }
    };
    let neighbor = |point: usize, &[dx, dy, dz]: &[usize; 3]| {
        let (x, y) = (shift(point % nx, dx, nx, periodic)?, shift(point / nx % ny, dy, ny, periodic)?);
        Some((point, x + nx * (y + ny * shift(point / (nx * ny), dz, nz, false)?)))
    };
    let points = nx * ny * nz;
    from_entries(
        (points, points),
        (0..points).flat_map(|point| steps.iter().filter_map(move |step| neighbor(point, step))),
    )
}

pub fn brusselator(n: usize) -> Matrix {
    stencil([n, n, 2], 1, true)
}
