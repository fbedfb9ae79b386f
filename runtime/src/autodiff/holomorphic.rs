//! Folds a real Jacobian into a complex one, and checks the Cauchy-Riemann equations on the way.

use super::{Csr, SparseEntries};
use crate::ir::{Body, Loops, Map, Positions, Precision, Run, Vector};
use crate::ops::{BinaryOp, Op, UnaryOp};

/// The complex matrix, with two reals for each entry, and a vector with a 1 for each entry that breaks the equations.
pub fn holomorphic(loops: &mut Loops, real: &SparseEntries, precision: Precision) -> (SparseEntries, Vector) {
    let (Csr { row_offsets, columns, cols }, (entries, len)) = (&real.pattern, real.entries);
    let mut pattern = Csr { row_offsets: vec![0], columns: Vec::new(), cols: cols / 2 };
    // Where the real matrix has each of the four numbers of an entry's block, row by row.
    let mut blocks: Vec<[Run; 4]> = Vec::new();
    for rows in row_offsets.windows(3).step_by(2) {
        let half =
            |half: usize| (rows[half] as usize..rows[half + 1] as usize).map(move |entry| (half, entry));
        let mut own: Vec<_> = half(0).chain(half(1)).collect();
        own.sort_by_key(|&(_, entry)| columns[entry] / 2);
        for block in own.chunk_by(|a, b| columns[a.1] / 2 == columns[b.1] / 2) {
            let mut parts = [Run::holes(1); 4];
            block
                .iter()
                .for_each(|&(half, entry)| parts[2 * half + columns[entry] as usize % 2] = Run::one(entry));
            blocks.push(parts);
            pattern.columns.push(columns[block[0].1] / 2);
        }
        pattern.row_offsets.push(pattern.columns.len() as i32);
    }
    let mut gather = |parts: &[usize]| {
        let runs = blocks.iter().flat_map(|block| parts.iter().map(|&part| block[part]));
        loops.gather(entries, len, &Positions::from_iter(runs))
    };
    let (complex, operands) = (gather(&[0, 2]), [0, 1, 2, 3].map(|part| gather(&[part])));
    // The relative error that is put down to rounding.
    let tolerance = match precision {
        Precision::Single => f32::EPSILON.sqrt().into(),
        Precision::Double => f64::EPSILON.sqrt(),
    };
    let violations = loops.map(cauchy_riemann(blocks.len(), tolerance), &operands)[0];
    (SparseEntries { pattern, entries: (complex, 2 * blocks.len()) }, (violations, blocks.len()))
}

/// Whether `|a - d| + |b + c|` exceeds `tolerance` times the size of the block `[[a, b], [c, d]]`.
fn cauchy_riemann(rows: usize, tolerance: f64) -> Map {
    let mut body = Body::default();
    let [a, b, c, d] = [0, 1, 2, 3].map(|part| body.load(part));
    let gaps = [body.apply(Op::SUB, &[a, d]), body.apply(Op::ADD, &[b, c])];
    let [gap, size] = [&gaps[..], &[a, b, c, d]].map(|parts| {
        parts.iter().fold(body.constant(0.0), |sum, &part| {
            let size = body.apply(Op::Unary(UnaryOp::abs), &[part]);
            body.apply(Op::ADD, &[sum, size])
        })
    });
    let tolerance = body.constant(tolerance);
    let allowed = body.apply(Op::MUL, &[size, tolerance]);
    let results = vec![body.apply(Op::Binary(BinaryOp::less), &[allowed, gap])];
    Map { rows, body, results }
}
