//! Stands between cargo and rustc, and points rustc at the copy of the package's sources.
//!
//! Cargo works on the real manifest, so paths, workspaces, patches and built dependencies all hold.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

const COPY: &str = "CARGO_DIFFERENTIABLE_COPY";
const PACKAGE: &str = "CARGO_DIFFERENTIABLE_PACKAGE";
const FILL: &str = "CARGO_DIFFERENTIABLE_FILL";

/// What the command asks of its wrapper, through the environment.
pub struct Request {
    /// The folder that holds each source under its absolute path.
    pub copy: PathBuf,
    /// The package's folder.
    pub package: PathBuf,
    /// Whether to add to the copy the files that rustc reads.
    pub fill: bool,
}

impl Request {
    pub fn send(&self, cargo: &mut Command) -> Result<()> {
        cargo
            .env("RUSTC_WORKSPACE_WRAPPER", env::current_exe()?)
            .env(COPY, &self.copy)
            .env(PACKAGE, &self.package);
        cargo.envs(self.fill.then_some((FILL, "")));
        Ok(())
    }

    pub fn from_environment() -> Option<Self> {
        let (copy, package) = (env::var_os(COPY)?.into(), env::var_os(PACKAGE)?.into());
        Some(Self { copy, package, fill: env::var_os(FILL).is_some() })
    }

    pub fn run(&self) -> Result<ExitCode> {
        let mut arguments: Vec<_> = env::args_os().skip(2).collect();
        let rustc = env::args_os().nth(1).context("cargo did not name a compiler")?;
        // A build script that runs rustc has the first variable, but not the second.
        let is_ours = env::var_os("CARGO_MANIFEST_DIR").is_some_and(|folder| folder == self.package)
            && env::var_os("CARGO_CRATE_NAME").is_some();
        if is_ours && let Some(root) = arguments.iter().position(|argument| Path::new(argument).is_file()) {
            if self.fill {
                self.copy_what_is_read(&rustc, &arguments)?;
            }
            let copied = in_copy(&self.copy, &std::path::absolute(&arguments[root])?);
            if copied.exists() {
                arguments[root] = copied.into();
                // `Compiler::compiled_items` reads this lint, whatever the crate allows.
                arguments.push("--force-warn=unknown-lints".into());
            }
        }
        let status = Command::new(&rustc).args(arguments).status().context("cannot run rustc")?;
        Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    /// rustc's own list covers `#[path]`, `include!` and modules that macros declare.
    fn copy_what_is_read(&self, rustc: &OsString, arguments: &[OsString]) -> Result<()> {
        let others = arguments.iter().filter(|argument| !argument.to_string_lossy().starts_with("--emit"));
        let output = Command::new(rustc).args(others).arg("--emit=dep-info=-").output()?;
        let rules = String::from_utf8_lossy(&output.stdout);
        for path in
            rules.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.strip_suffix(':'))
        {
            let path = std::path::absolute(path.replace("\\ ", " "))?;
            let copied = in_copy(&self.copy, &path);
            if path.is_file() && !copied.exists() {
                fs::create_dir_all(copied.parent().unwrap_or(&self.copy))?;
                // `fs::copy` may keep the old time stamp, and cargo would then not rebuild.
                fs::write(copied, fs::read(&path)?)?;
            }
        }
        Ok(())
    }
}

/// Where the file at the absolute `path` is in `copy`.
pub fn in_copy(copy: &Path, path: &Path) -> PathBuf {
    let below_root =
        path.components().filter(|part| !matches!(part, Component::Prefix(_) | Component::RootDir));
    copy.components().chain(below_root).collect()
}
