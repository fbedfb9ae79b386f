//! Parses the arguments of macro calls, which syn leaves as bare tokens, so that later passes can visit them.
//!
//! | Written | Represented as |
//! |---|---|
//! | `m!(a, b)` | The call `m!()(a, b)`, whose callee is the macro |
//! | `matches!(a, p)` | `match a { p => true, _ => false }` |
//! | `macro_rules! m { (..) => { body } }` | `__sj_rules!(m (..))(\|\| { body })`, with a closure for each rule |
//!
//! Nothing is expanded. `rewrite/macros.rs` restores the macros, and rustc expands them with its own hygiene.

use proc_macro2::{TokenStream, TokenTree};
use quote::{format_ident, quote};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Block, Expr, ExprMacro, Item, ItemMacro, Macro, Pat, Stmt, Token, parse_quote};

use crate::known;
use crate::syntax::{
    METAVARIABLE, RULES, block_expr, idents, is_unknown_macro, last_name, map_groups, prefixed,
};

pub fn parse_macro_statement(stmt: &mut Stmt) {
    match stmt {
        Stmt::Macro(statement) => {
            let expr = ExprMacro { attrs: statement.attrs.clone(), mac: statement.mac.clone() };
            *stmt = Stmt::Expr(Expr::Macro(expr), statement.semi_token);
        }
        Stmt::Item(Item::Macro(definition)) => {
            if let Some(rules) = parse_definition(definition) {
                *stmt = Stmt::Expr(rules, Some(Default::default()));
            }
        }
        _ => {}
    }
}

/// Replaces a macro call by its parsed form. Returns whether `expr` was one that could be parsed.
pub fn parse_macro_call(expr: &mut Expr) -> bool {
    parsed_call(expr).map(|parsed_call| *expr = parsed_call).is_some()
}

fn parsed_call(expr: &Expr) -> Option<Expr> {
    let Expr::Macro(ExprMacro { attrs, mac }) = expr else { return None };
    let tokens = &mac.tokens;
    let arguments = match last_name(&mac.path).as_str() {
        _ if tokens.is_empty() => return None,
        RULES | "stringify" | "concat" | "cfg" | "env" => return None,
        "matches" => return mac.parse_body_with(parse_matches).ok(),
        "vec" => syn::parse2(quote!([#tokens])).map(|items: Expr| Punctuated::from_iter([items])),
        name if known::ROW_MACROS.has(name) => parse_rows(tokens),
        _ => mac.parse_body_with(Punctuated::parse_terminated),
    };
    // The rewriter needs the arguments of an unknown macro as written. The `@` keeps them from being parsed again.
    let tokens = if is_unknown_macro(&mac.path) { quote!(@ #tokens) } else { TokenStream::new() };
    Some(call(attrs.clone(), Macro { tokens, ..mac.clone() }, arguments.ok()?))
}

fn call(attrs: Vec<syn::Attribute>, mac: Macro, args: Punctuated<Expr, Token![,]>) -> Expr {
    let func = Box::new(Expr::Macro(ExprMacro { attrs: Vec::new(), mac }));
    Expr::Call(syn::ExprCall { attrs, func, paren_token: Default::default(), args })
}

/// `a, b; c, d` as the arrays `[a, b]` and `[c, d]`.
fn parse_rows(tokens: &TokenStream) -> syn::Result<Punctuated<Expr, Token![,]>> {
    let tokens: Vec<TokenTree> = tokens.clone().into_iter().collect();
    let rows = tokens.split(|token| token.to_string() == ";").filter(|row| !row.is_empty());
    rows.map(|row| syn::parse2::<Expr>(quote!([#(#row)*]))).collect()
}

fn parse_matches(input: ParseStream<'_>) -> syn::Result<Expr> {
    let (value, _): (Expr, Token![,]) = (input.parse()?, input.parse()?);
    let pattern = match Pat::parse_multi_with_leading_vert(input)? {
        Pat::Paren(inner) => *inner.pat,
        pattern => pattern,
    };
    let pat = match input.parse::<Option<Token![if]>>()? {
        Some(if_token) => Pat::Guard(syn::PatGuard {
            attrs: Vec::new(),
            pat: pattern.into(),
            if_token,
            guard: input.parse()?,
        }),
        None => pattern,
    };
    input.parse::<Option<Token![,]>>()?;
    let mut matching: syn::ExprMatch = parse_quote!(match () {
        _ => true,
        _ => false,
    });
    let value = Expr::Paren(syn::ExprParen { expr: value.into(), ..parse_quote!((_)) });
    (*matching.expr, matching.arms[0].pat) = (value, pat);
    Ok(Expr::Match(matching))
}

/// The parsed form of a local `macro_rules!`. `None` if a rule has a repetition or a jump, or is not a list of
/// statements.
fn parse_definition(definition: &ItemMacro) -> Option<Expr> {
    let name = definition.ident.as_ref()?;
    let tokens: Vec<TokenTree> = definition.mac.tokens.clone().into_iter().collect();
    let (mut matchers, mut bodies) = (Vec::new(), Punctuated::new());
    for rule in tokens.chunks(5) {
        let [matcher, _, _, TokenTree::Group(body), ..] = rule else { return None };
        if idents(body).any(|word| ["return", "break", "continue", "crate"].iter().any(|other| word == other))
        {
            return None;
        }
        let stmts = Block::parse_within.parse2(map_groups(body.stream(), &name_metavariables)).ok()?;
        matchers.push(matcher);
        bodies
            .push(Expr::Closure(syn::ExprClosure { body: block_expr(stmts).into(), ..parse_quote!(|| ()) }));
    }
    let rules = format_ident!("{RULES}");
    Some(call(Vec::new(), parse_quote!(#rules!(#name #(#matchers)*)), bodies))
}

fn name_metavariables(tokens: Vec<TokenTree>) -> TokenStream {
    let mut named: Vec<TokenTree> = Vec::new();
    for token in tokens {
        match (named.last_mut(), token) {
            (Some(last), TokenTree::Ident(name)) if matches!(&*last, TokenTree::Punct(sign) if sign.as_char() == '$') =>
            {
                *last = prefixed(METAVARIABLE, &name).into();
            }
            (_, token) => named.push(token),
        }
    }
    named.into_iter().collect()
}
