//! Judges one program in every mode. The generated crate has this as a module.

pub mod joined;
mod modes;
mod oracle;
#[path = "../../support/random.rs"]
pub mod random;
pub mod tables;

use bytemuck::Pod;
use sparse_jacobian::coloring::Scheme;
use sparse_jacobian::{Element, Error, Function, Parameters, Signature};

use modes::{Derivative, Mode, Outcome, Real, Report, narrowed, widened};
use oracle::{Plain, Point, Truth, difference, singles};
use random::Random;

const POINTS: usize = 5;
const ATTEMPTS: usize = 60;

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Agrees,
    /// Too few points were found at which differences hold.
    Unjudged,
    Disagrees(String),
}

/// A program's `plain`: its input, `t` and `p`.
type Called<E, R> = fn(&[E], R, &[R]) -> Vec<E>;

/// `wide` is the oracle's copy of `own`. `n` is the length of the input and of `p`.
pub fn program<E: Element, Wide: Pod, S, F: Function<S>>(
    seed: u64,
    n: usize,
    moves: bool,
    wide: Called<Wide, f64>,
    own: Called<E, S::Real>,
    bind: fn(S::Real, &'static [S::Real]) -> F,
) -> Verdict
where
    S: Signature<Real: Real> + for<'a> Signature<Input<'a> = &'a [E]>,
    (S::Real, &'static [S::Real]): Parameters<S::Real>,
{
    let Some(truths) = truths_for(seed, n, wide, own) else { return Verdict::Unjudged };
    let case = Case { truths: &truths, moves, is_single: size_of::<S::Real>() == 4 };
    case.verdict(&|mode, points, report| modes::run(bind, mode, points, report))
}

fn truths_for<R: Real, E: Pod, Wide: Pod>(
    seed: u64,
    n: usize,
    wide: Called<Wide, f64>,
    own: Called<E, R>,
) -> Option<Vec<Truth>> {
    let wide: Plain = &|x, given| widened::<f64, _>(&wide(bytemuck::cast_slice(x), given[0], &given[1..]));
    let own: Plain = &|x, given| {
        widened::<R, E>(&own(narrowed::<R, E>(x), R::narrowed(given[0]), narrowed::<R, R>(&given[1..])))
    };
    let (random, reals) = (&mut Random::new(!seed), n * size_of::<E>() / size_of::<R>());
    let attempt = |_| {
        let (x, parameters) = (singles(random, reals), singles(random, n + 1));
        // Where rounding to `f32` changes the path, the copy is another function.
        let [own, wide_value] = [own, wide].map(|f| f(&x, &parameters));
        let multipliers = singles(random, own.len());
        let point = Point { x, parameters, multipliers, direction: singles(random, reals) };
        difference(&own, &wide_value, 3e-6).is_none().then(|| oracle::truth(wide, point))?
    };
    Some((0..ATTEMPTS).filter_map(attempt).take(POINTS).collect::<Vec<_>>()).filter(|t| t.len() == POINTS)
}

type Run<'a> = &'a dyn Fn(Mode, &[&Point], Report) -> Result<(), Error>;

struct Case<'a> {
    truths: &'a [Truth],
    /// Whether a plan that cannot grow may refuse the points after its first.
    moves: bool,
    is_single: bool,
}

impl Case<'_> {
    fn modes(&self) -> Vec<Mode> {
        let mut modes = vec![Mode::Interpreted];
        modes.extend(Derivative::ALL.map(Mode::Compiled));
        for grow in [false, true].into_iter().filter(|&grow| self.moves || !grow) {
            let schemes = [Scheme::Columns, Scheme::Rows, Scheme::Bicolor];
            modes.extend(schemes.map(|scheme| Mode::Jacobian { scheme, grow }));
            modes.push(Mode::Hessian { grow });
        }
        #[cfg(feature = "cuda")]
        modes.extend([Derivative::Jacobian, Derivative::Hessian].map(Mode::Cuda));
        modes
    }

    fn verdict(&self, run: Run) -> Verdict {
        // Users often start from zeros, where there are ties, and products that hide their factors.
        let mut zeros = self.truths[0].point.clone();
        [&mut zeros.x, &mut zeros.parameters, &mut zeros.multipliers, &mut zeros.direction]
            .into_iter()
            .for_each(|all| all.fill(0.0));
        let mut faults = Vec::new();
        for mode in self.modes() {
            let from_zeros =
                || self.follow(run, mode, Some(&zeros)).map_err(|fault| format!("from zeros, {fault}"));
            let fault = self.follow(run, mode, None).and_then(|()| from_zeros()).err();
            faults.extend(fault.map(|fault| format!("{mode:?}: {fault}")));
        }
        if faults.is_empty() { Verdict::Agrees } else { Verdict::Disagrees(faults.join("\n")) }
    }

    /// Judges one plan at each point. It is made at `start`, or else at the first of them.
    fn follow(&self, run: Run, mode: Mode, start: Option<&Point>) -> Result<(), String> {
        let points: Vec<_> = start.into_iter().chain(self.truths.iter().map(|truth| &truth.point)).collect();
        let mut found = Vec::new();
        match run(mode, &points, &mut |outcome| found.push(outcome)) {
            Err(Error::NotHolomorphic { row, column, .. })
                if start.is_some() || cancels(&self.truths[0], row, column) =>
            {
                return Ok(());
            }
            result => result.map_err(|error| error.to_string())?,
        }
        let judged = found.drain(points.len() - POINTS..).zip(self.truths);
        judged.enumerate().try_for_each(|(k, (outcome, truth))| {
            self.judge(mode, outcome, truth).map_err(|fault| format!("at point {k}, {fault}"))
        })
    }

    fn judge(&self, mode: Mode, outcome: Result<Outcome, Error>, truth: &Truth) -> Result<(), String> {
        let grows = matches!(mode, Mode::Jacobian { grow: true, .. } | Mode::Hessian { grow: true });
        let Outcome { value, entries } = match outcome {
            Err(Error::PatternChanged { .. } | Error::NotCompilable { .. }) if self.moves && !grows => {
                return Ok(());
            }
            Err(Error::NotHolomorphic { row, column, .. }) if cancels(truth, row, column) => return Ok(()),
            #[cfg(feature = "cuda")]
            Err(Error::NotCompilable { reason, .. })
                if matches!(mode, Mode::Cuda(_)) && reason.contains("GPU cannot call") =>
            {
                return Ok(());
            }
            outcome => outcome.map_err(|error| error.to_string())?,
        };
        let [for_values, for_slopes, for_curvature] =
            if self.is_single { [5e-5, 1e-3, 5e-3] } else { [1e-10, 1e-6, 2e-4] };
        compare("the value", &value, &truth.value, for_values)?;

        let Point { multipliers, direction, .. } = &truth.point;
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let vector: Vec<f64> = entries.iter().map(|&(.., entry)| entry).collect();
        let matrix = match mode.derivative() {
            Derivative::Value => return Ok(()),
            Derivative::Jacobian => &truth.jacobian,
            Derivative::ByParameters => match &truth.by_parameters {
                Some(matrix) => matrix,
                None => return Ok(()),
            },
            Derivative::Jvp => {
                let expected: Vec<f64> = truth.jacobian.iter().map(|row| dot(row, direction)).collect();
                return compare("J v", &vector, &expected, 10.0 * for_slopes);
            }
            Derivative::Vjp => {
                let column = |j: usize| Vec::from_iter(truth.jacobian.iter().map(|row| row[j]));
                let expected: Vec<f64> = (0..direction.len()).map(|j| dot(&column(j), multipliers)).collect();
                return compare("w J", &vector, &expected, 10.0 * for_slopes);
            }
            Derivative::Hvp | Derivative::Pullback => {
                return compare("H v", &vector, &truth.curvature, for_curvature);
            }
            Derivative::Hessian => {
                let mut product = vec![0.0; direction.len()];
                entries.iter().for_each(|&(i, j, entry)| product[i] += entry * direction[j]);
                return compare("the Hessian's product", &product, &truth.curvature, for_curvature);
            }
        };
        let mut stored: Vec<_> = matrix.iter().map(|row| vec![None; row.len()]).collect();
        entries.iter().for_each(|&(i, j, entry)| stored[i][j] = Some(entry));
        for (i, (row, expected)) in stored.iter().zip(matrix).enumerate() {
            if let Some(j) = (0..row.len()).find(|&j| row[j].is_none() && expected[j].abs() > 1e-9) {
                return Err(format!("the pattern lacks ({i}, {j}), which is {}", expected[j]));
            }
            let row: Vec<_> = row.iter().map(|entry| entry.unwrap_or(0.0)).collect();
            compare(&format!("row {i}"), &row, expected, for_slopes)?;
        }
        Ok(())
    }
}

/// Whether a complex entry is zero. What rounding leaves of it need not meet the Cauchy-Riemann equations.
fn cancels(truth: &Truth, row: usize, column: usize) -> bool {
    truth.jacobian[2 * row..][..2].iter().all(|part| part[2 * column].abs() < 1e-8)
}

fn compare(what: &str, found: &[f64], expected: &[f64], tolerance: f64) -> Result<(), String> {
    let fault = |k| format!("{what} has {:?} at {k}, and not {:?}", found.get(k), expected.get(k));
    difference(found, expected, tolerance).map(fault).map_or(Ok(()), Err)
}

/// The `main` of the generated crate, which takes a seed.
#[allow(dead_code, reason = "only that crate calls it")]
pub fn main(judge: fn(u64) -> Verdict) {
    std::thread::spawn(|| {
        std::thread::sleep(std::time::Duration::from_secs(600));
        eprintln!("it hangs");
        std::process::exit(1);
    });
    match judge(std::env::args().nth(1).unwrap().parse().unwrap()) {
        Verdict::Agrees => println!("agrees"),
        Verdict::Unjudged => println!("unjudged"),
        Verdict::Disagrees(faults) => {
            eprintln!("{faults}");
            std::process::exit(1);
        }
    }
}
