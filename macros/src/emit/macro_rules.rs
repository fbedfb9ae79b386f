//! The twin of a marked `macro_rules!`: a second macro with the same matchers, whose expansions are rewritten.
//!
//! ```text
//! macro_rules! m { ($a:expr) => { $a * 2.0 } }
//!     =>   macro_rules! __sj_macro_m { ($a:expr) => { in_twin! { $a * 2.0 } } }
//! ```
//!
//! So rustc handles repetitions and hygiene, and [`in_twin`] sees ordinary code. Rules that write items also get
//! `#[differentiable]` on each item.

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::Parser;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ItemMacro, Stmt, parse_quote};

use super::common::scope::cfg_attributes;
use super::common::signature::{helper_roles, inline, twin_function};
use super::functions::root_context;
use crate::analyze::Role;
use crate::errors::Errors;
use crate::lints::allow_lints;
use crate::normalize::jumps_out;
use crate::resolve::free_names;
use crate::rewrite::{Context, Lookups, TypeMapper, macro_twin_name};
use crate::syntax::{
    Parenthesize, RETURN, as_ident, block_expr, contains, for_each_expr, has_word, parenthesize_tokens, take,
};
use crate::twin::{self, Source};
use crate::{depth, known};

pub fn twin(item: &mut ItemMacro, context: &Context) -> TokenStream {
    let mut tokens: Vec<TokenTree> = item.mac.tokens.clone().into_iter().collect();
    let (mut rules, own) = (Vec::new(), &item.ident);
    for rule in tokens.chunks_mut(5) {
        let [TokenTree::Group(matcher), _, _, TokenTree::Group(body), ..] = rule else { continue };
        let (matcher, written) = (matcher.stream(), body.stream());
        with_attributes(body, context).into_iter().for_each(|marked| *body = marked);
        rules.push(quote!(([$($__sj_plain:tt)*] $__sj_position:ident #matcher) => { #own! { @__sj_twin $__sj_position #written } };));
    }
    // The twin expands through the original macro, so it fails to compile where a later macro has shadowed that name.
    item.mac.tokens =
        quote!((@__sj_twin $($expansion:tt)*) => { __sj::in_twin! { $($expansion)* } }; #(#tokens)*);
    let (name, allow) = (item.ident.as_ref().map(macro_twin_name), allow_lints());
    quote!(#allow macro_rules! #name { #(#rules)* ([$($plain:tt)*] $($arguments:tt)*) => { $($plain)* }; })
}

const ITEMS: [&str; 7] = ["fn", "struct", "enum", "impl", "trait", "type", "mod"];

/// `body` with the attribute on each item that can take it. `None` if it is not made of items.
fn with_attributes(body: &Group, context: &Context) -> Option<Group> {
    let (runtime, tokens) = (&context.runtime, Vec::from_iter(parenthesize_tokens(body.stream())));
    let (mut marked, mut rest, mut has_item) = (TokenStream::new(), &tokens[..], false);
    while !rest.is_empty() {
        let (item, after) = rest.split_at(item_length(rest)?);
        rest = after;
        if let [dollar, TokenTree::Group(repeated), end @ ..] = item
            && dollar.to_string() == "$"
            && !is_attributes(repeated)
        {
            let inner = with_attributes(repeated, context);
            has_item |= inner.is_some();
            marked.extend(
                [dollar.clone(), inner.unwrap_or_else(|| repeated.clone()).into()]
                    .into_iter()
                    .chain(end.iter().cloned()),
            );
            continue;
        }
        let words: Vec<String> = item
            .iter()
            .filter(|token| !matches!(token, TokenTree::Group(_)))
            .map(ToString::to_string)
            .collect();
        let keyword = words
            .iter()
            .find(|word| ITEMS.contains(&word.as_str()) || ["=", ":", "!"].contains(&word.as_str()));
        let is_item = keyword.is_some_and(|word| ITEMS.contains(&word.as_str()));
        let has_body = matches!(item.last(), Some(TokenTree::Group(_)));
        let is_free = match keyword.map(String::as_str) {
            Some("fn") => has_body && !item.iter().any(|token| matches!(token, TokenTree::Group(inputs) if inputs.delimiter() == Delimiter::Parenthesis && has_word(inputs, "self"))) && !has_word(quote!(#(#item)*), "Self"),
            Some("mod") => has_body,
            _ => is_item,
        };
        let is_marked = item.iter().any(|token| matches!(token, TokenTree::Group(attribute) if attribute.delimiter() == Delimiter::Bracket && (has_word(attribute, "differentiable") || has_word(attribute, "sparse_jacobian"))));
        has_item |= is_item;
        marked.extend((is_free && !is_marked).then(|| quote!(#[#runtime::differentiable])));
        marked.extend(item.iter().cloned());
    }
    let mut group = Group::new(body.delimiter(), marked);
    group.set_span(body.span());
    has_item.then_some(group)
}

/// Whether this is the `#[$meta]` of `$(#[$meta])*`.
fn is_attributes(repeated: &Group) -> bool {
    matches!(&Vec::from_iter(repeated.stream())[..], [sign, TokenTree::Group(_)] if sign.to_string() == "#")
}

/// How many tokens the first item or repetition has. `None` if they start a statement or an expression.
fn item_length(tokens: &[TokenTree]) -> Option<usize> {
    if let [dollar, TokenTree::Group(repeated), rest @ ..] = tokens
        && dollar.to_string() == "$"
        && !is_attributes(repeated)
    {
        return rest
            .iter()
            .position(|token| ["*", "+", "?"].contains(&token.to_string().as_str()))
            .map(|end| end + 3);
    }
    let ends = |token: &TokenTree| {
        token.to_string() == ";"
            || matches!(token, TokenTree::Group(body) if body.delimiter() == Delimiter::Brace)
    };
    let is_statement =
        ["let", "if", "for", "while", "loop", "match"].contains(&tokens[0].to_string().as_str());
    tokens
        .iter()
        .position(ends)
        .filter(|_| !is_statement && !matches!(tokens[0], TokenTree::Group(_)))
        .map(|end| end + 1)
}

/// Rewrites one expansion. `tokens` start with the position of the call: `statement`, `value` or `members`.
pub fn in_twin(tokens: TokenStream) -> TokenStream {
    let mut tokens = tokens.into_iter();
    let position = tokens.next().to_token_stream().to_string();
    let is_statement = position == "statement";
    let (tokens, mut errors): (TokenStream, _) = (tokens.collect(), Errors::default());
    if position == "members" {
        return members(tokens);
    }
    let parsed = depth::check_tokens(&tokens).and_then(|()| Block::parse_within.parse2(tokens.clone()));
    let Ok(Expr::Block(syn::ExprBlock { mut block, .. })) =
        parsed.and_then(|stmts| depth::checked_expr(block_expr(stmts)))
    else {
        return parenthesize_tokens(tokens);
    };
    Parenthesize.visit_block_mut(&mut block);
    // A place expression stays as it is, as it may be assigned to.
    if matches!(&block.stmts[..], [Stmt::Expr(place @ (Expr::Index(_) | Expr::Field(_)), None)] if !contains(place, |part| matches!(part, Expr::Cast(_) | Expr::Call(_) | Expr::MethodCall(_))))
    {
        return block.stmts[0].to_token_stream();
    }
    let declares =
        is_statement && block.stmts.iter().any(|stmt| matches!(stmt, Stmt::Local(_) | Stmt::Item(_)));
    if !declares {
        let twin = rewritten(block, is_statement, &mut errors);
        return quote!({ #errors #twin });
    }
    // What it declares must outlive the call, so each statement is rewritten by itself.
    let twin = |stmt: Stmt| match stmt {
        Stmt::Local(mut local) => {
            if let Some(init) = &mut local.init {
                if let syn::Pat::Type(typed) = &mut local.pat {
                    *typed.ty = TypeMapper::new(&root_context(), &mut Lookups::standalone()).twin(&typed.ty);
                }
                let value = Block { stmts: vec![Stmt::Expr(take(&mut init.expr), None)], ..parse_quote!({}) };
                let twin = rewritten(value, false, &mut errors);
                *init.expr = Expr::Verbatim(quote!((#twin)));
            }
            local.to_token_stream()
        }
        Stmt::Item(item) => item.to_token_stream(),
        other => {
            let twin = rewritten(Block { stmts: vec![other], ..parse_quote!({}) }, true, &mut errors);
            quote!(#twin;)
        }
    };
    let twins: TokenStream = block.stmts.into_iter().map(twin).collect();
    quote!(#twins #errors)
}

/// The twin of a macro call that writes methods, for the `impl` of a twin type. It expands to `plain` if the macro is
/// not marked.
pub fn member_macro(call: &syn::ImplItemMacro, plain: TokenStream, lookups: &mut Lookups) -> TokenStream {
    let (cfg, arguments) = (cfg_attributes(&call.attrs), &call.mac.tokens);
    let Some(name) = call.mac.path.get_ident() else { return plain };
    let twin = lookups.of_member_macro(name);
    quote!(#cfg #twin! { [#plain] members #arguments })
}

/// The twins of the members of an `impl`. A macro among them must be marked too.
fn members(tokens: TokenStream) -> TokenStream {
    let parsed = depth::check_tokens(&tokens)
        .and_then(|()| syn::parse2(quote!(impl Twin { #tokens })))
        .and_then(depth::checked_item);
    let Ok(syn::Item::Impl(mut block)) = parsed else { return parenthesize_tokens(tokens) };
    Parenthesize.visit_item_impl_mut(&mut block);
    let (context, mut errors) = (root_context(), Errors::default());
    let twin = |member: syn::ImplItem| match member {
        syn::ImplItem::Fn(syn::ImplItemFn { attrs, vis, sig, block, .. }) => {
            let roles = helper_roles(&sig, Role::Active);
            let source = Source { in_trait: true, ..Source::new(&sig, &block, &roles) };
            let ((signature, body), cfg, inline) = (
                twin_function(&source, &context, &mut Lookups::standalone(), &mut errors),
                cfg_attributes(&attrs),
                inline(),
            );
            quote!(#cfg #inline #vis #signature #body)
        }
        syn::ImplItem::Macro(ref call) if let Some(name) = call.mac.path.get_ident() => {
            let (cfg, twin, arguments) =
                (cfg_attributes(&call.attrs), macro_twin_name(name), &call.mac.tokens);
            quote!(#cfg #twin! { [#call] members #arguments })
        }
        syn::ImplItem::Const(constant) if !matches!(constant.vis, syn::Visibility::Inherited) => {
            TokenStream::new()
        }
        other => other.to_token_stream(),
    };
    let twins: TokenStream = block.items.into_iter().map(twin).collect();
    quote!(#twins #errors)
}

/// Replaces each `return` of a value by a call of the pseudo-macro [`RETURN`].
struct HideReturns;

impl VisitMut for HideReturns {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Return(syn::ExprReturn { expr: Some(value), .. }) => {
                let name = quote::format_ident!("{RETURN}");

                *expr = parse_quote!(#name!(#value));
            }
            Expr::Closure(_) => {}
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}

/// The twin of `block`, rewritten as the body of a helper whose parameters are its free variables.
fn rewritten(mut block: Block, is_statement: bool, errors: &mut Errors) -> TokenStream {
    let written = block.clone();
    HideReturns.visit_block_mut(&mut block);
    if jumps_out(&block) {
        return quote!({ __sj::Scope::<__SjM>::require_taken(); #written });
    }
    if let (Some(Stmt::Expr(_, semicolon)), true) = (block.stmts.last_mut(), is_statement) {
        semicolon.get_or_insert(syn::Token![;](Span::call_site()));
    }
    let mut called = Vec::new();
    for_each_expr(&block_expr(block.stmts.clone()), |part| {
        if let Expr::Call(call) = part {
            called.extend(as_ident(&call.func).cloned());
        }
    });
    let mut names = free_names(&block);
    names.retain(|name| {
        !known::FOREIGN_OWNERS.has(name)
            && !called.contains(name)
            && (name == "self" || syn::parse2::<syn::Ident>(name.to_token_stream()).is_ok())
    });
    names.sort();
    names.dedup();
    let mut signature: syn::Signature =
        if is_statement { parse_quote!(fn expansion()) } else { parse_quote!(fn expansion() -> _) };
    for name in &names {
        let pattern = syn::PatIdent {
            attrs: Vec::new(),
            by_ref: None,
            mutability: None,
            ident: name.clone(),
            subpat: None,
        };
        signature.inputs.push(syn::FnArg::Typed(syn::PatType {
            pat: syn::Pat::Ident(pattern).into(),
            ..parse_quote!(_: _)
        }));
    }
    let (roles, context) = (vec![Role::Active; names.len()], root_context());
    twin::body(&Source::new(&signature, &block, &roles), &context, errors)
        .map_or_else(|| quote!(::core::unreachable!()), |(_, body)| body)
}
