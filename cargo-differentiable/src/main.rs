//! `cargo differentiable` writes `#[differentiable]` on every item of a crate that can have a twin.
//!
//! Such an attribute is called a *mark*. [`mark`] lists the steps: copy the sources, select the items, and remove marks
//! until the copy builds. The crate's own files change only once, at the end.

mod blame;
mod compiler;
mod constants;
mod definitions;
mod floats;
mod item;
mod marks;
mod options;
mod package;
mod reach;
mod report;
mod scan;
mod search;
mod select;
mod sources;
mod tokens;
mod vcs;
mod wrapper;

use std::process::ExitCode;

use anyhow::{Result, bail};

use compiler::Compiler;
use item::Annotation;
use marks::Marks;
use options::Options;
use package::Package;
use report::progress;
use sources::Sources;

fn main() -> ExitCode {
    let outcome = match wrapper::Request::from_environment() {
        Some(request) => request.run(),
        None => mark(&Options::from_arguments()).map(|()| ExitCode::SUCCESS),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn mark(options: &Options) -> Result<()> {
    let package = Package::find(options)?;
    vcs::check(&package.folder, options)?;

    progress("Checking", format!("{} as it is", package.name));
    let mut compiler = Compiler::new(&package, options)?;
    let failure = compiler.copy_sources()?;
    let sources = Sources::read(&package, &compiler.copy())?;
    // A `#[sparse_jacobian]` function may fail only because its helpers have no marks yet.
    if let Some(failure) = &failure
        && !sources
            .items
            .iter()
            .any(|item| matches!(item.annotation, Annotation::Entry | Annotation::Differentiable))
    {
        bail!("{}", failure.refusal(&package));
    }

    let compiled = compiler.compiled_items(&sources)?;
    let selection = select::select(&sources, &compiled, &options.only)?;
    let mut marks = Marks::new(&sources, &selection);
    let outcome = search::remove_failing_marks(&mut marks, &mut compiler, failure.is_none());
    // The list also explains a `#[sparse_jacobian]` function that still does not build.
    report::list(&marks, &selection, options.dry_run);
    outcome?;

    let changed = if options.dry_run { 0 } else { sources.save(&marks.insertions(&package.library))? };
    report::summary(&package, &marks, &selection, changed, options.dry_run);
    Ok(())
}
