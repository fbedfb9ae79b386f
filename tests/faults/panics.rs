//! The user's function panics at each call of its hook in turn.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, panic_any};

use sparse_jacobian::Error;

use crate::kinds::{AnyPlan, Hook, KINDS, Kind, Point, agree};

struct Planted;

/// Gives `check` the outcome of `work` with a panic at the first call of the hook, then at the second, and so on.
/// That is `None` if the panic came out, and else it struck in an arm that is not taken.
fn at_each_call<S, R>(
    start: impl Fn() -> S,
    work: impl Fn(&mut S, Hook) -> R,
    mut check: impl FnMut(usize, S, Option<R>),
) {
    for fatal in 0.. {
        let (calls, mut state) = (Cell::new(0), start());
        let hook = || if calls.replace(calls.get() + 1) == fatal { panic_any(Planted) } else { 1.0 };
        let outcome = catch_unwind(AssertUnwindSafe(|| work(&mut state, &hook)));
        assert!(outcome.as_ref().err().is_none_or(|payload| payload.is::<Planted>()), "call {fatal}");
        if calls.get() <= fatal {
            break;
        }
        check(fatal, state, outcome.ok());
    }
}

#[test]
fn while_a_plan_is_made() {
    let mut contained = 0;
    for kind in KINDS {
        let (start, target, mut raised) = (Point::start(), kind.target(), 0);
        let [at_start, at_target] = [start, target].map(|at| kind.undisturbed(&at));
        let check = |call, (), outcome: Option<Result<_, Error>>| {
            match outcome {
                None => raised += 1,
                // No kernel can follow an arm that panics.
                Some(Err(Error::NotElementwise { .. })) if kind == Kind::Arrays => {}
                Some(outcome) => {
                    let mut plan: Box<dyn AnyPlan> = outcome.unwrap();
                    contained += 1;
                    assert!(agree(&plan.results(), &at_start), "{kind:?}, call {call}");
                    // It may not know the arm, and must then say so.
                    match plan.evaluate_at(&target, &|| 1.0) {
                        Err(Error::NotCompilable { .. }) if kind == Kind::Compiled => {}
                        outcome => assert!(
                            outcome.is_ok() && agree(&plan.results(), &at_target),
                            "{kind:?}, call {call}: {outcome:?}"
                        ),
                    }
                }
            }
            assert!(agree(&kind.journey(&|| 1.0).unwrap(), &at_target), "{kind:?}, after call {call}");
        };
        at_each_call(|| (), |(), hook| kind.prepare(&start, hook), check);
        assert!(raised > 1, "{kind:?}");
    }
    assert!(contained > 0);
}

#[test]
fn while_a_plan_is_evaluated_or_grows() {
    // Compiled plans never call the function again.
    for kind in KINDS.into_iter().filter(|kind| !matches!(kind, Kind::Compiled | Kind::Arrays)) {
        let (start, target, mut raised) = (Point::start(), kind.target(), 0);
        let [at_start, at_target] = [start, target].map(|at| kind.undisturbed(&at));
        at_each_call(
            || kind.prepare(&start, &|| 1.0).unwrap(),
            |plan, hook| plan.evaluate_at(&target, hook).unwrap(),
            |call, mut plan, outcome| {
                let left = plan.results();
                let is_whole = match outcome {
                    Some(()) => agree(&left, &at_target),
                    None => agree(&left, &at_start) || left.iter().flatten().all(|number| number.is_nan()),
                };
                raised += usize::from(outcome.is_none());
                assert!(is_whole, "{kind:?}, call {call}: {left:?}");
                for (at, expected) in [(&target, &at_target), (&start, &at_start)] {
                    plan.evaluate_at(at, &|| 1.0).unwrap();
                    assert!(agree(&plan.results(), expected), "{kind:?}, after call {call}");
                }
            },
        );
        assert!(raised > 1, "{kind:?}");
    }
}
