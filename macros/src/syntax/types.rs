//! Helpers that classify and build types, going by their names alone.

use proc_macro2::TokenTree;
use syn::{Type, parse_quote};

use super::{flattened, last_name};
use crate::known;

/// Whether `ty` surely holds no float.
pub fn is_discrete_type(ty: &Type) -> bool {
    let tokens = flattened(ty);
    let has_arguments = |index: usize| tokens.get(index + 1).is_some_and(|next| next.to_string() == "<");
    let is_discrete = |(index, token): (usize, &TokenTree)| match token {
        TokenTree::Ident(name) if known::CONTAINERS.has(name) => has_arguments(index),
        TokenTree::Ident(name) => known::DISCRETE_TYPES.has(name) || name == "mut",
        _ => true,
    };
    tokens.iter().enumerate().all(is_discrete) && !matches!(ty, Type::Infer(_))
}

pub fn is_float_type(ty: &Type) -> bool {
    matches!(ty, Type::Path(path) if known::FLOATS.has(last_name(&path.path)))
}

/// Whether `ty` is surely `Copy`.
pub fn is_copy_type(ty: &Type) -> bool {
    match ty {
        Type::Reference(reference) => reference.mutability.is_none(),
        Type::Path(path) => {
            let name = last_name(&path.path);
            known::FLOATS.has(&name) || known::DISCRETE_TYPES.has(&name) && name != "String"
        }
        _ => false,
    }
}

/// Whether `ty` may end in `A + B`, and so may need brackets around it.
pub fn has_bounds(ty: &Type) -> bool {
    matches!(ty, Type::TraitObject(_) | Type::ImplTrait(_) | Type::Verbatim(_))
}

/// The type `&ty`. It is not parsed from tokens, as not every type parses after a `&`.
pub fn shared_reference(ty: &Type) -> Type {
    let mut reference: syn::TypeReference = syn::parse_quote!(&_);
    *reference.elem = ty.clone();
    Type::Reference(reference)
}

/// The type of `self`, such as `&mut Self`.
pub fn receiver_type(receiver: &syn::Receiver) -> Type {
    match &receiver.kind {
        syn::ReceiverKind::Reference(and, lifetime, mutability) => {
            parse_quote!(#and #lifetime #mutability Self)
        }
        syn::ReceiverKind::Typed(_, ty) => (**ty).clone(),
        _ => parse_quote!(Self),
    }
}

/// Whether `ty` names a lifetime.
pub fn has_lifetime(ty: &Type) -> bool {
    flattened(ty).iter().any(|token| token.to_string() == "'")
}
