//! Keeps speculative arms from running `unsafe` code, whose soundness may rest on the branch's condition.
//!
//! ```text
//! unsafe { f(p) }   =>   unsafe { /* exit if speculative */ f(p) }
//! ```
//!
//! Inside an `unsafe` block or function, each arm and closure that may hold an unsafe operation starts with the same
//! check.

use proc_macro2::TokenStream;
use quote::quote;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Ident, Item, Path, UnOp};

use crate::known;
use crate::rewrite::{Frame, Rewriter, prepend};
use crate::syntax::{contains, has_unsafe, idents, is_capitalized, last_name, macro_name};

/// Where a function's body uses `unsafe`.
pub struct Unsafety {
    /// Whether the current code is in an `unsafe` block or function.
    is_open: bool,
    /// Whether an `unsafe` block calls a macro. The rules of local macros may then hold unsafe operations.
    reaches_macros: bool,
    /// The nested functions and unparsed local macros that contain an `unsafe` block, or use one that does.
    items: Vec<Ident>,
}

impl Unsafety {
    pub fn of(body: &Expr, is_unsafe_fn: bool) -> Self {
        struct Items<'a>(Vec<(&'a Ident, &'a Item)>);

        impl<'a> Visit<'a> for Items<'a> {
            fn visit_item(&mut self, item: &'a Item) {
                match item {
                    Item::Fn(function) => self.0.push((&function.sig.ident, item)),
                    Item::Macro(rules) => self.0.extend(rules.ident.iter().map(|name| (name, item))),
                    _ => {}
                }
            }
        }

        let (mut safe, mut items) = (Items(Vec::new()), Vec::new());
        visit::visit_expr(&mut safe, body);
        while let Some(index) = safe
            .0
            .iter()
            .position(|(_, item)| idents(item).any(|word| word == "unsafe" || items.contains(&word)))
        {
            items.push(safe.0.swap_remove(index).0.clone());
        }
        let calls_macro = |part: &Expr| {
            matches!(part, Expr::Unsafe(_)) && contains(part, |inner| macro_name(inner).is_some())
        };
        Self { is_open: is_unsafe_fn, reaches_macros: contains(body, calls_macro), items }
    }
}

impl Rewriter<'_> {
    /// Whether `expr` may do something unsafe, apart from its own `unsafe` blocks.
    pub fn may_be_unsafe(&self, expr: &Expr) -> bool {
        self.unsafety.is_open
            && contains(expr, |part| match part {
                Expr::MethodCall(call) => {
                    !known::NUMERIC.has(&call.method) && !known::SIZES.has(&call.method)
                }
                Expr::Unary(unary) => matches!(unary.op, UnOp::Deref(_)),
                // A path may be a `static mut`, and a named field may be a union's.
                Expr::Path(_) => self.analysis.variables.of(part).is_none(),
                Expr::Field(field) => matches!(field.member, syn::Member::Named(_)),
                Expr::Call(_) | Expr::Macro(_) => true,
                _ => false,
            })
    }

    /// The check that must start the arm `block`, if that may do something unsafe.
    pub fn unsafe_entry(&self, block: &Block) -> TokenStream {
        let is_unsafe = |stmt: &syn::Stmt| match stmt {
            syn::Stmt::Expr(expr, _) => self.may_be_unsafe(expr),
            syn::Stmt::Local(local) => local.init.iter().any(|init| {
                self.may_be_unsafe(&init.expr)
                    || init.diverge.iter().any(|(_, other)| self.may_be_unsafe(other))
            }),
            _ => false,
        };
        if block.stmts.iter().any(is_unsafe) { self.exit_if_speculative(true) } else { TokenStream::new() }
    }

    pub fn unsafe_block(&mut self, block: &mut Block) {
        let outer = std::mem::replace(&mut self.unsafety.is_open, true);
        self.block(block, false);
        self.unsafety.is_open = outer;
        prepend(block, self.exit_if_speculative(true));
    }

    /// Runs `rewrite` on a rule of a local macro.
    pub fn in_rule(&mut self, rewrite: impl FnOnce(&mut Self)) {
        let outer = self.unsafety.is_open;
        self.unsafety.is_open |= self.unsafety.reaches_macros;
        rewrite(self);
        self.unsafety.is_open = outer;
    }

    /// Whether this macro call may expand to an `unsafe` block that the rewriter does not see.
    pub fn hides_unsafe(&self, unparsed: &syn::Macro) -> bool {
        has_unsafe(&unparsed.tokens)
            || self.unsafety.items.iter().any(|item| *item == last_name(&unparsed.path))
    }

    /// The check before a call with constant arguments, which runs the plain `function` and any `unsafe` block in it.
    pub fn before_plain_call(&mut self, function: &Path) -> Option<TokenStream> {
        if function.get_ident().is_some_and(|name| self.unsafety.items.contains(name)) {
            return Some(self.exit_if_speculative(true));
        }
        // Only a bare name is looked up. A longer path may go through a type, which a `use` cannot.
        let may_be_marked = function
            .get_ident()
            .is_some_and(|name| !is_capitalized(name) && !known::BUILT_IN_MACROS.has(name));
        (may_be_marked && self.frames.iter().any(|frame| matches!(frame, Frame::Arm { .. }))).then(|| {
            let lookup = self.lookups.of(function);
            quote!(#lookup! { [unsafe __sj::Scope::<__SjM>::require_taken();] [] [] [] [] })
        })
    }
}
