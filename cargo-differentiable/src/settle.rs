//! Takes marks off until the crate builds.

use std::collections::HashSet;

use anyhow::{Result, bail};
use cargo_metadata::diagnostic::Diagnostic;

use crate::blame::{Blame, blame, mentions, reason};
use crate::compiler::{Compiler, Failure};
use crate::item::{Id, Kind};
use crate::marks::{Marks, State};
use crate::report::{counted, progress};
use crate::sources::Rendered;

/// `before` is how the crate failed without the marks, if it did.
///
/// An item may be refused only because another was still marked. So each pass tries the refused ones again,
/// until one adds nothing. A second run of the command is one more such pass.
pub fn settle(marks: &mut Marks<'_>, compiler: &mut Compiler<'_>, before: Option<&Failure>) -> Result<()> {
    let mut search = Search { marks, compiler, before, rounds: 0, passed: HashSet::new() };
    if before.is_none() {
        search.passed.insert(Vec::new());
    }
    loop {
        search.pass()?;
        let marks = &mut *search.marks;
        let new: Vec<_> = marks.on().filter(|&id| marks.states[id] != State::Kept).collect();
        new.iter().for_each(|&id| marks.states[id] = State::Kept);
        let mut refused =
            marks.states.iter_mut().filter(|state| matches!(state, State::Refused(_))).peekable();
        if new.is_empty() || refused.peek().is_none() {
            return Ok(());
        }
        refused.for_each(|state| *state = State::Untried);
    }
}

struct Search<'a, 'b, 'c> {
    marks: &'a mut Marks<'b>,
    compiler: &'a mut Compiler<'c>,
    before: Option<&'a Failure>,
    rounds: usize,
    /// The sets of marks that are known to build.
    passed: HashSet<Vec<Id>>,
}

impl Search<'_, '_, '_> {
    fn pass(&mut self) -> Result<()> {
        loop {
            let on: Vec<_> = self.marks.on().collect();
            if !self.passed.contains(&on) {
                self.rounds += 1;
                progress("Trying", format!("{} (round {})", counted(on.len(), "item"), self.rounds));
                let rendered =
                    self.marks.sources.render(&self.marks.insertions(&self.compiler.package.library));
                rendered.write()?;
                if let Some(failure) = self.compiler.check()? {
                    self.take_off(&failure, &rendered)?;
                    continue;
                }
            }
            let states = &mut self.marks.states;
            for &id in &on {
                if states[id] == State::Untried {
                    states[id] = State::Passed;
                }
            }
            self.passed.insert(on);
            if !states.contains(&State::Held) {
                return Ok(());
            }
            states
                .iter_mut()
                .filter(|state| **state == State::Held)
                .for_each(|state| *state = State::Untried);
        }
    }

    /// Refuses the items that the errors point at. If there are none, it narrows the search for them.
    fn take_off(&mut self, failure: &Failure, rendered: &Rendered<'_>) -> Result<()> {
        let items = self.marks.items();
        let blamed: Vec<_> =
            failure.errors.iter().map(|error| (blame(error, self.marks, rendered), error)).collect();
        let explain = |marks: &Marks<'_>, error: Option<&Diagnostic>| {
            let reason = error
                .map_or("rustc fails with no message".to_owned(), |error| reason(error, marks, rendered));
            State::Refused(
                failure.flags.iter().fold(reason, |reason, flags| format!("with {flags}: {reason}")),
            )
        };

        let mut culprits: Vec<_> = (blamed.iter())
            .filter_map(|&(blame, error)| if let Blame::Item(id) = blame { Some((id, error)) } else { None })
            .collect();
        // A broken twin of a type causes errors in all that uses it.
        if culprits.iter().any(|&(id, _)| items[id].kind == Kind::Type) {
            culprits.retain(|&(id, _)| items[id].kind == Kind::Type);
        }
        // In reverse, so that each item ends up with its first error.
        for &(id, error) in culprits.iter().rev() {
            self.marks.states[id] = explain(self.marks, Some(error));
        }
        if !culprits.is_empty() {
            return Ok(());
        }

        let untried: Vec<_> = self.marks.on().filter(|&id| self.marks.states[id] == State::Untried).collect();
        let mut searches: Vec<(Vec<Id>, Option<&Diagnostic>)> = Vec::new();
        for &(blame, error) in &blamed {
            let suspects: Vec<_> = untried
                .iter()
                .copied()
                .filter(|&id| blame == Blame::Block(items[id].block.unwrap_or(id)))
                .collect();
            if !suspects.is_empty() && searches.iter().all(|(others, _)| *others != suspects) {
                searches.push((suspects, Some(error)));
            }
        }
        if searches.is_empty() {
            let is_old = |error: &Diagnostic| {
                self.before.is_some_and(|before| before.errors.iter().any(|old| old.message == error.message))
            };
            if untried.is_empty() || failure.errors.iter().any(is_old) {
                bail!("{}", failure.refusal(self.compiler.package));
            }
            searches.push((untried, failure.errors.first()));
        }
        for (suspects, error) in searches {
            match suspects[..] {
                [id] => self.marks.states[id] = explain(self.marks, error),
                _ => self
                    .to_hold(suspects, error)
                    .into_iter()
                    .for_each(|id| self.marks.states[id] = State::Held),
            }
        }
        Ok(())
    }

    /// Some of several suspects, but not all: those that the error names, or else a half.
    fn to_hold(&self, suspects: Vec<Id>, error: Option<&Diagnostic>) -> Vec<Id> {
        let items = self.marks.items();
        let (methods, others): (Vec<_>, Vec<_>) =
            suspects.into_iter().partition(|&id| items[id].block.is_some());
        let mut pool = match others.len() {
            0 => methods,
            1 => return methods,
            _ => others,
        };
        let is_named = |id: &Id| error.is_some_and(|error| mentions(error, &items[*id]));
        let named: Vec<_> = pool.iter().copied().filter(is_named).collect();
        if (1..pool.len()).contains(&named.len()) {
            return named;
        }
        // Types stay longest, as the other marks need them.
        pool.sort_by_key(|&id| items[id].kind);
        pool.split_off(pool.len() / 2)
    }
}
