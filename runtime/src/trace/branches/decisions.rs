//! Decisions on a tape, and the run that writes one.
//!
//! A compiled plan has no guard, so the tape must be exact. Whenever a value becomes a `bool` or an integer, the tape
//! gets a *test*. A branch on that result *claims* the test, and its arms become selects. An unclaimed test, and every
//! arm that could not be run, becomes a [`Check`], which each evaluation verifies.

use crate::active::is_statement;
use crate::base::{Error, memory, run};
use crate::ops::Op;
use crate::trace::tape::operations::{Check, CheckKind, OpTape};
use crate::trace::{Arms, Recorded, Recording, Site, TraceNode, current};

/// The latest test, while a branch may still claim it.
#[derive(Clone, Copy)]
pub(crate) struct PendingTest {
    test: Recorded,
    /// If that is a test for less and has become an ordering, the test for greater.
    greater: Option<Recorded>,
    site: Site,
    origin: Origin,
    /// Whether nalgebra has made it, to rule out a singular case.
    is_assertion: bool,
}

/// Where the current `bool` came from. It decides whether a branch can claim the test and become a select.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    /// The comparison or predicate itself.
    Test,
    /// The twin of this name, which has returned the test unchanged.
    Twin(&'static str),
    Unknown,
}

impl Recording {
    pub(super) fn read_on_tape(&self, tape: &OpTape, mut number: Recorded) -> Recorded {
        while let Some([test, yes, no]) = tape.select_of(number.node)
            && let Some(decision) = self.path.iter().rfind(|decision| decision.test == test)
        {
            number = tape.number(if decision.taken { yes } else { no });
        }
        number
    }

    pub(crate) fn on_tape<R>(&mut self, access: impl FnOnce(&mut OpTape) -> R) -> Option<R> {
        self.tape.as_mut().map(access)
    }

    /// Adds a check that `failure` is zero wherever the first `depth` decisions lead.
    fn check(&mut self, depth: usize, mut failure: Recorded, site: Site) {
        let Some(tape) = &mut self.tape else { return };
        for decision in self.path[..depth].iter().rev() {
            let never = Recorded::constant(0.0);
            let [yes, no] = if decision.taken { [failure, never] } else { [never, failure] };
            failure = tape.select(decision.test, yes, no);
        }
        if !failure.is_same(Recorded::constant(0.0)) {
            self.observations += 1;
            tape.calls.log_decision();
            let failure = tape.node(failure);
            if tape.checks.last().is_none_or(|last| last.failure != failure) {
                run::push(&mut tape.checks, Check { failure, site, kind: CheckKind::Decision });
            }
        }
    }

    /// Adds a check that `test` comes out as `outcome` wherever the first `depth` decisions lead.
    pub(crate) fn require(&mut self, depth: usize, test: TraceNode, outcome: bool, site: Site) {
        let failure =
            |tape: &mut OpTape| if outcome { tape.not(tape.number(test)) } else { tape.number(test) };
        if let Some(failure) = self.on_tape(failure) {
            self.check(depth, failure, site);
        }
    }

    /// Adds a check that `test` comes out as `outcome` in the running arm, where the other outcome ends the function.
    pub(crate) fn assert(&mut self, test: TraceNode, outcome: bool, site: Site) {
        let first = self.tape.as_ref().map_or(0, |tape| tape.checks.len());
        self.require(self.path.len(), test, outcome, site);
        self.on_tape(|tape| {
            tape.checks[first..].iter_mut().for_each(|check| check.kind = CheckKind::Assertion)
        });
    }

    /// Adds a check that the running arm is never really taken.
    pub(crate) fn forbid_arm(&mut self) {
        if let Some(last) = self.path.last() {
            self.check(self.path.len(), Recorded::constant(1.0), last.site);
        }
    }

    /// Turns the pending test into a check, since no branch has claimed it.
    #[inline]
    pub(crate) fn check_pending(&mut self) {
        if self.pending.is_some() {
            self.check_unclaimed();
        }
    }

    fn check_unclaimed(&mut self) {
        if let Some(PendingTest { test, greater, site, is_assertion, .. }) = self.pending.take() {
            if is_assertion {
                return self.assert(test.node, test.value != 0.0, site);
            }
            for test in greater.into_iter().chain([test]) {
                self.require(self.path.len(), test.node, test.value != 0.0, site);
            }
        }
    }

    /// Makes `test` the pending test, which has just become a `bool`.
    pub(crate) fn tested(&mut self, test: Recorded, site: Site) {
        self.check_pending();
        self.on_tape(|tape| tape.calls.log_test());
        self.pending = (test.node != TraceNode::CONSTANT).then_some(PendingTest {
            test,
            greater: None,
            site,
            origin: Origin::Test,
            is_assertion: is_statement(site)
                && self.tape.as_ref().is_some_and(|tape| tape.finds_unequal(test)),
        });
    }

    /// Notes that the pending test, one for less, has become an `Ordering` together with `greater`.
    pub(crate) fn ordered(&mut self, greater: Recorded) {
        self.pending.iter_mut().for_each(|pending| pending.greater = Some(greater));
    }

    pub(crate) fn set_pending_origin(&mut self, origin: Origin) {
        self.pending.iter_mut().for_each(|pending| pending.origin = origin);
    }

    /// Takes the pending test and its site, if `is_it` finds from its origin and site that the current `bool` is that
    /// test.
    pub(crate) fn claim_pending(
        &mut self,
        is_it: impl FnOnce(Origin, Site) -> bool,
    ) -> Option<(TraceNode, Site)> {
        let pending = self
            .pending
            .take_if(|pending| pending.greater.is_none() && is_it(pending.origin, pending.site))?;
        Some((pending.test.node, pending.site))
    }

    /// Turns any pending test into a check, and returns the numbers of observations and of checks so far.
    pub(crate) fn settled(&mut self) -> (u64, usize) {
        self.check_pending();
        (self.observations, self.tape.as_ref().map_or(0, |tape| tape.checks.len()))
    }

    /// Handles a `bool` at `site` that is not a single test. Its evaluation began when [`Self::settled`] returned
    /// `start`.
    ///
    /// Its checks that lie in the standard library are moved to `site`. A tape for a pattern returns an unknown test.
    pub(crate) fn unclaimable(&mut self, start: (u64, usize), value: bool, site: Site) -> Option<TraceNode> {
        self.check_pending();
        let checks = self.tape.iter_mut().flat_map(|tape| tape.checks.iter_mut().skip(start.1));
        checks.filter(|check| is_in_core(check.site)).for_each(|check| check.site = site);
        (self.observations != start.0).then(|| self.unknown_test(value))?
    }

    /// A test that may come out either way, if the tape is for a pattern.
    pub(crate) fn unknown_test(&mut self, value: bool) -> Option<TraceNode> {
        let tape = self.tape.as_mut().filter(|_| self.attempts.arms == Arms::Possible)?;
        Some(tape.unknown(value.into()))
    }

    /// The tests for less and for greater, if the call at `site` has just made an ordering of them.
    pub(crate) fn claim_order(&mut self, site: Site) -> Option<[TraceNode; 2]> {
        let pending = self.pending.take_if(|pending| pending.site == site && pending.greater.is_some())?;
        Some([pending.test.node, pending.greater?.node])
    }

    /// `op` on tests that the tape holds.
    pub(crate) fn combine_tests(&mut self, op: Op, tests: [Recorded; 3]) -> TraceNode {
        self.on_tape(|tape| tape.apply(op, tests, false).node).unwrap_or(TraceNode::CONSTANT)
    }
}

/// Whether `site` lies in `core`, whose path has the separators of the system that it was built on.
fn is_in_core(site: Site) -> bool {
    site.file().split(['/', '\\']).skip_while(|&part| part != "library").nth(1) == Some("core")
}

/// Traces `twin`, which returns its results, on the tape that `start` makes. Returns the tape and the results' nodes.
pub(crate) fn trace(
    arms: Arms,
    start: &dyn Fn() -> Result<OpTape, Error>,
    twin: &mut dyn FnMut() -> Result<Vec<Recorded>, Error>,
) -> Result<(OpTape, Vec<TraceNode>), Error> {
    let start = || Ok(Recording { tape: Some(start()?), ..Recording::default() });
    let (recording, results) = crate::trace::record_from(arms, &start, &mut || {
        let results = twin()?;
        with_tape(|tape| {
            memory::collect(results.into_iter().map(|result| {
                let result = tape.as_sum(result);
                tape.node(result)
            }))
        })
    })?;
    let mut tape = recording.tape.unwrap_or_default();
    tape.first_risk = recording.attempts.first_risk;
    Ok((tape.sealed()?, results))
}

/// Gives access to the tape of the run in progress, with all its checks on it.
pub(crate) fn with_tape<R>(access: impl FnOnce(&mut OpTape) -> R) -> R {
    current(|recording| {
        recording.check_pending();
        recording.on_tape(access).expect("a run is being traced")
    })
}
