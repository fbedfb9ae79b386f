//! Compares a function's Jacobian and Hessian with finite differences.

use num_traits::Float;

use super::taped::recorder::{Recorder, narrow, widen};
use super::taped::strict::Strict;
use crate::active::SparseDuals;
use crate::active::reverse::{Product, Reverse, SweepBuffers};
use crate::base::Error;
use crate::ops::{Primitive, probe_direction};
use crate::plan::model::call;
use crate::plan::model::flatten::FlatInput;
use crate::plan::model::signature::Slices;
use crate::plan::{Derivatives, Function, Options, Signature};
use crate::sparse::coloring;
use crate::sparse::coloring::Comparison;

pub(crate) fn check<S: Signature<Entry = <S as Signature>::Real>>(
    f: &impl Function<S>,
    x: S::Input<'_>,
) -> Result<Comparison, Error> {
    let (plan, reals) = (f.prepare(x)?, call::flattened(x)?);
    // Sparse duals compute the value with little else, and the twin is compiled for them anyway.
    let value_at = |point: &[S::Real], value: &mut [S::Real]| match call::value::<S, SparseDuals>(
        f,
        point,
        &plan.lengths,
    ) {
        Ok(found) if found.len() == value.len() => value.copy_from_slice(&found),
        _ => value.fill(S::Real::nan()),
    };
    let jacobian = coloring::check(value_at, &reals, plan.jacobian())?;
    let hessian = check_hessian(f, x, &reals, plan.jacobian().rows());
    let strict_error =
        Strict::<S, false>::new(f, x)?.check(f, x).and_then(|()| Strict::<S, true>::new(f, x)?.check(f, x));
    Ok(jacobian.with_hessian(hessian).with_strict_error(strict_error.err()))
}

/// Compares the Hessian of a generic weighted sum of the outputs with differences of its gradient.
fn check_hessian<S: Signature>(
    f: &impl Function<S>,
    x: S::Input<'_>,
    reals: &[S::Real],
    outputs: usize,
) -> Result<Comparison, Error> {
    let weights: Vec<_> =
        (0..outputs).map(|row| S::Real::of(probe_direction(row) / probe_direction(0))).collect();
    let plan = f.prepare_lagrangian(x, &weights, Options::default())?;
    let spans: Vec<_> = x.reals().map(|(values, parts)| (values.len(), parts)).collect();
    let (mut recorder, mut work) =
        (Recorder::<S, false>::new(f, x, false)?.with_outputs(outputs)?, SweepBuffers::default());
    let gradient_at = |reals: &[S::Real], gradient: &mut [S::Real]| match recorder
        .record(f, FlatInput { reals, spans: &spans })
    {
        Ok(()) => narrow(Reverse(&recorder.tape).with(&mut work, |slots| widen(&weights, slots)), gradient),
        Err(_) => gradient.fill(S::Real::nan()),
    };
    coloring::check(gradient_at, reals, plan.hessian())
}
