//! The program that `run` builds. It takes each measurement in a process of its own, so that none inherits memory.

use std::error::Error;
use std::hint::black_box;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use sparse_jacobian::{Cpu, prelude::*};
use yardstick::by_hand;
use yardstick::timing::fastest;
use yardstick::workloads::power_flow::{Branch, Grid};
use yardstick::workloads::{Constants, Problem, bratu, brusselator, bundle, euler, power_flow};

type Outcome<T> = Result<T, Box<dyn Error>>;

/// The seconds and the peak MiB of the set-up, and then of an evaluation.
type Figures = [f64; 4];

const BUSES: usize = 9241;
const WORKLOADS: [(&str, [usize; 2]); 6] = [
    // An odd side makes it another problem, which needs more colors and a longer search for them.
    ("brusselator", [128, 404]),
    ("brusselator", [129, 407]),
    ("bratu", [128, 405]),
    ("power_flow", [BUSES, 10 * BUSES]),
    ("euler", [10_000, 100_000]),
    ("bundle", [7776, 77_760]),
];
const METHODS: [&str; 3] = ["by_hand", "prepare", "compile"];

fn main() -> Outcome<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["one", workload, size, method] => {
            let figures = measure(&problem(workload, size.parse()?)?, method)?;
            println!("{}", figures.map(|figure| figure.to_string()).join(" "));
            Ok(())
        }
        [] => table(3, &[]),
        [rounds, chosen @ ..] => table(rounds.parse()?, chosen),
    }
}

fn table(rounds: usize, chosen: &[&str]) -> Outcome<()> {
    println!("| Workload | Step | Time, ms | Growth | Over by hand's | Peak memory, MiB | Growth |");
    println!("|---|---|---|---|---|---|---|");
    for (workload, sizes) in
        WORKLOADS.into_iter().filter(|(name, _)| chosen.is_empty() || chosen.contains(name))
    {
        let mut least = [[[f64::INFINITY; 4]; 2]; METHODS.len()];
        for _ in 0..rounds {
            for (method, least) in METHODS.into_iter().zip(&mut least) {
                for (size, least) in sizes.into_iter().zip(least) {
                    let figures = in_a_process(workload, size, method)?;
                    least.iter_mut().zip(figures).for_each(|(least, figure)| *least = least.min(figure));
                }
            }
        }
        let [by_hand, prepared, compiled] = least;
        let growth = |[small, large]: [Figures; 2], figure: usize| large[figure] / small[figure];
        let cells = |figures: [Figures; 2], figure: usize, unit: f64| {
            let [small, large] = figures.map(|figures| three_digits(unit * figures[figure]));
            format!("{small} → {large} | {:.1}", growth(figures, figure))
        };
        println!("| {workload}, {} → {} | by hand | {} | | | |", sizes[0], sizes[1], cells(by_hand, 2, 1e3));
        for (method, figures) in [("prepare", prepared), ("compile", compiled)] {
            let over = growth(figures, 2) / growth(by_hand, 2);
            println!("| | `{method}` | {} | | {} |", cells(figures, 0, 1e3), cells(figures, 1, 1.0));
            println!(
                "| | its `evaluate` | {} | {over:.2} | {} |",
                cells(figures, 2, 1e3),
                cells(figures, 3, 1.0)
            );
        }
    }
    Ok(())
}

fn three_digits(number: f64) -> String {
    format!("{number:.*}", (2.0 - number.log10().floor()).clamp(0.0, 6.0) as usize)
}

fn in_a_process(workload: &str, size: usize, method: &str) -> Outcome<Figures> {
    let arguments = ["one", workload, &size.to_string(), method];
    let output = Command::new(env::current_exe()?).args(arguments).stderr(Stdio::inherit()).output()?;
    let figures: Result<Vec<f64>, _> =
        str::from_utf8(&output.stdout)?.split_whitespace().map(str::parse).collect();
    Ok(figures?.try_into().map_err(|_| format!("{method} failed on {workload}:{size}"))?)
}

fn problem(workload: &str, size: usize) -> Outcome<Problem> {
    if workload != "power_flow" {
        return Ok(Problem::new(workload, size)?);
    }
    let (x, grid) = power_flow::input(&power_flow::folder(BUSES))?;
    let copies = size / BUSES;
    let x = x.chunks(BUSES).flat_map(|half| half.repeat(copies)).collect();
    Ok(Problem { x, constants: Constants::PowerFlow(repeated(&grid, copies)) })
}

/// Copies of a grid, each tied to the one before. Their admittances differ, so that they share no constants.
fn repeated(grid: &Grid, copies: usize) -> Grid {
    let mut whole = Grid { shunts: Vec::new(), branches: Vec::new() };
    for copy in 0..copies {
        let (first, factor) = (copy * BUSES, 1.0 + 0.01 * copy as f64);
        let scaled = |(g, b): (f64, f64)| (factor * g, factor * b);
        let moved = |branch: &Branch| {
            let [y_ff, y_ft, y_tf, y_tt] = [branch.y_ff, branch.y_ft, branch.y_tf, branch.y_tt].map(scaled);
            Branch { from: first + branch.from, to: first + branch.to, y_ff, y_ft, y_tf, y_tt }
        };
        whole.shunts.extend(grid.shunts.iter().copied().map(scaled));
        whole.branches.extend(grid.branches.iter().map(moved));
        whole.branches.extend((copy > 0).then(|| Branch { from: first - 1, ..moved(&grid.branches[0]) }));
    }
    whole
}

fn measure(problem: &Problem, method: &str) -> Outcome<Figures> {
    let (x, outputs) = (&problem.x[..], problem.outputs());
    if method == "by_hand" {
        let set_up = || {
            let (pattern, evaluate) = by_hand::prepare(problem);
            Ok((evaluate, vec![0.0; outputs], vec![0.0; pattern.nnz()]))
        };
        return phases(set_up, |(evaluate, y, entries)| {
            evaluate(black_box(x), black_box(y), black_box(entries))
        });
    }
    macro_rules! ours {
        ($f:expr) => {{
            let f = $f.outputs(outputs);
            match method {
                "prepare" => {
                    phases(|| Ok(f.prepare(x)?), |plan| _ = plan.evaluate(&f, black_box(x)).unwrap())
                }
                _ => phases(
                    || Ok(f.compile(&Cpu::with_threads(1), x)?),
                    |plan| plan.evaluate(black_box(x)).unwrap(),
                ),
            }
        }};
    }
    match &problem.constants {
        Constants::Brusselator { n } => ours!(brusselator::brusselator::bind(*n)),
        Constants::Bratu { n } => ours!(bratu::bratu::bind(*n)),
        Constants::PowerFlow(grid) => ours!(power_flow::power_flow::bind(grid)),
        Constants::Euler { dx } => ours!(euler::euler::bind(*dx)),
        Constants::Bundle(scene) => ours!(bundle::bundle::bind(scene)),
    }
}

/// Memory is what is resident beyond the problem itself. That of an evaluation includes the plan.
fn phases<P>(set_up: impl FnOnce() -> Outcome<P>, mut evaluate: impl FnMut(&mut P)) -> Outcome<Figures> {
    forget_peak()?;
    let (before, start) = (peak()?, Instant::now());
    let mut plan = set_up()?;
    let (set_up_seconds, set_up_peak) = (start.elapsed().as_secs_f64(), peak()?);
    forget_peak()?;
    let seconds = fastest(|| evaluate(&mut plan));
    Ok([set_up_seconds, set_up_peak - before, seconds, peak()? - before])
}

/// Hands free memory back to Linux, and has it count the peak from here.
fn forget_peak() -> Outcome<()> {
    // SAFETY: this is glibc's signature, and any argument is valid.
    unsafe extern "C" {
        safe fn malloc_trim(padding: usize) -> std::ffi::c_int;
    }
    malloc_trim(0);
    Ok(fs::write("/proc/self/clear_refs", "5")?)
}

fn peak() -> Outcome<f64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    Ok(kibibytes.ok_or("the peak memory is not reported")?.trim().parse::<f64>()? / 1024.0)
}
