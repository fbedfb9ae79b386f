//! Booleans that track whether they depend on the input.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{BitAnd, BitOr, BitXor, Not};
use std::panic::Location;

use crate::active::{Active, Mode};
use crate::base::Site;
use crate::ops::Op;
use crate::support::{Fork, LeafVisitor, Leaves};
use crate::trace::{Origin, Recorded, Recording, TraceNode, current};

/// The methods that are a single test, at their caller's site.
const PREDICATES: [&str; 9] = [
    "is_nan",
    "is_infinite",
    "is_finite",
    "is_normal",
    "is_subnormal",
    "is_sign_positive",
    "is_sign_negative",
    "is_zero",
    "contains",
];

/// Started before a `bool` is computed, to learn whether that depends on a differentiated value.
pub struct Watch<M>((u64, usize), PhantomData<M>);

impl<M: Mode> Watch<M> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn start() -> Self {
        Self(if M::EXPLORES { current(Recording::settled) } else { (0, 0) }, PhantomData)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn finish(self, value: bool) -> Condition<M> {
        let (mut condition, here) = (Condition::constant(value), Location::caller());
        if M::EXPLORES && M::TAPES {
            if let Some(test) = current(|recording| recording.unclaimable(self.0, value, here)) {
                (condition.site, condition.test) = (Some(here), test);
            }
        } else if M::EXPLORES {
            condition.site =
                current(|run| (run.observations != self.0.0).then(|| run.unclaimed.take().unwrap_or(here)));
        }
        condition
    }

    /// Like [`Self::finish`], for the condition that a block or the arms of a branch have yielded.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn yielded(self, merged: Condition<M>) -> Condition<M> {
        let watched = self.finish(merged.value);
        match merged.node() {
            TraceNode::CONSTANT => watched,
            _ => Condition { site: merged.site.or(Some(Location::caller())), ..merged },
        }
    }

    /// Like [`Self::finish`], for a `bool` that comes straight from a comparison or a condition, whose test it claims.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn claim(self, value: bool) -> Condition<M> {
        self.claim_if(value, |origin, _| origin == Origin::Test)
    }

    /// Like [`Self::claim`], for the result of the call of `name` at this site: a predicate of a number, or a twin.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn claim_call(self, value: bool, name: &'static str) -> Condition<M> {
        let here = Location::caller();
        self.claim_if(value, |origin, site| {
            origin == Origin::Twin(name)
                || (origin == Origin::Test && site == here && PREDICATES.contains(&name))
        })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    fn claim_if(self, value: bool, is_it: impl FnOnce(Origin, Site) -> bool) -> Condition<M> {
        if M::EXPLORES
            && M::TAPES
            && let Some((test, site)) = current(|recording| recording.claim_pending(is_it))
        {
            return Condition { value, site: Some(site), test, mode: PhantomData };
        }
        self.finish(value)
    }
}

/// Called after a comparison of `L` with `R`. Only one between numbers is a single test that a branch may claim.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn compared<M: Mode, L: ?Sized, R: ?Sized>(outcome: bool) -> bool {
    #[inline]
    fn is<T: 'static, Other: ?Sized>() -> bool {
        [typeid::of::<T>(), typeid::of::<&T>(), typeid::of::<&&T>(), typeid::of::<&mut T>()]
            .contains(&typeid::of::<Other>())
    }

    #[inline]
    fn are<T: crate::ops::Real, M: Mode, L: ?Sized, R: ?Sized>() -> bool {
        let kinds = ([is::<Active<T, M>, L>(), is::<T, L>()], [is::<Active<T, M>, R>(), is::<T, R>()]);
        matches!(kinds, ([true, _], [true, _] | [_, true]) | ([_, true], [true, _]))
    }

    if M::EXPLORES && M::TAPES && !are::<f64, M, L, R>() && !are::<f32, M, L, R>() {
        current(|recording| recording.set_pending_origin(Origin::Unknown));
    }
    outcome
}

#[derive(Clone, Copy)]
pub struct Condition<M> {
    pub value: bool,
    /// The site of the comparison, if it depends on the input.
    pub(super) site: Option<Site>,
    /// Its node, if it is on a tape.
    pub(super) test: TraceNode,
    mode: PhantomData<M>,
}

impl<M: Mode> Condition<M> {
    /// The plain boolean, for a use that no branch follows.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn get(self) -> bool {
        match self.site.filter(|_| M::EXPLORES) {
            Some(site) if M::TAPES => current(|recording| recording.tested(self.recorded(), site)),
            Some(site) => current(|recording| recording.observe(site)),
            None if M::EXPLORES && M::TAPES => current(|recording| recording.check_pending()),
            None => {}
        }
        self.value
    }

    /// The plain boolean, for an assertion. It has no bearing on a pattern, and on a tape it is a check.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn asserted(self) -> bool {
        let Some(site) = self.site.filter(|_| M::EXPLORES && M::TAPES) else { return self.value };
        current(|recording| recording.assert(self.test, true, site));
        self.value || !M::is_taken()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn node(self) -> TraceNode {
        match self.site {
            _ if !M::EXPLORES => TraceNode::CONSTANT,
            Some(_) if !M::TAPES => TraceNode::STEPPED,
            _ => self.test,
        }
    }

    fn recorded(self) -> Recorded {
        Recorded { value: f64::from(self.value), node: self.node() }
    }

    /// `yes` if this holds, and else `no`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn select(self, yes: Self, no: Self) -> Self {
        let test = Self::combined(Op::Select, || [self, yes, no].map(Self::recorded));
        let site = self.site.or(yes.site).or(no.site).filter(|_| !M::TAPES || test != TraceNode::CONSTANT);
        Self { value: if self.value { yes.value } else { no.value }, site, test, mode: PhantomData }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn constant(value: bool) -> Self {
        Self { value, site: None, test: TraceNode::CONSTANT, mode: PhantomData }
    }

    /// The node of `op` on these, if there is a tape.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn combined(op: Op, conditions: impl FnOnce() -> [Recorded; 3]) -> TraceNode {
        if M::EXPLORES && M::TAPES {
            current(|run| run.combine_tests(op, conditions()))
        } else {
            TraceNode::CONSTANT
        }
    }

    /// Starts `self && rest` if `goes_on` is true, and `self || rest` if it is false.
    /// The rest is to be computed only on `Ok`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn chain(self, goes_on: bool, harmless: bool, has_effect: bool) -> Result<Chain<M>, Self> {
        let mut fork = Fork::new(true, harmless);
        if self.value == goes_on && (has_effect || M::TAPES) {
            fork.follow(self);
        }
        if self.value == goes_on || fork.decide(self) == goes_on {
            Ok(Chain { first: self, goes_on, fork })
        } else {
            Err(self)
        }
    }
}

pub struct Chain<M: Mode> {
    first: Condition<M>,
    goes_on: bool,
    fork: Fork<M>,
}

impl<M: Mode> Chain<M> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn finish(mut self, rest: Condition<M>) -> Condition<M> {
        self.fork.dismiss();
        if rest.site.is_none() && rest.value != self.goes_on {
            return rest;
        }
        match self.first.site {
            None => rest,
            Some(_) if self.goes_on => self.first & rest,
            Some(_) => self.first | rest,
        }
    }
}

impl<M: Mode> Not for Condition<M> {
    type Output = Self;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn not(self) -> Self {
        let test = Self::combined(Op::EQUALS, || [self.recorded(), Recorded::constant(0.0), self.recorded()]);
        Self { value: !self.value, test, ..self }
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident: |$other:ident| $yes:expr, $no:expr;)*) => {$(
        impl<M: Mode> $trait for Condition<M> {
            type Output = Self;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn $method(self, $other: Self) -> Self {
                self.select($yes, $no)
            }
        }
    )*};
}

operators! {
    BitAnd bitand: |other| other, Self::constant(false);
    BitOr bitor: |other| Self::constant(true), other;
    BitXor bitxor: |other| !other, other;
}

/// The arms of a branch can yield conditions, which are merged as the numbers 0 and 1.
impl<M: Mode> Leaves for Condition<M> {
    fn walk(&mut self, walk: &mut impl LeafVisitor) {
        if let Some(merged) = walk.test(self.recorded()) {
            (self.value, self.test) = (merged.value != 0.0, merged.node);
        }
    }
}

impl<M> fmt::Display for Condition<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

impl<M> fmt::Debug for Condition<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}
