//! Lets the arms of a fork move variables, which the borrow checker would reject in the fork's loop.
//!
//! Only rustc knows whether a use is a move. So each such variable gets a runtime `Gate`, whose type is chosen by
//! method lookup on the variable. The expression that makes the gate is its *probe*.
//!
//! | The variable | The gate |
//! |---|---|
//! | Is `Copy`, or is reborrowed | Changes nothing |
//! | Is surely moved, and is `Clone` | Gives the arm a clone |
//! | Anything else | Never returns from `pass`, so the fork has only one round |

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Expr, ExprMethodCall, Ident, Pat};

use super::purity::is_standard;
use crate::known;
use crate::resolve::Origin;
use crate::rewrite::calls::matrices;
use crate::rewrite::{Frame, Rewriter, replace};
use crate::syntax::{
    bindings, called_macro, contains, is_assignment, is_comparison, last_name, prefixed, root,
    visit_repeated_part,
};

impl Rewriter<'_> {
    /// A name and a probe for each gate that the fork `branch` needs.
    pub fn gates(&mut self, branch: &Expr) -> (Vec<Ident>, Vec<TokenStream>) {
        // A variable from outside a loop cannot be moved inside it, unless the arm then exits the loop or assigns to it
        // again.
        let is_loop = |frame: &Frame| matches!(frame, Frame::Label { is_loop: true, .. });
        let leaves = contains(branch, |part| matches!(part, Expr::Return(_) | Expr::Break(_)));
        let in_loop = self.frames.iter().rposition(is_loop).map_or(0, |index| index + 1);
        let kept_below = if leaves { 0 } else { in_loop };
        let mut moves = MoveFinder {
            rewriter: self,
            in_loop,
            kept_below,
            captures: false,
            probes: BTreeMap::new(),
            asked: Vec::new(),
        };
        visit_repeated_part(&mut moves, branch);
        let MoveFinder { probes, asked, .. } = moves;
        self.has_gates |= !probes.is_empty();
        for name in asked {
            self.lookups.fallback(&name, |fallback| {
                quote! {
                    trait #fallback {
                        #[inline(always)]
                        fn #name(&self) -> __sj::Gate<__sj::Unknown> { __sj::Gate::NEW }
                    }
                    impl<T: ?::core::marker::Sized> #fallback for &T {}
                }
            });
        }
        let name = |(probe, uses): (TokenStream, Vec<*const Expr>)| {
            let gate = self.fresh("gate");
            uses.into_iter().for_each(|place| _ = self.moved.entry(place).or_insert_with(|| gate.clone()));
            (gate, probe)
        };
        probes.into_values().map(name).unzip()
    }

    /// The gate for the receiver of `call`, if only its type tells whether the method moves it.
    pub fn take_receiver_gate(&mut self, call: &ExprMethodCall) -> Option<Ident> {
        (!known::STANDARD.has(&call.method)).then(|| self.moved.remove(&(&raw const *call.receiver)))?
    }
}

/// The value of `place`, or a clone of it.
pub fn moved_or_cloned(gate: &Ident, place: &Expr) -> TokenStream {
    quote_spanned!(place.span()=> if #gate.clones() { #gate.clone_of(&#place) } else { #gate.to_original(); #place })
}

/// Makes the method call `expr` take its receiver or a clone of it, as `gate` decides.
pub fn call_on_either(gate: &Ident, expr: &mut Expr) {
    let Expr::MethodCall(mut on_clone) = expr.clone() else { return };
    let place = on_clone.receiver.to_token_stream();
    replace(&mut on_clone.receiver, quote!(#gate.clone_of(&#place)));
    replace(
        expr,
        quote!(if #gate.clones() { #gate.to_clone(); #on_clone } else { #gate.to_original(); #expr }),
    );
}

fn consumes(call: &ExprMethodCall) -> bool {
    known::CONSUMERS.has(&call.method)
        || known::STANDARD.has(&call.method) && call.method.to_string().starts_with("into")
}

/// How a place is used.
#[derive(Clone, Copy)]
enum Use<'a> {
    /// By value.
    Moved,
    /// By a pattern or a closure, or by a method of another crate.
    MaybeMoved,
    /// As the receiver of what may be a method of the user's.
    Receiver(&'a ExprMethodCall),
}

struct MoveFinder<'a, 'b> {
    rewriter: &'a Rewriter<'b>,
    /// Variables declared under fewer frames than this outlive a loop around the fork.
    in_loop: usize,
    /// Immutable variables declared under fewer frames than this are not moved.
    kept_below: usize,
    /// Whether this is within a `move` closure, which takes all that it names.
    captures: bool,
    /// Each probe, with the uses that can take a clone.
    probes: BTreeMap<String, (TokenStream, Vec<*const Expr>)>,
    /// The methods that the probes call on receivers.
    asked: Vec<Ident>,
}

fn is_field_path(expr: &Expr) -> bool {
    match expr {
        Expr::Field(field) => is_field_path(&field.base),
        other => matches!(other, Expr::Path(_)),
    }
}

/// Whether `argument` is simple enough to appear twice in the twin.
fn is_simple(argument: &Expr) -> bool {
    !contains(argument, |part| {
        !matches!(
            part,
            Expr::Lit(_) | Expr::Path(_) | Expr::Field(_) | Expr::Index(_) | Expr::Binary(_) | Expr::Unary(_)
        )
    })
}

impl MoveFinder<'_, '_> {
    /// Visits `expr`, which may be used by value. With `reborrows`, a `&mut` is reborrowed and not moved.
    fn by_value(&mut self, expr: &Expr, usage: Use<'_>, reborrows: bool) {
        if !is_field_path(expr) {
            return self.parts(expr);
        }
        let (variables, whole) = (&self.rewriter.analysis.variables, root(expr));
        let Some(id) = variables.id_of(whole) else { return };
        let Some(&depth) = self.rewriter.declared_in.get(&id) else { return };
        let variable = &variables[id];
        let is_unset = variable.origin == Origin::Deferred && !self.rewriter.initialized.contains(&id);
        if is_unset || variable.is_copy || (depth < self.kept_below && !variable.mutable) {
            return;
        }
        let is_field = matches!(expr, Expr::Field(_));
        let reborrowed = (reborrows || is_field).then(|| quote!(.reborrowed()));
        let field = is_field.then(|| quote!(.or(__sj::Gate::of(&#expr).copied().reborrowed())));
        let is_value = !self.captures && !variable.holds_mut_ref && variable.origin != Origin::Closure;
        let (rest, clones) = match usage {
            Use::Moved if is_value => {
                (Some(quote!(.or(__sj::Gate::of(&#expr).copied().uncounted().cloned()))), true)
            }
            // Method lookup fails on a variable whose type is inferred only later, in the arm.
            Use::Receiver(call) if is_value && !variable.is_inferred => {
                let (ask, clones) = (prefixed("__sj_gate_", &call.method), call.args.iter().all(is_simple));
                let cloned = clones.then(|| quote!(.or((&#expr).#ask().cloned())));
                self.asked.push(ask.clone());
                (Some(quote!(.or((&#expr).#ask()) #cloned)), clones)
            }
            _ => (None, false),
        };
        let probe = quote!(__sj::Gate::of(&#whole).copied() #reborrowed #field #rest .moved());
        let (_, uses) = self.probes.entry(probe.to_string()).or_insert((probe, Vec::new()));
        uses.extend(clones.then_some(std::ptr::from_ref(expr)));
    }

    /// Whether `place` is the last use of its variable, so that moving a clone of it instead changes nothing.
    fn is_last_use(&self, place: &Expr) -> bool {
        let (variables, whole) = (&self.rewriter.analysis.variables, root(place));
        variables.id_of(whole).is_some_and(|id| {
            variables[id].last_use == Some(whole)
                && matches!(place, Expr::Path(_))
                && self.rewriter.declared_in.get(&id).is_some_and(|&depth| depth >= self.in_loop)
        })
    }

    /// Visits `value`, which is matched against `patterns`.
    fn matched<'p>(&mut self, value: &Expr, patterns: impl IntoIterator<Item = &'p Pat>) {
        let by_ref = patterns.into_iter().flat_map(bindings).any(|binding| binding.by_ref.is_some());
        self.by_value(
            value,
            if !by_ref && self.is_last_use(value) { Use::Moved } else { Use::MaybeMoved },
            false,
        );
    }

    /// Visits `expr`, which is only borrowed.
    fn borrowed(&mut self, expr: &Expr) {
        match expr {
            _ if self.captures => self.by_value(expr, Use::MaybeMoved, false),
            Expr::Path(_) => {}
            Expr::Field(field) => self.borrowed(&field.base),
            _ => self.parts(expr),
        }
    }

    fn receiver(&mut self, call: &ExprMethodCall) {
        let (name, receiver) = (&call.method, &*call.receiver);
        let usage = match () {
            () if known::BORROWING.has(name) || self.rewriter.needs_view(call, false) => {
                return self.borrowed(receiver);
            }
            () if consumes(call) => Use::Moved,
            () if is_standard(call, false) && !known::ADVANCES.has(name) && self.is_last_use(receiver) => {
                Use::Moved
            }
            () if known::STANDARD.has(name) || matrices::has_custom_rule(call) => Use::MaybeMoved,
            () => Use::Receiver(call),
        };
        self.by_value(receiver, usage, true);
    }

    fn parts(&mut self, expr: &Expr) {
        match expr {
            Expr::Reference(syn::ExprReference { expr, .. })
            | Expr::RawAddr(syn::ExprRawAddr { expr, .. })
            | Expr::Unary(syn::ExprUnary { op: syn::UnOp::Deref(_), expr, .. }) => self.borrowed(expr),
            Expr::Field(field) => self.parts(&field.base),
            Expr::Index(syn::ExprIndex { expr: place, index: value, .. })
            | Expr::Assign(syn::ExprAssign { left: place, right: value, .. }) => {
                self.borrowed(place);
                self.visit_expr(value);
            }
            Expr::Binary(binary) if is_assignment(&binary.op) || is_comparison(&binary.op) => {
                self.borrowed(&binary.left);
                if is_comparison(&binary.op) {
                    self.borrowed(&binary.right)
                } else {
                    self.visit_expr(&binary.right)
                }
            }
            Expr::MethodCall(call) => {
                self.receiver(call);
                call.args
                    .iter()
                    .for_each(|argument| self.by_value(argument, Use::Moved, call.method != "zip"));
            }
            Expr::Call(call) if called_macro(call).is_some_and(|mac| last_name(&mac.path) != "vec") => {
                call.args.iter().for_each(|argument| self.borrowed(argument));
            }
            Expr::Call(call) => {
                self.borrowed(&call.func);
                call.args.iter().for_each(|argument| self.by_value(argument, Use::Moved, true));
            }
            Expr::Closure(closure) => {
                let outer = self.captures;
                self.captures |= closure.capture.is_some();
                self.visit_expr(&closure.body);
                self.captures = outer;
            }
            Expr::Let(test) => self.matched(&test.expr, [&*test.pat]),
            Expr::Match(branch) => {
                self.matched(&branch.expr, branch.arms.iter().map(|arm| &arm.pat));
                branch.arms.iter().for_each(|arm| self.visit_arm(arm));
            }
            Expr::Struct(literal) => {
                literal.fields.iter().for_each(|field| self.visit_expr(&field.expr));
                literal.rest.iter().for_each(|rest| self.matched(rest, []));
            }
            _ => visit::visit_expr(self, expr),
        }
    }
}

impl Visit<'_> for MoveFinder<'_, '_> {
    fn visit_expr(&mut self, expr: &Expr) {
        if !self.rewriter.returned_vectors.contains(&std::ptr::from_ref(expr)) {
            self.by_value(expr, Use::Moved, false);
        }
    }

    fn visit_local(&mut self, local: &syn::Local) {
        let Some(init) = &local.init else { return };
        let pattern = if let Pat::Type(typed) = &local.pat { &*typed.pat } else { &local.pat };
        match pattern {
            Pat::Ident(name) if name.by_ref.is_none() => self.visit_expr(&init.expr),
            _ => self.matched(&init.expr, [pattern]),
        }
        init.diverge.iter().for_each(|(_, other)| self.visit_expr(other));
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}
