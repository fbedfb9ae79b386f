//! Kernels from random lists of positions.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::tile::{self, Stream, StridedPlace};
use crate::ir::{Body, Buffer, Index, Positions, TILE};

/// From a seed.
pub(crate) struct Random(pub(crate) u64);

impl Random {
    pub(crate) fn below(&mut self, end: usize) -> usize {
        let mut hasher = DefaultHasher::new();
        self.0.hash(&mut hasher);
        self.0 = hasher.finish();
        self.0 as usize % end
    }

    /// Lengths around those of a vector, a block and a tile, and longer ones.
    pub(crate) fn rows(&mut self) -> usize {
        1 + [0, 28, 60, TILE - 4, 2 * TILE - 4, 900][self.below(6)] + self.below(10)
    }

    /// Distinct positions from 0 on: in one line, in lines with gaps, or in no order, and upward or downward.
    pub(crate) fn positions(&mut self, rows: usize, step: usize) -> Vec<u32> {
        let line = [rows, rows, 30 + self.below(TILE), 1 + self.below(30)][self.below(4)];
        let mut positions: Vec<u32> = (0..rows).map(|row| (step * (row + row / line)) as u32).collect();
        match self.below(4) {
            0 => (1..rows).for_each(|row| positions.swap(row, self.below(row + 1))),
            1 => positions.reverse(),
            _ => {}
        }
        positions
    }

    /// Streams that share no place, and together reach from the start of the buffer to its end. Some are neighbors.
    pub(crate) fn streams(&mut self, buffer: Buffer, rows: usize) -> (Vec<Stream>, usize) {
        let (mut streams, mut end) = (Vec::new(), 0);
        for _ in 0..1 + self.below(3) {
            let neighbors = [1, 1, 2, 3, 5][self.below(5)];
            let positions = self.positions(rows, neighbors);
            for first in end..end + neighbors as u32 {
                streams.push(stream(buffer, positions.iter().map(|at| first + at).collect()));
            }
            end += positions.iter().max().unwrap() + neighbors as u32;
        }
        (streams, end as usize)
    }
}

pub(crate) fn stream(buffer: Buffer, addresses: Vec<u32>) -> Stream {
    Stream {
        place: StridedPlace { buffer, offset: 0, stride: 1 },
        positions: Positions::from_table(addresses),
    }
}

#[test]
fn kernels_run_each_row_once_with_its_own_positions() {
    let mut kinds = [false; 3];
    for seed in 0..150 {
        let mut random = Random(seed);
        let (rows, mut body) = (random.rows(), Body::default());
        let [loads, stores] =
            [Buffer::Input(0), Buffer::Output(0)].map(|buffer| random.streams(buffer, rows).0);
        let own = |row: usize| loads.iter().chain(&stores).map(|each| each.addresses()(row)).collect();
        let mut expected: Vec<Vec<usize>> = (0..rows).map(own).collect();

        let stores: Vec<_> = stores.into_iter().map(|stream| (body.load(0), stream)).collect();
        let mut found: Vec<Vec<usize>> = Vec::new();
        for kernel in tile::kernels(&body, &loads, &stores) {
            let mut rows = vec![Vec::new(); kernel.rows.count()];
            for access in kernel.loads.iter().chain(kernel.stores.iter().map(|(_, store)| store)) {
                for (run, own) in kernel.rows.runs().enumerate() {
                    let at = |row| access.offset + kernel.indices[access.index].at(run, own.start, row);
                    own.clone().for_each(|row| rows[row].push(at(row) as usize));
                }
                kinds[match kernel.indices[access.index] {
                    Index::Affine { .. } => 0,
                    Index::Runs { .. } => 1,
                    Index::Table(_) => 2,
                }] = true;
            }
            found.extend(rows);
        }
        found.sort();
        expected.sort();
        assert!(found == expected, "seed {seed}");
    }
    assert_eq!(kinds, [true; 3]);
}
