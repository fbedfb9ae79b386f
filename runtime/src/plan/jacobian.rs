//! The results for one pattern, with the engine that computes them.

use num_traits::{Float, Zero};
use sprs::CsMat;

use super::decompress::Results;
use super::engine::{Call, Engine};
use super::function::Runs;
use super::layout::{Layout, block_places, storage};
use super::signature::Parts;
use super::{Options, Signature};
use crate::Error;
use crate::pattern::Pattern;

pub(super) struct Jacobian<S: Signature> {
    pub(super) pattern: Pattern,
    pub(super) colors: Vec<u32>,
    pub(super) value: Vec<S::Real>,
    pub(super) matrix: CsMat<S::Entry>,
    /// For a holomorphic function, the real 2 x 2 block of each stored entry, row by row.
    blocks: Vec<[S::Real; 4]>,
    pub(super) engine: Engine<S>,
}

impl<S: Signature> Jacobian<S> {
    pub(super) fn new(pattern: Pattern, colors: Option<&[usize]>, options: &Options) -> Result<Self, Error> {
        let layout = Layout::new(&pattern, S::Entry::PARTS, colors)?;
        let (structure, mut places) = storage(&pattern, options.csc);
        let matrix = structure.map(|()| S::Entry::default());
        let mut blocks = Vec::new();
        if Self::HOLOMORPHIC {
            blocks.resize(pattern.nnz(), [S::Real::zero(); 4]);
            places = block_places(&pattern, &places);
        }
        let (engine, value) = (Engine::new(&layout, &places), vec![S::Real::zero(); layout.pattern.rows()]);
        let colors = layout.colors;
        Ok(Self { pattern, colors, value, matrix, blocks, engine })
    }

    const HOLOMORPHIC: bool = S::Entry::PARTS == 2;

    pub(super) fn evaluate(
        &mut self,
        f: &impl Runs<S>,
        x: S::Input<'_>,
        lengths: &[usize],
        guarded: bool,
    ) -> Result<(), Error> {
        let stored = bytemuck::cast_slice_mut(self.matrix.data_mut());
        let entries = if Self::HOLOMORPHIC { self.blocks.as_flattened_mut() } else { stored };
        let results = Results { value: &mut self.value, entries };
        if let Some(row) = self.engine.evaluate(&mut Call { f, x, lengths, guarded, results })? {
            return Err(Error::PatternChanged { row: row / S::Entry::PARTS });
        }
        if Self::HOLOMORPHIC { self.fold_blocks() } else { Ok(()) }
    }

    /// Turns each block into a complex entry, if it meets the Cauchy-Riemann equations.
    fn fold_blocks(&mut self) -> Result<(), Error> {
        let tolerance = S::Real::epsilon().sqrt();
        let breaks = |&[a, b, c, d]: &[S::Real; 4]| {
            (a - d).abs() + (b + c).abs() > tolerance * (a.abs() + b.abs() + c.abs() + d.abs())
        };
        if let Some((_, (_, (row, column)))) =
            self.blocks.iter().zip(&self.matrix).find(|(block, _)| breaks(block))
        {
            return Err(Error::NotHolomorphic { row, column });
        }
        let stored: &mut [S::Real] = bytemuck::cast_slice_mut(self.matrix.data_mut());
        for (entry, &[re, _, im, _]) in stored.chunks_exact_mut(2).zip(&self.blocks) {
            entry.copy_from_slice(&[re, im]);
        }
        Ok(())
    }

    /// The bytes that it has reserved, scratch arguments apart.
    pub(super) fn memory(&self) -> usize {
        let indices = size_of_val(self.pattern.columns()) + size_of_val(self.pattern.row_starts());
        let numbers =
            size_of_val(self.matrix.data()) + size_of_val(&self.value[..]) + size_of_val(&self.blocks[..]);
        2 * indices + numbers + size_of_val(&self.colors[..]) + self.engine.memory()
    }

    /// Leaves no number that could pass for a result.
    pub(super) fn invalidate(&mut self) {
        self.value.fill(S::Real::nan());
        bytemuck::cast_slice_mut(self.matrix.data_mut()).fill(S::Real::nan());
    }
}
