//! Runs a program in one mode: a plan is made at one point, and moved to each of the others.
//!
//! This is compiled anew for each program, so it does no more than call the library.

use bytemuck::{Pod, cast_slice};
use sparse_jacobian::coloring::Scheme;
use sparse_jacobian::prelude::*;
use sparse_jacobian::sprs::{CsMat, CsMatView};
use sparse_jacobian::{Cpu, Device, DeviceMatrix, DeviceSlice, Element, Error, Options, Signature};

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
    Compiled(Derivative),
    Interpreted,
    #[cfg(feature = "cuda")]
    Cuda(Derivative),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Derivative {
    Value,
    Jacobian,
    ByParameters,
    Jvp,
    Vjp,
    Hvp,
    Hessian,
    /// Its weights are the multipliers times the direction, so that it gives `H v` too.
    Pullback,
}

impl Derivative {
    pub const ALL: [Self; 8] = [
        Self::Value,
        Self::Jacobian,
        Self::ByParameters,
        Self::Jvp,
        Self::Vjp,
        Self::Hvp,
        Self::Hessian,
        Self::Pullback,
    ];
}

impl Mode {
    pub fn derivative(self) -> Derivative {
        match self {
            Self::Jacobian { .. } | Self::Interpreted => Derivative::Jacobian,
            Self::Hessian { .. } => Derivative::Hessian,
            Self::Compiled(derivative) => derivative,
            #[cfg(feature = "cuda")]
            Self::Cuda(derivative) => derivative,
        }
    }
}

/// What a plan holds at one point, over the reals.
pub struct Outcome {
    pub value: Vec<f64>,
    /// The stored entries of the Jacobian or the Hessian, or a product as one column.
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
    direction: &'static [R],
}

fn arguments<R: Real, E: Pod>(point: &Point) -> Arguments<R, E> {
    let (&t, p) = narrowed::<R, R>(&point.parameters).split_first().unwrap();
    let [multipliers, direction] =
        [&point.multipliers, &point.direction].map(|reals| narrowed::<R, R>(reals));
    Arguments { x: narrowed::<R, E>(&point.x), t, p, multipliers, direction }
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
    E: Element + Pod,
{
    let Arguments { x, t, p, multipliers, .. } = arguments::<S::Real, E>(points[0]);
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
            for Arguments { x, t, p, multipliers, .. } in
                points[1..].iter().copied().map(arguments::<S::Real, E>)
            {
                let moved = plan.evaluate_lagrangian(&bind(t, p), x, multipliers);
                report(moved.and(Ok(outcome::<S::Real, _, _>(plan.value(), plan.hessian()))));
            }
            Ok(())
        }
        Mode::Compiled(derivative) => compiled(&f, &Cpu::default(), derivative, points, report),
        Mode::Interpreted => {
            compiled(&f, &Cpu::default().interpreted(), Derivative::Jacobian, points, report)
        }
        #[cfg(feature = "cuda")]
        Mode::Cuda(derivative) => compiled(&f, &sparse_jacobian::Cuda::new(0)?, derivative, points, report),
    }
}

fn compiled<E: Pod, S, D: Device>(
    f: &impl Function<S>,
    device: &D,
    derivative: Derivative,
    points: &[&Point],
    report: Report,
) -> Result<(), Error>
where
    S: Signature<Real: Real> + for<'a> Signature<Input<'a> = &'a [E]>,
    (S::Real, &'static [S::Real]): sparse_jacobian::Parameters<S::Real>,
    &'static [E]: sparse_jacobian::Point<&'static [E], D>,
{
    // Moves `$plan` to each point after the first with `$evaluate`, and reports `$entries` at all.
    macro_rules! follow {
        ($plan:ident = $new:expr, |$at:pat_param| $evaluate:expr, $entries:expr) => {{
            let mut $plan = $new?;
            for (k, &point) in points.iter().enumerate() {
                let (Arguments { t, p, .. }, $at) =
                    (arguments::<S::Real, E>(point), (point, arguments::<S::Real, E>(point)));
                let moved = if k == 0 { Ok(()) } else { $plan.set_parameters((t, p)).and($evaluate) };
                let value = widened::<S::Real, _>(&$plan.value().to_vec()?);
                report(moved.and(Ok(Outcome { value, entries: $entries })));
            }
            Ok(())
        }};
    }
    let (Arguments { x, multipliers: w, direction: v, .. }, options) =
        (arguments(points[0]), Options::default());
    match derivative {
        Derivative::Value => {
            follow!(plan = f.compile_value(device, x), |(_, at)| plan.evaluate(at.x), Vec::new())
        }
        Derivative::Jacobian => {
            follow!(
                plan = f.compile(device, x),
                |(_, at)| plan.evaluate(at.x),
                stored::<S::Real, _>(plan.jacobian())?
            )
        }
        Derivative::ByParameters => follow!(
            plan = f.compile_parameter_jacobian(device, x, options),
            |(_, at)| plan.evaluate(at.x),
            stored::<S::Real, _>(plan.jacobian())?
        ),
        Derivative::Jvp => follow!(
            plan = f.compile_jvp(device, x, v),
            |(_, at)| plan.evaluate(at.x, at.direction),
            column(plan.product())?
        ),
        Derivative::Vjp => follow!(
            plan = f.compile_vjp(device, x, w),
            |(_, at)| plan.evaluate(at.x, at.multipliers),
            column(plan.product())?
        ),
        Derivative::Hvp => follow!(
            plan = f.compile_lagrangian_hvp(device, x, w, v),
            |(_, at)| plan.evaluate_lagrangian(at.x, at.multipliers, at.direction),
            column(plan.product())?
        ),
        Derivative::Hessian => follow!(
            plan = f.compile_lagrangian(device, x, w, options),
            |(_, at)| plan.evaluate_lagrangian(at.x, at.multipliers),
            stored::<S::Real, _>(plan.hessian())?
        ),
        Derivative::Pullback => follow!(
            plan = f.compile_pullback(device, x, weights::<S::Real, S::Entry>(points[0]).view()),
            |(point, at)| plan.evaluate(at.x, weights::<S::Real, S::Entry>(point).data()),
            column(plan.input())?
        ),
    }
}

type Entries = Vec<(usize, usize, f64)>;

fn stored<R: Real, E: Element>(matrix: DeviceMatrix<'_, E, impl Device>) -> Result<Entries, Error> {
    Ok(outcome::<R, R, E>(&[], matrix.to_sprs()?.view()).entries)
}

fn column<R: Real>(vector: DeviceSlice<'_, R, impl Device>) -> Result<Entries, Error> {
    Ok(vector.to_vec()?.into_iter().enumerate().map(|(row, entry)| (row, 0, entry.into())).collect())
}

/// The dense matrix of each multiplier times the conjugate of each part of the direction.
fn weights<R: Real, E: Pod>(point: &Point) -> CsMat<E> {
    let parts = size_of::<E>() / size_of::<R>();
    let product = |w: &[f64], v: &[f64]| match (w, v) {
        (&[a, b], &[c, d]) => vec![a * c + b * d, b * c - a * d],
        _ => vec![w[0] * v[0]],
    };
    let (rows, columns) = (point.multipliers.chunks(parts), point.direction.chunks(parts));
    let (m, n) = (rows.len(), columns.len());
    let reals: Vec<f64> = rows.flat_map(|w| columns.clone().flat_map(move |v| product(w, v))).collect();
    let (offsets, indices) = ((0..=m).map(|row| n * row).collect(), (0..m * n).map(|k| k % n).collect());
    CsMat::new((m, n), offsets, indices, narrowed::<R, E>(&reals).to_vec())
}
