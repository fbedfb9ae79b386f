//! Refuses syntax that is nested more deeply than the passes can recurse on rustc's stack.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Block, Expr, ExprMacro, Item, Pat, Stmt, Type};

use crate::normalize::{open_macro, open_statement};

/// In levels of an operator or a method, as in `a + b + c`.
const MAX_DEPTH: usize = 1200;
/// How many such levels take as much stack as a block, or as any other pair of brackets.
const BRACKETS: usize = 6;
/// How many brackets take as much of the parser's stack as one level of `Type<..>`.
const GENERICS: usize = 3;

fn too_deep(span: Span) -> syn::Error {
    let (operators, brackets) = (MAX_DEPTH, MAX_DEPTH / BRACKETS);
    let generics = brackets / GENERICS;
    let message = format!(
        "this is nested too deeply to be differentiated, beyond about {operators} operators in a row, {brackets} \
         brackets, `else if`s and early exits, or {generics} levels of generic arguments; split it with `let`, or into \
         functions"
    );
    syn::Error::new(span, message)
}

/// For tokens that syn is to parse.
pub fn check_tokens(tokens: &TokenStream) -> syn::Result<()> {
    let mut open = vec![tokens.clone().into_iter()];
    while let Some(innermost) = open.last_mut() {
        match innermost.next() {
            Some(TokenTree::Group(group)) if open.len() > MAX_DEPTH / BRACKETS => {
                return Err(too_deep(group.span()));
            }
            Some(TokenTree::Group(group)) => open.push(group.stream().into_iter()),
            Some(_) => {}
            None => _ = open.pop(),
        }
    }
    height(tokens).map(drop)
}

/// The nesting of brackets and of `<..>` together, in brackets. Recursive, so the brackets must have been checked.
///
/// A `<` may be a comparison. It counts only if a `>` closes it before a token that ends any list of generic arguments.
fn height(tokens: &TokenStream) -> syn::Result<usize> {
    // For each open `<`, the greatest height within it so far.
    let (mut open, mut greatest, mut previous) = (Vec::new(), 0, ' ');
    for token in tokens.clone() {
        let sign = if let TokenTree::Punct(sign) = &token { sign.as_char() } else { ' ' };
        let own = match (&token, std::mem::replace(&mut previous, sign), sign) {
            (TokenTree::Group(group), ..) => {
                if group.delimiter() == Delimiter::Brace {
                    open.clear();
                }
                height(&group.stream())? + 1
            }
            (.., '<') => {
                open.push(0);
                0
            }
            (_, '=', '>') | (_, '&', '&') | (.., ';' | '|') => {
                open.clear();
                0
            }
            (_, before, '>') if before != '-' => open.pop().map_or(0, |inner| inner + GENERICS),
            _ => 0,
        };
        if own > MAX_DEPTH / BRACKETS {
            return Err(too_deep(token.span()));
        }
        open.last_mut().into_iter().for_each(|inner| *inner = own.max(*inner));
        greatest = greatest.max(own);
    }
    Ok(greatest)
}

/// The item, unless it is too deep.
pub fn checked_item(item: Item) -> syn::Result<Item> {
    checked(item, |gauge, item| gauge.visit_item(item))
}

pub fn checked_expr(expr: Expr) -> syn::Result<Expr> {
    checked(expr, |gauge, expr| gauge.visit_expr(expr))
}

fn checked<T>(tree: T, visit: fn(&mut Gauge, &T)) -> syn::Result<T> {
    let mut gauge = Gauge { depth: 0, exits: 0, span: Span::call_site(), is_too_deep: false };
    visit(&mut gauge, &tree);
    gauge.unless_too_deep(tree).ok_or_else(|| too_deep(gauge.span))
}

struct Gauge {
    depth: usize,
    /// How many `return`s and `continue`s there have been.
    exits: usize,
    /// The innermost block so far, or the one that is too deep.
    span: Span,
    is_too_deep: bool,
}

impl Gauge {
    fn descend(&mut self, levels: usize, visit: impl FnOnce(&mut Self)) {
        let outer = self.depth;
        self.depth += levels;
        self.is_too_deep |= self.depth > MAX_DEPTH;
        if !self.is_too_deep {
            visit(self);
        }
        self.depth = outer;
    }

    /// Even dropping such a tree could overflow the stack, so it is leaked.
    fn unless_too_deep<T>(&self, tree: T) -> Option<T> {
        if self.is_too_deep {
            std::mem::forget(tree);
            return None;
        }
        Some(tree)
    }
}

impl Visit<'_> for Gauge {
    fn visit_item(&mut self, item: &Item) {
        self.descend(4 * BRACKETS, |this| visit::visit_item(this, item));
    }

    fn visit_type(&mut self, ty: &Type) {
        self.descend(2 * BRACKETS, |this| visit::visit_type(this, ty));
    }

    fn visit_pat(&mut self, pattern: &Pat) {
        // Alternatives may become a chain of `||`.
        let cases = if let Pat::Or(or) = pattern { or.cases.len() } else { 0 };
        self.descend(BRACKETS + cases, |this| visit::visit_pat(this, pattern));
    }

    fn visit_expr(&mut self, expr: &Expr) {
        self.exits += usize::from(matches!(expr, Expr::Return(_) | Expr::Continue(_)));
        let levels = match expr {
            Expr::Binary(_) | Expr::MethodCall(_) | Expr::Field(_) | Expr::Unary(_) => 1,
            _ => BRACKETS,
        };
        self.descend(levels, |this| visit::visit_expr(this, expr));
    }

    fn visit_expr_macro(&mut self, unopened: &ExprMacro) {
        let mut opened = Expr::Macro(unopened.clone());
        if open_macro(&mut opened) {
            visit::visit_expr(self, &opened);
            self.unless_too_deep(opened);
        }
    }

    fn visit_stmt(&mut self, stmt: &Stmt) {
        if let Stmt::Macro(_) | Stmt::Item(Item::Macro(_)) = stmt {
            let mut opened = stmt.clone();
            open_statement(&mut opened);
            visit::visit_stmt(self, &opened);
            self.unless_too_deep(opened);
        } else {
            visit::visit_stmt(self, stmt);
        }
    }

    fn visit_block(&mut self, block: &Block) {
        let outer = std::mem::replace(&mut self.span, block.brace_token.span.open());
        // What follows an early exit goes into an arm beside it.
        let mut arms = 0;
        for stmt in &block.stmts {
            let earlier = self.exits;
            self.descend(arms * BRACKETS, |this| this.visit_stmt(stmt));
            arms += usize::from(self.exits > earlier);
        }
        if !self.is_too_deep {
            self.span = outer;
        }
    }
}
