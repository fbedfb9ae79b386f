//! Method calls: on numbers, on the standard library's types, and on the user's.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Expr, ExprMethodCall};

use super::value::lift;
use super::{Floats, Rewriter, replace};
use crate::known;
use crate::syntax::is_place;

impl Rewriter<'_> {
    /// `into_twin` tells whether an inferred result will be of a twin type, and `unused` whether it is thrown away.
    pub(super) fn method_call(&mut self, expr: &mut Expr, into_twin: bool, unused: bool) {
        let Expr::MethodCall(call) = expr else { return };
        let name = call.method.clone();
        let active_receiver = self.analysis.is_active(&call.receiver);
        let active_arguments = call.args.iter().any(|argument| self.analysis.is_active(argument));
        let active = (active_receiver && !known::SIZES.has(&name)) || active_arguments;
        let variables = &self.analysis.variables;
        let mut changed = variables.changed_through(&call.receiver);
        let can_change = changed.iter().any(|&id| variables[id].can_change());
        if active && let Some(elementwise) = self.elementwise(call, &changed) {
            return replace(expr, elementwise);
        }

        let is_standard = known::STANDARD.has(&name) && !(unused && known::NUMERIC.has(&name));
        let borrowed: Vec<_> =
            call.args.iter().flat_map(|argument| variables.borrowed_by(argument)).collect();
        let has_effect = known::MUTATORS.has(&name)
            || (known::ADVANCES.has(&name)
                && can_change
                && matches!(&*call.receiver, Expr::Path(_) | Expr::Field(_)))
            || (!is_standard && (unused || can_change || !borrowed.is_empty()));
        if has_effect && !is_standard && !can_change && !borrowed.is_empty() {
            changed.clear();
        }
        changed.extend(borrowed);
        let is_temporary = changed.is_empty() && !is_place(&call.receiver) && !unused;
        let scope = (has_effect && !is_temporary).then(|| self.scope_of(&changed)).flatten();

        let is_place = is_place(&call.receiver);
        let is_range = matches!(*call.receiver, Expr::Range(_));
        let is_variable = matches!(*call.receiver, Expr::Path(_));
        let is_iterator = matches!(&*call.receiver, Expr::MethodCall(inner) if known::STANDARD.has(&inner.method) && !known::NUMERIC.has(&inner.method) && inner.method != "unwrap");
        self.lifted_if(active && known::JOINS_RECEIVER.has(&name), &mut call.receiver);
        if active {
            self.method_arguments(call);
        } else {
            call.args.iter_mut().for_each(|argument| self.expr(argument));
        }

        let receiver = &mut *call.receiver;
        let is_numeric = known::NUMERIC.has(&name)
            && is_standard
            && !((name == "max" || name == "min") && call.args.is_empty());
        if active && (is_numeric || (name == "contains" && (is_range || !active_receiver))) {
            replace(receiver, lifted_copy(receiver));
        }
        if (active || into_twin)
            && ["collect", "sum", "product", "reduce", "chain", "unzip"].iter().any(|joins| name == joins)
        {
            let by_value = name == "sum" || name == "product";
            replace(receiver, self.lifted_items(receiver, by_value));
        }
        let may_be_users = !is_standard || name == "scale";
        let needs_view = active_arguments
            && may_be_users
            && !is_iterator
            && !(can_change && active_receiver && (unused || is_variable));
        if needs_view {
            replace(receiver, self.view(receiver, &name));
        }
        if let Some(scope) = scope {
            let receiver = &call.receiver;
            let allowed = if !is_standard && is_place {
                quote!(__sj::Target(&#receiver).allows(#scope))
            } else {
                quote!(#scope.may_change())
            };
            self.only_if(allowed, expr, unused || known::UNIT_MUTATORS.has(&name));
        }
    }

    fn method_arguments(&mut self, call: &mut ExprMethodCall) {
        let (name, callee) = (call.method.clone(), self.plain_callee(&call.method));
        call.turbofish
            .iter_mut()
            .for_each(|generics| self.types().visit_angle_bracketed_generic_arguments_mut(generics));
        for argument in &mut call.args {
            match name.to_string().as_str() {
                "zip" => self.expr(argument),
                "total_cmp" | "partial_cmp" => {
                    self.expr(argument);
                    let copy = lifted_copy(argument);
                    replace(argument, quote!(&#copy));
                }
                "extend" | "extend_from_slice" | "chain" => {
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
                    self.argument(
                        argument,
                        &callee,
                        if known::STANDARD.has(&name) { Floats::Inferred } else { Floats::Active },
                    );
                    if is_closure {
                        *argument = Expr::Verbatim(
                            quote!(#[cfg_attr(not(debug_assertions), inline(always))] #argument),
                        );
                    }
                }
            }
        }
        if name == "extend_from_slice" {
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
            ::core::iter::Iterator::map(::core::iter::IntoIterator::into_iter(#items), #[inline(always)] |#item| #value)
        }
    }

    /// Methods that write each item of a slice become loops, in which each write can be lifted and merged.
    fn elementwise(&mut self, call: &mut ExprMethodCall, changed: &[usize]) -> Option<TokenStream> {
        let (name, span) = (call.method.to_string(), call.method.span());
        if call.args.len() != 1
            || !["fill", "copy_from_slice"].contains(&name.as_str())
            || !self.analysis.is_active(&call.receiver)
        {
            return None;
        }
        let scope = self.scope_of(changed).unwrap_or_else(|| quote!(__sj::Scope::<__SjM>::here()));
        let [source, target, place, item] =
            ["source", "target", "place", "item"].map(|what| self.fresh(what));
        self.expr(&mut call.receiver);
        self.lifted_if(name == "fill", &mut call.args[0]);
        let (receiver, argument) = (&call.receiver, &call.args[0]);
        let lifted = lift(quote!(*#item), &span);
        Some(if name == "fill" {
            quote_spanned! {span=> match #argument {
                #source => for #place in (#receiver).iter_mut() { __sj::Place(#place).set(#scope, ::core::clone::Clone::clone(&#source)) }
            }}
        } else {
            quote_spanned! {span=> match ((#argument).iter(), (#receiver).iter_mut()) {
                (#source, #target) => {
                    ::core::assert_eq!(#source.len(), #target.len(), "source and destination have different lengths");
                    for (#place, #item) in ::core::iter::Iterator::zip(#target, #source) { __sj::Place(#place).set(#scope, #lifted) }
                }
            }}
        })
    }

    /// Something whose method `name` is the twin of the receiver's if there is one, and else that method.
    fn view(&mut self, receiver: &Expr, name: &syn::Ident) -> TokenStream {
        let view = format_ident!("__sj_view_{name}", span = name.span());
        self.lookups.fallback(&view, |fallback| {
            quote! {
                trait #fallback: ::core::marker::Copy {
                    #[inline(always)]
                    fn #view<M>(&self) -> Self { *self }
                }
                impl<T: ?::core::marker::Sized> #fallback for &T {}
            }
        });
        quote_spanned!(name.span()=> __sj::Peel(&(#receiver)).once().once().0.#view::<__SjM>())
    }
}

pub fn lifted_copy(number: &Expr) -> TokenStream {
    quote_spanned!(number.span()=> __sj::receiver::<__SjM, _, _>(&(#number)).raise())
}
