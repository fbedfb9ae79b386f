//! Gives names to the anonymous generic parts of a signature, so that an impl can be generic over them.
//!
//! ```text
//! fn f(a: &[f64], g: impl Fn())   =>   fn f<'constant1, Constant2: Fn()>(a: &'constant1 [f64], g: Constant2)
//! ```

use proc_macro2::Span;
use quote::{ToTokens, format_ident};
use syn::visit_mut::{self, VisitMut};
use syn::{FnArg, Generics, Lifetime, Signature, Type, TypeParamBound, parse_quote};

use crate::syntax::{has_word, last_name, receiver_type, where_predicates};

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
            let apart = where_predicates(generics).filter_map(|predicate| match predicate {
                syn::WherePredicate::Type(p) if p.bounded_ty.to_token_stream().to_string() == name => {
                    Some(&p.bounds)
                }
                _ => None,
            });
            inline.chain(apart.flatten()).find_map(arity)
        }
        _ => None,
    }
}

/// Gives a name to each elided lifetime and each `impl Trait`, so that an impl can be generic over them.
pub struct NameGenerics {
    pub generics: Generics,
    pub count: usize,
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

/// The parameters as an impl declares them.
pub fn without_defaults(generics: &Generics) -> Generics {
    let mut generics = generics.clone();
    generics.type_params_mut().for_each(|parameter| parameter.default = None);
    generics.const_params_mut().for_each(|parameter| parameter.default = None);
    generics
}

/// A type that mentions each of the parameters, so that an impl with it in its head can be generic over them.
pub fn phantom(generics: &Generics) -> proc_macro2::TokenStream {
    let lifetimes = generics.lifetimes().map(|parameter| &parameter.lifetime);
    let types = generics.type_params().map(|parameter| &parameter.ident);
    let is_length = |parameter: &&syn::ConstParam| parameter.ty.to_token_stream().to_string() == "usize";
    let lengths = generics.const_params().filter(is_length).map(|parameter| &parameter.ident);
    quote::quote!(::core::marker::PhantomData<(#(&#lifetimes (),)* #(fn() -> *const #types,)* #([(); #lengths],)*)>)
}

/// `signature` with a name for each lifetime and `impl Trait` in its arguments, and with `self` as an ordinary
/// argument. `None` if its result type cannot be named.
pub fn with_named_generics(signature: &Signature) -> Option<Signature> {
    struct NameElided(Option<Lifetime>);

    impl VisitMut for NameElided {
        fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
            reference.lifetime = reference.lifetime.take().or_else(|| self.0.clone());
            visit_mut::visit_type_reference_mut(self, reference);
        }

        fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
            if let (true, Some(named)) = (lifetime.ident == "_", &self.0) {
                lifetime.clone_from(named);
            }
        }

        fn visit_parenthesized_generic_arguments_mut(&mut self, _: &mut syn::ParenthesizedGenericArguments) {}
    }

    struct FirstLifetime(Option<Lifetime>);

    impl VisitMut for FirstLifetime {
        fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
            self.0.get_or_insert_with(|| lifetime.clone());
        }
    }

    // The lifetime of a `Formatter` is often left out, which the head of an impl does not allow.
    if has_word(&signature.output, "impl")
        || has_word(&signature.inputs, "Formatter")
        || signature.asyncness.is_some()
    {
        return None;
    }
    let (mut signature, mut named, mut first) =
        (signature.clone(), NameGenerics::new(&signature.generics), FirstLifetime(None));
    for input in &mut signature.inputs {
        if let FnArg::Receiver(receiver) = input {
            let mut typed: syn::PatType = parse_quote!(__sj_self: ());
            *typed.ty = receiver_type(receiver);
            *input = FnArg::Typed(typed);
        }
        if let FnArg::Typed(typed) = input {
            named.visit_type_mut(&mut typed.ty);
            first.visit_type_mut(&mut typed.ty);
        }
    }
    NameElided(first.0).visit_return_type_mut(&mut signature.output);
    Some(Signature { generics: named.generics, ..signature })
}
