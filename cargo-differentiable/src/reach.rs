//! Finds the items that the functions of `--only` can reach.
//!
//! It goes by names and so overestimates, as where two types have a method of the same name.

use std::collections::HashSet;

use anyhow::{Result, ensure};

use crate::item::{Item, Kind};
use crate::sources::Sources;

/// For each item, whether one of the functions in `only` reaches it. With no functions, all are reached.
pub fn reached(sources: &Sources, compiled: &[bool], only: &[String]) -> Result<Vec<bool>> {
    let items = &sources.items;
    let mut reached = vec![only.is_empty(); items.len()];
    for path in only {
        let roots: Vec<_> = (0..items.len()).filter(|&id| is_named(sources, &items[id], path)).collect();
        ensure!(
            !roots.is_empty(),
            "the crate has no function `{path}`; write `name`, `module::name` or `Type::method`"
        );
        roots.into_iter().for_each(|id| reached[id] = true);
    }
    let names_of = |kind| items.iter().filter(move |item| item.kind == kind).map(|item| item.name.as_str());
    let (types, traits): (HashSet<_>, HashSet<_>) =
        (names_of(Kind::Type).collect(), names_of(Kind::Trait).collect());
    let renames: Vec<_> = (items.iter().filter(|item| item.head[0] == "use"))
        .flat_map(|item| item.head.windows(3).filter(|three| three[1] == "as"))
        .collect();

    loop {
        let found = || (0..items.len()).filter(|&id| reached[id] && compiled[id]).map(|id| &items[id]);
        let mut names: HashSet<_> = found().flat_map(used_names).collect();
        names.extend(
            renames
                .iter()
                .filter(|three| names.contains(&*three[2]))
                .map(|three| &*three[0])
                .collect::<Vec<_>>(),
        );
        let blocks: HashSet<_> = found().filter_map(|item| item.block).collect();

        let has_type = |block: &Item| names.contains(&*block.name) || !types.contains(&*block.name);
        let is_foreign = |block: &Item| block.of_trait.as_deref().is_some_and(|name| !traits.contains(name));
        // Operators, conversions and the like are called without their methods' names.
        let is_implicit = |block: &Item| {
            is_foreign(block)
                && block.head.iter().all(|word| !types.contains(&**word) || names.contains(&**word))
        };
        let is_reached = |id: usize, item: &Item| match (item.kind, item.block.map(|block| &items[block])) {
            (_, Some(block)) if is_foreign(block) => is_implicit(block),
            (_, Some(block)) => has_type(block) && names.contains(&*item.name),
            (Kind::Extern, _) => {
                item.body.windows(2).any(|pair| pair[0] == "fn" && names.contains(&*pair[1]))
            }
            (Kind::Impl, _) => {
                let is_of_named_trait = item
                    .of_trait
                    .as_deref()
                    .is_some_and(|name| traits.contains(name) && names.contains(name));
                blocks.contains(&id) || has_type(item) && (is_implicit(item) || is_of_named_trait)
            }
            _ => {
                item.head[0] != "use"
                    && (blocks.contains(&id) || names.contains(&*item.name) || item.name.starts_with('$'))
            }
        };
        let new: Vec<_> = (0..items.len()).filter(|&id| !reached[id] && is_reached(id, &items[id])).collect();
        if new.is_empty() {
            // An impl that overrides a reached method must be marked too, or its twin would run the trait's default
            // body. Its own callees are not followed.
            let overriders: Vec<_> = found().flat_map(|item| item.overriders(items)).collect();
            overriders.into_iter().for_each(|id| reached[id] = true);
            return Ok(reached);
        }
        new.into_iter().for_each(|id| reached[id] = true);
    }
}

/// The item's words, without the names of associated types, which another type may have too.
fn used_names(item: &Item) -> impl Iterator<Item = &str> {
    let words: Vec<_> = item.words().collect();
    let is_associated = |index: usize| {
        words[..index].ends_with(&["type"]) && item.kind != Kind::Alias
            || words[..index].ends_with(&["Self", ":", ":"])
                && words[index].starts_with(char::is_uppercase)
                && words[index].contains(char::is_lowercase)
    };
    Vec::from_iter((0..words.len()).filter(|&index| !is_associated(index)).map(|index| words[index]))
        .into_iter()
}

/// Whether `path` ends in the function's name, and before that names its type, its trait or a module around it.
fn is_named(sources: &Sources, function: &Item, path: &str) -> bool {
    let mut segments = path.rsplit("::");
    if !function.is_function() || segments.next() != Some(&function.name) {
        return false;
    }
    let Some(owner) = segments.next().filter(|&owner| owner != "crate") else { return true };
    let file = sources.files[function.file].path.with_extension("");
    match function.block.map(|block| &sources.items[block]) {
        Some(block) => block.name == owner || block.of_trait.as_deref() == Some(owner),
        None => {
            function.modules.iter().any(|module| module == owner) || file.iter().any(|part| part == owner)
        }
    }
}
