//! Builds programs with the real macro and rustc, and runs each in a process of its own.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::thread;

use crate::judge::Verdict;
use crate::program::Program;
use crate::project::{Project, ROOT};

/// The most programs in one executable. They share what rustc makes of the library's generic code.
const CHUNK: usize = 40;

#[derive(Debug, Default)]
pub struct Tally {
    pub agreed: usize,
    pub unjudged: Vec<u64>,
    pub failed: Vec<u64>,
}

/// How the programs are built.
#[derive(Clone, Copy, PartialEq)]
pub enum Build {
    Debug,
    /// Only this has every lane width.
    Release,
    /// A debug build that also runs on CUDA.
    Cuda,
}

pub struct Batch {
    build: Build,
    name: &'static str,
    project: Project,
    tally: Mutex<Tally>,
}

impl Batch {
    /// Prints each failure with its seed and its program.
    pub fn run(name: &'static str, seeds: impl Iterator<Item = u64>, build: Build) -> Tally {
        let default = if build == Build::Cuda { "'cuda'" } else { "" };
        let manifest = format!(
            "[workspace]\n[package]\nname = '{name}'\nedition = '2024'\n\
             [features]\ndefault = [{default}]\ncuda = ['sparse-jacobian/cuda']\n\
             [dependencies]\nbytemuck = '1'\nnum-complex = '0.4'\nnum-traits = '0.2'\n\
             sparse-jacobian.path = {:?}",
            format!("{ROOT}/runtime"),
        );
        let batch = Self { build, name, project: Project::new(name, &manifest), tally: Mutex::default() };
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let programs: Vec<_> = seeds.map(Program::new).collect();
        for round in programs.chunks(cores * CHUNK) {
            batch.round(round.chunks(round.len().div_ceil(cores)).map(|c| c.iter().collect()).collect());
            eprintln!("through the seed {}: {:?}", round[round.len() - 1].seed, batch.tally.lock().unwrap());
        }
        batch.tally.into_inner().unwrap()
    }

    fn round(&self, mut chunks: Vec<Vec<&Program>>) {
        while let Err(errors) = self.build(&chunks) {
            let count = chunks.concat().len();
            for chunk in &mut chunks {
                chunk.retain(|program| {
                    let file = format!("_{}.rs:", program.seed);
                    let own: Vec<_> = errors.lines().filter(|line| line.contains(&file)).collect();
                    if !own.is_empty() {
                        self.count(program, Verdict::Disagrees(own.join("\n")));
                    }
                    own.is_empty()
                });
            }
            assert!(chunks.concat().len() < count, "the programs cannot be built:\n{errors}");
        }
        thread::scope(|threads| {
            for (k, chunk) in chunks.iter().enumerate() {
                threads.spawn(move || chunk.iter().for_each(|p| self.count(p, self.verdict(k, p.seed))));
            }
        });
    }

    fn build(&self, chunks: &[Vec<&Program>]) -> Result<(), String> {
        _ = fs::remove_dir_all(self.project.folder.join("src"));
        for (k, chunk) in chunks.iter().enumerate() {
            let write = |file: &str, text: &str| {
                self.project.write(&format!("src/bin/{}-{k}/{file}.rs", self.name), text);
            };
            let (mut modules, mut arms) = (String::new(), String::new());
            for program in chunk {
                let [own, plain] = ["program", "plain"].map(|name| format!("{name}_{}", program.seed));
                write(&own, &formatted(&format!("use sparse_jacobian::prelude::*; {}", program.source)));
                write(&plain, &program.plain_source());
                modules += &format!("mod {own}; mod {plain};\n");
                arms += &format!("{} => {},\n", program.seed, program.call(&own, &plain));
            }
            let judge = format!("{ROOT}/tests/fuzz/judge/mod.rs");
            let main =
                format!("fn main() {{ judge::main(|seed| match seed {{\n{arms}_ => unreachable!() }}) }}");
            write("main", &format!("#![allow(warnings)]\n#[path = {judge:?}] mod judge;\n{modules}{main}"));
        }
        let arguments = "build --offline --quiet --keep-going --message-format short";
        let output = self
            .project
            .cargo(arguments)
            .args((self.build == Build::Release).then_some("--release"))
            .output()
            .unwrap();
        if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into()) }
    }

    fn verdict(&self, chunk: usize, seed: u64) -> Verdict {
        let profile = if self.build == Build::Release { "release" } else { "debug" };
        let executable = Project::target().join(format!("{profile}/{}-{chunk}", self.name));
        let output = Command::new(executable).arg(seed.to_string()).output().unwrap();
        match (output.status.success(), String::from_utf8_lossy(&output.stdout).trim()) {
            (true, "agrees") => Verdict::Agrees,
            (true, "unjudged") => Verdict::Unjudged,
            _ => {
                Verdict::Disagrees(format!("{}\n{}", output.status, String::from_utf8_lossy(&output.stderr)))
            }
        }
    }

    fn count(&self, program: &Program, verdict: Verdict) {
        let mut tally = self.tally.lock().unwrap();
        match verdict {
            Verdict::Agrees => tally.agreed += 1,
            Verdict::Unjudged => tally.unjudged.push(program.seed),
            Verdict::Disagrees(faults) => {
                let source = formatted(&format!("use sparse_jacobian::prelude::*; {}", program.source));
                let lines: String =
                    source.lines().zip(1..).map(|(line, k)| format!("{k:4} {line}\n")).collect();
                eprintln!("=== the seed {} fails\n{}\n{lines}", program.seed, faults.trim());
                tally.failed.push(program.seed);
            }
        }
    }
}

/// As rustfmt lays it out, if that is installed.
fn formatted(source: &str) -> String {
    let format = || {
        let mut rustfmt = Command::new("rustfmt");
        rustfmt.arg("--edition=2024").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = rustfmt.spawn().ok()?;
        child.stdin.take()?.write_all(source.as_bytes()).ok()?;
        String::from_utf8(child.wait_with_output().ok().filter(|output| output.status.success())?.stdout).ok()
    };
    format().unwrap_or_else(|| source.into())
}
