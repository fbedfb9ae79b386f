//! Reads the package to mark from `cargo metadata`: its targets, its features and its dependency on sparse-jacobian.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use cargo_metadata::{Dependency, DependencyKind, Metadata, MetadataCommand, PackageId};

use crate::options::Options;
use crate::report::progress;

const LIBRARY: &str = "sparse-jacobian";

/// The crates whose functions the library knows only with its feature of the same name.
const ADAPTED: [&str; 2] = ["nalgebra", "ndarray"];

pub struct Package {
    pub id: PackageId,
    pub name: String,
    pub folder: PathBuf,
    pub target_folder: PathBuf,
    /// The name that the package's code has for sparse-jacobian.
    pub library: String,
    /// Cargo's flags for the targets to mark.
    pub targets: Vec<String>,
    features: BTreeMap<String, Vec<String>>,
}

impl Package {
    pub fn find(options: &Options) -> Result<Self> {
        let mut command = MetadataCommand::new();
        if let Some(path) = &options.manifest_path {
            command.manifest_path(path);
        }
        let metadata = command.no_deps().exec().map_err(|error| match error {
            cargo_metadata::Error::CargoMetadata { stderr } => {
                anyhow!("{}", stderr.trim().trim_start_matches("error: "))
            }
            other => other.into(),
        })?;
        let package = choose(&metadata, options)?;
        let has_library = package.targets.iter().any(|target| {
            target.is_lib()
                || target.is_rlib()
                || target.is_dylib()
                || target.is_cdylib()
                || target.is_staticlib()
        });
        let has_binary = package.targets.iter().any(|target| target.is_bin());
        let kinds =
            [("--lib", has_library), ("--bins", has_binary)].into_iter().filter(|&(_, exists)| exists);
        let examples = options.example.iter().map(|name| format!("--example={name}"));
        let targets: Vec<_> = kinds.map(|(flag, _)| flag.to_owned()).chain(examples).collect();
        ensure!(!targets.is_empty(), "`{}` has no library or binary to mark", package.name);
        Ok(Self {
            id: package.id.clone(),
            name: package.name.to_string(),
            folder: package.manifest_path.with_file_name("").components().as_path().into(),
            target_folder: metadata.target_directory.clone().into(),
            library: library_name(package)?,
            targets,
            features: package.features.clone(),
        })
    }

    pub fn manifest(&self) -> PathBuf {
        self.folder.join("Cargo.toml")
    }

    /// Cargo's flags for two more builds: with every feature that needs no further dependency, and with no features.
    pub fn other_builds(&self) -> Vec<Vec<String>> {
        let defaults = enabled_by(&self.features, "default");
        let is_self_contained = |name: &str| {
            enabled_by(&self.features, name)
                .difference(&defaults)
                .all(|entry| self.features.contains_key(*entry))
        };
        let names = self.features.keys().map(String::as_str);
        let extras: Vec<_> =
            names.filter(|name| !defaults.contains(name) && is_self_contained(name)).collect();
        let most = (!extras.is_empty()).then(|| format!("--features={}", extras.join(",")));
        let fewest = (defaults.len() > 1).then(|| "--no-default-features".to_owned());
        most.into_iter().chain(fewest).map(|flag| vec![flag]).collect()
    }
}

/// The feature, and every entry that it leads to.
fn enabled_by<'a>(features: &'a BTreeMap<String, Vec<String>>, feature: &'a str) -> BTreeSet<&'a str> {
    let (mut enabled, mut pending) = (BTreeSet::new(), vec![feature]);
    while let Some(entry) = pending.pop() {
        if enabled.insert(entry) {
            pending.extend(features.get(entry).into_iter().flatten().map(String::as_str));
        }
    }
    enabled
}

/// The package that is named, or else the innermost one around the manifest or the current folder.
fn choose<'a>(metadata: &'a Metadata, options: &Options) -> Result<&'a cargo_metadata::Package> {
    let members = &metadata.packages;
    let names = || members.iter().map(|package| package.name.as_str()).collect::<Vec<_>>().join(", ");
    if let Some(name) = &options.package {
        return members.iter().find(|package| package.name.as_str() == name).with_context(|| {
            format!(
                "`{name}` is not a member of this workspace, which has: {}; \
                 to mark a dependency, copy its sources, name the copy under `[patch]`, and pass its `--manifest-path`",
                names()
            )
        });
    }
    let start = options.manifest_path.as_deref().unwrap_or(Path::new(".")).canonicalize()?;
    let is_around = |package: &&cargo_metadata::Package| {
        package.manifest_path.with_file_name("").canonicalize().is_ok_and(|folder| start.starts_with(folder))
    };
    let innermost =
        members.iter().filter(is_around).max_by_key(|package| package.manifest_path.as_str().len());
    innermost.or(members.first().filter(|_| members.len() == 1)).with_context(|| {
        format!(
            "this workspace has several packages ({}); mark each with `--package`, dependencies first",
            names()
        )
    })
}

fn library_name(package: &cargo_metadata::Package) -> Result<String> {
    let normal =
        || package.dependencies.iter().filter(|dependency| dependency.kind == DependencyKind::Normal);
    let defaults = enabled_by(&package.features, "default");
    let is_on = |dependency: &Dependency| {
        !dependency.optional || defaults.contains(&*format!("dep:{}", dependency.name))
    };
    let uses = |name: &&str| normal().any(|dependency| dependency.name == *name && is_on(dependency));
    let features: Vec<_> = ADAPTED.into_iter().filter(uses).collect();
    let flag =
        if features.is_empty() { String::new() } else { format!(" --features {}", features.join(",")) };
    let manifest = quoted(package.manifest_path.as_std_path());
    let Some(dependency) = normal().find(|dependency| dependency.name == LIBRARY) else {
        let beside = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("runtime");
        let library = if beside.is_dir() { quoted(&beside) } else { "<checkout>/runtime".to_owned() };
        bail!(
            "`{}` does not depend on {LIBRARY}, which the marks need; add it, and run this command again:\n\n    \
             cargo add {LIBRARY} --path {library}{flag} --manifest-path {manifest}\n",
            package.name
        );
    };
    ensure!(
        !dependency.optional,
        "{LIBRARY} is optional in `{}`, but the marks need it in every build; run:\n\n    \
         cargo add {LIBRARY} --no-optional --manifest-path {manifest}\n",
        package.name
    );
    if let Some(feature) =
        features.iter().find(|&&feature| !dependency.features.iter().any(|on| on == feature))
    {
        let command = format!("cargo add {LIBRARY}{flag} --manifest-path {manifest}");
        progress("Note", format!("unknowns pass through {feature} only with a feature: {command}"));
    }
    Ok(dependency.rename.as_deref().unwrap_or(LIBRARY).replace('-', "_"))
}

/// A path as one word of a command.
fn quoted(path: &Path) -> String {
    let text = path.display().to_string();
    if text.contains(' ') { format!("\"{text}\"") } else { text }
}
