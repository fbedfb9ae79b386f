//! The command line of `workloads` and `scale`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::Outcome;
use super::problem::Workload;
use crate::formats::grid::{self, Case};

const USAGE: &str = "the arguments are [--rounds COUNT] [--grid FOLDER] [WORKLOAD[:SIZE]...]";

#[derive(Default)]
pub struct Options {
    /// Whether `cargo bench` started the program. `cargo test --benches` does too, and expects no timings.
    pub is_benchmark: bool,
    pub rounds: Option<usize>,
    pub grid_folder: Option<PathBuf>,
    /// The workloads that are named, each with its size if that is given.
    pub chosen: Vec<(Workload, Option<usize>)>,
}

impl Options {
    pub fn parse(arguments: impl IntoIterator<Item = String>) -> Outcome<Self> {
        let (mut options, mut arguments): (Self, Vec<String>) =
            (Self::default(), arguments.into_iter().collect());
        options.is_benchmark = arguments.pop_if(|last| last == "--bench").is_some();
        if !options.is_benchmark {
            return Ok(options);
        }
        let mut arguments = arguments.iter();
        while let Some(argument) = arguments.next() {
            let mut operand = || arguments.next().ok_or(format!("nothing follows `{argument}`; {USAGE}"));
            match argument.as_str() {
                "--rounds" => options.rounds = Some(positive(operand()?)?),
                "--grid" => options.grid_folder = Some(operand()?.into()),
                flag if flag.starts_with('-') => {
                    return Err(format!("there is no option `{flag}`; {USAGE}").into());
                }
                choice => options.chosen.push(match choice.split_once(':') {
                    Some((name, size)) => (name.parse()?, Some(positive(size)?)),
                    None => (choice.parse()?, None),
                }),
            }
        }
        Ok(options)
    }

    /// Calls `run` with the program's options, unless it was started as a test.
    pub fn when_timing(run: impl FnOnce(&Self) -> Outcome) -> Outcome {
        let options = Self::parse(std::env::args().skip(1))?;
        if options.is_benchmark { run(&options) } else { Ok(()) }
    }

    /// The grid that is to replace the generated one.
    pub fn read_grid(&self) -> Outcome<Option<Case>> {
        Ok(self.grid_folder.as_deref().map(grid::read).transpose()?)
    }

    /// The chosen workloads, or else all five, each with its size.
    pub fn sizes(&self, grid: Option<&Case>) -> Vec<(Workload, usize)> {
        let all = Workload::ALL.map(|workload| (workload, None));
        let chosen = if self.chosen.is_empty() { &all[..] } else { &self.chosen };
        chosen
            .iter()
            .map(|&(workload, size)| (workload, size.unwrap_or(workload.default_size(grid))))
            .collect()
    }
}

fn positive(text: &str) -> Result<usize, String> {
    text.parse()
        .map(NonZeroUsize::get)
        .map_err(|_| format!("`{text}` is not a positive whole number; {USAGE}"))
}
