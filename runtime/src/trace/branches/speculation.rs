//! Decides which untaken arms run speculatively, and recovers from those that panic or do not end.
//!
//! The macro keeps such an arm from its effects and from the panics that it can see. What it cannot see, such as an
//! index out of bounds, unwinds with no message, and the recording starts again.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::panic;

use crate::base::run::{OnExit, silence_panics_while};
use crate::trace::{CURRENT, Recording, Site, current};

/// The deepest nesting of untaken arms.
const MAX_DEPTH: usize = 1024;
/// The deepest nesting for one branch in a function whose recursion only values end, and for nested derivatives.
const SHALLOW_RECURSION: usize = 2;
/// Past any of these limits, a recursion is taken to be one that only values end: the levels, and the attempts below
/// one arm and in a whole run.
const MAX_RECURSION: usize = 256;
const MAX_DEEP_ATTEMPTS: [usize; 2] = [1 << 12, 1 << 22];
/// The stack that the calls in an untaken arm may take, in bytes. A thread has two megabytes by default.
const STACK: usize = 1 << 20;
/// A branch is given up after this many failures, once restarts have cost [`RESTART_BUDGET`].
const MAX_FAILURES: usize = 4;
/// The work that restarts may waste, in nodes and attempts.
const RESTART_BUDGET: usize = 1 << 22;
/// The work that the loops of one untaken arm may [`spend`] before it is abandoned.
const FUEL: usize = 1 << 25;
pub(crate) const COMPARISON_COST: usize = 8;
/// The largest integer that an untaken arm may make of a value, which may be far outside the range that the arm
/// expects.
pub(crate) const MAX_COUNT: f64 = 65_536.0;

/// One run of an arm that is not taken.
#[derive(Clone, Copy)]
pub(crate) struct Attempt {
    ordinal: usize,
    site: Site,
}

/// Which arms of a branch on values a run is to follow.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Arms {
    /// Every arm that can be run and merged.
    #[default]
    Every,
    /// Also those that a tape cannot select, which then serves only for a pattern.
    Possible,
    /// Only the arm that is really taken.
    Taken,
}

#[derive(Default)]
pub(crate) struct Attempts {
    pub(super) arms: Arms,
    made: usize,
    running: Vec<Attempt>,
    fuel: usize,
    /// The stack's position when the outermost attempt began.
    stack: usize,
    /// The attempts beyond [`SHALLOW_RECURSION`]: since the outermost attempt began, and in the whole run.
    deep: [usize; 2],
    /// Whether this run has added to `shallow`, and so must start again.
    went_too_deep: bool,
    /// The site of the first attempt that was not known to be harmless.
    pub(super) first_risk: Option<Site>,
    /// The innermost attempt that was running when unwinding began.
    failed: Option<Attempt>,
    // The remaining fields carry over from failed runs.
    /// The ordinals of the attempts to leave out, in increasing order.
    skipped: Vec<usize>,
    failures: BTreeMap<Site, usize>,
    given_up: Vec<Site>,
    /// The branches that are followed only to [`SHALLOW_RECURSION`].
    shallow: Vec<Site>,
    wasted: usize,
}

impl Attempts {
    pub(crate) fn of(arms: Arms) -> Self {
        Self { arms, ..Self::default() }
    }

    /// Whether to run an untaken arm of the branch at `site`. A `harmless` one cannot panic.
    pub(crate) fn begin(&mut self, site: Site, harmless: bool) -> bool {
        self.made += 1;
        let levels = self.running.iter().filter(|outer| outer.site == site).count();
        let refused = self.arms == Arms::Taken
            || (cfg!(panic = "abort") && !harmless)
            || self.running.len() >= MAX_DEPTH
            || (levels >= SHALLOW_RECURSION && !self.may_recurse(site, levels))
            || self.skipped.binary_search(&self.made).is_ok()
            || self.given_up.contains(&site);
        if refused {
            return false;
        }
        if self.running.is_empty() {
            (self.fuel, self.stack, self.deep[0]) = (FUEL, stack_position(), 0);
        }
        if cfg!(panic = "unwind") {
            silence_panics_while(is_speculating);
        }
        self.first_risk = self.first_risk.or((!harmless).then_some(site));
        self.running.push(Attempt { ordinal: self.made, site });
        true
    }

    /// Whether to go beyond this many `levels`. Past a limit, the running arm is abandoned at its next test.
    fn may_recurse(&mut self, site: Site, levels: usize) -> bool {
        if self.shallow.contains(&site) {
            return false;
        }
        self.deep = self.deep.map(|count| count + 1);
        let is_too_deep = levels >= MAX_RECURSION
            || self.deep.iter().zip(MAX_DEEP_ATTEMPTS).any(|(&count, most)| count > most)
            || self.stack.abs_diff(stack_position()) > STACK / 2;
        if is_too_deep {
            self.shallow.push(site);
            (self.went_too_deep, self.fuel) = (true, 0);
        }
        !is_too_deep
    }

    /// Ends the latest attempt, and returns it so that it can be [resumed](Self::resume).
    pub(crate) fn end(&mut self) -> Option<Attempt> {
        let attempt = self.running.pop();
        if std::thread::panicking() {
            self.failed = self.failed.or(attempt);
        }
        attempt
    }

    pub(crate) fn resume(&mut self, attempt: Attempt) {
        self.running.push(attempt);
    }

    pub(crate) fn any_running(&self) -> bool {
        !self.running.is_empty()
    }

    /// The state for another run, or `None` if the panic was on the path that is really taken.
    pub(crate) fn after_failure(mut self, nodes: usize) -> Option<Self> {
        let Attempt { ordinal, site } = self.failed.take()?;
        self.wasted += nodes + self.made;
        self.deep = [0; 2];
        if std::mem::take(&mut self.went_too_deep) {
            return Some(Self { made: 0, running: Vec::new(), skipped: Vec::new(), ..self });
        }
        let failures = self.failures.entry(site).or_default();
        *failures += 1;
        // Leaving an attempt out renumbers those after it.
        self.skipped.retain(|&earlier| earlier < ordinal);
        self.skipped.push(ordinal);
        if *failures >= MAX_FAILURES && self.wasted > RESTART_BUDGET {
            self.given_up.push(site);
            self.skipped.clear();
        }
        Some(Self { made: 0, running: Vec::new(), ..self })
    }
}

#[inline(always)]
fn stack_position() -> usize {
    let local = 0_u8;
    std::hint::black_box(&raw const local).addr()
}

/// Charges `cost` to the running untaken arm, and abandons it if it has run too long or too deep, since it might never
/// end.
pub(crate) fn spend(cost: usize) {
    let is_spent = current(|Recording { attempts, .. }| {
        attempts.fuel = attempts.fuel.saturating_sub(cost);
        attempts.any_running() && (attempts.fuel == 0 || attempts.stack.abs_diff(stack_position()) > STACK)
    });
    if is_spent {
        abandon();
    }
}

/// Leaves the untaken arm that is running, without calling the panic hook.
#[cold]
pub(crate) fn abandon() -> ! {
    panic::resume_unwind(Box::new("an arm that is not taken was abandoned"))
}

/// Whether this thread is in an arm that is not taken. It cannot panic, so a panic hook may ask.
fn is_speculating() -> bool {
    CURRENT.try_with(|run| run.try_borrow().is_ok_and(|run| run.0.attempts.any_running())) == Ok(true)
}

/// Runs `work`, which records a function of its own, from within a twin.
///
/// Below an arm that is not taken, the values may lead a function to nest in itself without end.
pub(crate) fn nested_in<R>(is_taken: bool, work: impl FnOnce() -> R) -> R {
    thread_local! {
        /// The levels since the outermost arm that is not taken.
        static LEVELS: Cell<usize> = const { Cell::new(0) };
    }

    let outer = LEVELS.get();
    if outer >= SHALLOW_RECURSION {
        abandon();
    }
    LEVELS.set(outer + usize::from(outer > 0 || !is_taken));
    let _restore = OnExit(|| LEVELS.set(outer));
    work()
}
