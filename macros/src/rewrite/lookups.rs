//! Finds out through rustc which names have a twin.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::{Ident, Path};

use crate::known;
use crate::syntax::{importable, prefixed, quiet};

/// By name, the items that stand in where a type has no twin's method, or a name no macro.
pub type Fallbacks = Rc<RefCell<BTreeMap<String, TokenStream>>>;

/// Asks rustc which items have twins.
///
/// An item with a twin exports a macro under its own name. Importing that name under an alias
/// shadows a default macro of that alias, which is declared in an outer block.
#[derive(Default)]
pub struct Lookups {
    /// Whether there is no place for imports. A generic type then has a twin if its arguments hold no float.
    pub(super) standalone: bool,
    count: usize,
    defaults: TokenStream,
    imports: TokenStream,
    /// For a block around the body. rustc cannot resolve a macro in a statement by an import beside it.
    pub(super) macro_imports: TokenStream,
    pub(super) fallbacks: Fallbacks,
    /// Whether an enclosing function declares those. Two traits of one method would be ambiguous.
    is_nested: bool,
}

/// What to use for each kind of item that a name may turn out to be.
pub struct Choice {
    pub function: TokenStream,
    pub twinned: TokenStream,
    pub generic: TokenStream,
    pub plain: TokenStream,
}

/// The name of the macro that stands beside the twin of a type, and is imported only together with that.
pub fn definition_name(name: &Ident) -> Ident {
    prefixed("__sj_defined_", name)
}

/// The name of a macro's twin.
pub fn macro_twin_name(name: &Ident) -> Ident {
    prefixed("__sj_macro_", name)
}

impl Lookups {
    pub fn standalone() -> Self {
        Self { standalone: true, ..Self::default() }
    }

    /// For code within a function that has these `fallbacks`.
    pub(super) fn within(fallbacks: Fallbacks) -> Self {
        Self { fallbacks, is_nested: true, ..Self::default() }
    }

    fn import(&mut self, path: TokenStream, default: TokenStream) -> Ident {
        let alias = format_ident!("__SjLookup{}", self.count);
        self.count += 1;
        self.imports.extend(quote!(use #path as #alias;));
        self.defaults.extend(quote!(use __sj::#default as #alias;));
        alias
    }

    /// The macro that picks by what `path` names.
    pub fn of(&mut self, path: &Path) -> Ident {
        let path = importable(path);
        let module = path.get_ident().filter(|name| known::BUILT_IN_MACROS.has(name)).map(|_| quote!(self::));
        self.import(quote!(#module #path), quote!(no_twin))
    }

    /// Makes `name` importable if nothing has it. A constant is in no other item's way.
    fn stand_in(&mut self, name: &Ident) -> Path {
        let path = importable(&name.clone().into());
        self.fallback(name, |_| quote!(const #path: () = ();));
        path
    }

    /// The macro that picks the second alternative if the twin of the type `path` can be named, and else the last.
    pub fn of_definition(&mut self, path: &Path) -> Ident {
        let mut module = importable(path);
        let name = quiet(&definition_name(&module.segments.pop().expect("a path has a segment").ident));
        let Some(first) = module.segments.first() else {
            let name = self.stand_in(&name);
            return self.import(quote!(#name), quote!(no_twin));
        };
        // A glob import takes a name if it is there. In a module of its own, it hides none of the user's.
        let up = match first.ident.to_string().as_str() {
            "super" => quote!(pub use super::#module *;),
            "self" => {
                let rest = module.segments.iter().skip(1);
                quote!(pub use super::#(#rest::)* *;)
            }
            "crate" | "$crate" => quote!(pub use #module *;),
            _ => quote!(use super::*; pub use #module *;),
        };
        let probe = format_ident!("__sj_probe{}", self.count);
        self.defaults.extend(quote!(mod #probe { #up pub const #name: () = (); }));
        self.import(quote!(#probe::#name), quote!(no_twin))
    }

    /// The macro that takes a plain call of the macro `name` in brackets, and then the arguments for its twin.
    pub fn of_macro(&mut self, name: &Ident) -> Ident {
        let others = self.take_imports();
        let alias = self.of_member_macro(name);
        self.macro_imports.extend(std::mem::replace(&mut self.imports, others));
        alias
    }

    /// The same for a call in an `impl`.
    pub fn of_member_macro(&mut self, name: &Ident) -> Ident {
        let twin = self.stand_in(&macro_twin_name(name));
        self.import(quote!(#twin), quote!(no_macro_twin))
    }

    /// A name for the trait `name` if that is in scope, and else for one that every type has.
    pub fn of_trait(&mut self, name: &Ident) -> Ident {
        let (name, alias) = (self.stand_in(name), format_ident!("__SjLookup{}", self.count));
        self.count += 1;
        self.imports.extend(quote!(use #name as #alias;));
        self.defaults.extend(quote!(pub trait #alias {} impl<T: ?::core::marker::Sized> #alias for T {}));
        alias
    }

    /// `choice`, followed by `rest`, unless the item answers the `question` itself.
    pub fn choose(
        &mut self,
        path: &Path,
        question: TokenStream,
        choice: Choice,
        rest: TokenStream,
    ) -> TokenStream {
        let (mut lookup, Choice { function, twinned, generic, plain }) = (self.of(path), choice);
        // An error about what is chosen points at this call.
        lookup.set_span(lookup.span().located_at(path.segments[0].ident.span()));
        quote_spanned!(lookup.span()=> #lookup!([#question] [#function] [#twinned] [#generic] [#plain] #rest))
    }

    /// Declares a trait that gives every type the method `name`. A type's own method of that name wins.
    pub fn fallback(&mut self, name: &Ident, declare: impl FnOnce(Ident) -> TokenStream) {
        let declare = || declare(format_ident!("{}_fallback", name, span = proc_macro2::Span::call_site()));
        self.fallbacks.borrow_mut().entry(name.to_string()).or_insert_with(declare);
    }

    /// For a block around all the imports.
    pub fn defaults(&self) -> TokenStream {
        let (defaults, fallbacks) = (&self.defaults, self.fallbacks.borrow());
        let fallbacks = fallbacks.values().filter(|_| !self.is_nested);
        quote!(#defaults #(#fallbacks)*)
    }

    pub fn take_imports(&mut self) -> TokenStream {
        std::mem::take(&mut self.imports)
    }

    pub(super) fn restore_imports(&mut self, imports: TokenStream) {
        self.imports = imports;
    }
}
