//! Detects the trait methods that an inherent method of the same name shadows.
//!
//! The plain call `a.f()` goes to the inherent `f`. If that has no twin, the twin's call must fail, and not reach the
//! trait's `f`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Ident, ImplItem, ItemImpl, Type};

use super::ImplBlock;
use super::twin_type::may_have_twin;
use crate::emit::common::scope::{cfg_attributes, is_declared};
use crate::emit::traits::interface::TraitInterface;
use crate::keys;
use crate::lints::allow_lints;
use crate::rewrite::{Context, may_be_marked_trait};
use crate::syntax::{has_arguments, lint_exempt};

/// Whether [`probe`] works for this `impl`. For any other, only marked inherent methods can be detected.
fn can_probe(item: &ItemImpl, context: &Context) -> bool {
    item.generics.params.is_empty()
        && item.trait_.as_ref().is_some_and(|(path, _)| may_be_marked_trait(path))
        && matches!(&*item.self_ty, Type::Path(ty) if ty.qself.is_none() && !has_arguments(&ty.path) && may_have_twin(&ty.path, context))
}

/// A module with a `bool` constant for each trait method, which tells whether the type has an inherent method of that
/// name. The only trait in scope there has a `u8` constant of each name. An inherent function takes precedence over it,
/// and has size 0.
pub fn probe(item: &ItemImpl, interface: Option<&TraitInterface>, context: &Context) -> Option<TokenStream> {
    let written = item
        .items
        .iter()
        .filter_map(|member| if let ImplItem::Fn(method) = member { Some(&method.sig) } else { None });
    let declared = interface.into_iter().flat_map(TraitInterface::methods).map(|method| &method.sig);
    let mut names: Vec<_> = written.chain(declared).map(|signature| lint_exempt(&signature.ident)).collect();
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

impl ImplBlock<'_> {
    /// For a trait's method, a constant that tells whether the type has an inherent one of that name.
    pub fn has_inherent(&self, name: &Ident) -> Option<TokenStream> {
        if can_probe(&self.item, self.context) {
            return Some(quote!({ __sj_inherent::#name }));
        }
        (self.item.trait_.is_some() && self.item.generics.params.is_empty())
            .then(|| is_declared(&self.item.self_ty, &name.to_string()))
    }

    /// A where clause that holds unless an inherent method shadows `name`.
    pub fn unless_shadowed(&self, owner: &impl ToTokens, name: &Ident) -> Option<TokenStream> {
        self.has_inherent(name)
            .map(|is_shadowed| quote!(where for<'__sj_any> #owner: __sj::Unless<#is_shadowed>))
    }

    /// The trait method that tells a view whether to fail: its method is shadowed by an inherent one that has no view
    /// of its own.
    pub fn shadow_check(&self, interface: &TraitInterface, is_twin: bool) -> Option<TokenStream> {
        can_probe(&self.item, self.context).then_some(())?;
        let arms = interface.methods().map(|method| {
            let (name, owner) = (&method.sig.ident, &self.item.self_ty);
            let (key, has_view) = (keys::of_name(&name.to_string()), is_declared(owner, &name.to_string()));
            let is_remote = is_twin.then(|| is_declared(owner, &format!("remote {name}"))).into_iter();
            quote!(#key => __sj_inherent::#name && (!#has_view #(|| #is_remote)*),)
        });
        let (shadow_check, allow) = (interface.member("hides"), allow_lints());
        Some(
            quote!(#allow #[inline(always)] fn #shadow_check(__sj_key: u64) -> bool { match __sj_key { #(#arms)* _ => false } }),
        )
    }

    /// Declares for [`Self::shadow_check`] that this `impl`'s methods are remote, and so have no views on the twin
    /// type.
    pub fn declare_remote(&self) -> TokenStream {
        let declare = |member: &ImplItem| {
            let ImplItem::Fn(method) = member else { return None };
            let (cfg, owner, key) = (
                cfg_attributes(&method.attrs),
                &self.item.self_ty,
                keys::of_name(&format!("remote {}", method.sig.ident)),
            );
            self.item.generics.params.is_empty().then(|| quote!(#cfg impl __sj::Declares<#key> for #owner {}))
        };
        self.item.items.iter().filter_map(declare).collect()
    }
}
