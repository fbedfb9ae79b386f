//! Rewrites a stated slope, or the body of its function, as a *formula*: a closure that repeats it on active numbers.
//!
//! ```text
//! k * x.sin()   =>   |f| Some(f.leaf(&k).own().raise()? * f.leaf(&x).own().raise()?.sin())
//! ```
//!
//! Such code need not have a twin, so a formula must build whenever the plain code does. Unlike the rewriter, this knows
//! only a few forms, and takes nothing to be a float. A formula gives `None` where a part turns out to be none.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{BinOp, Block, Expr, ExprCall, ExprIf, ExprMethodCall, Ident, Lit, Pat, Path, Stmt, UnOp};

use super::calls::libm::or_twin;
use super::calls::views::{declare_views, view_of};
use super::control::purity::is_speculatable;
use super::pattern::split_owner;
use super::{Context, Lookups};
use crate::known;
use crate::syntax::{CORE, as_ident, contains, has_arguments, has_word, is_capitalized, last_name};

/// The formula of `expr`, in which these `arguments` are active, of `all` that the function has.
pub fn formula(expr: &Expr, arguments: &[&Ident], all: &[&Ident], context: &Context) -> TokenStream {
    let mut writer = FormulaWriter {
        lookups: context.fallbacks.clone().map_or_else(Lookups::default, Lookups::within),
        active: arguments.iter().copied().cloned().collect(),
        variables: all.iter().copied().cloned().collect(),
    };
    writer.visit_expr(expr);
    let Some(number) = is_repeatable(expr).then(|| writer.number(expr)).flatten() else {
        return quote!(|_| #CORE::option::Option::None);
    };
    let (defaults, imports) = (writer.lookups.defaults(), writer.lookups.take_imports());
    quote!(|__sj_formula| {
        let [#(#arguments),*] = __sj_formula.arguments();
        // A formula need not read every argument.
        #(let _ = &#arguments;)*
        #defaults
        { #imports #CORE::option::Option::Some(#number) }
    })
}

/// Whether `expr` can run in a closure, before it runs as it is, and shows all the variables that it reads.
fn is_repeatable(expr: &Expr) -> bool {
    let has_macro = |block: &Block| block.stmts.iter().any(|stmt| matches!(stmt, Stmt::Macro(_)));
    !["mut", "return", "unsafe", "cfg"].iter().any(|word| has_word(expr, word))
        && !contains(expr, |part| match part {
            Expr::Block(block) => has_macro(&block.block),
            Expr::If(branch) => has_macro(&branch.then_branch),
            _ => matches!(part, Expr::Macro(_) | Expr::Try(_) | Expr::Verbatim(_)),
        })
}

struct FormulaWriter {
    lookups: Lookups,
    /// The variables that may be active so far, and all variables.
    active: Vec<Ident>,
    variables: Vec<Ident>,
}

impl Visit<'_> for FormulaWriter {
    fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
        self.variables.push(binding.ident.clone());
    }
}

/// `value` as an active number, if it is a float or refers to one.
fn leaf(value: impl ToTokens) -> TokenStream {
    quote!(__sj_formula.leaf(&(#value)).own().raise()?)
}

fn is_integer(expr: &Expr) -> bool {
    match expr {
        Expr::Lit(literal) => matches!(&literal.lit, Lit::Int(number) if !known::FLOATS.has(number.suffix())),
        Expr::Unary(syn::ExprUnary { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
            is_integer(expr)
        }
        _ => false,
    }
}

/// Whether the type of `expr` may follow only from its uses, of which a formula leaves some out.
fn may_lack_a_type(expr: &Expr) -> bool {
    has_word(expr, "None")
        || contains(expr, |part| match part {
            Expr::MethodCall(call) => known::INFERRED.has(&call.method) && call.turbofish.is_none(),
            Expr::Call(call) => matches!(&*call.func, Expr::Path(callee)
                if split_owner(&callee.path).is_some_and(|(owner, _)| !known::FLOATS.has(last_name(&owner)))),
            _ => matches!(part, Expr::Closure(_) | Expr::Array(_)),
        })
}

impl FormulaWriter {
    fn is_active(&self, expr: &Expr) -> bool {
        contains(expr, |part| as_ident(part).is_some_and(|name| self.active.contains(name)))
    }

    /// An expression for `expr` as an active number.
    fn number(&mut self, expr: &Expr) -> Option<TokenStream> {
        if !self.is_active(expr) || as_ident(expr).is_some() {
            return (!is_integer(expr)).then(|| leaf(expr));
        }
        match expr {
            Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
                self.number(expr)
            }
            Expr::Unary(syn::ExprUnary { op: UnOp::Neg(_), expr, .. }) => {
                self.number(expr).map(|number| quote!((-#number)))
            }
            Expr::Binary(syn::ExprBinary {
                left,
                op: op @ (BinOp::Add(_) | BinOp::Sub(_) | BinOp::Mul(_) | BinOp::Div(_) | BinOp::Rem(_)),
                right,
                ..
            }) => {
                let (left, right) = (self.number(left)?, self.number(right)?);
                Some(quote!((#left #op #right)))
            }
            Expr::Block(block) if block.label.is_none() => self.block(&block.block),
            Expr::If(branch) => self.branch(branch),
            Expr::Match(syn::ExprMatch { expr: scrutinee, arms, .. }) => {
                let is_guarded = arms.iter().any(|arm| matches!(arm.pat, Pat::Guard(_)));
                (!is_guarded && !self.is_active(scrutinee)).then_some(())?;
                let numbers: Vec<_> = arms.iter().map(|arm| self.number(&arm.body)).collect::<Option<_>>()?;
                let patterns = arms.iter().map(|arm| &arm.pat);
                Some(quote!((match #scrutinee { #(#patterns => #numbers),* })))
            }
            Expr::MethodCall(call) if known::FLOAT_FORMULAS.has(&call.method) => {
                self.float_method(&call.method, [&*call.receiver].into_iter().chain(&call.args).collect())
            }
            Expr::MethodCall(call) => self.method(call),
            Expr::Call(call) => self.function(call),
            _ => None,
        }
    }

    fn block(&mut self, block: &Block) -> Option<TokenStream> {
        let (Stmt::Expr(tail, None), before) = block.stmts.split_last()? else { return None };
        let statements: Vec<_> = before.iter().map(|stmt| self.statement(stmt)).collect::<Option<_>>()?;
        self.number(tail).map(|tail| quote!(({ #(#statements)* #tail })))
    }

    fn statement(&mut self, stmt: &Stmt) -> Option<TokenStream> {
        let Stmt::Local(syn::Local { pat, init: Some(syn::LocalInit { expr, diverge: None, .. }), .. }) =
            stmt
        else {
            return matches!(stmt, Stmt::Item(syn::Item::Const(_))).then(|| stmt.to_token_stream());
        };
        let (untyped, is_typed) = if let Pat::Type(typed) = pat { (&*typed.pat, true) } else { (pat, false) };
        match untyped {
            _ if !self.is_active(expr) => {
                (is_typed || !may_lack_a_type(expr)).then(|| stmt.to_token_stream())
            }
            Pat::Ident(syn::PatIdent { ident, by_ref: None, subpat: None, .. }) => {
                let number = self.number(expr)?;
                self.active.push(ident.clone());
                Some(quote!(let #ident = #number;))
            }
            _ => None,
        }
    }

    fn branch(&mut self, branch: &ExprIf) -> Option<TokenStream> {
        let (condition, (_, otherwise)) = (&branch.cond, branch.else_branch.as_ref()?);
        let test = if self.is_active(condition) { Some(self.test(condition)?) } else { None };
        let (yes, no) = (self.block(&branch.then_branch)?, self.number(otherwise)?);
        Some(match test {
            Some(test) => choice(&Expr::If(branch.clone()), [test, yes, no]),
            None => quote!((if #condition { #yes } else { #no })),
        })
    }

    /// An expression for the boolean `expr` as an active number that is 1 or 0.
    fn test(&mut self, expr: &Expr) -> Option<TokenStream> {
        let truth = |value: TokenStream| quote!(__sj_formula.truth(#value));
        let binary = match expr {
            Expr::Let(_) => return None,
            Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
                return self.test(expr);
            }
            Expr::Binary(binary) if matches!(binary.op, BinOp::And(_) | BinOp::Or(_)) => {
                let (left, right) = (self.test(&binary.left)?, self.test(&binary.right)?);
                return Some(match binary.op {
                    BinOp::And(_) => choice(expr, [left, right, truth(quote!(false))]),
                    _ => choice(expr, [left, truth(quote!(true)), right]),
                });
            }
            _ if !self.is_active(expr) => return Some(truth(expr.to_token_stream())),
            Expr::Unary(syn::ExprUnary { op: UnOp::Not(_), expr, .. }) => {
                return self.test(expr).map(|test| quote!(__sj_formula.not(#test)));
            }
            Expr::Binary(binary) => binary,
            _ => return None,
        };
        let (a, b) = (self.number(&binary.left)?, self.number(&binary.right)?);
        Some(match binary.op {
            BinOp::Lt(_) => quote!(__sj_formula.less(#a, #b)),
            BinOp::Gt(_) => quote!(__sj_formula.less(#b, #a)),
            BinOp::Le(_) => quote!(__sj_formula.at_most(#a, #b)),
            BinOp::Ge(_) => quote!(__sj_formula.at_most(#b, #a)),
            BinOp::Eq(_) => quote!(__sj_formula.equals(#a, #b)),
            BinOp::Ne(_) => quote!(__sj_formula.not(__sj_formula.equals(#a, #b))),
            _ => return None,
        })
    }

    /// The method `name` of the floats. The first of `operands` is its receiver.
    fn float_method(&mut self, name: &Ident, operands: Vec<&Expr>) -> Option<TokenStream> {
        (operands.len() == known::float_operands(name)).then_some(())?;
        let operand = |(place, operand): (usize, &Expr)| match (place, name == "powi") {
            (1, true) => (!self.is_active(operand)).then(|| operand.to_token_stream()),
            _ => self.number(operand),
        };
        let operands: Vec<_> = operands.into_iter().enumerate().map(operand).collect::<Option<_>>()?;
        Some(quote_spanned!(name.span()=> __sj::Active::#name(#(#operands),*)))
    }

    /// A method of a constant. One with no twin is replaced by one that gives no number.
    fn method(&mut self, call: &ExprMethodCall) -> Option<TokenStream> {
        let name = &call.method;
        (!self.is_active(&call.receiver) && call.turbofish.is_none() && !known::STANDARD.has(name))
            .then_some(())?;
        declare_views(&mut self.lookups, name);
        let (view, ignored) =
            (view_of(&call.receiver, name, None), call.args.iter().map(|_| quote!(_: impl Sized)));
        let found = self.call(quote!(__sj::Viewed(#view).or_absent(__SjAbsent).#name), name, &call.args)?;
        Some(quote!(({
            struct __SjAbsent;
            impl __SjAbsent { fn #name(self, #(#ignored),*) {} }
            #found
        })))
    }

    /// A function of the floats, of `libm`, or with a twin. A generic one's bounds may not hold for active numbers.
    fn function(&mut self, call: &ExprCall) -> Option<TokenStream> {
        let Expr::Path(syn::ExprPath { qself: None, path, .. }) = &*call.func else { return None };
        let name = &path.segments.last()?.ident;
        if let Some((owner, _)) = split_owner(path) {
            (known::FLOATS.has(last_name(&owner)) && known::FLOAT_FORMULAS.has(name)).then_some(())?;
            return self.float_method(name, call.args.iter().collect());
        }
        let first = &path.segments[0].ident;
        let may_be_a_method = path.segments.len() > 1 && first != "libm" && known::NUMERIC.has(name);
        let is_no_item = self.variables.contains(first) && path.segments.len() == 1 || is_capitalized(name);
        let is_standard = known::STANDARD_CRATES.has(first) || known::BUILT_IN_MACROS.has(name);
        (!(may_be_a_method || is_no_item || is_standard || has_arguments(path))).then_some(())?;

        let (lookup, unknown) = (self.lookups.of(path), quote!(__sj_formula.unknown()?));
        let twin = self.call(quote!(#lookup!([twin [#path] ::__sj_twin] [] [] [] [])), name, &call.args)?;
        let unmarked = self.libm_function(path, call).unwrap_or_else(|| unknown.clone());
        Some(quote!((#lookup!([concrete #twin] [#unknown] [#unknown] [#unknown] [#unmarked]))))
    }

    /// The call, if the function at `path` turns out to be one of `libm`'s.
    fn libm_function(&mut self, path: &Path, call: &ExprCall) -> Option<TokenStream> {
        let (plain, name) = (quote!(__sj_plain), &path.segments.last()?.ident);
        let twin = Some(or_twin(path, plain.clone())).filter(|twin| has_word(twin, "Either"))?;
        // A call that never runs settles the types of a generic function.
        let floats = call.args.iter().map(|argument| match self.is_active(argument) {
            true => quote!(__sj_formula.zero()),
            false => argument.to_token_stream(),
        });
        let settled = quote!(let #plain = #path; if false { #plain(#(#floats),*); });
        let found = self.call(quote!(__sj_formula.replacing(#plain, #twin)?), name, &call.args)?;
        Some(quote!({ #settled #found }))
    }

    /// The number that `callee` gives, with each argument converted to the type that it takes.
    fn call<'a>(
        &mut self,
        callee: TokenStream,
        name: &Ident,
        arguments: impl IntoIterator<Item = &'a Expr>,
    ) -> Option<TokenStream> {
        let (mut slots, text) = (Vec::new(), name.to_string());
        let named = quote_spanned!(name.span()=> __sj::Callee::named(#text));
        let converted = |(place, argument): (usize, &Expr)| {
            let value = match argument {
                _ if self.is_active(argument) => self.number(argument)?,
                _ if is_integer(argument) => return Some(argument.to_token_stream()),
                _ if may_lack_a_type(argument) => return None,
                Expr::Path(_) | Expr::Field(_) => quote!(__sj::Slot::of(&#argument).take(#argument)),
                _ => argument.to_token_stream(),
            };
            let slot = Ident::new(&format!("__sj_slot{place}"), Span::call_site());
            slots.push(slot.clone());
            Some(quote! {
                __sj::fit(#slot, __sj::pass::<__SjM, __sj::ToTwin, _, _, _>(#slot, #named, #value)
                    .keep().promoted().lifted().coerced().converted().or_refuse().lend())
            })
        };
        let arguments: Vec<_> = arguments.into_iter().enumerate().map(converted).collect::<Option<_>>()?;
        let result = leaf(quote!(#callee(#(#arguments),*)));
        Some(quote!(({ #(let #slots = __sj::slot();)* let __sj_result = #result; __sj_result })))
    }
}

/// The second or the third of `parts`, by the first. `source` is the expression that they come from.
fn choice(source: &Expr, [test, yes, no]: [TokenStream; 3]) -> TokenStream {
    let (may_run_both, some) = (is_speculatable(source), quote!(#CORE::option::Option::Some));
    let method = quote_spanned!(source.span()=> choose);
    quote! {
        __sj_formula.#method(#test, #may_run_both, |__sj_holds| #some(if __sj_holds { #yes } else { #no }))?
    }
}
