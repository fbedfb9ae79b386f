//! Keeps the precedence of the `$fragments` that a `macro_rules!` has substituted into a marked item.
//!
//! rustc wraps each fragment in an invisible group, but ignores the groups that a procedural macro rebuilds. So they
//! become parentheses:
//!
//! ```text
//! x / $k, with a * b for $k    =>    x / (a * b)
//! ```
//!
//! The arguments of a macro call are bare tokens, which syn passes on without rebuilding them. In the user's own item
//! they must stay untouched, so that rustc keeps their groups. Only code that takes them apart adds parentheses there.

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Type, parse_quote};

use super::{has_bounds, last_name, take};

/// Parenthesizes the expression fragments of a syntax tree, and unwraps its type fragments. Leaves macro calls alone.
pub struct Parenthesize;

/// Applies [`parenthesize_tokens`] to the arguments of each macro call in a syntax tree.
pub struct ParenthesizeInMacros;

/// Whether tokens before or after `expr` could bind to a part of it. A field is listed as `a.b(c)` would call a method.
fn needs_parentheses(expr: &Expr) -> bool {
    matches!(
        expr,
        Expr::Binary(_)
            | Expr::Break(_)
            | Expr::Cast(_)
            | Expr::Closure(_)
            | Expr::Field(_)
            | Expr::Range(_)
            | Expr::RawAddr(_)
            | Expr::Reference(_)
            | Expr::Return(_)
            | Expr::Struct(_)
            | Expr::Unary(_)
    )
}

impl VisitMut for Parenthesize {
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
}

impl VisitMut for ParenthesizeInMacros {
    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        if last_name(&call.path) != "stringify" {
            call.tokens = parenthesize_tokens(std::mem::take(&mut call.tokens));
        }
    }
}

/// Parenthesizes each fragment that parses as such an expression, wherever it stands: a macro may put any operator
/// beside its argument. A group with no such fragment is not rebuilt.
pub fn parenthesize_tokens(tokens: TokenStream) -> TokenStream {
    parenthesized(&tokens).unwrap_or(tokens)
}

/// `None` if nothing changes.
fn parenthesized(tokens: &TokenStream) -> Option<TokenStream> {
    let (mut tokens, mut is_changed) = (Vec::from_iter(tokens.clone()), false);
    for index in 0..tokens.len() {
        let TokenTree::Group(old) = &tokens[index] else { continue };
        if matches!(&tokens[..index], [.., TokenTree::Ident(name), TokenTree::Punct(_)] if name == "stringify")
        {
            continue;
        }
        let inner = parenthesized(&old.stream());
        let new = if old.delimiter() == Delimiter::None && can_split(old, &tokens[index + 1..]) {
            // The span is generated, so that `unused_parens` stays silent.
            let mut new = Group::new(Delimiter::Parenthesis, inner.unwrap_or_else(|| old.stream()));
            new.set_span(Span::call_site().located_at(old.span()));
            new
        } else if let Some(inner) = inner {
            let mut new = Group::new(old.delimiter(), inner);
            new.set_span(old.span());
            new
        } else {
            continue;
        };
        (tokens[index], is_changed) = (new.into(), true);
    }
    is_changed.then(|| tokens.into_iter().collect())
}

/// Whether `fragment` needs parentheses when the tokens `after` follow it.
fn can_split(fragment: &Group, after: &[TokenTree]) -> bool {
    match syn::parse2(fragment.stream()) {
        // Only a method call binds more tightly than this sign, and `(-1)` would match no `$x:literal`.
        Ok(Expr::Unary(syn::ExprUnary { op: syn::UnOp::Neg(_), expr, .. }))
            if matches!(*expr, Expr::Lit(_)) =>
        {
            matches!(after, [TokenTree::Punct(dot), TokenTree::Ident(_) | TokenTree::Group(_), ..] if dot.as_char() == '.')
        }
        parsed => parsed.is_ok_and(|expr| needs_parentheses(&expr)),
    }
}
