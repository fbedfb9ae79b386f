//! The twins of methods whose receiver stays constant. They are added to the user's type, and are called through a
//! view.
//!
//! ```text
//! impl Model { fn rate(&self, x: f64) -> f64 }
//!     =>   impl Model { fn __sj_twin_rate<M>(&self, x: Active<f64, M>) -> Active<f64, M>
//!                       fn __sj_view_rate<M>(&self) -> __SjView<M, Self> }
//! ```

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{Ident, ImplItemFn, Signature, parse_quote};

use super::{ImplBlock, Method};
use crate::analyze::Role;
use crate::emit::common::generics::with_named_generics;
use crate::emit::common::marker::declare_marker;
use crate::emit::common::signature::{
    argument_types, generic_names, helper_roles, inline, is_generic, is_supported, rename_parameters,
    twin_signature, unsafe_if_needed, with_mode,
};
use crate::emit::common::slopes::helper_twin;
use crate::emit::common::views::{constant_twin, has_constant_twin, view_method};
use crate::emit::entry::EntryPoint;
use crate::emit::entry::bind::lowered_receiver;
use crate::errors::Errors;
use crate::options::Options;
use crate::rewrite::Lookups;
use crate::syntax::{flattened, has_word, idents, last_name, prefixed, replace_word};
use crate::twin::Source;

impl ImplBlock<'_> {
    /// The twin of `method` for a constant receiver and its view, or nothing if it can have none.
    pub fn for_constants(
        &self,
        method: &Method<'_>,
        lookups: &mut Lookups,
        errors: &mut Errors,
    ) -> TokenStream {
        let plain = &method.item.sig;
        let can_hold = self.item.trait_.is_none()
            || self.named_owner().is_some() && !self.names_floats() && plain.receiver().is_some();
        if method.helper.skip || !can_hold || !has_constant_twin(plain) {
            return TokenStream::new();
        }
        let (name, roles) = (&plain.ident, helper_roles(plain, Role::Constant));
        let source = Source::new(plain, &method.item.block, &roles);
        let twin = self.constant_twin_name(name);
        let own = |given| quote!(Self::#twin::<__SjM, #given>);
        let (signature, body) = helper_twin(
            &source,
            &method.helper.slopes,
            quote!(Self::#name),
            Some(&own),
            self.context,
            lookups,
            errors,
        );
        self.twin_and_view(plain, signature, &body)
    }

    /// The twin of a trait's method has a name of its own, since an inherent method may shadow that method.
    fn constant_twin_name(&self, name: &Ident) -> Ident {
        prefixed(if self.item.trait_.is_some() { "__sj_trait_twin_" } else { "__sj_twin_" }, name)
    }

    /// The `impl` with this twin, and the view or the finder through which a call reaches it.
    fn twin_and_view(&self, plain: &Signature, signature: Signature, body: &TokenStream) -> TokenStream {
        let (name, twin_name) = (&plain.ident, self.constant_twin_name(&plain.ident));
        let twin = constant_twin(&signature, &twin_name, body);
        let (owner, inline) = (&self.item.self_ty, inline());
        let (generics, _, bounds) = self.item.generics.split_for_impl();
        let mut view_generics = with_mode(&self.item.generics);
        view_generics.params.insert(0, parse_quote!('__sj_view));
        let (view_generics, _, _) = view_generics.split_for_impl();
        let (finder, view) = if plain.receiver().is_some() {
            let (find, method) = (
                prefixed("__sj_view_", name),
                view_method(
                    signature,
                    &quote!(self.0),
                    &owner.to_token_stream(),
                    &quote!(<#owner>::#twin_name),
                ),
            );
            let finder = quote!(pub fn #find<__SjM>(&self) -> __SjView<'_, __SjM, Self> { __SjView(self, ::core::marker::PhantomData) });
            (
                finder,
                quote! {
                    pub struct __SjView<'a, M, T>(&'a T, ::core::marker::PhantomData<M>);
                    impl<M, T> __sj::Guarded for __SjView<'_, M, T> {}
                    impl #view_generics __SjView<'__sj_view, __SjM, #owner> #bounds { #method }
                },
            )
        } else {
            (self.find_associated(plain, &twin_name), TokenStream::new())
        };
        let finder = (!finder.is_empty()).then(|| quote!(#[doc(hidden)] #[inline(always)] #finder));
        let bounds = self.unless_shadowed(owner, name).unwrap_or_else(|| bounds.to_token_stream());
        quote!(impl #generics #owner #bounds { #[doc(hidden)] #inline pub #twin #finder } #view)
    }

    /// For a function with no receiver: the function `__sj_find_<name>`, which takes the plain function and returns a
    /// pointer to its twin.
    fn find_associated(&self, plain: &Signature, twin_name: &Ident) -> TokenStream {
        // A closure over active numbers cannot be lowered.
        let takes_closure = idents(plain)
            .chain(idents(&plain.generics.where_clause))
            .any(|word| word.to_string().starts_with("Fn"));
        let named = if is_generic(plain) {
            with_named_generics(plain).filter(|_| !takes_closure && !has_projection(plain))
        } else {
            Some(plain.clone())
        };
        let Some(named) = named.filter(|named| !has_word(&named.output, "impl")) else {
            return TokenStream::new();
        };
        let (roles, context) =
            (helper_roles(plain, Role::Constant), self.context.with_generics(&named.generics));
        let mut signature = twin_signature(&named, &roles, None, &context, &mut Lookups::standalone());
        let (arguments, find) = (rename_parameters(&mut signature), prefixed("__sj_find_", &plain.ident));
        let mut generics = with_mode(&signature.generics);
        generics.params.extend::<[syn::GenericParam; 3]>([
            parse_quote!(__SjF),
            parse_quote!(__SjA),
            parse_quote!(__SjOut),
        ]);
        // The plain function's type parameters must be inferred too. They are the lowered types of the twin's.
        let (predicates, mut inputs) = (
            &mut generics.make_where_clause().predicates,
            argument_types(&named).map(|ty| quote!(#ty,)).collect::<TokenStream>(),
        );
        for name in named.generics.type_params().map(|parameter| &parameter.ident) {
            predicates.push(parse_quote!(#name: __sj::Lift<__SjM>));
            inputs = replace_word(inputs, &name.to_string(), &quote!(<#name as __sj::Lift<__SjM>>::Plain));
        }
        predicates.push(if is_generic(plain) {
            parse_quote!(__SjF: ::core::ops::FnOnce(#inputs) -> __SjOut)
        } else {
            parse_quote!((): __sj::fallbacks::Unused<__SjOut>)
        });
        let (types, output, given) =
            (argument_types(&signature), &signature.output, generic_names(&plain.generics));
        let (generics, _, bounds) = generics.split_for_impl();
        let call = unsafe_if_needed(plain, quote!(Self::#twin_name::<__SjM, #(#given),*>(#(#arguments),*)));
        quote! {
            pub fn #find #generics(_: ::core::marker::PhantomData<__SjM>, _: __SjF) -> __sj::Associated<Self, fn(#(#types),*) #output, __SjA> #bounds {
                __sj::Associated::new(|#(#arguments),*| #call)
            }
        }
    }

    /// For a `#[sparse_jacobian]` method: its marker type, and its twin, `Model` impl and `bind_<name>`.
    pub fn bound_method(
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
        let Some(entry) = EntryPoint::new(&method.sig, options, self.context, errors).filter(|_| supported)
        else {
            return Default::default();
        };
        let marker = options
            .name
            .clone()
            .unwrap_or_else(|| format_ident!("{}_{}", last_name(owner), name, span = Span::call_site()));
        let (signature, body) = entry.twin(&method.block, lookups, errors);
        let reached = self.twin_and_view(&method.sig, signature, &body);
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

/// Whether an argument's type is an associated type of a parameter.
fn has_projection(signature: &Signature) -> bool {
    let is_parameter = |token: &proc_macro2::TokenTree| {
        signature.generics.type_params().any(|parameter| parameter.ident == token.to_string())
    };
    argument_types(signature)
        .any(|ty| flattened(ty).windows(2).any(|pair| is_parameter(&pair[0]) && pair[1].to_string() == ":"))
}
