//! Rewrites method calls on numbers, standard types and the user's types.
//!
//! Active numbers and twin types have methods of the same names, so most calls stay and only their operands are
//! converted.
//!
//! ```text
//! k.max(x)        =>   /* k, lifted */.max(x)
//! model.rate(x)   =>   /* a view of model */.rate(x)
//! ```

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Expr, ExprMethodCall};

use super::{bind, matrices};
use crate::known;
use crate::resolve::Origin;
use crate::rewrite::control::loops::instrument_search;
use crate::rewrite::control::moves::call_on_either;
use crate::rewrite::control::purity::is_standard;
use crate::rewrite::lift::{Callee, is_built_in_place, lift};
use crate::rewrite::{FloatMapping, Rewriter, replace};
use crate::syntax::{CORE, as_ident, is_capitalized, prefixed};

impl Rewriter<'_> {
    /// Rewrites a method call. `into_twin` tells whether an inferred result will have a twin type, and `unused` whether
    /// the result is discarded. A chain of calls recurses through this function, so its stack frame must stay small.
    pub fn method_call(&mut self, expr: &mut Expr, into_twin: bool, unused: bool) {
        let Expr::MethodCall(call) = expr else { return };
        let name = call.method.clone();
        if known::STANDARD.has(&name) && !known::BORROWING.has(&name) && !known::NUMERIC.has(&name) {
            self.guard_iterator(&call.receiver);
        }
        call.args.iter().for_each(|argument| self.guard_iterator(argument));
        let active_receiver = self.analysis.is_active(&call.receiver);
        let active_arguments = call.args.iter().any(|argument| self.analysis.is_active(argument));
        let active = (active_receiver && !known::SIZES.has(&name)) || active_arguments;
        if active && let Some(elementwise) = self.elementwise(call) {
            return replace(expr, elementwise);
        }

        if let Some(count) = self.trait_method(call) {
            self.call_in_trait(call, count);
            return;
        }
        if active_receiver {
            self.import_remote_twins(call);
        }
        let is_standard = is_standard(call, unused);
        let scope = self.changed_by(call, unused).and_then(|changed| self.scope_of(&changed));
        let is_on_self = as_ident(&call.receiver).is_some_and(|receiver| receiver == "self");
        let is_homogeneous = matrices::is_homogeneous(call);
        let is_merged = unused && self.is_lifted_place(&call.receiver) && self.rewrites_entries(call);
        let custom_rule = self.custom_rule(call);
        let may_guard_itself = !is_standard && self.is_repeatable_place(&call.receiver);
        let needs_view = self.needs_view(call, unused);
        let is_operator =
            active_arguments && known::OPERATORS.has(&name) && !self.is_lifted_place(&call.receiver);
        let lifts_receiver = is_operator && needs_view
            || active && is_standard && self.needs_lifted_receiver(call)
            || active_receiver && !is_standard && self.is_lent_float(&call.receiver);
        let lifts_items = (active || into_twin)
            && is_standard
            && known::JOINS_ITEMS.has(&name)
            && !self.has_lifted_items(&call.receiver);
        let is_lifted = matches!(*call.receiver, Expr::Path(_)) && self.is_lifted_place(&call.receiver);
        let floats = if is_standard && !is_lifted { FloatMapping::Inferred } else { FloatMapping::Active };
        let may_lend = self.may_lend_receiver(call);
        let may_bind = active_receiver && bind::may_bind(&name);
        let gate = self.take_receiver_gate(call);

        if name == "iter" && self.analysis.is_joined(&call.receiver) {
            return self.joined_items(&mut call.receiver);
        }
        let is_converted = name == "into"
            && match &*call.receiver {
                Expr::Tuple(_) => active,
                Expr::Call(made) => into_twin && as_ident(&made.func).is_some_and(is_capitalized),
                other => into_twin && matches!(other, Expr::Struct(_)),
            };
        self.lifted_if(active && known::JOINS_RECEIVER.has(&name) || is_converted, &mut call.receiver);
        if active {
            self.method_arguments(call, floats);
        } else {
            call.args.iter_mut().for_each(|argument| self.expr(argument));
        }
        let receiver = &mut *call.receiver;
        if lifts_receiver {
            replace(receiver, lifted_copy(receiver));
        }
        if lifts_items && (name == "sum" || name == "product") {
            replace(receiver, self.lifted_terms(receiver));
        } else if lifts_items {
            replace(receiver, self.lifted_items(receiver, false));
        }
        if active_arguments && name == "solve" {
            matrices::lift_factored(receiver);
        }
        if needs_view && may_bind {
            replace(receiver, self.plain_receiver(receiver, &name));
        }
        let place = receiver.clone();
        if needs_view {
            replace(receiver, self.view(receiver, &name, custom_rule));
        } else if let Some(rule) = custom_rule {
            replace(receiver, with_rule(receiver, &name, &rule));
        }
        let guarded = receiver.clone();
        if active_receiver && !needs_view && !self.context.bounds.is_empty() {
            replace(receiver, self.receiver_through_bounds(&guarded, &name, may_lend));
        }
        gate.iter().for_each(|gate| call_on_either(gate, expr));
        if let Some(scope) = scope {
            let allowed = is_allowed(&name, may_guard_itself.then_some([&place, &guarded]), &scope);
            if is_merged {
                return self.merged_change(expr, &place, &scope, &allowed);
            }
            let is_unit = known::UNIT_MUTATORS.has(&name) && !is_homogeneous && !is_on_self;
            self.run_only_if(allowed, expr, unused || is_unit);
        }
    }

    /// Sends a call on `self` in a trait to the hidden twin, which has `count` generic parameters.
    fn call_in_trait(&mut self, call: &mut ExprMethodCall, count: usize) {
        let name = call.method.clone();
        self.moved.remove(&(&raw const *call.receiver));
        self.method_arguments(call, FloatMapping::Active);
        let inferred = (0..count).map(|_| quote!(_));
        let given = call
            .turbofish
            .take()
            .map_or_else(|| quote!(#(#inferred),*), |given| given.args.to_token_stream());
        (call.method, call.turbofish) =
            (prefixed("__sj_twin_", &name), Some(syn::parse_quote!(::<__SjM, #given>)));
    }

    /// Lifts the constant items of `receiver`, which are chained with active ones.
    fn joined_items(&mut self, receiver: &mut Expr) {
        let temporary = self.temporary();
        replace(
            receiver,
            quote!(__sj::joined::<__SjM, _>(&(#receiver)[..]).copied().hold(&mut #temporary).lend()),
        );
    }

    /// Declares the traits through which `call` can reach a twin that is not an inherent method. See `remote.rs`.
    fn import_remote_twins(&mut self, call: &ExprMethodCall) {
        let name = &call.method;
        let is_number = self.is_number(&call.receiver);
        if !is_number {
            self.import_remote_method(name, call.args.len());
        }
        let built_in = if is_number { known::NUMERIC } else { known::STANDARD };
        if !built_in.has(name) {
            self.import_extension_method(name, call.args.len());
        }
    }

    /// Whether this is sure to be a number.
    pub fn is_number(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Index(index) => self.analysis.is_surely_active(&index.expr),
            Expr::Binary(pair) => [&pair.left, &pair.right].into_iter().all(|side| self.is_number(side)),
            _ => {
                matches!(expr, Expr::Lit(_))
                    || self.analysis.variables.of(expr).is_some_and(|variable| variable.is_float)
            }
        }
    }

    /// Whether this is an item of a slice of floats that may be read in place, so that its type has no methods.
    fn is_lent_float(&self, expr: &Expr) -> bool {
        let Expr::Index(syn::ExprIndex { expr: slice, index, .. }) = expr else { return false };
        let is_integer = |index: &Expr| {
            self.analysis
                .variables
                .of(index)
                .is_some_and(|index| index.is_copy || index.origin == Origin::Pattern)
        };
        self.analysis.variables.of(slice).is_some_and(|slice| slice.has_float_items)
            && !self.analysis.is_surely_active(slice)
            && (matches!(**index, Expr::Lit(_) | Expr::Binary(_)) || is_integer(index))
    }

    fn needs_lifted_receiver(&self, call: &ExprMethodCall) -> bool {
        match call.method.to_string().as_str() {
            "max" | "min" => !call.args.is_empty(),
            "contains" => {
                matches!(*call.receiver, Expr::Range(_)) || !self.analysis.is_active(&call.receiver)
            }
            name => known::NUMERIC.has(name) && !self.is_lifted_place(&call.receiver),
        }
    }

    /// Whether `items` is a `map` with an active closure, which already lifts its results.
    fn has_lifted_items(&self, items: &Expr) -> bool {
        matches!(items, Expr::MethodCall(call)
            if call.method == "map" && matches!(call.args.first(), Some(Expr::Closure(_))) && self.analysis.is_active(items))
    }

    /// Whether this is part of a mutable variable, which has been lifted.
    pub fn is_lifted_place(&self, place: &Expr) -> bool {
        let variables = &self.analysis.variables;
        self.analysis.is_active(place)
            && variables.changed_through(place).iter().any(|&id| variables[id].can_change())
    }

    /// Rewrites the arguments of an active call. `floats` tells how to map the parameter types of closures.
    fn method_arguments(&mut self, call: &mut ExprMethodCall, floats: FloatMapping) {
        let name = call.method.clone();
        let callee = Callee { keeps_references: bind::may_bind(&name), ..self.plain_callee(&name) };
        call.turbofish
            .iter_mut()
            .for_each(|generics| self.types().visit_angle_bracketed_generic_arguments_mut(generics));
        let is_standard = is_standard(call, false);
        for argument in &mut call.args {
            let may_be_items = is_standard && !self.is_number(argument);
            match name.to_string().as_str() {
                _ if known::DERIVATIVES.has(&name)
                    && let Expr::Tuple(inputs) = argument =>
                {
                    inputs.elems.iter_mut().for_each(|input| self.argument(input, &callee, floats));
                }
                "append"
                    if let Expr::Reference(items) = argument
                        && is_built_in_place(&items.expr) =>
                {
                    self.lifted(&mut items.expr)
                }
                "zip" if may_be_items => self.expr(argument),
                "total_cmp" | "partial_cmp" => {
                    self.expr(argument);
                    let copy = lifted_copy(argument);
                    replace(argument, quote!(&#copy));
                }
                "extend" | "extend_from_slice" | "chain" if may_be_items => {
                    self.expr(argument);
                    let items = if name == "extend_from_slice" {
                        quote!((#argument).iter().cloned())
                    } else {
                        argument.to_token_stream()
                    };
                    replace(argument, self.lifted_items(&items, name == "extend"));
                }
                _ => {
                    let is_closure = matches!(argument, Expr::Closure(_));
                    self.argument(argument, &callee, floats);
                    if is_closure {
                        instrument_search(&name, argument);
                        *argument = Expr::Verbatim(
                            quote!(#[cfg_attr(not(debug_assertions), inline(always))] #argument),
                        );
                    }
                }
            }
        }
        if name == "extend_from_slice" && is_standard {
            call.method = format_ident!("extend", span = name.span());
        }
    }

    /// The items of `items`, lifted. With `by_value`, references to numbers become numbers too.
    fn lifted_items(&mut self, items: &impl ToTokens, by_value: bool) -> TokenStream {
        let item = self.fresh("item");
        let value = if by_value {
            quote!(__sj::item::<__SjM, _, _>(#item).raise())
        } else {
            lift(item.to_token_stream(), &items.span())
        };
        quote_spanned! {items.span()=>
            #CORE::iter::Iterator::map(#CORE::iter::IntoIterator::into_iter(#items), #[inline(always)] |#item| #value)
        }
    }

    /// Like [`Self::lifted_items`], for the operand of `sum` or `product`, which may also be a matrix.
    fn lifted_terms(&mut self, terms: &Expr) -> TokenStream {
        let item = self.fresh("item");
        quote_spanned!(terms.span()=> (#terms).__sj_terms(#[inline(always)] |#item| __sj::item::<__SjM, _, _>(#item).raise()))
    }

    /// Expands `fill` and `copy_from_slice` into loops, so that each write can be lifted and merged.
    fn elementwise(&mut self, call: &mut ExprMethodCall) -> Option<TokenStream> {
        let (name, span) = (call.method.to_string(), call.method.span());
        if call.args.len() != 1
            || !["fill", "copy_from_slice"].contains(&name.as_str())
            || !self.analysis.is_active(&call.receiver)
        {
            return None;
        }
        let scope = self
            .scope_of(&self.analysis.variables.changed_through(&call.receiver))
            .unwrap_or_else(|| quote!(__sj::Scope::<__SjM>::here()));
        let [source, target, place, item] =
            ["source", "target", "place", "item"].map(|what| self.fresh(what));
        self.expr(&mut call.receiver);
        self.lifted_if(name == "fill", &mut call.args[0]);
        let (receiver, argument) = (&call.receiver, &call.args[0]);
        let lifted = lift(quote!(*#item), &span);
        Some(if name == "fill" {
            quote_spanned! {span=> match #argument {
                #source => for #place in (#receiver).iter_mut() { __sj::Place(#place).set(#scope, #CORE::clone::Clone::clone(&#source)) }
            }}
        } else {
            quote_spanned! {span=> match ((#argument).iter(), (#receiver).iter_mut()) {
                (#source, #target) => {
                    #CORE::assert_eq!(#source.len(), #target.len(), "source and destination have different lengths");
                    for (#place, #item) in #CORE::iter::Iterator::zip(#target, #source) { __sj::Place(#place).set(#scope, #lifted) }
                }
            }}
        })
    }
}

pub fn lifted_copy(number: &Expr) -> TokenStream {
    quote_spanned!(number.span()=> __sj::receiver::<__SjM, _, _>(&(#number)).raise())
}

/// The run-time test of whether the current arm may call `name`. If the receiver can be evaluated again, `asked` has it
/// as a place and as rewritten, and its type takes part in the test.
fn is_allowed(name: &syn::Ident, asked: Option<[&Expr; 2]>, scope: &TokenStream) -> TokenStream {
    let Some([place, receiver]) = asked else { return quote!(#scope.may_change()) };
    let is_read_if = [
        matrices::only_reads(name).then(|| quote!(is_matrix)),
        known::COMPLEX_READERS.has(name).then(|| quote!(is_complex)),
    ];
    let is_read_if = is_read_if.iter().flatten();
    quote!((#(__sj::Peel(&#place).once().once().#is_read_if() ||)* __sj::Target(&#receiver).allows(#scope)))
}

/// Wraps `receiver` in a type that has a custom derivative rule for the method `name`.
fn with_rule(receiver: &Expr, name: &syn::Ident, rule: &TokenStream) -> TokenStream {
    quote_spanned!(name.span()=> __sj::Peel(&(#receiver)).once().once() #rule.0)
}
