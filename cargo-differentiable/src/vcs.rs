//! Refuses to edit files that git could not restore: those of an untracked crate, or one with uncommitted changes.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail, ensure};

use crate::options::Options;

pub fn check(folder: &Path, options: &Options) -> Result<()> {
    if options.allow_no_vcs || options.dry_run {
        return Ok(());
    }
    let git = |arguments: &[&str]| {
        let output = Command::new("git").current_dir(folder).args(arguments).output().ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
    };
    let status = git(&["status", "--porcelain", "--untracked-files=normal", "--", "."]);
    let Some(changes) = status.filter(|_| git(&["check-ignore", "Cargo.toml"]).is_none()) else {
        bail!(
            "git does not track {}, and this command edits its sources; \
             commit them to a repository, or pass `--allow-no-vcs`",
            folder.display()
        );
    };
    ensure!(
        changes.is_empty() || options.allow_dirty,
        "{} has uncommitted changes, and this command edits its sources; \
         commit them, or pass `--allow-dirty`:\n{}",
        folder.display(),
        changes.trim_end()
    );
    Ok(())
}
