//! Twins for a type whose twin has no name where the `impl` stands. The runtime's `remote` says how they are reached.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{FnArg, Signature, Type};

use super::Block;
use super::header::Head;
use super::twin_type::TwinMethod;
use crate::analyze::Role;
use crate::emit::common::generics::{NameGenerics, explicit};
use crate::emit::common::signature::{
    argument_types, can_take_active, forwarded, generic_names, inline, is_clone, joined, method_impl,
    result_type, twin_signature, with_mode,
};
use crate::emit::traits::interface::Outline;
use crate::normalize::SpellSelf;
use crate::rewrite::{Lookups, Types};
use crate::syntax::{borrows, prefixed, replace_word};
use syn::visit_mut::VisitMut;

/// `signature` with `owner` for each `Self` that is left in its types, as that of a tuple or a slice is.
fn with_self(signature: &Signature, owner: &Type) -> Signature {
    struct Spell<'a>(&'a Type);
    impl VisitMut for Spell<'_> {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            match ty {
                Type::Path(named) if named.path.is_ident("Self") => ty.clone_from(self.0),
                _ => syn::visit_mut::visit_type_mut(self, ty),
            }
        }

        fn visit_receiver_mut(&mut self, _: &mut syn::Receiver) {}
    }
    let mut signature = signature.clone();
    Spell(owner).visit_signature_mut(&mut signature);
    signature
}

impl Block<'_> {
    /// The twin of the type, by way of the plain one.
    pub fn owner_twin(&self, lookups: &mut Lookups) -> Type {
        Types::new(self.context, lookups).twin(&self.item.self_ty)
    }

    /// Puts `methods` on the twin type, in a local trait and under names that no call has.
    pub fn own_trait(&self, methods: &[TwinMethod], lookups: &mut Lookups) -> TokenStream {
        let twin = self.owner_twin(lookups);
        let renamed = |signature: &Signature| Signature {
            ident: prefixed("__sj_own_", &signature.ident),
            ..signature.clone()
        };
        let heads = methods.iter().map(|TwinMethod { cfg, signature, .. }| {
            let mut head = renamed(&with_self(signature, &twin));
            forwarded(&mut head);
            if let Some(FnArg::Receiver(receiver)) = head.inputs.first_mut() {
                receiver.mutability = None;
            }
            quote!(#cfg #head;)
        });
        let (inline, generics) = (inline(), with_mode(&self.generics(lookups)));
        let bodies = methods.iter().map(|TwinMethod { cfg, signature, body, .. }| {
            let signature = renamed(signature);
            quote!(#cfg #inline #signature #body)
        });
        let (generics, arguments, bounds) = generics.split_for_impl();
        quote! {
            pub trait __SjOwn #generics #bounds { #(#heads)* }
            impl #generics __SjOwn #arguments for #twin #bounds { #(#bodies)* }
        }
    }

    /// The path of the method `name` in that trait.
    pub fn own_method(&self, name: &syn::Ident, lookups: &mut Lookups) -> TokenStream {
        let (twin, name) = (self.owner_twin(lookups), prefixed("__sj_own_", name));
        let (lifetimes, others) =
            (self.item.generics.lifetimes().map(|p| &p.lifetime), generic_names(&self.item.generics));
        quote!(<#twin as __SjOwn<#(#lifetimes,)* __SjM, #(#others),*>>::#name)
    }

    /// Lets calls reach the methods of that trait.
    ///
    /// Those for a float go by the name of the marked trait too, as any number of traits may `extend` it.
    pub fn remote_methods(
        &self,
        methods: &[TwinMethod],
        extend: Option<&Outline>,
        lookups: &mut Lookups,
    ) -> TokenStream {
        let (mut impls, twin, outer) = (TokenStream::new(), self.owner_twin(lookups), self.generics(lookups));
        for TwinMethod { cfg, plain, signature: own, .. } in methods {
            let Some(named) = explicit(plain).filter(|_| can_take_active(plain) || !borrows(plain)) else {
                continue;
            };
            let signature = twin_signature(
                &named,
                &vec![Role::Active; named.inputs.len()],
                None,
                &self.context.with_generics(&named.generics),
                lookups,
            );
            let signature = with_self(&signature, &twin);
            // One that takes no float returns plain values.
            let signature = if can_take_active(plain) {
                signature
            } else {
                Signature { output: own.output.clone(), ..signature }
            };
            let (name, own, given) = (
                extend.map_or_else(|| plain.ident.to_string(), |outline| outline.qualified(&plain.ident)),
                self.own_method(&plain.ident, lookups),
                generic_names(&plain.generics),
            );
            let call = |names: &[syn::Ident]| quote!(#own::<#(#given),*>(#(#names),*));
            let function = method_impl(&format!("::{name}"), &twin, &outer, &signature, call);
            impls.extend(quote!(#cfg #function));
            let Some(receiver) = plain.receiver() else { continue };
            let method = method_impl(&name, argument_types(&signature).next(), &outer, &signature, call);
            impls.extend(quote!(#cfg #method));
            // A view lends the receiver.
            if matches!(receiver.kind, syn::ReceiverKind::Value) {
                let mut lent = signature.clone();
                lent.inputs[0] = syn::parse_quote!(lent: &'__sj_lent Self);
                if let FnArg::Typed(typed) = &mut lent.inputs[0] {
                    *typed.ty = Type::Verbatim(replace_word(&typed.ty, "Self", &twin.to_token_stream()));
                }
                lent.generics.params.insert(0, syn::parse_quote!('__sj_lent));
                let mut is_liftable = is_clone(twin.clone());
                if let syn::WherePredicate::Type(bound) = &mut is_liftable {
                    bound.bounds = syn::parse_quote!(__sj::Duplicate<__SjM>);
                }
                lent.generics.make_where_clause().predicates.push(is_liftable);
                let method = method_impl(&name, argument_types(&lent).next(), &outer, &lent, |names| {
                    let (first, others) = (&names[0], &names[1..]);
                    quote!(#own::<#(#given),*>(__sj::Duplicate::<__SjM>::duplicate(#first), #(#others),*))
                });
                impls.extend(quote!(#cfg #method));
            }
        }
        impls
    }

    /// Lets the operators that the twin of `plain` forwards reach these methods of that trait.
    pub fn remote_operators(
        &self,
        plain: &syn::Path,
        methods: &[TwinMethod],
        lookups: &mut Lookups,
    ) -> TokenStream {
        let mut impls = TokenStream::new();
        for TwinMethod { cfg, plain: method, .. } in methods {
            let Some(mut named) = explicit(method) else { continue };
            let mut lifetimes = NameGenerics::new(&named.generics);
            lifetimes.count = named.generics.params.len();
            let mut owner = (*self.item.self_ty).clone();
            lifetimes.visit_type_mut(&mut owner);
            SpellSelf(&syn::parse_quote!(__SjSelf)).visit_signature_mut(&mut named);
            let (names, name, own) =
                (forwarded(&mut named), &method.ident, self.own_method(&method.ident, lookups));
            let mut head = Head::new(self.context, lookups);
            let mut map = |ty: &Type| {
                let spelled = replace_word(ty, "__SjSelf", &owner.to_token_stream());
                head.twin(&syn::parse2(spelled).unwrap_or_else(|_| ty.clone()))
            };
            let (types, result): (Vec<_>, _) =
                (argument_types(&named).map(&mut map).collect(), map(&result_type(&named)));
            let generics = with_mode(&joined(&self.generics(lookups), &lifetimes.generics));
            let ((generics, _, bounds), inline) = (generics.split_for_impl(), inline());
            impls.extend(quote! {
                #cfg
                impl #generics __sj::Operator<__sj::names::#name, (__SjM, (#(#types,)*))> for #plain #bounds {
                    type Out = #result;
                    #inline
                    fn call((#(#names,)*): (#(#types,)*)) -> #result { #own(#(#names),*) }
                }
            });
        }
        impls
    }
}
