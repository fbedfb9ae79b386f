//! Generates the items beside a marked free function: its twin, its lookup macro and, for an entry point, its marker
//! and `bind`.
//!
//! ```text
//! fn f(..) { .. }   =>   macro f;                                           // holds the key of the twin
//!                        struct f;                                          // only for an entry point
//!                        impl<M> __SjTwins<M> { fn __sj_twin(..) { .. } }   // hidden, found by the key
//! ```

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{ItemFn, Signature, parse_quote};

use super::arrays;
use super::common::lookup_macros::define_lookup_macro;
use super::common::marker::{declare_marker, stub};
use super::common::scope::in_anonymous_const;
use super::common::signature::{dead_code_guard, helper_roles, inline, is_generic, is_supported};
use super::common::slopes::helper_twin;
use super::entry::EntryPoint;
use crate::analyze::Role;
use crate::errors::Errors;
use crate::options::Options;
use crate::rewrite::{Context, Lookups};
use crate::syntax::has_unsafe;
use crate::twin::Source;
use crate::{keys, known};

/// The items beside `item`. `entry` has the options of `#[sparse_jacobian]`, and `helper` those of `#[differentiable]`.
pub fn function(
    item: &mut ItemFn,
    entry: Option<Options>,
    helper: Option<Options>,
    context: &Context,
    errors: &mut Errors,
) -> TokenStream {
    if arrays::mentions_arrays(&item.sig) {
        return arrays::expand(item, entry, helper, context, errors);
    }
    if let Some(receiver) = item.sig.receiver() {
        errors.at(receiver, "a method needs `#[differentiable]` on its `impl` block as well");
        return TokenStream::new();
    }
    if entry.is_some() && is_generic(&item.sig) {
        item.attrs.push(parse_quote!(#[allow(dead_code)]));
    }
    let (visibility, name) = (&item.vis, &item.sig.ident);
    let renamed = entry.iter().chain(&helper).find_map(|options| options.name.as_ref());
    let marker = renamed.unwrap_or(name);
    let mut lookups = Lookups::default();
    let mut twins = TokenStream::new();
    let mut items: TokenStream = entry.iter().chain(&helper).filter_map(Options::keep_import_used).collect();
    items.extend(if is_generic(&item.sig) {
        dead_code_guard(&item.sig, quote!(#name))
    } else {
        quote!(const _: () = _ = #name;)
    });
    let mut add_twin = |name: &str, (signature, body): (Signature, TokenStream)| {
        let (inline, signature) = (inline(), Signature { ident: format_ident!("{name}"), ..signature });
        twins.extend(quote!(#[doc(hidden)] #inline pub #signature #body));
    };

    let mut is_broken = entry.is_some() && errors.count() > 0;
    let supported = is_supported(&item.sig, errors);
    if let Some(options) = &helper {
        let roles = helper_roles(&item.sig, Role::Constant);
        let source = Source::new(&item.sig, &item.block, &roles);
        let own = |given| quote!(__SjTwins::<__SjM>::__sj_twin::<#given>);
        add_twin(
            "__sj_twin",
            helper_twin(&source, &options.slopes, quote!(#name), Some(&own), context, &mut lookups, errors),
        );
    }
    if let Some(options) = entry.as_ref().filter(|_| !is_broken) {
        let twin_name = if helper.is_some() { "__sj_entry" } else { "__sj_twin" };
        match EntryPoint::new(&item.sig, options, context, errors).filter(|_| supported) {
            Some(entry) => {
                add_twin(twin_name, entry.twin(&item.block, &mut lookups, errors));
                let twin_name = format_ident!("{twin_name}");
                let (model, bind) = entry.model(
                    marker,
                    quote!(__SjTwins::<__SjM>::#twin_name),
                    &Default::default(),
                    &mut lookups,
                );
                let (bind, twin) = (bind.plain(&format_ident!("bind")), bind.twin());
                items.extend(
                    quote!(#model impl #marker { #bind } impl<__SjM: __sj::Mode> #marker<__SjM> { #twin }),
                );
            }
            None => is_broken = true,
        }
    }
    if is_broken {
        return stub(visibility, marker, context, errors);
    }
    // A helper gets a marker only with the option `name`, as the marker could collide with a module or a type.
    let has_marker = entry.is_some() || renamed.is_some();
    let mut declaration =
        has_marker.then(|| declare_marker(visibility, marker, entry.is_some().then_some(name)));
    let mut holder = quote!(
        pub struct __SjTwins<M>(::core::marker::PhantomData<M>);
    );
    // A lookup macro cannot have the name of a built-in macro, so such a nested function gets a type that holds its
    // twin.
    if context.fallbacks.is_some() && known::BUILT_IN_MACROS.has(name) {
        (declaration, holder) =
            (Some(declare_marker(visibility, name, None)), quote!(type __SjTwins<M> = #name<M>;));
    }
    let (key, is_unsafe) = (keys::of_item(&item.sig), has_unsafe(&item.block));
    let kind = if is_generic(&item.sig) { quote!(keyed_twin) } else { quote!(checked_twin) };
    if !is_generic(&item.sig) {
        twins.extend(
            quote!(#[inline(always)] pub fn __sj_plain() -> ::core::any::TypeId { __sj::type_of(&#name) }),
        );
    }
    let rules = quote!(($($question:tt)*) => { __sj::#kind! { #key #is_unsafe $($question)* } };);
    let lookup_macro = define_lookup_macro(visibility, renamed.into_iter().chain([name]), key, rules);
    let items = quote! {
        #items
        #holder
        impl __sj::Locate<__SjTwins<()>> for __sj::Key<#key> { type Twins<M> = __SjTwins<M>; }
        impl<__SjM: __sj::Mode> __SjTwins<__SjM> { #twins }
    };
    let items = in_anonymous_const(items, lookups, context);
    quote!(#declaration #lookup_macro #items)
}

/// The items beside a function that is treated as `#[differentiable]` with no options.
pub fn helper_function(item: &mut ItemFn, context: &Context, errors: &mut Errors) -> TokenStream {
    function(item, None, Some(Options::default()), context, errors)
}

/// The context of a marked item, with the name that the user's crate has for the runtime.
pub fn root_context() -> Context {
    let name = match crate_name("sparse-jacobian") {
        Ok(FoundCrate::Name(name)) => name,
        Ok(FoundCrate::Itself) | Err(_) => "sparse_jacobian".into(),
    };
    let name = format_ident!("{name}");
    Context::new(quote!(::#name), helper_function)
}
