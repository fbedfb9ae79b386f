//! The invisible brackets that a `macro_rules!` puts around each fragment.
//!
//! rustc ignores those that a procedural macro hands back. Left as they are, `x / $k` with `a * b` for `$k` would become
//! `x / a * b`, also in the user's own function.

use proc_macro2::{Delimiter, TokenTree};
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Type, parse_quote};

use super::{has_bounds, map_groups, take};

/// Makes them parentheses where an expression needs any, and takes them off types, so that their form can be seen.
pub struct Ungroup;

fn needs_parentheses(expr: &Expr) -> bool {
    matches!(
        expr,
        Expr::Binary(_)
            | Expr::Cast(_)
            | Expr::Unary(_)
            | Expr::Range(_)
            | Expr::Reference(_)
            | Expr::Closure(_)
    )
}

impl VisitMut for Ungroup {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        visit_mut::visit_type_mut(self, ty);
        if let Type::Group(group) = ty
            && !has_bounds(&group.elem)
        {
            *ty = (*group.elem).clone();
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::Group(group) = expr
            && needs_parentheses(&group.expr)
        {
            *expr = Expr::Paren(syn::ExprParen { expr: take(&mut group.expr).into(), ..parse_quote!((_)) });
        }
    }

    /// Only the fragment's form tells whether it is an expression here. One that stands alone needs no parentheses.
    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        call.tokens = map_groups(std::mem::take(&mut call.tokens), &|tokens| {
            let is_sign = |index: Option<usize>| match index.and_then(|index| tokens.get(index)) {
                Some(TokenTree::Punct(sign)) => "+-*/%.!&^".contains(sign.as_char()),
                Some(TokenTree::Ident(word)) => word == "as",
                _ => false,
            };
            let bracket = |(index, token): (usize, &TokenTree)| match token {
                TokenTree::Group(group)
                    if group.delimiter() == Delimiter::None
                        && (is_sign(index.checked_sub(1)) || is_sign(Some(index + 1)))
                        && syn::parse2(group.stream()).is_ok_and(|inner| needs_parentheses(&inner)) =>
                {
                    quote!((#group))
                }
                _ => token.to_token_stream(),
            };
            tokens.iter().enumerate().map(bracket).collect()
        });
    }
}
