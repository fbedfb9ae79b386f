//! The interface of a marked trait: its signatures, and which methods have hidden twins.
//!
//! The expansion of an `impl` cannot see the trait's definition. So the trait's lookup macro stores the interface as
//! tokens, and passes it to each marked `impl`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::visit::{self, Visit};
use syn::{Ident, ItemTrait, Signature, TraitItem, TraitItemFn, Type, parse_quote};

use crate::emit::arrays;
use crate::emit::common::scope::cfg_attributes;
use crate::emit::common::signature::{argument_types, can_take_active, result_type};
use crate::emit::common::views::has_constant_twin;
use crate::known;
use crate::syntax::{borrows, has_word, idents, is_discrete_type, last_name, prefixed};

/// A trait without its bodies and its docs.
pub struct TraitInterface {
    pub key: u64,
    pub item: ItemTrait,
}

/// The hidden twin of a trait's method. A type is *open* if each impl chooses it: `Self`, an associated type or a
/// parameter of the trait. Its values may be plain or twin, so the hidden method is generic over each argument and
/// result that mentions one.
pub struct HiddenMethod {
    pub name: Ident,
    /// For each argument but `self`, whether its type is open.
    pub open: Vec<bool>,
    pub open_result: bool,
    /// Whether a constant receiver can be handed active values.
    pub for_constants: bool,
}

impl HiddenMethod {
    pub fn is_open(&self) -> bool {
        self.open_result || self.open.contains(&true)
    }
}

impl TraitInterface {
    /// The interface of `item`. `skipped` are the methods that get no twin.
    pub fn of(key: u64, item: &ItemTrait, skipped: &[Ident]) -> Self {
        let mut item = ItemTrait { attrs: Vec::new(), vis: syn::Visibility::Inherited, ..item.clone() };
        item.items.retain_mut(|member| match member {
            TraitItem::Fn(method) => {
                let is_conditional = !cfg_attributes(&method.attrs).is_empty();
                method.attrs =
                    skipped.contains(&method.sig.ident).then(|| parse_quote!(#[skip])).into_iter().collect();
                method.attrs.extend(is_conditional.then(|| parse_quote!(#[conditional])));
                method.default.iter_mut().for_each(|body| body.stmts.clear());
                true
            }
            TraitItem::Type(member) => {
                member.attrs.clear();
                true
            }
            TraitItem::Const(member) => {
                (member.attrs, member.default) = (Vec::new(), None);
                true
            }
            _ => false,
        });
        Self { key, item }
    }

    pub fn methods(&self) -> impl Iterator<Item = &TraitItemFn> {
        self.item
            .items
            .iter()
            .filter_map(|member| if let TraitItem::Fn(method) = member { Some(method) } else { None })
    }

    pub fn method(&self, name: &Ident) -> Option<&TraitItemFn> {
        self.methods().find(|method| method.sig.ident == *name)
    }

    /// A name for `method` that no other trait's has.
    pub fn qualified(&self, method: &Ident) -> String {
        format!("{}::{method}", self.key)
    }

    /// The name of a generated member or type, of which each trait has one.
    pub fn member(&self, what: &str) -> Ident {
        let mut name = prefixed(&format!("__sj_{what}_"), &self.item.ident);
        name.set_span(proc_macro2::Span::call_site());
        name
    }

    fn is_open_word(&self, word: &Ident) -> bool {
        word == "Self" || self.item.generics.type_params().any(|parameter| parameter.ident == *word)
    }

    pub fn is_open(&self, ty: &impl ToTokens) -> bool {
        idents(ty).any(|word| self.is_open_word(&word))
    }

    /// Whether `ty` is itself an open type, and does not merely contain one.
    pub fn is_leaf(&self, ty: &Type) -> bool {
        matches!(ty, Type::Path(ty) if ty.qself.is_some() || self.is_open_word(&ty.path.segments[0].ident))
    }

    pub fn hidden(&self, name: &Ident) -> Option<HiddenMethod> {
        let TraitItemFn { attrs, sig, .. } = self.method(name)?;
        let for_constants = has_constant_twin(sig);
        let has_twin = !sig.receiver().is_some_and(|receiver| matches!(receiver.kind, syn::ReceiverKind::Typed(..)))
            && !attrs.iter().any(|attr| attr.path().is_ident("skip"))
            && can_take_active(sig)
            && !arrays::mentions_arrays(sig)
            && !has_word(&sig.output, "impl")
            // A twin could not return a reference to active values from a constant receiver.
            && (for_constants || !borrows(&sig.output));
        let is_own = |word: Ident| {
            word == "impl" || sig.generics.type_params().any(|parameter| parameter.ident == word)
        };
        let is_open = |ty: &Type| self.is_open(ty) && !idents(ty).any(is_own);
        let (open, open_result) =
            (argument_types(sig).map(is_open).collect::<Vec<_>>(), is_open(&result_type(sig)));
        let name =
            prefixed(if open_result || open.contains(&true) { "__sj_open_" } else { "__sj_twin_" }, name);
        has_twin.then_some(HiddenMethod { name, open, open_result, for_constants })
    }

    /// Whether a `dyn` object can have the twin of this method.
    pub fn is_for_objects(&self, method: &TraitItemFn) -> bool {
        let Signature { ident, generics, inputs, .. } = &method.sig;
        self.hidden(ident).is_some_and(|hidden| hidden.for_constants && !hidden.is_open())
            && method
                .sig
                .receiver()
                .is_some_and(|receiver| matches!(receiver.kind, syn::ReceiverKind::Reference(..)))
            && generics.params.is_empty()
            && generics.where_clause.is_none()
            && !has_word(inputs, "impl")
            && method.attrs.is_empty()
    }

    /// Whether the trait is like an operator: twin types implement it with twin types as its parameters.
    pub fn is_operator(&self) -> bool {
        self.item.generics.type_params().next().is_some()
            && self.methods().all(|method| method.default.is_none())
            && self.is_closed()
    }

    /// Whether it has a function with no receiver that returns `Self`. Such a trait is mostly used as a bound.
    pub fn has_constructor(&self) -> bool {
        self.methods().any(|method| method.sig.receiver().is_none() && has_word(&method.sig.output, "Self"))
    }

    /// Whether only open types can hold floats in its signatures, so that the trait is its own twin.
    pub fn is_closed(&self) -> bool {
        struct ConcreteTypeSearch<'a>(&'a TraitInterface, &'a Signature, bool);

        impl Visit<'_> for ConcreteTypeSearch<'_> {
            fn visit_type(&mut self, ty: &Type) {
                let Type::Path(syn::TypePath { path, .. }) = ty else { return visit::visit_type(self, ty) };
                let is_own = self.1.generics.type_params().any(|parameter| path.is_ident(&parameter.ident));
                if known::CONTAINERS.has(last_name(path)) {
                    visit::visit_type(self, ty);
                } else {
                    self.2 |= !self.0.is_leaf(ty) && !is_own && !is_discrete_type(ty);
                }
            }
        }

        self.methods().all(|method| {
            let mut concrete = ConcreteTypeSearch(self, &method.sig, false);
            concrete.visit_signature(&method.sig);
            !concrete.2
        })
    }
}

impl ToTokens for TraitInterface {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { key, item } = self;
        tokens.extend(quote!(#key #item));
    }
}

impl Parse for TraitInterface {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        Ok(Self { key: input.parse::<syn::LitInt>()?.base10_parse()?, item: input.parse()? })
    }
}
