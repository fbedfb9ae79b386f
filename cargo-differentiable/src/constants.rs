//! Finds the large types that only hold constants, such as a mesh or a table.
//!
//! These stay unmarked. If they had twins, each call of a helper that borrows one would make a lifted copy of it.

use std::collections::HashSet;

use crate::floats::FloatAnalysis;
use crate::item::{Annotation, Id, Item, Kind};

/// Types whose size has no bound.
const COLLECTIONS: [&str; 10] =
    ["Vec", "VecDeque", "HashMap", "BTreeMap", "DVector", "DMatrix", "Array1", "Array2", "Array3", "ArrayD"];

/// The length from which an array counts as large.
const LARGE_ARRAY: usize = 64;

/// The large types that none of the used functions can store an unknown in.
pub fn constant_types(items: &[Item], is_used: impl Fn(Id) -> bool) -> HashSet<&str> {
    let types = || items.iter().filter(|item| matches!(item.kind, Kind::Type | Kind::Alias));
    let functions =
        || (0..items.len()).filter(|&id| items[id].is_function() && is_used(id)).map(|id| &items[id]);
    let (floats, mut large) = (FloatAnalysis::of(items, &HashSet::new()), HashSet::new());
    while let Some(item) = types().find(|item| {
        !large.contains(&*item.name)
            && (is_large(item) || item.words().any(|word| large.contains(word)))
            && floats.may_hold_floats(std::slice::from_ref(&item.name))
    }) {
        large.insert(item.name.as_str());
    }
    let is_candidate = |item: &&Item| item.kind == Kind::Type && item.annotation == Annotation::Nothing;
    let mut constant: HashSet<_> = types().filter(is_candidate).map(|item| &*item.name).collect();
    constant.retain(|name| large.contains(name));

    loop {
        let floats = FloatAnalysis::of(items, &constant);
        let with_floats = || functions().filter(|function| has_floats(function, items, &floats));
        let lent: HashSet<_> = with_floats().flat_map(borrowed_types).collect();
        // A type that other functions borrow beside the unknowns is assumed to be built beforehand, even if its
        // constructor takes floats.
        let is_set_up = |function: &&Item| {
            let owner = function.block.map(|block| &items[block]);
            owner.is_some_and(|owner| lent.contains(&*owner.name)) && !has(&function.parameters, "self")
        };
        let makers = with_floats().filter(|function| !is_set_up(function));
        let mut made: HashSet<_> = makers.flat_map(|function| made_by(function, items)).collect();
        let aliases = types().filter(|item| item.kind == Kind::Alias && made.contains(&*item.name));
        made.extend(aliases.flat_map(Item::words).collect::<Vec<_>>());
        if constant.is_disjoint(&made) {
            return constant;
        }
        constant.retain(|name| !made.contains(name));
    }
}

fn has(words: &[String], word: &str) -> bool {
    words.iter().any(|other| other == word)
}

fn is_large(item: &Item) -> bool {
    let words: Vec<_> = item.words().collect();
    let is_long =
        |length: &str| length.replace('_', "").parse().is_ok_and(|length: usize| length >= LARGE_ARRAY);
    words.iter().any(|word| COLLECTIONS.contains(word))
        || words.windows(3).any(|three| matches!(three, [";", length, "]"] if is_long(length)))
        || words.windows(3).any(|three| matches!(three, ["[", _, "]"]))
}

fn changes_self(function: &Item) -> bool {
    function.parameters.windows(2).any(|pair| pair == ["mut", "self"])
}

/// Whether an unknown can reach the function: as an argument, in its receiver, in a public field that the caller has
/// set, or through a `&mut` that it returns.
fn has_floats(function: &Item, items: &[Item], floats: &FloatAnalysis<'_>) -> bool {
    let owner = function.block.map(|block| &items[block]).filter(|_| has(&function.parameters, "self"));
    let has_public_float = |owner: &Item| {
        let mut types = items.iter().filter(|item| item.kind == Kind::Type && item.name == owner.name);
        types.any(|item| {
            item.body.windows(4).any(|four| four[0] == "pub" && floats.may_hold_floats(&four[3..]))
        })
    };
    floats.may_hold_floats(&function.parameters)
        || has(&function.output, "mut")
        || owner.is_some_and(|owner| {
            floats.may_hold_floats(&owner.head) || changes_self(function) && has_public_float(owner)
        })
}

/// The names that follow a `&` among the parameters.
fn borrowed_types(function: &Item) -> impl Iterator<Item = &str> {
    function.parameters.windows(2).filter(|pair| pair[0] == "&").map(|pair| &*pair[1])
}

/// The names of the types that a function returns, builds or may change.
fn made_by<'a>(function: &'a Item, items: &'a [Item]) -> impl Iterator<Item = &'a str> {
    let owner = function.block.map(|block| items[block].name.as_str());
    let mutable =
        function.parameters.split(|word| word == ",").filter(|parameter| has(parameter, "mut")).flatten();
    let built =
        function.body.windows(2).filter(|pair| ["{", "(", ":"].contains(&&*pair[1])).map(|pair| &pair[0]);
    let named = function.output.iter().chain(mutable).chain(built);
    named
        .map(move |word| owner.filter(|_| word == "Self").unwrap_or(word))
        .chain(owner.filter(|_| changes_self(function)))
}
