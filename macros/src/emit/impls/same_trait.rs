//! The twin of an impl of an operator, or of another trait whose signatures name no float: the same trait, for twin
//! types.
//!
//! ```text
//! impl Add for P { .. }   =>   impl<M> Add for __sj_P<M> { .. }
//! ```

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::visit_mut::VisitMut;
use syn::{ImplItem, ImplItemFn};

use super::header::HeaderMapper;
use super::twin_type::{TwinMethod, if_defined, if_twinned};
use super::{ImplBlock, is_of_foreign_trait};
use crate::analyze::Role;
use crate::emit::common::scope::cfg_attributes;
use crate::emit::common::signature::{helper_roles, inline, twin_function, with_mode};
use crate::emit::macro_rules::member_macro;
use crate::emit::traits::interface::TraitInterface;
use crate::errors::Errors;
use crate::rewrite::{Lookups, TypeMapper};
use crate::syntax::{has_arguments, last_name, where_predicates};
use crate::twin::Source;
use crate::{keys, known};

impl ImplBlock<'_> {
    /// Implements the same trait for the twin types, with the twins of `methods`. `interface` is given for a marked
    /// trait. For a trait of the user's, the impl exists only if the `Self` type has a twin.
    pub fn same_trait(
        &self,
        methods: &[&ImplItemFn],
        interface: Option<&TraitInterface>,
        lookups: &mut Lookups,
        errors: &mut Errors,
    ) -> TokenStream {
        let (item, context) = (&self.item, self.context);
        let Some((plain_path, _)) = &item.trait_ else { return TokenStream::new() };
        let bounds = interface.map(|interface| self.supertraits(interface, &quote!(Self), lookups));
        let is_foreign = is_of_foreign_trait(item);
        let mut head = HeaderMapper::new(context, lookups);
        let (owner, mut path) = (head.twin(&item.self_ty), plain_path.clone());
        let in_owner = head.named.len();
        head.visit_path_mut(&mut path);
        let mut named = head.named;
        named.truncate(if is_foreign { usize::MAX } else { in_owner });

        let twin = |method: &&ImplItemFn| {
            let roles = helper_roles(&method.sig, Role::Active);
            let source = Source { in_trait: true, ..Source::new(&method.sig, &method.block, &roles) };
            let (signature, body) = twin_function(&source, context, lookups, errors);
            TwinMethod {
                cfg: cfg_attributes(&method.attrs),
                plain: method.sig.clone(),
                signature,
                body,
                outline: None,
            }
        };
        let (methods, inline): (Vec<_>, _) = (methods.iter().map(twin).collect(), inline());
        let mut members: TokenStream = methods
            .iter()
            .map(|TwinMethod { cfg, signature, body, .. }| quote!(#cfg #inline #signature #body))
            .collect();
        for member in &item.items {
            match member {
                ImplItem::Fn(_) => {}
                ImplItem::Macro(call) => members.extend(member_macro(call, call.to_token_stream(), lookups)),
                ImplItem::Type(member) => {
                    let ty = TypeMapper::new(context, lookups).twin(&member.ty);
                    syn::ImplItemType { ty, ..member.clone() }.to_tokens(&mut members);
                }
                ImplItem::Const(constant) if self.named_owner().is_none() => {
                    members.extend(self.associated_constant(interface, constant))
                }
                other => other.to_tokens(&mut members),
            }
        }
        let generics = with_mode(&self.generics(lookups));
        let predicates = where_predicates(&generics);
        let (generics, _, _) = generics.split_for_impl();
        let direct = quote!(impl #generics #path for #owner where #(#predicates,)* #bounds { #members });
        if !is_foreign && named.is_empty() {
            return direct;
        }

        let is_forwarded =
            is_foreign && methods.iter().all(|method| known::FORWARDED.has(&method.plain.ident));
        let own = (is_forwarded || !is_foreign).then(|| self.local_trait(&methods, lookups));
        // A twin type with no parameters has a `Deref` already.
        let is_deref = last_name(plain_path).starts_with("Deref") && item.generics.params.is_empty();
        let mut twin = TokenStream::new();
        for plain in named.iter().rev().filter(|_| own.is_some()) {
            let remote_impls = if is_foreign {
                self.remote_operators(plain, &methods, lookups)
            } else {
                self.remote_methods(&methods, None, lookups)
            };
            let key =
                (is_deref && last_name(plain_path) == "Deref").then(|| keys::of_name("Deref")).into_iter();
            twin = if_twinned(
                plain,
                quote!(#own #remote_impls #(impl __sj::Declares<#key> for #plain {})*),
                twin,
                lookups,
            );
        }
        for plain in named.iter().filter(|plain| !is_deref || has_arguments(plain)) {
            twin = if_defined(plain, direct.clone(), twin, lookups);
        }
        twin
    }
}
