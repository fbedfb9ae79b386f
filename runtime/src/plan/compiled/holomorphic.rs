//! Folds a real Jacobian into a complex one, and checks the Cauchy-Riemann equations on the way.

use super::chain::Entries;
use super::flow::{Flow, Read, Slot};
use crate::ir::Body;
use crate::ops::{BinaryOp, Op, UnaryOp};

/// The complex entries, with two slots each, and for each a slot that is 1 if it breaks the equations.
pub(super) fn fold(real: &Entries, tolerance: f64, flow: &mut Flow) -> (Entries, Vec<Slot>) {
    let mut complex = Entries { row_offsets: vec![0], columns: Vec::new(), slots: Vec::new() };
    let mut blocks: [Vec<Slot>; 4] = Default::default();
    for rows in real.row_offsets.windows(3).step_by(2) {
        let half =
            |half: usize| (rows[half] as usize..rows[half + 1] as usize).map(move |entry| (half, entry));
        let mut own: Vec<_> = half(0).chain(half(1)).collect();
        own.sort_by_key(|&(_, entry)| real.columns[entry] / 2);
        for block in own.chunk_by(|a, b| real.columns[a.1] / 2 == real.columns[b.1] / 2) {
            let mut parts = [Slot::ZERO; 4];
            block.iter().for_each(|&(half, entry)| {
                parts[2 * half + real.columns[entry] as usize % 2] = real.slots[entry]
            });
            blocks.iter_mut().zip(parts).for_each(|(slots, part)| slots.push(part));
            complex.columns.push(real.columns[block[0].1] / 2);
        }
        complex.row_offsets.push(complex.columns.len() as i32);
    }
    complex.slots = blocks[0].iter().zip(&blocks[2]).flat_map(|(&re, &im)| [re, im]).collect();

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
    let breaks = body.apply(Op::Binary(BinaryOp::less), &[allowed, gap]);
    let count = complex.columns.len();
    let first = flow.job(count, body, blocks.map(Read::Slots).into(), &[breaks])[0];
    (complex, (first.0..).take(count).map(Slot).collect())
}
