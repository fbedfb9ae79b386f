//! Rewrites the macro calls and local `macro_rules!` that normalization has parsed, and turns them back into macros.
//!
//! A speculative arm must not print or panic:
//!
//! ```text
//! println!("{a}")   =>   if <__SjM as __sj::Mode>::is_taken() { println!("{a}"); }
//! ```

use proc_macro2::{Punct, Spacing, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Expr, Ident};

use super::calls::method::lifted_copy;
use super::{Rewriter, replace};
use crate::known;
use crate::syntax::{
    METAVARIABLE, RETURN, as_block, called_macro, has_unsafe, last_name, macro_name, map_groups,
    may_be_marked_macro,
};

impl Rewriter<'_> {
    /// Rewrites a macro call. `lift` tells whether to lift the items of a `vec!`, and `unused` whether the call is a
    /// statement.
    pub(super) fn macro_call(&mut self, expr: &mut Expr, lift: bool, unused: bool) {
        let has_effect =
            matches!(expr, Expr::Call(call) if call.args.iter().any(|part| self.has_effect(part)));
        let is_external = macro_name(expr)
            .is_some_and(|name| !self.local_macros.iter().any(|local| *local == name))
            && !matches!(expr, Expr::Call(call) if call.args.iter().any(has_unsafe));
        let may_drop = is_external
            && matches!(expr, Expr::Call(call) if called_macro(call).is_some_and(|mac| may_be_marked_macro(&mac.path)));
        let written = match &*expr {
            Expr::Call(call) => {
                called_macro(call).map(|mac| mac.tokens.clone().into_iter().skip(1).collect())
            }
            Expr::Macro(unparsed) => Some(unparsed.mac.tokens.clone()),
            _ => None,
        };
        let mac = match expr {
            Expr::Macro(unparsed) => unparsed.mac.clone(),
            Expr::Call(call) => {
                let mut mac = called_macro(call).expect("it is a macro call").clone();
                let name = last_name(&mac.path);
                // The default message would quote the rewritten condition.
                let message = (name.ends_with("assert")
                    && known::PRINTS_AND_ASSERTS.has(&name)
                    && call.args.len() == 1)
                    .then(|| format!("assertion failed: {}", as_written(&mac, &call.args[0])));
                let operands = || call.args.iter().take(2);
                let compares_numbers = known::EQUALITY_ASSERTIONS.has(&name)
                    && operands().any(|operand| self.analysis.is_active(operand))
                    && !operands().any(|operand| self.analysis.variables.is_discrete(operand));
                let is_matrix =
                    known::MATRIX_MACROS.has(&name) && !self.local_macros.iter().any(|local| *local == name);
                for (index, argument) in call.args.iter_mut().enumerate() {
                    match argument {
                        _ if name == "vec" => self.lifted_if(lift, argument),
                        _ if is_matrix || name == RETURN => self.lifted(argument),
                        _ if index < 2 && compares_numbers => {
                            self.expr(argument);
                            replace(argument, lifted_copy(argument));
                        }
                        _ if index == 0 && name.ends_with("assert") && self.is_active_test(argument) => {
                            self.macro_argument(argument, may_drop, |this, test| {
                                let condition = this.condition(test);
                                replace(test, quote!(#condition.asserted()));
                            });
                        }
                        Expr::Assign(named) => self.macro_argument(&mut named.right, may_drop, Self::expr),
                        _ => self.macro_argument(argument, may_drop, Self::expr),
                    }
                }
                restore_parentheses(call, written.as_ref());
                mac.tokens = match call
                    .args
                    .first()
                    .map(ToTokens::to_token_stream)
                    .and_then(|items| items.into_iter().next())
                {
                    Some(TokenTree::Group(items)) if name == "vec" => items.stream(),
                    _ if known::ROW_MACROS.has(&name) => {
                        let rows = call.args.iter().flat_map(|row| match row {
                            Expr::Array(row) => Some(&row.elems),
                            _ => None,
                        });
                        quote!(#(#rows);*)
                    }
                    _ if let Some(message) = message => {
                        let test = &call.args[0];
                        quote!(#test, "{}", #message)
                    }
                    _ => call.args.to_token_stream(),
                };
                mac
            }
            _ => return,
        };
        let name = last_name(&mac.path);
        *expr = Expr::Verbatim(if known::PANICS.has(&name) {
            let leave = self.exit_if_speculative(false);
            quote!({ #leave #mac })
        } else if name == RETURN {
            let (leave, value) = (self.exit_if_speculative(true), &mac.tokens);
            quote!({ #leave return #value })
        } else if known::PRINTS_AND_ASSERTS.has(&name) && name.contains("print") && has_effect {
            // Every arm computes the arguments, and only one that is taken prints them.
            let (print, arguments, text) = (&mac.path, &mac.tokens, self.fresh("text"));
            quote!((match ::core::format_args!(#arguments) {
                #text => if <__SjM as __sj::Mode>::is_taken() { #print!("{}", #text) }
            }))
        } else if known::PRINTS_AND_ASSERTS.has(&name) {
            // A tape must know of an assertion in any arm, as that arm may be taken later.
            let is_assertion = name.contains("assert");
            quote!((if #is_assertion && <__SjM as __sj::Mode>::TAPES || <__SjM as __sj::Mode>::is_taken() { #mac; }))
        } else {
            let is_known =
                known::PURE_MACROS.has(&name) || self.local_macros.iter().any(|local| *local == name);
            if self.hides_unsafe(&mac) && !unused && is_external {
                let leave = self.exit_if_speculative(true);
                return replace(expr, quote!({ #leave #mac }));
            }
            let has_effect = !is_known && (unused || name.starts_with("write") || name == "dbg");
            if !is_known && may_be_marked_macro(&mac.path) && !self.may_be_unsafe(expr) {
                let twin = self.lookups.of_macro(&mac.path.segments[0].ident);
                let (leave, bare) =
                    (has_effect.then(|| self.exit_if_speculative(true)), unused.then(|| quote!(;)));
                let position = if unused { quote!(statement) } else { quote!(value) };
                let plain = if unused || leave.is_none() {
                    quote!(#leave #mac #bare)
                } else {
                    quote!({ #leave #mac })
                };
                return *expr = syn::parse_quote!(#twin!([#plain] #position #written));
            }

            if has_effect {
                self.require_taken();
            }
            return *expr = Expr::Macro(syn::ExprMacro { attrs: Vec::new(), mac });
        });
    }

    /// Runs `rewrite` on a macro's argument. With `may_drop`, the macro may discard it, so its declarations stay inside
    /// it.
    fn macro_argument(
        &mut self,
        argument: &mut Expr,
        may_drop: bool,
        rewrite: impl FnOnce(&mut Self, &mut Expr),
    ) {
        if may_drop { self.self_contained(argument, rewrite) } else { rewrite(self, argument) }
    }

    /// Rewrites each rule as if its metavariables were active variables.
    pub(super) fn macro_rules(&mut self, definition: &mut Expr) {
        let Expr::Call(call) = definition else { return };
        let mut head = called_macro(call).expect("it is a macro call").tokens.clone().into_iter();
        let name = head.next();
        self.local_macros.extend(syn::parse2::<Ident>(name.to_token_stream()));
        let mut rules = Vec::new();
        for (matcher, rule) in head.zip(&mut call.args) {
            let Expr::Closure(rule) = rule else { continue };
            let block = as_block(&mut rule.body);
            let declares = matches!(block.stmts.last(), Some(syn::Stmt::Local(_) | syn::Stmt::Item(_)));
            self.in_rule(|this| this.function_body(std::iter::empty(), block, false));
            let stmts = &block.stmts;
            let body = if stmts.len() == 1 || declares { quote!(#(#stmts)*) } else { quote!({ #(#stmts)* }) };
            let body = map_groups(body, &restore_metavariables);
            rules.push(quote!(#matcher => { #body };));
        }
        *definition = Expr::Verbatim(quote!(macro_rules! #name { #(#rules)* }));
    }
}

/// Puts back the parentheses that normalization has removed around whole arguments. A macro that takes bare tokens may
/// put an operator beside them.
fn restore_parentheses(call: &mut syn::ExprCall, written: Option<&TokenStream>) {
    let parse = Punctuated::<Expr, syn::Token![,]>::parse_terminated;
    let written = written.and_then(|tokens| parse.parse2(tokens.clone()).ok()).unwrap_or_default();
    for (argument, written) in call.args.iter_mut().zip(written) {
        if matches!(written, Expr::Paren(_)) {
            replace(argument, argument.to_token_stream());
        }
    }
}

/// The text of a macro's only argument.
fn as_written(mac: &syn::Macro, argument: &Expr) -> String {
    let bracketed = mac.delimiter.span().join().source_text();
    let inner = bracketed.as_deref().and_then(|text| text.strip_prefix('(')?.strip_suffix(')'));
    inner.map_or_else(|| argument.to_token_stream().to_string(), |text| text.trim().to_owned())
}

fn restore_metavariables(tokens: Vec<TokenTree>) -> TokenStream {
    let restore = |token: TokenTree| match token.to_string().strip_prefix(METAVARIABLE) {
        Some(name) if matches!(token, TokenTree::Ident(_)) => {
            vec![Punct::new('$', Spacing::Alone).into(), Ident::new(name, token.span()).into()]
        }
        _ => vec![token],
    };
    tokens.into_iter().flat_map(restore).collect()
}
