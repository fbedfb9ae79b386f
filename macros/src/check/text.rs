//! Reports active values that are formatted and parsed again, as in `x.to_string().parse()`.
//!
//! That drops the derivative without a type error. This is a taint analysis: text made from an active number is
//! tainted.

use std::collections::HashSet;

use syn::visit::{self, Visit};
use syn::{Expr, ExprCall, Ident, Lit, Pat};

use crate::analyze::Analysis;
use crate::errors::Errors;
use crate::known;
use crate::resolve::VariableId;
use crate::syntax::{Function, bindings, contains, format_holes, is_assignment, macro_name};

pub fn check(function: &Function, analysis: &Analysis, errors: &mut Errors) {
    let mut texts = TextTaint { analysis, errors, active: HashSet::new(), tainted: HashSet::new() };
    function.parameters.iter().for_each(|(pattern, _)| texts.visit_pat(pattern));
    texts.visit_expr(&function.body);
}

struct TextTaint<'a> {
    analysis: &'a Analysis,
    errors: &'a mut Errors,
    /// The names of the active variables so far.
    active: HashSet<String>,
    /// The variables that hold tainted text.
    tainted: HashSet<VariableId>,
}

impl TextTaint<'_> {
    fn is_number(&self, expr: &Expr) -> bool {
        self.analysis.is_active(expr) && !self.analysis.variables.is_discrete(expr)
    }

    /// Whether a formatting macro is given an active value, or names one in its string.
    fn prints(&self, call: &ExprCall) -> bool {
        call.args.iter().any(|argument| match argument {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => {
                format_holes(&text.value()).any(|name| self.active.contains(name))
            }
            Expr::Assign(named) => self.is_number(&named.right),
            _ => self.is_number(argument),
        })
    }

    fn is_tainted(&self, text: &Expr) -> bool {
        contains(text, |part| match part {
            Expr::Call(call) => macro_name(part).is_some_and(|name| name == "format") && self.prints(call),
            Expr::MethodCall(call) => call.method == "to_string" && self.is_number(&call.receiver),
            _ => self.analysis.variables.id_of(part).is_some_and(|id| self.tainted.contains(&id)),
        })
    }

    /// Taints the variables of `patterns` if `source` is tainted.
    fn bind<'p>(&mut self, patterns: impl IntoIterator<Item = &'p Pat>, source: &Expr) {
        let mut names = patterns.into_iter().flat_map(bindings).peekable();
        if names.peek().is_some() && self.is_tainted(source) {
            self.tainted.extend(names.filter_map(|name| self.analysis.variables.id(&name.ident)));
        }
    }

    /// The place that `expr` writes tainted text to.
    fn written<'e>(&self, expr: &'e Expr) -> Option<&'e Expr> {
        match expr {
            Expr::Call(call) if macro_name(expr).is_some_and(|name| name.starts_with("write")) => {
                let target = call.args.first().filter(|_| self.prints(call))?;
                Some(if let Expr::Reference(lent) = target { &lent.expr } else { target })
            }
            Expr::Assign(assign) => self.is_tainted(&assign.right).then_some(&assign.left),
            Expr::Binary(sum) if is_assignment(&sum.op) => self.is_tainted(&sum.right).then_some(&sum.left),
            Expr::MethodCall(call) if known::STORES.has(&call.method) => {
                call.args.iter().any(|argument| self.is_tainted(argument)).then_some(&call.receiver)
            }
            _ => None,
        }
    }
}

impl Visit<'_> for TextTaint<'_> {
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_ident(&mut self, name: &Ident) {
        if self.analysis.is_active_name(name) {
            self.active.insert(name.to_string());
        }
    }

    fn visit_local(&mut self, local: &syn::Local) {
        visit::visit_local(self, local);
        local.init.iter().for_each(|init| self.bind([&local.pat], &init.expr));
    }

    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Let(test) => {
                visit::visit_expr_let(self, test);
                self.bind([&*test.pat], &test.expr);
            }
            Expr::ForLoop(each) => {
                self.visit_expr(&each.expr);
                self.bind([&*each.pat], &each.expr);
                self.visit_pat(&each.pat);
                self.visit_block(&each.body);
            }
            Expr::Match(branch) => {
                self.visit_expr(&branch.expr);
                self.bind(branch.arms.iter().map(|arm| &arm.pat), &branch.expr);
                branch.arms.iter().for_each(|arm| self.visit_arm(arm));
            }
            Expr::MethodCall(call) => {
                self.visit_expr(&call.receiver);
                for argument in &call.args {
                    if let Expr::Closure(closure) = argument {
                        self.bind(&closure.inputs, &call.receiver);
                    }
                    self.visit_expr(argument);
                }
            }
            _ => visit::visit_expr(self, expr),
        }
        if let Some((name, _)) = parsed(expr).filter(|(_, text)| self.is_tainted(text)) {
            let message = "this text was made from a differentiated value, and parsing it would drop the \
                           derivative; compute with the number itself, as in `(x * 1e3).round() / 1e3`";
            self.errors.at(name, message);
        }
        let written = self.written(expr).map(|text| self.analysis.variables.changed_through(text));
        self.tainted.extend(written.into_iter().flatten());
    }
}

/// The function's name and the text, if `expr` parses one.
fn parsed(expr: &Expr) -> Option<(&Ident, &Expr)> {
    let (name, text) = match expr {
        Expr::MethodCall(call) => (&call.method, &*call.receiver),
        Expr::Call(call) if let Expr::Path(callee) = &*call.func => {
            (&callee.path.segments.last()?.ident, call.args.first()?)
        }
        _ => return None,
    };
    (name == "parse" || name == "from_str").then_some((name, text))
}
