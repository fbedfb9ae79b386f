//! Implements a marked trait for a twin type, so that generic code and provided methods accept such values.
//!
//! ```text
//! impl Law for P { .. }   =>   impl<M> Law for __sj_P<M> { /* the plain methods, and the hidden ones */ }
//! ```
//!
//! Both kinds forward to the method's twin. A plain method returns plain numbers, so it fails the evaluation if its
//! result is not constant.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::visit_mut::VisitMut;
use syn::{
    GenericArgument, ImplItem, ImplItemFn, ImplItemType, PathArguments, ReturnType, TraitItem, Type,
    TypeParamBound,
};

use super::ImplBlock;
use super::twin_type::TwinMethod;
use crate::emit::common::scope::cfg_attributes;
use crate::emit::common::signature::{
    argument_types, argument_types_mut, can_take_active, generic_names, is_generic, rename_parameters,
    result_type, unsafe_if_needed, with_mode,
};
use crate::emit::traits::hidden_methods::{HiddenMethodWriter, cast, converted, refusal};
use crate::emit::traits::interface::TraitInterface;
use crate::known;
use crate::normalize::SubstituteSelf;
use crate::rewrite::{Lookups, TypeMapper};
use crate::syntax::{
    CORE, borrows, has_arguments, has_word, idents, is_float_type, last_name, replace_word, where_predicates,
};

impl ImplBlock<'_> {
    /// The impl for `twin`. `methods` must be in the local trait. `None` if the trait cannot be implemented, as when a
    /// required method returns `impl Trait`.
    pub fn trait_for_twin(
        &self,
        interface: &TraitInterface,
        twin: &TokenStream,
        methods: &[TwinMethod],
        lookups: &mut Lookups,
    ) -> Option<TokenStream> {
        let is_opaque = |method: &syn::TraitItemFn| {
            has_word(&method.sig.output, "impl") || method.sig.asyncness.is_some()
        };
        if interface.methods().any(|method| method.default.is_none() && is_opaque(method)) {
            return None;
        }
        let (mut bounds, mut members) =
            (self.supertraits(interface, &quote!(Self), lookups), TokenStream::new());
        for member in &self.item.items {
            members.extend(match member {
                ImplItem::Fn(method) if let Some(declared) = interface.method(&method.sig.ident) => {
                    let has_twin = methods.iter().any(|twin| twin.plain.ident == method.sig.ident);
                    let own = has_twin.then(|| self.local_trait_method(&method.sig.ident, lookups));
                    let plain = (!is_opaque(declared))
                        .then(|| self.plain_method(interface, &declared.sig, method, own.as_ref()));
                    let (cfg, both) = (
                        cfg_attributes(&method.attrs),
                        plain.into_iter().chain(self.hidden_method(interface, method, own.as_ref())),
                    );
                    quote!(#(#cfg #both)*)
                }
                ImplItem::Type(member) => {
                    own_mode(self.associated_type(interface, member, &mut bounds, lookups))
                }
                ImplItem::Const(constant) => own_mode(self.associated_constant(Some(interface), constant)),
                _ => return None,
            });
        }
        let (generics, path, flags) = (
            with_mode(&self.generics(lookups)),
            self.trait_path(),
            ["is_marked", "is_twin"].map(|flag| interface.member(flag)),
        );
        let predicates = where_predicates(&generics);
        let (safety, (generics, _, _)) = (self.item.unsafety, generics.split_for_impl());
        safety.is_none().then_some(())?;
        let shadow_check = self.shadow_check(interface, true);
        let head = own_mode(quote!(impl #generics #path for #twin where #(#predicates,)* #bounds));
        Some(quote!(#head { #members #shadow_check #(#[inline(always)] fn #flags() -> bool { true })* }))
    }

    /// Where predicates that require the trait's supertraits and `Self` bounds of `owner`.
    pub fn supertraits(
        &self,
        interface: &TraitInterface,
        owner: &TokenStream,
        lookups: &mut Lookups,
    ) -> TokenStream {
        let mut bounds = required(&interface.item.supertraits, owner, lookups);
        for predicate in where_predicates(&interface.item.generics) {
            if let syn::WherePredicate::Type(predicate) = predicate
                && has_word(&predicate.bounded_ty, "Self")
            {
                let syn::PredicateType { lifetimes, bounded_ty, .. } = predicate;
                bounds.extend(required(&predicate.bounds, &quote!(#lifetimes #bounded_ty), lookups));
            }
        }
        bounds
    }

    /// An associated constant for the twin type. Without an `interface`, only the type in the `impl` shows whether it
    /// is `Self`.
    pub fn associated_constant(
        &self,
        interface: Option<&TraitInterface>,
        constant: &syn::ImplItemConst,
    ) -> TokenStream {
        let (cfg, name, owner, path) =
            (cfg_attributes(&constant.attrs), &constant.ident, &self.item.self_ty, self.trait_path());
        let declared =
            interface.into_iter().flat_map(|interface| &interface.item.items).find_map(
                |member| match member {
                    TraitItem::Const(declared) if declared.ident == *name => Some(&declared.ty),
                    _ => None,
                },
            );
        let (ty, plain) = (&constant.ty, quote!(<#owner as #path>::#name));
        match declared.unwrap_or(ty) {
            declared if !has_word(declared, "Self") => quote!(#cfg const #name: #ty = #plain;),
            Type::Path(declared) if declared.path.is_ident("Self") && is_float_type(owner) => {
                quote!(#cfg const #name: Self = __sj::Active::constant(#plain);)
            }
            declared => {
                let message = format!(
                    "`{name}` has no twin, as a constant cannot hold differentiated values; make it a function"
                );
                quote_spanned!(name.span()=> #cfg const #name: #declared = #CORE::panic!(#message);)
            }
        }
    }

    fn associated_type(
        &self,
        interface: &TraitInterface,
        member: &ImplItemType,
        bounds: &mut TokenStream,
        lookups: &mut Lookups,
    ) -> TokenStream {
        let declared = interface.item.items.iter().find_map(|item| match item {
            TraitItem::Type(declared) if declared.ident == member.ident => Some(&declared.bounds),
            _ => None,
        });
        let mut ty = member.ty.clone();
        self.context.self_type.iter().for_each(|path| SubstituteSelf(path).visit_type_mut(&mut ty));
        // A bound may spell out a float, as `Law<Output = f64>` and `Iterator<Item = Point>` do.
        let has_arguments = declared
            .into_iter()
            .flatten()
            .any(|bound| matches!(bound, TypeParamBound::Trait(bound) if has_arguments(&bound.path)));
        if !is_float_type(&ty) && !has_arguments && member.generics.params.is_empty() {
            ty = TypeMapper::new(self.context, lookups).twin(&ty);
            bounds.extend(declared.map(|declared| required(declared, &quote!(for<'__sj_any> #ty), lookups)));
        }
        ImplItemType { ty, ..member.clone() }.to_token_stream()
    }

    /// The trait's plain method for the twin type. `own` is the path of its twin, if it has one.
    fn plain_method(
        &self,
        interface: &TraitInterface,
        declared: &syn::Signature,
        method: &ImplItemFn,
        own: Option<&TokenStream>,
    ) -> TokenStream {
        let mut signature = method.sig.clone();
        let arguments = rename_parameters(&mut signature);
        let typed = argument_types_mut(&mut signature);
        typed
            .zip(argument_types(declared))
            .for_each(|(ty, declared)| self.adjust_to_declared(interface, ty, declared));
        if let (ReturnType::Type(_, ty), ReturnType::Type(_, declared)) =
            (&mut signature.output, &declared.output)
        {
            self.adjust_to_declared(interface, ty, declared);
        }
        let (name, owner, path) = (&signature.ident, &self.item.self_ty, self.trait_path());
        let lifted = |value: TokenStream| {
            cast(&signature, quote!(__sj::value::<__SjM, _>(#value).keep().raise()), quote!(_))
        };
        let is_open = interface.is_open(&declared.output);
        let body = match own {
            _ if is_generic(&signature) => refusal(&signature),
            Some(own) => {
                let receiver = signature
                    .receiver()
                    .map(|receiver| cast(&signature, receiver.self_token, quote!(_)))
                    .into_iter();
                let arguments = receiver.chain(arguments.iter().map(|name| lifted(quote!(#name))));
                let (call, mut before) =
                    (unsafe_if_needed(&signature, quote!(#own(#(#arguments),*))), TokenStream::new());
                let result = match result_type(&signature) {
                    plain if is_open || borrows(&plain) => cast(&signature, call, quote!(_)),
                    plain => converted(&signature, call, &plain, &mut before),
                };
                quote!(#before let __sj_result = #result; __sj_result)
            }
            None if !can_take_active(&signature) => {
                let call = unsafe_if_needed(&signature, quote!(<#owner as #path>::#name(#(#arguments),*)));
                if is_open { lifted(call) } else { call }
            }
            None => refusal(&signature),
        };
        // If an inherent method with no twin shadows this one, the plain call went there, so this call must fail.
        let is_shadowed = self.has_inherent(&signature.ident).into_iter();
        let refusal = refusal(&signature);
        own_mode(quote!(#[inline(always)] #signature { #(if (#is_shadowed) { return #refusal; })* #body }))
    }

    /// Adjusts `ty`, as written in the plain `impl`, to what the trait's `declared` type means for the twin type.
    fn adjust_to_declared(&self, interface: &TraitInterface, ty: &mut Type, declared: &Type) {
        fn parts(ty: &mut Type) -> Vec<&mut Type> {
            match ty {
                Type::Reference(syn::TypeReference { elem, .. })
                | Type::Slice(syn::TypeSlice { elem, .. })
                | Type::Array(syn::TypeArray { elem, .. }) => vec![elem],
                Type::Tuple(tuple) => tuple.elems.iter_mut().collect(),
                Type::Path(path) => {
                    let Some(PathArguments::AngleBracketed(given)) =
                        path.path.segments.last_mut().map(|last| &mut last.arguments)
                    else {
                        return Vec::new();
                    };
                    given
                        .args
                        .iter_mut()
                        .filter_map(
                            |argument| if let GenericArgument::Type(ty) = argument { Some(ty) } else { None },
                        )
                        .collect()
                }
                _ => Vec::new(),
            }
        }

        if !interface.is_open(declared) {
            return self.context.self_type.iter().for_each(|path| SubstituteSelf(path).visit_type_mut(ty));
        }
        let mut declared = declared.clone();
        if !interface.is_leaf(&declared) && std::mem::discriminant(ty) == std::mem::discriminant(&declared) {
            let (own, declared) = (parts(ty), parts(&mut declared));
            if own.len() == declared.len() && !own.is_empty() {
                return own
                    .into_iter()
                    .zip(declared)
                    .for_each(|(own, declared)| self.adjust_to_declared(interface, own, declared));
            }
        }
        let given = match self.trait_path().segments.last().map(|last| &last.arguments) {
            Some(PathArguments::AngleBracketed(given)) => given
                .args
                .iter()
                .filter(|argument| !matches!(argument, GenericArgument::Lifetime(_)))
                .collect(),
            _ => Vec::new(),
        };
        let mut tokens = declared.to_token_stream();
        for (index, name) in generic_names(&interface.item.generics).into_iter().enumerate() {
            let default = interface
                .item
                .generics
                .type_params()
                .find(|parameter| parameter.ident == *name)
                .and_then(|parameter| parameter.default.as_ref());
            let argument = given.get(index).map_or_else(
                || default.map(|(_, default)| default).to_token_stream(),
                ToTokens::to_token_stream,
            );
            tokens = replace_word(tokens, &name.to_string(), &argument);
        }
        *ty = Type::Verbatim(tokens);
    }

    fn hidden_method(
        &self,
        interface: &TraitInterface,
        method: &ImplItemFn,
        own: Option<&TokenStream>,
    ) -> Option<TokenStream> {
        let (plain, hidden) = (&method.sig, interface.hidden(&method.sig.ident)?);
        let writer = HiddenMethodWriter::new(&hidden, plain, self.context);
        let declared = &interface.method(&plain.ident)?.sig;
        // An open type in a bound would have the impl's mode and not the hidden method's, so such a method fails.
        let open_bound =
            argument_types(declared).zip(&hidden.open).any(|(ty, is_open)| !is_open && interface.is_open(ty))
                || interface.is_open(&declared.generics.params)
                || idents(&declared.generics.where_clause).any(|word| word.to_string().starts_with("Fn"))
                    && interface.is_open(&declared.generics.where_clause);
        let body = own.filter(|_| !open_bound).map_or_else(
            || refusal(plain),
            |own| {
                let arguments = writer.arguments.iter().zip(&hidden.open).map(|(name, &is_open)| {
                    if is_open { writer.cast(name, quote!(_)) } else { name.to_token_stream() }
                });
                let (receiver, given) = (
                    writer.receiver().map(|receiver| writer.cast(receiver, quote!(_))),
                    generic_names(&plain.generics),
                );
                let call =
                    unsafe_if_needed(plain, quote!(#own::<#(#given),*>(#(#receiver,)* #(#arguments),*)));
                if hidden.open_result { writer.cast(call, quote!(_)) } else { call }
            },
        );
        Some(writer.method(body, false))
    }
}

/// Renames the impl's mode parameter, as the hidden methods declare their own `__SjM`.
fn own_mode(tokens: TokenStream) -> TokenStream {
    replace_word(tokens, "__SjM", &quote!(__SjOwnMode))
}

/// `owner: bound,` for each of the trait's `bounds` that can be named here.
fn required(
    bounds: &Punctuated<TypeParamBound, syn::Token![+]>,
    owner: &TokenStream,
    lookups: &mut Lookups,
) -> TokenStream {
    let named = |bound: &TypeParamBound| {
        let TypeParamBound::Trait(bound) = bound else { return None };
        let last = bound.path.segments.last().filter(|last| last.ident != "Sized")?;
        let is_bare = last.arguments.is_none() && !known::STANDARD_CRATES.has(&bound.path.segments[0].ident);
        Some(match last_name(&bound.path).as_str() {
            "Debug" | "Display" if is_bare => quote!(#owner: ::core::fmt::#last,),
            name if bound.path.segments.len() == 1 && known::OPERATOR_TRAITS.has(name) => {
                quote!(#owner: ::core::ops::#last,)
            }
            _ if is_bare => {
                let name = lookups.of_trait(&last.ident);
                quote!(#owner: #name,)
            }
            _ => quote!(#owner: #bound,),
        })
    };
    bounds.iter().filter_map(named).collect()
}
