//! The views through which a call reaches the hidden methods of a trait. `emit/common/views.rs` explains views.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Generics, Ident, Signature, TraitItemFn, Type, Visibility, parse_quote};

use super::hidden_methods::{open_call, typed_signature};
use super::interface::{HiddenMethod, TraitInterface};
use crate::emit::common::generics::{phantom, without_defaults};
use crate::emit::common::scope::with_runtime_path;
use crate::emit::common::signature::{clone_bound, rename_parameters, with_mode};
use crate::emit::common::views::{needs_dispatcher, take_view_as_receiver, view_method};
use crate::keys;
use crate::lints::allow_lints;
use crate::rewrite::Context;
use crate::syntax::{borrows, has_word, prefixed, replace_word};

/// The view types of one trait. A method with open types has three, and each dereferences to the next, so that method
/// lookup tries them in order. `first` is for a twin type that implements the trait as an operator. `mapped` takes the
/// twins of the open types, where they have twins. `typed` takes the open types as they are.
pub struct TraitViews<'a> {
    interface: &'a TraitInterface,
    context: &'a Context,
    /// The trait with its parameters.
    pub path: TokenStream,
    /// The trait's parameters, and `__SjSelf` for the implementing type.
    pub generics: Generics,
    typed: Ident,
    mapped: Ident,
    first: Ident,
}

pub fn rename_self(tokens: impl ToTokens) -> TokenStream {
    replace_word(tokens, "Self", &quote!(__SjSelf))
}

impl<'a> TraitViews<'a> {
    pub fn new(interface: &'a TraitInterface, context: &'a Context) -> Self {
        let (name, (_, arguments, _)) = (&interface.item.ident, interface.item.generics.split_for_impl());
        let mut generics = without_defaults(&interface.item.generics);
        generics.params.push(parse_quote!(__SjSelf: #name #arguments));
        let (typed, mapped) = (interface.member("view"), interface.member("mapped_view"));
        Self {
            interface,
            context,
            path: quote!(#name #arguments),
            generics,
            typed,
            mapped,
            first: interface.member("first_view"),
        }
    }

    /// The generics of an impl for a view.
    pub fn impl_generics(&self) -> Generics {
        let mut generics = with_mode(&self.generics);
        generics.params.insert(0, parse_quote!('__sj_view));
        generics
    }

    /// The types of the views, and their impls.
    pub fn declarations(&self, visibility: &Visibility) -> (TokenStream, TokenStream) {
        let (Self { typed, mapped, first, .. }, allow, object) =
            (self, allow_lints(), self.interface.member("object"));
        let declarations = quote! {
            #[doc(hidden)] #allow #visibility struct #typed<'a, M, T: ?::core::marker::Sized, P>(&'a T, ::core::marker::PhantomData<(M, P)>);
            #[doc(hidden)] #allow #visibility struct #mapped<'a, M, T, P>(#typed<'a, M, T, P>);
            #[doc(hidden)] #allow #visibility struct #first<'a, M, T, P>(#mapped<'a, M, T, P>);
            #[doc(hidden)] #allow #visibility struct #object<P>(::core::marker::PhantomData<P>);
        };
        let impls = quote! {
            impl<M, T, P> __sj::Guarded for #typed<'_, M, T, P> {}
            impl<M, T, P> __sj::Guarded for #first<'_, M, T, P> {}
            impl<M, T, P> ::core::marker::Copy for #mapped<'_, M, T, P> {}
            impl<M, T, P> ::core::clone::Clone for #mapped<'_, M, T, P> { fn clone(&self) -> Self { *self } }
            impl<'a, M, T, P> ::core::ops::Deref for #first<'a, M, T, P> {
                type Target = #mapped<'a, M, T, P>;
                #[inline(always)]
                fn deref(&self) -> &Self::Target { &self.0 }
            }
            impl<M, T, P> ::core::marker::Copy for #typed<'_, M, T, P> {}
            impl<M, T, P> ::core::clone::Clone for #typed<'_, M, T, P> { fn clone(&self) -> Self { *self } }
            impl<'a, M, T, P> ::core::ops::Deref for #mapped<'a, M, T, P> {
                type Target = #typed<'a, M, T, P>;
                #[inline(always)]
                fn deref(&self) -> &Self::Target { &self.0 }
            }
        };
        (declarations, impls)
    }

    /// A `PhantomData` of the trait's parameters, for the type of a view.
    pub fn parameters(&self) -> TokenStream {
        phantom(&self.interface.item.generics)
    }

    /// Whether `plain` can be called through a view, which holds only a shared borrow of the receiver.
    fn has_view(plain: &Signature) -> bool {
        !needs_dispatcher(plain)
    }

    /// The member of the trait that gives the view for a method.
    pub fn finder(&self, hidden: &HiddenMethod, plain: &Signature) -> Option<TokenStream> {
        let (Self { typed, mapped, first, .. }, parameters, allow) = (self, self.parameters(), allow_lints());
        let (find, view) =
            (prefixed("__sj_view_", &plain.ident), quote!(#typed(self, ::core::marker::PhantomData)));
        let (name, view) =
            if hidden.is_open() { (first, quote!(#first(#mapped(#view)))) } else { (typed, view) };
        let (shadow_check, path, key) =
            (self.interface.member("hides"), &self.path, keys::of_name(&plain.ident.to_string()));
        let refusal = crate::emit::traits::hidden_methods::refusal(plain);
        let finder = quote! {
            #[doc(hidden)] #allow #[inline(always)]
            fn #find<__SjM: __sj::Mode>(&self) -> #name<'_, __SjM, Self, #parameters> where Self: ::core::marker::Sized {
                if <Self as #path>::#shadow_check(#key) { #refusal } else { #view }
            }
        };
        Self::has_view(plain).then(|| with_runtime_path(self.context, finder))
    }

    /// The impls that give the views this method.
    pub fn methods(&self, hidden: &HiddenMethod, method: &TraitItemFn) -> Option<TokenStream> {
        Self::has_view(&method.sig).then_some(())?;
        let (Self { typed, path, .. }, parameters, generics) =
            (self, self.parameters(), self.impl_generics());
        let signature = typed_signature(&method.sig, self.context);
        let mapped = hidden.is_open().then(|| self.mapped_method(hidden, method, signature.clone()));
        let first =
            (hidden.is_open() && self.interface.is_operator()).then(|| self.first_method(signature.clone()));
        let twin = prefixed("__sj_twin_", &signature.ident);
        let typed_method =
            view_method(signature, &quote!(self.0), &quote!(Self), &quote!(<Self as #path>::#twin));
        let (generics, _, bounds) = generics.split_for_impl();
        Some(rename_self(
            quote!(impl #generics #typed<'__sj_view, __SjM, Self, #parameters> #bounds { #typed_method } #mapped #first),
        ))
    }

    fn first_method(&self, signature: Signature) -> TokenStream {
        let (Self { first, path, .. }, parameters, mut generics) =
            (self, self.parameters(), self.impl_generics());
        generics.make_where_clause().predicates.push(parse_quote!(Self: __sj::Compound));
        let twin = prefixed("__sj_twin_", &signature.ident);
        let method =
            view_method(signature, &quote!(self.0.0.0), &quote!(Self), &quote!(<Self as #path>::#twin));
        let (generics, _, bounds) = generics.split_for_impl();
        quote!(impl #generics #first<'__sj_view, __SjM, Self, #parameters> #bounds { #method })
    }

    fn mapped_method(
        &self,
        hidden: &HiddenMethod,
        method: &TraitItemFn,
        mut signature: Signature,
    ) -> TokenStream {
        let (Self { mapped, path, .. }, parameters, mut generics) =
            (self, self.parameters(), self.impl_generics());
        let by_value =
            signature.receiver().is_some_and(|receiver| matches!(receiver.kind, syn::ReceiverKind::Value));
        let arguments = rename_parameters(&mut signature);
        take_view_as_receiver(&mut signature);
        let mut leaves = ReplaceOpenTypes { interface: self.interface, found: Vec::new() };
        for (input, _) in
            signature.inputs.iter_mut().skip(1).zip(&hidden.open).filter(|(_, is_open)| **is_open)
        {
            leaves.visit_fn_arg_mut(input);
        }
        if hidden.open_result {
            leaves.visit_return_type_mut(&mut signature.output);
        }
        if leaves.found.iter().any(borrows) {
            return TokenStream::new();
        }
        let (outer, own) = (&mut generics.make_where_clause().predicates, &mut signature.generics);
        for (index, leaf) in leaves.found.iter().enumerate() {
            let twin = format_ident!("__SjTwin{index}");
            outer.push(parse_quote!(#leaf: __sj::Twin<__SjM>));
            own.params.push(parse_quote!(#twin));
            own.make_where_clause().predicates.push(parse_quote!(#leaf: __sj::Twin<__SjM, Out = #twin>));
            // Among several impls of the trait, the argument picks one.
            if !has_word(leaf, "Self") {
                own.make_where_clause()
                    .predicates
                    .push(parse_quote!(#twin: __sj::Lift<__SjM, Plain = #leaf>));
            }
        }
        // A provided method can make a `Self` only by calling other methods, so the receiver is lifted first.
        let lifts = method.default.is_some()
            && !borrows(&signature.output)
            && leaves.found.iter().any(|leaf| has_word(leaf, "Self"));
        let (owner, receiver) = match (lifts, by_value) {
            (true, _) => {
                outer.push(parse_quote!(Self: __sj::Lift<__SjM, Lifted: #path>));
                let borrow = (!by_value).then(|| quote!(&));
                (
                    quote!(<Self as __sj::Lift<__SjM>>::Lifted),
                    quote!(#borrow __sj::Lift::<__SjM>::lift(self.0.0)),
                )
            }
            (false, true) => {
                own.make_where_clause().predicates.push(clone_bound(parse_quote!(Self)));
                (quote!(Self), quote!(::core::clone::Clone::clone(self.0.0)))
            }
            (false, false) => (quote!(Self), quote!(self.0.0)),
        };
        let call =
            open_call(hidden, &method.sig, &quote!(<#owner as #path>), quote!(#receiver, #(#arguments),*));
        let (generics, _, bounds) = generics.split_for_impl();
        quote!(impl #generics #mapped<'__sj_view, __SjM, Self, #parameters> #bounds { #[inline(always)] pub #signature { #call } })
    }
}

/// Replaces each open type by a parameter that stands for its twin.
struct ReplaceOpenTypes<'a> {
    interface: &'a TraitInterface,
    found: Vec<Type>,
}

impl VisitMut for ReplaceOpenTypes<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        if !self.interface.is_leaf(ty) {
            return visit_mut::visit_type_mut(self, ty);
        }
        let text = |ty: &Type| ty.to_token_stream().to_string();
        let index = self.found.iter().position(|leaf| text(leaf) == text(ty)).unwrap_or_else(|| {
            self.found.push(ty.clone());
            self.found.len() - 1
        });
        let twin = format_ident!("__SjTwin{index}");
        *ty = parse_quote!(#twin);
    }
}
