//! The results for one pattern, with the engine that computes them.

use num_traits::{Float, Zero};
use sprs::CsMat;

use super::colors::{ColoredPattern, block_places, color_count, storage};
use super::evaluation::{Evaluation, Results};
use super::forward::engine::ForwardEngine;
use super::taped::bicolored::{BicoloredEngine, cheaper_than_columns, color};
use crate::active::Parts;
use crate::base::{Error, limits};
use crate::plan::function::Runs;
use crate::plan::model::call::Invalidate;
use crate::plan::{Options, Signature};
use crate::sparse::Pattern;
use crate::sparse::coloring::Scheme;

/// About the most memory that the matrix, its colors and the maps for duals take, for each real entry.
const BYTES_PER_ENTRY: usize = 40;

pub(super) struct ColoredJacobian<S: Signature> {
    pub(super) pattern: Pattern,
    pub(super) value: Vec<S::Real>,
    pub(super) matrix: CsMat<S::Entry>,
    /// For a holomorphic function, the real 2 x 2 block of each stored entry, row by row.
    blocks: Vec<[S::Real; 4]>,
    pub(super) method: JacobianMethod<S>,
}

pub(super) enum JacobianMethod<S: Signature> {
    /// For a coloring of the columns.
    Duals(Box<ForwardEngine<S>>),
    /// For one with row colors.
    Sweeps(Box<BicoloredEngine<S>>),
}

impl<S: Signature> ColoredJacobian<S> {
    pub(super) fn new(pattern: Pattern, colors: Option<&[usize]>, options: &Options) -> Result<Self, Error> {
        let _span = tracing::info_span!("color", entries = pattern.nnz()).entered();
        let parts = S::Entry::PARTS;
        limits::ENTRIES.check(pattern.nnz() * parts * parts)?;
        pattern.check_memory(BYTES_PER_ENTRY * parts * parts)?;
        let with_rows = match options.scheme {
            None if colors.is_none() => cheaper_than_columns(&pattern.refined(parts))?,
            None | Some(Scheme::Columns) => None,
            Some(scheme) => Some(color(&pattern.refined(parts), scheme)?),
        };
        let (structure, places) = Self::stored(&pattern, options.csc);
        let (value, matrix) =
            (vec![S::Real::zero(); pattern.rows() * parts], structure.map(|()| S::Entry::default()));
        let blocks = vec![[S::Real::zero(); 4]; if Self::HOLOMORPHIC { pattern.nnz() } else { 0 }];
        drop(structure);
        let method = match with_rows {
            Some(coloring) => JacobianMethod::Sweeps(Box::new(BicoloredEngine::new(coloring, &places))),
            None => JacobianMethod::Duals(
                ForwardEngine::new(ColoredPattern::new(&pattern, parts, colors)?, &places, options.once)?
                    .into(),
            ),
        };
        Ok(Self { pattern, value, matrix, blocks, method })
    }

    /// The structure of the matrix, and where each real entry is put.
    fn stored(pattern: &Pattern, csc: bool) -> (CsMat<()>, Vec<u32>) {
        let (structure, places) = storage(pattern, csc);
        (structure, if Self::HOLOMORPHIC { block_places(pattern, &places) } else { places })
    }

    pub(super) fn colors(&self) -> usize {
        match &self.method {
            JacobianMethod::Duals(engine) => color_count(&engine.colors),
            JacobianMethod::Sweeps(sweeps) => sweeps.coloring.colors(),
        }
    }

    const HOLOMORPHIC: bool = S::Entry::PARTS == 2;

    pub(super) fn evaluate(
        &mut self,
        f: &impl Runs<S>,
        x: S::Input<'_>,
        lengths: &[usize],
        guarded: bool,
    ) -> Result<(), Error> {
        let csc = self.matrix.is_csc();
        let structure = || (self.pattern.refined(S::Entry::PARTS), Self::stored(&self.pattern, csc).1);
        let stored = bytemuck::cast_slice_mut(self.matrix.data_mut());
        let entries = if Self::HOLOMORPHIC { self.blocks.as_flattened_mut() } else { stored };
        let results = Results { value: &mut self.value, entries };
        let mut call = Evaluation { f, x, lengths, guarded, results };
        let violation = match &mut self.method {
            JacobianMethod::Duals(engine) => engine.evaluate(&mut call, structure)?,
            JacobianMethod::Sweeps(sweeps) => sweeps.evaluate(&mut call)?,
        };
        if let Some(row) = violation {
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
        let indices = size_of_val(self.pattern.columns()) + size_of_val(self.pattern.row_starts());
        let numbers =
            size_of_val(self.matrix.data()) + size_of_val(&self.value[..]) + size_of_val(&self.blocks[..]);
        let method = match &self.method {
            JacobianMethod::Duals(engine) => size_of_val(&engine.colors[..]) + engine.memory(),
            JacobianMethod::Sweeps(sweeps) => indices + sweeps.memory(),
        };
        2 * indices + numbers + method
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
