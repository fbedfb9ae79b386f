//! The results for one pattern, with the engine that computes them.

use num_traits::{Float, Zero};
use sprs::CsMat;

use super::engine::{Engine, InputSlices, Precompiled};
use super::erased::Twins;
use super::evaluation::Results;
use crate::active::Parts;
use crate::base::Error;
use crate::plan::model::call::Invalidate;
use crate::plan::{Options, Signature};
use crate::sparse::Pattern;

pub(super) struct ColoredJacobian<S: Signature> {
    pub(super) value: Vec<S::Real>,
    pub(super) matrix: CsMat<S::Entry>,
    /// For a holomorphic function, the real 2 x 2 block of each stored entry, row by row.
    blocks: Vec<[S::Real; 4]>,
    pub(super) engine: Box<dyn Engine<S::Real>>,
}

impl<S: Signature> ColoredJacobian<S> {
    pub(super) fn new(pattern: Pattern, colors: Option<&[usize]>, options: &Options) -> Result<Self, Error> {
        let (engine, structure) = (Precompiled::get().engine)(pattern, S::Entry::PARTS, colors, options)?;
        let value = vec![S::Real::zero(); structure.rows() * S::Entry::PARTS];
        let blocks = vec![[S::Real::zero(); 4]; if Self::HOLOMORPHIC { structure.nnz() } else { 0 }];
        Ok(Self { value, matrix: structure.map(|()| S::Entry::default()), blocks, engine })
    }

    const HOLOMORPHIC: bool = S::Entry::PARTS == 2;

    pub(super) fn evaluate(
        &mut self,
        f: &dyn Twins<S::Real>,
        x: InputSlices<'_, S::Real>,
        guarded: bool,
    ) -> Result<(), Error> {
        let stored = bytemuck::cast_slice_mut(self.matrix.data_mut());
        let entries = if Self::HOLOMORPHIC { self.blocks.as_flattened_mut() } else { stored };
        if let Some(row) = self.engine.evaluate(f, x, guarded, Results { value: &mut self.value, entries })? {
            return Err(Error::PatternChanged { row: row / S::Entry::PARTS });
        }
        if Self::HOLOMORPHIC { self.fold_blocks() } else { Ok(()) }
    }

    /// Turns each block into a complex entry, if it meets the Cauchy-Riemann equations.
    fn fold_blocks(&mut self) -> Result<(), Error> {
        if let Some((_, (_, (row, column)))) =
            self.blocks.iter().zip(&self.matrix).find(|&(&block, _)| !is_holomorphic(block))
        {
            return Err(Error::NotHolomorphic { row, column });
        }
        let stored: &mut [S::Real] = bytemuck::cast_slice_mut(self.matrix.data_mut());
        for (entry, &[re, _, im, _]) in stored.chunks_exact_mut(2).zip(&self.blocks) {
            entry.copy_from_slice(&[re, im]);
        }
        Ok(())
    }

    /// The bytes that it has reserved, apart from the twin's copies of `&mut` arguments.
    pub(super) fn memory(&self) -> usize {
        let numbers =
            size_of_val(self.matrix.data()) + size_of_val(&self.value[..]) + size_of_val(&self.blocks[..]);
        numbers + self.engine.memory()
    }
}

/// Whether a real 2 x 2 block, row by row, meets the Cauchy-Riemann equations. One with a NaN passes.
pub(crate) fn is_holomorphic<T: Float>([a, b, c, d]: [T; 4]) -> bool {
    let breaks =
        (a - d).abs() + (b + c).abs() > T::epsilon().sqrt() * (a.abs() + b.abs() + c.abs() + d.abs());
    !breaks
}

impl<S: Signature> Invalidate for ColoredJacobian<S> {
    fn invalidate(&mut self) {
        self.value.fill(S::Real::nan());
        bytemuck::cast_slice_mut(self.matrix.data_mut()).fill(S::Real::nan());
    }
}
