//! Selects the items to mark: those that are compiled and reachable, and that unknowns could pass through.

use std::collections::HashSet;

use anyhow::Result;

use crate::constants::constant_types;
use crate::floats::FloatAnalysis;
use crate::item::{Annotation, Id, Item, Kind};
use crate::reach::reached;
use crate::sources::Sources;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Choice {
    /// It has an attribute already, no float passes through it, or the chosen functions do not reach it.
    Leave,
    Mark,
    /// A large type that only holds constants. A twin of it would be a copy, made at each call.
    Constant,
    /// No build compiles it, so a mark could not be checked.
    NotCompiled,
    /// Its file is outside the package's folder.
    Outside,
}

/// The error types in aliases of `Result`. A twin keeps such an error plain, so these need no mark.
fn aliased_errors(items: &[Item]) -> impl Iterator<Item = &str> {
    let aliases = items
        .iter()
        .filter(|item| item.kind == Kind::Alias && item.words().skip(2).any(|word| word == "Result"));
    let names = aliases.flat_map(|alias| alias.words().skip_while(|&word| word != ","));
    names.filter(|&name| {
        items.iter().any(|item| item.kind == Kind::Type && item.name == name && name.contains("Err"))
    })
}

pub fn select(sources: &Sources, compiled: &[bool], only: &[String]) -> Result<Vec<Choice>> {
    let items = &sources.items;
    let reached = reached(sources, compiled, only)?;
    let constant = constant_types(items, |id| compiled[id] && reached[id]);
    let floats = FloatAnalysis::of(items, &constant.iter().copied().chain(aliased_errors(items)).collect());

    let mut wanted: Vec<_> =
        (0..items.len()).map(|id| reached[id] && floats.can_carry_unknowns(id)).collect();
    let called: HashSet<_> = (items.iter().enumerate())
        .filter(|&(id, item)| item.kind == Kind::Macro || wanted[item.block.unwrap_or(id)])
        .flat_map(|(_, item)| item.body.windows(2).filter(|pair| pair[1] == "!").map(|pair| &pair[0]))
        .collect();
    for (id, item) in items.iter().enumerate().filter(|(_, item)| item.kind == Kind::Macro) {
        let writes_items = item.words().any(|word| ["fn", "impl", "struct", "enum"].contains(&word));
        wanted[id] = reached[id] && (called.contains(&item.name) || writes_items);
    }

    let choose = |(id, item): (Id, &Item)| {
        let is_constant = item.kind == Kind::Type && reached[id] && constant.contains(item.name.as_str());
        match item.block.map_or(item.annotation, |block| items[block].annotation) {
            Annotation::Nothing if is_constant && compiled[id] => Choice::Constant,
            Annotation::Nothing
                if item.annotation != Annotation::Skip && wanted[item.block.unwrap_or(id)] =>
            {
                match (compiled[id], sources.files[item.file].is_own) {
                    (false, _) => Choice::NotCompiled,
                    (_, false) => Choice::Outside,
                    _ => Choice::Mark,
                }
            }
            _ => Choice::Leave,
        }
    };
    Ok(items.iter().enumerate().map(choose).collect())
}
