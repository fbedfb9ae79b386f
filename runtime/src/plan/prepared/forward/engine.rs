//! Chooses the duals that an evaluation runs on: their width, sparse duals, and the strong-zero fallback.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use super::passes::Passes;
use super::sparse_pass::SparsePass;
use crate::active::{Fast, MAX_BLOCKS, StrongZero};
use crate::base::Error;
use crate::ops::BLOCK;
use crate::plan::Signature;
use crate::plan::function::Runs;
use crate::plan::model::call;
use crate::plan::prepared::colors::ColoredPattern;
use crate::plan::prepared::evaluation::Evaluation;
use crate::sparse::Pattern;

/// What a pass costs besides its lanes, in lanes.
const PASS_OVERHEAD: usize = 6;

/// What this many colors cost in passes of the widest duals, in lanes.
pub(crate) fn columns_cost(colors: usize) -> usize {
    colors + PASS_OVERHEAD * colors.div_ceil(MAX_BLOCKS * BLOCK)
}

/// The width, in blocks, that is compiled to serve `blocks`. A debug build has only one width, to compile quickly.
pub(in crate::plan) const fn built(blocks: usize) -> usize {
    match blocks {
        _ if cfg!(debug_assertions) => 2,
        _ if cfg!(feature = "all-widths") => blocks,
        _ => blocks.next_multiple_of(2),
    }
}

/// Each width is another copy of the user's function to compile, so there are few. Variants of
/// equal width share theirs.
enum Widths<S: Signature> {
    Four(Passes<S, { built(1) }, Fast>),
    Eight(Passes<S, { built(2) }, Fast>),
    Twelve(Passes<S, { built(3) }, Fast>),
    Sixteen(Passes<S, { built(4) }, Fast>),
}

/// Evaluates `$body` with `$lanes` bound to the passes of whichever width is in use.
macro_rules! with_lanes {
    ($widths:expr, |$lanes:ident| $body:expr) => {
        match $widths {
            Widths::Four($lanes) => $body,
            Widths::Eight($lanes) => $body,
            Widths::Twelve($lanes) => $body,
            Widths::Sixteen($lanes) => $body,
        }
    };
}

const ALL: Range<usize> = 0..usize::MAX;

pub(crate) struct ForwardEngine<S: Signature> {
    /// The color of each real column.
    pub(crate) colors: Vec<u32>,
    /// The passes with plain products. `None` on a processor that lacks the instructions.
    fast: Option<Widths<S>>,
    /// Replaces all passes but the first, until that turns out to be slower.
    sparse_pass: Option<SparsePass<S>>,
    /// The fallback passes. A plan for one evaluation makes them only if it needs them.
    strong_zero: Option<Passes<S, 1, StrongZero>>,
}

impl<S: Signature> fmt::Display for ForwardEngine<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fast = self.fast.as_ref().map(|fast| with_lanes!(fast, |lanes| lanes.size()));
        let (lanes, passes) = fast.or(self.strong_zero.as_ref().map(Passes::size)).unwrap_or_default();
        match passes {
            _ if self.sparse_pass.is_some() => {
                write!(f, "forward, 1 pass of {lanes} lanes and 1 of sparse duals")
            }
            1 => write!(f, "forward, 1 pass of {lanes} lanes"),
            _ => write!(f, "forward, {passes} passes of {lanes} lanes"),
        }
    }
}

impl<S: Signature> ForwardEngine<S> {
    pub(crate) fn new(whole: ColoredPattern<'_>, places: &[u32], once: bool) -> Result<Self, Error> {
        let colored = &whole;
        let passes = |blocks: usize| colored.color_count.div_ceil(blocks * BLOCK);
        let has_many_colors = passes(MAX_BLOCKS) > 2;
        let cost = |&blocks: &usize| passes(blocks) * (blocks * BLOCK + PASS_OVERHEAD);
        let blocks = built(
            (1..=MAX_BLOCKS).map(built).min_by_key(cost).filter(|_| !has_many_colors).unwrap_or(MAX_BLOCKS),
        );
        let fast = match blocks {
            _ if !Fast::is_available() => None,
            1 => Some(Widths::Four(Passes::new(colored, places)?)),
            2 => Some(Widths::Eight(Passes::new(colored, places)?)),
            3 => Some(Widths::Twelve(Passes::new(colored, places)?)),
            _ => Some(Widths::Sixteen(Passes::new(colored, places)?)),
        };
        let strong_zero = (!once).then(|| Passes::new(colored, places)).transpose()?;
        // Without memory for their pool, the later colors take lanes, as they do when it overflows.
        let sparse_pass = (fast.is_some() && has_many_colors)
            .then(|| SparsePass::new(colored, places, blocks * BLOCK, passes(blocks) - 1))
            .and_then(Result::ok);
        Ok(Self { colors: whole.colors, fast, sparse_pass, strong_zero })
    }

    /// The bytes that it has reserved.
    pub(crate) fn memory(&self) -> usize {
        let fast = self.fast.as_ref().map_or(0, |fast| with_lanes!(fast, |lanes| lanes.memory()));
        fast + self.sparse_pass.as_ref().map_or(0, SparsePass::memory)
            + self.strong_zero.as_ref().map_or(0, Passes::memory)
    }

    /// Fills the results, and returns a row for which the pattern does not hold, if there is one.
    ///
    /// A NaN may be zero times infinity, an infinity may be an overflow on the way, a partial by a huge input may
    /// underflow, and a column outside the pattern may have come through a zero partial. Only then are strong-zero
    /// products used.
    /// `structure` gives the real pattern and its places again.
    pub(crate) fn evaluate<'a>(
        &mut self,
        call: &mut Evaluation<'_, '_, S, impl Runs<S>>,
        structure: impl FnOnce() -> (Cow<'a, Pattern>, Vec<u32>),
    ) -> Result<Option<usize>, Error> {
        if self.with_plain_products(call)? {
            return Ok(None);
        }
        let strong_zero = match &mut self.strong_zero {
            Some(strong_zero) => strong_zero,
            none => {
                let (pattern, places) = structure();
                none.insert(Passes::new(&ColoredPattern::with_colors(pattern, self.colors.clone()), &places)?)
            }
        };
        Ok(strong_zero.evaluate(call, ALL)?.violated_row)
    }

    /// Evaluates with plain products, and tells whether the results need no retry with strong-zero ones.
    fn with_plain_products(&mut self, call: &mut Evaluation<'_, '_, S, impl Runs<S>>) -> Result<bool, Error> {
        let Some(fast) = self.fast.as_mut().filter(|_| !call::has_huge(call.x)) else { return Ok(false) };
        let mut run = |call: &mut _, passes| with_lanes!(fast, |lanes| lanes.evaluate(call, passes));
        if !run(call, 0..1)?.are_clean() {
            return Ok(false);
        }
        let rest =
            self.sparse_pass.as_mut().and_then(|sparse_pass| sparse_pass.evaluate(call)).unwrap_or_else(
                || {
                    self.sparse_pass = None;
                    run(call, 1..ALL.end)
                },
            );
        Ok(rest?.are_clean())
    }
}
