//! The twin of a helper whose derivative the user states with `slope(x) = ..`. It calls the plain function.
//!
//! ```text
//! #[differentiable(slope(x) = g(x))] fn f(x: f64) -> f64
//!     =>   stated.result(/* f(x) */, [/* g(x) */])
//! ```
//!
//! Both parts are written twice: on plain values, and as a formula for the modes that need their operations.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, FnArg, Ident, Pat, ReturnType, Signature, Type};

use super::outline::{may_decide, outlined};
use super::signature::{twin_function, twin_signature, unsafe_if_needed};
use crate::analyze::Role;
use crate::errors::Errors;
use crate::rewrite::{Context, Lookups, formula};
use crate::syntax::{CORE, block_expr, has_unsafe, has_word, is_copy_type, receiver_type, typed_inputs};
use crate::twin::Source;

/// The twin of a helper: built from `slopes` if there are any, and else from its body.
///
/// `plain` is the path of the user's function, and `own` gives that of the twin, if it has one.
/// An argument with no slope stays a plain one.
pub fn helper_twin(
    source: &Source<'_>,
    slopes: &[(Ident, Expr)],
    plain: TokenStream,
    own: Option<&dyn Fn(TokenStream) -> TokenStream>,
    context: &Context,
    lookups: &mut Lookups,
    errors: &mut Errors,
) -> (Signature, TokenStream) {
    if slopes.is_empty() {
        let twin = twin_function(source, context, lookups, errors);
        return outlined(source, twin, own.filter(|_| may_decide(source)), context, lookups);
    }
    let plain_signature = source.signature;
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
    let call = unsafe_if_needed(plain_signature, quote!(#plain(#(#names),*)));
    // What has no formula fixes its arguments, as a decision would.
    let twin = (signature, twin_body(source, slopes, &names, call, context));
    outlined(&Source { roles: &roles, ..*source }, twin, own, context, lookups)
}

/// `names` are those of all arguments, and `call` calls the plain function with them.
fn twin_body(
    source: &Source<'_>,
    slopes: &[(Ident, Expr)],
    names: &[Ident],
    call: TokenStream,
    context: &Context,
) -> TokenStream {
    let (sloped, names): (Vec<_>, Vec<_>) =
        (slopes.iter().map(|(name, _)| name).collect(), names.iter().collect());
    let either = |by_formula: TokenStream, plain: TokenStream| {
        quote!(match #by_formula {
            #CORE::option::Option::Some(__sj_number) => __sj_number,
            #CORE::option::Option::None => #plain,
        })
    };
    let terms = slopes.iter().enumerate().map(|(k, (_, slope))| {
        let formula = formula(slope, &sloped, &names, context);
        either(
            quote!(__sj_stated.slope(#k, #formula)),
            quote_spanned!(slope.span()=> __sj_stated.plain_slope(#k, #slope)),
        )
    });
    let mut value = quote!(__sj_stated.plain_value(#call));
    if keeps_its_arguments(source.signature, &sloped) {
        let formula = formula(&block_expr(source.body.stmts.clone()), &sloped, &names, context);
        value = either(quote!(__sj_stated.value(#formula)), value);
    }
    // A speculative arm must not run unsafe code. It needs only to record which arguments the result depends on.
    let untaken = (has_unsafe(source.body) || slopes.iter().any(|(_, slope)| has_unsafe(slope))).then(|| {
        quote!(if !<__SjM as __sj::Mode>::is_taken() {
            return __sj_stated.unevaluated();
        })
    });
    quote!({
        let __sj_stated = __sj::Stated::new([#(#sloped),*]);
        #untaken
        let [#(#sloped),*] = __sj_stated.plain_arguments();
        let __sj_slopes = [#(#terms),*];
        __sj_stated.result(#value, __sj_slopes)
    })
}

/// Whether the body is sure to leave each argument as it was, so that the function can still be called after it.
fn keeps_its_arguments(signature: &Signature, sloped: &[&Ident]) -> bool {
    let is_sloped =
        |pattern: &Pat| matches!(pattern, Pat::Ident(binding) if sloped.contains(&&binding.ident));
    !has_unsafe(signature)
        && !has_word(&signature.inputs, "mut")
        && signature.receiver().is_none_or(|receiver| is_copy_type(&receiver_type(receiver)))
        && typed_inputs(signature).all(|input| is_copy_type(&input.ty) || is_sloped(&input.pat))
}
