//! Remote methods: the twins of an `impl` in a module where the twin type's name is not in scope.
//!
//! A `use` imports only the plain type, and an inherent impl cannot go through an alias. So the twins go into a local
//! trait, and each gets an impl of the runtime's `Method` or `Operator`, keyed by its name. `rewrite/calls/remote.rs`
//! has the call sites.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{FnArg, Signature, Type};

use super::ImplBlock;
use super::header::HeaderMapper;
use super::twin_type::TwinMethod;
use crate::analyze::Role;
use crate::emit::common::generics::{NameGenerics, with_named_generics};
use crate::emit::common::signature::{
    argument_types, can_take_active, clone_bound, generic_names, inline, merge_generics, method_impl,
    rename_parameters, result_type, twin_signature, with_mode,
};
use crate::emit::traits::interface::TraitInterface;
use crate::normalize::SubstituteSelf;
use crate::rewrite::{Lookups, TypeMapper};
use crate::syntax::{borrows, prefixed, replace_word};
use syn::visit_mut::VisitMut;

/// `signature` with `owner` for each remaining `Self`. One remains where the type has no path, as for a tuple or a
/// slice.
fn with_self(signature: &Signature, owner: &Type) -> Signature {
    struct SubstituteSelfType<'a>(&'a Type);
    impl VisitMut for SubstituteSelfType<'_> {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            match ty {
                Type::Path(named) if named.path.is_ident("Self") => ty.clone_from(self.0),
                _ => syn::visit_mut::visit_type_mut(self, ty),
            }
        }

        fn visit_receiver_mut(&mut self, _: &mut syn::Receiver) {}
    }
    let mut signature = signature.clone();
    SubstituteSelfType(owner).visit_signature_mut(&mut signature);
    signature
}

impl ImplBlock<'_> {
    /// The twin type, as a projection from the plain type.
    pub fn owner_twin(&self, lookups: &mut Lookups) -> Type {
        TypeMapper::new(self.context, lookups).twin(&self.item.self_ty)
    }

    /// Implements `methods` for the twin type in the local trait `__SjOwn`, under prefixed names that no call can
    /// collide with.
    pub fn local_trait(&self, methods: &[TwinMethod], lookups: &mut Lookups) -> TokenStream {
        let twin = self.owner_twin(lookups);
        let renamed = |signature: &Signature| Signature {
            ident: prefixed("__sj_own_", &signature.ident),
            ..signature.clone()
        };
        let heads = methods.iter().map(|TwinMethod { cfg, signature, .. }| {
            let mut head = renamed(&with_self(signature, &twin));
            rename_parameters(&mut head);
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

    /// The path of the method `name` in the local trait.
    pub fn local_trait_method(&self, name: &syn::Ident, lookups: &mut Lookups) -> TokenStream {
        let (twin, name) = (self.owner_twin(lookups), prefixed("__sj_own_", name));
        let (lifetimes, others) =
            (self.item.generics.lifetimes().map(|p| &p.lifetime), generic_names(&self.item.generics));
        quote!(<#twin as __SjOwn<#(#lifetimes,)* __SjM, #(#others),*>>::#name)
    }

    /// The impls of `Method` that forward to the local trait. With `extend`, their keys include that marked trait's, as
    /// several traits may add a method of one name to a float.
    pub fn remote_methods(
        &self,
        methods: &[TwinMethod],
        extend: Option<&TraitInterface>,
        lookups: &mut Lookups,
    ) -> TokenStream {
        let (mut impls, twin, outer) = (TokenStream::new(), self.owner_twin(lookups), self.generics(lookups));
        for TwinMethod { cfg, plain, signature: own, .. } in methods {
            let Some(named) =
                with_named_generics(plain).filter(|_| can_take_active(plain) || !borrows(plain))
            else {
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
            // A method that takes no float returns plain values.
            let signature = if can_take_active(plain) {
                signature
            } else {
                Signature { output: own.output.clone(), ..signature }
            };
            let (name, own, given) = (
                extend.map_or_else(|| plain.ident.to_string(), |interface| interface.qualified(&plain.ident)),
                self.local_trait_method(&plain.ident, lookups),
                generic_names(&plain.generics),
            );
            let call = |names: &[syn::Ident]| quote!(#own::<#(#given),*>(#(#names),*));
            let function = method_impl(&format!("::{name}"), &twin, &outer, &signature, call);
            impls.extend(quote!(#cfg #function));
            let Some(receiver) = plain.receiver() else { continue };
            let method = method_impl(&name, argument_types(&signature).next(), &outer, &signature, call);
            impls.extend(quote!(#cfg #method));
            // A call through a view has only a borrow, so a by-value method also gets an impl that copies the receiver.
            if matches!(receiver.kind, syn::ReceiverKind::Value) {
                let mut lent = signature.clone();
                lent.inputs[0] = syn::parse_quote!(lent: &'__sj_lent Self);
                if let FnArg::Typed(typed) = &mut lent.inputs[0] {
                    *typed.ty = Type::Verbatim(replace_word(&typed.ty, "Self", &twin.to_token_stream()));
                }
                lent.generics.params.insert(0, syn::parse_quote!('__sj_lent));
                let mut is_liftable = clone_bound(twin.clone());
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

    /// The impls of `Operator` that forward to the local trait. The operators of the twin of `plain` call them.
    pub fn remote_operators(
        &self,
        plain: &syn::Path,
        methods: &[TwinMethod],
        lookups: &mut Lookups,
    ) -> TokenStream {
        let mut impls = TokenStream::new();
        for TwinMethod { cfg, plain: method, .. } in methods {
            let Some(mut named) = with_named_generics(method) else { continue };
            let mut lifetimes = NameGenerics::new(&named.generics);
            lifetimes.count = named.generics.params.len();
            let mut owner = (*self.item.self_ty).clone();
            lifetimes.visit_type_mut(&mut owner);
            SubstituteSelf(&syn::parse_quote!(__SjSelf)).visit_signature_mut(&mut named);
            let (names, name, own) = (
                rename_parameters(&mut named),
                &method.ident,
                self.local_trait_method(&method.ident, lookups),
            );
            let mut head = HeaderMapper::new(self.context, lookups);
            let mut map = |ty: &Type| {
                let spelled = replace_word(ty, "__SjSelf", &owner.to_token_stream());
                head.twin(&syn::parse2(spelled).unwrap_or_else(|_| ty.clone()))
            };
            let (types, result): (Vec<_>, _) =
                (argument_types(&named).map(&mut map).collect(), map(&result_type(&named)));
            let generics = with_mode(&merge_generics(&self.generics(lookups), &lifetimes.generics));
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
