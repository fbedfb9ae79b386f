//! The least times of each method on one problem.

use std::time::{Duration, Instant};

use crate::harness::method::Method;
use crate::harness::problem::{Problem, Workload};
use crate::harness::{Outcome, check, floor, timing};

/// For how long a method is evaluated in each round.
const TURN: Duration = Duration::from_millis(100);

/// In seconds.
#[derive(Clone, Copy)]
pub struct Times {
    pub set_up: f64,
    pub evaluation: f64,
}

pub struct Measurement {
    pub workload: Workload,
    pub size: usize,
    pub problem: Problem,
    pub entries: usize,
    /// Those of `prepare`.
    pub colors: usize,
    /// The bytes that must move, and the least time of a copy of as many.
    pub bytes: usize,
    pub floor: f64,
    least: [Times; Method::ALL.len()],
}

impl Measurement {
    pub fn new(workload: Workload, size: usize, problem: Problem) -> Outcome<Self> {
        let least = Method::ALL.map(|_| Times { set_up: f64::INFINITY, evaluation: f64::INFINITY });
        let bytes = floor::bytes(&problem)?;
        Ok(Self { workload, size, problem, entries: 0, colors: 0, bytes, floor: f64::INFINITY, least })
    }

    pub fn least(&self, method: Method) -> Times {
        self.least[method as usize]
    }

    /// Sets each method up anew, times it and checks its results.
    pub fn take_round(&mut self) -> Outcome {
        self.floor = self.floor.min(floor::copy_seconds(self.bytes, 1, TURN)?);
        Method::ALL.into_iter().try_for_each(|method| {
            self.take_turn(method)
                .map_err(|error| format!("{}:{}, {method}: {error}", self.workload, self.size).into())
        })
    }

    fn take_turn(&mut self, method: Method) -> Outcome {
        let (least, start) = (&mut self.least[method as usize], Instant::now());
        let mut evaluator = method.set_up(&self.problem)?;
        least.set_up = least.set_up.min(start.elapsed().as_secs_f64());
        least.evaluation = least.evaluation.min(timing::fastest(&mut *evaluator, &self.problem.x, TURN)?);

        self.entries = evaluator.jacobian()?.map_or(self.entries, |jacobian| jacobian.nnz());
        self.colors = evaluator.colors().unwrap_or(self.colors);
        check::against_by_hand(&self.problem, &mut *evaluator)
    }
}
