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
const CHUNK: usize = 125;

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
    /// A debug build with the library and the macro optimized, which repays its minutes from a few hundred programs on.
    Long,
    /// Only this has every lane width.
    Release,
    /// A debug build that also runs on CUDA.
    Cuda,
}

impl Build {
    fn sections(self) -> &'static str {
        match self {
            Self::Debug | Self::Release => "[features]",
            Self::Long => {
                "[profile.dev.package.'*']\nopt-level = 2\n[profile.dev.build-override]\nopt-level = 2\n[features]"
            }
            Self::Cuda => "[features]\ndefault = ['cuda']",
        }
    }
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
        let manifest = format!(
            "[workspace]\n[package]\nname = '{name}'\nedition = '2024'\n\
             {}\ncuda = ['sparse-jacobian/cuda']\n\
             [dependencies]\nbytemuck = '1'\nnum-complex = '0.4'\nnum-traits = '0.2'\n\
             sparse-jacobian.path = {:?}",
            build.sections(),
            format!("{ROOT}/runtime"),
        );
        let batch = Self { build, name, project: Project::new(name, &manifest), tally: Mutex::default() };
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let mut programs: Vec<_> = seeds.map(Program::new).collect();
        programs.sort_by(|a, b| a.signature.cmp(&b.signature));
        for round in programs.chunks(cores * CHUNK) {
            batch.round(round.chunks(round.len().div_ceil(cores)).map(|c| c.iter().collect()).collect());
            let Tally { agreed, unjudged, failed } = &*batch.tally.lock().unwrap();
            eprintln!(
                "of {}: {agreed} agree, {} are unjudged, {failed:?} fail",
                programs.len(),
                unjudged.len()
            );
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
            for program in chunk {
                write(&format!("program_{}", program.seed), &formatted(program));
                write(&format!("plain_{}", program.seed), &program.plain_source());
            }
            write("main", &main_source(chunk));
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
                let source = formatted(program);
                let lines: String =
                    source.lines().zip(1..).map(|(line, k)| format!("{k:4} {line}\n")).collect();
                eprintln!("=== the seed {} fails\n{}\n{lines}", program.seed, faults.trim());
                tally.failed.push(program.seed);
            }
        }
    }
}

/// The root of an executable that judges the program with a given seed. `programs` are sorted by their signatures.
fn main_source(programs: &[&Program]) -> String {
    let arms = |programs: &[&Program], arm: fn(&Program) -> String| -> String {
        programs.iter().map(|program| format!("{} => {},\n", program.seed, arm(program))).collect()
    };
    let judge = format!("{ROOT}/tests/fuzz/judge/mod.rs");
    let mut source = format!("#![allow(warnings)]\n#[path = {judge:?}] mod judge;\n");
    source.extend(
        programs.iter().map(|Program { seed, .. }| format!("mod program_{seed}; mod plain_{seed};\n")),
    );
    source.extend(programs.chunk_by(|a, b| a.signature == b.signature).map(|alike| {
        let (Program { seed, signature, .. }, arms) = (alike[0], arms(alike, Program::bound));
        format!("judge::joined::join!({signature} like program_{seed}::model, |t, p|\n{arms});\n")
    }));
    let arms = arms(programs, Program::call);
    source + &format!("fn main() {{ judge::main(|seed| match seed {{\n{arms}_ => unreachable!() }}) }}")
}

/// Its module as rustfmt lays it out, if that is installed.
fn formatted(program: &Program) -> String {
    let source = format!("use sparse_jacobian::prelude::*; {}", program.source);
    let format = || {
        let mut rustfmt = Command::new("rustfmt");
        rustfmt.arg("--edition=2024").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = rustfmt.spawn().ok()?;
        child.stdin.take()?.write_all(source.as_bytes()).ok()?;
        String::from_utf8(child.wait_with_output().ok().filter(|output| output.status.success())?.stdout).ok()
    };
    format().unwrap_or(source)
}
