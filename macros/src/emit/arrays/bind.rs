//! Generates `bind` for a function over arrays. It stores the constants, and a closure that calls the function with
//! them.
//!
//! ```text
//! fn f(x: &Array<f64, D>, k: f64) -> ..
//!     =>   fn bind(k: f64) -> .. { array::bound((k,), (), |c, x, (), _| f(&x, c.0)) }
//! ```

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{FnArg, Ident, ItemFn, Pat, ReturnType, Signature, Type, parse_quote};

use super::{is_array, maps};
use crate::emit::common::generics::{NameGenerics, closure_arity};
use crate::emit::common::marker::{declare_marker, stub};
use crate::emit::common::signature::generic_names;
use crate::emit::entry::arguments::{MAX_INPUTS, ambiguous_input};
use crate::errors::Errors;
use crate::lints::allow_lints;
use crate::options::Options;
use crate::rewrite::Context;
use crate::syntax::{has_word, prefixed, receiver_type, shared_reference};

struct ArrayArgument {
    name: Ident,
    ty: Type,
    /// The type without its reference.
    owned: Type,
    is_mutable: bool,
    is_array: bool,
}

impl ArrayArgument {
    fn new(index: usize, input: &FnArg, signature: &Signature) -> Self {
        let (name, ty) = match input {
            FnArg::Receiver(receiver) => (receiver.self_token.into(), receiver_type(receiver)),
            FnArg::Typed(typed) => match &*typed.pat {
                Pat::Ident(name) => (name.ident.clone(), (*typed.ty).clone()),
                _ => (format_ident!("argument{index}"), (*typed.ty).clone()),
            },
        };
        let (owned, is_mutable) = match &ty {
            Type::Reference(reference) => ((*reference.elem).clone(), reference.mutability.is_some()),
            _ => (ty.clone(), false),
        };
        let is_array = is_array(&owned, signature) && !has_word(&owned, "SparseArray");
        Self { name, ty, owned, is_mutable, is_array }
    }

    /// `value`, or a reference to it if the function takes one.
    fn passed(&self, value: &impl ToTokens) -> TokenStream {
        match &self.ty {
            Type::Reference(syn::TypeReference { mutability, .. }) => quote!(&#mutability #value),
            _ => value.to_token_stream(),
        }
    }
}

/// The indices of the inputs, the parameters and the output. All other arguments are constants.
struct ArgumentIndices {
    inputs: Vec<usize>,
    parameters: Vec<usize>,
    output: Option<usize>,
}

impl ArgumentIndices {
    fn new(
        signature: &Signature,
        arguments: &[ArrayArgument],
        options: &Options,
        errors: &mut Errors,
    ) -> Self {
        let mut seen = Vec::new();
        let mut places = |names: &[Ident]| -> Vec<usize> {
            if let Some(extra) = names.get(MAX_INPUTS) {
                errors.at(extra, format!("at most {MAX_INPUTS} can be listed; join some into one array"));
            }
            let place = |name: &Ident| {
                let place = arguments.iter().position(|argument| argument.name == *name);
                if place.is_none() || seen.contains(name) {
                    errors.at(
                        name,
                        format!("`{name}` must be an argument of this function, and be named only once"),
                    );
                }
                seen.push(name.clone());
                place
            };
            names.iter().filter_map(place).collect()
        };
        let (mut inputs, parameters) = (places(&options.wrt), places(&options.parameters));
        let named_output = places(options.output.as_slice()).pop();
        let arrays = |is_mutable| {
            (0..arguments.len())
                .filter(move |&k| arguments[k].is_array && arguments[k].is_mutable == is_mutable)
        };
        if options.wrt.is_empty() {
            inputs = arrays(false).filter(|k| !parameters.contains(k)).collect();
            match inputs[..] {
                [_] => {}
                [] => errors
                    .at(&signature.ident, "this function has no input; take the unknowns as `&Array<T, D>`"),
                [a, b, ..] => {
                    errors.at(&signature.inputs[b], ambiguous_input(&arguments[a].name, &arguments[b].name))
                }
            }
        }
        for &k in inputs.iter().filter(|k| !arrays(false).any(|array| array == **k)) {
            errors.at(&arguments[k].ty, "an input of a function of arrays must be a `&Array<T, D>`");
        }
        for &k in parameters.iter().filter(|&&k| arguments[k].is_mutable) {
            errors.at(
                &arguments[k].ty,
                "a parameter cannot be changed; take it as `&Array<T, D>` or as a number",
            );
        }
        let returns = has_word(&signature.output, "Array");
        let output = arrays(true).find(|&k| !returns && named_output.is_none_or(|named| named == k));
        if output.is_none() && (matches!(signature.output, ReturnType::Default) || named_output.is_some()) {
            let message =
                "this function must either return an `Array<T, D>`, or write to a `&mut Array<T, D>`";
            errors.at(options.output.as_ref().unwrap_or(&signature.ident), message);
        }
        if let Some(option) = &options.holomorphic {
            errors.at(
                option,
                "the Jacobian of a function of arrays is real, over real and imaginary parts; remove this",
            );
        }
        Self { inputs, parameters, output }
    }
}

/// For a free function, the item of its name with `bind`. For a method, `bind_<name>`.
pub fn bind(item: &ItemFn, options: &Options, context: &Context, errors: &mut Errors) -> TokenStream {
    let (signature, visibility, runtime) = (&item.sig, &item.vis, &context.runtime);
    let (name, is_method) = (&signature.ident, signature.receiver().is_some());
    let marker = options.name.as_ref().unwrap_or(name);
    let mut arguments: Vec<_> = signature
        .inputs
        .iter()
        .enumerate()
        .map(|(index, input)| ArrayArgument::new(index, input, signature))
        .collect();
    let ArgumentIndices { inputs, parameters, output } =
        ArgumentIndices::new(signature, &arguments, options, errors);
    if errors.count() > 0 {
        return if is_method { TokenStream::new() } else { stub(visibility, marker, context, errors) };
    }

    let (mut named, mut taken) = (NameGenerics::new(&signature.generics), Vec::new());
    let (mut constants, mut constant_types, mut passed) = (Vec::new(), Vec::new(), Vec::new());
    let local = |k: &usize| format_ident!("__sj_argument{k}");
    for (k, argument) in arguments.iter_mut().enumerate() {
        if inputs.contains(&k) || parameters.contains(&k) || output == Some(k) {
            let (name, ty) = (&argument.name, &argument.ty);
            taken.extend(parameters.contains(&k).then(|| quote!(#name: #ty)));
            passed.push(argument.passed(&local(&k)));
            continue;
        }
        let (name, owned, field) = (&argument.name, &argument.owned, syn::Index::from(constants.len()));
        let mut ty = if argument.is_mutable { shared_reference(owned) } else { argument.ty.clone() };
        named.visit_type_mut(&mut ty);
        passed.push(match &ty {
            _ if argument.is_mutable => {
                quote_spanned!(owned.span()=> &mut __sj::by_value(__sj_constants.#field))
            }
            _ if closure_arity(&argument.ty, &signature.generics).is_some()
                && !matches!(ty, Type::Reference(_) | Type::FnPtr(_)) =>
            {
                quote!(&__sj_constants.#field)
            }
            _ => quote_spanned!(owned.span()=> __sj::by_value(&__sj_constants.#field)),
        });
        taken.push(quote!(#name: #ty));
        constants.push(name.clone());
        constant_types.push(ty);
    }

    let numbers: Vec<usize> = parameters.iter().copied().filter(|&k| !arguments[k].is_array).collect();
    let copy = (!numbers.is_empty()).then(|| on_symbols(item, &numbers, &arguments, context));
    let callee = match &copy {
        Some(ItemFn { sig: Signature { ident, .. }, .. }) => quote!(Self::#ident),
        None if is_method => quote!(Self::#name),
        None => quote!(#name),
    };
    let turbofish = generic_names(&signature.generics).into_iter().map(|name| {
        let is_closure = closure_arity(&parse_quote!(#name), &signature.generics).is_some();
        if is_closure { quote!(_) } else { quote!(#name) }
    });
    let call = quote!(#runtime::array::Outcome::into_result(#callee::<#(#turbofish),*>(#(#passed),*)));
    let (value, state, zeros, result) = match (output, &signature.output) {
        (Some(k), _) => {
            let zeros = local(&k);
            (
                arguments[k].owned.to_token_stream(),
                quote!(NeedsOutputs),
                quote!(mut #zeros),
                quote!(#call.map(|()| #zeros)),
            )
        }
        (None, ReturnType::Type(_, ty)) if is_array(ty, signature) => {
            (quote!(#ty), quote!(Ready), quote!(_), call)
        }
        (None, returned) => {
            let ty = returned.to_token_stream().into_iter().skip(2).collect::<TokenStream>();
            (quote!(<#ty as #runtime::array::Outcome>::Value), quote!(Ready), quote!(_), call)
        }
    };
    let tuple = |places: &[usize], member: &dyn Fn(&usize) -> TokenStream| {
        let members = places.iter().map(member);
        quote!((#(#members),*))
    };
    let [x, p] =
        [&inputs, &parameters].map(|places| tuple(places, &|&k| arguments[k].owned.to_token_stream()));
    let [xs, ps] = [&inputs, &parameters].map(|places| tuple(places, &|k| local(k).to_token_stream()));
    let given = tuple(&parameters, &|&k| arguments[k].name.to_token_stream());
    let (allow, (generics, _, bounds)) = (allow_lints(), named.generics.split_for_impl());
    let (bind, public) = if is_method {
        (prefixed("bind_", name), quote!(#visibility))
    } else {
        (format_ident!("bind"), quote!(pub))
    };
    let (doc, copy) = (format!("Binds the constant arguments of `{name}`, in order."), copy.iter());
    let items = quote! {
        #(#allow #copy)*
        #[doc = #doc]
        #[must_use]
        #allow
        #public fn #bind #generics (#(#taken),*) -> #runtime::array::Bound<#x, #value, #p, (#(#constant_types,)*), #runtime::#state> #bounds {
            use #runtime::__twin as __sj;
            #runtime::array::bound::<#x, #value, #p, _, _>((#(#constants,)*), #given, |__sj_constants, #xs, #ps, #zeros| #result)
        }
    };
    if is_method {
        return items;
    }
    let declaration = declare_marker(visibility, marker, Some(name));
    quote!(#declaration impl #marker { #items })
}

/// A copy of the function in which each parameter in `numbers` is a `Symbol`, a number whose value is given later.
fn on_symbols(item: &ItemFn, numbers: &[usize], arguments: &[ArrayArgument], context: &Context) -> ItemFn {
    let (runtime, ident) = (&context.runtime, prefixed("__sj_on_symbols_", &item.sig.ident));
    let sig = Signature { ident, ..item.sig.clone() };
    let mut copy = ItemFn { attrs: Vec::new(), vis: syn::Visibility::Inherited, sig, ..item.clone() };
    for &k in numbers {
        if let (FnArg::Typed(typed), number) = (&mut copy.sig.inputs[k], &arguments[k].owned) {
            let ty = arguments[k].passed(&quote_spanned!(number.span()=> #runtime::array::Symbol<#number>));
            *typed.ty = Type::Verbatim(ty);
        }
    }
    let names: Vec<Ident> = numbers.iter().map(|&k| arguments[k].name.clone()).collect();
    maps::rewrite(&mut copy, &names, context, &mut Errors::default());
    copy
}
