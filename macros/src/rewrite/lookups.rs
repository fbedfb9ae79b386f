//! Lets generated code find out at compile time whether a name has a twin, which the macro itself cannot see.
//!
//! A marked item exports a *lookup macro* under its own name. A caller imports that name over a default:
//!
//! ```text
//! use __sj::no_twin as Lookup;          // in an outer block
//! { use area as Lookup;                 // shadows it only if `area` is also a macro
//!   Lookup!([question] [if function] [if twinned type] [if generic type] [if plain]) }
//! ```
//!
//! The macro answers the question if it knows it, and otherwise expands to the arm for its kind of item.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::{Ident, Path};

use crate::known;
use crate::syntax::{importable, lint_exempt, prefixed};

/// The fallback items, by name: blanket traits for methods that a type may lack, and placeholders for imports.
pub type Fallbacks = Rc<RefCell<BTreeMap<String, TokenStream>>>;

/// The imports, defaults and fallbacks that the lookups in one piece of generated code need.
#[derive(Default)]
pub struct Lookups {
    /// Whether the generated code has no place for imports. A generic type is then assumed to have a twin if its
    /// arguments hold no float.
    pub(super) standalone: bool,
    count: usize,
    defaults: TokenStream,
    imports: TokenStream,
    /// Imports that go in a block around the body. rustc cannot resolve a statement macro by an import beside it.
    pub(super) macro_imports: TokenStream,
    pub(super) fallbacks: Fallbacks,
    /// Whether an enclosing function declares the fallbacks. Declaring them again would make their methods ambiguous.
    is_nested: bool,
}

/// What to use for each kind of item that a name may turn out to be.
pub struct LookupArms {
    pub function: TokenStream,
    pub twinned: TokenStream,
    pub generic: TokenStream,
    pub plain: TokenStream,
}

/// The name of the macro that is defined beside a twin type. It is in scope exactly where that type is.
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

    /// Imports the lookup macro of `path`, and returns its alias.
    pub fn of(&mut self, path: &Path) -> Ident {
        let path = importable(path);
        let module = path.get_ident().filter(|name| known::BUILT_IN_MACROS.has(name)).map(|_| quote!(self::));
        self.import(quote!(#module #path), quote!(no_twin))
    }

    /// Declares a constant `name`, so that importing the name cannot fail. A constant hides no macro or trait.
    fn placeholder(&mut self, name: &Ident) -> Path {
        let path = importable(&name.clone().into());
        self.fallback(name, |_| quote!(const #path: () = ();));
        path
    }

    /// A lookup macro that takes the second arm if the twin of the type `path` can be named here, and else the last.
    pub fn of_definition(&mut self, path: &Path) -> Ident {
        let mut module = importable(path);
        let name = lint_exempt(&definition_name(&module.segments.pop().expect("a path has a segment").ident));
        let Some(first) = module.segments.first() else {
            let name = self.placeholder(&name);
            return self.import(quote!(#name), quote!(no_twin));
        };
        // A glob import does not fail if the name is missing. It goes in a module of its own, where it hides none of
        // the user's names.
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

    /// The twin of the macro `name`, or a default. Both take the plain call in brackets, and then the twin's arguments.
    pub fn of_macro(&mut self, name: &Ident) -> Ident {
        let others = self.take_imports();
        let alias = self.of_member_macro(name);
        self.macro_imports.extend(std::mem::replace(&mut self.imports, others));
        alias
    }

    /// Like [`Self::of_macro`], for a macro call among the members of an `impl`.
    pub fn of_member_macro(&mut self, name: &Ident) -> Ident {
        let twin = self.placeholder(&macro_twin_name(name));
        self.import(quote!(#twin), quote!(no_macro_twin))
    }

    /// A name for the trait `name` if that is in scope, and else for one that every type has.
    pub fn of_trait(&mut self, name: &Ident) -> Ident {
        let (name, alias) = (self.placeholder(name), format_ident!("__SjLookup{}", self.count));
        self.count += 1;
        self.imports.extend(quote!(use #name as #alias;));
        self.defaults.extend(quote!(pub trait #alias {} impl<T: ?::core::marker::Sized> #alias for T {}));
        alias
    }

    /// A call of the lookup macro of `path`. It expands to its answer to `question`, or else to an arm followed by
    /// `rest`.
    pub fn choose(
        &mut self,
        path: &Path,
        question: TokenStream,
        choice: LookupArms,
        rest: TokenStream,
    ) -> TokenStream {
        let (mut lookup, LookupArms { function, twinned, generic, plain }) = (self.of(path), choice);
        // An error about what is chosen points at this call.
        lookup.set_span(lookup.span().located_at(path.segments[0].ident.span()));
        quote_spanned!(lookup.span()=> #lookup!([#question] [#function] [#twinned] [#generic] [#plain] #rest))
    }

    /// Declares a trait that gives every type the method `name`. A type's own method of that name wins.
    pub fn fallback(&mut self, name: &Ident, declare: impl FnOnce(Ident) -> TokenStream) {
        let declare = || declare(format_ident!("{}_fallback", name, span = proc_macro2::Span::call_site()));
        self.fallbacks.borrow_mut().entry(name.to_string()).or_insert_with(declare);
    }

    /// The defaults and fallbacks. They go in a block around all the imports.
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
