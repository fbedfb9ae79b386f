//! Replaces the associated types of an `impl` by their definitions, as a method's twin may be outside that `impl`.
//!
//! ```text
//! type Output = Pair; fn neg(self) -> Self::Output   =>   fn neg(self) -> Pair
//! ```

use syn::visit_mut::{self, VisitMut};
use syn::{GenericArgument, GenericParam, PathArguments, Type};

/// Replaces `Self::Name` by the definition of `Name` in this list.
pub struct SubstituteAssociatedTypes(pub Vec<syn::ImplItemType>);

impl VisitMut for SubstituteAssociatedTypes {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        visit_mut::visit_type_mut(self, ty);
        if let Type::Path(syn::TypePath { qself: None, path, .. }) = ty
            && let [first, last] = Vec::from_iter(&path.segments)[..]
            && first.ident == "Self"
            && let Some(member) = self.0.iter().find(|member| member.ident == last.ident)
        {
            let given = if let PathArguments::AngleBracketed(given) = &last.arguments {
                Vec::from_iter(&given.args)
            } else {
                Vec::new()
            };
            let mut substituted = member.ty.clone();
            SubstituteArguments(member.generics.params.iter().zip(given).collect())
                .visit_type_mut(&mut substituted);
            *ty = substituted;
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut syn::Expr) {
        visit_mut::visit_expr_mut(self, expr);
        let (syn::Expr::Struct(syn::ExprStruct { qself: None, path, .. })
        | syn::Expr::Path(syn::ExprPath { qself: None, path, .. })) = expr
        else {
            return;
        };
        if let [first, second, rest @ ..] = &Vec::from_iter(path.segments.iter().cloned())[..]
            && first.ident == "Self"
            && let Some(Type::Path(syn::TypePath { qself: None, path: substituted, .. })) =
                self.0.iter().find(|member| member.ident == second.ident).map(|member| &member.ty)
        {
            path.clone_from(substituted);
            // The generic arguments are left to inference, as an expression would need a turbofish for them.
            path.segments.iter_mut().for_each(|segment| segment.arguments = PathArguments::None);
            path.segments.extend(rest.iter().cloned());
        }
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}

/// Substitutes the arguments of a generic associated type for its parameters.
struct SubstituteArguments<'a>(Vec<(&'a GenericParam, &'a GenericArgument)>);

impl VisitMut for SubstituteArguments<'_> {
    fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
        let given = self.0.iter().find_map(|pair| match pair {
            (GenericParam::Lifetime(own), GenericArgument::Lifetime(given)) if own.lifetime == *lifetime => {
                Some(given)
            }
            _ => None,
        });
        given.into_iter().for_each(|given| lifetime.clone_from(given));
    }

    fn visit_type_mut(&mut self, ty: &mut Type) {
        let given = self.0.iter().find_map(|pair| match (pair, &*ty) {
            ((GenericParam::Type(own), GenericArgument::Type(given)), Type::Path(named))
                if named.path.is_ident(&own.ident) =>
            {
                Some(given)
            }
            _ => None,
        });
        match given {
            Some(given) => ty.clone_from(given),
            None => visit_mut::visit_type_mut(self, ty),
        }
    }
}
