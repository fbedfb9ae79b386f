//! Special cases for calls on nalgebra's and ndarray's types, which the macro recognizes by name.
//!
//! Most of their methods are generic, and work on active entries as they are. This file handles those that have a
//! custom derivative rule, those that write to a matrix inside a fork, and constructors whose entry type must be set.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Expr, ExprMethodCall, Ident, Lit, Path};

use super::method::lifted_copy;
use crate::known;
use crate::rewrite::pattern::split_owner;
use crate::rewrite::{Rewriter, replace};
use crate::syntax::{Function, as_ident, for_each_expr, has_arguments, has_word, idents, last_name};

/// Whether `owner` is named as one of nalgebra's or ndarray's types, whose entries are left to inference.
pub fn is_generic_by_name(owner: &Path) -> bool {
    let name = last_name(owner);
    let stem = name.split(char::is_numeric).next().unwrap_or_default();
    known::MATRIX_TYPES.has(&name) || (stem != name && known::NUMBERED_MATRIX_TYPES.has(stem))
}

/// The method of the runtime's `Associated` that may replace the constructor `name` by one with a custom rule.
pub fn custom_constructor(owner: &Path, name: &Ident) -> Option<TokenStream> {
    let is_common = ["Matrix2", "Matrix3", "Matrix4", "IsometryMatrix3"].contains(&last_name(owner).as_str());
    Some(match name.to_string().as_str() {
        "new" if last_name(owner).contains("Matrix") && is_generic_by_name(owner) && !is_common => {
            return None;
        }
        "new" => quote!(constructor::<__SjM>()),
        "from_scaled_axis" | "rotation" => quote!(exponential::<__SjM>()),
        "from_axis_angle" => quote!(about_axis::<__SjM>()),
        "rotation_between" if ["Rotation3", "UnitQuaternion"].contains(&last_name(owner).as_str()) => {
            quote!(between::<__SjM>())
        }
        "from" if !is_generic_by_name(owner) && !has_arguments(owner) => quote!(conversion::<__SjM, _>()),
        _ => return None,
    })
}

/// Whether `owner::name` is a matrix's constructor under an alias, which fixes the type of the entries.
pub fn is_aliased_constructor(owner: &Path, name: &Ident) -> bool {
    let alias = last_name(owner);
    let is_likely = alias.contains(char::is_numeric) || ["Vector", "Matrix"].contains(&alias.as_str());
    let is_constructor =
        known::MATRIX_CONSTRUCTORS.has(name) || (is_likely && known::COMMON_CONSTRUCTORS.has(name));
    is_constructor && !is_generic_by_name(owner) && !has_arguments(owner)
}

/// Whether this is nalgebra's `v.push(1.0)`, which yields a longer vector, if its value is used.
pub fn is_homogeneous(call: &ExprMethodCall) -> bool {
    call.method == "push"
        && matches!(call.args.first(), Some(Expr::Lit(last)) if matches!(last.lit, Lit::Float(_)))
}

/// Whether `name` only borrows a part of a matrix for writing.
fn lends_part(name: &Ident) -> bool {
    name.to_string().strip_suffix("_mut").is_some_and(|part| known::MATRIX_PARTS.has(part))
}

/// Whether calling `name` on a matrix changes nothing.
pub fn only_reads(name: &Ident) -> bool {
    known::MATRIX_READERS.has(name) || lends_part(name)
}

/// Whether the runtime may have a custom rule for `call`.
pub fn has_custom_rule(call: &ExprMethodCall) -> bool {
    known::CUSTOM_RULES.has(&call.method) || known::MATRIX_WRITERS.has(&call.method)
}

/// Lifts the constant matrix in a rewritten `matrix.lu().unwrap()`, as its factors cannot be lifted.
pub fn lift_factored(factors: &mut Expr) {
    match factors {
        Expr::MethodCall(call) if known::FACTORIZATIONS.has(&call.method) => {
            let lifted = lifted_copy(&call.receiver);
            replace(&mut call.receiver, lifted);
        }
        Expr::MethodCall(call) if known::UNWRAPS.has(&call.method) => lift_factored(&mut call.receiver),
        Expr::Try(attempt) => lift_factored(&mut attempt.expr),
        _ => {}
    }
}

/// Whether a function may read the eigenvectors of what it decomposes, or hand them on.
pub fn may_read_eigenvectors(body: &Expr) -> bool {
    let has = |name: &str| has_word(body, name);
    has("eigenvectors") || has("recompose") || !has("eigenvalues")
}

/// Whether a function names one of nalgebra's types, and uses the factors of its matrices only through methods that the
/// runtime can make calls of.
pub fn only_solves(function: &Function) -> bool {
    let is_factored =
        |expr: &Expr| matches!(expr, Expr::MethodCall(call) if known::PIVOTED.has(&call.method));
    let mut variables = FactorVariables(&is_factored, Vec::new());
    variables.visit_expr(&function.body);
    // Each factorization and each mention of such a variable must be matched by a `let` or a use.
    let mentions = idents(&function.body).filter(|word| variables.1.contains(word)).count();
    let mut unmatched = mentions as isize - 2 * variables.1.len() as isize;
    for_each_expr(&function.body, |part| {
        let holds_factors =
            |expr| is_factored(expr) || as_ident(expr).is_some_and(|name| variables.1.contains(name));
        let is_use = matches!(part, Expr::MethodCall(call) if known::USES_FACTORS.has(&call.method) && holds_factors(&call.receiver));
        // In `let lu = a.lu()`, the method's name is a mention too.
        let is_mention =
            matches!(part, Expr::MethodCall(call) if is_factored(part) && variables.1.contains(&call.method));
        unmatched += isize::from(is_factored(part)) - isize::from(is_use) - isize::from(is_mention);
    });
    let (types, body) = (function.parameters.iter().map(|(_, ty)| ty), &function.body);
    unmatched == 0 && idents(quote!(#(#types)* #body)).any(|word| is_generic_by_name(&word.into()))
}

/// Finds the variables that are declared as factors, with no type.
struct FactorVariables<'a>(&'a dyn Fn(&Expr) -> bool, Vec<Ident>);

impl Visit<'_> for FactorVariables<'_> {
    fn visit_local(&mut self, local: &syn::Local) {
        if let (syn::Pat::Ident(name), Some(init)) = (&local.pat, &local.init) {
            self.1.extend(self.0(&init.expr).then(|| name.ident.clone()));
        }
        syn::visit::visit_local(self, local);
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}

impl Rewriter<'_> {
    /// The calls on the runtime's `Peel` that select the custom derivative rule for `call`, if it has one.
    pub fn custom_rule(&self, call: &ExprMethodCall) -> Option<TokenStream> {
        let (span, with_vectors) = (call.method.span(), self.reads_eigenvectors);
        let rule = match (call.method.to_string().as_str(), call.args.len()) {
            ("scaled_axis", 0) | ("slerp", 2) => quote_spanned!(span=> smooth()),
            ("lerp", 2) if self.analysis.is_active(&call.args[1]) => quote_spanned!(span=> smooth()),
            ("symmetric_eigen" | "polar", 0) | ("svd", 2) => quote_spanned!(span=> spectral(#with_vectors)),
            ("symmetric_eigenvalues" | "singular_values", 0) => quote_spanned!(span=> spectral(false)),
            ("try_inverse" | "determinant", 0) if self.only_solves => {
                quote_spanned!(span=> pivoted::<__SjM>())
            }
            (name, 0) if self.only_solves && known::PIVOTED.has(name) => {
                quote_spanned!(span=> pivoted::<__SjM>())
            }
            _ => return None,
        };
        let mut operands = std::iter::once(&*call.receiver).chain(&call.args);
        operands.any(|operand| self.analysis.is_active(operand)).then(|| quote!(.#rule.once()))
    }

    /// Whether `call` may rewrite a matrix, through a receiver that can be evaluated more than once.
    pub fn rewrites_entries(&self, call: &ExprMethodCall) -> bool {
        let mut receiver = &*call.receiver;
        while let Expr::MethodCall(part) = receiver
            && lends_part(&part.method)
            && !part.args.iter().any(|index| self.has_effect(index))
        {
            receiver = &part.receiver;
        }
        known::MATRIX_WRITERS.has(&call.method) && self.is_repeatable_place(receiver)
    }

    /// Guards the statement `call`. If `receiver` is a matrix, its old and new entries are merged. Otherwise the call
    /// runs only if `allowed`.
    pub fn merged_change(
        &mut self,
        call: &mut Expr,
        receiver: &Expr,
        scope: &TokenStream,
        allowed: &TokenStream,
    ) {
        let saved = self.fresh("saved");
        replace(
            call,
            quote!({
                let #saved = __sj::Change(&#receiver).saved(#scope);
                if #saved.can_merge() || #allowed {
                    #call;
                    #saved.merge((#receiver).__sj_receiver());
                }
            }),
        );
    }

    /// Rewrites the initializer of a constant variable. A matrix such as `Vector3::zeros()` gets the function's float
    /// type.
    pub fn constant_initializer(&mut self, expr: &mut Expr) {
        let is_blank = matches!(&*expr, Expr::Call(call) if matches!(&*call.func, Expr::Path(f)
            if known::BLANK_MATRICES.has(last_name(&f.path))
                && split_owner(&f.path).is_some_and(|(owner, _)| is_generic_by_name(&owner))));
        self.expr(expr);
        if is_blank {
            let float = &self.float;
            replace(expr, quote_spanned!(expr.span()=> __sj::blank::<#float, _>(#expr).settled()));
        }
    }
}

/// The float type of a function with these types in its signature.
pub fn float_of(types: TokenStream) -> Ident {
    let named: Vec<_> = idents(types).filter(|word| known::FLOATS.has(word)).collect();
    let is_single = !named.is_empty() && named.iter().all(|word| word == "f32");
    format_ident!("{}", if is_single { "f32" } else { "f64" })
}
