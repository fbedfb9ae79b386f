//! Colors the pattern of a Matrix Market file under every scheme that applies.
//!
//! ```sh
//! cargo run --release --example color -- FILE.mtx [--thorough] [--svg OUT]
//! ```
//!
//! The picture shows the column coloring, or the bicoloring if that halves the colors.

mod formats;

use std::error::Error;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use sparse_jacobian::coloring::{Coloring, ColoringError, ColoringOptions, Effort, Scheme};

const USAGE: &str = "usage: color FILE.mtx [--thorough] [--svg OUT]";

fn main() -> ExitCode {
    formats::exit(run())
}

fn run() -> Result<(), Box<dyn Error>> {
    let (mut input, mut svg, mut options) = (None, None, ColoringOptions::default());
    let mut arguments = std::env::args_os().skip(1);
    while let Some(argument) = arguments.next() {
        match &*argument.to_string_lossy() {
            "--thorough" => options = options.effort(Effort::Thorough),
            "--svg" => svg = Some(PathBuf::from(arguments.next().ok_or(USAGE)?)),
            name if input.is_none() && !name.starts_with('-') => input = Some(PathBuf::from(&argument)),
            other => return Err(format!("unexpected argument `{other}`\n{USAGE}").into()),
        }
    }
    let matrix = formats::matrix_market::read(&input.ok_or(USAGE)?)?;

    let mut colorings = Vec::new();
    for scheme in [Scheme::Columns, Scheme::Rows, Scheme::Bicolor, Scheme::Star, Scheme::Acyclic] {
        let coloring = match Coloring::with_options(matrix.view(), scheme, options) {
            Err(sparse_jacobian::Error::Coloring(
                ColoringError::NotSquare { .. } | ColoringError::NotSymmetric { .. },
            )) => break,
            result => result?,
        };
        writeln!(std::io::stdout(), "{scheme} {}", coloring.colors())?;
        colorings.push(coloring);
    }

    if let (Some(path), [columns, _, both, ..]) = (svg, &colorings[..]) {
        let shown = if 2 * both.colors() <= columns.colors() { both } else { columns };
        std::fs::write(&path, shown.svg()).map_err(|cause| format!("{}: {cause}", path.display()))?;
    }
    Ok(())
}
