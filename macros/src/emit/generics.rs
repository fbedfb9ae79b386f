//! What `bind` must know about the generic parts of a constant's type.

use proc_macro2::Span;
use quote::{ToTokens, format_ident};
use syn::visit_mut::{self, VisitMut};
use syn::{Generics, Lifetime, Type, TypeParamBound, parse_quote};

use crate::syntax::last_name;

/// The number of arguments, if the type is that of a closure.
pub fn closure_arity(ty: &Type, generics: &Generics) -> Option<usize> {
    let arity = |bound: &TypeParamBound| match bound {
        TypeParamBound::Trait(bound) => match &bound.path.segments.last()?.arguments {
            syn::PathArguments::Parenthesized(arguments) => Some(arguments.inputs.len()),
            _ => None,
        },
        _ => None,
    };
    match ty {
        Type::Reference(syn::TypeReference { elem, .. }) | Type::Paren(syn::TypeParen { elem, .. }) => {
            closure_arity(elem, generics)
        }
        Type::ImplTrait(syn::TypeImplTrait { bounds, .. })
        | Type::TraitObject(syn::TypeTraitObject { bounds, .. }) => bounds.iter().find_map(arity),
        Type::FnPtr(pointer) => Some(pointer.inputs.len()),
        Type::Path(path) => {
            let name = last_name(&path.path);
            let inline = generics.type_params().filter(|p| p.ident == name).flat_map(|p| &p.bounds);
            let apart =
                generics.where_clause.iter().flat_map(|clause| &clause.predicates).filter_map(|predicate| {
                    match predicate {
                        syn::WherePredicate::Type(p)
                            if p.bounded_ty.to_token_stream().to_string() == name =>
                        {
                            Some(&p.bounds)
                        }
                        _ => None,
                    }
                });
            inline.chain(apart.flatten()).find_map(arity)
        }
        _ => None,
    }
}

/// Gives a name to each elided lifetime and each `impl Trait`, so that an impl can be generic over them.
pub struct NameGenerics {
    pub generics: Generics,
    count: usize,
}

impl NameGenerics {
    pub fn new(generics: &Generics) -> Self {
        Self { generics: generics.clone(), count: 0 }
    }

    fn lifetime(&mut self) -> Lifetime {
        self.count += 1;
        let lifetime = Lifetime::new(&format!("'constant{}", self.count), Span::call_site());
        self.generics.params.insert(0, parse_quote!(#lifetime));
        lifetime
    }
}

impl VisitMut for NameGenerics {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::FnPtr(_) => return,
            Type::Reference(reference) if reference.lifetime.is_none() => {
                reference.lifetime = Some(self.lifetime())
            }
            _ => {}
        }
        visit_mut::visit_type_mut(self, ty);
        if let Type::ImplTrait(syn::TypeImplTrait { bounds, .. }) = ty {
            self.count += 1;
            let name = format_ident!("Constant{}", self.count);
            let mut parameter: syn::TypeParam = parse_quote!(#name:);
            parameter.bounds = bounds
                .iter()
                .filter(|bound| !matches!(bound, TypeParamBound::PreciseCapture(_)))
                .cloned()
                .collect();
            self.generics.params.push(syn::GenericParam::Type(parameter));
            *ty = parse_quote!(#name);
        }
    }

    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if lifetime.ident == "_" {
            *lifetime = self.lifetime();
        }
    }

    fn visit_parenthesized_generic_arguments_mut(&mut self, _: &mut syn::ParenthesizedGenericArguments) {}
}
