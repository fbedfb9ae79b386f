//! Finds differentiated values that are printed to text and parsed again. No type would show that loss.

use std::collections::HashSet;

use syn::visit::{self, Visit};
use syn::{Expr, ExprCall, Lit};

use crate::analyze::{Analysis, VariableId};
use crate::errors::Errors;
use crate::normalize::Function;
use crate::syntax::{bindings, contains, macro_name};

pub fn check(function: &Function, analysis: &Analysis, errors: &mut Errors) {
    let mut texts = Texts { analysis, errors, active: HashSet::new(), holders: HashSet::new() };
    function.parameters.iter().for_each(|(pattern, _)| texts.visit_pat(pattern));
    texts.visit_expr(&function.body);
}

struct Texts<'a> {
    analysis: &'a Analysis,
    errors: &'a mut Errors,
    /// The names of the active variables so far.
    active: HashSet<String>,
    /// The variables that hold such text.
    holders: HashSet<VariableId>,
}

impl Texts<'_> {
    fn is_number(&self, expr: &Expr) -> bool {
        self.analysis.is_active(expr) && !self.analysis.variables.is_discrete(expr)
    }

    /// Whether a formatting macro is given an active value, or names one in its string.
    fn prints(&self, call: &ExprCall) -> bool {
        call.args.iter().any(|argument| match argument {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => {
                let text = text.value();
                let mut names = text.split('{').skip(1).filter_map(|hole| hole.split([':', '}']).next());
                names.any(|name| self.active.contains(name))
            }
            Expr::Assign(named) => self.is_number(&named.right),
            _ => self.is_number(argument),
        })
    }

    fn holds_a_number(&self, text: &Expr) -> bool {
        contains(text, |part| match part {
            Expr::Call(call) => macro_name(part).is_some_and(|name| name == "format") && self.prints(call),
            Expr::MethodCall(call) => call.method == "to_string" && self.is_number(&call.receiver),
            _ => self.analysis.variables.id_of(part).is_some_and(|id| self.holders.contains(&id)),
        })
    }
}

impl Visit<'_> for Texts<'_> {
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_ident(&mut self, name: &syn::Ident) {
        if self.analysis.is_active_name(name) {
            self.active.insert(name.to_string());
        }
    }

    fn visit_local(&mut self, local: &syn::Local) {
        visit::visit_local(self, local);
        if local.init.as_ref().is_some_and(|init| self.holds_a_number(&init.expr)) {
            let names = bindings(&local.pat).into_iter();
            self.holders.extend(names.filter_map(|name| self.analysis.variables.id(&name.ident)));
        }
    }

    fn visit_expr(&mut self, expr: &Expr) {
        visit::visit_expr(self, expr);
        let target = match expr {
            Expr::Call(call) if macro_name(expr).is_some_and(|name| name.starts_with("write")) => {
                call.args.first().filter(|_| self.prints(call))
            }
            Expr::Assign(assign) if self.holds_a_number(&assign.right) => Some(&*assign.left),
            Expr::MethodCall(call) if call.method == "parse" && self.holds_a_number(&call.receiver) => {
                let message = "this text was made from a differentiated value, and parsing it would drop the \
                               derivative; compute with the number itself, as in `(x * 1e3).round() / 1e3`";
                return self.errors.at(&call.method, message);
            }
            _ => None,
        };
        let target = target.map(|text| if let Expr::Reference(lent) = text { &*lent.expr } else { text });
        self.holders
            .extend(target.into_iter().flat_map(|text| self.analysis.variables.changed_through(text)));
    }
}
