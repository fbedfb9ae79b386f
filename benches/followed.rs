//! A ladder of 5,000 nodes, each with a spline of 64 knots and a diode whose current takes Newton's method.
//!
//! The model is written twice: with helpers that search and loop to a tolerance, and with `Table`, `implicit` and a
//! fixed count of rounds. Each plan visits several distant points in turn, on one core.
//!
//! `cargo bench --bench followed`

#[allow(dead_code, reason = "it uses a part")]
#[path = "harness/markdown.rs"]
mod markdown;
#[path = "../tests/support/random.rs"]
mod random;

use std::hint::black_box;
use std::time::{Duration, Instant};

use random::Random;
use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Error, Signature, Table, implicit};

const NODES: usize = 5000;
const KNOTS: usize = 64;
const POINTS: usize = 4;
const VOLTS: [f64; 2] = [-0.5, 1.5];
const THERMAL_VOLTAGE: f64 = 0.2;
/// The most that the loop to a tolerance takes at these voltages.
const ROUNDS: usize = 8;

#[derive(Clone)]
struct Diode {
    saturation: f64,
    resistance: f64,
}

#[differentiable]
impl Diode {
    /// What the junction and its series resistance take beyond `volts`, and the slope of that.
    fn excess(&self, junction: f64, volts: f64) -> (f64, f64) {
        let drop = self.resistance * self.saturation * (junction * THERMAL_VOLTAGE.recip()).exp();
        (junction + drop - self.resistance * self.saturation - volts, 1.0 + drop * THERMAL_VOLTAGE.recip())
    }

    fn current_to_a_tolerance(&self, volts: f64) -> f64 {
        let mut junction = volts.min(0.8);
        for _ in 0..100 {
            let (excess, slope) = self.excess(junction, volts);
            let step = excess / slope;
            junction -= step;
            if step.abs() < 1e-14 {
                break;
            }
        }
        (volts - junction) / self.resistance
    }

    fn current_in_fixed_rounds(&self, volts: f64) -> f64 {
        let mut junction = volts.min(0.8);
        for _ in 0..ROUNDS {
            let (excess, slope) = self.excess(junction, volts);
            junction -= excess / slope;
        }
        (volts - implicit(junction, |junction| self.excess(junction, volts).0)) / self.resistance
    }
}

/// A cubic for each interval, in powers of the distance from its first knot.
#[derive(Clone)]
struct Spline {
    knots: Vec<f64>,
    cubics: Vec<[f64; 4]>,
}

#[differentiable]
impl Spline {
    fn at(&self, x: f64) -> f64 {
        let interval = self.knots.partition_point(|&knot| knot <= x).clamp(1, KNOTS - 1) - 1;
        let ([a, b, c, d], t) = (self.cubics[interval], x - self.knots[interval]);
        a + t * (b + t * (c + t * d))
    }
}

#[sparse_jacobian(wrt = v)]
fn with_own_helpers(v: &[f64], kcl: &mut [f64], leak: &Spline, diodes: &[Diode]) {
    for i in 0..v.len() {
        let before = if i > 0 { v[i - 1] } else { 1.0 };
        kcl[i] = diodes[i].current_to_a_tolerance(v[i]) + leak.at(v[i]) + v[i] - before;
    }
}

#[sparse_jacobian(wrt = v)]
fn with_table_and_implicit(v: &[f64], kcl: &mut [f64], leak: &Table, diodes: &[Diode]) {
    for i in 0..v.len() {
        let before = if i > 0 { v[i - 1] } else { 1.0 };
        kcl[i] = diodes[i].current_in_fixed_rounds(v[i]) + leak.at(v[i]) + v[i] - before;
    }
}

/// The same curve in both forms. Its knots are uneven, so both have to search.
fn curves() -> Result<(Table, Spline), Error> {
    let knot = |k: usize| VOLTS[0] + (VOLTS[1] - VOLTS[0]) * (k as f64 / (KNOTS - 1) as f64).powf(1.5);
    let knots: Vec<f64> = (0..KNOTS).map(knot).collect();
    let table = Table::cubic(&knots, &Vec::from_iter(knots.iter().map(|knot| (3.0 * knot).tanh())))?;
    // Newton's forward differences of four points in the interval.
    let cubic = |ends: &[f64]| {
        let h = (ends[1] - ends[0]) / 3.0;
        let [p, q, r, s] = [0.0, 1.0, 2.0, 3.0].map(|k| table.at(ends[0] + k * h));
        let (first, second, third) = (q - p, r - 2.0 * q + p, s - 3.0 * (r - q) - p);
        [
            p,
            (first - second / 2.0 + third / 3.0) / h,
            (second - third) / (2.0 * h * h),
            third / (6.0 * h * h * h),
        ]
    };
    let cubics = knots.windows(2).map(cubic).collect();
    Ok((table, Spline { knots, cubics }))
}

/// Evaluates at a point. If it is asked to, it returns the value and then the Jacobian's entries.
type Method<'a> = Box<dyn FnMut(&[f64], bool) -> Result<Vec<f64>, Error> + 'a>;

trait Model: for<'a> Signature<Input<'a> = &'a [f64], Output = f64, Entry = f64> {}

impl<S: for<'a> Signature<Input<'a> = &'a [f64], Output = f64, Entry = f64>> Model for S {}

fn prepared<'a, S: Model + 'a>(f: &'a impl Function<S>, start: &[f64]) -> Result<Method<'a>, Error> {
    let mut plan = f.prepare(start)?;
    Ok(Box::new(move |x, reads| {
        plan.evaluate(f, x)?;
        Ok(if reads { [plan.value(), plan.jacobian().data()].concat() } else { Vec::new() })
    }))
}

fn compiled<'a, S: Model + 'a>(f: &impl Function<S>, start: &[f64]) -> Result<Method<'a>, Error> {
    let mut plan = f.compile(&Cpu::with_threads(1), start)?;
    Ok(Box::new(move |x, reads| {
        plan.evaluate(x)?;
        Ok(if reads {
            [plan.value().as_slice(), plan.jacobian().values().as_slice()].concat()
        } else {
            Vec::new()
        })
    }))
}

/// The least time of each method for one point, in seconds. They take turns, so that they share any disturbance.
fn fastest(methods: &mut [(&str, Method<'_>)], points: &[Vec<f64>]) -> Result<Vec<f64>, Error> {
    let (begin, mut least) = (Instant::now(), vec![f64::INFINITY; methods.len()]);
    while begin.elapsed() < Duration::from_secs(3) {
        for ((_, method), least) in methods.iter_mut().zip(&mut least) {
            let start = Instant::now();
            points.iter().try_for_each(|x| method(black_box(x), false).map(drop))?;
            *least = least.min(start.elapsed().as_secs_f64() / points.len() as f64);
        }
    }
    Ok(least)
}

fn main() -> Result<(), Error> {
    let mut random = Random::new(0);
    let diode = |_| Diode { saturation: random.between(1e-2, 3e-2), resistance: random.between(0.5, 2.0) };
    let diodes: Vec<Diode> = (0..NODES).map(diode).collect();
    let point = |_| (0..NODES).map(|_| random.between(VOLTS[0], VOLTS[1])).collect();
    let points: Vec<Vec<f64>> = (0..POINTS).map(point).collect();
    let (table, spline) = curves()?;
    let own = with_own_helpers::bind(&spline, &diodes).outputs(NODES);
    let ours = with_table_and_implicit::bind(&table, &diodes).outputs(NODES);

    let mut methods = [
        ("Own helpers, `prepare`", prepared(&own, &points[0])?),
        ("Own helpers, `compile`", compiled(&own, &points[0])?),
        ("`Table` and `implicit`, `prepare`", prepared(&ours, &points[0])?),
        ("`Table` and `implicit`, `compile`", compiled(&ours, &points[0])?),
    ];
    for x in &points {
        let expected = methods[0].1(x, true)?;
        for (name, method) in &mut methods[1..] {
            let found = method(x, true)?;
            let is_close = found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-9);
            assert!(is_close && found.len() == expected.len(), "{name} has other results");
        }
    }
    let times = fastest(&mut methods, &points)?;
    markdown::header(&["Model and plan", "Value and Jacobian", "Speed-up"]);
    for ((name, _), &time) in methods.iter().zip(&times) {
        markdown::row(&[name, &markdown::time(time), &markdown::three_digits(times[0] / time)]);
    }
    Ok(())
}
