//! Takes each measurement in a process of its own, so that none inherits memory from another.

use std::env;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::harness::method::Method;
use crate::harness::options::Options;
use crate::harness::problem::{Problem, Workload};
use crate::harness::{Outcome, check, timing};
use crate::memory;

/// The environment variable that tells a child process which method to measure.
const METHOD: &str = "SCALE_METHOD";

#[derive(Clone, Copy)]
pub struct Phase {
    pub seconds: f64,
    /// The peak that is resident beyond the problem itself. That of an evaluation includes the plan.
    pub mebibytes: f64,
}

#[derive(Clone, Copy)]
pub struct Figures {
    pub set_up: Phase,
    pub evaluation: Phase,
}

impl Figures {
    pub const UNMEASURED: Self = {
        let phase = Phase { seconds: f64::INFINITY, mebibytes: f64::INFINITY };
        Self { set_up: phase, evaluation: phase }
    };

    /// The lesser of each figure.
    pub fn min(self, other: Self) -> Self {
        let min = |a: Phase, b: Phase| Phase {
            seconds: a.seconds.min(b.seconds),
            mebibytes: a.mebibytes.min(b.mebibytes),
        };
        Self { set_up: min(self.set_up, other.set_up), evaluation: min(self.evaluation, other.evaluation) }
    }
}

/// Runs this program again for one measurement, and reads what [`measure`] prints there.
pub fn spawn(options: &Options, workload: Workload, size: usize, method: Method) -> Outcome<Figures> {
    let mut command = Command::new(env::current_exe()?);
    if let Some(folder) = &options.grid_folder {
        command.arg("--grid").arg(folder);
    }
    command.args([&format!("{workload}:{size}"), "--bench"]).env(METHOD, method.to_string());
    let output = command.stderr(Stdio::inherit()).output()?;
    let numbers: Vec<f64> =
        str::from_utf8(&output.stdout)?.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
    match numbers.as_chunks().0 {
        &[set_up, evaluation] if output.status.success() => {
            let phase = |[seconds, mebibytes]: [f64; 2]| Phase { seconds, mebibytes };
            Ok(Figures { set_up: phase(set_up), evaluation: phase(evaluation) })
        }
        _ => Err(format!("{workload}:{size}, {method}: the measurement ended with {}", output.status).into()),
    }
}

/// The method to measure, if [`spawn`] started this process.
pub fn assigned_method() -> Option<Method> {
    let name = env::var(METHOD).ok()?;
    Method::ALL.into_iter().find(|method| method.to_string() == name)
}

pub fn measure(options: &Options, method: Method) -> Outcome {
    let grid = options.read_grid()?;
    let (workload, size) = options.sizes(grid.as_ref())[0];
    let problem = Problem::new(workload, size, grid.as_ref())?;

    memory::reset_peak()?;
    let (before, start) = (memory::peak()?, Instant::now());
    let mut evaluator = method.set_up(&problem)?;
    println!("{} {}", start.elapsed().as_secs_f64(), memory::peak()? - before);

    memory::reset_peak()?;
    let seconds = timing::fastest(&mut *evaluator, &problem.x, Duration::from_secs(1))?;
    println!("{seconds} {}", memory::peak()? - before);
    check::against_by_hand(&problem, &mut *evaluator)
}
