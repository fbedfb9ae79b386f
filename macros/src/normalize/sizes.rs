//! Tells a `len` of the user's, which returns a float, from that of a collection. It goes by what is done with the result.
//!
//! Such a call is written `len::<>()`. To take a collection's for one only makes an integer count as active.

use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Expr, FnArg, Ident, Lit, Pat, ReturnType, Signature, Stmt, Type, parse_quote};

use crate::analyze::is_float_type;
use crate::known;
use crate::syntax::{as_ident, bindings, contains, has_word, idents, is_capitalized, macro_name};

pub fn mark_lengths(signature: &Signature, body: &mut Expr) {
    if !has_word(&body, "len") {
        return;
    }
    let named = |test: fn(&Type) -> bool| {
        let typed = signature
            .inputs
            .iter()
            .filter_map(|input| if let FnArg::Typed(typed) = input { Some(typed) } else { None });
        typed
            .filter(|typed| test(&typed.ty))
            .flat_map(|typed| bindings(&typed.pat))
            .map(|name| name.ident.clone())
            .collect()
    };
    let mut uses = Uses { floats: named(is_float_type), calls: Vec::new(), variables: Vec::new() };
    uses.visit_expr(body);
    if matches!(&signature.output, ReturnType::Type(_, ty) if is_float_type(ty))
        && let Expr::Block(block) = &*body
        && let Some(Stmt::Expr(last, None)) = block.block.stmts.last()
    {
        uses.as_float(last);
    }
    Marker { uses, collections: named(is_collection) }.visit_expr_mut(body);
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

/// What stands where a float is likely to.
struct Uses {
    /// The parameters that are floats.
    floats: Vec<Ident>,
    calls: Vec<*const Expr>,
    variables: Vec<Ident>,
}

impl Uses {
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

impl Visit<'_> for Uses {
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Range(_) | Expr::Cast(_) | Expr::Repeat(_) => return,
            Expr::Index(index) => return self.visit_expr(&index.expr),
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
                call.args.iter().for_each(|argument| self.as_float(argument))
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

struct Marker {
    uses: Uses,
    /// The parameters that surely are.
    collections: Vec<Ident>,
}

impl Marker {
    fn mark(&self, expr: &mut Expr) {
        if let Expr::MethodCall(call) = expr
            && call.method == "len"
            && !as_ident(&call.receiver).is_some_and(|name| self.collections.contains(name))
        {
            call.turbofish = Some(parse_quote!(::<>));
        }
    }
}

impl VisitMut for Marker {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        let is_float = match &local.pat {
            Pat::Type(typed) => is_float_type(&typed.ty),
            pattern => matches!(pattern, Pat::Ident(name) if self.uses.variables.contains(&name.ident)),
        };
        local.init.iter_mut().filter(|_| is_float).for_each(|init| self.mark(&mut init.expr));
        visit_mut::visit_local_mut(self, local);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if self.uses.calls.contains(&std::ptr::from_ref(expr)) {
            self.mark(expr);
        }
        visit_mut::visit_expr_mut(self, expr);
    }
}
