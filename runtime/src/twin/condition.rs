//! Booleans that know whether they depend on the input.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Not;

use super::Fork;
use crate::graph::{Site, current};
use crate::number::Mode;

/// Started before a boolean is computed, to learn whether a differentiated value had a say in it.
pub struct Watch<M>(u64, PhantomData<M>);

impl<M: Mode> Watch<M> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn start() -> Self {
        Self(if M::EXPLORES { current(|recording| recording.observations) } else { 0 }, PhantomData)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn finish(self, value: bool) -> Condition<M> {
        let mut site = None;
        if M::EXPLORES {
            let here = std::panic::Location::caller();
            site = current(|run| (run.observations != self.0).then(|| run.unclaimed.take().unwrap_or(here)));
        }
        Condition { value, site, mode: PhantomData }
    }
}

#[derive(Clone, Copy)]
pub struct Condition<M> {
    pub value: bool,
    /// Where the input decided it, if it did.
    pub(super) site: Option<Site>,
    mode: PhantomData<M>,
}

impl<M: Mode> Condition<M> {
    /// The plain boolean, for a use that no branch follows.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn get(self) -> bool {
        if let Some(site) = self.site.filter(|_| M::EXPLORES) {
            current(|recording| recording.observe(site));
        }
        self.value
    }

    /// Starts `self && rest` if `goes_on` is true, and `self || rest` if it is false.
    /// The rest is to be computed only on `Ok`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn chain(self, goes_on: bool, harmless: bool) -> Result<Chain<M>, Self> {
        let mut fork = Fork::new(true, harmless);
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
        let value = if self.first.value == self.goes_on { rest.value } else { self.first.value };
        Condition { value, site: self.first.site.or(rest.site), mode: PhantomData }
    }
}

impl<M> Not for Condition<M> {
    type Output = Self;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn not(self) -> Self {
        Self { value: !self.value, ..self }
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
