//! Finds the option `definition = path` for each `impl` whose type is defined in another module.
//!
//! The path is guessed from the file's name. The option is dropped if rustc rejects it, as for a private module.

use std::collections::HashMap;

use crate::item::{Id, Item, Kind};
use crate::sources::Sources;

/// The codes of the errors that a wrong path causes.
pub const ERRORS: [&str; 6] = ["E0308", "E0412", "E0425", "E0432", "E0433", "E0603"];

/// For each such `impl`, the type and its path.
pub fn definitions(sources: &Sources) -> HashMap<Id, (Id, String)> {
    let items = &sources.items;
    let only_type = |name: &String| {
        let mut named =
            (0..items.len()).filter(|&id| items[id].kind == Kind::Type && items[id].name == *name);
        named.next().filter(|_| named.next().is_none())
    };
    let definition = |block: &Item| {
        let id = std::iter::once(&block.name).chain(&block.head).find_map(only_type)?;
        let Item { file, modules, name, .. } = &items[id];
        ((file, modules) != (&block.file, &block.modules)).then_some(())?;
        let path =
            [vec!["crate".to_owned()], sources.modules(*file)?, modules.clone(), vec![name.clone()]].concat();
        let is_name = |word: &String| word.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
        path.iter().all(is_name).then(|| (id, path.join("::")))
    };
    let blocks = items.iter().enumerate().filter(|(_, item)| item.kind == Kind::Impl);
    blocks.filter_map(|(id, block)| Some((id, definition(block)?))).collect()
}
