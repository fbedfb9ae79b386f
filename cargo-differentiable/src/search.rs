//! Searches for a set of marks with which the crate builds.
//!
//! It starts with all selected marks and runs `cargo check`. It removes the marks that the errors point at, and bisects
//! where an error has several suspects.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::{Result, bail};
use cargo_metadata::diagnostic::Diagnostic;

use crate::blame::{Blame, blame, mentions, reason, wrong_definition};
use crate::compiler::{Compiler, Failure};
use crate::item::{Id, Kind};
use crate::marks::{Marks, State};
use crate::report::{counted, progress};
use crate::sources::Rendered;

/// Removes marks until the crate builds. An item may fail only because of another item's mark. So after each pass, a
/// refused item is tried again if the marks of the items that it uses have changed. A second run of the command then
/// adds nothing.
pub fn remove_failing_marks(
    marks: &mut Marks<'_>,
    compiler: &mut Compiler<'_>,
    builds_unmarked: bool,
) -> Result<()> {
    let passed = builds_unmarked.then(BTreeSet::new).into_iter().collect();
    let mut search =
        Search { marks, compiler, builds_unmarked, rounds: 0, passed, refused_among: HashMap::new() };
    loop {
        search.pass()?;
        let Search { marks, refused_among, .. } = &mut search;
        let on: BTreeSet<_> = marks.on().collect();
        if on.iter().all(|&id| marks.states[id] == State::Committed) {
            return Ok(());
        }
        on.iter().for_each(|&id| marks.states[id] = State::Committed);
        let items = marks.items();
        let is_changed = |id: &Id, then: &mut BTreeSet<Id>| {
            // A second run keeps a `skip`, so a skipped method is retried only if something that it uses has gained a
            // twin.
            let is_skipped = items[*id].block.is_some_and(|block| on.contains(&block));
            let mut changed =
                then.symmetric_difference(&on).filter(|other| !is_skipped || on.contains(other));
            changed.any(|&other| other != *id && items[*id].may_use(&items[other], items))
        };
        refused_among.extract_if(is_changed).for_each(|(id, _)| marks.states[id] = State::Untried);
    }
}

struct Search<'a, 'b, 'c> {
    marks: &'a mut Marks<'b>,
    compiler: &'a mut Compiler<'c>,
    builds_unmarked: bool,
    rounds: usize,
    /// The sets of marks that are known to build.
    passed: HashSet<BTreeSet<Id>>,
    /// For each refused item, the marks that were on when it failed.
    refused_among: HashMap<Id, BTreeSet<Id>>,
}

impl Search<'_, '_, '_> {
    fn pass(&mut self) -> Result<()> {
        loop {
            self.marks.refuse_overridden();
            let on: BTreeSet<_> = self.marks.on().collect();
            if !self.passed.contains(&on) {
                self.rounds += 1;
                progress("Trying", format!("{} (round {})", counted(on.len(), "item"), self.rounds));
                let rendered =
                    self.marks.sources.render(&self.marks.insertions(&self.compiler.package.library));
                rendered.write()?;
                if let Some(failure) = self.compiler.check()? {
                    let wrong: Vec<_> = failure
                        .errors
                        .iter()
                        .filter_map(|error| wrong_definition(error, self.marks, &rendered))
                        .collect();
                    if !wrong.is_empty() {
                        self.marks.definitions.retain(|id, _| !wrong.contains(id));
                        continue;
                    }
                    for (id, error) in self.culprits(&failure, &rendered)? {
                        let reason = reason(error, &failure, self.marks, &rendered);
                        self.marks.states[id] = State::Refused(reason);
                        self.refused_among.insert(id, on.clone());
                    }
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
            if !states.contains(&State::Suspended) {
                return Ok(());
            }
            states
                .iter_mut()
                .filter(|state| **state == State::Suspended)
                .for_each(|state| *state = State::Untried);
        }
    }

    /// The items to refuse, each with its first error. Where an error has several suspects, some are suspended instead.
    fn culprits<'f>(
        &mut self,
        failure: &'f Failure,
        rendered: &Rendered<'_>,
    ) -> Result<HashMap<Id, Option<&'f Diagnostic>>> {
        let items = self.marks.items();
        let blamed: Vec<_> =
            failure.errors.iter().map(|error| (blame(error, self.marks, rendered), error)).collect();
        let mut culprits = HashMap::new();
        for &(blame, error) in &blamed {
            if let Blame::Item(id) = blame {
                culprits.entry(id).or_insert(Some(error));
            }
        }
        // A broken twin of a type, a trait or a macro causes errors in all that uses it.
        let is_basic = |id: &Id| {
            matches!(items[items[*id].block.unwrap_or(*id)].kind, Kind::Type | Kind::Trait | Kind::Macro)
        };
        if culprits.keys().any(is_basic) {
            culprits.retain(|id, _| is_basic(id));
            return Ok(culprits);
        }

        let untried: Vec<_> = self.marks.on().filter(|&id| self.marks.states[id] == State::Untried).collect();
        let mut searches: Vec<(Vec<Id>, Option<&Diagnostic>)> = Vec::new();
        for &(blame, error) in blamed.iter().filter(|_| culprits.is_empty()) {
            let is_suspect = |id: &Id| blame == Blame::Block(items[*id].block.unwrap_or(*id));
            let suspects: Vec<_> = untried.iter().copied().filter(is_suspect).collect();
            if !suspects.is_empty() && searches.iter().all(|(others, _)| *others != suspects) {
                searches.push((suspects, Some(error)));
            }
        }
        if searches.is_empty() && culprits.is_empty() {
            if untried.is_empty() || !self.builds_unmarked {
                bail!("{}", failure.refusal(self.compiler.package));
            }
            searches.push((untried, failure.errors.first()));
        }
        for (suspects, error) in searches {
            match suspects[..] {
                [id] => _ = culprits.insert(id, error),
                _ => self
                    .to_suspend(suspects, error)
                    .into_iter()
                    .for_each(|id| self.marks.states[id] = State::Suspended),
            }
        }
        Ok(culprits)
    }

    /// The suspects to suspend, which are never all of them: those that the error names, or else half.
    fn to_suspend(&self, suspects: Vec<Id>, error: Option<&Diagnostic>) -> Vec<Id> {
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
