//! The option `definition = path`, which lets an `impl` name the twin of a type that came in by `use`.
//!
//! ```text
//! #[differentiable(definition = crate::shapes::Disc)] impl Disc   =>   impl<M> crate::shapes::__sj_Disc<M>
//! ```

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{ItemImpl, Path};

use crate::errors::Errors;
use crate::syntax::{CORE, last_name};

/// Substitutes `definition` for the type's name in the header of `item`. Returns a compile-time check that both are the
/// same type.
pub fn substitute(item: &mut ItemImpl, definition: &Path, errors: &mut Errors) -> TokenStream {
    let mut substitution = SubstitutePath { definition, checks: Vec::new() };
    substitution.visit_type_mut(&mut item.self_ty);
    item.trait_.iter_mut().for_each(|(path, _)| substitution.visit_path_mut(path));
    if substitution.checks.is_empty() {
        let name = last_name(definition);
        errors.at(
            definition,
            format!("the head of this `impl` names no `{name}`; give the path of a type that it names"),
        );
    }
    let ((generics, _, bounds), checks) = (item.generics.split_for_impl(), substitution.checks);
    quote!(fn __sj_is_one_type #generics() #bounds { #(#checks)* })
}

struct SubstitutePath<'a> {
    definition: &'a Path,
    checks: Vec<TokenStream>,
}

impl VisitMut for SubstitutePath<'_> {
    fn visit_type_path_mut(&mut self, ty: &mut syn::TypePath) {
        visit_mut::visit_type_path_mut(self, ty);
        let mut spelled = self.definition.clone();
        if let (None, Some(written), Some(last)) =
            (&ty.qself, ty.path.segments.last(), spelled.segments.last_mut())
            && written.ident == last.ident
        {
            last.arguments = written.arguments.clone();
            let phantom = quote_spanned!(spelled.span()=> #CORE::marker::PhantomData);
            self.checks.push(quote_spanned!(spelled.span()=> let _: #phantom<#ty> = #phantom::<#spelled>;));
            ty.path = spelled;
        }
    }
}
