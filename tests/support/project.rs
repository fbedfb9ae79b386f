//! A user's project, built by a cargo of its own.

#![allow(dead_code, reason = "each test binary uses a part")]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");

pub struct Project {
    pub folder: PathBuf,
}

impl Project {
    /// `manifest` is that of the workspace.
    pub fn new(name: &str, manifest: &str) -> Self {
        let project = Self { folder: Path::new(SCRATCH).join(name) };
        project
            .write("Cargo.toml", &format!("{manifest}\n[profile.dev]\ndebug = false\nincremental = false\n"));
        // The same versions as this workspace's, which are at hand without a network.
        project.write("Cargo.lock", include_str!("../../Cargo.lock"));
        project
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.folder.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// All projects share it, so that the library is built once.
    pub fn target() -> PathBuf {
        Path::new(SCRATCH).join("projects")
    }

    pub fn cargo(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO"));
        command.args(arguments.split(' ')).current_dir(&self.folder).env("CARGO_TARGET_DIR", Self::target());
        command
    }
}
