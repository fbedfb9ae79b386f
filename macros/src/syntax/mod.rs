//! Helpers that inspect and build syn's trees, shared by all passes. This file has those for names and expressions.

pub mod edition;
mod fragments;
mod function;
mod tokens;
mod types;

use proc_macro2::Span;
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::visit::Visit;
use syn::{BinOp, Block, Expr, ExprCall, Ident, Macro, Pat, PatIdent, Path, Stmt, UnOp};

pub use fragments::{Parenthesize, ParenthesizeInMacros, parenthesize_tokens};
pub use function::{Function, typed_inputs, where_predicates};
pub use tokens::{
    CORE, borrows, flattened, format_holes, has_unsafe, has_word, idents, map_groups, replace_word,
};
pub use types::{
    has_bounds, has_lifetime, is_copy_type, is_discrete_type, is_float_type, receiver_type, shared_reference,
};

use crate::known;

/// The prefix that replaces `$` in the body of a local `macro_rules!` while that is parsed and rewritten.
pub const METAVARIABLE: &str = "__sj_meta_";

/// The name of the pseudo-macro whose call represents a local `macro_rules!` in a normalized body.
pub const RULES: &str = "__sj_rules";

/// The name of the pseudo-macro that represents a `return` in the expansion of a marked macro.
pub const RETURN: &str = "__sj_return";

pub fn last_name(path: &Path) -> String {
    path.segments.last().map(|segment| segment.ident.to_string()).unwrap_or_default()
}

/// `prefix` followed by `name`, without any `r#`, and with the span of `name`.
pub fn prefixed(prefix: &str, name: &Ident) -> Ident {
    Ident::new(&format!("{prefix}{}", name.unraw()), name.span())
}

/// `name` as a raw identifier, `r#name`.
pub fn raw(name: &Ident) -> Ident {
    Ident::new_raw(&name.unraw().to_string(), name.span())
}

pub fn is_capitalized(name: &Ident) -> bool {
    name.unraw().to_string().starts_with(char::is_uppercase)
}

pub fn as_ident(expr: &Expr) -> Option<&Ident> {
    match expr {
        Expr::Path(path) if path.qself.is_none() => path.path.get_ident(),
        _ => None,
    }
}

/// The macro, if `call` is a macro call that normalization has parsed. Such a call has the macro as its callee.
pub fn called_macro(call: &ExprCall) -> Option<&Macro> {
    match &*call.func {
        Expr::Macro(func) => Some(&func.mac),
        _ => None,
    }
}

pub fn macro_name(expr: &Expr) -> Option<String> {
    match expr {
        Expr::Macro(expr) => Some(last_name(&expr.mac.path)),
        Expr::Call(call) => called_macro(call).map(|mac| last_name(&mac.path)),
        _ => None,
    }
}

/// The base of a place expression: `a` for `(*a).b[i]`.
pub fn root(place: &Expr) -> &Expr {
    match place {
        Expr::Field(field) => root(&field.base),
        Expr::Index(index) => root(&index.expr),
        Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => root(&unary.expr),
        _ => place,
    }
}

pub fn is_place(expr: &Expr) -> bool {
    matches!(root(expr), Expr::Path(_))
}

pub fn is_comparison(op: &BinOp) -> bool {
    matches!(op, BinOp::Eq(_) | BinOp::Ne(_) | BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_))
}

pub fn is_logical(op: &BinOp) -> bool {
    matches!(op, BinOp::And(_) | BinOp::Or(_))
}

pub fn is_bitwise(op: &BinOp) -> bool {
    matches!(op, BinOp::BitAnd(_) | BinOp::BitOr(_) | BinOp::BitXor(_))
}

/// Whether the syntax alone shows that `expr` is a `bool`.
pub fn is_boolean_expr(expr: &Expr) -> bool {
    match expr {
        Expr::Binary(both) if is_bitwise(&both.op) => {
            is_boolean_expr(&both.left) || is_boolean_expr(&both.right)
        }
        Expr::Binary(binary) => is_comparison(&binary.op) || is_logical(&binary.op),
        Expr::Unary(unary) => is_boolean_expr(&unary.expr),
        Expr::MethodCall(call) => known::PREDICATES.has(&call.method),
        _ => false,
    }
}

pub fn is_assignment(op: &BinOp) -> bool {
    !is_comparison(op) && op.to_token_stream().to_string().ends_with('=')
}

/// Whether the type of `expr` is inferred from its context, as for `None` and `Vec::new()`.
pub fn is_inferred(expr: &Expr) -> bool {
    match expr {
        Expr::Path(path) => path.path.is_ident("None"),
        Expr::MethodCall(call) if call.method == "unwrap" || call.method == "expect" => {
            is_inferred(&call.receiver)
        }
        Expr::MethodCall(call) => has_inferred_result(call),
        Expr::Call(call) => match &*call.func {
            Expr::Path(callee) if callee.qself.is_none() && !has_arguments(&callee.path) => {
                let name = last_name(&callee.path);
                let owner = callee.path.segments.iter().rev().nth(1);
                name == "Err"
                    || (owner.is_some_and(|owner| known::FOREIGN_OWNERS.has(&owner.ident))
                        && (call.args.is_empty() || name == "with_capacity"))
            }
            _ => false,
        },
        Expr::Macro(empty) => empty.mac.tokens.is_empty(),
        _ => false,
    }
}

/// Whether `expr` surely jumps or panics.
pub fn diverges(expr: &Expr) -> bool {
    match expr {
        Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) => true,
        Expr::Block(block) => block.label.is_none() && block.attrs.is_empty() && block_diverges(&block.block),
        Expr::If(branch) => {
            block_diverges(&branch.then_branch)
                && branch.else_branch.as_ref().is_some_and(|(_, other)| diverges(other))
        }
        Expr::Match(branch) => branch.arms.iter().all(|arm| diverges(&arm.body)),
        _ => macro_name(expr).is_some_and(|name| known::PANICS.has(&name) || name == RETURN),
    }
}

pub fn block_diverges(block: &Block) -> bool {
    matches!(block.stmts.last(), Some(Stmt::Expr(last, _)) if diverges(last))
}

/// The operands of a chain of `&&`, which may be `let`s.
pub fn conjuncts(condition: &Expr) -> Vec<&Expr> {
    match condition {
        Expr::Binary(both) if matches!(both.op, BinOp::And(_)) => {
            [conjuncts(&both.left), conjuncts(&both.right)].concat()
        }
        _ => vec![condition],
    }
}

pub fn has_let(test: &Expr) -> bool {
    conjuncts(test).iter().any(|part| matches!(part, Expr::Let(_)))
}

/// Visits the part of `branch` that a fork runs in each round: all but the condition of an `if` with no `let`.
pub fn visit_repeated_part<'a>(visitor: &mut impl Visit<'a>, branch: &'a Expr) {
    match branch {
        Expr::If(branch) if !has_let(&branch.cond) => {
            visitor.visit_block(&branch.then_branch);
            branch.else_branch.iter().for_each(|(_, other)| visitor.visit_expr(other));
        }
        _ => visitor.visit_expr(branch),
    }
}

/// The variables that a pattern binds.
pub fn bindings(pattern: &Pat) -> Vec<&PatIdent> {
    struct Bindings<'a>(Vec<&'a PatIdent>);

    impl<'a> Visit<'a> for Bindings<'a> {
        fn visit_pat_ident(&mut self, binding: &'a PatIdent) {
            if binding.ident != "None" {
                self.0.push(binding);
            }
            syn::visit::visit_pat_ident(self, binding);
        }

        fn visit_expr(&mut self, _: &'a Expr) {}
    }

    let mut found = Bindings(Vec::new());
    found.visit_pat(pattern);
    found.0
}

/// Whether `test` holds for `expr` or any expression in it, except in nested items.
pub fn contains(expr: &Expr, test: impl FnMut(&Expr) -> bool) -> bool {
    struct ExprSearch<F>(F, bool);

    impl<F: FnMut(&Expr) -> bool> Visit<'_> for ExprSearch<F> {
        fn visit_expr(&mut self, expr: &Expr) {
            self.1 |= self.0(expr);
            syn::visit::visit_expr(self, expr);
        }

        fn visit_item(&mut self, _: &syn::Item) {}
    }

    let mut search = ExprSearch(test, false);
    search.visit_expr(expr);
    search.1
}

/// Calls `each` on `expr` and on every expression in it, except in nested items.
pub fn for_each_expr(expr: &Expr, mut each: impl FnMut(&Expr)) {
    contains(expr, |part| {
        each(part);
        false
    });
}

/// The expression that `block` ends in, if that has no semicolon.
pub fn tail_expr(block: &Block) -> Option<&Expr> {
    match block.stmts.last()? {
        Stmt::Expr(last, None) => Some(last),
        _ => None,
    }
}

/// Whether any segment of `path` has generic arguments.
pub fn has_arguments(path: &Path) -> bool {
    path.segments.iter().any(|segment| !segment.arguments.is_none())
}

/// The expressions directly within `expr`.
pub fn children(expr: &Expr) -> Vec<&Expr> {
    struct Children<'a>(Vec<&'a Expr>);

    impl<'a> Visit<'a> for Children<'a> {
        fn visit_expr(&mut self, child: &'a Expr) {
            self.0.push(child);
        }

        fn visit_item(&mut self, _: &'a syn::Item) {}
    }

    let mut children = Children(Vec::new());
    syn::visit::visit_expr(&mut children, expr);
    children.0
}

pub fn take(expr: &mut Expr) -> Expr {
    std::mem::replace(expr, Expr::PLACEHOLDER)
}

pub fn block_expr(stmts: Vec<Stmt>) -> Expr {
    Expr::Block(syn::ExprBlock {
        attrs: Vec::new(),
        label: None,
        block: Block { brace_token: Default::default(), stmts },
    })
}

/// Makes `expr` a plain block, if it is none yet.
pub fn as_block(expr: &mut Expr) -> &mut Block {
    if !matches!(expr, Expr::Block(block) if block.label.is_none()) {
        *expr = block_expr(vec![Stmt::Expr(take(expr), None)]);
    }
    match expr {
        Expr::Block(block) => &mut block.block,
        _ => unreachable!("it has just been made a block"),
    }
}

/// `path` without generic arguments, in a form that a `use` resolves as an expression would, also in edition 2015.
pub fn importable(path: &Path) -> Path {
    let mut path = path.clone();
    path.segments.iter_mut().for_each(|segment| segment.arguments = syn::PathArguments::None);
    if let (None, Some(first)) = (path.leading_colon, path.segments.first_mut())
        && first.ident != "$crate"
    {
        first.ident = lint_exempt(&first.ident);
    }
    path
}

/// The index of the first statement that may be the value of `block`: the last, or one that `#[cfg]` may leave last.
pub fn first_tail_index(block: &Block) -> usize {
    let is_conditional =
        |stmt: &&Stmt| matches!(stmt, Stmt::Expr(Expr::Block(inner), None) if !inner.attrs.is_empty());
    block.stmts.len().saturating_sub(block.stmts.iter().rev().take_while(is_conditional).count().max(1))
}

/// Whether `call` has as many arguments as the standard closure-taking method of that name.
pub fn has_standard_arity(call: &syn::ExprMethodCall) -> bool {
    let has_start =
        known::ACCUMULATORS.has(&call.method) && call.method != "reduce" || call.method == "map_or";
    call.args.len() == 1 + usize::from(has_start)
}

/// Whether the result type of `call` is inferred from its context, as for `collect()`.
pub fn has_inferred_result(call: &syn::ExprMethodCall) -> bool {
    known::INFERRED.has(&call.method) && call.turbofish.is_none() && !is_user_sum_or_product(call)
}

/// Whether `call` is `self.sum()` or `self.product()`, which is taken for a method of the user's.
pub fn is_user_sum_or_product(call: &syn::ExprMethodCall) -> bool {
    (call.method == "sum" || call.method == "product")
        && as_ident(&call.receiver).is_some_and(|name| name == "self")
        && call.turbofish.is_none()
}

/// Whether `path` names a macro other than the standard ones, nalgebra's and the generated ones.
pub fn is_unknown_macro(path: &Path) -> bool {
    let name = last_name(path);
    let sets = [known::STANDARD_MACROS, known::MATRIX_MACROS, known::BUILT_IN_MACROS];
    !sets.iter().any(|names| names.has(&name)) && name != "writeln" && !name.starts_with("__sj")
}

/// Whether `path` may name a `#[differentiable] macro_rules!`.
pub fn may_be_marked_macro(path: &Path) -> bool {
    path.get_ident().is_some() && is_unknown_macro(path)
}

/// `name` with a generated span at the same location, for which rustc skips most lints.
pub fn lint_exempt(name: &Ident) -> Ident {
    let mut name = name.clone();
    name.set_span(Span::call_site().located_at(name.span()));
    name
}

/// The expressions that can be the value of `expr`: the tails of its arms and blocks, or else `expr` itself.
pub fn outcomes(expr: &Expr) -> Vec<&Expr> {
    let of_block = |block| tail_expr(block).map(outcomes).unwrap_or_default();
    match expr {
        Expr::If(branch) => {
            let other = branch.else_branch.iter().flat_map(|(_, other)| outcomes(other));
            of_block(&branch.then_branch).into_iter().chain(other).collect()
        }
        Expr::Match(branch) => branch.arms.iter().flat_map(|arm| outcomes(&arm.body)).collect(),
        Expr::Block(syn::ExprBlock { block, .. }) | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => {
            of_block(block)
        }
        _ => vec![expr],
    }
}
