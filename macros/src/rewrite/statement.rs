//! Rewrites function bodies, blocks and `let` statements, and adds the twins of nested functions.
//!
//! A variable that will hold active values is lifted where it is declared:
//!
//! ```text
//! let mut s = 0.0; s += x;   =>   let mut s = __sj::Active::<_, __SjM>::constant(0.0); ..
//! ```

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Block, Expr, Item, Local, Pat, Stmt, Type};

use super::control::effects::declare_scope;
use super::lift::is_built_in_place;
use super::{Body, Context, FloatMapping, Frame, Rewriter, prepend, replace};
use crate::options::Attribute;
use crate::resolve::Origin;
use crate::syntax::{
    RULES, as_block, bindings, contains, first_tail_index, for_each_expr, has_inferred_result, has_word,
    idents, macro_name,
};

impl Rewriter<'_> {
    /// Rewrites the body of a function or closure. `lifts_value` tells whether its result is lifted.
    pub(super) fn function_body<'p>(
        &mut self,
        parameters: impl Iterator<Item = &'p Pat>,
        block: &mut Block,
        lifts_value: bool,
    ) {
        let label = self.fresh_label("body");
        let frame = Frame::Body(Body { scope: None, lifts_value, returns: None, label });
        let frame = self.within(frame, |this| {
            let lifts: TokenStream = parameters.map(|pattern| this.declare(pattern)).collect();
            let first = this.temporaries.len();
            this.block(block, lifts_value);
            let temporaries = this.declare_temporaries(first);
            prepend(block, quote!(#lifts #temporaries));
        });
        let Frame::Body(Body { scope, returns, label, .. }) = frame else {
            unreachable!("it was pushed as a body")
        };
        if let Some(returns) = returns {
            let merged = quote! {
                let mut #returns = __sj::Returns::<__SjM>::default();
                let mut __sj_result = #label: #block;
                #returns.merge_into(__sj::Yield(&mut __sj_result).leaves());
                __sj_result
            };
            block.stmts = vec![Stmt::Expr(Expr::Verbatim(merged), None)];
        }
        prepend(block, declare_scope(scope));
    }

    /// Rewrites a block. `lift` tells whether its value is lifted.
    pub(super) fn block(&mut self, block: &mut Block, lift: bool) {
        let (outer_functions, outer_macros) = (self.nested.len(), self.local_macros.len());
        self.nested.extend(nested_functions(block).map(|function| (function.sig.ident.clone(), false)));
        let (values, mut preludes) = (first_tail_index(block), Vec::new());
        for (index, stmt) in block.stmts.iter_mut().enumerate() {
            if let Stmt::Expr(_, semicolon @ None) = stmt
                && index < values
            {
                *semicolon = Some(Default::default());
            }
            // The block's value may borrow from a temporary, so an outer statement declares that.
            let (first, is_value) = (self.temporaries.len(), matches!(stmt, Stmt::Expr(_, None)));
            // No statement may be inserted between tail blocks that `#[cfg]` chooses from. They get theirs inside.
            let is_conditional = matches!(stmt, Stmt::Expr(Expr::Block(inner), _) if !inner.attrs.is_empty());
            let start = self
                .first_call(stmt)
                .filter(|_| !is_conditional)
                .map(|span| quote_spanned!(span=> __sj::Statements::start();));
            let mut prelude = self.prelude_of(|this| this.statement(stmt, lift));
            prelude.extend(start);
            prelude.extend((!is_value).then(|| self.declare_temporaries(first)));
            preludes.push(prelude);
        }
        self.add_nested_twins(block, outer_functions);
        self.local_macros.truncate(outer_macros);
        let with_prelude = |(prelude, stmt): (TokenStream, Stmt)| {
            (!prelude.is_empty()).then(|| Stmt::Expr(Expr::Verbatim(prelude), None)).into_iter().chain([stmt])
        };
        block.stmts =
            preludes.into_iter().zip(std::mem::take(&mut block.stmts)).flat_map(with_prelude).collect();
    }

    /// The span of the first active call in `stmt`. It is recorded, so that a run-time error names this line and not
    /// one in another crate.
    fn first_call(&self, stmt: &Stmt) -> Option<Span> {
        let expr = match stmt {
            Stmt::Local(local) => &*local.init.as_ref()?.expr,
            Stmt::Expr(expr, _) => expr,
            Stmt::Item(_) | Stmt::Macro(_) => return None,
        };
        let mut first = None;
        for_each_expr(expr, |part| {
            let span = match part {
                Expr::MethodCall(call) => call.method.span(),
                Expr::Call(call) => call.paren_token.span.open(),
                _ => return,
            };
            first = first.or(self.analysis.is_active(part).then_some(span));
        });
        first
    }

    fn statement(&mut self, stmt: &mut Stmt, lift: bool) {
        match stmt {
            Stmt::Local(local) if local.attrs.iter().any(|attribute| attribute.path().is_ident("cfg")) => {
                let mut after = TokenStream::new();
                let before = self.declarations_of(|this| after = this.local(local));
                if let Some(syn::LocalInit { expr: value, .. }) =
                    local.init.as_mut().filter(|_| !before.is_empty())
                {
                    replace(value, quote!({ #before #value }));
                }
                *stmt = Stmt::Expr(Expr::Verbatim(quote!(#local #after)), None);
            }
            Stmt::Local(local) => {
                let after = self.local(local);
                *stmt = Stmt::Expr(Expr::Verbatim(quote!(#local #after)), None);
            }
            Stmt::Expr(definition, semicolon) if macro_name(definition).is_some_and(|name| name == RULES) => {
                self.macro_rules(definition);
                *semicolon = None;
            }
            Stmt::Expr(expr, semicolon) => {
                // A `#[cfg]` must go on whatever the statement becomes, and on what that declares.
                let first = self.temporaries.len();
                let attributes =
                    if let Expr::Block(block) = expr { std::mem::take(&mut block.attrs) } else { Vec::new() };
                match semicolon {
                    Some(_) => self.unused(expr),
                    None if self.predicate_result == Some(expr) => {
                        let condition = self.condition(expr);
                        replace(expr, quote!(#condition.get()));
                    }
                    None if self.condition_tails.remove(&std::ptr::from_ref(expr)) => {
                        let condition = self.condition(expr);
                        replace(expr, condition);
                    }
                    None if self.returned_vectors.remove(&std::ptr::from_ref(expr)) => {
                        self.returned_vector(expr)
                    }
                    None => self.lifted_if(lift, expr),
                }
                if !attributes.is_empty() {
                    let temporaries = self.declare_temporaries(first);
                    *expr = Expr::Verbatim(quote!(#(#attributes)* { #temporaries #expr }));
                }
            }
            Stmt::Item(_) | Stmt::Macro(_) => {}
        }
    }

    /// Rewrites a `let`, and returns the statements that must follow it.
    fn local(&mut self, local: &mut Local) -> TokenStream {
        let active = local.init.as_ref().is_some_and(|init| self.analysis.is_active(&init.expr));
        let binds_active =
            bindings(&local.pat).iter().any(|binding| self.analysis.is_active_name(&binding.ident));
        let is_called = local.init.as_ref().is_some_and(|init| {
            contains(&init.expr, |part| {
                self.analysis.is_active(part) && self.analysis.variables.is_function(part)
            })
        });
        let (pattern, annotation) = match &mut local.pat {
            Pat::Type(typed) => (&mut *typed.pat, Some(&mut *typed.ty)),
            pattern => (pattern, None),
        };
        let Some(init) = &mut local.init else {
            annotation.filter(|_| binds_active).into_iter().for_each(|ty| *ty = self.types().twin(ty));
            return self.declare_deferred(pattern);
        };
        if let Pat::Ident(name) = pattern
            && self.analysis.is_condition(&name.ident)
        {
            let condition = self.condition(&mut init.expr);
            *init.expr = Expr::Verbatim(condition);
            annotation.into_iter().for_each(|ty| *ty = syn::parse_quote!(_));
            return self.declare(pattern);
        }
        let is_whole_variable = matches!(pattern, Pat::Ident(name) if name.by_ref.is_none());
        let is_mutable = matches!(pattern, Pat::Ident(name) if name.mutability.is_some());
        match annotation {
            Some(ty @ Type::Reference(_)) if active => {
                self.expr(&mut init.expr);
                let has_closure = has_word(&ty, "dyn");
                *ty = self
                    .types()
                    .floats(if has_closure { FloatMapping::Active } else { FloatMapping::Inferred })
                    .twin(ty);
            }
            Some(ty) if active => {
                self.lifted(&mut init.expr);
                *ty = self.types().parameter(ty, is_called);
            }
            Some(ty) if binds_active && is_whole_variable && !is_built_in_place(&init.expr) => {
                self.expr(&mut init.expr);
                let value = &init.expr;
                *init.expr = Expr::Verbatim(crate::rewrite::lift::lift(
                    quote!(::core::convert::identity::<#ty>(#value)),
                    value,
                ));
                *ty = self.types().twin(ty);
            }
            Some(ty) if binds_active && is_whole_variable => {
                self.lifted(&mut init.expr);
                *ty = self.types().twin(ty);
            }
            _ if binds_active && is_mutable => self.lifted_initializer(&mut init.expr),
            None if !binds_active => self.constant_initializer(&mut init.expr),
            None if active
                && matches!(&*init.expr, Expr::MethodCall(call) if is_untyped_sum_or_product(call)) =>
            {
                self.expr(&mut init.expr);
                if let Expr::MethodCall(call) = &mut *init.expr {
                    let terms = &mut *call.receiver;
                    replace(terms, quote!(__sj::Total(#terms).of_numbers()));
                }
            }
            _ => self.expr(&mut init.expr),
        }
        init.diverge.iter_mut().for_each(|(_, other)| self.block(as_block(other), false));
        let lifts = self.declare(pattern);
        self.pattern(pattern, active);
        if is_mutable { TokenStream::new() } else { lifts }
    }

    /// Notes where a pattern's variables are declared. Returns the statements that lift the mutable ones.
    pub(super) fn declare(&mut self, pattern: &Pat) -> TokenStream {
        let mut lifts = TokenStream::new();
        for name in bindings(pattern).into_iter().map(|binding| &binding.ident) {
            let Some(id) = self.analysis.variables.id(name) else { continue };
            self.declared_in.insert(id, self.frames.len());
            let variable = &self.analysis.variables[id];
            if variable.mutable
                && !variable.holds_mut_ref
                && variable.origin != Origin::Untyped
                && name != "self"
                && self.analysis.is_active_name(name)
            {
                let lifted = crate::rewrite::lift::lift(name.to_token_stream(), name);
                lifts.extend(quote!(let mut #name = #lifted;));
            }
        }
        lifts
    }

    /// Adds a twin for each function in `block` that may be called with active values.
    fn add_nested_twins(&mut self, block: &mut Block, first: usize) {
        let mut done = Vec::new();
        while let Some((name, _)) =
            self.nested[first..].iter().find(|(name, wanted)| *wanted && !done.contains(name)).cloned()
        {
            let mut function = nested_functions(block)
                .find(|function| function.sig.ident == name)
                .expect("it was listed")
                .clone();
            idents(&function.block).for_each(|mentioned| _ = self.want_nested_twin(&mentioned));
            if !Attribute::is_among(&function.attrs) {
                let context = Context {
                    fallbacks: Some(self.lookups.fallbacks.clone()),
                    ..Context::new(self.context.runtime.clone(), self.context.emit_nested)
                };
                let twin = (context.emit_nested)(&mut function, &context, self.errors);
                let place = block
                    .stmts
                    .iter_mut()
                    .find(|stmt| matches!(stmt, Stmt::Item(Item::Fn(f)) if f.sig.ident == name));
                *place.expect("it was listed") = Stmt::Item(Item::Verbatim(quote!(#function #twin)));
            }
            done.push(name);
        }
        self.nested.truncate(first);
    }

    /// Whether `name` is a nested function. If so, requests a twin for it.
    pub(super) fn want_nested_twin(&mut self, name: &syn::Ident) -> bool {
        self.nested
            .iter_mut()
            .rev()
            .find(|(nested, _)| nested == name)
            .map(|(_, wanted)| *wanted = true)
            .is_some()
    }
}

/// Whether this is a `sum` or a `product` whose type is left to later statements.
fn is_untyped_sum_or_product(call: &syn::ExprMethodCall) -> bool {
    (call.method == "sum" || call.method == "product") && has_inferred_result(call)
}

fn nested_functions(block: &Block) -> impl Iterator<Item = &syn::ItemFn> {
    block.stmts.iter().filter_map(|stmt| match stmt {
        Stmt::Item(Item::Fn(function)) => Some(function),
        _ => None,
    })
}
