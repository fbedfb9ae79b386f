//! Recognizes calls of the user's methods that share a name with a standard method, by how the result is used.
//!
//! ```text
//! 2.0 * span.len()   =>   2.0 * span.r#len()
//! ```
//!
//! A standard `len` returns no float, so this one is the user's. rustc treats `r#len` as `len`, but no list in `known`
//! has it.

use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Expr, ExprMethodCall, Ident, Lit, Pat, ReturnType, Signature, Stmt, Type};

use crate::known;
use crate::syntax::{
    as_ident, bindings, contains, has_word, idents, is_capitalized, is_float_type, macro_name, raw,
    tail_expr, typed_inputs,
};

pub fn mark(signature: &Signature, body: &mut Expr) {
    let named = |test: fn(&Type) -> bool| {
        typed_inputs(signature)
            .filter(|typed| test(&typed.ty))
            .flat_map(|typed| bindings(&typed.pat))
            .map(|name| name.ident.clone())
            .collect()
    };
    let mut uses = FloatUses {
        floats: named(is_float_type),
        calls: Vec::new(),
        variables: Vec::new(),
        integers: Vec::new(),
    };
    uses.visit_expr(body);
    if matches!(&signature.output, ReturnType::Type(_, ty) if is_float_type(ty))
        && let Expr::Block(block) = &*body
        && let Some(last) = tail_expr(&block.block)
    {
        uses.as_float(last);
    }
    MarkUserMethods { uses, collections: named(is_collection), structs: Vec::new() }.visit_expr_mut(body);
}

fn is_collection(ty: &Type) -> bool {
    match ty {
        Type::Reference(lent) => is_collection(&lent.elem),
        _ => {
            matches!(ty, Type::Slice(_) | Type::Array(_))
                || has_word(ty, "Vec")
                || idents(ty).any(|word| known::MATRIX_TYPES.has(word))
        }
    }
}

/// Collects the method calls and variables that are probably used as floats.
struct FloatUses {
    /// The parameters that are floats.
    floats: Vec<Ident>,
    calls: Vec<*const Expr>,
    variables: Vec<Ident>,
    /// The names in ranges, indices and casts.
    integers: Vec<Ident>,
}

impl FloatUses {
    fn as_float(&mut self, expr: &Expr) {
        self.calls.extend(matches!(expr, Expr::MethodCall(_)).then_some(std::ptr::from_ref(expr)));
        self.variables.extend(as_ident(expr).cloned());
    }

    fn has_float(&self, expr: &Expr) -> bool {
        contains(expr, |part| {
            matches!(part, Expr::Lit(syn::ExprLit { lit: Lit::Float(_), .. }))
                || as_ident(part).is_some_and(|name| self.floats.contains(name))
        }) && !contains(expr, |part| matches!(part, Expr::Cast(_)))
    }
}

impl Visit<'_> for FloatUses {
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Range(_) | Expr::Cast(_) => return self.integers.extend(idents(expr)),
            Expr::Repeat(repeat) => return self.integers.extend(idents(&repeat.len)),
            Expr::Index(index) => {
                self.integers.extend(idents(&index.index));
                return self.visit_expr(&index.expr);
            }
            Expr::Binary(pair) => {
                let scales = matches!(
                    pair.op,
                    BinOp::Mul(_) | BinOp::Div(_) | BinOp::MulAssign(_) | BinOp::DivAssign(_)
                );
                for (own, other) in [(&pair.left, &pair.right), (&pair.right, &pair.left)] {
                    if self.has_float(other)
                        || scales && matches!(**other, Expr::Index(_) | Expr::Field(_) | Expr::Path(_))
                    {
                        self.as_float(own);
                    }
                }
            }
            Expr::MethodCall(call)
                if known::SMOOTH.has(&call.method)
                    && !["min", "max", "clamp"].iter().any(|name| call.method == name) =>
            {
                self.as_float(&call.receiver);
            }
            Expr::Call(call) if macro_name(expr).is_none() && is_constructor(&call.func) => {
                let is_length =
                    |argument: &&Expr| !matches!(argument, Expr::MethodCall(call) if call.method != "len");
                call.args.iter().filter(is_length).for_each(|argument| self.as_float(argument));
            }
            _ => {}
        }
        visit::visit_expr(self, expr);
    }
}

fn is_constructor(function: &Expr) -> bool {
    idents(function)
        .last()
        .is_some_and(|name| (name == "new" || is_capitalized(&name)) && !known::FOREIGN_OWNERS.has(&name))
}

struct MarkUserMethods {
    uses: FloatUses,
    /// The parameters that are surely collections.
    collections: Vec<Ident>,
    /// The variables that a literal of a struct has been bound to.
    structs: Vec<Ident>,
}

fn make_raw(call: &mut ExprMethodCall) {
    call.method = raw(&call.method);
}

impl MarkUserMethods {
    /// Marks `expr`, which is probably a float. A wrong guess for `len` is harmless: an integer then counts as active.
    fn mark(&self, expr: &mut Expr) {
        if let Expr::MethodCall(call) = expr
            && (call.method == "len" || known::YIELD_NO_NUMBER.has(&call.method))
            && !as_ident(&call.receiver).is_some_and(|name| self.collections.contains(name))
            && !(call.method == "push" && matches!(call.args.first(), Some(Expr::Lit(_))))
        {
            make_raw(call);
        }
    }

    fn is_struct(&self, value: &Expr) -> bool {
        match value {
            Expr::Call(call) => as_ident(&call.func)
                .is_some_and(|name| is_capitalized(name) && !known::FOREIGN_OWNERS.has(name)),
            _ => {
                matches!(value, Expr::Struct(_))
                    || as_ident(value).is_some_and(|name| self.structs.contains(name))
            }
        }
    }
}

impl VisitMut for MarkUserMethods {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        let is_float = match &local.pat {
            Pat::Type(typed) => is_float_type(&typed.ty),
            pattern => {
                matches!(pattern, Pat::Ident(name) if self.uses.variables.contains(&name.ident) && !self.uses.integers.contains(&name.ident))
            }
        };
        let is_length = |value: &Expr| matches!(value, Expr::MethodCall(call) if call.method == "len");
        let is_declared = matches!(local.pat, Pat::Type(_));
        local
            .init
            .iter_mut()
            .filter(|init| is_float && (is_declared || is_length(&init.expr)))
            .for_each(|init| self.mark(&mut init.expr));
        visit_mut::visit_local_mut(self, local);
        let is_struct = local.init.as_ref().is_some_and(|init| self.is_struct(&init.expr));
        for binding in bindings(&local.pat) {
            self.structs.retain(|name| *name != binding.ident);
            self.structs
                .extend((is_struct && matches!(local.pat, Pat::Ident(_))).then(|| binding.ident.clone()));
        }
    }

    fn visit_stmt_mut(&mut self, stmt: &mut Stmt) {
        if let Stmt::Expr(Expr::MethodCall(call), Some(_)) = stmt {
            let is_idle = known::HAVE_NO_EFFECT.has(&call.method)
                && call.args.first().is_some_and(|first| !matches!(first, Expr::Closure(_)));
            if is_idle || call.method == "fill" && self.is_struct(&call.receiver) {
                make_raw(call);
            }
        }
        visit_mut::visit_stmt_mut(self, stmt);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if self.uses.calls.contains(&std::ptr::from_ref(expr)) {
            self.mark(expr);
        }
        if let Expr::MethodCall(call) = expr
            && known::ITEM_CLOSURES.has(&call.method)
            && matches!(call.args.last(), Some(Expr::Lit(_) | Expr::Binary(_) | Expr::Index(_)))
        {
            make_raw(call);
        }
        visit_mut::visit_expr_mut(self, expr);
    }
}
