//! The twin of a trait: hidden methods, whose defaults suit an `impl` that has no attribute.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Block, ItemTrait, Signature, TraitItem, parse_quote};

use super::signature::{forwarded, helper_roles, inline, twin_function, twin_signature, with_mode};
use super::views::{constant_twin, has_constant_twin, view_method};
use super::{allow_lints, hidden, imports};
use crate::analyze::Role;
use crate::errors::Errors;
use crate::rewrite::{Context, Lookups};
use crate::syntax::{map_groups, prefixed};
use crate::twin::Source;

pub fn twin(item: &mut ItemTrait, context: &Context, errors: &mut Errors) -> TokenStream {
    let context = &context.with_generics(&item.generics);
    let (name, view, visibility, allow) =
        (&item.ident, prefixed("__sj_", &item.ident), &item.vis, allow_lints());
    let (_, arguments, _) = item.generics.split_for_impl();
    let (mut members, mut forwarders) = (Vec::new(), TokenStream::new());
    for member in &item.items {
        let TraitItem::Fn(method) = member else { continue };
        if method.sig.receiver().is_none() || !has_constant_twin(&method.sig) {
            continue;
        }
        let find = prefixed("__sj_view_", &method.sig.ident);
        members.push(twin_method(&method.sig, method.default.as_ref(), context, errors));
        members.push(spelled_out(
            context,
            quote! {
                #[doc(hidden)] #allow #[inline(always)]
                fn #find<__SjM>(&self) -> #view<'_, __SjM, Self> where Self: ::core::marker::Sized {
                    #view(self, ::core::marker::PhantomData)
                }
            },
        ));
        let forwarder = view_method(signature(&method.sig, context), &quote!(__SjSelf));
        forwarders.extend(rename_self(forwarder));
    }
    let mut generics = with_mode(&item.generics);
    generics.params.insert(0, parse_quote!('__sj_view));
    generics.params.push(parse_quote!(__SjSelf: #name #arguments));
    let (generics, _, bounds) = generics.split_for_impl();
    let impls = quote! {
        impl<M, T> __sj::Guarded for #view<'_, M, T> {}
        impl #generics #view<'__sj_view, __SjM, __SjSelf> #bounds { #forwarders }
    };
    let impls = hidden(impls, Lookups::default(), context);
    let twin = quote!(#[doc(hidden)] #allow #visibility struct #view<'a, M, T>(&'a T, ::core::marker::PhantomData<M>); #impls);
    if !item.generics.params.is_empty() {
        errors.at(&item.generics, "a generic trait cannot be `#[differentiable]`; use an associated type, or make the method generic");
        return TokenStream::new();
    }
    item.items.extend(members.into_iter().map(TraitItem::Verbatim));
    twin
}

fn signature(plain: &Signature, context: &Context) -> Signature {
    let context = Context { self_type: None, ..context.with_generics(&plain.generics) };
    twin_signature(plain, &helper_roles(plain, Role::Constant), None, &context, &mut Lookups::standalone())
}

/// The hidden method for `plain`, in the trait or in an impl of it. With no body, it calls the plain one.
pub fn twin_method(
    plain: &Signature,
    body: Option<&Block>,
    context: &Context,
    errors: &mut Errors,
) -> TokenStream {
    let mut named = plain.clone();
    let calls_plain: Block = {
        let (arguments, name) =
            (if body.is_none() { forwarded(&mut named) } else { Vec::new() }, &plain.ident);
        parse_quote!({ Self::#name(self, #(#arguments),*) })
    };
    let roles = helper_roles(plain, Role::Constant);
    let source = Source { in_trait: true, ..Source::new(&named, body.unwrap_or(&calls_plain), &roles) };
    let (mut signature, body) = twin_function(&source, context, &mut Lookups::standalone(), errors);
    signature.generics.make_where_clause().predicates.push(parse_quote!(Self: ::core::marker::Sized));
    let (allow, inline, imports) = (allow_lints(), inline(), imports(context));
    let head = spelled_out(context, constant_twin(&signature, &TokenStream::new()));
    quote!(#[doc(hidden)] #allow #inline #head { #imports #body })
}

/// For code outside any block of ours, where the runtime's short name is not in scope.
pub fn spelled_out(context: &Context, tokens: impl ToTokens) -> TokenStream {
    let runtime = &context.runtime;
    replace_word(tokens, "__sj", &quote!(#runtime::__twin))
}

fn rename_self(tokens: TokenStream) -> TokenStream {
    replace_word(tokens, "Self", &quote!(__SjSelf))
}

fn replace_word(tokens: impl ToTokens, word: &str, replacement: &TokenStream) -> TokenStream {
    let replace = |token: proc_macro2::TokenTree| match token {
        proc_macro2::TokenTree::Ident(name) if name == word => replacement.clone(),
        other => other.into(),
    };
    map_groups(tokens.into_token_stream(), &|tokens| tokens.into_iter().flat_map(replace).collect())
}
