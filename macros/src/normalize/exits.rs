//! Eliminates early exits by moving the statements after them into the other arms.
//!
//! ```text
//! if c { return a; } rest   =>   if c { a } else { rest }
//! ```
//!
//! A fork can then run both arms and merge their values. The same goes for `continue`, and for `break` from a labeled
//! block.

use quote::quote;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Ident, Lifetime, Local, Stmt};

use crate::known;
use crate::resolve::free_names;
use crate::syntax::{
    RULES, as_block, bindings, block_diverges, block_expr, conjuncts, contains, diverges, flattened, idents,
    macro_name, take,
};

/// The most tokens that may be duplicated in one body, where several arms continue with the same statements.
const COPY_BUDGET: usize = 2000;

/// The kind of jump to eliminate: the one that only leaves the block.
#[derive(Clone, Copy)]
pub enum Exit<'a> {
    /// `return`, in the body of a function or a closure.
    Return,
    /// `continue`, in the body of the loop with this label.
    Continue(&'a Lifetime),
    /// `break`, in the block with this label.
    Break(&'a Lifetime),
}

pub fn eliminate(body: &mut Block, exit: Exit<'_>) {
    ExitEliminator { exit, budget: COPY_BUDGET }.tail(body);
}

struct ExitEliminator<'a> {
    exit: Exit<'a>,
    budget: usize,
}

/// Whether `expr` is an `if`, a `match` or a plain block, which counts as a single arm.
fn has_arms(expr: &Expr) -> bool {
    match expr {
        Expr::Block(block) => block.label.is_none() && block.attrs.is_empty(),
        _ => matches!(expr, Expr::If(_) | Expr::Match(_)),
    }
}

/// The arms of an `if` or `match`, with the names that their patterns bind.
fn arms(branch: &mut Expr) -> Vec<(Vec<Ident>, &mut Block)> {
    let names = |pattern| bindings(pattern).into_iter().map(|binding| binding.ident.clone());
    match branch {
        Expr::If(branch) => {
            let patterns = conjuncts(&branch.cond).into_iter().filter_map(|test| match test {
                Expr::Let(test) => Some(&*test.pat),
                _ => None,
            });
            let bound = patterns.flat_map(names).collect();
            let other =
                branch.else_branch.get_or_insert_with(|| (Default::default(), block_expr(Vec::new()).into()));
            vec![(bound, &mut branch.then_branch), (Vec::new(), as_block(&mut other.1))]
        }
        Expr::Match(branch) => {
            branch.arms.iter_mut().map(|arm| (names(&arm.pat).collect(), as_block(&mut arm.body))).collect()
        }
        Expr::Block(inner) => vec![(Vec::new(), &mut inner.block)],
        _ => Vec::new(),
    }
}

impl ExitEliminator<'_> {
    fn is_exit(&self, expr: &Expr) -> bool {
        match (expr, self.exit) {
            (Expr::Return(_), Exit::Return) => true,
            (Expr::Continue(syn::ExprContinue { label, .. }), Exit::Continue(own))
            | (Expr::Break(syn::ExprBreak { label, .. }), Exit::Break(own)) => label.as_ref() == Some(own),
            _ => false,
        }
    }

    /// Whether an exit can be reached from here without entering a loop or a closure.
    fn has_exit(&self, block: &Block) -> bool {
        struct ExitSearch<'a>(&'a ExitEliminator<'a>, bool);

        impl Visit<'_> for ExitSearch<'_> {
            fn visit_expr(&mut self, expr: &Expr) {
                self.1 |= self.0.is_exit(expr);
                if matches!(expr, Expr::If(_) | Expr::Match(_) | Expr::Block(_)) {
                    visit::visit_expr(self, expr);
                }
            }

            fn visit_item(&mut self, _: &syn::Item) {}
        }

        let mut search = ExitSearch(self, false);
        search.visit_block(block);
        search.1
    }

    /// Eliminates the exits of `block`, which is in tail position.
    fn tail(&mut self, block: &mut Block) {
        for index in 0..block.stmts.len() {
            if self.move_rest_into_arms(block, index) {
                break;
            }
        }
        match block.stmts.last_mut() {
            Some(Stmt::Expr(last, semicolon)) if self.is_exit(last) => match last {
                Expr::Return(syn::ExprReturn { expr: Some(value), .. })
                | Expr::Break(syn::ExprBreak { expr: Some(value), .. }) => {
                    (*last, *semicolon) = (take(value), None);
                }
                _ => _ = block.stmts.pop(),
            },
            Some(Stmt::Expr(last, semicolon)) => {
                let all_exit = diverges(last);
                if semicolon.is_some() && !all_exit && !matches!(last, Expr::If(_)) {
                    return;
                }
                match last {
                    Expr::Block(inner) if inner.label.is_none() => self.tail(&mut inner.block),
                    Expr::If(_) | Expr::Match(_) => {
                        arms(last).into_iter().for_each(|(_, arm)| self.tail(arm))
                    }
                    _ => return,
                }
                semicolon.take_if(|_| all_exit);
            }
            _ => {}
        }
    }

    /// Moves the statements after `index` into its arms, if it is a branch with an exit.
    fn move_rest_into_arms(&mut self, block: &mut Block, index: usize) -> bool {
        let (head, rest) = block.stmts.split_at_mut(index + 1);
        let (mut branch, binding) = match &head[index] {
            Stmt::Expr(branch, semicolon)
                if has_arms(branch) && (semicolon.is_some() || !rest.is_empty()) =>
            {
                (branch.clone(), None)
            }
            Stmt::Local(local @ Local { init: Some(init), .. })
                if has_arms(&init.expr) && init.diverge.is_none() && local.attrs.is_empty() =>
            {
                ((*init.expr).clone(), Some(local.clone()))
            }
            _ => return false,
        };
        let mut arms = arms(&mut branch);
        if !arms.iter().any(|(_, arm)| self.has_exit(arm)) {
            return false;
        }
        arms.retain(|(_, arm)| !block_diverges(arm));
        let (items, rest): (Vec<Stmt>, Vec<Stmt>) = rest
            .iter()
            .cloned()
            .partition(|stmt| matches!(stmt, Stmt::Item(item) if !matches!(item, syn::Item::Macro(_))));
        let copied = flattened(quote!(#(#rest)*)).len() * arms.len().saturating_sub(1);
        if copied > self.budget {
            return false;
        }
        let own: Vec<Ident> =
            binding.iter().flat_map(|local| bindings(&local.pat)).map(|b| b.ident.clone()).collect();
        let rest = Block { brace_token: Default::default(), stmts: rest };
        for (bound, arm) in arms {
            // An arm is wrapped in a block to end the scope of its variables. One with an exit is not, as the rest
            // moves on into its branches.
            if !self.has_exit(arm) {
                arm.stmts = vec![Stmt::Expr(block_expr(std::mem::take(&mut arm.stmts)), None)];
            }
            if would_affect(arm, bound, &rest, &own) {
                return false;
            }
            continue_with(arm, binding.clone(), &rest.stmts);
        }
        self.budget -= copied;
        block.stmts.truncate(index);
        block.stmts.extend(items);
        block.stmts.push(Stmt::Expr(branch, None));
        true
    }
}

/// Whether appending `rest` to `arm` could change its meaning, by shadowing a name or delaying a drop. The arm's
/// pattern binds `bound`, and `own` are declared between the arm and `rest`.
fn would_affect(arm: &Block, mut bound: Vec<Ident>, rest: &Block, own: &[Ident]) -> bool {
    let mut items = Vec::new();
    for stmt in &arm.stmts {
        match stmt {
            Stmt::Local(local) if may_be_guard(local) => return true,
            Stmt::Local(local) => bound.extend(bindings(&local.pat).into_iter().map(|b| b.ident.clone())),
            Stmt::Item(syn::Item::Use(import)) if is_glob(import) => return true,
            Stmt::Item(item) => items.extend(idents(item)),
            Stmt::Expr(rules, _) if macro_name(rules).is_some_and(|name| name == RULES) => {
                items.extend(rules_name(rules))
            }
            _ => {}
        }
    }
    let is_among = |names: &[Ident], name: &Ident| names.contains(name) && !own.contains(name);
    !items.is_empty() && idents(rest).any(|name| is_among(&items, &name))
        || !bound.is_empty() && free_names(rest).iter().any(|name| is_among(&bound, name))
}

fn is_glob(import: &syn::ItemUse) -> bool {
    flattened(import).iter().any(|token| token.to_string() == "*")
}

/// The name of the macro that a parsed `macro_rules!` defines.
fn rules_name(rules: &Expr) -> Option<Ident> {
    idents(rules).nth(1)
}

/// Whether `local` may hold a lock or a borrow guard, whose drop must not be delayed.
fn may_be_guard(local: &Local) -> bool {
    let acquires = |part: &Expr| matches!(part, Expr::MethodCall(call) if known::GUARDS.has(&call.method));
    let is_only_held = |name: String| name.starts_with('_') && !name.starts_with("__sj");
    local.init.as_ref().is_some_and(|init| contains(&init.expr, acquires))
        || bindings(&local.pat).iter().any(|binding| is_only_held(binding.ident.to_string()))
}

/// Appends `rest` to an arm, whose value goes to `binding` if there is one.
fn continue_with(arm: &mut Block, binding: Option<Local>, rest: &[Stmt]) {
    let value = arm.stmts.pop_if(|last| matches!(last, Stmt::Expr(_, None)));
    let value = match value {
        Some(Stmt::Expr(value, _)) => value,
        _ => syn::parse_quote!(()),
    };
    arm.stmts.push(match binding {
        Some(mut local) => {
            local.init.iter_mut().for_each(|init| *init.expr = value.clone());
            Stmt::Local(local)
        }
        None => Stmt::Expr(value, Some(Default::default())),
    });
    arm.stmts.extend_from_slice(rest);
}

/// Whether code in `block` jumps out of it.
pub fn jumps_out(block: &Block) -> bool {
    #[derive(Default)]
    struct JumpSearch {
        loops: usize,
        leaves: bool,
    }

    impl Visit<'_> for JumpSearch {
        fn visit_expr(&mut self, expr: &Expr) {
            let is_loop = usize::from(matches!(expr, Expr::Loop(_) | Expr::While(_) | Expr::ForLoop(_)));
            self.leaves |= matches!(expr, Expr::Return(_) | Expr::Try(_))
                || self.loops == 0 && matches!(expr, Expr::Break(_) | Expr::Continue(_));
            self.loops += is_loop;
            if !matches!(expr, Expr::Closure(_)) {
                visit::visit_expr(self, expr);
            }
            self.loops -= is_loop;
        }

        fn visit_item(&mut self, _: &syn::Item) {}
    }

    let mut search = JumpSearch::default();
    search.visit_block(block);
    search.leaves
}
