//! The twin of a helper whose derivative the user states with `slope(x) = ..`. It calls the plain function.
//!
//! ```text
//! #[differentiable(slope(x) = g(x))] fn f(x: f64) -> f64
//!     =>   Active::with_slopes(f(value of x), [(x, g(value of x))])
//! ```

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, FnArg, Ident, Pat, ReturnType, Signature, Type};

use super::signature::{twin_function, twin_signature, unsafe_if_needed};
use crate::analyze::Role;
use crate::errors::Errors;
use crate::rewrite::{Context, Lookups};
use crate::syntax::{has_unsafe, prefixed};
use crate::twin::Source;

/// The twin of a helper: built from `slopes` if there are any, and else from its body.
///
/// `plain` is the path of the user's function. An argument with no slope stays a plain one.
pub fn helper_twin(
    source: &Source<'_>,
    slopes: &[(Ident, Expr)],
    plain: TokenStream,
    context: &Context,
    lookups: &mut Lookups,
    errors: &mut Errors,
) -> (Signature, TokenStream) {
    if slopes.is_empty() {
        return twin_function(source, context, lookups, errors);
    }
    let (plain_signature, plain_body) = (source.signature, source.body);
    let earlier = errors.count();
    let (mut names, mut roles, mut scalars) = (Vec::new(), Vec::new(), Vec::new());
    for input in &plain_signature.inputs {
        let name = match input {
            FnArg::Receiver(receiver) => Ident::from(receiver.self_token),
            FnArg::Typed(syn::PatType { pat, ty, .. }) => {
                let Pat::Ident(binding) = &**pat else {
                    errors.at(pat, "a function with stated slopes needs a plain name for each argument");
                    roles.push(Role::Active);
                    continue;
                };
                scalars.extend(matches!(**ty, Type::Path(_)).then_some(&binding.ident));
                binding.ident.clone()
            }
        };
        roles.push(if slopes.iter().any(|(sloped, _)| *sloped == name) {
            Role::Active
        } else {
            Role::Constant
        });
        names.push(name);
    }
    for (index, (name, _)) in slopes.iter().enumerate() {
        if !names.contains(name) {
            errors.at(
                name,
                format!(
                    "`{}` has no argument `{name}`; name one of its `f64` or `f32` arguments",
                    plain_signature.ident
                ),
            );
        } else if !scalars.contains(&name) {
            errors.at(name, "a slope can be stated only for an `f64` or `f32`; pass the numbers one by one");
        } else if slopes[..index].iter().any(|(other, _)| other == name) {
            errors.at(name, format!("the slope for `{name}` is given twice; keep one"));
        }
    }
    if !matches!(&plain_signature.output, ReturnType::Type(_, ty) if matches!(**ty, Type::Path(_))) {
        errors.at(
            &plain_signature.ident,
            "a function with stated slopes must return one `f64` or `f32`; write one for each result",
        );
    }
    let context = &context.with_generics(&plain_signature.generics);
    let mut signature = twin_signature(plain_signature, &roles, None, context, lookups);
    signature.generics.clone_from(&plain_signature.generics);
    if errors.count() > earlier {
        return (signature, quote!({ ::core::unreachable!("this function did not compile") }));
    }
    let sloped: Vec<_> = slopes.iter().map(|(name, _)| name).collect();
    let active: Vec<_> = sloped.iter().map(|name| prefixed("__sj_active_", name)).collect();
    let terms = slopes
        .iter()
        .zip(&active)
        .map(|((_, slope), active)| quote_spanned!(slope.span()=> (#active, #slope)));
    let call = unsafe_if_needed(plain_signature, quote!(#plain(#(#names),*)));
    // A speculative arm must not run unsafe code. It needs only to record which arguments the result depends on.
    let untaken = (has_unsafe(plain_body) || slopes.iter().any(|(_, slope)| has_unsafe(slope)))
        .then(|| quote!(if !<__SjM as __sj::Mode>::is_taken() { return __sj::unevaluated([#(#sloped),*]); }));
    let body = quote!({
        #untaken
        #(let (#active, #sloped) = (#sloped, __sj::peek(#sloped));)*
        let __sj_terms = [#(#terms),*];
        __sj::Active::with_slopes(#call, __sj_terms)
    });
    (signature, body)
}
