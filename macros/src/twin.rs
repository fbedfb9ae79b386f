//! The driver for one function body: normalize, resolve names, analyze activity, check, rewrite.

use proc_macro2::TokenStream;
use syn::{Block, Signature};

use crate::analyze::{Role, analyze};
use crate::check::check;
use crate::errors::Errors;
use crate::lints::raised_by_rewriting;
use crate::normalize::normalize;
use crate::resolve::resolve;
use crate::rewrite::{Context, rewrite};

/// The function to make a twin of. `roles` has an entry for each parameter, including the receiver.
pub struct Source<'a> {
    pub signature: &'a Signature,
    pub body: &'a Block,
    pub roles: &'a [Role],
    pub holomorphic: bool,
    /// Whether a trait fixes the signature, so that the twin cannot add generic parameters for slices.
    pub in_trait: bool,
}

impl<'a> Source<'a> {
    pub fn new(signature: &'a Signature, body: &'a Block, roles: &'a [Role]) -> Self {
        Self { signature, body, roles, holomorphic: false, in_trait: false }
    }
}

/// The twin's parameter patterns and its body. `None` if the checks have added to `errors`.
pub fn body(
    source: &Source<'_>,
    context: &Context,
    errors: &mut Errors,
) -> Option<(Vec<syn::Pat>, TokenStream)> {
    let mut function = normalize(source.signature, source.body, context.self_type.as_ref());
    let variables = resolve(&function);
    let analysis = analyze(&function, variables, source.roles);
    let earlier = errors.count();
    check(&function, &analysis, source.holomorphic, errors);
    if errors.count() > earlier {
        return None;
    }
    Some(rewrite(&mut function, &analysis, raised_by_rewriting(source.body), context, errors))
}
