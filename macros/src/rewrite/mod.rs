//! Pass 5: rewrites a normalized body into its twin's, in place and from the top down.
//!
//! ```text
//! let k = 2.0 * p; k * x   =>   let k = 2.0 * p; __sj::op::<__SjM, _, _>(k, x).times()
//! ```
//!
//! Constant expressions keep their types. Every choice that needs a type is left to rustc's method lookup in the
//! runtime.
//!
//! The analysis knows nodes by their addresses. So a rule must query a node before it rewrites or moves the node's
//! children. `expr.rs` dispatches to the rules, which are all methods of `Rewriter`.

mod calls;
mod context;
mod control;
mod expr;
mod formula;
mod lift;
mod lookups;
mod macros;
mod pattern;
mod statement;
mod types;

use std::collections::{HashMap, HashSet};

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{Expr, Ident, Lifetime, Pat, ReturnType};

pub use calls::dispatchers::through_bound;
pub use context::{Context, may_be_marked_trait};
pub use formula::formula;
pub use lookups::{Lookups, definition_name, macro_twin_name};
pub use types::{FloatMapping, TypeMapper, twin_name};

use crate::analyze::Analysis;
use crate::errors::Errors;
use crate::known;
use crate::resolve::VariableId;
use crate::syntax::{Function, as_block, contains};
use calls::matrices;
use control::loops;
use control::unsafety::Unsafety;

pub fn rewrite(
    function: &mut Function,
    analysis: &Analysis,
    mut lints: Vec<TokenStream>,
    context: &Context,
    errors: &mut Errors,
) -> (Vec<Pat>, TokenStream) {
    let (types, output) = (function.parameters.iter().map(|(_, ty)| ty), &function.output);
    let mut rewriter = Rewriter {
        float: matrices::float_of(quote!(#(#types)* #output)),
        is_operator: known::OPERATORS.has(&function.name),
        reads_eigenvectors: matrices::may_read_eigenvectors(&function.body),
        only_solves: matrices::only_solves(function),
        analysis,
        context,
        errors,
        lookups: context.fallbacks.clone().map_or_else(Lookups::default, Lookups::within),
        prelude: TokenStream::new(),
        temporaries: Vec::new(),
        frames: Vec::new(),
        declared_in: HashMap::new(),
        initialized: HashSet::new(),
        initialized_in: HashMap::new(),
        nested: Vec::new(),
        local_macros: Vec::new(),
        names: 0,
        predicate_result: None,
        condition_tails: HashSet::new(),
        returned_vectors: HashSet::new(),
        tail_branches: HashSet::new(),
        moved: HashMap::new(),
        has_gates: false,
        loop_exits: HashMap::new(),
        unsafety: Unsafety::of(&function.body, function.is_unsafe),
    };
    // rustc sees that `i - 1` is not reached behind `i > 0 && ..` in the function, but not in the twin.
    let has_chains = contains(
        &function.body,
        |part| matches!(part, Expr::Binary(binary) if matches!(binary.op, syn::BinOp::And(_) | syn::BinOp::Or(_))),
    );
    lints.extend(has_chains.then(|| quote!(arithmetic_overflow, unconditional_panic)));
    let (predicate_result, recursion) =
        (rewriter.predicate_result(function), loops::instrument_recursion(function));
    rewriter.find_tail_exprs(function);
    let lifts_value = !matches!(function.output, ReturnType::Default);
    let parameters = function.parameters.iter().map(|(pattern, _)| pattern);
    rewriter.function_body(parameters, as_block(&mut function.body), lifts_value);
    let (defaults, body) = (rewriter.lookups.defaults(), &function.body);
    let parameters = function.parameters.iter().map(|(pattern, _)| pattern.clone()).collect();
    // A move gate makes one path unreachable. See `control/moves.rs`.
    lints.extend(rewriter.has_gates.then(|| quote!(unreachable_code)));
    let allow = (!lints.is_empty()).then(|| quote!(#[allow(#(#lints),*)]));
    let macros = &rewriter.lookups.macro_imports;
    let body = if macros.is_empty() { quote!(#allow #body) } else { quote!(#allow { #macros #body }) };
    let guards = quote!(let __sj_statements = __sj::Statements::enter(); #recursion #predicate_result);
    (parameters, quote!({ #defaults #guards #body }))
}

struct Rewriter<'a> {
    analysis: &'a Analysis,
    context: &'a Context,
    errors: &'a mut Errors,
    lookups: Lookups,
    /// `f32` or `f64`, going by the signature.
    float: Ident,
    /// Whether an eigendecomposition in this function needs the derivatives of its vectors.
    reads_eigenvectors: bool,
    /// Whether its factorizations with pivots can become calls.
    only_solves: bool,
    /// Whether the function has the name of an arithmetic operator's method.
    is_operator: bool,
    /// Items and statements to insert before the current statement.
    prelude: TokenStream,
    /// Temporaries that are not yet declared. They hold lifted copies, which must outlive the arm that makes them.
    temporaries: Vec<Ident>,
    /// The bodies, forks, arms and labels around the current expression, outermost first.
    frames: Vec<Frame>,
    /// How many frames were open when each variable was declared.
    declared_in: HashMap<VariableId, usize>,
    /// The variables declared without a value that may have one by now.
    initialized: HashSet<VariableId>,
    /// For each such variable, the outermost fork in which it was initialized.
    initialized_in: HashMap<VariableId, Ident>,
    /// The nested functions in scope, and whether each needs a twin.
    nested: Vec<(Ident, bool)>,
    /// The local macros whose rules have been rewritten.
    local_macros: Vec<Ident>,
    /// The counter for fresh names.
    names: usize,
    /// The function's tail expression, if it is a `bool` that a caller may use as a `Condition`.
    predicate_result: Option<*const Expr>,
    /// The tail expressions of a branch or block that is used as a condition. Each becomes a `Condition`.
    condition_tails: HashSet<*const Expr>,
    /// The tail expressions of arms that return a vector variable. See `control/returned_vectors.rs`.
    returned_vectors: HashSet<*const Expr>,
    /// The branches whose value is the function's result.
    tail_branches: HashSet<*const Expr>,
    /// The places that an arm may move, each with the gate that can supply a clone instead.
    moved: HashMap<*const Expr, Ident>,
    /// The conditional jumps out of a loop, each with the variable that holds the result of `enter_loop`.
    loop_exits: HashMap<*const Expr, Ident>,
    has_gates: bool,
    unsafety: Unsafety,
}

enum Frame {
    /// A function's or closure's body, or a local macro's rule.
    Body(Body),
    /// Code that may run speculatively. `scope` names its runtime `Scope`, once one is needed.
    Arm { scope: Option<Ident> },
    /// A branch whose arms are all run. A jump to `next` ends the round.
    Fork { fork: Ident, next: Lifetime },
    /// A loop or a labeled block.
    Label { label: Lifetime, is_loop: bool, lifts_value: bool },
}

struct Body {
    scope: Option<Ident>,
    /// Whether its result is lifted.
    lifts_value: bool,
    /// The variable that collects the values of speculative `return`s, once there are any.
    returns: Option<Ident>,
    label: Lifetime,
}

impl Rewriter<'_> {
    fn fresh(&mut self, what: &str) -> Ident {
        self.names += 1;
        format_ident!("__sj_{what}{}", self.names, span = Span::mixed_site())
    }

    fn fresh_label(&mut self, what: &str) -> Lifetime {
        Lifetime { apostrophe: Span::mixed_site(), ident: self.fresh(what) }
    }

    fn temporary(&mut self) -> Ident {
        let temporary = self.fresh("holder");
        self.temporaries.push(temporary.clone());
        temporary
    }

    /// Declares the pending temporaries from the index `first` on.
    fn declare_temporaries(&mut self, first: usize) -> TokenStream {
        let temporaries = self.temporaries.split_off(first);
        quote!(#(let mut #temporaries = ::core::option::Option::None;)*)
    }

    fn types(&mut self) -> TypeMapper<'_> {
        TypeMapper::new(self.context, &mut self.lookups)
    }

    /// Runs `rewrite` in a new frame, and returns that frame with any changes.
    fn within(&mut self, frame: Frame, rewrite: impl FnOnce(&mut Self)) -> Frame {
        self.frames.push(frame);
        rewrite(self);
        self.frames.pop().expect("frames are pushed and popped in pairs")
    }

    /// Like [`Self::prelude_of`], with the temporaries too. For code that `cfg` or a macro may drop, which would leave
    /// declarations outside it without a type.
    fn declarations_of(&mut self, rewrite: impl FnOnce(&mut Self)) -> TokenStream {
        let first = self.temporaries.len();
        let (prelude, temporaries) = (self.prelude_of(rewrite), self.declare_temporaries(first));
        quote!(#prelude #temporaries)
    }

    /// Runs `rewrite` on `expr`, and wraps the result in a block with the declarations that it needs.
    fn self_contained(&mut self, expr: &mut Expr, rewrite: impl FnOnce(&mut Self, &mut Expr)) {
        let before = self.declarations_of(|this| rewrite(this, expr));
        if !before.is_empty() {
            replace(expr, quote!({ #before #expr }));
        }
    }

    /// Runs `rewrite`, and returns the imports and statements that must precede its code.
    fn prelude_of(&mut self, rewrite: impl FnOnce(&mut Self)) -> TokenStream {
        let outer = (std::mem::take(&mut self.prelude), self.lookups.take_imports());
        rewrite(self);
        let (imports, prelude) = (self.lookups.take_imports(), std::mem::replace(&mut self.prelude, outer.0));
        self.lookups.restore_imports(outer.1);
        quote!(#imports #prelude)
    }
}

/// Replaces `expr` by generated tokens in parentheses. An error about the whole points at the first token.
fn replace(expr: &mut Expr, tokens: TokenStream) {
    let start = tokens.clone().into_iter().next().map_or_else(Span::call_site, |first| first.span());
    *expr = Expr::Verbatim(quote_spanned!(Span::call_site().located_at(start)=> (#tokens)));
}

/// Inserts generated statements at the start of a block.
fn prepend(block: &mut syn::Block, tokens: TokenStream) {
    if !tokens.is_empty() {
        block.stmts.insert(0, syn::Stmt::Expr(Expr::Verbatim(tokens), None));
    }
}
