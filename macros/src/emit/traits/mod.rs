//! The twin of a marked trait: a hidden twin for each method, added to the trait itself.
//!
//! ```text
//! trait Law { fn at(&self, t: f64) -> f64; }
//!     =>   trait Law { ..; fn __sj_twin_at<M>(&self, t: Active<f64, M>) -> .. { .. } }
//! ```
//!
//! The default body calls the plain method, and fails the evaluation if an argument is not constant. A marked `impl`
//! overrides it. Twin types implement the same trait, so bounds stay as they are. Calls reach a hidden method through a
//! view.

mod dispatchers;
pub mod hidden_methods;
pub mod interface;
pub mod objects;
mod views;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Block, Expr, ItemTrait, Signature, TraitItem, TraitItemFn, parse_quote};

use super::common::generics::with_named_generics;
use super::common::lookup_macros::define_lookup_macro;
use super::common::scope::{cfg_attributes, in_anonymous_const, local_type, with_runtime_path};
use super::common::signature::{
    generic_names, helper_roles, method_impl, rename_parameters, twin_function, with_mode,
};
use crate::analyze::Role;
use crate::errors::Errors;
use crate::keys;
use crate::lints::allow_lints;
use crate::options::Options;
use crate::rewrite::{Context, Lookups};
use crate::syntax::{as_ident, block_expr, contains, has_word, prefixed};
use crate::twin::Source;
use dispatchers::Dispatchers;
use hidden_methods::{HiddenMethodWriter, open_call, typed_signature};
use interface::{HiddenMethod, TraitInterface};
use views::{TraitViews, rename_self};

pub fn twin(item: &mut ItemTrait, context: &Context, errors: &mut Errors) -> TokenStream {
    let (mut skipped, mut items) = (Vec::new(), local_type());
    for member in &mut item.items {
        if let TraitItem::Fn(method) = member
            && let Some(skip) = Options::take_skip(&mut method.attrs)
        {
            skipped.push(method.sig.ident.clone());
            items.extend(skip.keep_import_used());
        }
    }
    let interface = TraitInterface::of(keys::of_item(&item.ident), item, &skipped);
    let twinned = interface.methods().filter(|method| interface.hidden(&method.sig.ident).is_some());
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
    let (views, allow) = (TraitViews::new(&interface, context), allow_lints());
    let dispatchers = Dispatchers::new(&interface, &views, context);
    let flags = ["is_marked", "is_twin"].map(|flag| interface.member(flag));
    let mut members = vec![
        quote!(#(#[doc(hidden)] #allow #[inline(always)] fn #flags() -> bool where Self: ::core::marker::Sized { false })*),
    ];
    let shadow_check = interface.member("hides");
    members.push(quote!(#[doc(hidden)] #allow #[inline(always)] fn #shadow_check(_: u64) -> bool where Self: ::core::marker::Sized { false }));
    for member in &item.items {
        let TraitItem::Fn(method) = member else { continue };
        let Some(hidden) = interface.hidden(&method.sig.ident) else { continue };
        let cfg = cfg_attributes(&method.attrs);
        let (dispatcher_finder, dispatcher) = dispatchers.to(&method.sig).unzip();
        let own = [
            dispatcher_finder,
            key_of_method(&interface, &method.sig, context),
            Some(default_twin(&interface, &hidden, method, &views.path, context, errors)),
            typed_twin(&hidden, &method.sig, &views.path, context),
            views.finder(&hidden, &method.sig),
        ];
        members.extend(own.into_iter().flatten().map(|own| quote!(#cfg #own)));
        let beside = [
            dispatcher,
            views.methods(&hidden, method),
            method
                .default
                .as_ref()
                .and_then(|_| provided_method_impl(&interface, &views, &method.sig, context)),
        ];
        items.extend(beside.into_iter().flatten().map(|beside| quote!(#cfg const _: () = { #beside };)));
    }
    let (for_objects, object_items) = objects::in_trait(&interface, &views, context);
    item.items.extend(members.into_iter().chain([for_objects]).map(TraitItem::Verbatim));

    let members = context.trait_methods.iter().map(|(name, count)| {
        let (twin, inferred) = (prefixed("__sj_twin_", name), (0..*count).map(|_| quote!(_)));
        quote!(( [$kind:ident [$($owner:tt)*] [::#name]] $($others:tt)*) => { $($owner)*::#twin::<__SjM, #(#inferred),*> };)
    });
    let receivers = dispatchers.rules();
    let rules = quote! {
        #receivers
        ([impl [$($implement:tt)*] $($item:tt)*]) => { $($implement)*! { [#interface] $($item)* } };
        #(#members)*
        ([$kind:ident [$($owner:tt)*] [::$($name:tt)*]] $($others:tt)*) => { $($owner)*::$($name)* };
        ($question:tt [$($function:tt)*] $type:tt $generic:tt $plain:tt $($rest:tt)*) => { $($function)* $($rest)* };
    };
    let lookup_macro = define_lookup_macro(&item.vis, [&item.ident], interface.key, rules);
    let ((views, view_impls), (dispatchers, dispatcher_impls)) =
        (views.declarations(&item.vis), dispatchers.declarations(&item.vis));
    let items = in_anonymous_const(
        quote!(#items #view_impls #dispatcher_impls #object_items),
        Lookups::default(),
        context,
    );
    quote!(#views #dispatchers #lookup_macro #items)
}

/// The hidden method as the trait provides it.
fn default_twin(
    interface: &TraitInterface,
    hidden: &HiddenMethod,
    method: &TraitItemFn,
    path: &TokenStream,
    context: &Context,
    errors: &mut Errors,
) -> TokenStream {
    let writer = HiddenMethodWriter::new(hidden, &method.sig, context);
    let Some(body) = method.default.as_ref().filter(|body| knows_receivers(interface, &method.sig, body))
    else {
        return writer.method(writer.call_plain(path), true);
    };
    let roles = helper_roles(&method.sig, Role::Active);
    let source = Source { in_trait: true, ..Source::new(&method.sig, body, &roles) };
    let (signature, body) = twin_function(&source, context, &mut Lookups::standalone(), errors);
    let twin = writer.call_twin(&signature, &body);
    // An `impl` may override the provided body. Only a marked `impl` then overrides the twin too, so any other takes
    // the plain method.
    let has_twins = interface.member(if hidden.for_constants { "is_marked" } else { "is_twin" });
    let plain = writer.call_plain(path);
    writer.method(quote!(if <Self as #path>::#has_twins() #twin else { #plain }), true)
}

/// Whether the receiver kinds are known of all methods that `body` calls on a mutable `self`. Those of supertraits are
/// not.
fn knows_receivers(interface: &TraitInterface, signature: &Signature, body: &Block) -> bool {
    let is_inherited = |part: &Expr| {
        matches!(part, Expr::MethodCall(call)
            if as_ident(&call.receiver).is_some_and(|name| name == "self") && interface.method(&call.method).is_none())
    };
    !signature.receiver().is_some_and(|receiver| has_word(receiver, "mut"))
        || !contains(&block_expr(body.stmts.clone()), is_inherited)
}

/// For a hidden method that is generic over its open types, a wrapper that has those types as the trait declares them.
fn typed_twin(
    hidden: &HiddenMethod,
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
        (rename_parameters(&mut signature), plain.receiver().map(|receiver| receiver.self_token).into_iter());
    let call = open_call(hidden, plain, &quote!(<Self as #path>), quote!(#(#receiver,)* #(#arguments),*));
    let allow = allow_lints();
    Some(with_runtime_path(context, quote!(#[doc(hidden)] #allow #[inline(always)] #signature { #call })))
}

/// A trait method whose result type holds the key of `plain`. A call on a float uses it to find the twin for the trait
/// in scope.
fn key_of_method(interface: &TraitInterface, plain: &Signature, context: &Context) -> Option<TokenStream> {
    plain.receiver()?;
    let (name, key, allow) = (
        prefixed("__sj_key_", &plain.ident),
        keys::of_name(&interface.qualified(&plain.ident)),
        allow_lints(),
    );
    Some(with_runtime_path(
        context,
        quote!(#[doc(hidden)] #allow fn #name(&self) -> __sj::Key<#key> { __sj::Key }),
    ))
}

/// An impl of the runtime's `Method` that calls a provided method's twin. An `impl` of the trait uses it, as it cannot
/// name the types in the trait's signatures.
fn provided_method_impl(
    interface: &TraitInterface,
    views: &TraitViews<'_>,
    plain: &Signature,
    context: &Context,
) -> Option<TokenStream> {
    let mut named = with_named_generics(plain)?;
    // Without a receiver, a `PhantomData<Self>` argument selects the type.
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
    let dispatcher = method_impl(
        &interface.qualified(&plain.ident),
        quote!(()),
        &views.generics,
        &typed_signature(&named, context),
        call,
    );
    Some(rename_self(dispatcher))
}
