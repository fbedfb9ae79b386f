//! Keeps generated code from raising lints, also in a crate that denies or forbids some.
//!
//! It is an error to `allow` a lint that the crate forbids, or a group that contains one. So generated code allows only
//! `warnings` and clippy's groups, and has to avoid the lints that a crate may deny. rustc skips most lints for tokens
//! with a generated span.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use quote::quote;
use syn::Expr;
use syn::visit_mut::VisitMut;

use crate::syntax::{block_expr, contains, diverges, has_word};

pub fn allow_lints() -> TokenStream {
    quote!(#[allow(warnings, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)])
}

/// The user's `allow`s and `expect`s anywhere in `item`, as `allow`s for the generated code.
pub fn allowed_in(item: &TokenStream) -> TokenStream {
    let (mut allowed, mut open) = (TokenStream::new(), vec![item.clone()]);
    while let Some(tokens) = open.pop() {
        for token in tokens {
            let TokenTree::Group(group) = token else { continue };
            match &Vec::from_iter(group.stream().into_iter().take(3))[..] {
                [TokenTree::Ident(level), TokenTree::Group(lints)]
                    if group.delimiter() == Delimiter::Bracket && (level == "allow" || level == "expect") =>
                {
                    allowed.extend(quote!(#[allow #lints]));
                }
                _ => open.push(group.stream()),
            }
        }
    }
    allowed
}

/// The lints that the twin of `body` may raise although `body` does not.
pub fn raised_by_rewriting(body: &syn::Block) -> Vec<TokenStream> {
    let whole = block_expr(body.stmts.clone());
    let has_label = contains(&whole, |part| {
        matches!(part, Expr::Block(block) if block.label.is_some())
            || matches!(part, Expr::Continue(jump) if jump.label.is_some())
    });
    let lints = [
        (contains(&whole, diverges), quote!(unreachable_code)),
        (has_label, quote!(unused_labels)),
        (has_word(body, "use") || has_word(body, "macro_rules"), quote!(unused_imports)),
    ];
    lints.into_iter().filter_map(|(is_raised, lint)| is_raised.then_some(lint)).collect()
}

/// Gives each `mut` of a binding a generated span. The twin may change a lifted copy instead, which would raise
/// `unused_mut`.
pub struct SilenceUnusedMut;

impl VisitMut for SilenceUnusedMut {
    fn visit_pat_ident_mut(&mut self, binding: &mut syn::PatIdent) {
        binding.mutability.iter_mut().for_each(|word| word.span = Span::call_site().located_at(word.span));
        syn::visit_mut::visit_pat_ident_mut(self, binding);
    }

    fn visit_receiver_mut(&mut self, receiver: &mut syn::Receiver) {
        receiver.mutability.iter_mut().for_each(|word| word.span = Span::call_site().located_at(word.span));
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}
