//! Second derivatives from the second partials on a tape.
//!
//! Only a [`SecondPartial`] adds curvature. It needs the tangents of its factors and the adjoint of its result, so
//! sweeps of second order run on two parts of the tape: the steps upstream of a second partial, and those downstream of
//! one.

use super::sweep::{TrackedSum, fit, strong_mul, vectorized};
use super::tape::{LinearStep, SecondPartial};
use super::{LinearTape, Product, SweepBuffers, SweepLanes, SweepValue};
use crate::base::Error;

/// The slot reaches an output.
const LIVE: u8 = 1;
/// The slot reaches a factor of a live second partial.
const UPSTREAM: u8 = 2;
/// The result of a live second partial reaches the slot, or it is an output.
const DOWNSTREAM: u8 = 4;

/// Some of a tape's steps, as a tape of their own. What they leave out counts as constant.
#[derive(Default)]
struct Subtape {
    tape: LinearTape,
    /// The index of each step in the whole tape.
    origins: Vec<u32>,
    /// For each slot of the whole tape, its slot here, or 0 if it is left out.
    places: Vec<u32>,
}

impl Subtape {
    fn select(&mut self, whole: &LinearTape, marks: &[u8], mark: u8) -> Result<(), Error> {
        let Self { tape, origins, places } = self;
        emptied(&mut tape.steps, whole.steps.capacity())?;
        emptied(origins, whole.steps.capacity())?;
        emptied(places, whole.slot_capacity())?.extend(0..=tape.inputs as u32);
        places.resize(1 + whole.inputs, 0);
        for (origin, (step, marks)) in whole.steps.iter().zip(&marks[1 + whole.inputs..]).enumerate() {
            let place = (marks & mark != 0).then(|| {
                origins.push(origin as u32);
                tape.steps.push(LinearStep { from: step.from.map(|slot| places[slot as usize]), ..*step });
                tape.slots() as u32 - 1
            });
            places.push(place.unwrap_or(0));
        }
        Ok(())
    }

    fn refresh(&mut self, whole: &LinearTape) {
        for (step, &origin) in self.tape.steps.iter_mut().zip(&self.origins) {
            step.partials = whole.steps[origin as usize].partials;
        }
    }
}

fn emptied<T>(items: &mut Vec<T>, room: usize) -> Result<&mut Vec<T>, Error> {
    items.clear();
    fit(items, room).map(|()| items)
}

/// A second partial or a tie that reaches an output.
struct WeightedTerm {
    /// Its index on the whole tape.
    origin: u32,
    /// Its factors, as slots of the upstream tape.
    factors: [u32; 2],
    /// Its coefficient times its result's adjoint.
    weight: f64,
}

/// The parts of a tape that second derivatives need.
#[derive(Default)]
pub(crate) struct Curvature {
    marks: Vec<u8>,
    upstream: Subtape,
    downstream: Subtape,
    terms: Vec<WeightedTerm>,
    /// The squares of the couplings of the ties that reach an output.
    ties: Vec<WeightedTerm>,
    /// Buffers for the Hessian-vector product that weighs the ties.
    tie_work: SweepBuffers<TrackedSum>,
}

impl Curvature {
    /// For a caller that wants only gradients. Weighing a tie fails for a function that treats its values differently.
    pub(crate) fn forget_ties(&mut self) {
        self.ties.clear();
    }

    /// Updates this for a new recording. `changed` tells whether the tape's structure has changed, or only its numbers.
    pub(crate) fn update(&mut self, tape: &LinearTape, changed: bool) -> Result<(), Error> {
        if !changed {
            self.upstream.refresh(tape);
            return Ok(());
        }
        let marks = emptied(&mut self.marks, tape.slot_capacity())?;
        marks.resize(tape.slots() - tape.outputs, 0);
        marks.resize(tape.slots(), LIVE | DOWNSTREAM);
        spread_back(tape, marks, LIVE);
        emptied(&mut self.terms, tape.second_partials.capacity())?;
        for (&SecondPartial { result, factors, .. }, origin) in tape.second_partials.iter().zip(0..) {
            if marks[result as usize] & LIVE != 0 {
                marks[result as usize] |= DOWNSTREAM;
                factors.iter().for_each(|&factor| marks[factor as usize] |= UPSTREAM);
                self.terms.push(WeightedTerm { origin, factors, weight: 0.0 });
            }
        }
        emptied(&mut self.ties, tape.ties.len())?;
        for (tie, origin) in tape.ties.iter().zip(0..) {
            if tie.slots.iter().any(|&slot| marks[slot as usize] & LIVE != 0) {
                tie.slots.iter().chain([&tie.coupling]).for_each(|&slot| marks[slot as usize] |= UPSTREAM);
                self.ties.push(WeightedTerm { origin, factors: [tie.coupling; 2], weight: 0.0 });
            }
        }
        spread_back(tape, marks, UPSTREAM);
        self.upstream.tape.inputs = tape.inputs;
        self.upstream.select(tape, marks, UPSTREAM)?;
        for term in self.terms.iter_mut().chain(&mut self.ties) {
            term.factors = term.factors.map(|slot| self.upstream.places[slot as usize]);
        }
        Ok(())
    }

    /// Weighs the second partials for the sum of the outputs times the multipliers that `seed` writes, and returns that
    /// sum's gradient.
    pub(crate) fn weigh<'a>(
        &mut self,
        tape: &LinearTape,
        work: &'a mut SweepBuffers<f64>,
        seed: impl FnOnce(&mut [f64]),
    ) -> Result<&'a [f64], Error> {
        seed(tape.seed_outputs(&mut work.adjoints));
        tape.reverse(&mut work.adjoints);
        for term in &mut self.terms {
            let SecondPartial { result, coefficient, .. } = tape.second_partials[term.origin as usize];
            term.weight = strong_mul(coefficient, work.adjoints[result as usize]);
        }
        if !self.ties.is_empty() {
            self.weigh_ties(tape, &work.adjoints)?;
        }
        if !tape.kinks.is_empty() {
            tape.reverse_by_convention(&mut work.adjoints);
        }
        Ok(&work.adjoints[1..=tape.inputs])
    }

    /// Changes all tied values at once, and weighs each [tie](super::ties) by how their adjoints respond.
    #[cold]
    fn weigh_ties(&mut self, tape: &LinearTape, adjoints: &[f64]) -> Result<(), Error> {
        let Self { upstream, terms, ties, tie_work: work, .. } = self;
        let tie_of = |term: &WeightedTerm| {
            let tie = &tape.ties[term.origin as usize];
            (tie, tie.slots.map(|slot| upstream.places[slot as usize] as usize))
        };
        upstream.tape.clear(&mut work.fit_both(tape)?.tangents);
        for (number, (tie, places)) in ties.iter().map(tie_of).enumerate() {
            for (place, seed) in places.into_iter().zip(tie.seeds(number)) {
                work.tangents[place] = TrackedSum::of(work.tangents[place].value + seed);
            }
        }
        upstream.tape.forward_adding(&mut work.tangents);
        respond(&upstream.tape, [terms, &[]], work);
        for term in ties {
            let (tie, places) = tie_of(term);
            let (change, response) =
                (places.map(|at| work.tangents[at].value), places.map(|at| work.adjoints[at]));
            term.weight = tie.weight(tie.slots.map(|slot| adjoints[slot as usize]), change, response)?;
        }
        Ok(())
    }

    /// Starts a sum of the gradients of `wᵀ J v`, after [`Self::update`].
    pub(crate) fn start_pullback(
        &mut self,
        tape: &LinearTape,
        changed: bool,
        sum: &mut SweepBuffers<f64>,
    ) -> Result<(), Error> {
        if let Some(term) = self.ties.first() {
            return Err(Error::TiedValues { location: tape.ties[term.origin as usize].site });
        }
        if changed {
            for (step, slot) in tape.steps.iter().zip(1 + tape.inputs..) {
                let [a, b] = step.from.map(|from| self.marks[from as usize]);
                self.marks[slot] |= (a | b) & DOWNSTREAM;
            }
            self.downstream.tape.outputs = tape.outputs;
            self.downstream.select(tape, &self.marks, DOWNSTREAM)?;
        } else {
            self.downstream.refresh(tape);
        }
        self.upstream.tape.clear(&mut sum.adjoints);
        Ok(())
    }

    /// Adds a term for each lane of the `v` and `w` that these write.
    pub(crate) fn pull_back(
        &self,
        tape: &LinearTape,
        work: &mut SweepBuffers<SweepLanes>,
        v: impl FnOnce(&mut [SweepLanes]),
        w: impl FnOnce(&mut [SweepLanes]),
        sum: &mut SweepBuffers<f64>,
    ) {
        v(self.upstream.tape.seed_inputs(&mut work.tangents));
        self.upstream.tape.forward(&mut work.tangents);
        w(self.downstream.tape.seed_outputs(&mut work.adjoints));
        self.downstream.tape.reverse(&mut work.adjoints);
        let (tangents, adjoints, sum) = (&work.tangents[..], &work.adjoints[..], &mut sum.adjoints[..]);
        vectorized(
            #[inline(always)]
            || {
                for term in &self.terms {
                    let SecondPartial { result, coefficient, .. } =
                        tape.second_partials[term.origin as usize];
                    let adjoint = adjoints[self.downstream.places[result as usize] as usize];
                    let [a, b] = term.factors.map(|slot| slot as usize);
                    sum[a] = sum[a].plus(coefficient, adjoint.dot(tangents[b]));
                    sum[b] = sum[b].plus(coefficient, adjoint.dot(tangents[a]));
                }
            },
        );
    }

    /// Finishes the sum of gradients, and returns its component for each input.
    pub(crate) fn finish_pullback<'a>(&self, sum: &'a mut SweepBuffers<f64>) -> &'a [f64] {
        self.upstream.tape.reverse(&mut sum.adjoints)
    }
}

/// Gives `mark` to every slot that reaches one that has it.
fn spread_back(tape: &LinearTape, marks: &mut [u8], mark: u8) {
    for (step, slot) in tape.steps.iter().zip(1 + tape.inputs..tape.slots()).rev() {
        let own = marks[slot] & mark;
        step.from.iter().for_each(|&from| marks[from as usize] |= own);
    }
}

/// The Hessian of the sum that the second partials were last [weighed](Curvature::weigh) for.
pub(crate) struct Hessian<'a>(pub(crate) &'a Curvature);

impl Product for Hessian<'_> {
    fn with<'a, C: SweepValue>(
        &self,
        work: &'a mut SweepBuffers<C>,
        seed: impl FnOnce(&mut [C]),
    ) -> &'a mut [C] {
        let tape = &self.0.upstream.tape;
        seed(tape.seed_inputs(&mut work.tangents));
        tape.forward(&mut work.tangents);
        respond(tape, [&self.0.terms, &self.0.ties], work)
    }
}

/// The reverse half of a Hessian-vector product: seeds adjoints with `terms` times the tangents, sweeps back, and
/// returns the inputs' adjoints.
#[inline(always)]
fn respond<'a, C: SweepValue>(
    tape: &LinearTape,
    terms: [&[WeightedTerm]; 2],
    work: &'a mut SweepBuffers<C>,
) -> &'a mut [C] {
    tape.clear(&mut work.adjoints);
    let (tangents, adjoints) = (&work.tangents[..], &mut work.adjoints[..]);
    vectorized(
        #[inline(always)]
        || {
            for terms in terms {
                for term in terms {
                    let [a, b] = term.factors.map(|slot| slot as usize);
                    adjoints[a] = adjoints[a].plus(term.weight, tangents[b]);
                    adjoints[b] = adjoints[b].plus(term.weight, tangents[a]);
                }
            }
        },
    );
    tape.reverse(&mut work.adjoints)
}
