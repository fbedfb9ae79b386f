//! The twin of an `impl` block.
//!
//! Each method gets up to two twins. One is for a constant receiver and lives on the user's type,
//! where a call reaches it through a view. The other lives on the twin type under the method's own
//! name, and exists only if there is such a type.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{FnArg, Ident, ImplItem, ImplItemFn, ItemImpl, PathArguments, Signature, Type, parse_quote};

use super::bind::lowered_receiver;
use super::entry::Entry;
use super::foreign;
use super::function::{declare_marker, is_supported};
use super::signature::{
    can_take_active, forwarded, helper_roles, inline, twin_function, twin_signature, with_mode,
};
use super::twin_type::TwinMethod;
use super::views::{constant_twin, has_constant_twin, receiver_gate, view_method};
use super::{hidden, slopes};
use crate::analyze::Role;
use crate::arrays;
use crate::errors::Errors;
use crate::known;
use crate::options::{Attribute, Options};
use crate::rewrite::{Context, Lookups};
use crate::syntax::{idents, last_name, prefixed};
use crate::twin::Source;

pub fn twin(item: &mut ItemImpl, context: &Context, errors: &mut Errors) -> TokenStream {
    let mut context = context.with_generics(&item.generics);
    if let Type::Path(syn::TypePath { qself: None, path, .. }) = &*item.self_ty {
        let mut path = path.clone();
        for segment in &mut path.segments {
            if let PathArguments::AngleBracketed(arguments) = &mut segment.arguments {
                arguments.colon2_token = Some(Default::default());
            }
        }
        context.self_type = Some(path);
    }
    arrays::mark_methods(item, &context);
    let options: Vec<_> = methods_mut(item)
        .map(|method| {
            [Attribute::SparseJacobian, Attribute::Differentiable]
                .map(|ours| Options::take(ours, &mut method.attrs, errors))
        })
        .collect();
    methods_mut(item).for_each(|method| method.attrs.push(parse_quote!(#[allow(dead_code)])));
    if item.trait_.as_ref().is_some_and(|(path, _)| known::FOREIGN_TRAITS.has(last_name(path))) {
        return foreign::twin(item, &context, errors);
    }

    let block = Block { item: item.clone(), context: &context };
    let (mut lookups, mut markers, mut items) = (Lookups::default(), TokenStream::new(), TokenStream::new());
    let (mut on_twin, mut in_trait, mut gates) = (Vec::new(), Vec::new(), TokenStream::new());
    for (method, [entry, helper]) in methods(&block.item).zip(options) {
        items.extend(entry.iter().chain(&helper).filter_map(Options::mention));
        let slopes = helper.map(|options| options.slopes).unwrap_or_default();
        let cfg = super::cfg(&method.attrs);
        if let Some(options) = &entry {
            let (marker, bound) = block.bound_method(method, options, &mut lookups, errors);
            markers.extend(marker);
            items.extend(quote!(#cfg const _: () = { #bound };));
        } else if has_constant_twin(&method.sig) && item.trait_.is_none() {
            let (signature, body) = block.twin_of(method, &slopes, Role::Constant, &mut lookups, errors);
            let reached = block.reach(&method.sig, signature, &body);
            items.extend(quote!(#cfg const _: () = { #reached };));
        } else if has_constant_twin(&method.sig) && method.sig.receiver().is_some() {
            in_trait.push((
                cfg.clone(),
                super::traits::twin_method(&method.sig, Some(&method.block), &context, errors),
            ));
        }
        if item.trait_.is_none()
            && let Some(gate) = receiver_gate(&method.sig)
        {
            gates.extend(quote!(#cfg #gate));
        }
        if entry.is_none() && can_take_active(&method.sig) && slopes.is_empty() {
            // The method may only ever be called on constants.
            let mut if_called = Errors::default();
            let (signature, body) = block.twin_of(method, &[], Role::Active, &mut lookups, &mut if_called);
            let body = if_called.into_failing_body().unwrap_or(body);
            on_twin.push(TwinMethod { cfg, signature, body });
        }
    }
    item.items.extend(in_trait.into_iter().map(|(cfg, twin)| ImplItem::Verbatim(quote!(#cfg #twin))));
    if !gates.is_empty() {
        let ((generics, _, bounds), owner) = (item.generics.split_for_impl(), &item.self_ty);
        items.extend(quote!(impl #generics #owner #bounds { #gates }));
    }
    let (declaration, extension) = block.extension(&on_twin).unwrap_or_default();
    markers.extend(declaration);
    items.extend(block.on_twin_type(&on_twin, TokenStream::new(), extension, &mut lookups));
    let items = hidden(items, lookups, &context);
    quote!(#markers #items)
}

/// Those that get twins, as methods of arrays do not.
fn methods(item: &ItemImpl) -> impl Iterator<Item = &ImplItemFn> {
    let all = item
        .items
        .iter()
        .filter_map(|item| if let ImplItem::Fn(method) = item { Some(method) } else { None });
    all.filter(|method| !arrays::is_about_arrays(&method.sig))
}

fn methods_mut(item: &mut ItemImpl) -> impl Iterator<Item = &mut ImplItemFn> {
    let all = item
        .items
        .iter_mut()
        .filter_map(|item| if let ImplItem::Fn(method) = item { Some(method) } else { None });
    all.filter(|method| !arrays::is_about_arrays(&method.sig))
}

pub struct Block<'a> {
    pub item: ItemImpl,
    pub context: &'a Context,
}

impl Block<'_> {
    fn twin_of(
        &self,
        method: &ImplItemFn,
        slopes: &[(Ident, syn::Expr)],
        receiver: Role,
        lookups: &mut Lookups,
        errors: &mut Errors,
    ) -> (Signature, TokenStream) {
        let (name, roles) = (&method.sig.ident, helper_roles(&method.sig, receiver));
        if !slopes.is_empty() {
            return slopes::twin(
                &method.sig,
                &method.block,
                slopes,
                quote!(Self::#name),
                self.context,
                lookups,
                errors,
            );
        }
        let source = Source::new(&method.sig, &method.block, &roles);
        twin_function(&source, self.context, lookups, errors)
    }

    /// The twin for a constant receiver, and the way to it from a call.
    fn reach(&self, plain: &Signature, signature: Signature, body: &TokenStream) -> TokenStream {
        let twin = constant_twin(&signature, body);
        let (owner, inline) = (&self.item.self_ty, inline());
        let (generics, _, bounds) = self.item.generics.split_for_impl();
        let mut view_generics = with_mode(&self.item.generics);
        view_generics.params.insert(0, parse_quote!('__sj_view));
        let (view_generics, _, _) = view_generics.split_for_impl();
        let (name, twin_name) = (&plain.ident, prefixed("__sj_twin_", &plain.ident));
        let (way, view) = if plain.receiver().is_some() {
            let (find, method) =
                (prefixed("__sj_view_", name), view_method(signature, &owner.to_token_stream()));
            let way = quote!(pub fn #find<__SjM>(&self) -> View<'_, __SjM, Self> { View(self, ::core::marker::PhantomData) });
            (
                way,
                quote! {
                    pub struct View<'a, M, T>(&'a T, ::core::marker::PhantomData<M>);
                    impl<M, T> __sj::Guarded for View<'_, M, T> {}
                    impl #view_generics View<'__sj_view, __SjM, #owner> #bounds { #method }
                },
            )
        } else {
            (self.find_associated(plain, &twin_name), TokenStream::new())
        };
        let way = (!way.is_empty()).then(|| quote!(#[doc(hidden)] #[inline(always)] #way));
        quote!(impl #generics #owner #bounds { #[doc(hidden)] #inline pub #twin #way } #view)
    }

    /// Hands out the twin of a function with no receiver, if a pointer can hold it.
    fn find_associated(&self, plain: &Signature, twin_name: &Ident) -> TokenStream {
        if !plain.generics.params.is_empty() || idents(plain).any(|word| word == "impl") {
            return TokenStream::new();
        }
        let mut signature = twin_signature(
            plain,
            &helper_roles(plain, Role::Constant),
            None,
            self.context,
            &mut Lookups::standalone(),
        );
        let (arguments, find, output) =
            (forwarded(&mut signature), prefixed("__sj_find_", &plain.ident), &signature.output);
        let types = signature
            .inputs
            .iter()
            .filter_map(|input| if let FnArg::Typed(typed) = input { Some(&typed.ty) } else { None });
        quote! {
            pub fn #find<__SjM: __sj::Mode, F, A>(_: F) -> __sj::Associated<Self, fn(#(#types),*) #output, A> {
                __sj::Associated::new(|#(#arguments),*| Self::#twin_name::<__SjM>(#(#arguments),*))
            }
        }
    }

    /// The marker for a method marked `#[sparse_jacobian]`, and all that makes it bindable.
    fn bound_method(
        &self,
        method: &ImplItemFn,
        options: &Options,
        lookups: &mut Lookups,
        errors: &mut Errors,
    ) -> (TokenStream, TokenStream) {
        let name = &method.sig.ident;
        let (Some(owner), None) = (&self.context.self_type, &self.item.trait_) else {
            errors.at(name, "`#[sparse_jacobian]` needs a method of a named type, outside any trait; move the body to one, and call that");
            return Default::default();
        };
        let supported = is_supported(&method.sig, errors);
        let Some(entry) = Entry::new(&method.sig, options, self.context, errors).filter(|_| supported) else {
            return Default::default();
        };
        let marker = options
            .name
            .clone()
            .unwrap_or_else(|| format_ident!("{}_{}", last_name(owner), name, span = Span::call_site()));
        let (signature, body) = entry.twin(&method.block, lookups, errors);
        let reached = self.reach(&method.sig, signature, &body);
        let twin_name = prefixed("__sj_twin_", name);
        let (model, bind) = entry.model(&marker, quote!(<#owner>::#twin_name), &self.item.generics, lookups);
        let name_of_bind = prefixed("bind_", name);
        let nested = bind.twin_of_method(&name_of_bind, &self.item.self_ty, &self.item.generics);
        let (bind, (generics, _, bounds)) = (bind.plain(&name_of_bind), self.item.generics.split_for_impl());
        let lowered = self.on_twin_type(
            &[],
            lowered_receiver(&name_of_bind, &self.item.self_ty),
            TokenStream::new(),
            lookups,
        );
        (
            declare_marker(&method.vis, &marker, Some(name)),
            quote!(#reached #model impl #generics #owner #bounds { #bind } #nested #lowered),
        )
    }
}
