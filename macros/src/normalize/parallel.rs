//! Turns rayon's parallel iterators into serial ones, as active numbers cannot leave their thread.
//!
//! ```text
//! x.par_iter().map(f).reduce(|| 0.0, add)   =>   x.iter().map(f).fold(0.0, add)
//! ```

use quote::format_ident;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprMethodCall, parse_quote};

use crate::known;
use crate::syntax::{contains, last_name, take};

pub fn serialize(body: &mut Expr) {
    let is_parallel =
        |part: &Expr| matches!(part, Expr::MethodCall(call) if source(call).is_some()) || is_join(part);
    if contains(body, is_parallel) {
        ToSerial.visit_expr_mut(body);
    }
}

/// The serial method, if `call` starts a parallel iterator or is a parallel method of a collection.
fn source(call: &ExprMethodCall) -> Option<String> {
    let name = call.method.to_string();
    match name.as_str() {
        "into_par_iter" | "par_bridge" => Some("into_iter".into()),
        _ => name.strip_prefix("par_").filter(|serial| known::PARALLEL.has(serial)).map(String::from),
    }
}

fn is_join(expr: &Expr) -> bool {
    matches!(expr, Expr::Call(call) if call.args.len() == 2
        && matches!(&*call.func, Expr::Path(f) if f.path.segments[0].ident == "rayon" && last_name(&f.path) == "join"))
}

/// The serial method for one that only a parallel iterator has, where it takes the same arguments.
fn renamed(name: &str) -> Option<&'static str> {
    Some(match name {
        "flat_map_iter" => "flat_map",
        "flatten_iter" => "flatten",
        "reduce_with" => "reduce",
        "zip_eq" => "zip",
        "find_any" | "find_first" => "find",
        "find_map_any" | "find_map_first" => "find_map",
        "position_any" | "position_first" => "position",
        _ => return None,
    })
}

/// The expression `make()`, or the closure's body where that is equivalent.
fn call_of(make: &Expr) -> Expr {
    match make {
        Expr::Closure(closure)
            if !contains(&closure.body, |part| matches!(part, Expr::Return(_) | Expr::Try(_))) =>
        {
            (*closure.body).clone()
        }
        _ => Expr::Call(syn::ExprCall { func: make.clone().into(), ..parse_quote!(f()) }),
    }
}

fn takes_nothing(argument: &Expr) -> bool {
    matches!(argument, Expr::Closure(closure) if closure.inputs.is_empty())
}

/// Whether `items` is a chain that starts as a parallel iterator.
fn starts_parallel(items: &Expr) -> bool {
    matches!(items, Expr::MethodCall(call) if source(call).is_some() || starts_parallel(&call.receiver))
}

struct ToSerial;

impl ToSerial {
    /// The serial form of a method that differs in more than its name.
    fn rewritten(call: &ExprMethodCall) -> Option<Expr> {
        let (items, arguments) = (&call.receiver, Vec::from_iter(&call.args));
        let method = |name: &str| format_ident!("{name}", span = call.method.span());
        let (name, fold) = (call.method.to_string(), method("fold"));
        Some(match (name.as_str(), &arguments[..]) {
            ("with_min_len" | "with_max_len", [_]) | ("panic_fuse", []) => (**items).clone(),
            ("reduce", [identity, join]) => {
                let start = call_of(identity);
                parse_quote!((#items).#fold(#start, #join))
            }
            ("fold", [identity, add]) if takes_nothing(identity) || starts_parallel(items) => {
                let start = call_of(identity);
                parse_quote!([(#items).#fold(#start, #add)].into_iter())
            }
            ("fold_with", [start, add]) => parse_quote!([(#items).#fold(#start, #add)].into_iter()),
            ("collect_into_vec", [target]) => parse_quote!(*(#target) = (#items).collect()),
            ("map_init" | "map_with" | "for_each_init" | "for_each_with", [state, Expr::Closure(each)])
                if each.inputs.len() == 2 =>
            {
                let state =
                    if name.ends_with("init") { call_of(state) } else { parse_quote!((#state).clone()) };
                let (serial, own, item, body) =
                    (method(name.rsplit_once('_')?.0), &each.inputs[0], &each.inputs[1], &each.body);
                // rayon may give each item a fresh state, so the serial form can too.
                parse_quote!((#items).#serial(|#item| { let mut __sj_state = #state; let #own = &mut __sj_state; #body }))
            }
            _ => return None,
        })
    }
}

impl VisitMut for ToSerial {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if is_join(expr)
            && let Expr::Call(call) = take(expr)
        {
            let both = call.args.iter().map(call_of);
            *expr = parse_quote!((#(#both),*));
        }
        if let Expr::MethodCall(call) = expr {
            if let Some(serial) = source(call).as_deref().or(renamed(&call.method.to_string())) {
                call.method = format_ident!("{serial}", span = call.method.span());
            } else if let Some(serial) = Self::rewritten(call) {
                *expr = serial;
                // A serial `fold` must not be taken for a parallel one.
                return match first_fold(expr) {
                    Some(fold) => visit_mut::visit_expr_method_call_mut(self, fold),
                    None => self.visit_expr_mut(expr),
                };
            }
        }
        visit_mut::visit_expr_mut(self, expr);
    }
}

/// The `fold` that [`ToSerial::rewritten`] has made, if any.
fn first_fold(expr: &mut Expr) -> Option<&mut ExprMethodCall> {
    let Expr::MethodCall(call) = expr else { return None };
    if call.method == "fold" && matches!(*call.receiver, Expr::Paren(_)) {
        return Some(call);
    }
    match &mut *call.receiver {
        Expr::Array(only) => first_fold(only.elems.first_mut()?),
        _ => None,
    }
}
