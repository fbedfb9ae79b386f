//! The impls that list the numbers of a struct or an enum, so that it can be a parameter and be compared.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::DeriveInput;

use super::Variant;
use crate::emit::common::generics::without_defaults;
use crate::syntax::where_predicates;

/// The generic parameters, the type and the bounds of an impl for `item`.
fn header(item: &DeriveInput) -> [TokenStream; 3] {
    let (name, (_, arguments, _)) = (&item.ident, item.generics.split_for_impl());
    let parameters = without_defaults(&item.generics).params.into_iter();
    let own = where_predicates(&item.generics);
    let types = item.generics.type_params().map(|parameter| &parameter.ident).filter(|name| *name != "__SjM");
    [quote!(#(#parameters,)*), quote!(#name #arguments), quote!(#(#own,)* #(#types: __sj::Fields,)*)]
}

/// The runtime's `Fields`, for a type or its twin. It asks nothing of the fields' types.
pub(super) fn fields(item: &DeriveInput, variants: &[Variant<'_>]) -> TokenStream {
    let arms = variants.iter().enumerate().map(|(index, variant)| {
        let (names, cfg, cfgs) = (variant.names("field"), &variant.cfg, Vec::from_iter(variant.field_cfgs()));
        let pattern = variant.with(&quote!(Self), &names);
        let labels = variant.fields.members().map(|member| member.to_token_stream().to_string());
        let visit = quote! {
            #cfg #pattern => {
                __sj_visitor.layout(#index);
                #(#cfgs __sj_visitor.within(__sj::Selector::Field(#labels), |__sj_visitor| __sj::Part(#names).visit(__sj_visitor));)*
            }
        };
        (visit, quote!(#cfg #pattern => { #(#cfgs __sj::Part(#names).numbers_mut(__sj_each);)* }))
    });
    let ((visits, changes), [parameters, ty, bounds]): ((Vec<_>, Vec<_>), _) = (arms.unzip(), header(item));
    quote! {
        impl<#parameters> __sj::Fields for #ty where #bounds {
            fn visit<__SjV: __sj::Visitor>(&self, __sj_visitor: &mut __SjV) { match self { #(#visits)* _ => {} } }
            #[inline]
            fn numbers_mut(&mut self, __sj_each: &mut dyn ::core::ops::FnMut(&mut dyn ::core::any::Any)) {
                match self { #(#changes)* _ => {} }
            }
        }
    }
}

/// Lets a type that has a twin be listed in `parameters(..)`.
pub(super) fn named_parameter(item: &DeriveInput) -> TokenStream {
    let [parameters, ty, bounds] = header(item);
    quote!(__sj::named_parameter! { [#parameters] #ty, #bounds })
}
