//! Rewrites calls of functions, closures and constructors.
//!
//! ```text
//! area(r)   =>   Lookup!(/* the twin of `area` if it has one, else `area` */)(/* r, coerced */)
//! ```

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Expr, ExprCall, Ident, Path, PathArguments};

use super::libm::or_twin;
use super::matrices;
use crate::known;
use crate::resolve::{Origin, VariableId};
use crate::rewrite::lift::{ArgumentActivity, Callee, lift};
use crate::rewrite::pattern::split_owner;
use crate::rewrite::{FloatMapping, Rewriter, may_be_marked_trait, replace};
use crate::syntax::{CORE, METAVARIABLE, as_ident, has_arguments, is_capitalized, last_name, prefixed};

impl Rewriter<'_> {
    pub fn plain_callee(&self, callee: &impl ToTokens) -> Callee {
        Callee {
            name: callee.to_token_stream().to_string().replace(' ', "").replace("r#", ""),
            span: callee.span(),
            lookup: None,
            keeps_references: false,
            is_checked: Default::default(),
        }
    }

    /// Rewrites a call. `unused` tells whether the result is discarded, so that the call must be for its effect.
    pub fn call(&mut self, expr: &mut Expr, active: bool, unused: bool) {
        let Expr::Call(call) = expr else { return };
        call.args.iter().for_each(|argument| self.guard_iterator(argument));
        let changed: Vec<_> =
            call.args.iter().flat_map(|argument| self.analysis.variables.borrowed_by(argument)).collect();
        let variable = self.analysis.variables.of(&call.func);
        let is_twin_closure =
            variable.is_some_and(|v| v.origin == Origin::Closure || self.analysis.is_active(&call.func));
        let path = self.item_path(&call.func);
        if let Some(merged) = path.as_ref().and_then(|path| self.swap_or_replace(path, call, &changed)) {
            return replace(expr, merged);
        }
        let is_constructor = path
            .as_ref()
            .is_some_and(|path| path.segments.last().is_some_and(|last| is_capitalized(&last.ident)));
        let has_effect = !is_twin_closure && !is_constructor && (unused || !changed.is_empty());
        let scope = has_effect.then(|| self.scope_of(&changed)).flatten();

        let before = path.as_ref().filter(|_| !active).and_then(|path| self.before_plain_call(path));
        let mut callee = self.plain_callee(&call.func);
        match path {
            Some(path)
                if active
                    && known::FLOATS.has(path.segments[0].ident.to_string())
                    && last_name(&path) == "from"
                    && call.args.len() == 1 =>
            {
                // A bound such as `f64: From<T>` has been mapped to one on the active number.
                if self.context.converts_floats {
                    let float = &path.segments[0];
                    self.expr(&mut call.args[0]);
                    return replace(
                        &mut call.func,
                        quote_spanned!(path.span()=> __sj::Active::<#float, __SjM>::from),
                    );
                }
                let cast = self.cast(&mut call.args[0], |plain| quote!(#path(#plain)));
                return replace(expr, cast);
            }
            Some(path) if active && known::FOREIGN_OWNERS.has(last_name(&path)) => {
                return call.args.iter_mut().for_each(|argument| self.lifted(argument));
            }
            Some(path) if active => {
                if split_owner(&path).is_some() && !self.is_foreign(&path) && !is_constructor {
                    self.import_remote_function(
                        &path.segments[path.segments.len() - 1].ident,
                        call.args.len(),
                    );
                }
                let bind = self.twin_of_bind(&path, &mut callee);
                *call.func = Expr::Verbatim(bind.unwrap_or_else(|| self.twin_of(&path, &mut callee)));
            }
            _ => match &mut *call.func {
                Expr::Path(qualified) if active => {
                    self.types().visit_expr_path_mut(qualified);
                    if let Some(twin) = self.qualified(qualified) {
                        replace(&mut call.func, twin);
                    }
                }
                function => self.expr(function),
            },
        }
        for argument in &mut call.args {
            if active { self.argument(argument, &callee, FloatMapping::Active) } else { self.expr(argument) }
        }
        if let Some(before) = before {
            // A tuple and not a block, as the tail of a block would drop the call's temporaries early.
            replace(expr, quote!(({ #before }, #expr).1));
        }
        if let Some(scope) = scope {
            let plain = quote!(#scope.may_change());
            let allowed = match &callee.lookup {
                Some(lookup) => quote!(#lookup!([] [true] [#plain] [#plain] [#plain])),
                None => plain,
            };
            self.run_only_if(allowed, expr, unused);
        }
    }

    /// The twin of `<Type as Trait>::method`, if that trait may be marked. The type has been mapped.
    fn qualified(&mut self, function: &syn::ExprPath) -> Option<TokenStream> {
        let ty = &function.qself.as_ref()?.ty;
        let (owner, item) = split_owner(&function.path).filter(|(owner, _)| may_be_marked_trait(owner))?;
        (!has_arguments(&owner)).then_some(())?;
        let lookup = self.lookups.of(&owner);
        Some(
            quote!(#lookup!([instance [<#ty as #owner>] [#item]] [#function] [#function] [#function] [#function])),
        )
    }

    /// The path in `expr`, unless it is a variable.
    fn item_path(&self, expr: &Expr) -> Option<Path> {
        let Expr::Path(path) = expr else { return None };
        let is_variable =
            self.analysis.variables.of(expr).is_some() || last_name(&path.path).starts_with(METAVARIABLE);
        (!is_variable && path.qself.is_none()).then(|| path.path.clone())
    }

    /// Rewrites an argument of a call that active values take part in.
    pub fn argument(&mut self, argument: &mut Expr, callee: &Callee, floats: FloatMapping) {
        let inner = match &mut *argument {
            Expr::Reference(reference) if reference.mutability.is_none() => &mut *reference.expr,
            other => other,
        };
        if let Expr::Closure(closure) = inner {
            return self.closure(closure, true, floats);
        }
        // A lower-case name may be a constant and not a function, so the result is coerced too.
        if self.analysis.variables.is_function(inner) {
            self.function_value(inner);
            if matches!(argument, Expr::Reference(_)) {
                return;
            }
            return self.coerce(argument, callee);
        }
        if self.analysis.variables.may_be_function(inner) && !self.analysis.is_active(inner) {
            self.capitalized_value(inner);
        }
        let Some(adapted) = self.adapted_closure(inner) else { return self.coerce(argument, callee) };
        let twin = match &callee.lookup {
            Some(lookup) => quote!(#lookup!([] [#adapted] [#inner] [#inner] [#inner])),
            None => adapted,
        };
        replace(inner, twin);
    }

    /// Replaces the path of a function by its twin's.
    pub fn function_value(&mut self, expr: &mut Expr) {
        if let Some(path) = self.item_path(expr) {
            let twin = self.twin_of(&path, &mut self.plain_callee(&path));
            replace(expr, twin);
        }
    }

    /// Like [`Self::function_value`], for a capitalized name, which may be a constructor or a constant.
    pub fn capitalized_value(&mut self, expr: &mut Expr) {
        let Some(path) = self.item_path(expr).filter(|path| !self.context.is_generic(path)) else { return };
        path.get_ident().inspect(|name| _ = self.want_nested_twin(name));
        let (lookup, generics) = (self.lookups.of(&path), &path.segments[path.segments.len() - 1].arguments);
        replace(
            expr,
            quote_spanned!(path.span()=> #lookup!([twin [#path] ::__sj_twin #generics] [#path] [#path] [#path] [#path])),
        );
    }

    /// Wraps a closure parameter of an entry point in one that lowers its arguments and lifts its result.
    fn adapted_closure(&mut self, expr: &Expr) -> Option<TokenStream> {
        let name = as_ident(expr)
            .filter(|_| self.analysis.variables.of(expr).is_some_and(|v| v.origin == Origin::Parameter))?;
        let &(_, arity) = self.context.closures.iter().find(|(closure, _)| closure == name)?;
        let parameters: Vec<Ident> = (0..arity).map(|_| self.fresh("argument")).collect();
        let (callee, mut arguments) = (self.plain_callee(name), Vec::new());
        let slots = self.prelude_of(|this| {
            arguments.extend(parameters.iter().map(|parameter| {
                this.coercion(parameter.to_token_stream(), ArgumentActivity::Unknown, name.span(), &callee)
            }));
        });
        let result = lift(quote!(#name(#(#arguments),*)), name);
        Some(quote!(&|#(#parameters),*| { #slots #result }))
    }

    /// The twin of the function at `path` if it has one, and else that function.
    pub fn twin_of(&mut self, path: &Path, callee: &mut Callee) -> TokenStream {
        let mut mapped = path.clone();
        self.types().visit_path_mut(&mut mapped);
        let last = path.segments.last().expect("a path has a segment");
        if let Some((owner, item)) = split_owner(path) {
            return self
                .associated(path, &owner, &last.ident, item)
                .unwrap_or_else(|| mapped.to_token_stream());
        }
        if known::STANDARD_CRATES.has(&path.segments[0].ident) || self.context.is_generic(path) {
            return mapped.to_token_stream();
        }
        let mut marker = path.clone();
        marker.segments.last_mut().expect("a path has a segment").arguments = PathArguments::None;
        let generics = &mapped.segments.last().expect("a path has a segment").arguments;
        let entry = quote_spanned!(path.span()=> ::__sj_twin #generics);
        let lookup = match marker.get_ident() {
            // A name such as `line` cannot have a lookup macro. A nested function of that name gets a type that holds
            // its twin.
            Some(name) if self.want_nested_twin(name) && known::BUILT_IN_MACROS.has(name) => {
                return quote!(#marker::<__SjM> #entry);
            }
            _ => self.lookups.of(path),
        };
        callee.lookup = Some(lookup.clone());
        let (generic, mapped) =
            (quote!(__sj::TwinOf::<#mapped, true, __SjM>::__sj_new), or_twin(path, mapped.to_token_stream()));
        quote!(#lookup!(
            [twin [#path] #entry] [#marker::<__SjM> #entry] [__sj::TwinOf::<#path, true, __SjM>::__sj_new] [#generic] [#mapped]
        ))
    }

    /// The twin of `owner::name`. `None` if mapping the types in its path is all it takes.
    fn associated(
        &mut self,
        path: &Path,
        owner: &Path,
        name: &Ident,
        item: TokenStream,
    ) -> Option<TokenStream> {
        if known::FLOATS.has(last_name(owner)) && known::NUMERIC.has(name) {
            return Some(quote_spanned!(path.span()=> __sj::Active::<#owner, __SjM> #item));
        }
        if last_name(owner) == "FloatCore" && known::NUMERIC.has(name) {
            return Some(quote_spanned!(path.span()=> __sj::Active::<_, __SjM> #item));
        }
        if let Some(complex) = self.types().complex(owner) {
            return Some(quote!(#complex #item));
        }
        if self.is_foreign(path) {
            let may_be_bound =
                self.context.is_generic(owner) && !self.context.bounds.is_empty() && !is_capitalized(name);
            return may_be_bound.then(|| {
                let mut mapped = path.clone();
                self.types().visit_path_mut(&mut mapped);
                self.function_in_trait(quote!(__sj::Associated::<#owner, _, ()>::new(#mapped)), name)
            });
        }
        let finish = matrices::custom_constructor(owner, name);
        let plain = if is_capitalized(name) {
            path.to_token_stream()
        } else if known::NUMERIC.has(name)
            || known::NOT_HOLOMORPHIC.has(name)
            || ["from_polar", "cis", "inv", "finv", "powu"].iter().any(|own| name == own)
        {
            let has_twin = self.types().has_twin(owner);
            quote!(__sj::TwinOf::<#owner, #has_twin, __SjM> #item)
        } else if finish.is_none() && matrices::is_generic_by_name(owner) {
            let mut mapped = path.clone();
            self.types().visit_path_mut(&mut mapped);
            mapped.to_token_stream()
        } else {
            let find = prefixed("__sj_find_", name);
            self.lookups.fallback(&find, |fallback| quote! {
                trait #fallback {
                    #[inline(always)]
                    fn #find<M, F, A>(_: ::core::marker::PhantomData<M>, function: F) -> __sj::Associated<Self, F, A> { __sj::Associated::new(function) }
                }
                impl<T: ?::core::marker::Sized> #fallback for T {}
            });
            let found = quote_spanned!(path.span()=> #owner::#find(#CORE::marker::PhantomData::<__SjM>, #path).inferred());
            let found = match finish {
                Some(finish) => quote_spanned!(path.span()=> #found.#finish),
                None => self.function_in_trait(found, name),
            };
            if matrices::is_aliased_constructor(owner, name) {
                let has_twin = self.types().has_twin(owner);
                quote!(__sj::with_matrices!([__sj::TwinOf::<#owner, #has_twin, __SjM> #item] [#found]))
            } else {
                found
            }
        };
        Some(self.types().owner(owner, item, plain, TokenStream::new()))
    }

    /// Rewrites `mem::swap` and `mem::replace` in an arm, so that the `changed` variables are merged as in an assignment.
    fn swap_or_replace(
        &mut self,
        path: &Path,
        call: &mut ExprCall,
        changed: &[VariableId],
    ) -> Option<TokenStream> {
        let names: Vec<String> = path.segments.iter().map(|segment| segment.ident.to_string()).collect();
        let is = |name: &str| names.ends_with(&["mem".into(), name.into()]) && call.args.len() == 2;
        let is_replace = is("replace") && self.analysis.is_active(&call.args[0]);
        (is("swap") || is_replace).then_some(())?;
        let scope = self.scope_of(changed)?;
        self.expr(&mut call.args[0]);
        if !is_replace {
            self.expr(&mut call.args[1]);
            let (a, b) = (&call.args[0], &call.args[1]);
            return Some(quote_spanned!(path.span()=> __sj::Place(#a).swap(#scope, #b)));
        }
        self.argument(&mut call.args[1], &self.plain_callee(path), FloatMapping::Active);
        let (target, new) = (&call.args[0], &call.args[1]);
        let (place, value) = (self.fresh("place"), self.fresh("value"));
        Some(quote! {
            match &mut *(#target) { #place => {
                let mut #value = __sj::Slot::of(&*#place).take(#new);
                __sj::Place(#place).swap(#scope, &mut #value);
                #value
            } }
        })
    }
}
