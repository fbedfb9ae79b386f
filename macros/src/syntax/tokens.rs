//! Helpers that search and change token streams.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::ToTokens;

/// `::core` with a generated span. With a span of the user's, edition 2015 would look for `core` in the user's crate.
pub const CORE: Core = Core;

pub struct Core;

impl ToTokens for Core {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(quote::quote!(::core));
    }
}

/// All tokens in order, with groups replaced by their contents.
pub fn flattened(tokens: impl ToTokens) -> Vec<TokenTree> {
    let (mut flat, mut open) = (Vec::new(), vec![tokens.into_token_stream().into_iter()]);
    while let Some(innermost) = open.last_mut() {
        match innermost.next() {
            Some(TokenTree::Group(group)) => open.push(group.stream().into_iter()),
            Some(token) => flat.push(token),
            None => _ = open.pop(),
        }
    }
    flat
}

pub fn idents(tokens: impl ToTokens) -> impl Iterator<Item = Ident> {
    flattened(tokens).into_iter().filter_map(|token| match token {
        TokenTree::Ident(ident) => Some(ident),
        _ => None,
    })
}

/// The argument names in a format string: `a` for `{a:.3}`.
pub fn format_holes(text: &str) -> impl Iterator<Item = &str> {
    text.split('{').skip(1).filter_map(|hole| hole.split([':', '}']).next())
}

/// Applies `change` to the tokens of each group, innermost first, and then to the whole.
pub fn map_groups(tokens: TokenStream, change: &impl Fn(Vec<TokenTree>) -> TokenStream) -> TokenStream {
    let descend = |token| match token {
        TokenTree::Group(old) => {
            let mut new = Group::new(old.delimiter(), map_groups(old.stream(), change));
            new.set_span(old.span());
            new.into()
        }
        token => token,
    };
    change(tokens.into_iter().map(descend).collect())
}

pub fn has_unsafe(tokens: impl ToTokens) -> bool {
    has_word(tokens, "unsafe")
}

pub fn replace_word(tokens: impl ToTokens, word: &str, replacement: &TokenStream) -> TokenStream {
    let replace = |token: TokenTree| match token {
        TokenTree::Ident(name) if name == word => replacement.clone(),
        other => other.into(),
    };
    map_groups(tokens.into_token_stream(), &|tokens| tokens.into_iter().flat_map(replace).collect())
}

pub fn has_word(tokens: impl ToTokens, word: &str) -> bool {
    idents(tokens).any(|name| name == word)
}

/// Whether a type has a reference or a lifetime in it.
pub fn borrows(ty: impl ToTokens) -> bool {
    flattened(ty).iter().any(|token| matches!(token, TokenTree::Punct(sign) if "&'".contains(sign.as_char())))
}
