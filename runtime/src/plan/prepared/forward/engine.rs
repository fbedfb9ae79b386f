//! Chooses the numbers that an evaluation runs on.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use super::passes::Passes;
use super::sparse_pass::RareColors;
use crate::active::{Careful, Fast, MAX_BLOCKS};
use crate::base::Error;
use crate::ops::BLOCK;
use crate::plan::Signature;
use crate::plan::function::Runs;
use crate::plan::model::call;
use crate::plan::prepared::colors::Layout;
use crate::plan::prepared::evaluation::Call;
use crate::sparse::Pattern;

/// What a pass costs besides its lanes, in lanes.
const PASS_OVERHEAD: usize = 6;

/// What this many colors cost in passes of the widest duals, in lanes.
pub(crate) fn columns_cost(colors: usize) -> usize {
    colors + PASS_OVERHEAD * colors.div_ceil(MAX_BLOCKS * BLOCK)
}

/// The width in blocks that stands for `blocks`. A debug build has only one, to compile quickly.
const fn built(blocks: usize) -> usize {
    if cfg!(debug_assertions) { 2 } else { blocks }
}

/// Each width is another copy of the user's function to compile, so there are few.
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

pub(crate) struct Engine<S: Signature> {
    /// Of each real column.
    pub(crate) colors: Vec<u32>,
    /// Missing on a processor that lacks the instructions.
    fast: Option<Widths<S>>,
    /// Stands in for all but the first pass, until that turns out to be slower.
    rare: Option<RareColors<S>>,
    /// A plan for one evaluation makes these only if it needs them.
    careful: Option<Passes<S, 1, Careful>>,
}

impl<S: Signature> fmt::Display for Engine<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fast = self.fast.as_ref().map(|fast| with_lanes!(fast, |lanes| lanes.size()));
        let (lanes, passes) = fast.or(self.careful.as_ref().map(Passes::size)).unwrap_or_default();
        match passes {
            _ if self.rare.is_some() => write!(f, "forward, 1 pass of {lanes} lanes and 1 of sparse duals"),
            1 => write!(f, "forward, 1 pass of {lanes} lanes"),
            _ => write!(f, "forward, {passes} passes of {lanes} lanes"),
        }
    }
}

impl<S: Signature> Engine<S> {
    pub(crate) fn new(whole: Layout<'_>, places: &[u32], once: bool) -> Result<Self, Error> {
        let layout = &whole;
        let passes = |blocks: usize| layout.color_count.div_ceil(blocks * BLOCK);
        let has_rare_colors = passes(MAX_BLOCKS) > 2;
        let cost = |&blocks: &usize| passes(blocks) * (blocks * BLOCK + PASS_OVERHEAD);
        let blocks =
            built((1..=MAX_BLOCKS).min_by_key(cost).filter(|_| !has_rare_colors).unwrap_or(MAX_BLOCKS));
        let fast = match blocks {
            _ if !Fast::is_available() => None,
            1 => Some(Widths::Four(Passes::new(layout, places)?)),
            2 => Some(Widths::Eight(Passes::new(layout, places)?)),
            3 => Some(Widths::Twelve(Passes::new(layout, places)?)),
            _ => Some(Widths::Sixteen(Passes::new(layout, places)?)),
        };
        let careful = (!once).then(|| Passes::new(layout, places)).transpose()?;
        // Without memory for their pool, rare colors take lanes, as they do when it overflows.
        let rare = (fast.is_some() && has_rare_colors)
            .then(|| RareColors::new(layout, places, blocks * BLOCK, passes(blocks) - 1))
            .and_then(Result::ok);
        Ok(Self { colors: whole.colors, fast, rare, careful })
    }

    /// The bytes that it has reserved.
    pub(crate) fn memory(&self) -> usize {
        let fast = self.fast.as_ref().map_or(0, |fast| with_lanes!(fast, |lanes| lanes.memory()));
        fast + self.rare.as_ref().map_or(0, RareColors::memory)
            + self.careful.as_ref().map_or(0, Passes::memory)
    }

    /// Fills the results, and returns a row for which the pattern does not hold, if there is one.
    ///
    /// A NaN may be zero times infinity, an infinity may be an overflow on the way, a partial by a huge input may
    /// underflow, and a stray column may have come through a zero slope. Only then are the careful products used.
    /// `structure` gives the real pattern and its places again.
    pub(crate) fn evaluate<'a>(
        &mut self,
        call: &mut Call<'_, '_, S, impl Runs<S>>,
        structure: impl FnOnce() -> (Cow<'a, Pattern>, Vec<u32>),
    ) -> Result<Option<usize>, Error> {
        if self.with_plain_products(call)? {
            return Ok(None);
        }
        let careful = match &mut self.careful {
            Some(careful) => careful,
            none => {
                let (pattern, places) = structure();
                none.insert(Passes::new(&Layout::with_colors(pattern, self.colors.clone()), &places)?)
            }
        };
        Ok(careful.evaluate(call, ALL)?.stray_row)
    }

    /// Whether the results can stand.
    fn with_plain_products(&mut self, call: &mut Call<'_, '_, S, impl Runs<S>>) -> Result<bool, Error> {
        let Some(fast) = self.fast.as_mut().filter(|_| !call::has_huge(call.x)) else { return Ok(false) };
        let mut run = |call: &mut _, passes| with_lanes!(fast, |lanes| lanes.evaluate(call, passes));
        if !run(call, 0..1)?.are_clean() {
            return Ok(false);
        }
        let rest = self.rare.as_mut().and_then(|rare| rare.evaluate(call)).unwrap_or_else(|| {
            self.rare = None;
            run(call, 1..ALL.end)
        });
        Ok(rest?.are_clean())
    }
}
