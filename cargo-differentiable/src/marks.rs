//! The state of each item's mark during the search, and the attributes that follow from those states.

use std::collections::HashMap;

use crate::definitions::definitions;
use crate::item::{Annotation, Id, Item, Kind};
use crate::select::Choice;
use crate::sources::{Insertion, Sources};

#[derive(Clone, PartialEq)]
pub enum State {
    /// Not selected.
    Off,
    /// On, and not yet part of a build that succeeded.
    Untried,
    /// On, and part of a build that succeeded.
    Passed,
    /// On for good, as an earlier pass of the search ended with it.
    Committed,
    /// Off for now, to find the cause of an error.
    Suspended,
    /// Off, with the reason.
    Refused(String),
}

pub struct Marks<'a> {
    pub sources: &'a Sources,
    pub states: Vec<State>,
    choices: &'a [Choice],
    /// For an `impl` of a type from another module, that type and its path.
    pub definitions: HashMap<Id, (Id, String)>,
}

impl<'a> Marks<'a> {
    pub fn new(sources: &'a Sources, choices: &'a [Choice]) -> Self {
        let state = |choice: &Choice| if *choice == Choice::Mark { State::Untried } else { State::Off };
        Self {
            sources,
            states: choices.iter().map(state).collect(),
            choices,
            definitions: definitions(sources),
        }
    }

    pub fn items(&self) -> &'a [Item] {
        &self.sources.items
    }

    /// Whether the item gets a twin from these marks. An inherent `impl` whose methods are all refused gets none.
    pub fn is_on(&self, id: Id) -> bool {
        let is_refused = |id: Id| matches!(self.states[id], State::Refused(_));
        matches!(self.states[id], State::Untried | State::Passed | State::Committed)
            && match self.items()[id].block {
                Some(block) => self.is_on(block),
                None if self.items()[id].kind != Kind::Impl || self.items()[id].of_trait.is_some() => true,
                None => self.methods(id).next().is_none() || !self.methods(id).all(is_refused),
            }
    }

    pub fn on(&self) -> impl Iterator<Item = Id> {
        (0..self.states.len()).filter(|&id| self.is_on(id))
    }

    /// Refuses each provided method that an unmarked `impl` overrides. Its twin would run the trait's body there.
    pub fn refuse_overridden(&mut self) {
        let items = self.items();
        let is_unmarked = |block: &Id| {
            items[*block].annotation != Annotation::Differentiable
                && matches!(self.states[*block], State::Off | State::Refused(_))
        };
        let overridden: Vec<_> =
            self.on().filter_map(|id| Some((id, items[id].overriders(items).find(is_unmarked)?))).collect();
        for (id, block) in overridden {
            self.states[id] =
                State::Refused(format!("`{}` overrides it, and has no mark", items[block].title(items)));
        }
    }

    fn methods(&self, block: Id) -> impl Iterator<Item = Id> {
        (block + 1..self.states.len()).take_while(move |&id| self.items()[id].block == Some(block))
    }

    fn options(&self, id: Id) -> String {
        let is_marked = |ty: Id| self.is_on(ty) || self.items()[ty].annotation == Annotation::Differentiable;
        self.definitions
            .get(&id)
            .filter(|(ty, _)| is_marked(*ty))
            .map(|(_, path)| format!("(definition = {path})"))
            .unwrap_or_default()
    }

    /// The attributes to insert. `library` is the crate's name for sparse-jacobian.
    pub fn insertions(&self, library: &str) -> Vec<Insertion> {
        let attribute = |id: Id, item: &Item| match item.block {
            Some(block) if self.is_on(block) && !self.is_on(id) && self.choices[id] != Choice::Leave => {
                Some("#[differentiable(skip)]".to_owned())
            }
            _ => (item.kind != Kind::Method && self.is_on(id))
                .then(|| format!("#[{library}::differentiable{}]", self.options(id))),
        };
        let items = self.items().iter().enumerate();
        items.filter_map(|(id, item)| Some(Insertion { item: id, attribute: attribute(id, item)? })).collect()
    }
}
