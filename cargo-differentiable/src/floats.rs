//! Finds the items that can hold or receive floats. It goes by names, and assumes that an unknown type holds floats.

use std::collections::HashSet;

use crate::item::{Id, Item, Kind};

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

pub struct FloatAnalysis<'a> {
    items: &'a [Item],
    /// The capitalized names that are known to hold no float.
    discrete: HashSet<&'a str>,
}

impl<'a> FloatAnalysis<'a> {
    /// Analyzes `items`. The types in `constant` count as holding no float.
    pub fn of(items: &'a [Item], constant: &HashSet<&'a str>) -> Self {
        let is_standard = |item: &&Item| item.words().any(|word| ["std", "core", "alloc"].contains(&word));
        let imported =
            items.iter().filter(|item| item.head[0] == "use").filter(is_standard).flat_map(Item::words);
        let is_constant = |item: &&Item| item.kind == Kind::Indirect && item.head[0] != "use";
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
                Some(block) => self.items[block].name == item.name && self.may_hold_floats(&other.head),
                None => other.of_trait.as_ref() == Some(&item.name) && self.may_hold_floats(&other.head),
            }),
            _ if item.head[0] == "enum" => {
                self.may_hold_floats(&item.head) || self.may_hold_floats(&without_variants(&item.body))
            }
            _ => self.may_hold_floats(&item.head) || self.may_hold_floats(&item.body),
        }
    }

    /// Whether any of the words may stand for something with a float in it.
    pub fn may_hold_floats(&self, words: &[String]) -> bool {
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
    pub fn can_carry_unknowns(&self, id: Id) -> bool {
        let item = &self.items[id];
        let is_float = |name: &str| !self.discrete.contains(name);
        match item.kind {
            Kind::Type | Kind::Trait => is_float(&item.name) && self.is_held_by(item),
            Kind::Alias => {
                item.words().skip(2).take(2).any(|word| word == "<" || word == "fn") && self.is_held_by(item)
            }
            Kind::Function | Kind::Method => self.may_hold_floats(&item.parameters),
            Kind::Impl => {
                let mut methods = self.items[id + 1..].iter().take_while(|method| method.block == Some(id));
                // A trait of another crate's may have come in by a glob.
                let is_own = |name: &String| {
                    self.items.iter().any(|other| other.kind == Kind::Trait && other.name == *name)
                };
                let head =
                    item.head.iter().filter(|&word| item.of_trait.as_ref() != Some(word) || is_own(word));
                self.may_hold_floats(&Vec::from_iter(head.cloned()))
                    || methods.any(|method| self.may_hold_floats(&method.parameters))
            }
            Kind::Extern => self.may_hold_floats(&item.body),
            Kind::Macro | Kind::Indirect => false,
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
