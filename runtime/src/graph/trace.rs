//! The mode that writes a tape.
//!
//! A compiled plan has no guard, so the tape must be exact. Every way in which a value leaves the
//! numbers is a test. The branch that it steers claims it, and its arms become selects. A test
//! that nobody claims, and every arm that could not be followed, becomes a check.

use super::tape::{Check, Tape};
use super::{Node, Record, Recorded, Recording, Site, current, spend};
use crate::number::{Active, Callee, Mode, Op, Real};

/// The latest test, while a branch may still claim it.
#[derive(Clone, Copy)]
pub(crate) struct Latest {
    test: Recorded,
    /// If that is a test for less and has become an ordering, the test for greater.
    greater: Option<Recorded>,
    site: Site,
    origin: Origin,
}

/// What has last vouched that the boolean at hand is the latest test and nothing more.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    /// The comparison or predicate itself.
    Test,
    /// The twin of this name, which has returned it.
    Twin(&'static str),
    Obscure,
}

impl Recording {
    pub(super) fn read_on_tape(&self, tape: &Tape, mut number: Recorded) -> Recorded {
        while let Some([test, yes, no]) = tape.select_of(number.node)
            && let Some(decision) = self.path.iter().rfind(|decision| decision.test == test)
        {
            number = tape.number(if decision.taken { yes } else { no });
        }
        number
    }

    /// `old`, but `new` where the decisions from `depth` on lead to the running arm.
    pub(crate) fn select_from(&mut self, depth: usize, old: Recorded, new: Recorded) -> Recorded {
        let (Some(decision), Some(tape)) = (self.path.get(depth).copied(), &self.tape) else { return new };
        let earlier = tape.select_of(old.node).filter(|&[test, ..]| test == decision.test);
        let mut outcomes = earlier.map_or([old; 2], |[_, yes, no]| [tape.number(no), tape.number(yes)]);
        let own = usize::from(decision.taken);
        outcomes[own] = self.select_from(depth + 1, outcomes[own], new);
        self.on_tape(|tape| tape.select(decision.test, outcomes[1], outcomes[0])).unwrap_or(new)
    }

    fn on_tape<R>(&mut self, access: impl FnOnce(&mut Tape) -> R) -> Option<R> {
        self.tape.as_mut().map(access)
    }

    /// Checks that the first `depth` decisions never lead to where `failure` holds.
    fn check(&mut self, depth: usize, mut failure: Recorded, site: Site) {
        let Some(tape) = &mut self.tape else { return };
        for decision in self.path[..depth].iter().rev() {
            let never = Recorded::constant(0.0);
            let [yes, no] = if decision.taken { [failure, never] } else { [never, failure] };
            failure = tape.select(decision.test, yes, no);
        }
        if !failure.is_same(Recorded::constant(0.0)) {
            let failure = tape.node(failure);
            if tape.checks.last().is_none_or(|last| last.failure != failure) {
                tape.checks.push(Check { failure, site });
            }
        }
    }

    /// Checks that `test` comes out as `outcome` wherever the first `depth` decisions lead.
    pub(crate) fn require(&mut self, depth: usize, test: Node, outcome: bool, site: Site) {
        let failure = |tape: &mut Tape| if outcome { tape.not(tape.number(test)) } else { tape.number(test) };
        if let Some(failure) = self.on_tape(failure) {
            self.check(depth, failure, site);
        }
    }

    /// Checks that the values never lead to the running arm.
    pub(crate) fn forbid_arm(&mut self) {
        if let Some(last) = self.path.last() {
            self.check(self.path.len(), Recorded::constant(1.0), last.site);
        }
    }

    /// Turns the latest test into a check, as nobody has claimed it.
    #[inline]
    pub(crate) fn fix_latest(&mut self) {
        if let Some(Latest { test, greater, site, .. }) = self.latest.take() {
            for test in greater.into_iter().chain([test]) {
                self.require(self.path.len(), test.node, test.value != 0.0, site);
            }
        }
    }

    /// Hears that the boolean at hand is `test`.
    pub(crate) fn tested(&mut self, test: Recorded, site: Site) {
        self.fix_latest();
        self.latest = (test.node != Node::CONSTANT).then_some(Latest {
            test,
            greater: None,
            site,
            origin: Origin::Test,
        });
    }

    pub(crate) fn attribute_latest(&mut self, origin: Origin) {
        self.latest.iter_mut().for_each(|latest| latest.origin = origin);
    }

    /// The latest test and its site, if its origin and site show that the boolean at hand is just that.
    pub(crate) fn claim_latest(&mut self, is_it: impl FnOnce(Origin, Site) -> bool) -> Option<(Node, Site)> {
        let latest =
            self.latest.take_if(|latest| latest.greater.is_none() && is_it(latest.origin, latest.site))?;
        Some((latest.test.node, latest.site))
    }

    /// The number of checks, once no earlier test can be claimed.
    pub(crate) fn settled_checks(&mut self) -> usize {
        self.fix_latest();
        self.tape.as_ref().map_or(0, |tape| tape.checks.len())
    }

    /// Puts the checks from `first` on at `site`, if they lie in the standard library.
    pub(crate) fn blame(&mut self, first: usize, site: Site) {
        self.fix_latest();
        let checks = self.tape.iter_mut().flat_map(|tape| tape.checks.iter_mut().skip(first));
        checks
            .filter(|check| check.site.file().contains("library/core/"))
            .for_each(|check| check.site = site);
    }

    /// The tests for less and for greater, if the call at `site` has just made an ordering of them.
    pub(crate) fn claim_order(&mut self, site: Site) -> Option<[Node; 2]> {
        let latest = self.latest.take_if(|latest| latest.site == site && latest.greater.is_some())?;
        Some([latest.test.node, latest.greater?.node])
    }

    /// `op` on tests that the tape holds.
    pub(crate) fn combine_tests(&mut self, op: Op, tests: [Recorded; 3]) -> Node {
        self.on_tape(|tape| tape.apply(op, tests, false).node).unwrap_or(Node::CONSTANT)
    }
}

/// The mode that traces.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Trace;

impl Mode for Trace {
    type Tangent<T: Real> = Node;

    const EXPLORES: bool = true;
    const COMPACT: bool = true;
    const TAPES: bool = true;

    fn zero<T: Real>() -> Node {
        Node::CONSTANT
    }

    fn is_constant<T: Real>(node: &Node) -> bool {
        !node.varies()
    }

    fn scale<T: Real>(_: Node, _: T) -> Node {
        unreachable!("operations reach a taping mode through `apply`")
    }

    fn add<T: Real>(_: Node, _: Node) -> Node {
        unreachable!("operations reach a taping mode through `apply`")
    }

    #[track_caller]
    fn convert<T: Real, U: Real>(node: Node) -> Node {
        let site = std::panic::Location::caller();
        if size_of::<U>() > size_of::<T>() && node != Node::CONSTANT {
            let refusal = ("a function of `f32` computes in `f64` there", site);
            current(|run| run.on_tape(|tape| tape.refusal = tape.refusal.or(tape.single.then_some(refusal))));
        }
        node
    }

    #[inline]
    fn apply<T: Real>(op: Op, arguments: [Active<T, Self>; 3]) -> Active<T, Self> {
        apply(op, arguments.map(Recorded::of), size_of::<T>() == 4).active()
    }

    #[inline]
    fn read<T: Real>(number: Active<T, Self>) -> Active<T, Self> {
        if number.tangent.is_choice() { super::arms::read(Recorded::of(number)).active() } else { number }
    }

    fn overwrite<T: Real>(old: Active<T, Self>, new: Active<T, Self>) -> Active<T, Self> {
        current(|recording| recording.overwrite(Recorded::of(old), Recorded::of(new))).active()
    }

    fn accumulate<T: Real>(old: Active<T, Self>, new: Active<T, Self>) -> Active<T, Self> {
        current(|recording| recording.on_tape(|tape| tape.assigned(Recorded::of(old), Recorded::of(new))));
        new
    }

    fn decide<T: Real>(test: Active<T, Self>, site: Site) {
        current(|recording| recording.tested(Recorded::of(test), site));
        spend(super::COMPARISON_COST);
    }

    fn decide_order<T: Real>([less, greater]: [Active<T, Self>; 2], site: Site) {
        Self::decide(less, site);
        current(|run| run.latest.iter_mut().for_each(|latest| latest.greater = Some(Recorded::of(greater))));
    }

    fn lower<T: Real>(node: &Node, callee: Callee) {
        if *node != Node::CONSTANT {
            current(|recording| recording.on_tape(|tape| tape.lowered.push((*node, callee))));
        }
        // If this arm were taken, it would drop a derivative.
        if node.varies() && !Self::is_taken() {
            current(Recording::forbid_arm);
        }
    }

    fn count<T: Real>(number: Active<T, Self>) {
        Record::count(Recorded::of(number).active::<T, Record>());
    }

    fn is_taken() -> bool {
        Record::is_taken()
    }

    fn id<T: Real>(node: &mut Node) -> Option<&mut u32> {
        Some(&mut node.0)
    }
}

#[inline(never)]
fn apply(op: Op, mut arguments: [Recorded; 3], single: bool) -> Recorded {
    current(|recording| {
        if !recording.path.is_empty() {
            arguments[..op.arity()].iter_mut().for_each(|argument| *argument = recording.read(*argument));
        }
        // A number that has outlived its run must not pass for one of this run.
        let tape = recording
            .tape
            .as_mut()
            .filter(|tape| arguments.iter().all(|a| a.node.index() < tape.entries.len()));
        let Some(tape) = tape else { return Recorded::constant(f64::NAN) };
        let arguments = [tape.as_sum(arguments[0]), tape.as_sum(arguments[1]), arguments[2]];
        tape.apply(op, arguments, single)
    })
}

/// Traces `twin`, which returns its results, on the tape that `start` makes. The results' nodes come with it.
pub(crate) fn trace(start: &dyn Fn() -> Tape, twin: &mut dyn FnMut() -> Vec<Recorded>) -> (Tape, Vec<Node>) {
    let mut results = Vec::new();
    let mut recording =
        super::record_from(&|| Recording { tape: Some(start()), ..Recording::default() }, &mut || {
            results = twin()
        });
    recording.fix_latest();
    let mut tape = recording.tape.unwrap_or_default();
    tape.first_risk = recording.attempts.first_risk;
    let results = results
        .into_iter()
        .map(|result| {
            let result = tape.as_sum(result);
            tape.node(result)
        })
        .collect();
    tape.seal();
    (tape, results)
}

/// Shows `look` the tape of the run in progress, and the nodes of `numbers` on it.
pub(crate) fn peek<R>(numbers: &[Recorded], look: impl FnOnce(&Tape, &[Node]) -> R) -> R {
    current(|recording| {
        recording.fix_latest();
        let tape = recording.tape.as_mut().expect("a run is being traced");
        let nodes: Vec<Node> = numbers.iter().map(|&number| tape.node(number)).collect();
        look(tape, &nodes)
    })
}
