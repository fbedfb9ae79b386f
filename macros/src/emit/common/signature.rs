//! Builds a twin function from a plain one, and has the helpers for signatures that the emitters share.
//!
//! ```text
//! fn f(a: f64, n: usize) -> f64   =>   fn f(a: __sj::Active<f64, __SjM>, n: usize) -> __sj::Active<f64, __SjM>
//! ```

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::visit_mut::VisitMut;
use syn::{Block, Expr, FnArg, Generics, Ident, Pat, ReturnType, Signature, Type, parse_quote};

use super::generics::phantom;
use super::lenders::lenders;
use crate::analyze::Role;
use crate::errors::Errors;
use crate::lints::SilenceUnusedMut;
use crate::normalize::SubstituteSelf;
use crate::rewrite::{Context, FloatMapping, Lookups, TypeMapper};
use crate::syntax::{
    as_ident, bindings, block_expr, borrows, contains, flattened, has_lifetime, has_word, idents,
    is_discrete_type, lint_exempt, prefixed, root, tail_expr, typed_inputs, where_predicates,
};
use crate::twin::{self, Source};
use crate::{keys, known};

/// A body of at most this many tokens is always inlined, as passing duals would cost more than it does.
const SMALL_BODY: usize = 160;

/// Whether an active value could be among the arguments.
pub fn can_take_active(signature: &Signature) -> bool {
    signature.asyncness.is_none()
        && signature
            .inputs
            .iter()
            .any(|input| !matches!(input, FnArg::Typed(typed) if is_discrete_type(&typed.ty)))
}

/// The roles of a helper's parameters: each one that can hold a float is active.
pub fn helper_roles(signature: &Signature, receiver: Role) -> Vec<Role> {
    let role = |input: &FnArg| match input {
        FnArg::Receiver(_) => receiver,
        FnArg::Typed(typed) if is_discrete_type(&typed.ty) => Role::Constant,
        FnArg::Typed(_) => Role::Active,
    };
    signature.inputs.iter().map(role).collect()
}

/// The signature with twin types for its active parameters and its result.
///
/// With a `body`, slices that it only reads stay generic, so that constants need not be copied.
pub fn twin_signature(
    plain: &Signature,
    roles: &[Role],
    body: Option<&Block>,
    context: &Context,
    lookups: &mut Lookups,
) -> Signature {
    let mut twin = Signature { constness: None, abi: None, ..plain.clone() };
    context.self_type.iter().for_each(|path| SubstituteSelf(path).visit_signature_mut(&mut twin));
    if let (Some(FnArg::Receiver(own)), Some(FnArg::Receiver(spelled))) =
        (plain.inputs.first(), twin.inputs.first_mut())
    {
        *spelled = own.clone();
        if let syn::ReceiverKind::Typed(_, ty) = &mut spelled.kind
            && roles[0] == Role::Active
        {
            **ty = TypeMapper::new(context, lookups).twin(ty);
        }
    }
    let returns_borrowed = borrows(&plain.output) || has_word(&plain.output, "impl");
    for (input, role) in twin.inputs.iter_mut().zip(roles) {
        if let (FnArg::Typed(typed), Role::Active | Role::Input) = (input, role) {
            // The parameters of a marked function are never plain numbers, so they gain nothing by being generic.
            let in_place = !roles.contains(&Role::Input)
                && !returns_borrowed
                && matches!(&*typed.ty, Type::Reference(reference) if reference.mutability.is_none())
                && body.is_some_and(|body| only_reads(body, &typed.pat));
            let floats = if in_place { FloatMapping::Generic } else { FloatMapping::Active };
            *typed.ty = TypeMapper::new(context, lookups).floats(floats).parameter(&typed.ty, body.is_some());
        }
    }
    if let ReturnType::Type(_, ty) = &mut twin.output
        && !lends_constant(plain, roles, context)
    {
        **ty = TypeMapper::new(context, lookups).twin(ty);
    }
    // A trait's twins need `Self: Sized`. So `?Sized` is dropped from a parameter that no argument mentions, which only
    // selects an impl.
    for parameter in twin.generics.type_params_mut().filter(|parameter| {
        plain.receiver().is_none() && !has_word(&plain.inputs, &parameter.ident.to_string())
    }) {
        parameter.bounds =
            parameter.bounds.iter().filter(|bound| !has_word(bound, "Sized")).cloned().collect();
    }
    if !roles.contains(&Role::Input) {
        TypeMapper::new(context, lookups).visit_generics_mut(&mut twin.generics);
    }
    twin
}

/// Whether the result is a reference into a receiver that is constant.
fn lends_constant(plain: &Signature, roles: &[Role], context: &Context) -> bool {
    let mut words = flattened(&plain.output).into_iter().map(|token| token.to_string());
    let first = words.find(|word| !["-", ">", "Option", "<"].contains(&word.as_str()));
    let others_borrow = argument_types(plain).any(has_lifetime);
    plain.receiver().is_some()
        && roles[0] == Role::Constant
        && !context.in_trait
        && first.as_deref() == Some("&")
        && !others_borrow
}

/// The type and const parameters, as the arguments of a call.
pub fn generic_names(generics: &Generics) -> Vec<&Ident> {
    let name = |parameter| match parameter {
        &syn::GenericParam::Type(syn::TypeParam { ref ident, .. })
        | &syn::GenericParam::Const(syn::ConstParam { ref ident, .. }) => Some(ident),
        syn::GenericParam::Lifetime(_) => None,
    };
    generics.params.iter().filter_map(name).collect()
}

/// The parameters and where clauses of `outer` and `inner` together.
pub fn merge_generics(outer: &Generics, inner: &Generics) -> Generics {
    let mut all = outer.clone();
    all.params.extend(inner.params.clone());
    all.make_where_clause().predicates.extend(where_predicates(inner).cloned());
    all
}

pub fn argument_types(signature: &Signature) -> impl Iterator<Item = &Type> {
    typed_inputs(signature).map(|typed| &*typed.ty)
}

pub fn argument_types_mut(signature: &mut Signature) -> impl Iterator<Item = &mut Type> {
    signature
        .inputs
        .iter_mut()
        .filter_map(|input| if let FnArg::Typed(typed) = input { Some(&mut *typed.ty) } else { None })
}

pub fn result_type(signature: &Signature) -> Type {
    if let ReturnType::Type(_, ty) = &signature.output { (**ty).clone() } else { parse_quote!(()) }
}

/// `call` in an `unsafe` block, if its callee needs one.
pub fn unsafe_if_needed(signature: &Signature, call: TokenStream) -> TokenStream {
    if matches!(signature.safety, syn::Safety::Unsafe(_)) { quote!(unsafe { #call }) } else { call }
}

/// Whether `body` only reads `parameter`, and never needs it to have the same element type as another slice.
fn only_reads(body: &Block, parameter: &Pat) -> bool {
    let Pat::Ident(syn::PatIdent { ident: name, mutability: None, .. }) = parameter else { return false };
    let is_it = |expr: &Expr| match expr {
        Expr::Reference(reference) => as_ident(root(&reference.expr)) == Some(name),
        _ => as_ident(expr) == Some(name),
    };
    let is_in =
        |expr: &Expr| matches!(expr, Expr::Tuple(tuple) if tuple.elems.iter().any(is_it)) || is_it(expr);
    let is_part = |expr: &Expr| as_ident(root(expr)) == Some(name);
    let yields = |block: &Block| tail_expr(block).is_some_and(is_in);
    let has_unknown_macro = flattened(body).windows(2).any(|pair| {
        let name = pair[0].to_string();
        matches!(pair[0], proc_macro2::TokenTree::Ident(_))
            && pair[1].to_string() == "!"
            && !["if", "while", "return", "macro_rules", "matches"].contains(&name.as_str())
            && !known::STANDARD_MACROS.has(&name)
            && matches!(&pair[1], proc_macro2::TokenTree::Punct(bang) if bang.spacing() == proc_macro2::Spacing::Alone)
    });
    !has_unknown_macro
        && !idents(body).any(|word| known::NEEDS_ONE_ELEMENT_TYPE.has(word))
        && !contains(&block_expr(body.stmts.clone()), |expr| match expr {
            Expr::If(branch) => {
                yields(&branch.then_branch)
                    || matches!(&branch.else_branch, Some((_, other)) if matches!(&**other, Expr::Block(b) if yields(&b.block)))
            }
            Expr::Match(branch) => branch.arms.iter().any(|arm| is_in(&arm.body)),
            Expr::Array(array) => array.elems.iter().any(is_in),
            Expr::Assign(assign) => is_in(&assign.right),
            Expr::MethodCall(call) if call.method == "unwrap_or" => {
                matches!(call.args.first(), Some(Expr::Reference(_)))
                    && has_word(&call.receiver, &name.to_string())
            }
            Expr::MethodCall(call) => {
                call.method == "into" && is_part(&call.receiver)
                    || !known::STANDARD.has(&call.method) && is_it(&call.receiver)
            }
            Expr::Call(call) => {
                idents(&call.func).last().is_some_and(|last| last == "from") && call.args.iter().any(is_part)
            }
            Expr::Struct(literal) => literal.fields.iter().any(|field| is_it(&field.expr)),
            _ => false,
        })
}

/// Replaces each parameter's pattern by a fresh name, for a function that only passes them on. Returns the names.
pub fn rename_parameters(signature: &mut Signature) -> Vec<Ident> {
    let name = |(index, input): (usize, &mut FnArg)| match input {
        FnArg::Receiver(_) => None,
        FnArg::Typed(typed) => {
            let name = format_ident!("__sj_argument{index}");
            *typed.pat = parse_quote!(#name);
            Some(name)
        }
    };
    signature.inputs.iter_mut().enumerate().filter_map(name).collect()
}

/// `generics` with the mode as its first type parameter.
pub fn with_mode(generics: &Generics) -> Generics {
    let mut generics = generics.clone();
    generics.params.insert(generics.lifetimes().count(), parse_quote!(__SjM: __sj::Mode));
    generics
}

/// The bound `ty: Clone`. It is higher-ranked, so that rustc checks it only where the function is called.
pub fn clone_bound(ty: Type) -> syn::WherePredicate {
    let mut predicate = parse_quote!(for<'__sj_any> T: ::core::clone::Clone);
    if let syn::WherePredicate::Type(bound) = &mut predicate {
        bound.bounded_ty = ty;
    }
    predicate
}

/// The twin's signature and body. After an error, the body is a stub.
pub fn twin_function(
    source: &Source<'_>,
    context: &Context,
    lookups: &mut Lookups,
    errors: &mut Errors,
) -> (Signature, TokenStream) {
    let context = &context.with_signature(source.signature);
    let body = (!source.in_trait).then_some(source.body);
    let mut signature = twin_signature(source.signature, source.roles, body, context, lookups);
    let Some((patterns, body)) = twin::body(source, context, errors) else {
        rename_parameters(&mut signature);
        return (signature, quote!({ ::core::unreachable!("this function did not compile") }));
    };
    for (input, pattern) in signature.inputs.iter_mut().zip(patterns) {
        if let FnArg::Typed(typed) = input {
            *typed.pat = pattern;
        }
    }
    SilenceUnusedMut.visit_signature_mut(&mut signature);
    let type_error_filter = type_error_filter(source, &signature, context);
    let lenders = lenders(source, &signature);
    let body = quote!({ #type_error_filter #lenders #body });
    let result = result_type(&signature);
    let is_small = flattened(source.body).len() <= SMALL_BODY && !source.roles.contains(&Role::Input);
    if is_small || has_word(&result, "impl") {
        return (signature, body);
    }
    (
        signature,
        quote!({ <__SjM as __sj::Mode>::vectorize::<#result>(#[cfg_attr(not(debug_assertions), inline(always))] move || #body) }),
    )
}

/// Statements that suppress the twin's errors if the plain function has a type error. The runtime's `verdict` explains
/// how. `None` for a generic function, as a constant cannot depend on generic parameters.
fn type_error_filter(source: &Source<'_>, twin: &Signature, context: &Context) -> Option<TokenStream> {
    let Signature { inputs, output, generics, safety, .. } = source.signature;
    let is_opaque =
        |token: &proc_macro2::TokenTree| ["impl", "Self", "self"].contains(&token.to_string().as_str());
    let is_concrete = generics.params.is_empty()
        && context.generics.is_empty()
        && matches!(safety, syn::Safety::Default)
        && !flattened(source.signature).iter().chain(&flattened(source.body)).any(is_opaque)
        && !borrows(output);
    let names = typed_inputs(twin).flat_map(|typed| bindings(&typed.pat));
    let (names, body): (Vec<_>, _) = (names.map(|binding| &binding.ident).collect(), source.body);
    let output = if matches!(output, ReturnType::Default) { quote!(-> ()) } else { output.to_token_stream() };
    let inputs = inputs.iter();
    is_concrete.then(|| {
        quote! {
            const __SJ_VERDICT: usize = {
                fn __sj_plain() -> impl ::core::marker::Sized { let _ = |#(#inputs),*| #output #body; }
                __sj::verdict(&__sj_plain)
            };
            #(let mut #names = __sj::checked::<__SJ_VERDICT, _>(#names);)*
        }
    })
}

/// The `inline` attribute of every twin. That is cheap for a large twin too, which only calls its vectorized body.
pub fn inline() -> TokenStream {
    quote!(#[cfg_attr(not(debug_assertions), inline(always))])
}

/// A function that calls the one at `path`, so that it is not reported as dead code where only its twin is used.
pub fn dead_code_guard(signature: &Signature, path: TokenStream) -> TokenStream {
    let mut own = Signature {
        ident: lint_exempt(&prefixed("__sj_use_", &signature.ident)),
        constness: None,
        abi: None,
        ..signature.clone()
    };
    own.output = syn::ReturnType::Default;
    let receiver = signature.receiver().map(|receiver| receiver.self_token).into_iter();
    let (arguments, given) = (rename_parameters(&mut own), generic_names(&signature.generics));
    let call = unsafe_if_needed(signature, quote!(#path::<#(#given),*>(#(#receiver,)* #(#arguments),*)));
    SilenceUnusedMut.visit_signature_mut(&mut own);
    quote!(#own { _ = #call; })
}

pub fn is_generic(signature: &Signature) -> bool {
    !generic_names(&signature.generics).is_empty() || has_word(&signature.inputs, "impl")
}

/// Whether a function of this kind can have a twin. Reports an error if not.
pub fn is_supported(signature: &Signature, errors: &mut Errors) -> bool {
    if let Some(keyword) = signature.asyncness {
        errors.at(
            keyword,
            "an `async fn` cannot be differentiated; await its data first, and pass that to a plain function",
        );
    }
    signature.asyncness.is_none()
}

/// An impl of the runtime's `Method` for `owner`. `signature` must have named generics, and `body` gets its arguments'
/// names.
pub fn method_impl(
    name: &str,
    owner: impl ToTokens,
    outer: &Generics,
    signature: &Signature,
    body: impl FnOnce(&[syn::Ident]) -> TokenStream,
) -> TokenStream {
    let (mut signature, key) = (signature.clone(), keys::of_name(name));
    let (names, all) = (rename_parameters(&mut signature), merge_generics(outer, &signature.generics));
    let (types, result): (Vec<_>, _) = (argument_types(&signature).collect(), result_type(&signature));
    let (which, moded, body) = (phantom(&all), with_mode(&all), unsafe_if_needed(&signature, body(&names)));
    let ((generics, _, bounds), inline) = (moded.split_for_impl(), inline());
    quote! {
        impl #generics __sj::Method<__SjLocal<#which>, #key, __SjM, (#(#types,)*)> for #owner #bounds {
            type Out = #result;
            #inline
            fn call((#(#names,)*): (#(#types,)*)) -> #result { #body }
        }
    }
}
