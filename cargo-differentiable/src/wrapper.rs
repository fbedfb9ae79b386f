//! The `RUSTC_WORKSPACE_WRAPPER` mode of this program, which makes rustc compile the copy of the package's sources.
//!
//! Cargo still reads the real manifest, so paths, workspaces and patches work, and built dependencies are reused.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

/// The folders that hold each source under its absolute path: those of the package, and those of other members.
pub const PACKAGE_COPY: &str = "package";
pub const MEMBERS_COPY: &str = "members";

const COPIES: &str = "CARGO_DIFFERENTIABLE_COPIES";
const PACKAGE: &str = "CARGO_DIFFERENTIABLE_PACKAGE";
const FILL: &str = "CARGO_DIFFERENTIABLE_FILL";

/// What the command asks of its wrapper, through the environment.
pub struct Request {
    /// The folder of the two copies.
    pub copies: PathBuf,
    /// The package's folder.
    pub package: PathBuf,
    /// Whether to add to the copy the files that rustc reads.
    pub fill: bool,
}

impl Request {
    pub fn send(&self, cargo: &mut Command) -> Result<()> {
        cargo
            .env("RUSTC_WORKSPACE_WRAPPER", env::current_exe()?)
            .env(COPIES, &self.copies)
            .env(PACKAGE, &self.package);
        cargo.envs(self.fill.then_some((FILL, "")));
        Ok(())
    }

    pub fn from_environment() -> Option<Self> {
        let (copies, package) = (env::var_os(COPIES)?.into(), env::var_os(PACKAGE)?.into());
        Some(Self { copies, package, fill: env::var_os(FILL).is_some() })
    }

    pub fn run(&self) -> Result<ExitCode> {
        let mut arguments: Vec<_> = env::args_os().skip(2).collect();
        let rustc = env::args_os().nth(1).context("cargo did not name a compiler")?;
        // Other members of the workspace are copied too. Cargo would otherwise take their builds for fresh in a
        // later run that marks them, and not call the wrapper.
        let is_ours = env::var_os("CARGO_MANIFEST_DIR").is_some_and(|folder| folder == self.package);
        let copy = self.copies.join(if is_ours { PACKAGE_COPY } else { MEMBERS_COPY });
        // The variable is not set where a build script runs rustc.
        if env::var_os("CARGO_CRATE_NAME").is_some()
            && let Some(root) = arguments.iter().position(is_source)
        {
            if self.fill {
                copy_what_is_read(&rustc, &arguments, &copy)?;
            }
            let copied = in_copy(&copy, &std::path::absolute(&arguments[root])?);
            if copied.exists() {
                arguments[root] = copied.into();
                // `Compiler::compiled_items` reads this lint, whatever the crate allows.
                arguments.push("--force-warn=renamed-and-removed-lints".into());
            }
        }
        let status = Command::new(&rustc).args(arguments).status().context("cannot run rustc")?;
        Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn is_source(argument: &OsString) -> bool {
    let path = Path::new(argument);
    path.extension().is_some_and(|extension| extension == "rs") && path.is_file()
}

/// Copies the files that rustc reads. Its dep-info lists them, including those of `#[path]`, `include!` and modules
/// that macros declare.
fn copy_what_is_read(rustc: &OsString, arguments: &[OsString], copy: &Path) -> Result<()> {
    let others = arguments.iter().filter(|argument| !argument.to_string_lossy().starts_with("--emit"));
    let output = Command::new(rustc).args(others).arg("--emit=dep-info=-").output()?;
    let rules = String::from_utf8_lossy(&output.stdout);
    for path in rules.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.strip_suffix(':'))
    {
        let path = std::path::absolute(path.replace("\\ ", " "))?;
        let copied = in_copy(copy, &path);
        if path.is_file() && !copied.exists() {
            fs::create_dir_all(copied.parent().unwrap_or(copy))?;
            // `fs::copy` may keep the old time stamp, and cargo would then not rebuild.
            fs::write(copied, fs::read(&path)?)?;
        }
    }
    Ok(())
}

/// Where the file at the absolute `path` is in `copy`.
pub fn in_copy(copy: &Path, path: &Path) -> PathBuf {
    let below_root =
        path.components().filter(|part| !matches!(part, Component::Prefix(_) | Component::RootDir));
    copy.components().chain(below_root).collect()
}
