//! Runs every arm of a branch on differentiated values, and merges what they yield.
//!
//! The macro puts the branch in a loop. Each *round* takes another path through its decisions, and the path that is
//! really taken comes last. With duals there is one round, and the loop compiles away.

use std::cmp::Ordering;
use std::marker::PhantomData;
use std::panic::Location;

use smallvec::SmallVec;

use super::leaves::Walked;
use crate::active::Mode;
use crate::base::Site;
use crate::support::{Condition, Leaves, Walk, Watch};
use crate::trace::{Attempt, Decision, Recording, TraceNode, current};

pub struct Fork<M: Mode> {
    /// Whether the arms can be run more than once.
    repeatable: bool,
    /// Whether the arms are sure not to panic.
    harmless: bool,
    /// How many tests this round has reached, constant ones included.
    tests: usize,
    rounds: Option<Box<Rounds>>,
    mode: PhantomData<M>,
}

#[derive(Default)]
struct Rounds {
    /// The decisions of this round, each with its attempt while that is not running.
    trail: SmallVec<[(Decision, Option<Attempt>); 1]>,
    /// For each decision, its number among the round's tests.
    numbers: SmallVec<[usize; 1]>,
    /// How many of the decisions this round has reached.
    reached: usize,
    /// The sites of the decisions that depend on the input, over all rounds.
    sites: SmallVec<[Site; 1]>,
    /// What earlier rounds yielded.
    yields: SmallVec<[Walk; 1]>,
    /// Whether some arm's result is not covered.
    partial: bool,
    finished: bool,
    /// Whether this round has delivered a result.
    settled: bool,
    /// Whether two results differ in more than their numbers.
    mismatched: bool,
    /// Whether the run is traced, so that results are merged by selects.
    traced: bool,
}

impl<M: Mode> Fork<M> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn new(repeatable: bool, harmless: bool) -> Self {
        Self { repeatable, harmless, tests: 0, rounds: None, mode: PhantomData }
    }

    /// The outcome that this round follows for `condition`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn decide(&mut self, condition: Condition<M>) -> bool {
        self.tests += 1;
        let (number, harmless) = (self.tests, Some(self.harmless));
        match condition.site {
            Some(site) if M::EXPLORES && self.repeatable => {
                let rounds = self.rounds();
                // A test that was constant seems to vary once an earlier round has assigned to what it reads.
                let was_constant = rounds.numbers.get(rounds.reached).is_some_and(|&next| number < next);
                if was_constant {
                    return condition.value;
                }
                if rounds.reached == rounds.numbers.len() {
                    rounds.numbers.push(number);
                }
                rounds.decide(condition.value, condition.test, site, harmless)
            }
            _ => condition.get(),
        }
    }

    /// Puts what follows under a condition whose other outcome the caller accounts for.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn follow(&mut self, condition: Condition<M>) {
        if let Some(site) = condition.site.filter(|_| M::EXPLORES) {
            self.rounds().decide(condition.value, condition.test, site, None);
        }
    }

    fn rounds(&mut self) -> &mut Rounds {
        let rounds = self.rounds.get_or_insert_default();
        rounds.traced = M::TAPES;
        rounds
    }

    /// Like [`Self::decide`], for a three-way comparison.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn order(&mut self, watch: Watch<M>, actual: Ordering) -> Ordering {
        let (here, mut greater) = (Location::caller(), TraceNode::CONSTANT);
        let tests =
            if M::EXPLORES && M::TAPES { current(|recording| recording.claim_order(here)) } else { None };
        let mut is = watch.finish(actual.is_lt());
        if let Some(tests) = tests {
            (is.site, [is.test, greater]) = (Some(here), tests);
        } else if M::EXPLORES && M::TAPES && is.site.is_some() {
            // The test for less is an unknown one, so that for greater must be too.
            greater = current(|recording| recording.unknown_test(actual.is_gt())).unwrap_or(greater);
        }
        if self.decide(is) {
            return Ordering::Less;
        }
        (is.value, is.test) = (actual.is_gt(), greater);
        if self.decide(is) { Ordering::Greater } else { Ordering::Equal }
    }

    /// Whether to leave this round before something that only the arm that is taken may do.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn gives_up(&mut self) -> bool {
        M::EXPLORES && self.rounds.as_mut().is_some_and(|rounds| rounds.gives_up())
    }

    /// Whether to leave this round before a panic. No result is lost by that.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn is_speculative(&self) -> bool {
        M::EXPLORES && self.rounds.as_ref().is_some_and(|rounds| rounds.is_speculative())
    }

    /// Takes this round's result, and tells whether the round was the last. If so, `result` holds those of all rounds,
    /// merged.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn settle(&mut self, result: Option<&mut impl Leaves>) -> bool {
        !M::EXPLORES
            || self.rounds.as_mut().is_none_or(|rounds| rounds.settle(result.map(|result| result as _)))
    }

    /// Starts the next round.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn advance(&mut self) {
        if let Some(rounds) = self.rounds.as_mut().filter(|_| M::EXPLORES) {
            rounds.advance();
            rounds.numbers.truncate(rounds.trail.len());
            self.tests = 0;
        }
    }

    /// Ends a fork whose caller accounts for the result.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn dismiss(&mut self) {
        if let Some(rounds) = self.rounds.as_mut().filter(|_| M::EXPLORES) {
            (rounds.finished, rounds.settled) = (true, true);
        }
    }
}

impl Rounds {
    /// Enters a decision, and returns the outcome to follow. If `harmless` is `None`, the other outcome is left to the
    /// caller.
    #[track_caller]
    fn decide(&mut self, actual: bool, test: TraceNode, site: Site, harmless: Option<bool>) -> bool {
        let branch = Location::caller();
        current(|recording| {
            if self.reached == self.trail.len() {
                let speculates = harmless.is_some_and(|harmless| recording.attempts.begin(branch, harmless));
                let condition = recording.fresh_id();
                self.trail
                    .push((Decision { condition, test, actual, taken: actual != speculates, site }, None));
                self.sites.push(site);
                if !speculates && harmless.is_some() {
                    self.partial = true;
                    recording.require(recording.path.len(), test, actual, site);
                }
            }
            let (decision, paused) = &mut self.trail[self.reached];
            if let Some(attempt) = paused.take() {
                recording.attempts.resume(attempt);
            }
            self.reached += 1;
            recording.enter(*decision);
            decision.taken
        })
    }

    fn is_speculative(&self) -> bool {
        self.trail[..self.reached].iter().any(|(decision, _)| decision.is_speculative())
    }

    fn gives_up(&mut self) -> bool {
        self.partial = true;
        self.is_speculative()
    }

    fn settle(&mut self, result: Option<&mut dyn Walked>) -> bool {
        self.finished = !self.is_speculative();
        self.settled = result.is_some();
        match result {
            Some(result) if self.traced => self.select(result),
            Some(result) if self.finished => self.partial |= !merge(&self.yields, result),
            Some(result) => self.yields.push(Walk::of(result).read()),
            None => self.partial = true,
        }
        self.finished
    }

    /// Adds this round's result to the selects that hold those of the earlier ones.
    fn select(&mut self, result: &mut dyn Walked) {
        let (own, reached) = (Walk::of(result).read(), self.reached);
        let place = self.yields.iter().position(|earlier| earlier.matches(&own));
        let Some(all) = place.map(|place| &mut self.yields[place]) else {
            self.mismatched |= !self.yields.is_empty();
            return self.yields.push(own);
        };
        all.combine(&own, |recording, old, new| {
            recording.select_from(recording.path.len() - reached, old, new)
        });
        if self.finished {
            all.write_to(result);
        }
    }

    /// Takes this round's decisions off the recording's path.
    fn retreat(&mut self, recording: &mut Recording) {
        for (decision, paused) in self.trail[..self.reached].iter_mut().rev() {
            recording.leave();
            if decision.is_speculative() {
                *paused = recording.attempts.end();
            }
        }
        self.trail.truncate(std::mem::take(&mut self.reached));
    }

    fn advance(&mut self) {
        current(|recording| {
            if !std::mem::take(&mut self.settled) {
                recording.forbid_arm();
            }
            self.retreat(recording);
        });
        while let Some((decision, _)) = self.trail.pop() {
            if decision.is_speculative() {
                return self.trail.push((Decision { taken: decision.actual, ..decision }, None));
            }
        }
    }
}

impl Drop for Rounds {
    fn drop(&mut self) {
        current(|recording| {
            if self.traced && (self.mismatched || !self.settled) {
                let depth = recording.path.len();
                (depth.saturating_sub(self.reached)..depth).for_each(|depth| recording.fix_decision(depth));
            }
            self.retreat(recording);
            if self.partial || !self.finished {
                self.sites.iter().for_each(|site| recording.note_unmerged(site));
            }
        });
    }
}

/// What arms that were not taken would have returned from inside a loop.
#[derive(Default)]
pub struct Returns<M>(Vec<Walk>, PhantomData<M>);

impl<M: Mode> Returns<M> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn keep(&mut self, result: Option<&mut impl Leaves>) {
        if M::EXPLORES {
            self.0.extend(result.map(|result| Walk::of(result).read()));
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn merge_into(self, result: Option<&mut impl Leaves>) {
        if M::EXPLORES
            && let Some(result) = result
        {
            merge(&self.0, result);
        }
    }
}

/// Merges the numbers of `others` into `result`, and tells whether they differed in nothing else.
fn merge(others: &[Walk], result: &mut dyn Walked) -> bool {
    let mut merged = Walk::of(result).read();
    for other in others {
        if merged.has_shape_of(other) {
            merged.combine(other, Recording::merge);
        }
    }
    merged.write_to(result);
    others.iter().all(|other| merged.matches(other))
}

/// `Yield(&mut v).leaves()` is `v` if its numbers can be merged.
pub struct Yield<'a, T>(pub &'a mut T);

impl<'a, T: Leaves> Yield<'a, T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn leaves(self) -> Option<&'a mut T> {
        Some(self.0)
    }
}

pub mod fallbacks {
    use super::Yield;

    pub trait NoLeaves: Sized {
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn leaves(self) -> Option<&'static mut ()> {
            None
        }
    }

    impl<T> NoLeaves for Yield<'_, T> {}
}
