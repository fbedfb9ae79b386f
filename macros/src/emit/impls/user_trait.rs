//! An `impl` of a trait that may be the user's.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{FnArg, ImplItem, ItemImpl, Path, Signature, Type};

use super::twin_type::{TwinMethod, if_defined, if_twinned, receiver_views, twin_type};
use super::{Block, Method};
use crate::analyze::Role;
use crate::emit::common::generics::explicit;
use crate::emit::common::scope::spelled_out;
use crate::emit::common::signature::{
    argument_types, as_safe_as, forwarded, generic_names, helper_roles, inline, is_generic, with_mode,
};
use crate::emit::common::slopes::helper_twin;
use crate::emit::functions::root_context;
use crate::emit::impls;
use crate::emit::traits::hidden_methods::Writer;
use crate::emit::traits::interface::Outline;
use crate::emit::traits::objects;
use crate::errors::Errors;
use crate::lints::{allow_lints, allowed_in};
use crate::rewrite::{Context, Lookups, may_be_marked_trait};
use crate::syntax::{Parenthesize, has_word, idents, importable, last_name, replace_word};
use crate::twin::Source;
use crate::{keys, known};

/// An `impl` cannot ask whether any other has a method. It declares its own in one of this many slots, and asks for the rest.
/// Two that meet in a slot are a compile error.
const SLOTS: u64 = 16;

/// Hands `item` to the macro of its trait, which calls [`implement`]. `None` if the trait cannot have one.
pub fn ask_trait(item: &ItemImpl, context: &Context) -> Option<TokenStream> {
    let is_own = |path: &&Path| {
        may_be_marked_trait(path)
            || known::FOREIGN_TRAITS.has(last_name(path)) && !impls::is_of_foreign_trait(item)
    };
    let path = importable(item.trait_.as_ref().map(|(path, _)| path).filter(is_own)?);
    let (runtime, definition) = (&context.runtime, &context.definition);
    // The methods for a float may be in a trait of ours, which must be in scope wherever the `impl` is.
    let names_floats = Block { item: item.clone(), context }.names_floats();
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

/// `tokens` are the trait's outline and the option `definition`, each in brackets that may be empty, and then the `impl`.
pub fn implement(tokens: TokenStream) -> TokenStream {
    let parse = |input: ParseStream<'_>| {
        let (outline, definition);
        syn::bracketed!(outline in input);
        syn::bracketed!(definition in input);
        Ok((
            (!outline.is_empty()).then(|| outline.parse::<Outline>()).transpose()?,
            (!definition.is_empty()).then(|| definition.parse::<Path>()).transpose()?,
            input.parse::<ItemImpl>()?,
        ))
    };
    let allowed = allowed_in(&tokens);
    let (outline, definition, mut item) = match parse.parse2(tokens) {
        Ok(parsed) => parsed,
        Err(error) => return error.into_compile_error(),
    };
    let (mut errors, context) = (Errors::default(), Context { allowed, definition, ..root_context() });
    syn::visit_mut::VisitMut::visit_item_impl_mut(&mut Parenthesize, &mut item);
    let (_, twin) = impls::twin(&mut item, outline.as_ref(), &context, &mut errors);
    let probe = crate::emit::impls::shadowing::probe(&item, outline.as_ref(), &context);
    quote!(#probe #item #twin #errors)
}

impl Block<'_> {
    pub fn trait_path(&self) -> &Path {
        &self.item.trait_.as_ref().expect("this is asked of a trait's impl").0
    }

    /// The hidden methods for a constant receiver, which go into the user's `impl`.
    pub fn hidden_methods(
        &self,
        outline: &Outline,
        methods: &[Method<'_>],
        errors: &mut Errors,
    ) -> Vec<TokenStream> {
        let (path, context) =
            (self.trait_path().to_token_stream(), &Context { in_trait: true, ..self.context.clone() });
        let is_marked = outline.member("is_marked");
        // A macro may write a body in place of one that the trait provides.
        let is_whole = !self.item.items.iter().any(|member| matches!(member, ImplItem::Macro(_)));
        let mut members = vec![quote!(#[inline(always)] fn #is_marked() -> bool { #is_whole })];
        for Method { item, helper, .. } in methods {
            let Some(hidden) = outline.hidden(&item.sig.ident) else { continue };
            let (writer, lookups) = (Writer::new(&hidden, &item.sig, context), &mut Lookups::standalone());
            let body = if hidden.for_constants && !helper.skip {
                let (name, roles) = (&item.sig.ident, helper_roles(&item.sig, Role::Constant));
                let source = Source { in_trait: true, ..Source::new(&item.sig, &item.block, &roles) };
                let (signature, body) = helper_twin(
                    &source,
                    &helper.slopes,
                    quote!(<Self as #path>::#name),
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
            let (cfg, method) = (crate::emit::common::scope::cfg(&item.attrs), writer.method(body, false));
            members.push(quote!(#cfg #method));
        }
        let is_sized = !matches!(*self.item.self_ty, Type::Slice(_) | Type::TraitObject(_))
            && !idents(&self.item.self_ty).eq(["str"])
            && !has_word(&self.item.generics, "Sized")
            && !has_word(&self.item.generics.where_clause, "Sized");
        members.extend(self.hides(outline, false).map(|hides| spelled_out(context, hides)));
        members.extend(objects::in_impl(outline, &path, context).filter(|_| is_sized));
        members
    }

    /// The twin, if the trait needs no hidden method for it: an operator of the user's, or methods for numbers.
    pub fn as_same_trait(
        &self,
        outline: &Outline,
        methods: &[Method<'_>],
        lookups: &mut Lookups,
        errors: &mut Errors,
    ) -> Option<TokenStream> {
        let is_operator = outline.is_operator() && self.named_owner().is_some();
        let is_whole = methods.iter().all(|method| !method.helper.skip && method.helper.slopes.is_empty());
        let is_for_numbers = self.names_floats() && self.named_owner().is_none();
        (outline.is_closed() && is_whole && (is_operator || is_for_numbers)).then(|| {
            self.same_trait(
                &Vec::from_iter(methods.iter().map(|method| method.item)),
                Some(outline),
                lookups,
                errors,
            )
        })
    }

    /// Lets calls in any module reach the twins of an `impl` for a float, a slice of them or the like.
    ///
    /// Either the twin of that type meets the trait's bound, or calls find its methods with no view: both would be ambiguous.
    fn for_numbers(
        &self,
        outline: &Outline,
        methods: &[TwinMethod],
        lookups: &mut Lookups,
    ) -> Option<TokenStream> {
        let owner = self.item.self_ty.to_token_stream().to_string();
        let is_nameable =
            |method: &TwinMethod| !is_generic(&method.plain) && explicit(&method.plain).is_some();
        let reached = if self.names_floats() && outline.has_constructor() {
            self.trait_for_twin(outline, &self.owner_twin(lookups).to_token_stream(), methods, lookups)?
        } else {
            (known::EXTENDED_TYPES.has(owner) && methods.iter().all(is_nameable)).then_some(())?;
            self.remote_methods(methods, Some(outline), lookups)
        };
        let own = self.own_trait(methods, lookups);
        Some(quote!(#own #reached))
    }

    /// Gives the twin type the trait's methods if there is such a type, and else leaves `otherwise`.
    pub fn trait_on_twin_type(
        &self,
        outline: Option<&Outline>,
        methods: &[TwinMethod],
        otherwise: TokenStream,
        lookups: &mut Lookups,
    ) -> TokenStream {
        let Some(owner) = self.named_owner() else {
            return outline
                .and_then(|outline| self.for_numbers(outline, methods, lookups))
                .unwrap_or(otherwise);
        };
        let (twin, mut inherent) = (twin_type(owner, self.context, lookups), Vec::new());
        for TwinMethod { cfg, signature, .. } in methods {
            let (mut signature, own) = (signature.clone(), self.own_method(&signature.ident, lookups));
            let receiver = signature.receiver().map(|receiver| receiver.self_token).into_iter();
            let (arguments, given) = (
                forwarded(&mut signature),
                generic_names(&signature.generics).into_iter().cloned().collect::<Vec<_>>(),
            );
            let call = as_safe_as(&signature, quote!(#own::<#(#given),*>(#(#receiver,)* #(#arguments),*)));
            // Under our edition's rules, the result may borrow all that the trait's does.
            let (head, views) = (replace_word(&signature, "impl", &quote!(impl)), receiver_views(&signature));
            inherent.push((cfg.clone(), signature.ident.clone(), quote!(pub #head { #call } #(#views)*)));
        }
        let implemented = outline.and_then(|outline| self.trait_for_twin(outline, &twin, methods, lookups));
        // A type may implement a generic trait several times. The trait's view tells those apart, where a call has one.
        let has_view = |name: &syn::Ident| {
            implemented.is_some()
                && outline.is_some_and(|outline| {
                    outline.item.generics.type_params().next().is_some()
                        && outline.hidden(name).is_some_and(|hidden| hidden.for_constants)
                        && outline.method(name).is_some_and(|method| method.sig.receiver().is_some())
                })
        };
        if let Some(outline) = outline.filter(|_| implemented.is_some()) {
            let is_left = |method: &&syn::TraitItemFn| {
                let is_own = |member: &ImplItem| matches!(member, ImplItem::Fn(own) if own.sig.ident == method.sig.ident);
                method.default.is_some() && method.attrs.is_empty() && !self.item.items.iter().any(is_own)
            };
            let left = outline
                .methods()
                .filter(is_left)
                .filter(|method| outline.hidden(&method.sig.ident).is_some());
            inherent.extend(left.filter_map(|method| {
                Some((
                    TokenStream::new(),
                    method.sig.ident.clone(),
                    to_default(outline, &method.sig, self.trait_path().span())?,
                ))
            }));
        }
        let slot = keys::hash(&self.trait_path().to_token_stream().to_string()) % SLOTS;
        let (generics, inline, plain) = (with_mode(&self.generics(lookups)), inline(), &self.item.self_ty);
        let (generics, _, bounds) = generics.split_for_impl();
        let inherent = inherent.iter().filter(|(_, name, _)| !has_view(name)).map(|(cfg, name, members)| {
                let Some(unless_hidden) = self.unless_hidden(&twin, name) else {
                    return quote!(#cfg impl #generics #twin #bounds { #inline #members });
                };
                // If two traits have this method, only the caller's scope tells which is meant, so neither becomes inherent.
            let key = |slot| keys::of_name(&format!("{name} {slot}"));
            let others = (0..SLOTS).filter(|&other| other != slot).map(key);
            let is_shared = quote!({ use __sj::fallbacks::NotDeclared as _; #(<__sj::Declared<#plain, #others>>::YES)||* });
            let key = key(slot);
            quote! {
                    #cfg impl __sj::Declares<#key> for #plain {}
                    #cfg impl #generics #twin #unless_hidden + __sj::Unless<#is_shared> { #inline #members }
                }
            },
        );
        let (allow, builders) = (allow_lints(), self.builders(methods));
        let nominal = quote!(#allow const _: () = { #(#inherent)* #implemented #builders };);
        let (own, remote) = (self.own_trait(methods, lookups), self.remote_methods(methods, None, lookups));
        let reached = if_defined(owner, nominal, remote, lookups);
        if_twinned(owner, quote!(#own #reached), otherwise, lookups)
    }
}

/// A method of the twin type that calls the trait's own. Its types are inferred from the way that the trait has left.
fn to_default(outline: &Outline, plain: &Signature, place: Span) -> Option<TokenStream> {
    let span = Span::call_site().located_at(place);
    explicit(plain)?;
    let (key, mut name) = (keys::of_name(&outline.qualified(&plain.ident)), plain.ident.clone());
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
    let (way, views) = (
        quote!(__sj::Method<__SjWhich, #key, __SjM, (#own #(#types,)*)>),
        receiver_views(&Signature { ident: name.clone(), ..plain.clone() }),
    );
    Some(quote_spanned! {span=>
        pub fn #name<'__sj_own, __SjWhich, #(#types),*>(#receiver #(#values: #types),*) -> <() as #way>::Out
        where
            (): #way,
        {
            <() as #way>::call((#passed #(#values,)*))
        }
        #(#views)*
    })
}
