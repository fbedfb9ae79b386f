//! A small crate for the command to mark.
//!
//! A fixture's sources are written as they should be afterwards. The command gets them with the marks taken out.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

pub const MARK: &str = "#[sparse_jacobian::differentiable]";
pub const SKIP: &str = "#[differentiable(skip)]";

pub struct Fixture {
    pub folder: PathBuf,
    marked: BTreeMap<String, String>,
}

impl Fixture {
    /// A package of edition 2024 that depends on the library.
    pub fn new(name: &str, files: &[(&str, &str)]) -> Self {
        Self::with_manifest(name, &format!("edition = '2024'\n[dependencies]\n{}", dependency()), files)
    }

    /// `manifest` goes on after the package's name.
    pub fn with_manifest(name: &str, manifest: &str, files: &[(&str, &str)]) -> Self {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("marking").join(name);
        if folder.exists() {
            fs::remove_dir_all(&folder).unwrap();
        }
        let marked = files.iter().map(|&(path, text)| (path.to_owned(), text.to_owned())).collect();
        let fixture = Self { folder, marked };
        let profile = "[profile.dev]\ndebug = false\nincremental = false";
        fixture.write(
            "Cargo.toml",
            &format!("[workspace]\n{profile}\n[package]\nname = '{name}'\n{manifest}\n"),
        );
        // The same versions as this workspace's, which are at hand without a network.
        fixture.write("Cargo.lock", include_str!("../../../Cargo.lock"));
        files.iter().for_each(|(path, text)| fixture.write(path, &unmarked(text)));
        fixture
    }

    pub fn write(&self, path: &str, text: &str) {
        let path = self.folder.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.folder.join(path)).unwrap()
    }

    /// The target folder is the one that the library's own tests of projects use, so that it is built once.
    pub fn command(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("projects");
        command.args(arguments.split_whitespace()).current_dir(&self.folder);
        command.env("CARGO_TARGET_DIR", target).env("CARGO_NET_OFFLINE", "true");
        command
    }

    pub fn tool(&self, arguments: &str) -> Command {
        self.command(env!("CARGO_BIN_EXE_cargo-differentiable"), &format!("differentiable {arguments}"))
    }

    /// Runs the command, checks the sources, and returns what it listed.
    pub fn mark(&self, arguments: &str) -> String {
        let listed = succeed(&mut self.tool(&format!("--allow-no-vcs {arguments}")));
        self.assert_marked(&listed);
        listed
    }

    /// Runs the command, checks that it fails and changes no source, and returns its message.
    pub fn refusal(&self, arguments: &str) -> String {
        let output = self.tool(arguments).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(1), "{message}");
        self.assert_unmarked();
        message
    }

    pub fn cargo(&self, arguments: &str) -> String {
        succeed(&mut self.command(env!("CARGO"), arguments))
    }

    pub fn assert_marked(&self, listed: &str) {
        for (path, expected) in &self.marked {
            let found = self.read(path);
            assert!(found == *expected, "{path} is now:\n{found}\nThe command listed:\n{listed}");
        }
    }

    pub fn assert_unmarked(&self) {
        self.marked.iter().for_each(|(path, text)| assert_eq!(self.read(path), unmarked(text)));
    }
}

pub fn runtime() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("runtime")
}

pub fn dependency() -> String {
    format!("sparse-jacobian.path = {:?}", runtime())
}

pub fn succeed(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(status.success(), "{command:?}:\n{}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

fn unmarked(text: &str) -> String {
    let text = text.replace(SKIP, MARK).replace("(definition = crate::shapes::Disc)", "");
    let mut parts = text.split(MARK);
    parts.next().into_iter().chain(parts.map(str::trim_start)).collect()
}
