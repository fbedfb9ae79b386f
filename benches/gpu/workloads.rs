//! The five workloads' Jacobians and Hessians on a GPU, beside a copy of what each must move. It prints Markdown.
//!
//! It takes the arguments of the benchmark `workloads`, and fails if a result differs from that of the CPU.

#[path = "../../examples/formats/mod.rs"]
mod formats;
#[path = "../harness/mod.rs"]
mod harness;

use std::process::ExitCode;
use std::time::Duration;

use harness::options::Options;
use harness::problem::{Problem, Slices, Task};
use harness::{Outcome, check, floor, markdown, timing};
use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Cuda};

const TURN: Duration = Duration::from_millis(500);

fn main() -> ExitCode {
    formats::exit(Options::when_timing(run))
}

fn run(options: &Options) -> Outcome {
    let (grid, cuda) = (options.read_grid()?, Cuda::new(0)?);
    println!("On {}", cuda.stream().context().name()?);
    markdown::header(&[
        "",
        "Must move, MB",
        "Copy",
        "Fused",
        "Time",
        "Of the copy's bandwidth",
        "Unfused",
        "Of that bandwidth",
    ]);
    options.sizes(grid.as_ref()).into_iter().try_for_each(|(workload, size)| {
        Problem::new(workload, size, grid.as_ref())?
            .with_function(OnGpu { cuda: &cuda, name: format!("{workload}:{size}") })
    })
}

struct OnGpu<'a> {
    cuda: &'a Cuda,
    name: String,
}

/// What one plan gave.
struct Timed {
    seconds: f64,
    entries: Vec<f64>,
    summary: String,
}

impl<'a> Task<'a> for OnGpu<'_> {
    type Done = ();

    /// Plans are compiled at another point, so that the checks see what the timed calls wrote.
    fn run<S: Slices>(self, f: impl Function<S> + 'a, problem: &'a Problem) -> Outcome {
        let (start, w) =
            (check::nearby(&problem.x), Vec::from_iter((0..problem.outputs()).map(|k| (k as f64).cos())));
        let on_device = [self.cuda.stream().clone_htod(&problem.x)?, self.cuda.stream().clone_htod(&w)?];
        let (x, multipliers) = (self.cuda.borrow(&on_device[0])?, self.cuda.borrow(&on_device[1])?);

        let mut on_cpu = f.compile(&Cpu::default(), &start[..])?;
        let before = on_cpu.jacobian().values().to_vec()?;
        on_cpu.evaluate(&problem.x[..])?;
        self.report("Jacobian", problem, [before, on_cpu.jacobian().values().to_vec()?], |cuda| {
            let mut plan = f.compile(cuda, &start[..])?;
            let seconds = timing::least_time(TURN, || Ok(plan.evaluate(x.as_slice())?))?;
            check::same_numbers("value", &plan.value().to_vec()?, on_cpu.value().as_slice())?;
            Ok(Timed { seconds, entries: plan.jacobian().values().to_vec()?, summary: plan.to_string() })
        })?;
        drop(on_cpu);

        let lower = || sparse_jacobian::Options::default().lower_triangle(true);
        let mut on_cpu = f.compile_lagrangian(&Cpu::default(), &start[..], &check::nearby(&w), lower())?;
        let before = on_cpu.hessian().values().to_vec()?;
        on_cpu.evaluate_lagrangian(&problem.x[..], &w)?;
        self.report("Hessian", problem, [before, on_cpu.hessian().values().to_vec()?], |cuda| {
            let mut plan = f.compile_lagrangian(cuda, &start[..], &w, lower())?;
            let seconds = timing::least_time(TURN, || {
                Ok(plan.evaluate_lagrangian(x.as_slice(), multipliers.as_slice())?)
            })?;
            Ok(Timed { seconds, entries: plan.hessian().values().to_vec()?, summary: plan.to_string() })
        })
    }
}

impl OnGpu<'_> {
    /// Prints the row of one matrix. `on_cpu` are its entries at another point and at the timed one.
    fn report(
        &self,
        matrix: &str,
        problem: &Problem,
        on_cpu: [Vec<f64>; 2],
        time: impl Fn(&Cuda) -> Outcome<Timed>,
    ) -> Outcome {
        let (stream, bytes) = (self.cuda.stream(), floor::with_entries(problem, &on_cpu[0], &on_cpu[1]));
        let (source, mut target) =
            (stream.alloc_zeros::<u8>(bytes / 2)?, stream.alloc_zeros::<u8>(bytes / 2)?);
        let copy = timing::least_time(TURN, || {
            Ok(stream.memcpy_dtod(&source, &mut target).and(stream.synchronize())?)
        })?;
        let plans = [time(self.cuda)?, time(&self.cuda.clone().unfused())?];
        plans.iter().try_for_each(|plan| check::same_numbers(matrix, &plan.entries, &on_cpu[1]))?;
        let [usual, unfused] = plans
            .each_ref()
            .map(|plan| [markdown::time(plan.seconds), format!("{:.0}%", 100.0 * copy / plan.seconds)]);
        let (name, size) = (format!("{}, {matrix}", self.name), markdown::three_digits(bytes as f64 / 1e6));
        let is_fused = if plans[0].summary.contains("\nfused") { "yes" } else { "no" };
        markdown::row(&[
            &name,
            &size,
            &markdown::time(copy),
            is_fused,
            &usual[0],
            &usual[1],
            &unfused[0],
            &unfused[1],
        ]);
        Ok(())
    }
}
