//! Classifies each argument of a `#[sparse_jacobian]` function, and reports signatures that cannot be bound.
//!
//! In `fn f(x: &[f64], k: f64, y: &mut [f64], w: &mut Work)`, these are the input, a constant, the output and scratch
//! space.

use std::fmt::Display;

use syn::{FnArg, GenericArgument, Ident, Pat, PathArguments, ReturnType, Signature, Type};

use super::sequence::{Sequence, is_number, items, precision, referent, sequence, ungrouped};
use crate::errors::Errors;
use crate::known;
use crate::options::Options;
use crate::syntax::{idents, receiver_type};

pub enum ArgumentKind {
    /// A differentiated input, with its position among the inputs.
    Input(usize, Sequence),
    Output(Sequence),
    /// Scratch space, with the type that the `&mut` refers to.
    Scratch(Type),
    /// A parameter, with its position in `parameters(..)`.
    Parameter(usize, Type),
    Constant(Type),
}

/// How the function reports failure: not at all, by `Result` or by `Option`.
#[derive(Clone, Copy, PartialEq)]
pub enum Failure {
    Never,
    Err,
    None,
}

pub struct ArgumentLayout {
    /// One entry for each argument, including the receiver.
    pub kinds: Vec<ArgumentKind>,
    pub failure: Failure,
    /// What an out-of-place function returns when it succeeds.
    pub returned: Option<Type>,
}

/// Splits a return type into its kind of failure and its value type. The value type is `None` for `()`.
fn result(output: &ReturnType) -> (Failure, Option<Type>) {
    let ReturnType::Type(_, ty) = output else { return (Failure::Never, None) };
    let (mut failure, mut value) = (Failure::Never, ungrouped(ty));
    if let Type::Path(path) = value
        && let Some(last) =
            path.path.segments.last().filter(|last| last.ident == "Result" || last.ident == "Option")
        && let PathArguments::AngleBracketed(generics) = &last.arguments
        && let Some(GenericArgument::Type(inner)) = generics.args.first()
    {
        (failure, value) = (if last.ident == "Result" { Failure::Err } else { Failure::None }, inner);
    }
    (failure, (!matches!(value, Type::Tuple(unit) if unit.elems.is_empty())).then(|| value.clone()))
}

struct Argument {
    name: Option<Ident>,
    ty: Type,
}

impl ArgumentLayout {
    pub fn new(signature: &Signature, options: &Options, errors: &mut Errors) -> Option<Self> {
        let earlier = errors.count();
        let argument = |input: &FnArg| match input {
            FnArg::Receiver(receiver) => Argument { name: None, ty: receiver_type(receiver) },
            FnArg::Typed(typed) => Argument {
                name: if let Pat::Ident(name) = &*typed.pat { Some(name.ident.clone()) } else { None },
                ty: (*typed.ty).clone(),
            },
        };
        let arguments: Vec<_> = signature.inputs.iter().map(argument).collect();
        let mut named = Vec::new();
        for name in options.wrt.iter().chain(&options.output).chain(&options.parameters) {
            if !arguments.iter().any(|argument| argument.name.as_ref() == Some(name)) {
                let known: Vec<_> = arguments
                    .iter()
                    .flat_map(|argument| &argument.name)
                    .map(|name| format!("`{name}`"))
                    .collect();
                errors.at(
                    name,
                    format!("`{}` has no argument `{name}`; it has {}", signature.ident, known.join(", ")),
                );
            } else if named.contains(&name) {
                errors.at(
                    name,
                    format!("`{name}` is named twice; an argument is an input, the output or a parameter"),
                );
            }
            named.push(name);
        }
        if let Some(receiver) = signature.receiver().filter(|_| referent(&arguments[0].ty, true).is_some()) {
            errors.at(receiver, "a bound method cannot change `self`; take `&self`, and pass scratch space as a `&mut` argument");
        }
        if errors.count() > earlier {
            return None;
        }

        let mut kinds: Vec<_> = arguments
            .iter()
            .map(|argument| {
                referent(&argument.ty, true).map_or_else(
                    || ArgumentKind::Constant(argument.ty.clone()),
                    |ty| ArgumentKind::Scratch(ty.clone()),
                )
            })
            .collect();
        for (kind, argument) in kinds.iter_mut().zip(&arguments) {
            if let Some(place) =
                options.parameters.iter().position(|name| argument.name.as_ref() == Some(name))
            {
                *kind = ArgumentKind::Parameter(place, argument.ty.clone());
            }
        }
        for (place, (index, sequence)) in
            inputs(signature, &arguments, options, errors).into_iter().enumerate()
        {
            kinds[index] = ArgumentKind::Input(place, sequence);
        }
        let (failure, returned) = result(&signature.output);
        if let Some(tuple @ Type::Tuple(_)) = &returned {
            errors.at(tuple, "the outputs cannot be a tuple; return them as an array, such as `[f64; 2]`");
        }
        if let Some(inner) = returned.as_ref().and_then(items).filter(|inner| items(inner).is_some()) {
            errors.at(inner, "the outputs must be one list of numbers; flatten them, as `concat()` does");
        }
        if returned.is_none() {
            output(signature, &arguments, options, errors)
                .into_iter()
                .for_each(|(index, sequence)| kinds[index] = ArgumentKind::Output(sequence));
        } else if let Some(name) = &options.output {
            errors.at(name, "this function returns its output; remove `output`, or make it return nothing");
        }
        let layout = Self { kinds, failure, returned };
        layout.check_numbers(options, errors);
        (errors.count() == earlier).then_some(layout)
    }

    /// The inputs with their argument indices, in the order of the Jacobian's columns.
    pub fn inputs(&self) -> Vec<(usize, &Sequence)> {
        let input = |(index, kind)| match kind {
            &ArgumentKind::Input(place, ref sequence) => Some((place, (index, sequence))),
            _ => None,
        };
        self.kinds
            .iter()
            .enumerate()
            .filter_map(input)
            .collect::<std::collections::BTreeMap<_, _>>()
            .into_values()
            .collect()
    }

    pub fn output(&self) -> Option<&Sequence> {
        self.kinds
            .iter()
            .find_map(|kind| if let ArgumentKind::Output(sequence) = kind { Some(sequence) } else { None })
    }

    fn check_numbers(&self, options: &Options, errors: &mut Errors) {
        let inputs = self.inputs().into_iter().map(|(_, sequence)| &sequence.element);
        let types: Vec<&Type> =
            inputs.chain(self.output().map(|sequence| &sequence.element)).chain(&self.returned).collect();
        let mut precisions = types.iter().copied().filter_map(precision);
        if let Some((first, single)) = precisions.next()
            && let Some((other, _)) = precisions.find(|&(_, other)| other != single)
        {
            errors.at(&other, format!("this is `{other}`, but the input is `{first}`; use one precision for all inputs and outputs"));
        }
        let is_real =
            |ty: &&&Type| precision(ty).is_some() && !idents(ty).any(|word| known::COMPLEX.has(word));
        if let Some(real) = types.iter().find(is_real).filter(|_| options.holomorphic.is_some()) {
            errors.at(real, "a `holomorphic` function has complex inputs and outputs; remove that option to get a real Jacobian");
        }
    }
}

/// The runtime takes tuples of up to this many inputs.
pub const MAX_INPUTS: usize = 8;

pub fn ambiguous_input(a: impl Display, b: impl Display) -> String {
    let remedy =
        format!("say which with `#[sparse_jacobian(wrt = {a})]`, or take both with `wrt = ({a}, {b})`");
    format!("both `{a}` and `{b}` could be the input; {remedy}")
}

fn inputs(
    signature: &Signature,
    arguments: &[Argument],
    options: &Options,
    errors: &mut Errors,
) -> Vec<(usize, Sequence)> {
    let mut found = Vec::new();
    if let Some(extra) = options.wrt.get(MAX_INPUTS) {
        errors.at(extra, format!("a function has at most {MAX_INPUTS} inputs; join some into one slice"));
    }
    for (index, argument) in options
        .wrt
        .iter()
        .filter_map(|name| arguments.iter().enumerate().find(|(_, a)| a.name.as_ref() == Some(name)))
    {
        match sequence(&argument.ty, false) {
            Some(sequence) => found.push((index, sequence)),
            None => errors.at(
                &argument.ty,
                "an input must be a slice or array of numbers, such as `&[f64]` or `&[f64; 3]`",
            ),
        }
    }
    if !options.wrt.is_empty() {
        return found;
    }
    let candidates = arguments
        .iter()
        .enumerate()
        .filter(|(_, a)| !a.name.as_ref().is_some_and(|name| options.parameters.contains(name)));
    found.extend(
        candidates.filter_map(|(index, a)| {
            Some((index, sequence(&a.ty, false).filter(|s| is_number(&s.element))?))
        }),
    );
    // Beside a slice, a vector is a constant.
    if found.iter().any(|(_, sequence)| !sequence.is_foreign()) {
        found.retain(|(_, sequence)| !sequence.is_foreign());
    }
    match &found[..] {
        [_] => return found,
        [] => errors.at(
            &signature.ident,
            "this function has no input; take the unknowns as `&[f64]` or `&[f64; N]`, and name them with `wrt = ..` if their element type is an alias",
        ),
        [(first, _), (second, _), ..] => {
            let [a, b] = [first, second].map(|&index| arguments[index].name.as_ref().map_or_else(|| "..".into(), Ident::to_string));
            errors.at(&signature.inputs[*second], ambiguous_input(a, b));
        }
    }
    Vec::new()
}

fn output(
    signature: &Signature,
    arguments: &[Argument],
    options: &Options,
    errors: &mut Errors,
) -> Option<(usize, Sequence)> {
    let candidates = arguments
        .iter()
        .enumerate()
        .filter(|(_, argument)| options.output.is_none() || argument.name == options.output);
    let found = candidates
        .filter_map(|(index, argument)| Some((index, sequence(&argument.ty, true)?)))
        .min_by_key(|(_, sequence)| sequence.is_foreign());
    if found.is_none() {
        let message = "this function has no output; return the results, or write them to a `&mut [f64]`";
        errors.at(options.output.as_ref().unwrap_or(&signature.ident), message);
    }
    let chosen = found.as_ref().and_then(|&(index, _)| arguments[index].name.as_ref());
    if let Some(name) = options.parameters.iter().find(|&name| Some(name) == chosen) {
        let remedy = "take it out of `parameters(..)`, or take it by `&` if it is only read";
        errors.at(name, format!("`{name}` is the output, so it cannot be a parameter; {remedy}"));
    }
    found
}
