//! Finds the methods of a trait that an inherent method of the type hides, so that no call takes one for the other.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Ident, ImplItem, ItemImpl, Type};

use super::Block;
use super::twin_type::may_have_twin;
use crate::emit::common::scope::is_declared;
use crate::emit::traits::interface::Outline;
use crate::keys;
use crate::lints::allow_lints;
use crate::rewrite::{Context, may_be_marked_trait};
use crate::syntax::{has_arguments, quiet};

/// Whether [`probe`] can ask about the type. For any other, only marked methods are known.
fn can_probe(item: &ItemImpl, context: &Context) -> bool {
    item.generics.params.is_empty()
        && item.trait_.as_ref().is_some_and(|(path, _)| may_be_marked_trait(path))
        && matches!(&*item.self_ty, Type::Path(ty) if ty.qself.is_none() && !has_arguments(&ty.path) && may_have_twin(&ty.path, context))
}

/// A module with a constant for each method of the trait, which tells whether the type has its own.
///
/// No trait is in scope there but one with a byte of each name. An inherent function wins over that, and has no size.
pub fn probe(item: &ItemImpl, outline: Option<&Outline>, context: &Context) -> Option<TokenStream> {
    let written = item
        .items
        .iter()
        .filter_map(|member| if let ImplItem::Fn(method) = member { Some(&method.sig) } else { None });
    let declared = outline.into_iter().flat_map(Outline::methods).map(|method| &method.sig);
    let mut names: Vec<_> = written.chain(declared).map(|signature| quiet(&signature.ident)).collect();
    names.sort();
    names.dedup();
    let (runtime, owner, key, allow) =
        (&context.runtime, &item.self_ty, keys::of_item(&item.self_ty), allow_lints());
    can_probe(item, context).then(|| quote! {
        #allow
        impl #runtime::__twin::Locate<__sj_inherent::Local> for #runtime::__twin::Key<#key> {
            type Twins<__SjM> = ::core::marker::PhantomData<#owner>;
        }
        #allow
        mod __sj_inherent {
            pub(super) struct Local;
            trait Holds { type Type: ?::core::marker::Sized; }
            impl<T: ?::core::marker::Sized> Holds for ::core::marker::PhantomData<T> { type Type = T; }
            trait Absent { #(const #names: u8 = 0;)* }
            impl<T: ?::core::marker::Sized> Absent for T {}
            #(pub const #names: bool =
                ::core::mem::size_of_val(&<<#runtime::__twin::TwinsOf<#key, Local, ()> as Holds>::Type>::#names) == 0;)*
        }
    })
}

impl Block<'_> {
    /// For a trait's method, a constant that tells whether the type has an inherent one of that name.
    pub fn has_inherent(&self, name: &Ident) -> Option<TokenStream> {
        if can_probe(&self.item, self.context) {
            return Some(quote!({ __sj_inherent::#name }));
        }
        (self.item.trait_.is_some() && self.item.generics.params.is_empty())
            .then(|| is_declared(&self.item.self_ty, &name.to_string()))
    }

    /// A bound on `owner` that holds unless that is so.
    pub fn unless_hidden(&self, owner: &impl ToTokens, name: &Ident) -> Option<TokenStream> {
        self.has_inherent(name).map(|is_hidden| quote!(where for<'__sj_any> #owner: __sj::Unless<#is_hidden>))
    }

    /// The member that makes the trait's views fail for the inherent methods with no view of their own, which would win.
    pub fn hides(&self, outline: &Outline, is_twin: bool) -> Option<TokenStream> {
        can_probe(&self.item, self.context).then_some(())?;
        let arms = outline.methods().map(|method| {
            let (name, owner) = (&method.sig.ident, &self.item.self_ty);
            let (key, has_view) = (keys::of_name(&name.to_string()), is_declared(owner, &name.to_string()));
            let is_remote = is_twin.then(|| is_declared(owner, &format!("remote {name}"))).into_iter();
            quote!(#key => __sj_inherent::#name && (!#has_view #(|| #is_remote)*),)
        });
        let (hides, allow) = (outline.member("hides"), allow_lints());
        Some(
            quote!(#allow #[inline(always)] fn #hides(__sj_key: u64) -> bool { match __sj_key { #(#arms)* _ => false } }),
        )
    }

    /// Tells [`Self::hides`] that this `impl` could put no view on the twin type.
    pub fn declare_remote(&self) -> TokenStream {
        let declare = |member: &ImplItem| {
            let ImplItem::Fn(method) = member else { return None };
            let (cfg, owner, key) = (
                crate::emit::common::scope::cfg(&method.attrs),
                &self.item.self_ty,
                keys::of_name(&format!("remote {}", method.sig.ident)),
            );
            self.item.generics.params.is_empty().then(|| quote!(#cfg impl __sj::Declares<#key> for #owner {}))
        };
        self.item.items.iter().filter_map(declare).collect()
    }
}
