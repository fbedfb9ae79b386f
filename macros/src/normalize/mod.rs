//! Pass 1: rewrites a body into fewer forms with the same meaning, so that later passes have fewer cases.
//!
//! ```text
//! for i in r { if c { continue; } s += (a); }   =>   'l: for i in r { if c {} else { s += a; } }
//! ```
//!
//! In the result:
//!
//! - There are no parentheses. syn prints them again where precedence needs them.
//! - Every loop, `break` and `continue` has a label.
//! - Every arm and closure body is a block, and of all expression statements only blocks have a `#[cfg]`.
//! - Where possible, macro calls have parsed arguments and early exits are arms.

mod associated;
mod cfg;
mod declarations;
mod exits;
mod imports;
mod macros;
mod own_methods;
mod parallel;
mod patterns;
mod receiver;

use proc_macro2::Span;
use quote::format_ident;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Arm, Block, Expr, FnArg, Ident, Label, Lifetime, Pat, Path, Signature, Stmt, Type, parse_quote_spanned,
};

pub use associated::SubstituteAssociatedTypes;
pub use exits::jumps_out;
pub use macros::{parse_macro_call, parse_macro_statement};
pub use receiver::SubstituteSelf;

use crate::known;
use crate::lints::SilenceUnusedMut;
use crate::syntax::{
    Function, ParenthesizeInMacros, RULES, as_block, as_ident, block_expr, has_standard_arity, idents,
    last_name, receiver_type, take,
};
use exits::Exit;

pub fn normalize(signature: &Signature, body: &Block, self_type: Option<&Path>) -> Function {
    let mut normalizer = Normalizer { self_type, loops: Vec::new(), numbers: Vec::new(), names: 0 };
    let mut signature = signature.clone();
    normalizer.visit_signature_mut(&mut signature);
    let mut stmts: Vec<Stmt> =
        signature.inputs.iter_mut().filter_map(|input| normalizer.unpack(input)).collect();
    stmts.extend(body.stmts.iter().cloned());
    let mut body = block_expr(stmts);
    ParenthesizeInMacros.visit_expr_mut(&mut body);
    parallel::serialize(&mut body);
    normalizer.visit_expr_mut(&mut body);
    exits::eliminate(as_block(&mut body), Exit::Return);
    own_methods::mark(&signature, &mut body);
    SilenceUnusedMut.visit_expr_mut(&mut body);
    let parameter = |input| match input {
        FnArg::Typed(typed) => (*typed.pat, *typed.ty),
        FnArg::Receiver(receiver) => {
            let (mutability, name) = (receiver.mutability, Ident::from(receiver.self_token));
            let pattern =
                syn::PatIdent { attrs: Vec::new(), by_ref: None, mutability, ident: name, subpat: None };
            (Pat::Ident(pattern), receiver_type(&receiver))
        }
    };
    Function {
        name: signature.ident,
        parameters: signature.inputs.into_iter().map(parameter).collect(),
        output: signature.output,
        is_unsafe: matches!(signature.safety, syn::Safety::Unsafe(_)),
        body: body.into(),
    }
}

struct Normalizer<'a> {
    self_type: Option<&'a Path>,
    loops: Vec<Lifetime>,
    /// The variables that probably hold no function, so that passing one to `map` does not wrap it in a closure.
    numbers: Vec<Ident>,
    names: usize,
}

impl Normalizer<'_> {
    fn fresh(&mut self, what: &str) -> Ident {
        self.names += 1;
        format_ident!("__sj_{what}{}", self.names, span = Span::mixed_site())
    }

    fn in_loop(&mut self, label: &mut Option<Label>, body: &mut Block) {
        let name = Lifetime { apostrophe: Span::mixed_site(), ident: self.fresh("loop") };
        let name = label.get_or_insert(Label { name, colon_token: Default::default() }).name.clone();
        self.loops.push(name.clone());
        self.visit_block_mut(body);
        self.loops.pop();
        exits::eliminate(body, Exit::Continue(&name));
    }

    /// `map(f64::exp)` becomes `map(|a| f64::exp(a))`, so that the call can find a twin.
    fn expand_function_values(&mut self, call: &mut syn::ExprMethodCall) {
        let arity = match &call.method {
            method if known::ITEM_CLOSURES.has(method) => 1,
            method if known::PAIR_CLOSURES.has(method) => 2,
            _ => return,
        };
        if has_standard_arity(call)
            && let Some(function @ Expr::Path(_)) = call.args.last_mut()
            && !as_ident(function).is_some_and(|name| self.numbers.contains(name))
        {
            let arguments: Vec<_> = (0..arity).map(|_| self.fresh("argument")).collect();
            let span = function.span();
            let body = syn::ExprCall {
                func: take(function).into(),
                ..parse_quote_spanned!(span=> f(#(#arguments),*))
            };
            let body = Expr::Call(body).into();
            *function =
                Expr::Closure(syn::ExprClosure { body, ..parse_quote_spanned!(span=> |#(#arguments),*| ()) });
        }
    }
}

fn is_macro(expr: &Expr) -> bool {
    match expr {
        Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => is_macro(expr),
        _ => matches!(expr, Expr::Macro(mac) if last_name(&mac.mac.path) != RULES),
    }
}

impl VisitMut for Normalizer<'_> {
    fn visit_block_mut(&mut self, block: &mut Block) {
        visit_mut::visit_block_mut(self, block);
        imports::expand(block, self.self_type);
        declarations::initialize(block);
        let split = |stmt| patterns::split_tests(&stmt).unwrap_or_else(|| vec![stmt]);
        block.stmts = std::mem::take(&mut block.stmts).into_iter().flat_map(split).collect();
    }

    fn visit_stmt_mut(&mut self, stmt: &mut Stmt) {
        parse_macro_statement(stmt);
        visit_mut::visit_stmt_mut(self, stmt);
        cfg::isolate(stmt);
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_pat_ident_mut(&mut self, binding: &mut syn::PatIdent) {
        self.numbers.push(binding.ident.clone());
        visit_mut::visit_pat_ident_mut(self, binding);
    }

    fn visit_pat_type_mut(&mut self, typed: &mut syn::PatType) {
        let before = self.numbers.len();
        visit_mut::visit_pat_type_mut(self, typed);
        if !idents(&typed.ty)
            .next()
            .is_some_and(|word| known::FLOATS.has(&word) || known::DISCRETE_TYPES.has(&word))
        {
            self.numbers.truncate(before);
        }
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        visit_mut::visit_local_mut(self, local);
        let is_function =
            |value: &Expr| matches!(value, Expr::Closure(_) | Expr::Path(_) | Expr::If(_) | Expr::Match(_));
        if let (Pat::Ident(name), Some(init)) = (&local.pat, &local.init)
            && is_function(&init.expr)
        {
            self.numbers.retain(|number| *number != name.ident);
        }
    }

    fn visit_type_mut(&mut self, ty: &mut Type) {
        self.self_type.inspect(|path| SubstituteSelf(path).visit_type_mut(ty));
    }

    fn visit_path_mut(&mut self, path: &mut Path) {
        self.self_type.inspect(|substituted| SubstituteSelf(substituted).visit_path_mut(path));
    }

    fn visit_arm_mut(&mut self, arm: &mut Arm) {
        self.guard_float_pattern(arm);
        as_block(&mut arm.body);
        visit_mut::visit_arm_mut(self, arm);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        while let Expr::Paren(syn::ExprParen { expr: inner, .. })
        | Expr::Group(syn::ExprGroup { expr: inner, .. }) = expr
            && !matches!(**inner, Expr::Verbatim(_))
        {
            *expr = take(inner);
        }
        // A call with a macro as its callee represents a parsed macro call, so the user's own `m!()(a)` becomes `{ m!()
        // }(a)`.
        if let Expr::Call(call) = expr
            && is_macro(&call.func)
        {
            as_block(&mut call.func);
        }
        if parse_macro_call(expr) {
            parallel::serialize(expr);
        }
        match expr {
            Expr::ForLoop(each) => {
                self.visit_pat_mut(&mut each.pat);
                self.visit_expr_mut(&mut each.expr);
                return self.in_loop(&mut each.label, &mut each.body);
            }
            Expr::While(repeat) => {
                self.visit_expr_mut(&mut repeat.cond);
                return self.in_loop(&mut repeat.label, &mut repeat.body);
            }
            Expr::Const(_) => return,
            Expr::Loop(repeat) => return self.in_loop(&mut repeat.label, &mut repeat.body),
            Expr::Closure(closure) => {
                as_block(&mut closure.body);
                let outer = std::mem::take(&mut self.loops);
                visit_mut::visit_expr_closure_mut(self, closure);
                self.loops = outer;
                return exits::eliminate(as_block(&mut closure.body), Exit::Return);
            }
            Expr::Block(syn::ExprBlock { label: Some(label), block, .. }) => {
                self.visit_block_mut(block);
                return exits::eliminate(block, Exit::Break(&label.name));
            }
            Expr::Break(syn::ExprBreak { label, .. }) | Expr::Continue(syn::ExprContinue { label, .. }) => {
                *label = label.take().or_else(|| self.loops.last().cloned());
            }
            Expr::If(syn::ExprIf { else_branch: Some((_, other)), .. }) => _ = as_block(other),
            Expr::MethodCall(call) => self.expand_function_values(call),
            Expr::Array(array) => array.elems.iter_mut().for_each(|item| cfg::isolate_in(item, None)),
            Expr::Assign(assign)
                if matches!(*assign.left, Expr::Tuple(_) | Expr::Array(_) | Expr::Infer(_)) =>
            {
                *expr = self.destructure(assign);
            }
            Expr::Struct(literal) => {
                literal.fields.iter_mut().for_each(|field| field.colon_token = Some(Default::default()))
            }
            _ => {}
        }
        visit_mut::visit_expr_mut(self, expr);
    }
}
