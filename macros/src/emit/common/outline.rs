//! The statement at the start of a helper's twin that lets a compiled plan call the helper from a kernel.
//!
//! It hands the runtime a copy of each argument, and the twin in the two modes that calls run in. It is dead code in
//! every mode but the one that traces. See the runtime's `calls/outline.rs`.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{Expr, FnArg, Ident, Pat, ReturnType, Signature, Type, parse_quote};

use super::signature::{generic_names, result_type};
use crate::analyze::Role;
use crate::known;
use crate::rewrite::{Context, Lookups, TypeMapper};
use crate::syntax::{
    CORE, block_expr, borrows, contains, flattened, has_word, idents, is_comparison, is_discrete_type,
    is_float_type, last_name, receiver_type, replace_word,
};
use crate::twin::Source;

/// Returns the statement for the `twin` of `source`, unless the helper cannot be called so.
///
/// `path` names the twin for the helper's own generic arguments, with `__SjM` for its mode. A parameter that
/// has a pattern gets a name in the twin.
pub fn outline(
    source: &Source<'_>,
    (twin, body): &mut (Signature, TokenStream),
    path: impl FnOnce(TokenStream) -> TokenStream,
    context: &Context,
    lookups: &mut Lookups,
) -> Option<TokenStream> {
    let plain = source.signature;
    if !can_be_called(plain, context) {
        return None;
    }
    let (mut patterns, mut parts) = (TokenStream::new(), Parts::default());
    for ((input, plain), &role) in twin.inputs.iter_mut().zip(&plain.inputs).zip(source.roles) {
        match (input, plain) {
            (FnArg::Typed(typed), FnArg::Typed(plain)) => {
                let name = name_of(&mut typed.pat, parts.names.len(), &mut patterns);
                let is_in_place = has_word(&typed.ty, "impl");
                let lifted = is_in_place.then(|| TypeMapper::new(context, lookups).twin(&plain.ty));
                parts.add(name, &plain.ty, role != Role::Constant || is_discrete_type(&plain.ty), lifted);
            }
            (FnArg::Receiver(own), FnArg::Receiver(plain)) => {
                parts.add(own.self_token.into(), &receiver_type(plain), role != Role::Constant, None);
            }
            _ => unreachable!("a twin has the receiver of its method"),
        }
    }
    if !patterns.is_empty() {
        *body = quote!({ #patterns #body });
    }

    let (given, text) = (generic_names(&plain.generics), plain.ident.to_string());
    let (path, Parts { names, kinds, scalars, others, rebuilt, may_hold_numbers }) =
        (path(quote!(#(#given),*)), parts);
    let count = scalars.len();
    let operands = if may_hold_numbers {
        quote!(#CORE::option::Option::None)
    } else {
        quote!(#CORE::option::Option::Some(#count))
    };
    let own: Vec<_> = (0..names.len()).map(|number| format_ident!("__sj_own{number}")).collect();
    let in_mode = |mode: TokenStream| {
        let closure = quote!(move |__sj_row, __sj_results| {
            let (#(#own,)*) = (#(#rebuilt,)*);
            if __sj_results.are_wanted() {
                let mut __sj_result = #path(#(#own),*);
                if !__sj_results.take(__sj::Yield(&mut __sj_result).leaves(), #operands) {
                    return __sj_results.reject(__sj::Failure(&__sj_result).describe());
                }
            }
            ::core::option::Option::Some(())
        });
        replace_word(closure, "__SjM", &mode)
    };
    let (jet, taped) = (in_mode(quote!(__sj::CallJet)), in_mode(quote!(__sj::Taped)));
    let here = quote_spanned!(plain.ident.span()=> __sj::here());
    Some(quote! {
        if <__SjM as __sj::Mode>::OUTLINES {
            let __sj_site = #here;
            if __sj::intercepts(__sj_site) {
                #kinds
                let __sj_outline = __sj::Outline::begin(__sj_site, #text, [#(#scalars),*], [#(#others),*], #jet, #taped);
                let mut __sj_result = #path(#(#names),*);
                __sj_outline.finish(__sj::Yield(&mut __sj_result).leaves());
                return __sj_result;
            }
        }
    })
}

/// The same, put at the start of the twin's body if there is a `path`.
pub fn outlined(
    source: &Source<'_>,
    mut twin: (Signature, TokenStream),
    path: Option<impl FnOnce(TokenStream) -> TokenStream>,
    context: &Context,
    lookups: &mut Lookups,
) -> (Signature, TokenStream) {
    match (path.and_then(|path| outline(source, &mut twin, path, context, lookups)), twin) {
        (Some(statement), (signature, body)) => (signature, quote!({ #statement #body })),
        (None, twin) => twin,
    }
}

/// What the statement says of each parameter.
#[derive(Default)]
struct Parts {
    names: Vec<Ident>,
    /// The statements that find each one's kind.
    kinds: TokenStream,
    scalars: Vec<TokenStream>,
    others: Vec<TokenStream>,
    /// The expressions that give the arguments of one row.
    rebuilt: Vec<TokenStream>,
    /// Whether any of the `others` may hold active numbers.
    may_hold_numbers: bool,
}

impl Parts {
    /// `lifted` is the type with active numbers, for a parameter that the twin reads in place.
    fn add(&mut self, name: Ident, ty: &Type, is_lifted: bool, lifted: Option<Type>) {
        self.names.push(name.clone());
        if is_lifted && is_float_type(ty) {
            let number = self.scalars.len();
            self.scalars.push(quote!(__sj::ScalarArgument::of(#name)));
            return self.rebuilt.push(quote!(__sj_row.number(#number)));
        }
        self.may_hold_numbers |= is_lifted && !is_discrete_type(ty);
        let (number, kind) = (self.others.len(), format_ident!("__sj_kind{}", self.others.len()));
        let (own, reference, pass, rebuild) = match ty {
            Type::Reference(syn::TypeReference { elem, .. }) => match &**elem {
                Type::Slice(slice) if lifted.is_some() && is_float_type(&slice.elem) => {
                    let float = &slice.elem;
                    self.kinds.extend(quote!(let #kind = __sj::InPlaceKind::<#float, __SjM, _>::of(#name);));
                    self.others.push(quote!(#kind.lent(#name)));
                    return self.rebuilt.push(quote!(#kind.slice(__sj_row, #number)?));
                }
                Type::Slice(_) => (&**elem, quote!(#name), quote!(lent), quote!(slice)),
                _ if elem.to_token_stream().to_string() == "str" => {
                    (&**elem, quote!(#name), quote!(lent), quote!(text))
                }
                _ => (&**elem, quote!(#name), quote!(lent), quote!(shared)),
            },
            _ => (ty, quote!(&#name), quote!(moved), quote!(value)),
        };
        let rules = if is_lifted { quote!(numbers().cloned()) } else { quote!(cloned().copied()) };
        self.kinds.extend(quote!(let #kind = __sj::Lifetimes::<fn(&#own)>::NEW.kind();));
        self.others.push(quote!(#kind.rule::<__SjM, _>(#reference).#rules.#pass(#reference)));
        let rebuilt = quote!(#kind.#rebuild(__sj_row, #number)?);
        self.rebuilt
            .push(lifted.map_or(rebuilt.clone(), |ty| quote!(::core::convert::identity::<#ty>(#rebuilt))));
    }
}

/// The name of a parameter. Any other pattern moves to a statement in `patterns`.
fn name_of(pattern: &mut Pat, number: usize, patterns: &mut TokenStream) -> Ident {
    if let Pat::Ident(syn::PatIdent { ident, by_ref: None, subpat: None, .. }) = pattern {
        return ident.clone();
    }
    let name = format_ident!("__sj_parameter{number}");
    patterns.extend(quote!(let #pattern = #name;));
    *pattern = parse_quote!(#name);
    name
}

/// Whether the body has more than arithmetic, `for` loops and the smooth methods of numbers.
pub fn may_decide(source: &Source<'_>) -> bool {
    let whole = block_expr(source.body.stmts.clone());
    let has_macro = source.body.stmts.iter().any(|statement| matches!(statement, syn::Stmt::Macro(_)));
    has_macro
        || contains(&whole, |part| match part {
            Expr::Binary(binary) => is_comparison(&binary.op),
            Expr::Cast(cast) => !is_float_type(&cast.ty),
            Expr::Match(_) | Expr::Let(_) | Expr::Macro(_) => true,
            _ => may_call_helper(part),
        })
}

/// Whether `expr` is a call of something other than a constructor, a smooth method or a length.
pub fn may_call_helper(expr: &Expr) -> bool {
    match expr {
        Expr::MethodCall(call) => !known::SMOOTH.has(&call.method) && !known::SIZES.has(&call.method),
        Expr::Call(call) => {
            !matches!(&*call.func, Expr::Path(f) if last_name(&f.path).starts_with(char::is_uppercase))
        }
        _ => false,
    }
}

/// Whether the signature lets a plan own the arguments, and promises a number in the result.
fn can_be_called(plain: &Signature, context: &Context) -> bool {
    let generics = &plain.generics;
    let is_concrete = |ty: &Type| {
        let tokens = flattened(ty);
        let names_lifetime = tokens.windows(2).any(|pair| {
            pair[0].to_string() == "'" && !["static", "_"].contains(&pair[1].to_string().as_str())
        });
        !names_lifetime
            && !idents(ty).any(|word| ["mut", "impl", "dyn", "fn", "const"].iter().any(|own| word == own))
    };
    let is_owned = |input: &FnArg| match input {
        FnArg::Receiver(receiver) => {
            !matches!(receiver.kind, syn::ReceiverKind::Typed(..)) && is_concrete(&receiver_type(receiver))
        }
        FnArg::Typed(typed) => typed.attrs.is_empty() && is_concrete(&typed.ty),
    };
    let result = result_type(plain);
    !context.has_open_owner
        && generics.type_params().next().is_none()
        && matches!(plain.safety, syn::Safety::Default)
        && plain.asyncness.is_none()
        && plain.inputs.iter().all(is_owned)
        && !matches!(plain.output, ReturnType::Default)
        && !is_discrete_type(&result)
        && !has_word(&result, "impl")
        && (!borrows(&result) || has_word(&result, "static"))
}
