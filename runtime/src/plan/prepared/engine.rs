//! The two methods of computing a Jacobian, behind one trait object. See `erased.rs` for why.

use std::any::Any;
use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};

use sprs::CsMat;

use super::colors::{ColoredPattern, block_places, color_count, storage};
use super::erased::{ErasedSignature, Twins};
use super::evaluation::{Evaluation, Results};
use super::forward::engine::ForwardEngine;
use super::taped::bicolored::{BicoloredEngine, cheaper_than_columns, color};
use super::taped::strict::Strict;
use crate::active::Element;
use crate::base::{Error, Site, limits, memory};
use crate::ops::Real;
use crate::plan::Options;
use crate::plan::model::detect::detect;
use crate::sparse::Pattern;
use crate::sparse::coloring::{self, Scheme, lower_bound};

/// About the most memory that the matrix, its colors and the maps for duals take, for each real entry.
const BYTES_PER_ENTRY: usize = 40;

/// The reals of each input.
pub(super) type InputSlices<'a, T> = &'a [&'a [T]];

/// Computes the real entries of one pattern. It prints as its mode.
pub(super) trait Engine<T: Real>: fmt::Display + Send + Sync + UnwindSafe + RefUnwindSafe {
    fn pattern(&self) -> &Pattern;

    /// Fills the results, and returns a real row for which the pattern does not hold, if there is one.
    fn evaluate(
        &mut self,
        f: &dyn Twins<T>,
        x: InputSlices<'_, T>,
        guarded: bool,
        results: Results<'_, T>,
    ) -> Result<Option<usize>, Error>;

    /// Fails if a convention decides a derivative at `x`.
    fn check_strictly(&mut self, f: &dyn Twins<T>, x: InputSlices<'_, T>) -> Result<(), Error>;

    fn colors(&self) -> usize;

    /// The fewest colors that its scheme could need.
    fn lower_bound(&self) -> usize;

    fn svg(&self) -> String;

    /// The bytes that it has reserved.
    fn memory(&self) -> usize;
}

/// An engine, and the structure of the matrix that it fills.
type WithStructure<T> = (Box<dyn Engine<T>>, CsMat<()>);
/// A pattern over the reals, and the decisions on values whose other outcomes it does not cover.
type Detected = (Pattern, Vec<Site>);

/// The functions for one precision, which are compiled with the library.
#[expect(clippy::type_complexity, reason = "the fields are signatures")]
pub(super) struct Precompiled<T: Real> {
    pub(super) detect: fn(&dyn Twins<T>, InputSlices<'_, T>) -> Result<Detected, Error>,
    /// Takes a pattern, the reals in each of its entries, and the user's colors.
    pub(super) engine: fn(Pattern, usize, Option<&[usize]>, &Options) -> Result<WithStructure<T>, Error>,
}

static SINGLE: Precompiled<f32> = Precompiled { detect: detect_erased, engine: Colored::boxed };
static DOUBLE: Precompiled<f64> = Precompiled { detect: detect_erased, engine: Colored::boxed };

impl<T: Real> Precompiled<T> {
    pub(super) fn get() -> &'static Self {
        [&SINGLE as &dyn Any, &DOUBLE]
            .into_iter()
            .find_map(<dyn Any>::downcast_ref)
            .expect("there are two precisions")
    }
}

fn detect_erased<T: Real + Element<Real = T>>(
    f: &dyn Twins<T>,
    x: InputSlices<'_, T>,
) -> Result<Detected, Error> {
    let mut joined = Vec::new();
    let x = join(x, &mut joined)?;
    detect::<ErasedSignature<T>>(&f, x, &[x.len()])
}

/// The inputs end to end. If there are several, they are copied to `joined`.
fn join<'a, T: Real>(x: InputSlices<'a, T>, joined: &'a mut Vec<T>) -> Result<&'a [T], Error> {
    if let [only] = x {
        return Ok(only);
    }
    joined.clear();
    memory::reserve_exact(joined, x.iter().map(|reals| reals.len()).sum())?;
    x.iter().for_each(|reals| joined.extend_from_slice(reals));
    Ok(joined)
}

struct Colored<T: Real + Element<Real = T>> {
    pattern: Pattern,
    /// The reals in an entry: 2 for a holomorphic function, whose real entries are stored as 2 x 2 blocks.
    parts: usize,
    csc: bool,
    method: JacobianMethod<T>,
    strict: Option<Strict<ErasedSignature<T>, false>>,
    joined: Vec<T>,
}

enum JacobianMethod<T: Real + Element<Real = T>> {
    /// For a coloring of the columns.
    Duals(Box<ForwardEngine<ErasedSignature<T>>>),
    /// For one with row colors.
    Sweeps(Box<BicoloredEngine<ErasedSignature<T>>>),
}

impl<T: Real + Element<Real = T>> Colored<T>
where
    Self: Engine<T>,
{
    fn boxed(
        pattern: Pattern,
        parts: usize,
        colors: Option<&[usize]>,
        options: &Options,
    ) -> Result<WithStructure<T>, Error> {
        let _span = tracing::info_span!("color", entries = pattern.nnz()).entered();
        limits::ENTRIES.check(pattern.nnz() * parts * parts)?;
        pattern.check_memory(BYTES_PER_ENTRY * parts * parts)?;
        let with_rows = match options.scheme {
            None if colors.is_none() => cheaper_than_columns(&pattern.refined(parts))?,
            None | Some(Scheme::Columns) => None,
            Some(scheme) => Some(color(&pattern.refined(parts), scheme)?),
        };
        let (structure, places) = stored(&pattern, parts, options.csc);
        let method = match with_rows {
            Some(coloring) => JacobianMethod::Sweeps(BicoloredEngine::new(coloring, &places).into()),
            None => {
                let colored = ColoredPattern::new(&pattern, parts, colors)?;
                JacobianMethod::Duals(ForwardEngine::new(colored, &places, options.once)?.into())
            }
        };
        Ok((
            Box::new(Self { pattern, parts, csc: options.csc, method, strict: None, joined: Vec::new() }),
            structure,
        ))
    }
}

/// The structure of the matrix, and where each real entry is put.
fn stored(pattern: &Pattern, parts: usize, csc: bool) -> (CsMat<()>, Vec<u32>) {
    let (structure, places) = storage(pattern, csc);
    (structure, if parts == 2 { block_places(pattern, &places) } else { places })
}

impl<T: Real + Element<Real = T>> Engine<T> for Colored<T>
where
    Self: Send + Sync + UnwindSafe + RefUnwindSafe,
{
    fn pattern(&self) -> &Pattern {
        &self.pattern
    }

    fn evaluate(
        &mut self,
        f: &dyn Twins<T>,
        x: InputSlices<'_, T>,
        guarded: bool,
        results: Results<'_, T>,
    ) -> Result<Option<usize>, Error> {
        let Self { pattern, parts, csc, method, joined, .. } = self;
        let x = join(x, joined)?;
        let mut call = Evaluation { f: &f, x, lengths: &[x.len()], guarded, results };
        match method {
            JacobianMethod::Duals(engine) => {
                engine.evaluate(&mut call, || (pattern.refined(*parts), stored(pattern, *parts, *csc).1))
            }
            JacobianMethod::Sweeps(sweeps) => sweeps.evaluate(&mut call),
        }
    }

    fn check_strictly(&mut self, f: &dyn Twins<T>, x: InputSlices<'_, T>) -> Result<(), Error> {
        let x = join(x, &mut self.joined)?;
        match &mut self.strict {
            Some(strict) => strict.check(&f, x),
            none => none.insert(Strict::new(&f, x)?).check(&f, x),
        }
    }

    fn colors(&self) -> usize {
        match &self.method {
            JacobianMethod::Duals(engine) => color_count(&engine.colors),
            JacobianMethod::Sweeps(sweeps) => sweeps.coloring.colors(),
        }
    }

    fn lower_bound(&self) -> usize {
        match &self.method {
            JacobianMethod::Duals(_) => lower_bound(&self.pattern) * self.parts,
            JacobianMethod::Sweeps(sweeps) => sweeps.coloring.lower_bound(),
        }
    }

    fn svg(&self) -> String {
        match &self.method {
            JacobianMethod::Duals(engine) => coloring::svg(&self.pattern.refined(self.parts), &engine.colors),
            JacobianMethod::Sweeps(sweeps) => sweeps.coloring.svg(),
        }
    }

    fn memory(&self) -> usize {
        let indices = size_of_val(self.pattern.columns()) + size_of_val(self.pattern.row_starts());
        let method = match &self.method {
            JacobianMethod::Duals(engine) => size_of_val(&engine.colors[..]) + engine.memory(),
            JacobianMethod::Sweeps(sweeps) => indices + sweeps.memory(),
        };
        2 * indices + size_of_val(&self.joined[..]) + method
    }
}

impl<T: Real + Element<Real = T>> fmt::Display for Colored<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.method {
            JacobianMethod::Duals(engine) => engine.fmt(f),
            JacobianMethod::Sweeps(sweeps) => sweeps.fmt(f),
        }
    }
}
