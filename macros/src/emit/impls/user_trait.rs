//! The twin of an `impl` of a trait that may be marked. It is expanded in two steps, as it needs the trait's
//! signatures:
//!
//! 1. [`defer_to_trait_macro`] wraps the `impl` in a call of the trait's lookup macro.
//! 2. That macro calls [`implement`] with the trait's interface. For an unmarked trait, the interface is empty.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{FnArg, ImplItem, ItemImpl, Path, Signature, Type};

use super::twin_type::{TwinMethod, if_defined, if_twinned, receiver_views, twin_type};
use super::{ImplBlock, Method};
use crate::analyze::Role;
use crate::emit::common::generics::with_named_generics;
use crate::emit::common::scope::{cfg_attributes, with_runtime_path};
use crate::emit::common::signature::{
    argument_types, generic_names, helper_roles, inline, is_generic, rename_parameters, unsafe_if_needed,
    with_mode,
};
use crate::emit::common::slopes::helper_twin;
use crate::emit::functions::root_context;
use crate::emit::impls;
use crate::emit::traits::hidden_methods::HiddenMethodWriter;
use crate::emit::traits::interface::TraitInterface;
use crate::emit::traits::objects;
use crate::errors::Errors;
use crate::lints::{allow_lints, allowed_in};
use crate::rewrite::{Context, Lookups, may_be_marked_trait};
use crate::syntax::{Parenthesize, has_word, idents, importable, last_name, replace_word};
use crate::twin::Source;
use crate::{keys, known};

/// An `impl` cannot ask whether any other trait gives the type a method of some name. So it declares its methods in one
/// of this many slots, chosen by the trait's hash, and tests the other slots. A collision is a compile error.
const SLOTS: u64 = 16;

/// Wraps `item` in a call of its trait's lookup macro, which calls [`implement`]. `None` if the trait cannot be marked.
pub fn defer_to_trait_macro(item: &ItemImpl, context: &Context) -> Option<TokenStream> {
    let is_own = |path: &&Path| {
        may_be_marked_trait(path)
            || known::FOREIGN_TRAITS.has(last_name(path)) && !impls::is_of_foreign_trait(item)
    };
    let path = importable(item.trait_.as_ref().map(|(path, _)| path).filter(is_own)?);
    let (runtime, definition) = (&context.runtime, &context.definition);
    // The twins for a float may be in a generated extension trait, which must be declared outside the anonymous
    // `const`.
    let names_floats = ImplBlock { item: item.clone(), context }.names_floats();
    let extension =
        names_floats.then(|| impls::twin(&mut item.clone(), None, context, &mut Errors::default()).0);
    Some(quote! {
        #extension
        const _: () = {
            use #runtime::__twin::no_trait_twin as __SjTrait;
            const _: () = {
                use #path as __SjTrait;
                const _: () = { __SjTrait! { [impl [#runtime::__twin::implement] [#definition] #item] } };
            };
        };
    })
}

/// Expands the `impl`. `tokens` are `[interface] [definition] impl ..`, and both brackets may be empty.
pub fn implement(tokens: TokenStream) -> TokenStream {
    let parse = |input: ParseStream<'_>| {
        let (interface, definition);
        syn::bracketed!(interface in input);
        syn::bracketed!(definition in input);
        Ok((
            (!interface.is_empty()).then(|| interface.parse::<TraitInterface>()).transpose()?,
            (!definition.is_empty()).then(|| definition.parse::<Path>()).transpose()?,
            input.parse::<ItemImpl>()?,
        ))
    };
    let allowed = allowed_in(&tokens);
    let (interface, definition, mut item) = match parse.parse2(tokens) {
        Ok(parsed) => parsed,
        Err(error) => return error.into_compile_error(),
    };
    let (mut errors, context) = (Errors::default(), Context { allowed, definition, ..root_context() });
    syn::visit_mut::VisitMut::visit_item_impl_mut(&mut Parenthesize, &mut item);
    let (_, twin) = impls::twin(&mut item, interface.as_ref(), &context, &mut errors);
    let probe = crate::emit::impls::shadowing::probe(&item, interface.as_ref(), &context);
    quote!(#probe #item #twin #errors)
}

impl ImplBlock<'_> {
    pub fn trait_path(&self) -> &Path {
        &self.item.trait_.as_ref().expect("this is asked of a trait's impl").0
    }

    /// The hidden methods for a constant receiver, which go into the user's `impl`.
    pub fn hidden_methods(
        &self,
        interface: &TraitInterface,
        methods: &[Method<'_>],
        errors: &mut Errors,
    ) -> Vec<TokenStream> {
        let (path, context) =
            (self.trait_path().to_token_stream(), &Context { in_trait: true, ..self.context.clone() });
        let is_marked = interface.member("is_marked");
        // A macro among the members may override a provided method, whose default twin would then be wrong.
        let is_whole = !self.item.items.iter().any(|member| matches!(member, ImplItem::Macro(_)));
        let mut members = vec![quote!(#[inline(always)] fn #is_marked() -> bool { #is_whole })];
        for Method { item, helper, .. } in methods {
            let Some(hidden) = interface.hidden(&item.sig.ident) else { continue };
            let (writer, lookups) =
                (HiddenMethodWriter::new(&hidden, &item.sig, context), &mut Lookups::standalone());
            let body = if hidden.for_constants && !helper.skip {
                let (name, roles) = (&item.sig.ident, helper_roles(&item.sig, Role::Constant));
                let source = Source { in_trait: true, ..Source::new(&item.sig, &item.block, &roles) };
                let twin = &hidden.name;
                let own = |given| quote!(<Self as #path>::#twin::<__SjM, #given>);
                let (signature, body) = helper_twin(
                    &source,
                    &helper.slopes,
                    quote!(<Self as #path>::#name),
                    (!hidden.is_open()).then_some(&own),
                    context,
                    lookups,
                    errors,
                );
                writer.call_twin(&signature, &body)
            } else if hidden.for_constants || hidden.is_open() {
                writer.call_plain(&path)
            } else {
                continue;
            };
            let (cfg, method) = (cfg_attributes(&item.attrs), writer.method(body, false));
            members.push(quote!(#cfg #method));
        }
        let is_sized = !matches!(*self.item.self_ty, Type::Slice(_) | Type::TraitObject(_))
            && !idents(&self.item.self_ty).eq(["str"])
            && !has_word(&self.item.generics, "Sized")
            && !has_word(&self.item.generics.where_clause, "Sized");
        members.extend(
            self.shadow_check(interface, false).map(|shadow_check| with_runtime_path(context, shadow_check)),
        );
        members.extend(objects::in_impl(interface, &path, context).filter(|_| is_sized));
        members
    }

    /// The twin as an impl of the same trait, if that needs no hidden methods: the trait is like an operator, or is
    /// implemented for numbers.
    pub fn as_same_trait(
        &self,
        interface: &TraitInterface,
        methods: &[Method<'_>],
        lookups: &mut Lookups,
        errors: &mut Errors,
    ) -> Option<TokenStream> {
        let is_operator = interface.is_operator() && self.named_owner().is_some();
        let is_whole = methods.iter().all(|method| !method.helper.skip && method.helper.slopes.is_empty());
        let is_for_numbers = self.names_floats() && self.named_owner().is_none();
        (interface.is_closed() && is_whole && (is_operator || is_for_numbers)).then(|| {
            self.same_trait(
                &Vec::from_iter(methods.iter().map(|method| method.item)),
                Some(interface),
                lookups,
                errors,
            )
        })
    }

    /// The twins of an `impl` for a float, a slice of floats or the like. Either the twin type implements the trait, or
    /// the twins are remote methods. With both, calls would be ambiguous.
    fn for_numbers(
        &self,
        interface: &TraitInterface,
        methods: &[TwinMethod],
        lookups: &mut Lookups,
    ) -> Option<TokenStream> {
        let owner = self.item.self_ty.to_token_stream().to_string();
        let is_nameable =
            |method: &TwinMethod| !is_generic(&method.plain) && with_named_generics(&method.plain).is_some();
        let reached = if self.names_floats() && interface.has_constructor() {
            self.trait_for_twin(interface, &self.owner_twin(lookups).to_token_stream(), methods, lookups)?
        } else {
            (known::EXTENDED_TYPES.has(owner) && methods.iter().all(is_nameable)).then_some(())?;
            self.remote_methods(methods, Some(interface), lookups)
        };
        let own = self.local_trait(methods, lookups);
        Some(quote!(#own #reached))
    }

    /// Adds the trait's methods to the twin type. Expands to `otherwise` if the type has no twin.
    pub fn trait_on_twin_type(
        &self,
        interface: Option<&TraitInterface>,
        methods: &[TwinMethod],
        otherwise: TokenStream,
        lookups: &mut Lookups,
    ) -> TokenStream {
        let Some(owner) = self.named_owner() else {
            return interface
                .and_then(|interface| self.for_numbers(interface, methods, lookups))
                .unwrap_or(otherwise);
        };
        let (twin, mut inherent) = (twin_type(owner, self.context, lookups), Vec::new());
        for TwinMethod { cfg, signature, .. } in methods {
            let (mut signature, own) =
                (signature.clone(), self.local_trait_method(&signature.ident, lookups));
            let receiver = signature.receiver().map(|receiver| receiver.self_token).into_iter();
            let (arguments, given) = (
                rename_parameters(&mut signature),
                generic_names(&signature.generics).into_iter().cloned().collect::<Vec<_>>(),
            );
            let call =
                unsafe_if_needed(&signature, quote!(#own::<#(#given),*>(#(#receiver,)* #(#arguments),*)));
            // An `impl` keyword with a generated span follows edition 2024, so the result captures all lifetimes, as in
            // the trait.
            let (head, views) = (replace_word(&signature, "impl", &quote!(impl)), receiver_views(&signature));
            inherent.push((cfg.clone(), signature.ident.clone(), quote!(pub #head { #call } #(#views)*)));
        }
        let implemented =
            interface.and_then(|interface| self.trait_for_twin(interface, &twin, methods, lookups));
        // A type may implement a generic trait several times. The trait's view tells those apart, where a call has one.
        let has_view = |name: &syn::Ident| {
            implemented.is_some()
                && interface.is_some_and(|interface| {
                    interface.item.generics.type_params().next().is_some()
                        && interface.hidden(name).is_some_and(|hidden| hidden.for_constants)
                        && interface.method(name).is_some_and(|method| method.sig.receiver().is_some())
                })
        };
        if let Some(interface) = interface.filter(|_| implemented.is_some()) {
            let is_left = |method: &&syn::TraitItemFn| {
                let is_own = |member: &ImplItem| matches!(member, ImplItem::Fn(own) if own.sig.ident == method.sig.ident);
                method.default.is_some() && method.attrs.is_empty() && !self.item.items.iter().any(is_own)
            };
            let left = interface
                .methods()
                .filter(is_left)
                .filter(|method| interface.hidden(&method.sig.ident).is_some());
            inherent.extend(left.filter_map(|method| {
                Some((
                    TokenStream::new(),
                    method.sig.ident.clone(),
                    provided_method_call(interface, &method.sig, self.trait_path().span())?,
                ))
            }));
        }
        let slot = keys::hash(&self.trait_path().to_token_stream().to_string()) % SLOTS;
        let (generics, inline, plain) = (with_mode(&self.generics(lookups)), inline(), &self.item.self_ty);
        let (generics, _, bounds) = generics.split_for_impl();
        let inherent = inherent.iter().filter(|(_, name, _)| !has_view(name)).map(|(cfg, name, members)| {
                let Some(unless_shadowed) = self.unless_shadowed(&twin, name) else {
                    return quote!(#cfg impl #generics #twin #bounds { #inline #members });
                };
                // If two traits have this method, the caller's imports decide between them, so neither becomes inherent.
            let key = |slot| keys::of_name(&format!("{name} {slot}"));
            let others = (0..SLOTS).filter(|&other| other != slot).map(key);
            let is_shared = quote!({ use __sj::fallbacks::NotDeclared as _; #(<__sj::Declared<#plain, #others>>::YES)||* });
            let key = key(slot);
            quote! {
                    #cfg impl __sj::Declares<#key> for #plain {}
                    #cfg impl #generics #twin #unless_shadowed + __sj::Unless<#is_shared> { #inline #members }
                }
            },
        );
        let (allow, builders) = (allow_lints(), self.builders(methods));
        let nominal = quote!(#allow const _: () = { #(#inherent)* #implemented #builders };);
        let (own, remote) = (self.local_trait(methods, lookups), self.remote_methods(methods, None, lookups));
        let reached = if_defined(owner, nominal, remote, lookups);
        if_twinned(owner, quote!(#own #reached), otherwise, lookups)
    }
}

/// An inherent method of the twin type that calls a provided method. Its types are inferred from the trait's impl of
/// `Method`.
fn provided_method_call(interface: &TraitInterface, plain: &Signature, place: Span) -> Option<TokenStream> {
    let span = Span::call_site().located_at(place);
    with_named_generics(plain)?;
    let (key, mut name) = (keys::of_name(&interface.qualified(&plain.ident)), plain.ident.clone());
    name.set_span(span);
    let (receiver, own, passed) = match plain.inputs.first()? {
        FnArg::Receiver(syn::Receiver { kind: syn::ReceiverKind::Reference(_, _, mutable), .. }) => {
            (quote!(&'__sj_own #mutable self,), quote!(&'__sj_own #mutable Self,), quote!(self,))
        }
        FnArg::Receiver(_) => (quote!(self,), quote!(Self,), quote!(self,)),
        FnArg::Typed(_) => {
            (quote!(), quote!(::core::marker::PhantomData<Self>,), quote!(::core::marker::PhantomData,))
        }
    };
    let (values, types): (Vec<_>, Vec<_>) = (0..argument_types(plain).count())
        .map(|index| (format_ident!("__sj_argument{index}"), format_ident!("__SjA{index}")))
        .unzip();
    let (method_trait, views) = (
        quote!(__sj::Method<__SjWhich, #key, __SjM, (#own #(#types,)*)>),
        receiver_views(&Signature { ident: name.clone(), ..plain.clone() }),
    );
    Some(quote_spanned! {span=>
        pub fn #name<'__sj_own, __SjWhich, #(#types),*>(#receiver #(#values: #types),*) -> <() as #method_trait>::Out
        where
            (): #method_trait,
        {
            <() as #method_trait>::call((#passed #(#values,)*))
        }
        #(#views)*
    })
}
