//! Kernels from random lists of positions, and what the verifier refuses.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::{Access, Body, Buffer, Index, Kernel, Precision, Program, Rows, Stream, TILE};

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
                streams.push(Stream { buffer, positions: positions.iter().map(|at| first + at).collect() });
            }
            end += positions.iter().max().unwrap() + neighbors as u32;
        }
        (streams, end as usize)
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
        let own = |row: usize| loads.iter().chain(&stores).map(|each| each.positions[row] as usize).collect();
        let mut expected: Vec<Vec<usize>> = (0..rows).map(own).collect();

        let stores: Vec<_> = stores.into_iter().map(|stream| (body.load(0), stream)).collect();
        let mut found: Vec<Vec<usize>> = Vec::new();
        for kernel in Kernel::over(&body, &loads, &stores) {
            let mut rows = vec![Vec::new(); kernel.rows.count()];
            for access in kernel.loads.iter().chain(kernel.stores.iter().map(|(_, store)| store)) {
                rows.iter_mut()
                    .zip(kernel.positions(access, &kernel.rows))
                    .for_each(|(row, at)| row.push(at));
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

/// Copies an input of four numbers to an output of eight, after `change`.
fn copy(change: impl FnOnce(&mut Kernel)) -> Program {
    let [load, store] =
        [Buffer::Input(0), Buffer::Output(0)].map(|buffer| Access { buffer, index: 0, offset: 0 });
    let (mut body, indices) = (Body::default(), vec![Index::Affine { stride: 1 }]);
    let stores = vec![(body.load(0), store)];
    let mut kernel = Kernel { rows: Rows::Count(4), indices, loads: vec![load], body, stores };
    change(&mut kernel);
    Program { precision: Precision::Double, inputs: vec![4], outputs: vec![8], kernels: vec![kernel] }
}

#[track_caller]
fn is_refused(rule: &str, change: impl FnOnce(&mut Kernel)) {
    let message = copy(change).verify().unwrap_err().to_string();
    assert!(message.contains(rule), "{message}");
}

#[test]
fn the_verifier_refuses_what_leaves_a_buffer_or_a_table() {
    copy(|_| {}).verify().unwrap();
    for offset in [-1, 1, i64::MAX] {
        is_refused("outside", |kernel| kernel.loads[0].offset = offset);
    }
    for stride in [-1, 2, i64::MAX, (u64::MAX / 3 + 1) as i64] {
        is_refused("outside", |kernel| kernel.indices[0] = Index::Affine { stride });
    }
    is_refused("outside", |kernel| kernel.stores[0].1.offset = 5);
    is_refused("outside", |kernel| kernel.indices[0] = Index::Table(vec![0, 4, 2, 3]));
    is_refused("wrong length", |kernel| kernel.indices[0] = Index::Table(vec![0, 1, 2]));
    is_refused("other runs", |kernel| kernel.indices[0] = Index::Runs { starts: vec![0], stride: 1 });
    is_refused("malformed runs", |kernel| kernel.rows = Rows::Tiles(vec![0, TILE as u32 + 1]));
    is_refused("malformed runs", |kernel| kernel.rows = Rows::Segments(vec![0, 3, 2]));
    is_refused("malformed load", |kernel| kernel.loads.clear());
    is_refused("malformed load", |kernel| kernel.stores[0].1.buffer = Buffer::Input(0));
    is_refused("lacks an index", |kernel| kernel.loads[0].index = 1);
    is_refused("lacks a buffer", |kernel| kernel.loads[0].buffer = Buffer::Input(1));
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "only a debug build looks for races")]
fn the_verifier_refuses_rows_that_could_race() {
    is_refused("twice", |kernel| kernel.indices[0] = Index::Table(vec![0, 1, 2, 1]));
    is_refused("before", |kernel| kernel.loads[0] = Access { offset: 3, ..kernel.stores[0].1 });
}

#[test]
fn single_assignment_holds_across_kernels() {
    let second_half = |kernel: &mut Kernel| {
        kernel.loads[0] = kernel.stores[0].1;
        kernel.stores[0].1.offset = 4;
    };
    let mut program = copy(|_| {});
    program.kernels.extend(copy(second_half).kernels);
    assert_eq!(program.check_single_assignment(), Ok(()));
    program.kernels.reverse();
    assert_eq!(program.check_single_assignment(), Err("reads a place before it is written"));
    program.kernels[0] = program.kernels[1].clone();
    assert_eq!(program.check_single_assignment(), Err("writes a place twice"));
}
