//! What the command prints: progress to standard error, and its findings to standard output.

use std::fmt::Display;
use std::io::Write;

use crate::marks::{Marks, State};
use crate::package::Package;
use crate::select::Choice;

/// A line in the style of cargo's. A closed pipe must not end the run, so errors are ignored.
pub fn progress(verb: &str, rest: impl Display) {
    _ = writeln!(std::io::stderr(), "{verb:>12} {rest}");
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Lists each item that was left without a twin, and in a dry run also those that get one.
pub fn list(marks: &Marks<'_>, choices: &[Choice], is_dry_run: bool) {
    let items = marks.items();
    for (id, item) in items.iter().enumerate() {
        let (label, reason) = match (&marks.states[id], choices[id]) {
            (State::Refused(reason), _) => ("no twin", reason.as_str()),
            (_, Choice::Constant) => (
                "constant",
                "it is large, and no function stores an unknown in it; mark it by hand if yours does",
            ),
            (_, Choice::Outside) if item.block.is_none() => {
                ("outside", "its file is outside the package's folder; mark it by hand")
            }
            _ if is_dry_run && marks.is_on(id) => ("to mark", ""),
            _ => continue,
        };

        let location = marks.sources.location(item.file, item.keyword);
        let reason = if reason.is_empty() { String::new() } else { format!("\n    {reason}") };
        _ = writeln!(std::io::stdout(), "{label}: {} ({location}){reason}", item.title(items));
    }
}

pub fn summary(package: &Package, marks: &Marks<'_>, choices: &[Choice], changed: usize, is_dry_run: bool) {
    let left = marks.states.iter().filter(|state| matches!(state, State::Refused(_))).count();
    let hidden = choices.iter().filter(|&&choice| choice == Choice::NotCompiled).count();
    if hidden > 0 {
        let items = counted(hidden, "item");
        progress(
            "Note",
            format!("left {items} that only other features or targets compile; see `--features`"),
        );
    }
    let (marked, name) = (counted(marks.on().count(), "item"), &package.name);
    let left = format!("{left} cannot have a twin");
    match (is_dry_run, changed) {
        (true, _) => progress("Finished", format!("{name}: would mark {marked}; {left}")),
        (_, 0) => progress("Finished", format!("{name}: nothing to mark; {left}")),
        _ => progress("Finished", format!("{name}: marked {marked} in {}; {left}", counted(changed, "file"))),
    }
}
