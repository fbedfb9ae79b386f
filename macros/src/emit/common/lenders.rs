//! The statement at the start of a twin that lists its shared references, which cannot change while it runs.
//!
//! A helper that becomes a call then needs one copy of a constant that lies there. See the runtime's `calls/lenders.rs`.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::visit::Visit;
use syn::{Expr, FnArg, Ident, Pat, Signature, Type};

use super::outline::may_call_helper;
use crate::analyze::Role;
use crate::known;
use crate::syntax::{as_ident, block_expr, contains, for_each_expr, has_word, is_float_type, last_name};
use crate::twin::Source;

/// The statement for the twin of `source` with this signature, unless it would serve nothing.
pub fn lenders(source: &Source<'_>, twin: &Signature) -> Option<TokenStream> {
    let body = block_expr(source.body.stmts.clone());
    contains(&body, may_call_helper).then_some(())?;
    let (mut roots, mut extents) = (Vec::new(), Vec::new());
    for pair in twin.inputs.iter().zip(&source.signature.inputs) {
        let (name, has_numbers) = match pair {
            (FnArg::Receiver(own), _) if matches!(own.kind, syn::ReceiverKind::Reference(_, _, None)) => {
                (own.self_token.into(), false)
            }
            (FnArg::Typed(typed), FnArg::Typed(plain))
                if let (Pat::Ident(name), Type::Reference(own), Type::Reference(plain)) =
                    (&*typed.pat, &*typed.ty, &*plain.ty)
                    && own.mutability.is_none()
                    && typed.attrs.is_empty() =>
            {
                (name.ident.clone(), matches!(&*plain.elem, Type::Slice(slice) if is_float_type(&slice.elem)))
            }
            _ => continue,
        };
        extents.push(if has_numbers {
            quote!(__sj::Lender(#name).numbers())
        } else {
            quote!(__sj::Lender(#name).extents())
        });
        roots.push(name);
    }
    let fields = fields(&body, roots);
    let is_entry = source.roles.contains(&Role::Input);
    let repeats =
        |part: &Expr| matches!(part, Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_) | Expr::Closure(_));
    if !is_entry && fields.is_empty() && (extents.is_empty() || !contains(&body, repeats)) {
        return None;
    }
    let propagated = if is_entry { propagated(&body) } else { Vec::new() };
    Some(quote! {
        let __sj_lenders;
        if <__SjM as __sj::Mode>::OUTLINES {
            __sj_lenders = __sj::Lenders::<__SjM>::enter(&[#(#propagated),*]);
            __sj_lenders.add(&[#(#extents,)* #(__sj::Lender(&#fields).extents(),)*]);
        }
    })
}

/// The fields of `roots` that `body` borrows, which may own memory on the heap. Each is surely valid from the start.
fn fields(body: &Expr, mut roots: Vec<Ident>) -> Vec<TokenStream> {
    struct Rebound<'a>(&'a mut Vec<Ident>);

    impl Visit<'_> for Rebound<'_> {
        fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
            self.0.retain(|root| *root != binding.ident);
            syn::visit::visit_pat_ident(self, binding);
        }
    }

    fn root(place: &Expr) -> Option<&Ident> {
        if let Expr::Field(field) = place { root(&field.base) } else { as_ident(place) }
    }

    if has_word(body, "cfg") || has_word(body, "unsafe") {
        return Vec::new();
    }
    Rebound(&mut roots).visit_expr(body);
    let mut fields = BTreeMap::new();
    for_each_expr(body, |part| {
        let place = match part {
            Expr::Index(index) => &index.expr,
            Expr::Reference(reference) => &reference.expr,
            Expr::MethodCall(call) if may_call_helper(part) && !known::NUMERIC.has(&call.method) => {
                &call.receiver
            }
            _ => return,
        };
        if matches!(**place, Expr::Field(_)) && root(place).is_some_and(|root| roots.contains(root)) {
            let tokens = place.to_token_stream();
            fields.insert(tokens.to_string(), tokens);
        }
    });
    fields.into_values().collect()
}

/// The functions and methods whose every call in `body` is followed by a `?` that ends the function.
fn propagated(body: &Expr) -> Vec<String> {
    let callee = |expr: &Expr| match expr {
        Expr::Call(call) if let Expr::Path(function) = &*call.func => Some(last_name(&function.path)),
        Expr::MethodCall(call) => Some(call.method.to_string()),
        _ => None,
    };
    let mut unchecked = BTreeMap::<String, isize>::new();
    let mut count = |expr: &Expr, by: isize| {
        callee(expr).into_iter().for_each(|name| *unchecked.entry(name).or_default() += by)
    };
    for_each_expr(body, |part| match part {
        Expr::Try(attempt) => count(&attempt.expr, -1),
        Expr::Closure(closure) => for_each_expr(&closure.body, |inner| count(inner, 1)),
        _ => count(part, 1),
    });
    unchecked.into_iter().filter_map(|(name, count)| (count == 0).then_some(name)).collect()
}
