//! Every kind of plan behind one interface, for a model that calls the test's own code as it goes.

use sparse_jacobian::array::{self, Array, zip};
use sparse_jacobian::coloring::Scheme;
use sparse_jacobian::prelude::*;
use sparse_jacobian::sprs::CsMatView;
use sparse_jacobian::{Compiled, Cpu, Error, HessianPlan, HvpPlan, Linearization, Options, Plan, Pullback};

/// Enough for a dense row to take passes of both dense and sparse duals.
const N: usize = 36;
const WEIGHTS: [f64; 4] = [1.0, -2.0, 0.5, 3.0];

/// It gives 1, and may do anything else.
pub type Hook<'a> = &'a dyn Fn() -> f64;

/// It calls `hook` outside and inside arms, and `x[0]` chooses an index.
#[sparse_jacobian(parameters(gain))]
fn model(x: &[f64], gain: f64, hook: Hook<'_>) -> Vec<f64> {
    let mut y = vec![0.0; 4];
    y[0] = x.iter().map(|v| v * v).sum::<f64>() * hook();
    y[1] = if x[1] > 1.0 {
        if x[2] > 1.0 { x[1] * x[2] * hook() } else { (x[1] * x[2]).sin() * hook() }
    } else {
        y[2] += x[3] * x[3] * hook();
        gain * x[1].exp()
    };
    y[2] += gain * x[4] * x[5];
    y[3] = x[x[0] as usize] * x[6] * hook();
    y
}

#[sparse_jacobian(parameters(gain))]
fn nested(x: &[f64], gain: f64, hook: Hook<'_>) -> f64 {
    let inner = model::bind(gain, hook).vjp(x, &WEIGHTS).unwrap();
    if x[1] > 1.0 { inner[1] * inner[4] * hook() } else { inner[6] * inner[6] }
}

type Vector = Array<f64, Cpu>;

#[sparse_jacobian(parameters(gain))]
fn whole(u: &Array<f64, Cpu>, gain: f64, hook: Hook<'_>) -> Array<f64, Cpu> {
    let half = gain * 0.5 * hook();
    let chosen =
        zip((u, &u.roll(0, 1))).map(|(a, b)| if a > 1.0 { a * b * hook() } else { half * a.exp() * hook() });
    chosen.map(|a| a * hook()) + u * gain
}

#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub x: [f64; N],
    pub gain: f64,
}

impl Point {
    fn new(index: f64, first: f64) -> Self {
        let mut x = std::array::from_fn(|k| first + 0.01 * k as f64);
        x[0] = index + 0.5;
        Self { x, gain: first + 1.0 }
    }

    pub fn start() -> Self {
        Self::new(9.0, 1.25)
    }

    /// It takes the other arms.
    pub fn other() -> Self {
        Self::new(9.0, 0.25)
    }

    /// It has another pattern too.
    pub fn moved() -> Self {
        Self::new(20.0, 0.5)
    }

    fn vector(&self) -> Result<Vector, Error> {
        Array::from_slice(&Cpu::default(), &self.x)
    }
}

/// The value and then a derivative in full, with `None` for an entry that is not stored.
pub type Results = Vec<Option<f64>>;

fn results(vectors: &[&[f64]], matrix: Option<CsMatView<'_, f64>>) -> Results {
    let entries = matrix.into_iter().flat_map(|matrix| {
        (0..matrix.rows() * matrix.cols())
            .map(move |k| matrix.get(k / matrix.cols(), k % matrix.cols()).copied())
    });
    vectors.concat().into_iter().map(Some).chain(entries).collect()
}

/// Whether the numbers agree but for rounding. One that is not stored is zero.
pub fn is_close(a: Option<f64>, b: Option<f64>) -> bool {
    let [a, b] = [a, b].map(|number| number.unwrap_or(0.0));
    a == b || (a.is_nan() && b.is_nan()) || (b.is_finite() && (a - b).abs() <= 1e-12 * b.abs())
}

pub fn agree(a: &Results, b: &Results) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| is_close(a, b))
}

pub trait AnyPlan: Send + Sync {
    fn evaluate_at(&mut self, at: &Point, hook: Hook) -> Result<(), Error>;

    fn results(&mut self) -> Results;
}

macro_rules! plans {
    ($($type:ty: |$plan:ident, $at:ident, $hook:pat_param| $evaluate:expr => $results:expr;)*) => {$(
        impl AnyPlan for $type {
            fn evaluate_at(&mut self, $at: &Point, $hook: Hook) -> Result<(), Error> {
                let $plan = self;
                $evaluate
            }

            fn results(&mut self) -> Results {
                let $plan = self;
                $results
            }
        }
    )*};
}

plans! {
    Plan<model>: |plan, at, hook| plan.evaluate(&model::bind(at.gain, hook), &at.x)
        => results(&[plan.value()], Some(plan.jacobian()));
    Plan<nested>: |plan, at, hook| plan.evaluate(&nested::bind(at.gain, hook), &at.x)
        => results(&[plan.value()], Some(plan.jacobian()));
    Linearization<model>: |plan, at, hook| plan.evaluate(&model::bind(at.gain, hook), &at.x)
        => {
            let [jvp, vjp] = [plan.jvp(&[1.0; N]).unwrap().to_vec(), plan.vjp(&WEIGHTS).unwrap().to_vec()];
            results(&[plan.value(), &jvp, &vjp], None)
        };
    HvpPlan<model>: |plan, at, hook| plan.evaluate_lagrangian(&model::bind(at.gain, hook), &at.x, &WEIGHTS)
        => {
            let product = plan.hvp(&[1.0; N]).unwrap().to_vec();
            results(&[plan.value(), plan.gradient(), &product], None)
        };
    HessianPlan<model>: |plan, at, hook| plan.evaluate_lagrangian(&model::bind(at.gain, hook), &at.x, &WEIGHTS)
        => results(&[plan.value(), plan.gradient()], Some(plan.hessian()));
    (Pullback<model>, Vec<f64>): |plan, at, hook|
        plan.0.evaluate(&model::bind(at.gain, hook), &at.x, &plan.1)
        => results(&[plan.0.value(), plan.0.input(), plan.0.parameters()], None);
    Compiled<model, Cpu>: |plan, at, _| plan.set_parameters(at.gain).and_then(|()| plan.evaluate(&at.x))
        => results(&[plan.value().as_slice()], Some(plan.jacobian().to_sprs().unwrap().view()));
    array::Compiled<Vector, Vector, f64>: |plan, at, _|
        plan.set_parameters(at.gain).and_then(|()| plan.evaluate(at.vector()?))
        => results(&[plan.value().as_slice()], Some(plan.jacobian().to_sprs().unwrap().view()));
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Jacobian(Scheme),
    Nested,
    Products,
    Hvp,
    Hessian,
    Pullback,
    Compiled,
    Arrays,
}

pub const KINDS: [Kind; 10] = [
    Kind::Jacobian(Scheme::Columns),
    Kind::Jacobian(Scheme::Rows),
    Kind::Jacobian(Scheme::Bicolor),
    Kind::Nested,
    Kind::Products,
    Kind::Hvp,
    Kind::Hessian,
    Kind::Pullback,
    Kind::Compiled,
    Kind::Arrays,
];

impl Kind {
    /// A plan that grows, if this kind can.
    pub fn prepare(self, at: &Point, hook: Hook) -> Result<Box<dyn AnyPlan>, Error> {
        let (f, x, options) = (model::bind(at.gain, hook), &at.x, Options::default().grow(true));
        Ok(match self {
            Self::Jacobian(scheme) => Box::new(f.prepare_with(x, options.scheme(scheme))?),
            Self::Nested => Box::new(nested::bind(at.gain, hook).prepare_with(x, options)?),
            Self::Products => Box::new(f.linearize(x)?),
            Self::Hvp => Box::new(f.prepare_lagrangian_hvp(x, &WEIGHTS)?),
            Self::Hessian => Box::new(f.prepare_lagrangian(x, &WEIGHTS, options)?),
            Self::Pullback => {
                let weights = model::bind(1.0, &|| 1.0).jacobian(&Point::start().x)?.map(|_| 1.0);
                Box::new((f.pullback(x, weights.view())?, weights.data().to_vec()))
            }
            Self::Compiled => Box::new(f.compile(&Cpu::default(), x)?),
            Self::Arrays => Box::new(whole::bind(at.gain, hook).compile(&Cpu::default(), at.vector()?)?),
        })
    }

    /// The farthest point that a plan for the start can be evaluated at.
    pub fn target(self) -> Point {
        if matches!(self, Self::Pullback | Self::Compiled) { Point::other() } else { Point::moved() }
    }

    /// What a new plan holds, on a thread where nothing has happened before.
    pub fn undisturbed(self, at: &Point) -> Results {
        let work = || self.prepare(at, &|| 1.0).unwrap().results();
        std::thread::scope(|scope| scope.spawn(work).join().unwrap())
    }

    /// What a plan for the start holds at the target.
    pub fn journey(self, hook: Hook) -> Result<Results, Error> {
        let mut plan = self.prepare(&Point::start(), hook)?;
        plan.evaluate_at(&self.target(), hook).map(|()| plan.results())
    }

    /// The value of the function as it was written.
    pub fn plain(self, at: &Point) -> Vec<f64> {
        match self {
            Self::Nested => vec![nested(&at.x, at.gain, &|| 1.0)],
            Self::Arrays => whole(&at.vector().unwrap(), at.gain, &|| 1.0).to_vec().unwrap(),
            _ => model(&at.x, at.gain, &|| 1.0),
        }
    }
}
