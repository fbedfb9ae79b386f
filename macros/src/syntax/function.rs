//! The normalized function that the passes share, and helpers for signatures.

use syn::{Expr, FnArg, Generics, Ident, Pat, PatType, ReturnType, Signature, Type, WherePredicate};

/// A function after `normalize`. The body is boxed, so that the addresses by which analyses know its nodes stay fixed.
pub struct Function {
    pub name: Ident,
    /// The receiver is the pattern `self`.
    pub parameters: Vec<(Pat, Type)>,
    pub output: ReturnType,
    pub is_unsafe: bool,
    pub body: Box<Expr>,
}

/// The parameters of `signature` other than `self`.
pub fn typed_inputs(signature: &Signature) -> impl Iterator<Item = &PatType> {
    signature
        .inputs
        .iter()
        .filter_map(|input| if let FnArg::Typed(typed) = input { Some(typed) } else { None })
}

pub fn where_predicates(generics: &Generics) -> impl Iterator<Item = &WherePredicate> {
    generics.where_clause.iter().flat_map(|clause| &clause.predicates)
}
