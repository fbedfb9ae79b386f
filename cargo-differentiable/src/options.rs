//! The command-line options.

use std::path::PathBuf;

use clap::{Args, Parser};

#[derive(Parser)]
#[command(name = "cargo", bin_name = "cargo")]
enum Cargo {
    Differentiable(Options),
}

/// Writes `#[differentiable]` on every item of a crate that can have a twin, and lists the others.
#[derive(Args)]
#[command(version, display_name = "cargo-differentiable")]
pub struct Options {
    /// The crate's Cargo.toml [default: that of the current folder]
    #[arg(long, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
    /// The member of a workspace to mark
    #[arg(short, long, value_name = "NAME")]
    pub package: Option<String>,
    /// Mark only what this function reaches: `name`, `module::name` or `Type::method`. Can be repeated
    #[arg(long, value_name = "FUNCTION")]
    pub only: Vec<String>,
    /// Mark this example too, besides the library and the binaries. Can be repeated
    #[arg(long, value_name = "NAME")]
    pub example: Vec<String>,
    /// List what would be marked, and change no source file
    #[arg(long)]
    pub dry_run: bool,
    /// Mark even if the crate has uncommitted changes
    #[arg(long)]
    pub allow_dirty: bool,
    /// Mark even if the crate is not under version control
    #[arg(long)]
    pub allow_no_vcs: bool,
    /// Build with these features, separated by commas or spaces
    #[arg(short = 'F', long, help_heading = "Features")]
    features: Vec<String>,
    /// Build with all features
    #[arg(long, help_heading = "Features")]
    all_features: bool,
    /// Build without the default features
    #[arg(long, help_heading = "Features")]
    no_default_features: bool,
}

impl Options {
    /// Cargo passes the subcommand's name first. A direct call may leave it out.
    pub fn from_arguments() -> Self {
        let mut arguments = std::env::args_os().skip(1).peekable();
        arguments.next_if(|first| first == "differentiable");
        let Cargo::Differentiable(options) =
            Cargo::parse_from(["cargo".into(), "differentiable".into()].into_iter().chain(arguments));
        options
    }

    /// The choice of features, as cargo's flags.
    pub fn feature_flags(&self) -> Vec<String> {
        let switches =
            [("--all-features", self.all_features), ("--no-default-features", self.no_default_features)];
        let switches = switches.into_iter().filter(|&(_, is_on)| is_on).map(|(flag, _)| flag.to_owned());
        self.features.iter().map(|list| format!("--features={list}")).chain(switches).collect()
    }
}
