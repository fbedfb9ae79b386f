//! The record of one item of the crate: its kind, its location, and its tokens as words.

use std::ops::Range;

/// An index into the crate's list of items.
pub type Id = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// A struct or an enum.
    Type,
    Alias,
    Trait,
    Macro,
    Impl,
    Function,
    /// An `extern` block.
    Extern,
    /// A function in an `impl` or a trait. It has a twin unless it is marked `skip`.
    Method,
    /// A `const`, a `static` or a `use`. It is never marked, but reachability follows the names in it.
    Indirect,
}

/// The attribute that the source already has, on the item or around it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Annotation {
    Nothing,
    Differentiable,
    /// `#[sparse_jacobian]` alone.
    Entry,
    Skip,
    /// `#[cfg(test)]` on a module around it.
    Tests,
}

/// Tokens as text, with the brackets of groups among them. A macro's variable is one word, `$name`.
pub type Words = Vec<String>;

#[derive(Debug)]
pub struct Item {
    pub kind: Kind,
    /// For an `impl`, the name of its type.
    pub name: String,
    /// The trait that an `impl` is of.
    pub of_trait: Option<String>,
    /// The `impl` or the trait of a method.
    pub block: Option<Id>,
    /// The inline modules around it.
    pub modules: Vec<String>,
    pub annotation: Annotation,
    pub file: usize,
    /// Its byte range. It starts where a new attribute goes: after the documentation, and before any `derive`.
    pub range: Range<usize>,
    /// The offset of its keyword.
    pub keyword: usize,
    /// The words from its keyword up to its body.
    pub head: Words,
    /// The part of a function's head between its parentheses.
    pub parameters: Words,
    /// The part of a function's head after its parentheses.
    pub output: Words,
    /// The words of its body, without attributes. For an `impl` or a trait, also without the methods.
    pub body: Words,
}

impl Item {
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.head.iter().chain(&self.body).map(String::as_str)
    }

    pub fn is_function(&self) -> bool {
        matches!(self.kind, Kind::Function | Kind::Method)
    }

    /// Whether it names `other`, or names the type for which `other` implements a trait.
    pub fn may_use(&self, other: &Item, items: &[Item]) -> bool {
        let own_block = self.block.map(|block| &items[block]);
        let names = |name: &str| {
            self.words().chain(own_block.into_iter().flat_map(Item::words)).any(|word| word == name)
        };
        match (other.kind, &other.of_trait) {
            (Kind::Impl, None) => false,
            _ => names(&other.name),
        }
    }

    /// For a trait's provided method, the `impl`s that have a body of their own for it.
    pub fn overriders<'a>(&'a self, items: &'a [Item]) -> impl Iterator<Item = Id> + 'a {
        let block = self.block.map(|block| &items[block]);
        let of_trait =
            block.filter(|block| block.kind == Kind::Trait && !self.body.is_empty()).map(|block| &block.name);
        let others = if of_trait.is_some() { items } else { &[] };
        let namesakes =
            others.iter().filter(|other| other.name == self.name && other.annotation != Annotation::Tests);
        namesakes
            .filter_map(|other| other.block)
            .filter(move |&block| items[block].of_trait.as_ref() == of_trait)
    }

    /// How a report names it.
    pub fn title(&self, items: &[Item]) -> String {
        let name = &self.name;
        match (self.kind, self.block, &self.of_trait) {
            (_, Some(block), _) => format!("fn {}::{name}", items[block].name),
            (Kind::Impl, _, Some(of_trait)) => format!("impl {of_trait} for {name}"),
            (Kind::Macro, ..) => format!("macro {name}!"),
            _ => format!("{} {name}", self.head[0]),
        }
    }
}
