//! Nested derivatives: a bound function inside a twin, where its derivatives are differentiated in turn.
//!
//! The function is traced on plain values, and the trace is differentiated with the twin's numbers. So nesting needs no
//! new mode, even for a function that differentiates itself.

#![allow(missing_docs, reason = "each method stands in for that of `Function` or `Derivatives`")]

use std::marker::PhantomData;

use sprs::CsMat;

use super::function::Runs;
use super::model::call;
use super::model::detect::detect;
use super::model::flatten::{Carried, FlatInput, Plain};
use super::model::signature::Liftable;
use super::model::trace::{check_exact, trace_for_second_order};
use super::prepared::jacobian::is_holomorphic;
use super::prepared::taped::bicolored::{cheapest, color};
use super::{Bound, Function, NeedsOutputs, Signature};
use crate::active::{Active, Mode, Parts};
use crate::base::Error;
use crate::ops::Real;
use crate::sparse::coloring::Scheme;
use crate::trace::{Arms, OpTape, Replay, TraceNode, nested_in, replay_hvp, second_order_pattern};

type OuterNumber<S, M> = Active<<S as Signature>::Real, M>;
type Input<'a, S, M> = <<S as Signature>::Input<'a> as Liftable<<S as Signature>::Real>>::Lifted<M>;

/// The function `S`, bound as `F`, with parameters that may carry the derivatives of the mode `M`.
#[derive(Clone)]
pub struct Nested<S: Signature, F, M: Mode> {
    bound: F,
    parameters: Carried<S::Real, M>,
    signature: PhantomData<S>,
}

/// What a twin's `bind` calls.
pub fn nested<S: Signature, F, M: Mode>(bound: F, parameters: Carried<S::Real, M>) -> Nested<S, F, M> {
    Nested { bound, parameters, signature: PhantomData }
}

impl<S: Signature, Constants, M: Mode> Nested<S, Bound<S, Constants, NeedsOutputs>, M> {
    pub fn outputs(self, length: usize) -> Nested<S, Bound<S, Constants>, M> {
        nested(self.bound.outputs(length), self.parameters)
    }
}

macro_rules! views {
    ($($view:ident)*) => {
        /// How a call with a differentiated argument reaches the methods below from a plain bound function.
        pub trait Nests<S: Signature>: Function<S> {$(
            fn $view<M: Mode>(&self) -> Nested<S, &Self, M> {
                let mut parameters = Carried::default();
                self.list_parameters(&mut |reals| parameters.0.extend(reals.iter().copied().map(Active::constant)));
                nested(self, parameters)
            }
        )*}
    };
}

views!(__sj_view_jacobian __sj_view_gradient __sj_view_jvp __sj_view_vjp __sj_view_hvp __sj_view_hessian);

impl<S: Signature, F: Function<S>> Nests<S> for F {}

impl<S: Signature, F: Runs<S>, M: Mode> Nested<S, F, M> {
    /// The arms of the inner function that the outer mode needs.
    const ARMS: Arms = if M::EXPLORES { Arms::Every } else { Arms::Taken };

    pub fn jacobian(&self, x: Input<'_, S, M>) -> Result<CsMat<<S::Entry as Parts>::Lifted<M>>, Error> {
        let (traced, pattern) =
            self.traced(x, Self::ARMS, 1, |f, x| Ok(detect(f, x, &call::lengths(f, x)?)?.0))?;
        let (replay, parts) = (traced.replay()?, S::Entry::PARTS);
        let real = pattern.refined(parts);
        let coloring = cheapest(&real)?;
        let [columns, rows] = coloring.counts();
        let forward = (0..columns).flat_map(|color| replay.forward(seed(coloring.column_colors(), color)));
        let reverse = (0..rows).flat_map(|color| replay.reverse(seed(coloring.row_colors(), color)));
        let real = coloring.decompress(&forward.chain(reverse).collect::<Vec<_>>())?;

        let entry = |(row, column): (usize, usize)| {
            let at = |down: usize, right: usize| {
                real[[parts * row + down % parts, parts * column + right % parts]]
            };
            let block = [at(0, 0), at(0, 1), at(1, 0), at(1, 1)];
            match parts == 1 || is_holomorphic(block.map(Active::peek)) {
                true => Ok(S::Entry::from_parts([block[0], block[2]])),
                false => Err(Error::NotHolomorphic { row, column }),
            }
        };
        let places = pattern
            .iter_rows()
            .enumerate()
            .flat_map(|(row, columns)| columns.iter().map(move |&column| (row, column)));
        let entries = places.map(entry).collect::<Result<_, _>>()?;
        Ok(CsMat::new(
            (pattern.rows(), pattern.cols()),
            pattern.row_starts().to_vec(),
            pattern.columns().to_vec(),
            entries,
        ))
    }

    pub fn gradient(&self, x: Input<'_, S, M>) -> Result<Vec<OuterNumber<S, M>>, Error> {
        let traced = self.trace(x)?;
        Error::check_scalar(traced.outputs.len())?;
        Ok(traced.replay()?.reverse(seed(&[Some(0)], 0)))
    }

    pub fn jvp(&self, x: Input<'_, S, M>, v: &[OuterNumber<S, M>]) -> Result<Vec<OuterNumber<S, M>>, Error> {
        let traced = self.trace(x)?;
        Error::check_vector("the direction", traced.trace.inputs, v.len())?;
        Ok(traced.replay()?.forward(v.iter().copied().map(Some)))
    }

    pub fn vjp(&self, x: Input<'_, S, M>, w: &[OuterNumber<S, M>]) -> Result<Vec<OuterNumber<S, M>>, Error> {
        let traced = self.trace(x)?;
        Error::check_vector("the weights", traced.outputs.len(), w.len())?;
        Ok(traced.replay()?.reverse(w.iter().copied().map(Some)))
    }

    pub fn hvp(&self, x: Input<'_, S, M>, v: &[OuterNumber<S, M>]) -> Result<Vec<OuterNumber<S, M>>, Error> {
        let (traced, ()) = self.traced(x, Self::ARMS, 2, |_, _| Ok(()))?;
        Error::check_scalar(traced.outputs.len())?;
        Error::check_vector("the direction", traced.trace.inputs, v.len())?;
        traced.check_for_second_order()?;
        Ok(traced.hvp(v.iter().copied().map(Some)))
    }

    pub fn hessian(&self, x: Input<'_, S, M>) -> Result<CsMat<OuterNumber<S, M>>, Error> {
        // The pattern is read off the trace, and must be the same in every mode.
        let (traced, ()) = self.traced(x, Arms::Every, 2, |_, _| Ok(()))?;
        Error::check_scalar(traced.outputs.len())?;
        traced.check_for_second_order()?;
        let coloring = color(&second_order_pattern(&traced.trace, &traced.outputs)?, Scheme::Star)?;
        let products =
            (0..coloring.colors()).flat_map(|color| traced.hvp(seed(coloring.column_colors(), color)));
        coloring.decompress(&products.collect::<Vec<_>>())
    }

    fn trace(&self, x: Input<'_, S, M>) -> Result<InnerTrace<S::Real, M>, Error> {
        Ok(self.traced(x, Self::ARMS, 1, |_, _| Ok(()))?.0)
    }

    /// The trace at `x` for derivatives of this `order`, and what `also` makes of the function on plain values.
    fn traced<R>(
        &self,
        x: Input<'_, S, M>,
        arms: Arms,
        order: usize,
        also: impl FnOnce(&Plain<'_, F, S::Real>, FlatInput<'_, S::Real>) -> Result<R, Error>,
    ) -> Result<(InnerTrace<S::Real, M>, R), Error> {
        let mut leaves = Carried::default();
        let spans = <S::Input<'_>>::carry(x, &mut leaves);
        let unknowns = leaves.0.len();
        leaves.0.extend(&self.parameters.0);
        let values: Vec<S::Real> = leaves.0.iter().map(|leaf| leaf.peek()).collect();
        let (reals, parameters) = values.split_at(unknowns);
        let (f, x) = (Plain { bound: &self.bound, parameters }, FlatInput { reals, spans: &spans });
        let order = M::order().map(|outer| outer + order);
        nested_in(M::is_taken(), || {
            let (trace, outputs) = trace_for_second_order(&f, x, arms, order)?;
            check_exact(&f, x, &trace, &outputs)?;
            Ok((InnerTrace { trace, outputs, leaves: leaves.0 }, also(&f, x)?))
        })
    }
}

/// The inner function's trace, and the outer numbers for its inputs and parameters.
struct InnerTrace<T: Real, M: Mode> {
    trace: OpTape,
    outputs: Vec<TraceNode>,
    leaves: Vec<Active<T, M>>,
}

impl<T: Real, M: Mode> InnerTrace<T, M> {
    /// Replays the trace on the outer numbers. It also reports to the outer mode the decisions that the trace has
    /// fixed, and the values that it has lowered.
    fn replay(&self) -> Result<Replay<'_, Active<T, M>>, Error> {
        let replay = Replay::new(&self.trace, &self.outputs, &self.leaves, M::EXPLORES);
        for &(node, callee) in &self.trace.lowered {
            let number = replay.values[node.index()];
            if callee.has_stated_slopes() {
                number.passed_to_opaque(callee);
            } else {
                number.lowered(callee);
            }
        }
        for check in &self.trace.checks {
            replay.values[check.failure.index()].observed_at(check.site);
        }
        Ok(replay)
    }

    /// Makes the reports of [`Self::replay`] for [`Self::hvp`], and fails at a tie, where that is wrong even on
    /// constants.
    fn check_for_second_order(&self) -> Result<(), Error> {
        self.replay()?;
        let mut errors = self.trace.lowered.iter().map(|&(_, callee)| Error::from(callee));
        errors.find(|error| matches!(error, Error::TiedValues { .. })).map_or(Ok(()), Err)
    }

    fn hvp(&self, v: impl Iterator<Item = Option<Active<T, M>>>) -> Vec<Active<T, M>> {
        replay_hvp(&self.trace, &self.outputs, &self.leaves, M::EXPLORES, v)
    }
}

/// The vector that is 1 where `colors` has this color.
fn seed<T: Real, M: Mode>(
    colors: &[Option<u32>],
    color: usize,
) -> impl Iterator<Item = Option<Active<T, M>>> {
    colors.iter().map(move |&own| (own == Some(color as u32)).then(|| Active::constant(T::one())))
}
