//! The code that connects a `#[sparse_jacobian]` function to the runtime's plans.
//!
//! For `fn f(x: &[f64], k: f64) -> Vec<f64>`, it implements two traits on the marker type `f`:
//!
//! - `Signature`, with the types of the inputs, outputs and scratch space;
//! - `Model`, whose `run` takes the seeded `x` from the plan, calls the twin with it and the bound `k`, and writes the
//!   result.

pub mod arguments;
pub mod bind;
mod sequence;

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Block, FnArg, Generics, Ident, Pat, Signature, Type};

use super::common::generics::{NameGenerics, closure_arity};
use super::common::signature::{generic_names, merge_generics, twin_function};
use crate::analyze::Role;
use crate::errors::Errors;
use crate::normalize::SubstituteSelf;
use crate::options::Options;
use crate::rewrite::{Context, Lookups, TypeMapper};
use crate::syntax::{CORE, idents, shared_reference, typed_inputs};
use crate::twin::Source;
use arguments::{ArgumentKind, ArgumentLayout, Failure};
use bind::{Bind, BoundArgument};
use sequence::{Form, Sequence};

/// A function marked `#[sparse_jacobian]`.
pub struct EntryPoint<'a> {
    signature: &'a Signature,
    layout: ArgumentLayout,
    holomorphic: bool,
    context: Context,
}

impl<'a> EntryPoint<'a> {
    pub fn new(
        signature: &'a Signature,
        options: &Options,
        context: &Context,
        errors: &mut Errors,
    ) -> Option<Self> {
        if let syn::Safety::Unsafe(keyword) = signature.safety {
            errors.at(keyword, "a plan cannot uphold what an `unsafe fn` asks of its callers; move the `unsafe` into the body");
        }
        let layout = ArgumentLayout::new(signature, options, errors)
            .filter(|_| !matches!(signature.safety, syn::Safety::Unsafe(_)))?;
        let closure = |typed: &syn::PatType| match &*typed.pat {
            Pat::Ident(name) => Some((name.ident.clone(), closure_arity(&typed.ty, &signature.generics)?)),
            _ => None,
        };
        let context =
            Context { closures: typed_inputs(signature).filter_map(closure).collect(), ..context.clone() };
        Some(Self { signature, layout, holomorphic: options.holomorphic.is_some(), context })
    }

    pub fn twin(&self, body: &Block, lookups: &mut Lookups, errors: &mut Errors) -> (Signature, TokenStream) {
        let role = |kind: &ArgumentKind| match kind {
            ArgumentKind::Input(..) => Role::Input,
            ArgumentKind::Output(_) | ArgumentKind::Scratch(_) | ArgumentKind::Parameter(..) => Role::Active,
            ArgumentKind::Constant(_) => Role::Constant,
        };
        let roles: Vec<_> = self.layout.kinds.iter().map(role).collect();
        let source = Source { holomorphic: self.holomorphic, ..Source::new(self.signature, body, &roles) };
        twin_function(&source, &self.context, lookups, errors)
    }

    /// The impls of `Signature` and `Model` for `marker`, and the description of its `bind`. `outer` has the generics
    /// of a method's `impl`.
    pub fn model(
        &self,
        marker: &Ident,
        twin: TokenStream,
        outer: &Generics,
        lookups: &mut Lookups,
    ) -> (TokenStream, Bind) {
        let runtime = &self.context.runtime;
        let mut named = NameGenerics::new(&self.signature.generics);
        let mut bound = Vec::new();
        let (mut arguments, mut scratch, mut listed) = (Vec::new(), Vec::new(), BTreeMap::new());
        for (index, (input, kind)) in self.signature.inputs.iter().zip(&self.layout.kinds).enumerate() {
            let field = syn::Index::from(bound.len());
            let mut ty = match kind {
                ArgumentKind::Input(_, sequence) => {
                    let borrow = matches!(sequence.form, Form::Vector(_)).then(|| quote!(&));
                    let name = format_ident!("input{index}");
                    arguments.push(quote!(#borrow #name));
                    continue;
                }
                ArgumentKind::Output(Sequence { form: Form::Vector(_), .. }) => {
                    arguments.push(quote!(&mut output));
                    continue;
                }
                ArgumentKind::Output(sequence) => {
                    arguments.push(take(quote!(outputs), sequence));
                    continue;
                }
                ArgumentKind::Scratch(ty) => {
                    let (stored, argument) = self.scratch(ty, scratch.len(), &field, lookups);
                    scratch.push(quote!(__sj::Scratch<#stored>));
                    arguments.push(argument);
                    shared_reference(ty)
                }
                ArgumentKind::Parameter(place, ty) => {
                    let (name, spare) = (format_ident!("parameter{index}"), syn::Index::from(scratch.len()));
                    let (constants, inputs, stored) = (quote!(constants), quote!(inputs), quote!(scratch));
                    let copies = format_ident!("copies{index}");
                    let taken = quote_spanned! {ty.span()=>
                        let mut #copies = #CORE::default::Default::default();
                        let #name = #inputs.parameter(&#constants.#field, &mut #stored.#spare, &mut #copies);
                    };
                    listed.insert(
                        *place,
                        (quote_spanned!(ty.span()=> #constants.#field.items::<Self::Real>()), taken),
                    );
                    scratch.push(quote!(__sj::Vec<__sj::Active<Self::Real, __SjM>>));
                    arguments.push(name.to_token_stream());
                    ty.clone()
                }
                ArgumentKind::Constant(ty) => {
                    let is_closure = !matches!(ty, Type::Reference(_))
                        && closure_arity(ty, &self.signature.generics).is_some();
                    let is_named_closure = is_closure && !matches!(ty, Type::FnPtr(_));
                    let stored = quote!(&constants.#field);
                    arguments.push(if is_named_closure {
                        stored
                    } else {
                        quote_spanned!(ty.span()=> __sj::by_value(#stored))
                    });
                    ty.clone()
                }
            };
            self.context.self_type.iter().for_each(|path| SubstituteSelf(path).visit_type_mut(&mut ty));
            let parameter = match kind {
                &ArgumentKind::Parameter(place, _) => {
                    Some((place, TypeMapper::new(&self.context, lookups).twin(&ty)))
                }
                _ => None,
            };
            named.visit_type_mut(&mut ty);
            bound.push(BoundArgument { name: argument_name(input, index), ty, parameter });
        }
        let types: Vec<_> = bound.iter().map(BoundArgument::stored).collect();

        // A generic parameter that no constant mentions goes into a `PhantomData`, so that the bound function's type
        // still fixes it.
        let generics = named.generics;
        let is_loose = |name: &Ident| !idents(quote!(#(#types)*)).any(|word| word == *name);
        let loose_types = generics.type_params().map(|p| &p.ident).filter(|name| is_loose(name));
        let loose_lengths = generics.const_params().map(|p| &p.ident).filter(|name| is_loose(name));
        let constants = quote!((#(#types,)* ::core::marker::PhantomData<fn() -> (#(#loose_types,)* #([(); #loose_lengths],)*)>,));
        let turbofish = generic_names(&self.signature.generics)
            .into_iter()
            .map(|name| if is_loose(name) { name.to_token_stream() } else { quote!(_) });
        let mode = self.context.self_type.is_some().then(|| quote!(__SjM,));
        let call = quote!(#twin::<#mode #(#turbofish),*>(#(#arguments),*));
        let (signature, run) = (self.signature_impl(marker, &scratch), self.run(call));

        let (items, taken): (Vec<_>, Vec<_>) = listed.into_values().unzip();
        let fingerprints = fingerprints(&bound, &items);

        let all = merge_generics(outer, &generics);
        let (all, _, all_bounds) = all.split_for_impl();
        let model = quote! {
            #signature
            impl #all __sj::Model<#constants> for #marker #all_bounds {
                fn parameters(constants: &#constants, each: &mut dyn ::core::ops::FnMut(&[Self::Real])) {
                    #(__sj::ParameterItem::<Self::Real>::with_reals(#items, &mut *each);)*
                }

                #[inline]
                fn arguments(constants: &#constants, each: &mut dyn ::core::ops::FnMut(__sj::BoundArgument)) {
                    #fingerprints
                }

                fn run<__SjM: __sj::Mode>(
                    constants: &#constants,
                    mut inputs: __sj::Inputs<'_, Self::Real, __SjM>,
                    outputs: __sj::Outputs<'_, Self::Real, __SjM>,
                    scratch: &mut Self::Scratch<__SjM>,
                ) -> ::core::result::Result<(), #runtime::Error> {
                    #(#taken)*
                    #run
                }
            }
        };
        let state = if self.layout.returned.is_some() { quote!(Ready) } else { quote!(NeedsOutputs) };
        let result = quote!(#runtime::Bound<#marker, #constants, #runtime::#state>);
        let (function, marker) = (self.signature.ident.clone(), marker.clone());
        (model, Bind { function, marker, arguments: bound, generics, result })
    }

    /// The type that a plan keeps for a `&mut` argument, and the argument for the twin.
    fn scratch(
        &self,
        ty: &Type,
        place: usize,
        field: &syn::Index,
        lookups: &mut Lookups,
    ) -> (TokenStream, TokenStream) {
        let (place, scratch, constants) = (syn::Index::from(place), quote!(scratch), quote!(constants));
        let types = TypeMapper::new(&self.context, lookups);
        if let Type::Slice(slice) = ty {
            let item = types.twin(&slice.elem);
            return (
                quote!(__sj::Vec<#item>),
                quote_spanned!(ty.span()=> #scratch.#place.of_slice::<__SjM, _>(#constants.#field)),
            );
        }
        let has_twin = types.has_twin(ty);
        (
            types.twin(ty).to_token_stream(),
            quote_spanned!(ty.span()=> #scratch.#place.of::<#has_twin, __SjM, _>(#constants.#field)),
        )
    }

    fn signature_impl(&self, marker: &Ident, scratch: &[TokenStream]) -> TokenStream {
        let elements: Vec<_> =
            self.layout.inputs().into_iter().map(|(_, sequence)| &sequence.element).collect();
        let first = elements[0];
        let output = match (&self.layout.returned, self.layout.output()) {
            (Some(Type::Array(array)), _) => array.elem.to_token_stream(),
            (Some(returned), _) => quote_spanned!(returned.span()=> <#returned as __sj::Returned>::Element),
            (None, output) => output.map(|sequence| &sequence.element).to_token_stream(),
        };
        let entry = if self.holomorphic { first.to_token_stream() } else { quote!(Self::Real) };
        let runtime = &self.context.runtime;
        quote! {
            impl #runtime::Signature for #marker {
                type Real = <#first as __sj::Parts>::Real;
                type Input<'a> = (#(&'a [#elements]),*);
                type Output = #output;
                type Entry = #entry;
                type Scratch<__SjM: __sj::Mode> = (#(#scratch,)*);
            }
        }
    }

    /// The body of `Model::run`: takes the inputs, makes the `call`, and writes the outputs.
    fn run(&self, call: TokenStream) -> TokenStream {
        let inputs = self.layout.inputs().into_iter().map(|(index, sequence)| {
            let (name, taken) = (format_ident!("input{index}"), take(quote!(inputs), sequence));
            quote!(let #name = #taken;)
        });
        let result = match self.layout.failure {
            Failure::Never => call,
            Failure::Err => quote_spanned! {self.signature.output.span()=>
             (match #call { #CORE::result::Result::Ok(value) => value, #CORE::result::Result::Err(error) => return #CORE::result::Result::Err(__sj::failed(error)) })
            },
            Failure::None => quote!(#call.ok_or_else(|| __sj::failed(::core::option::Option::<()>::None))?),
        };
        let finish = match (&self.layout.returned, self.layout.output()) {
            (Some(returned), _) => quote!(outputs.write::<#returned, _>(&#result)),
            (_, Some(Sequence { element, form: Form::Vector(vector) })) => quote! {
                let mut outputs = outputs;
                let mut output = outputs.copy::<#element, _>()?;
                #result;
                outputs.write::<#vector, _>(&output)
            },
            _ => quote!(#result; ::core::result::Result::Ok(())),
        };
        quote!(#(#inputs)* #finish)
    }
}

/// The body of `Model::arguments`. `items` has those of each parameter, in the order of `parameters(..)`.
fn fingerprints(bound: &[BoundArgument], items: &[TokenStream]) -> TokenStream {
    let described = bound.iter().enumerate().map(|(field, BoundArgument { name, parameter, .. })| {
        let (field, place) = (syn::Index::from(field), parameter.as_ref().map(|&(place, _)| place));
        let fingerprint = match place.map(|place| &items[place]) {
            Some(items) => quote!(__sj::ParameterItem::<Self::Real>::layout(#items)),
            None => quote! {
                #CORE::option::Option::Some(__sj::Fingerprint::of(|__sj_visitor| __sj::Part(&constants.#field).visit(__sj_visitor)))
            },
        };
        let (name, is_parameter) = (name.to_string(), place.is_some());
        let argument = quote!(__sj::BoundArgument { name: #name, is_parameter: #is_parameter, fingerprint: #fingerprint });
        (place.unwrap_or(usize::MAX), quote!(each(#argument);))
    });
    let mut described: Vec<_> = described.collect();
    described.sort_by_key(|&(place, _)| place);
    described.into_iter().map(|(_, statement)| statement).collect()
}

fn take(source: TokenStream, Sequence { element, form }: &Sequence) -> TokenStream {
    match form {
        Form::Slice => quote!(#source.slice::<#element>()),
        Form::Array => quote!(#source.array::<#element, _>()?),
        Form::Vector(_) | Form::Value => quote!(#source.vector::<#element, _>()?),
    }
}

fn argument_name(input: &FnArg, index: usize) -> Ident {
    match input {
        FnArg::Receiver(receiver) => receiver.self_token.into(),
        FnArg::Typed(typed) => match &*typed.pat {
            Pat::Ident(name) => name.ident.clone(),
            _ => format_ident!("constant{index}"),
        },
    }
}
