//! Runs a program in one mode: a plan is made at one point, and moved to each of the others.
//!
//! This is compiled anew for each program, so it does no more than call the library.

use bytemuck::{Pod, cast_slice};
use sparse_jacobian::coloring::Scheme;
use sparse_jacobian::prelude::*;
use sparse_jacobian::sprs::CsMatView;
use sparse_jacobian::{Cpu, Device, Error, Options, Signature};

use super::oracle::Point;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Jacobian {
        scheme: Scheme,
        grow: bool,
    },
    Hessian {
        grow: bool,
    },
    Compiled,
    Interpreted,
    #[cfg(feature = "cuda")]
    Cuda,
}

/// What a plan holds at one point, over the reals.
pub struct Outcome {
    pub value: Vec<f64>,
    /// The stored entries of the Jacobian or the Hessian.
    pub entries: Vec<(usize, usize, f64)>,
}

pub trait Real: Pod + Into<f64> {
    fn narrowed(wide: f64) -> Self;
}

impl Real for f32 {
    fn narrowed(wide: f64) -> Self {
        wide as f32
    }
}

impl Real for f64 {
    fn narrowed(wide: f64) -> Self {
        wide
    }
}

/// It is leaked, so that a bound function has one type whatever it borrows.
pub fn narrowed<R: Real, E: Pod>(reals: &[f64]) -> &'static [E] {
    cast_slice(reals.iter().map(|&real| R::narrowed(real)).collect::<Vec<_>>().leak())
}

pub fn widened<R: Real, E: Pod>(numbers: &[E]) -> Vec<f64> {
    cast_slice::<E, R>(numbers).iter().map(|&real| real.into()).collect()
}

/// A complex entry becomes the four real ones that it stands for.
fn outcome<R: Real, O: Pod, E: Pod>(value: &[O], matrix: CsMatView<'_, E>) -> Outcome {
    let entries = matrix.iter().flat_map(|(&entry, (i, j))| match widened::<R, E>(&[entry])[..] {
        [re, im] => [(0, 0, re), (0, 1, -im), (1, 0, im), (1, 1, re)]
            .map(|(a, b, v)| (2 * i + a, 2 * j + b, v))
            .to_vec(),
        ref real => vec![(i, j, real[0])],
    });
    Outcome { value: widened::<R, O>(value), entries: entries.collect() }
}

/// A point as the program takes it.
struct Arguments<R: 'static, E: 'static> {
    x: &'static [E],
    t: R,
    p: &'static [R],
    multipliers: &'static [R],
}

fn arguments<R: Real, E: Pod>(point: &Point) -> Arguments<R, E> {
    let (&t, p) = narrowed::<R, R>(&point.parameters).split_first().unwrap();
    Arguments { x: narrowed::<R, E>(&point.x), t, p, multipliers: narrowed::<R, R>(&point.multipliers) }
}

/// Is told of each point's outcome in turn.
pub type Report<'a> = &'a mut dyn FnMut(Result<Outcome, Error>);

pub fn run<E, S, F: Function<S>>(
    bind: fn(S::Real, &'static [S::Real]) -> F,
    mode: Mode,
    points: &[&Point],
    report: Report,
) -> Result<(), Error>
where
    S: Signature<Real: Real> + for<'a> Signature<Input<'a> = &'a [E]>,
    (S::Real, &'static [S::Real]): sparse_jacobian::Parameters<S::Real>,
    E: sparse_jacobian::Element + Pod,
{
    let Arguments { x, t, p, multipliers } = arguments::<S::Real, E>(points[0]);
    let f = bind(t, p);
    match mode {
        Mode::Jacobian { scheme, grow } => {
            let mut plan = f.prepare_with(x, Options::default().scheme(scheme).grow(grow))?;
            report(Ok(outcome::<S::Real, _, _>(plan.value(), plan.jacobian())));
            for Arguments { x, t, p, .. } in points[1..].iter().copied().map(arguments::<S::Real, E>) {
                let moved = plan.evaluate(&bind(t, p), x);
                report(moved.and(Ok(outcome::<S::Real, _, _>(plan.value(), plan.jacobian()))));
            }
            Ok(())
        }
        Mode::Hessian { grow } => {
            let mut plan = f.prepare_lagrangian(x, multipliers, Options::default().grow(grow))?;
            report(Ok(outcome::<S::Real, _, _>(plan.value(), plan.hessian())));
            for Arguments { x, t, p, multipliers } in points[1..].iter().copied().map(arguments::<S::Real, E>)
            {
                let moved = plan.evaluate_lagrangian(&bind(t, p), x, multipliers);
                report(moved.and(Ok(outcome::<S::Real, _, _>(plan.value(), plan.hessian()))));
            }
            Ok(())
        }
        Mode::Compiled => compiled(&f, &Cpu::default(), points, report),
        Mode::Interpreted => compiled(&f, &Cpu::default().interpreted(), points, report),
        #[cfg(feature = "cuda")]
        Mode::Cuda => compiled(&f, &sparse_jacobian::Cuda::new(0)?, points, report),
    }
}

fn compiled<E: Pod, S, D: Device>(
    f: &impl Function<S>,
    device: &D,
    points: &[&Point],
    report: Report,
) -> Result<(), Error>
where
    S: Signature<Real: Real> + for<'a> Signature<Input<'a> = &'a [E]>,
    (S::Real, &'static [S::Real]): sparse_jacobian::Parameters<S::Real>,
    &'static [E]: sparse_jacobian::Point<&'static [E], D>,
{
    let mut plan = f.compile(device, arguments::<S::Real, E>(points[0]).x)?;
    for (k, Arguments { x, t, p, .. }) in points.iter().copied().map(arguments::<S::Real, E>).enumerate() {
        let moved = if k == 0 { Ok(()) } else { plan.set_parameters((t, p)).and(plan.evaluate(x)) };
        report(
            moved.and(Ok(outcome::<S::Real, _, _>(
                &plan.value().to_vec()?,
                plan.jacobian().to_sprs()?.view(),
            ))),
        );
    }
    Ok(())
}
