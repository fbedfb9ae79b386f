//! The twin of a trait: hidden methods, whose defaults suit an `impl` that has no attribute.
//!
//! A twin type implements the trait itself, so a bound needs no twin and holds for plain and twin values alike. A call
//! goes through a view to the hidden method.

mod dispatchers;
pub mod hidden_methods;
pub mod interface;
pub mod objects;
mod views;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Block, Expr, ItemTrait, Signature, TraitItem, TraitItemFn, parse_quote};

use super::common::generics::explicit;
use super::common::lookup_macros::own_carrier;
use super::common::scope::{hidden, local_type, spelled_out};
use super::common::signature::{
    forwarded, generic_names, helper_roles, method_impl, twin_function, with_mode,
};
use super::traits::dispatchers::Ways;
use super::traits::hidden_methods::{Writer, open_call, typed_signature};
use super::traits::interface::{Hidden, Outline};
use super::traits::views::{Views, rename_self};
use crate::analyze::Role;
use crate::errors::Errors;
use crate::keys;
use crate::lints::allow_lints;
use crate::options::Options;
use crate::rewrite::{Context, Lookups};
use crate::syntax::{as_ident, block_expr, contains, has_word, prefixed};
use crate::twin::Source;

pub fn twin(item: &mut ItemTrait, context: &Context, errors: &mut Errors) -> TokenStream {
    let (mut skipped, mut items) = (Vec::new(), local_type());
    for member in &mut item.items {
        if let TraitItem::Fn(method) = member
            && let Some(skip) = Options::take_skip(&mut method.attrs)
        {
            skipped.push(method.sig.ident.clone());
            items.extend(skip.mention());
        }
    }
    let outline = Outline::of(keys::of_item(&item.ident), item, &skipped);
    let twinned = outline.methods().filter(|method| outline.hidden(&method.sig.ident).is_some());
    let context = &Context {
        in_trait: true,
        bounds: context
            .with_generics(&item.generics)
            .bounds
            .into_iter()
            .chain([item.ident.clone().into()])
            .collect(),
        trait_methods: twinned
            .map(|method| (method.sig.ident.clone(), generic_names(&method.sig.generics).len()))
            .collect(),
        ..context.with_generics(&item.generics)
    };
    let (views, allow) = (Views::new(&outline, context), allow_lints());
    let ways = Ways::new(&outline, &views, context);
    let flags = ["is_marked", "is_twin"].map(|flag| outline.member(flag));
    let mut members = vec![
        quote!(#(#[doc(hidden)] #allow #[inline(always)] fn #flags() -> bool where Self: ::core::marker::Sized { false })*),
    ];
    let hides = outline.member("hides");
    members.push(quote!(#[doc(hidden)] #allow #[inline(always)] fn #hides(_: u64) -> bool where Self: ::core::marker::Sized { false }));
    for member in &item.items {
        let TraitItem::Fn(method) = member else { continue };
        let Some(hidden) = outline.hidden(&method.sig.ident) else { continue };
        let cfg = crate::emit::common::scope::cfg(&method.attrs);
        let (way_finder, way) = ways.to(&method.sig).unzip();
        let own = [
            way_finder,
            key_of_method(&outline, &method.sig, context),
            Some(default_twin(&outline, &hidden, method, &views.path, context, errors)),
            typed_twin(&hidden, &method.sig, &views.path, context),
            views.finder(&hidden, &method.sig),
        ];
        members.extend(own.into_iter().flatten().map(|own| quote!(#cfg #own)));
        let beside = [
            way,
            views.methods(&hidden, method),
            method.default.as_ref().and_then(|_| way_to_default(&outline, &views, &method.sig, context)),
        ];
        items.extend(beside.into_iter().flatten().map(|beside| quote!(#cfg const _: () = { #beside };)));
    }
    let (for_objects, object_items) = objects::in_trait(&outline, &views, context);
    item.items.extend(members.into_iter().chain([for_objects]).map(TraitItem::Verbatim));

    let members = context.trait_methods.iter().map(|(name, count)| {
        let (twin, inferred) = (prefixed("__sj_twin_", name), (0..*count).map(|_| quote!(_)));
        quote!(( [$kind:ident [$($owner:tt)*] [::#name]] $($others:tt)*) => { $($owner)*::#twin::<__SjM, #(#inferred),*> };)
    });
    let receivers = ways.rules();
    let rules = quote! {
        #receivers
        ([impl [$($implement:tt)*] $($item:tt)*]) => { $($implement)*! { [#outline] $($item)* } };
        #(#members)*
        ([$kind:ident [$($owner:tt)*] [::$($name:tt)*]] $($others:tt)*) => { $($owner)*::$($name)* };
        ($question:tt [$($function:tt)*] $type:tt $generic:tt $plain:tt $($rest:tt)*) => { $($function)* $($rest)* };
    };
    let carrier = own_carrier(&item.vis, [&item.ident], outline.key, rules);
    let ((views, view_impls), (ways, way_impls)) =
        (views.declarations(&item.vis), ways.declarations(&item.vis));
    let items = hidden(quote!(#items #view_impls #way_impls #object_items), Lookups::default(), context);
    quote!(#views #ways #carrier #items)
}

/// The hidden method as the trait provides it.
fn default_twin(
    outline: &Outline,
    hidden: &Hidden,
    method: &TraitItemFn,
    path: &TokenStream,
    context: &Context,
    errors: &mut Errors,
) -> TokenStream {
    let writer = Writer::new(hidden, &method.sig, context);
    let Some(body) = method.default.as_ref().filter(|body| knows_receivers(outline, &method.sig, body))
    else {
        return writer.method(writer.call_plain(path), true);
    };
    let roles = helper_roles(&method.sig, Role::Active);
    let source = Source { in_trait: true, ..Source::new(&method.sig, body, &roles) };
    let (signature, body) = twin_function(&source, context, &mut Lookups::standalone(), errors);
    let twin = writer.call_twin(&signature, &body);
    // An `impl` may have a body of its own, and only a marked one brings a twin for that.
    let has_twins = outline.member(if hidden.for_constants { "is_marked" } else { "is_twin" });
    let plain = writer.call_plain(path);
    writer.method(quote!(if <Self as #path>::#has_twins() #twin else { #plain }), true)
}

/// Whether it is known how each method that `body` calls on a `&mut self` takes that.
fn knows_receivers(outline: &Outline, signature: &Signature, body: &Block) -> bool {
    let is_inherited = |part: &Expr| {
        matches!(part, Expr::MethodCall(call)
            if as_ident(&call.receiver).is_some_and(|name| name == "self") && outline.method(&call.method).is_none())
    };
    !signature.receiver().is_some_and(|receiver| has_word(receiver, "mut"))
        || !contains(&block_expr(body.stmts.clone()), is_inherited)
}

/// For a hidden method with open types, the one that takes them as they are.
fn typed_twin(
    hidden: &Hidden,
    plain: &Signature,
    path: &TokenStream,
    context: &Context,
) -> Option<TokenStream> {
    hidden.is_open().then_some(())?;
    let typed = typed_signature(plain, context);
    let mut signature = Signature {
        ident: prefixed("__sj_twin_", &plain.ident),
        generics: with_mode(&typed.generics),
        ..typed
    };
    signature.generics.make_where_clause().predicates.push(parse_quote!(Self: ::core::marker::Sized));
    let (arguments, receiver) =
        (forwarded(&mut signature), plain.receiver().map(|receiver| receiver.self_token).into_iter());
    let call = open_call(hidden, plain, &quote!(<Self as #path>), quote!(#(#receiver,)* #(#arguments),*));
    let allow = allow_lints();
    Some(spelled_out(context, quote!(#[doc(hidden)] #allow #[inline(always)] #signature { #call })))
}

/// The member that tells a call on a float which trait's method it is of.
fn key_of_method(outline: &Outline, plain: &Signature, context: &Context) -> Option<TokenStream> {
    plain.receiver()?;
    let (name, key, allow) =
        (prefixed("__sj_key_", &plain.ident), keys::of_name(&outline.qualified(&plain.ident)), allow_lints());
    Some(spelled_out(context, quote!(#[doc(hidden)] #allow fn #name(&self) -> __sj::Key<#key> { __sj::Key })))
}

/// An `impl` cannot name the types in the trait's signatures, so it reaches a provided method through this.
fn way_to_default(
    outline: &Outline,
    views: &Views<'_>,
    plain: &Signature,
    context: &Context,
) -> Option<TokenStream> {
    let mut named = explicit(plain)?;
    // With no receiver, a first argument tells which type is meant.
    let owner = usize::from(plain.receiver().is_none());
    if owner > 0 {
        named.inputs.insert(0, parse_quote!(_: ::core::marker::PhantomData<Self>));
    }
    let (twin, path, given) =
        (prefixed("__sj_twin_", &plain.ident), &views.path, generic_names(&plain.generics));
    let call = |names: &[syn::Ident]| {
        let names = &names[owner..];
        quote!(<Self as #path>::#twin::<__SjM, #(#given),*>(#(#names),*))
    };
    let way = method_impl(
        &outline.qualified(&plain.ident),
        quote!(()),
        &views.generics,
        &typed_signature(&named, context),
        call,
    );
    Some(rename_self(way))
}
