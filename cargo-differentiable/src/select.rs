//! Chooses the items that unknowns could pass through. It goes by names, and errs toward marking.

use std::collections::HashSet;

use anyhow::Result;

use crate::item::{Given, Id, Item, Kind};
use crate::reach::reached;
use crate::sources::Sources;

/// Names from the prelude that hold no float by themselves.
const PRELUDE: [&str; 26] = [
    "AsMut",
    "AsRef",
    "Box",
    "Clone",
    "Copy",
    "Default",
    "Drop",
    "Eq",
    "Fn",
    "FnMut",
    "FnOnce",
    "From",
    "Into",
    "IntoIterator",
    "Iterator",
    "Option",
    "Ord",
    "PartialEq",
    "PartialOrd",
    "Result",
    "Send",
    "Sized",
    "String",
    "Sync",
    "TryFrom",
    "Vec",
];

/// Types whose size has no bound.
const COLLECTIONS: [&str; 10] =
    ["Vec", "VecDeque", "HashMap", "BTreeMap", "DVector", "DMatrix", "Array1", "Array2", "Array3", "ArrayD"];

/// The length from which an array counts as large.
const LARGE_ARRAY: usize = 64;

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

pub fn select(sources: &Sources, compiled: &[bool], only: &[String]) -> Result<Vec<Choice>> {
    let items = &sources.items;
    let reached = reached(sources, only)?;
    let mut floats = Floats::of(items, &HashSet::new());
    let constant = constant_types(items, &floats, |id| compiled[id] && reached[id]);
    floats = Floats::of(items, &constant);

    let mut wanted: Vec<_> = (0..items.len()).map(|id| reached[id] && floats.pass_through(id)).collect();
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
        match item.block.map_or(item.given, |block| items[block].given) {
            Given::Nothing if is_constant && compiled[id] => Choice::Constant,
            Given::Nothing if item.given != Given::Skip && wanted[item.block.unwrap_or(id)] => {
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

/// Which names may stand for something with a float in it.
struct Floats<'a> {
    items: &'a [Item],
    /// The capitalized names that do not.
    discrete: HashSet<&'a str>,
}

impl<'a> Floats<'a> {
    fn of(items: &'a [Item], constant: &HashSet<&'a str>) -> Self {
        let is_standard = |item: &&Item| item.words().any(|word| ["std", "core", "alloc"].contains(&word));
        let imported =
            items.iter().filter(|item| item.head[0] == "use").filter(is_standard).flat_map(Item::words);
        let is_constant = |item: &&Item| item.kind == Kind::Link && item.head[0] != "use";
        let named =
            || items.iter().filter(|item| matches!(item.kind, Kind::Type | Kind::Alias | Kind::Trait));
        let own = named().chain(items.iter().filter(is_constant)).map(|item| item.name.as_str());
        let mut floats = Self { items, discrete: PRELUDE.into_iter().chain(imported).chain(own).collect() };
        while let Some(item) = named().find(|item| {
            floats.discrete.contains(&*item.name)
                && !constant.contains(&*item.name)
                && floats.is_held_by(item)
        }) {
            floats.discrete.remove(&*item.name);
        }
        floats
    }

    fn is_held_by(&self, item: &Item) -> bool {
        match item.kind {
            Kind::Trait => self.items.iter().any(|other| match other.block {
                Some(block) => self.items[block].name == item.name && self.among(&other.parameters),
                None => other.of_trait.as_ref() == Some(&item.name) && self.among(&other.head),
            }),
            _ if item.head[0] == "enum" => {
                self.among(&item.head) || self.among(&without_variants(&item.body))
            }
            _ => self.among(&item.head) || self.among(&item.body),
        }
    }

    fn among(&self, words: &[String]) -> bool {
        (0..words.len()).any(|index| {
            let word = words[index].as_str();
            let is_standard =
                index >= 3 && words[index - 1] == ":" && ["fmt", "io", "error"].contains(&&*words[index - 3]);
            let is_name = word.starts_with(char::is_uppercase) && word != "Self" && !is_standard;
            ["f64", "f32", "c_double", "c_float"].contains(&word)
                || word.starts_with('$')
                || is_name && !self.discrete.contains(word)
        })
    }

    /// Whether an unknown could be passed to the item, or be kept in it.
    fn pass_through(&self, id: Id) -> bool {
        let item = &self.items[id];
        let is_float = |name: &str| !self.discrete.contains(name);
        match item.kind {
            Kind::Type | Kind::Trait => is_float(&item.name) && self.is_held_by(item),
            Kind::Alias => item.head.get(2).is_some_and(|word| word == "<") && self.is_held_by(item),
            Kind::Function | Kind::Method => self.among(&item.parameters),
            Kind::Impl => {
                let mut methods = self.items[id + 1..].iter().take_while(|method| method.block == Some(id));
                self.among(&item.head) || methods.any(|method| self.among(&method.parameters))
            }
            Kind::Macro | Kind::Link => false,
        }
    }
}

/// The words of an enum's body that are in its fields.
fn without_variants(body: &[String]) -> Vec<String> {
    let mut depth = 0;
    let is_in_fields = |word: &&String| {
        depth +=
            i32::from(["(", "{"].contains(&word.as_str())) - i32::from([")", "}"].contains(&word.as_str()));
        depth > 0
    };
    body.iter().filter(is_in_fields).cloned().collect()
}

/// The large types that no function makes or changes while it has other floats at hand.
fn constant_types<'a>(
    items: &'a [Item],
    floats: &Floats<'_>,
    is_used: impl Fn(Id) -> bool,
) -> HashSet<&'a str> {
    let types = || items.iter().filter(|item| matches!(item.kind, Kind::Type | Kind::Alias));
    let mut large = HashSet::new();
    while let Some(item) = types().find(|item| {
        !large.contains(&*item.name)
            && !floats.discrete.contains(&*item.name)
            && (is_large(item) || item.words().any(|word| large.contains(word)))
    }) {
        large.insert(item.name.as_str());
    }
    let is_candidate = |item: &&Item| item.kind == Kind::Type && large.contains(&*item.name);
    let mut constant: HashSet<_> = types().filter(is_candidate).map(|item| item.name.as_str()).collect();
    // The user's own mark says that a type holds unknowns.
    let marked = types().filter(|item| item.given == Given::Differentiable);
    marked.for_each(|item| _ = constant.remove(&*item.name));
    loop {
        let others = Floats::of(items, &constant);
        let functions = (0..items.len()).filter(|&id| items[id].is_function() && is_used(id));
        let made: HashSet<_> = functions.flat_map(|id| made_with_floats(&items[id], &others)).collect();
        // A type that is made of unknowns may keep them in any of its fields.
        let is_made = |item: &&Item| made.contains(&*item.name) && !constant.contains(&*item.name);
        let inner: HashSet<_> =
            types().filter(is_made).filter(|item| item.kind == Kind::Alias).flat_map(Item::words).collect();
        let count = constant.len();
        constant.retain(|name| !made.contains(name) && !inner.contains(name));
        if constant.len() == count {
            return constant;
        }
    }
}

fn is_large(item: &Item) -> bool {
    let words: Vec<_> = item.words().collect();
    let is_long =
        |length: &str| length.replace('_', "").parse().is_ok_and(|length: usize| length >= LARGE_ARRAY);
    words.iter().any(|word| COLLECTIONS.contains(word))
        || words.windows(3).any(|three| matches!(three, [";", length, "]"] if is_long(length)))
        || words.windows(3).any(|three| matches!(three, ["[", _, "]"]))
}

/// The names of the types that a function returns, builds or may change, if it can be given an unknown.
fn made_with_floats<'a>(function: &'a Item, floats: &Floats<'a>) -> Vec<&'a str> {
    let owner = function.block.map(|block| &floats.items[block]);
    let has = |words: &[String], word: &str| words.iter().any(|other| other == word);
    let has_float_receiver =
        has(&function.parameters, "self") && owner.is_some_and(|owner| floats.among(&owner.head));
    if !(floats.among(&function.parameters) || has_float_receiver || has(&function.output, "mut")) {
        return Vec::new();
    }
    let after_mut =
        function.parameters.split(|word| word == ",").filter(|parameter| has(parameter, "mut")).flatten();
    let built =
        function.body.windows(2).filter(|pair| ["{", "(", ":"].contains(&&*pair[1])).map(|pair| &pair[0]);
    let name = |word: &'a String| match (word.as_str(), owner) {
        ("Self", Some(owner)) => owner.name.as_str(),
        (word, _) => word,
    };
    let changed = owner.filter(|_| function.parameters.windows(2).any(|pair| pair == ["mut", "self"]));
    function
        .output
        .iter()
        .chain(after_mut)
        .chain(built)
        .map(name)
        .chain(changed.map(|owner| &*owner.name))
        .collect()
}
