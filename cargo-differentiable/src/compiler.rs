//! Runs `cargo check` on the copy of the sources, for each set of features, and collects the errors.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use cargo_metadata::{CompilerMessage, Message};

use crate::options::Options;
use crate::package::Package;
use crate::report::progress;
use crate::sources::{Insertion, Sources};
use crate::wrapper::{MEMBERS_COPY, PACKAGE_COPY, Request};

/// A lint that rustc has removed, and warns about wherever it is named. An unknown lint would do too, but is far
/// slower, as rustc searches for a similar name.
const PROBE: &str = "private_in_public";

pub struct Compiler<'a> {
    pub package: &'a Package,
    copies: PathBuf,
    /// Cargo's feature flags for each build that the marks must pass. The first is the one asked for.
    builds: Vec<Vec<String>>,
    /// The build that failed last, which is tried first.
    current: usize,
    _lock: File,
}

/// A build that did not succeed.
pub struct Failure {
    pub errors: Vec<Diagnostic>,
    /// The feature flags, unless this is the build that was asked for.
    pub flags: Option<String>,
    /// What rustc and cargo printed, with the real paths.
    text: String,
}

impl Failure {
    pub fn refusal(&self, package: &Package) -> String {
        format!(
            "`{}` does not build, so no file was changed; fix this first:\n\n{}",
            package.name,
            self.text.trim()
        )
    }
}

impl<'a> Compiler<'a> {
    pub fn new(package: &'a Package, options: &Options) -> Result<Self> {
        let folder = package.target_folder.join("differentiable");
        fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
        let lock = File::create(folder.join("lock"))?;
        if lock.try_lock().is_err() {
            progress("Waiting", "for another run in this target folder");
            lock.lock()?;
        }
        let copies = folder.join("copies");
        if copies.exists() {
            fs::remove_dir_all(&copies)?;
        }
        let mut builds = vec![options.feature_flags()];
        if builds[0].is_empty() {
            builds.extend(package.other_builds());
        }
        Ok(Self { package, copies, builds, current: 0, _lock: lock })
    }

    pub fn copy(&self) -> PathBuf {
        self.copies.join(PACKAGE_COPY)
    }

    /// Builds the crate as it is, which fills the copy. Any other build that has errors of its own is dropped.
    pub fn copy_sources(&mut self) -> Result<Option<Failure>> {
        let (_, failure) = self.cargo(0, true)?;
        if let Some(Failure { errors, text, .. }) = &failure
            && errors.is_empty()
        {
            bail!(
                "{text}cargo cannot build `{}`, so no file was changed; fix the error above first",
                self.package.name
            );
        }
        let messages = |failure: &Option<Failure>| {
            failure
                .as_ref()
                .map(|failure| BTreeSet::from_iter(failure.errors.iter().map(|error| error.message.clone())))
        };
        for build in (1..self.builds.len()).rev() {
            let flags = self.builds[build].join(" ");
            progress("Checking", format!("with {flags}"));
            let (_, other) = self.cargo(build, true)?;
            if other.is_some() && messages(&other) != messages(&failure) {
                progress("Skipping", format!("{flags}, which does not build as it is"));
                self.builds.remove(build);
            }
        }
        Ok(failure)
    }

    /// For each item, whether any build compiles it. Each item gets `#[warn(PROBE)]`, which rustc reports only for
    /// compiled items.
    pub fn compiled_items(&self, sources: &Sources) -> Result<Vec<bool>> {
        let probe = |item| Insertion { item, attribute: format!("#[warn({PROBE})]") };
        let rendered = sources.render(&(0..sources.items.len()).map(probe).collect::<Vec<_>>());
        rendered.write()?;
        let mut seen = BTreeSet::new();
        for build in 0..self.builds.len() {
            let (messages, _) = self.cargo(build, false)?;
            let is_probe = |message: &&CompilerMessage| {
                !message.target.is_custom_build() && message.message.message.contains(PROBE)
            };
            let spans = messages.iter().filter(is_probe).flat_map(|message| &message.message.spans);
            let places = spans.filter_map(|span| rendered.place(&span.file_name, span.byte_start as usize));
            seen.extend(places.map(|place| (place.file, place.offset)));
        }
        Ok(sources.items.iter().map(|item| seen.contains(&(item.file, item.range.start))).collect())
    }

    /// The first of the builds that fails on the copy as it stands.
    pub fn check(&mut self) -> Result<Option<Failure>> {
        for _ in 0..self.builds.len() {
            if let (_, Some(failure)) = self.cargo(self.current, false)? {
                // A crash of rustc may be due to a mark. A full disk or a broken dependency is not.
                let is_crash = failure.text.contains(&format!("could not compile `{}`", self.package.name));
                ensure!(!failure.errors.is_empty() || is_crash, "{}", failure.refusal(self.package));
                return Ok(Some(failure));
            }
            self.current = (self.current + 1) % self.builds.len();
        }
        Ok(None)
    }

    fn cargo(&self, build: usize, fill: bool) -> Result<(Vec<CompilerMessage>, Option<Failure>)> {
        let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo
            .args(["check", "--keep-going", "--message-format=json", "--manifest-path"])
            .arg(self.package.manifest());
        cargo
            .arg(format!("--package={}", self.package.name))
            .args(&self.package.targets)
            .args(&self.builds[build]);
        Request { copies: self.copies.clone(), package: self.package.folder.clone(), fill }
            .send(&mut cargo)?;
        if fill && build == 0 {
            // The first build compiles the dependencies, and shows cargo's own progress.
            cargo.stderr(Stdio::inherit());
        }
        let output = cargo.output().context("cannot run cargo")?;
        let messages: Vec<_> = Message::parse_stream(output.stdout.as_slice())
            .filter_map(|message| match message {
                Ok(Message::CompilerMessage(message)) => Some(message),
                _ => None,
            })
            .collect();
        if output.status.success() {
            return Ok((messages, None));
        }
        let is_ours = |message: &&CompilerMessage| message.package_id == self.package.id;
        let diagnostics = messages.iter().filter(is_ours).map(|message| &message.message);
        let errors: Vec<_> =
            diagnostics.filter(|diagnostic| diagnostic.level == DiagnosticLevel::Error).cloned().collect();
        let is_error = |message: &&CompilerMessage| message.message.level == DiagnosticLevel::Error;
        let mut text: String = messages
            .iter()
            .filter(is_error)
            .filter_map(|message| message.message.rendered.as_deref())
            .collect();
        if errors.is_empty() {
            text += &String::from_utf8_lossy(&output.stderr);
        }
        let without_prefix =
            |text: String, copy| text.replace(&*self.copies.join(copy).to_string_lossy(), "");
        let text = [PACKAGE_COPY, MEMBERS_COPY].into_iter().fold(text, without_prefix);
        let flags = (build > 0).then(|| self.builds[build].join(" "));
        Ok((messages, Some(Failure { errors, flags, text })))
    }
}
