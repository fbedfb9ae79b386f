//! Refuses syntax that is nested so deeply that syn or a pass would overflow rustc's stack.
//!
//! [`check_tokens`] runs before parsing and protects the parser. [`checked_item`] runs after it and protects the
//! passes.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Block, Expr, ExprMacro, Item, Pat, Stmt, Type};

use crate::normalize::{parse_macro_call, parse_macro_statement};

/// The limit, in units of one operator or method call, as in `a + b + c`.
const MAX_DEPTH: usize = 1200;
/// How many of those units take as much stack as a block or another pair of brackets.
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

/// Checks the nesting of tokens before syn parses them.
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
    checked(item, |meter, item| meter.visit_item(item))
}

pub fn checked_expr(expr: Expr) -> syn::Result<Expr> {
    checked(expr, |meter, expr| meter.visit_expr(expr))
}

fn checked<T>(tree: T, visit: fn(&mut DepthMeter, &T)) -> syn::Result<T> {
    let mut meter = DepthMeter { depth: 0, exits: 0, span: Span::call_site(), is_too_deep: false };
    visit(&mut meter, &tree);
    meter.unless_too_deep(tree).ok_or_else(|| too_deep(meter.span))
}

struct DepthMeter {
    depth: usize,
    /// How many `return`s and `continue`s there have been.
    exits: usize,
    /// Where to report the error: the innermost block visited so far.
    span: Span,
    is_too_deep: bool,
}

impl DepthMeter {
    fn descend(&mut self, levels: usize, visit: impl FnOnce(&mut Self)) {
        let outer = self.depth;
        self.depth += levels;
        self.is_too_deep |= self.depth > MAX_DEPTH;
        if !self.is_too_deep {
            visit(self);
        }
        self.depth = outer;
    }

    /// `tree`, unless it is too deep. It is then leaked, as dropping it could overflow the stack too.
    fn unless_too_deep<T>(&self, tree: T) -> Option<T> {
        if self.is_too_deep {
            std::mem::forget(tree);
            return None;
        }
        Some(tree)
    }
}

impl Visit<'_> for DepthMeter {
    fn visit_item(&mut self, item: &Item) {
        self.descend(4 * BRACKETS, |this| visit::visit_item(this, item));
    }

    fn visit_type(&mut self, ty: &Type) {
        self.descend(2 * BRACKETS, |this| visit::visit_type(this, ty));
    }

    fn visit_pat(&mut self, pattern: &Pat) {
        // Normalization may turn the alternatives into a chain of `||`.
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

    fn visit_expr_macro(&mut self, unparsed: &ExprMacro) {
        let mut parsed = Expr::Macro(unparsed.clone());
        if parse_macro_call(&mut parsed) {
            visit::visit_expr(self, &parsed);
            self.unless_too_deep(parsed);
        }
    }

    fn visit_stmt(&mut self, stmt: &Stmt) {
        if let Stmt::Macro(_) | Stmt::Item(Item::Macro(_)) = stmt {
            let mut parsed = stmt.clone();
            parse_macro_statement(&mut parsed);
            visit::visit_stmt(self, &parsed);
            self.unless_too_deep(parsed);
        } else {
            visit::visit_stmt(self, stmt);
        }
    }

    fn visit_block(&mut self, block: &Block) {
        let outer = std::mem::replace(&mut self.span, block.brace_token.span.open());
        // Normalization moves the statements after an early exit into an arm, which nests them one level deeper.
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
