//! Chooses the numbers that an evaluation runs on.

use std::ops::Range;

use super::decompress::{Findings, Results};
use super::function::Runs;
use super::layout::Layout;
use super::passes::Passes;
use super::rare::RareColors;
use super::{Inputs, Outputs, Signature};
use crate::Error;
use crate::number::{Active, BLOCK, Careful, Fast, MAX_BLOCKS, Mode, catching_faults};

/// What a pass costs besides its lanes, in lanes.
const PASS_OVERHEAD: usize = 6;

/// Each width is another copy of the user's function to compile, so there are few.
enum Widths<S: Signature> {
    Four(Passes<S, 1, Fast>),
    Eight(Passes<S, 2, Fast>),
    Twelve(Passes<S, 3, Fast>),
    Sixteen(Passes<S, 4, Fast>),
}

impl<S: Signature> Widths<S> {
    fn evaluate(
        &mut self,
        call: &mut Call<'_, '_, S, impl Runs<S>>,
        passes: Range<usize>,
    ) -> Result<Findings, Error> {
        match self {
            Self::Four(lanes) => lanes.evaluate(call, passes),
            Self::Eight(lanes) => lanes.evaluate(call, passes),
            Self::Twelve(lanes) => lanes.evaluate(call, passes),
            Self::Sixteen(lanes) => lanes.evaluate(call, passes),
        }
    }
}

/// One evaluation.
pub(super) struct Call<'a, 'x, S: Signature, F> {
    pub(super) f: &'a F,
    pub(super) x: S::Input<'x>,
    /// Of each input, in elements.
    pub(super) lengths: &'a [usize],
    pub(super) guarded: bool,
    pub(super) results: Results<'a, S::Real>,
}

impl<S: Signature, F: Runs<S>> Call<'_, '_, S, F> {
    pub(super) fn run<M: Mode>(
        &self,
        inputs: &[Active<S::Real, M>],
        outputs: &mut Vec<Active<S::Real, M>>,
        scratch: &mut S::Scratch<M>,
    ) -> Result<(), Error> {
        catching_faults(|| {
            self.f.run(Inputs::new(inputs, self.lengths), Outputs { numbers: outputs, open: false }, scratch)
        })
    }
}

const ALL: Range<usize> = 0..usize::MAX;

pub(super) struct Engine<S: Signature> {
    /// Missing on a processor that lacks the instructions.
    fast: Option<Widths<S>>,
    /// Stands in for all but the first pass, until that turns out to be slower.
    rare: Option<RareColors<S>>,
    careful: Passes<S, 1, Careful>,
}

impl<S: Signature> Engine<S> {
    pub(super) fn new(layout: &Layout<'_>, places: &[u32]) -> Self {
        let passes = |blocks: usize| layout.color_count.div_ceil(blocks * BLOCK);
        let blocks = (1..=MAX_BLOCKS)
            .min_by_key(|&blocks| passes(blocks) * (blocks * BLOCK + PASS_OVERHEAD))
            .unwrap_or(1);
        let fast = Fast::is_available().then(|| match blocks {
            1 => Widths::Four(Passes::new(layout, places)),
            2 => Widths::Eight(Passes::new(layout, places)),
            3 => Widths::Twelve(Passes::new(layout, places)),
            _ => Widths::Sixteen(Passes::new(layout, places)),
        });
        let rare = (fast.is_some() && passes(blocks) > 2)
            .then(|| RareColors::new(layout, places, blocks * BLOCK, passes(blocks) - 1));
        Self { fast, rare, careful: Passes::new(layout, places) }
    }

    /// Fills the results, and returns a row for which the pattern does not hold, if there is one.
    ///
    /// A NaN may be zero times infinity, and a stray column may have come through a zero slope.
    /// Only then do the careful products make a difference, so only then are they used.
    pub(super) fn evaluate(
        &mut self,
        call: &mut Call<'_, '_, S, impl Runs<S>>,
    ) -> Result<Option<usize>, Error> {
        if self.with_plain_products(call)? {
            Ok(None)
        } else {
            Ok(self.careful.evaluate(call, ALL)?.stray_row)
        }
    }

    /// Whether the results can stand.
    fn with_plain_products(&mut self, call: &mut Call<'_, '_, S, impl Runs<S>>) -> Result<bool, Error> {
        let Some(fast) = &mut self.fast else { return Ok(false) };
        if !fast.evaluate(call, 0..1)?.are_clean() {
            return Ok(false);
        }
        let rest = self.rare.as_mut().and_then(|rare| rare.evaluate(call)).unwrap_or_else(|| {
            self.rare = None;
            fast.evaluate(call, 1..ALL.end)
        });
        Ok(rest?.are_clean())
    }
}
