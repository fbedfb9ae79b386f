//! Finds out through rustc which names have a twin.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Ident, Path, PathArguments};

use crate::known;

/// Asks rustc which items have twins.
///
/// An item with a twin exports a macro under its own name. Importing that name under an alias
/// shadows a default macro of that alias, which is declared in an outer block.
#[derive(Default)]
pub struct Lookups {
    /// Whether there is no place for imports. A generic type then has a twin if its arguments hold no float.
    pub(super) standalone: bool,
    aliases: Vec<Ident>,
    imports: TokenStream,
    /// By name, the traits that stand in for a twin's methods where a type has none.
    fallbacks: BTreeMap<String, TokenStream>,
}

/// What to use for each kind of item that a name may turn out to be.
pub struct Choice {
    pub function: TokenStream,
    pub twinned: TokenStream,
    pub generic: TokenStream,
    pub plain: TokenStream,
}

impl Lookups {
    pub fn standalone() -> Self {
        Self { standalone: true, ..Self::default() }
    }

    /// The macro that picks by what `path` names.
    pub fn of(&mut self, path: &Path) -> Ident {
        let mut path = path.clone();
        path.segments.iter_mut().for_each(|segment| segment.arguments = PathArguments::None);
        let alias = format_ident!("__SjLookup{}", self.aliases.len());
        let module = path.get_ident().filter(|name| known::BUILT_IN_MACROS.has(name)).map(|_| quote!(self::));
        self.imports.extend(quote!(use #module #path as #alias;));
        self.aliases.push(alias.clone());
        alias
    }

    /// `choice`, followed by `rest`.
    pub fn choose(&mut self, path: &Path, choice: Choice, rest: TokenStream) -> TokenStream {
        let (lookup, Choice { function, twinned, generic, plain }) = (self.of(path), choice);
        quote!(#lookup!([] [#function] [#twinned] [#generic] [#plain] #rest))
    }

    /// Declares a trait that gives every type the method `name`. A type's own method of that name wins.
    pub fn fallback(&mut self, name: &Ident, declare: impl FnOnce(Ident) -> TokenStream) {
        self.fallbacks.entry(name.to_string()).or_insert_with(|| declare(format_ident!("{name}_fallback")));
    }

    /// For a block around all the imports.
    pub fn defaults(&self) -> TokenStream {
        let (aliases, fallbacks) = (&self.aliases, self.fallbacks.values());
        quote!(#(use __sj::no_twin as #aliases;)* #(#fallbacks)*)
    }

    pub fn take_imports(&mut self) -> TokenStream {
        std::mem::take(&mut self.imports)
    }

    pub(super) fn restore_imports(&mut self, imports: TokenStream) {
        self.imports = imports;
    }
}
