//! The checks of a strict plan, which find derivatives that come from a convention and not from calculus.
//!
//! They read a tape that was recorded with a [`Log`]. `zeros` finds zero times infinity, and `loops` finds loops that
//! ended before their derivatives had converged.

mod loops;
mod zeros;

use std::ops::Range;

use super::LinearTape;
use super::tangent::{SlotTangent, step};
use super::tape::current;
use crate::active::users_line;
use crate::base::{Error, Site, run};

/// What a strict run notes beside its tape.
#[derive(Default)]
pub(crate) struct Log {
    /// The latest operation that could have an infinite partial.
    site: Option<Site>,
    /// The slots whose step or second partial is infinite or NaN, in order.
    singular: Vec<(u32, Site)>,
    comparisons: Vec<LoggedComparison>,
    /// The comparisons within each loop that a test has ended.
    loops: Vec<Range<usize>>,
    /// The slot of each root that was given to `implicit`, and how many loops had ended by then.
    roots: Vec<(u32, usize)>,
}

struct LoggedComparison {
    /// The slots of the two operands, and of their difference.
    slots: [u32; 3],
    sides: [f64; 2],
    is_equality: bool,
    site: Site,
}

fn with_log<R>(access: impl FnOnce(&mut Log) -> R) -> Option<R> {
    current(|tape| tape.log.as_deref_mut().map(access))
}

#[inline]
pub(super) fn is_on() -> bool {
    with_log(|_| ()).is_some()
}

/// Notes that the operation at `site` is next, and tells whether the run is strict.
#[inline]
pub(super) fn visit(site: Site) -> bool {
    with_log(|log| log.site = Some(users_line(site))).is_some()
}

/// Notes that the latest operation has given this slot a partial that is not finite.
pub(super) fn note_singular(slot: u32) {
    with_log(|log| log.site.map(|site| run::push(&mut log.singular, (slot, site))));
}

#[inline]
pub(super) fn note_comparison(sides: [(f64, SlotTangent); 2], is_equality: bool, site: Site) {
    let (links, sides) = (sides.map(|side| side.1), sides.map(|side| side.0));
    if links.iter().any(|link| link.varies()) && is_on() {
        let slots = [links[0], links[1], links[0].plus(links[1].scaled(-1.0))]
            .map(|link| if link.varies() { link.in_own_slot().slot() } else { 0 });
        with_log(|log| run::push(&mut log.comparisons, LoggedComparison { slots, sides, is_equality, site }));
    }
}

#[inline]
pub(super) fn comparisons_so_far() -> usize {
    with_log(|log| log.comparisons.len()).unwrap_or(0)
}

/// Notes that a test has ended the loop whose comparisons begin at `first`, or else after the last loop's.
#[inline]
pub(super) fn note_exit(first: Option<usize>) {
    with_log(|log| {
        let first = first.or(log.loops.last().map(|last| last.end)).unwrap_or(0);
        first < log.comparisons.len() && run::push(&mut log.loops, first..log.comparisons.len())
    });
}

/// Notes a root given to `implicit`, whose derivative is replaced by that from its equation.
#[inline]
pub(super) fn note_root(link: SlotTangent) {
    let slot = link.slot();
    with_log(|log| run::push(&mut log.roots, (slot, log.loops.len())));
}

/// `link` times a `factor` that is zero or not finite, as a step of its own, where the search can find it.
pub(super) fn logged_product(link: SlotTangent, factor: f64) -> SlotTangent {
    let result = step(link.in_own_slot().with_scale(factor), SlotTangent::to(0));
    if !factor.is_finite() {
        note_singular(result.slot());
    }
    result
}

impl LinearTape {
    /// Makes the following runs strict.
    pub(crate) fn keep_log(&mut self) {
        self.log = Some(Box::default());
    }

    /// Fails if a convention has decided a derivative of the last run, whose machine epsilon is `epsilon`.
    pub(crate) fn check_strictly(
        &self,
        inputs: &[f64],
        epsilon: f64,
        second_order: bool,
    ) -> Result<(), Error> {
        let Some(log) = self.log.as_deref() else { return Ok(()) };
        if let Some(location) = zeros::meeting_infinity(self, log, epsilon)? {
            return Err(Error::ZeroTimesInfinity { location });
        }
        let unconverged = loops::unconverged(self, log, inputs, epsilon, second_order)?;
        unconverged.map_or(Ok(()), |location| Err(Error::Unconverged { location }))
    }
}

impl Log {
    pub(super) fn clear(&mut self) {
        self.singular.clear();
        self.comparisons.clear();
        self.loops.clear();
        self.roots.clear();
    }
}
