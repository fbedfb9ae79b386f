//! The transfer functions of the activity analysis for calls of functions, methods, closures and macros.
//!
//! For example, `x.iter().map(|a| ..)` makes `a` as active as `x`, and `v.push(x[0])` makes `v` active.

use syn::{Expr, ExprCall, ExprMethodCall};

use super::Activity;
use super::activity::Solver;
use crate::known;
use crate::resolve::{Origin, VariableId};
use crate::syntax::{RULES, bindings, called_macro, idents, last_name, outcomes, root};

impl<'a> Solver<'a> {
    /// Marks the closure `argument` as active, with all its parameters or only the untyped ones.
    pub(super) fn activate(&mut self, argument: &'a Expr, all_parameters: bool) {
        let closure = match argument {
            Expr::Reference(reference) => return self.activate(&reference.expr, all_parameters),
            Expr::Closure(closure) => closure,
            _ => match self
                .analysis
                .variables
                .id_of(argument)
                .and_then(|id| Some((id, *self.closures.get(&id)?)))
            {
                Some((id, closure)) => {
                    self.raise(id, &Activity::MaybeActive);
                    closure
                }
                None => return,
            },
        };
        self.analysis.of_expr.insert(argument, Activity::MaybeActive);
        for input in &closure.inputs {
            let is_untyped = |b: &&syn::PatIdent| {
                self.analysis.variables.named(&b.ident).is_some_and(|v| v.origin == Origin::Untyped)
            };
            if all_parameters || bindings(input).iter().any(is_untyped) {
                self.bind(input, &Activity::MaybeActive);
            }
        }
    }

    fn mark_called(&mut self, mut ids: Vec<VariableId>) {
        while let Some(id) = ids.pop() {
            if self.called.insert(id) {
                self.changed = true;
                ids.extend(&self.analysis.variables[id].sources);
            }
        }
    }

    /// Marks as active each function or closure that `value` is, selects or lists, so that the rewriter takes its twin.
    pub(super) fn activate_functions(&mut self, value: &'a Expr) {
        for value in outcomes(value) {
            let parts: Vec<&Expr> = match value {
                Expr::Array(syn::ExprArray { elems, .. }) | Expr::Tuple(syn::ExprTuple { elems, .. }) => {
                    elems.iter().collect()
                }
                Expr::Call(call)
                    if called_macro(call).is_some() || idents(&call.func).any(|name| name == "Box") =>
                {
                    call.args.iter().collect()
                }
                Expr::Reference(reference) => vec![&reference.expr],
                _ => Vec::new(),
            };
            parts.into_iter().for_each(|part| self.activate_functions(part));
            if matches!(value, Expr::Closure(_))
                || self.analysis.variables.is_function(value)
                || self.analysis.variables.may_be_function(value)
            {
                self.function_values.insert(value);
            }
            self.activate(value, true);
        }
    }

    pub(super) fn call(&mut self, call: &'a ExprCall) -> Activity {
        if let Some(mac) = called_macro(call) {
            return self.macro_call(&last_name(&mac.path), call);
        }
        let (callee, arguments) = (self.eval(&call.func), self.all(&call.args));
        let active = callee.is_active() || arguments.iter().any(Activity::is_active);
        if let Some(&closure) =
            self.analysis.variables.id_of(&call.func).and_then(|id| self.closures.get(&id))
        {
            closure
                .inputs
                .iter()
                .zip(&arguments)
                .for_each(|(input, argument)| self.bind(input, &argument.coarsened()));
        }
        let name = if let Expr::Path(callee) = &*call.func { last_name(&callee.path) } else { String::new() };
        if active || (self.in_branch && name == "swap") {
            call.args.iter().for_each(|argument| self.taint(self.analysis.variables.borrowed_by(argument)));
        }
        if active {
            self.mark_called(self.analysis.variables.id_of(root(&call.func)).into_iter().collect());
            self.activate(&call.func, false);
            call.args.iter().for_each(|argument| self.activate(argument, name != "from_fn"));
        }
        Activity::maybe(active)
    }

    fn macro_call(&mut self, name: &str, call: &'a ExprCall) -> Activity {
        let active = self.all(&call.args).iter().any(Activity::is_active);
        if known::PURE_MACROS.has(name) {
            return Activity::maybe(active && name == "vec");
        }
        if name == RULES {
            self.in_local_macros
                .extend(call.args.iter().flat_map(|rule| self.analysis.variables.mentioned_in(rule)));
        }
        if name == RULES || known::PRINTS_AND_ASSERTS.has(name) || known::PANICS.has(name) {
            return Activity::Constant;
        }
        // An unknown macro may assign to its arguments, and may read active variables that are not among them.
        call.args.iter().for_each(|argument| self.taint(self.analysis.variables.changed_through(argument)));
        Activity::MaybeActive
    }

    pub(super) fn method_call(&mut self, call: &'a ExprMethodCall) -> Activity {
        let name = &call.method;
        let receiver = self.eval(&call.receiver);
        if let Some(Expr::Closure(closure)) = call.args.last()
            && let Some(item) = closure.inputs.last()
            && (known::ITEM_CLOSURES.has(name) || known::PAIR_CLOSURES.has(name))
        {
            self.bind(item, &receiver);
        }
        let arguments = self.all(&call.args);
        let any_argument = arguments.iter().any(Activity::is_active);
        let active = receiver.is_active() || any_argument;
        if active {
            for argument in &call.args {
                self.activate(argument, !known::ITEM_CLOSURES.has(name) && !known::ACCUMULATORS.has(name));
                if let (Expr::Closure(closure), true) = (argument, known::ACCUMULATORS.has(name)) {
                    let own = if name == "reduce" { 2 } else { 1 };
                    closure
                        .inputs
                        .iter()
                        .take(own)
                        .for_each(|input| self.bind(input, &Activity::MaybeActive));
                }
                if name != "zip" {
                    self.taint(self.analysis.variables.borrowed_by(argument));
                }
            }
        }
        let may_store = known::MUTATORS.has(name)
            || name.to_string().starts_with("or_insert")
            || !known::STANDARD.has(name);
        if (any_argument && may_store)
            || (self.in_branch && (name == "fill" || name == "copy_from_slice" || name == "swap"))
        {
            self.taint(self.analysis.variables.changed_through(&call.receiver));
        }
        match arguments.first() {
            _ if known::SIZES.has(name) => Activity::Constant,
            None if name == "enumerate" => Activity::Tuple(vec![Activity::Constant, receiver]),
            Some(other) if name == "zip" => Activity::Tuple(vec![receiver, other.clone()]),
            _ if known::SAME_ITEMS.has(name) && (receiver.is_active() || !any_argument) => receiver,
            _ if known::SMOOTH.has(name) && receiver == Activity::Active => receiver,
            _ => Activity::maybe(active),
        }
    }
}
