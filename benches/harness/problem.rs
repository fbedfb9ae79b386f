//! The workloads by name, and a workload's input at one size.

use std::fmt;
use std::str::FromStr;

use sparse_jacobian::{Function, Signature};

use super::Outcome;
use super::models::{bratu, brusselator, bundle, euler, network, power_flow};
use crate::formats::grid::Case;

/// The widest stencil has five cells, and the hand-derived patterns assume that they are distinct.
const SMALLEST_SIZE: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Workload {
    Brusselator,
    Bratu,
    PowerFlow,
    Euler,
    Bundle,
}

impl Workload {
    pub const ALL: [Self; 5] = [Self::Brusselator, Self::Bratu, Self::PowerFlow, Self::Euler, Self::Bundle];

    /// A size counts the points on a side, the buses, the cells or the points of a scene.
    pub fn default_size(self, grid: Option<&Case>) -> usize {
        match self {
            Self::Brusselator | Self::Bratu => 128,
            Self::PowerFlow => grid.map_or(9241, |case| case.buses.len()),
            Self::Euler => 10_000,
            Self::Bundle => 7776,
        }
    }
}

impl fmt::Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Brusselator => "brusselator",
            Self::Bratu => "bratu",
            Self::PowerFlow => "power_flow",
            Self::Euler => "euler",
            Self::Bundle => "bundle",
        })
    }
}

impl FromStr for Workload {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let names = Self::ALL.map(|workload| workload.to_string());
        match names.iter().position(|known| known == name) {
            Some(place) => Ok(Self::ALL[place]),
            None => Err(format!("there is no workload `{name}`; there are {}", names.join(", "))),
        }
    }
}

/// A plain function's argument after `x` and `y`.
pub enum Constant {
    Brusselator { n: usize },
    Bratu { n: usize },
    PowerFlow(power_flow::Grid),
    Euler { dx: f64 },
    Bundle(bundle::Scene),
}

/// The signature of a function from one slice of `f64` to another.
pub trait Slices:
    for<'a> Signature<Input<'a> = &'a [f64], Real = f64, Output = f64, Entry = f64> + 'static
{
}

impl<S> Slices for S where
    S: for<'a> Signature<Input<'a> = &'a [f64], Real = f64, Output = f64, Entry = f64> + 'static
{
}

/// Work on a problem's bound function, each of which has a type of its own.
pub trait Task<'a> {
    type Done;

    fn run<S: Slices>(self, f: impl Function<S> + 'a, problem: &'a Problem) -> Outcome<Self::Done>;
}

pub struct Problem {
    pub x: Vec<f64>,
    pub constant: Constant,
}

impl Problem {
    /// With a `grid`, `power_flow` runs on as many tied copies of it as give `size` buses.
    pub fn new(workload: Workload, size: usize, grid: Option<&Case>) -> Outcome<Self> {
        let (x, constant) = match workload {
            Workload::PowerFlow => {
                let (x, grid) = power_flow::input(&case(size, grid)?);
                (x, Constant::PowerFlow(grid))
            }
            _ if size < SMALLEST_SIZE => {
                return Err(format!("the smallest size of {workload} is {SMALLEST_SIZE}").into());
            }
            Workload::Brusselator => (brusselator::input(size), Constant::Brusselator { n: size }),
            Workload::Bratu => (bratu::input(size), Constant::Bratu { n: size }),
            Workload::Euler => (euler::input(size), Constant::Euler { dx: 1.0 / size as f64 }),
            Workload::Bundle => {
                let (x, scene) = bundle::input(size);
                (x, Constant::Bundle(scene))
            }
        };
        Ok(Self { x, constant })
    }

    /// The length of `y`.
    pub fn outputs(&self) -> usize {
        match &self.constant {
            Constant::Bundle(scene) => 2 * scene.observations.len(),
            _ => self.x.len(),
        }
    }

    /// The bytes of its constant, as the plain function reads it.
    pub fn constant_bytes(&self) -> usize {
        match &self.constant {
            Constant::PowerFlow(grid) => size_of_val(&grid.shunts[..]) + size_of_val(&grid.branches[..]),
            Constant::Bundle(scene) => size_of_val(&scene.observations[..]),
            _ => 0,
        }
    }

    pub fn with_function<'a, T: Task<'a>>(&'a self, task: T) -> Outcome<T::Done> {
        let outputs = self.outputs();
        match &self.constant {
            Constant::Brusselator { n } => {
                task.run(brusselator::brusselator::bind(*n).outputs(outputs), self)
            }
            Constant::Bratu { n } => task.run(bratu::bratu::bind(*n).outputs(outputs), self),
            Constant::PowerFlow(grid) => task.run(power_flow::power_flow::bind(grid).outputs(outputs), self),
            Constant::Euler { dx } => task.run(euler::euler::bind(*dx).outputs(outputs), self),
            Constant::Bundle(scene) => task.run(bundle::bundle::bind(scene).outputs(outputs), self),
        }
    }

    /// Calls the plain function.
    pub fn call(&self, x: &[f64], y: &mut [f64]) {
        match &self.constant {
            Constant::Brusselator { n } => brusselator::brusselator(x, y, *n),
            Constant::Bratu { n } => bratu::bratu(x, y, *n),
            Constant::PowerFlow(grid) => power_flow::power_flow(x, y, grid),
            Constant::Euler { dx } => euler::euler(x, y, *dx),
            Constant::Bundle(scene) => bundle::bundle(x, y, scene),
        }
    }
}

fn case(buses: usize, grid: Option<&Case>) -> Outcome<Case> {
    match grid {
        _ if buses == 0 => Err("a grid needs at least one bus".into()),
        None => Ok(network::generate(buses)),
        Some(case) => match case.buses.len() {
            given if buses.is_multiple_of(given) => Ok(network::repeat(case, buses / given)),
            given => Err(format!("the grid has {given} buses; give power_flow a multiple of that").into()),
        },
    }
}
