//! Chooses the width of the duals, and when to pay for careful products.

use super::Signature;
use super::function::Runs;
use super::layout::Layout;
use super::passes::{Passes, Results};
use crate::Error;
use crate::number::{BLOCK, Careful, Fast};

/// What a pass costs besides its lanes, in lanes.
const PASS_OVERHEAD: usize = 6;

/// Each width is another copy of the user's function to compile, so there are few.
enum Widths<S: Signature> {
    Four(Passes<S, 1, Fast>),
    Eight(Passes<S, 2, Fast>),
    Twelve(Passes<S, 3, Fast>),
    Sixteen(Passes<S, 4, Fast>),
}

pub(super) struct Engine<S: Signature> {
    /// Missing on a processor that lacks the instructions.
    fast: Option<Widths<S>>,
    careful: Passes<S, 1, Careful>,
}

impl<S: Signature> Engine<S> {
    pub(super) fn new(layout: &Layout<'_>, places: &[u32]) -> Self {
        let cost =
            |blocks: &usize| layout.color_count.div_ceil(blocks * BLOCK) * (blocks * BLOCK + PASS_OVERHEAD);
        let fast = Fast::is_available().then(|| match (1..=4).min_by_key(cost) {
            Some(1) => Widths::Four(Passes::new(layout, places)),
            Some(2) => Widths::Eight(Passes::new(layout, places)),
            Some(3) => Widths::Twelve(Passes::new(layout, places)),
            _ => Widths::Sixteen(Passes::new(layout, places)),
        });
        Self { fast, careful: Passes::new(layout, places) }
    }

    /// Fills the results, and returns a row for which the pattern does not hold, if there is one.
    ///
    /// A NaN may be zero times infinity, and a stray column may have come through a zero slope.
    /// Only then do the careful products make a difference, so only then are they used.
    pub(super) fn evaluate(
        &mut self,
        f: &impl Runs<S>,
        x: S::Input<'_>,
        lengths: &[usize],
        results: Results<'_, S::Real>,
        guarded: bool,
    ) -> Result<Option<usize>, Error> {
        if let Some(fast) = &mut self.fast {
            let results = Results { value: results.value, entries: results.entries };
            let findings = match fast {
                Widths::Four(passes) => passes.evaluate(f, x, lengths, results, guarded),
                Widths::Eight(passes) => passes.evaluate(f, x, lengths, results, guarded),
                Widths::Twelve(passes) => passes.evaluate(f, x, lengths, results, guarded),
                Widths::Sixteen(passes) => passes.evaluate(f, x, lengths, results, guarded),
            }?;
            if !findings.nan && findings.stray_row.is_none() {
                return Ok(None);
            }
        }
        Ok(self.careful.evaluate(f, x, lengths, results, guarded)?.stray_row)
    }
}
