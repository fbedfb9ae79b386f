//! Turns a normalized body into its twin, in place and from the top down.
//!
//! An expression that is surely constant keeps its types. A node is looked up in the analysis
//! before its children are rewritten, and is never moved before that.

mod calls;
mod context;
mod control;
mod expr;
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
pub use lookups::{Lookups, definition_name, macro_twin_name};
pub use types::{Floats, Types, twin_name};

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
        analysis,
        context,
        errors,
        lookups: context.fallbacks.clone().map_or_else(Lookups::default, Lookups::within),
        prelude: TokenStream::new(),
        holders: Vec::new(),
        frames: Vec::new(),
        declared_in: HashMap::new(),
        initialized: HashSet::new(),
        initialized_in: HashMap::new(),
        nested: Vec::new(),
        local_macros: Vec::new(),
        names: 0,
        answer: None,
        tests: HashSet::new(),
        shared_results: HashSet::new(),
        last_branches: HashSet::new(),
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
    let (answer, recursion) = (rewriter.answer(function), loops::watch_recursion(function));
    rewriter.find_shared_results(function);
    let yields = !matches!(function.output, ReturnType::Default);
    let parameters = function.parameters.iter().map(|(pattern, _)| pattern);
    rewriter.function_body(parameters, as_block(&mut function.body), yields);
    let (defaults, body) = (rewriter.lookups.defaults(), &function.body);
    let parameters = function.parameters.iter().map(|(pattern, _)| pattern.clone()).collect();
    // The way that a gate rules out is unreachable.
    lints.extend(rewriter.has_gates.then(|| quote!(unreachable_code)));
    let allow = (!lints.is_empty()).then(|| quote!(#[allow(#(#lints),*)]));
    let macros = &rewriter.lookups.macro_imports;
    let body = if macros.is_empty() { quote!(#allow #body) } else { quote!(#allow { #macros #body }) };
    let guards = quote!(let __sj_statements = __sj::Statements::enter(); #recursion #answer);
    (parameters, quote!({ #defaults #guards #body }))
}

struct Rewriter<'a> {
    analysis: &'a Analysis,
    context: &'a Context,
    errors: &'a mut Errors,
    lookups: Lookups,
    /// `f32` or `f64`, going by the signature.
    float: Ident,
    reads_eigenvectors: bool,
    /// Whether the function has the name of an arithmetic operator's method.
    is_operator: bool,
    /// Items and statements to put before the statement at hand.
    prelude: TokenStream,
    /// Variables for copies that must outlive the arm they are made in, still to be declared.
    holders: Vec<Ident>,
    /// What the expression at hand lies in, outermost first.
    frames: Vec<Frame>,
    /// How many frames were open when each variable was declared.
    declared_in: HashMap<VariableId, usize>,
    /// The variables declared without a value that may have one by now.
    initialized: HashSet<VariableId>,
    /// The outermost fork in which each of them got it.
    initialized_in: HashMap<VariableId, Ident>,
    /// The nested functions in scope, and whether a twin has been asked of each.
    nested: Vec<(Ident, bool)>,
    /// The local macros whose rules have been rewritten.
    local_macros: Vec<Ident>,
    names: usize,
    /// The boolean that the function ends in, if a caller can take it for a condition.
    answer: Option<*const Expr>,
    /// The booleans that the arms of a test end in. Each becomes a `Condition`.
    tests: HashSet<*const Expr>,
    /// The variables that arms return as the function's result.
    shared_results: HashSet<*const Expr>,
    /// The branches whose value is the function's result.
    last_branches: HashSet<*const Expr>,
    /// The places that an arm may move, each with the gate that can hand out a clone in its stead.
    moved: HashMap<*const Expr, Ident>,
    /// The jumps that end a loop behind a test, each with the variable that holds the entry of that loop.
    loop_exits: HashMap<*const Expr, Ident>,
    has_gates: bool,
    unsafety: Unsafety,
}

enum Frame {
    /// A function's or closure's body, or a local macro's rule.
    Body(Body),
    /// Code that may run although the values do not lead to it. `scope` names it once it is needed.
    Arm { scope: Option<Ident> },
    /// A branch whose arms are all run. A jump to `next` ends the round.
    Fork { fork: Ident, next: Lifetime },
    /// A loop or a block with a label. `yields` tells whether its value is lifted.
    Label { label: Lifetime, is_loop: bool, yields: bool },
}

struct Body {
    scope: Option<Ident>,
    /// Whether its result is lifted.
    yields: bool,
    /// Collects what arms that are not taken return, once there are any.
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

    fn holder(&mut self) -> Ident {
        let holder = self.fresh("holder");
        self.holders.push(holder.clone());
        holder
    }

    /// Declares the holders from `first` on.
    fn declare_holders(&mut self, first: usize) -> TokenStream {
        let holders = self.holders.split_off(first);
        quote!(#(let mut #holders = ::core::option::Option::None;)*)
    }

    fn types(&mut self) -> Types<'_> {
        Types::new(self.context, &mut self.lookups)
    }

    /// Runs `rewrite` in a new frame, and returns that frame as it has become.
    fn within(&mut self, frame: Frame, rewrite: impl FnOnce(&mut Self)) -> Frame {
        self.frames.push(frame);
        rewrite(self);
        self.frames.pop().expect("frames are pushed and popped in pairs")
    }

    /// Like [`Self::prelude_of`] with the holders too, for code that may be dropped. What it declares has no type unless it is used.
    fn declarations_of(&mut self, rewrite: impl FnOnce(&mut Self)) -> TokenStream {
        let first = self.holders.len();
        let (prelude, holders) = (self.prelude_of(rewrite), self.declare_holders(first));
        quote!(#prelude #holders)
    }

    /// Runs `rewrite` on `expr`, and puts those declarations into it.
    fn self_contained(&mut self, expr: &mut Expr, rewrite: impl FnOnce(&mut Self, &mut Expr)) {
        let before = self.declarations_of(|this| rewrite(this, expr));
        if !before.is_empty() {
            replace(expr, quote!({ #before #expr }));
        }
    }

    /// Runs `rewrite`, and returns what it has asked to be put before its code.
    fn prelude_of(&mut self, rewrite: impl FnOnce(&mut Self)) -> TokenStream {
        let outer = (std::mem::take(&mut self.prelude), self.lookups.take_imports());
        rewrite(self);
        let (imports, prelude) = (self.lookups.take_imports(), std::mem::replace(&mut self.prelude, outer.0));
        self.lookups.restore_imports(outer.1);
        quote!(#imports #prelude)
    }
}

/// Puts finished code in the place of an expression. An error about all of it points at its start.
fn replace(expr: &mut Expr, tokens: TokenStream) {
    let start = tokens.clone().into_iter().next().map_or_else(Span::call_site, |first| first.span());
    *expr = Expr::Verbatim(quote_spanned!(Span::call_site().located_at(start)=> (#tokens)));
}

/// Puts finished statements at the start of a block.
fn prepend(block: &mut syn::Block, tokens: TokenStream) {
    if !tokens.is_empty() {
        block.stmts.insert(0, syn::Stmt::Expr(Expr::Verbatim(tokens), None));
    }
}
