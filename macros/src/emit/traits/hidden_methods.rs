//! Writes the signature and body of a hidden method, in the trait and in its impls.
//!
//! An argument or result of an open type (see `interface.rs`) has a generic type here. The body casts it to the plain
//! or the twin type, after comparing the types at run time.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::visit_mut::VisitMut;
use syn::{Ident, Signature, Type, parse_quote};

use super::interface::HiddenMethod;
use crate::analyze::Role;
use crate::emit::common::scope::{imports, with_runtime_path};
use crate::emit::common::signature::{
    argument_types, argument_types_mut, generic_names, helper_roles, inline, rename_parameters, result_type,
    twin_signature, unsafe_if_needed, with_mode,
};
use crate::lints::allow_lints;
use crate::normalize::SubstituteSelf;
use crate::rewrite::{Context, Lookups, TypeMapper};
use crate::syntax::{borrows, flattened, has_word, typed_inputs};

/// The twin signature of `plain`, with no generic parameters for open types. Those are mapped only if `context` knows
/// `Self`.
pub fn typed_signature(plain: &Signature, context: &Context) -> Signature {
    let context = Context { in_trait: true, ..context.with_generics(&plain.generics) };
    twin_signature(plain, &helper_roles(plain, Role::Constant), None, &context, &mut Lookups::standalone())
}

/// Builds one hidden method.
pub struct HiddenMethodWriter<'a> {
    pub hidden: &'a HiddenMethod,
    pub plain: &'a Signature,
    pub context: &'a Context,
    signature: Signature,
    pub arguments: Vec<Ident>,
}

impl<'a> HiddenMethodWriter<'a> {
    pub fn new(hidden: &'a HiddenMethod, plain: &'a Signature, context: &'a Context) -> Self {
        let unspelled = typed_signature(plain, &Context { self_type: None, ..context.clone() });
        let mut signature = Signature {
            ident: hidden.name.clone(),
            generics: with_mode(&unspelled.generics),
            ..typed_signature(plain, context)
        };
        let (arguments, mut open) = (rename_parameters(&mut signature), Vec::new());
        let typed = argument_types_mut(&mut signature);
        for ((ty, unspelled), &is_open) in typed.zip(argument_types(&unspelled)).zip(&hidden.open) {
            if is_open {
                let name = format_ident!("__SjOpen{}", open.len());
                *ty = parse_quote!(#name);
                open.push(name);
            } else if has_word(unspelled, "impl") {
                ty.clone_from(unspelled);
            }
        }
        if hidden.open_result {
            signature.output = parse_quote!(-> __SjOut);
            open.push(format_ident!("__SjOut"));
        }
        signature
            .generics
            .params
            .extend(open.iter().map(|name| -> syn::GenericParam { parse_quote!(#name) }));
        Self { hidden, plain, context, signature, arguments }
    }

    /// The method with this body. In the trait it requires `Self: Sized`, so that the trait stays dyn-compatible.
    pub fn method(&self, body: TokenStream, in_trait: bool) -> TokenStream {
        let mut signature = self.signature.clone();
        if in_trait {
            signature.generics.make_where_clause().predicates.push(parse_quote!(Self: ::core::marker::Sized));
        }
        let (allow, inline, imports) = (allow_lints(), inline(), imports(self.context));
        let (head, allowed) = (with_runtime_path(self.context, signature), &self.context.allowed);
        quote!(#[doc(hidden)] #allow #allowed #inline #head { #imports #body })
    }

    pub fn receiver(&self) -> impl Iterator<Item = syn::Token![self]> {
        self.plain.receiver().map(|receiver| receiver.self_token).into_iter()
    }

    /// Casts `value` to the type `to`. The evaluation fails unless the two types are equal.
    pub fn cast(&self, value: impl ToTokens, to: impl ToTokens) -> TokenStream {
        cast(self.plain, value, to)
    }

    /// Calls the plain method of `trait_path`, which fails the evaluation unless each argument is constant.
    pub fn call_plain(&self, trait_path: &TokenStream) -> TokenStream {
        let plain = self.plain;
        let has_bounds = |tokens: TokenStream| {
            flattened(tokens)
                .iter()
                .any(|token| token.to_string() == "<" || token.to_string().starts_with("Fn"))
        };
        let (parameters, clause) = (&plain.generics.params, &plain.generics.where_clause);
        if has_bounds(quote!(#parameters #clause))
            || argument_types(plain).any(|ty| has_word(ty, "impl") && has_bounds(ty.to_token_stream()))
        {
            return refusal(plain);
        }
        let (mut before, mut arguments) = (TokenStream::new(), Vec::new());
        if has_word(&plain.inputs, "mut") {
            before.extend(quote!(__sj::Scope::<__SjM>::require_taken();));
        }
        for ((name, ty), &is_open) in self.arguments.iter().zip(argument_types(plain)).zip(&self.hidden.open)
        {
            let is_generic = has_word(ty, "impl");
            arguments.push(match () {
                () if is_open => self.either(name, ty, &self.twin_type(ty), &mut before),
                () if is_generic => name.to_token_stream(),
                () => converted(self.plain, name, ty, &mut before),
            });
        }
        let (name, receiver, given) = (&plain.ident, self.receiver(), generic_names(&plain.generics));
        let call = unsafe_if_needed(
            plain,
            quote!(<Self as #trait_path>::#name::<#(#given),*>(#(#receiver,)* #(#arguments),*)),
        );
        let (own, result) = (result_type(plain), format_ident!("__sj_result"));
        let twin = self.twin_type(&own);
        let finish = match self.hidden.open_result {
            true => self.as_either(&result, &twin),
            false if borrows(&own) => self.cast(&result, quote!(_)),
            false => converted(self.plain, &result, &twin, &mut before),
        };
        quote!({ #before let #result = #call; #finish })
    }

    /// Runs the twin with this `signature` and `body`, whose open types are those that `context` gives.
    pub fn call_twin(&self, signature: &Signature, body: &TokenStream) -> TokenStream {
        let mut before = TokenStream::new();

        for (((typed, name), plain), &is_open) in typed_inputs(signature)
            .zip(&self.arguments)
            .zip(argument_types(self.plain))
            .zip(&self.hidden.open)
        {
            let value = if is_open {
                self.either(name, &typed.ty, plain, &mut before)
            } else {
                name.to_token_stream()
            };
            let pattern = &typed.pat;
            before.extend(quote!(let #pattern = #value;));
        }
        if !self.hidden.open_result {
            return quote!({ #before #body });
        }
        let (twin, result) = (result_type(signature), format_ident!("__sj_result"));
        let finish = self.as_either(&result, &result_type(self.plain));
        quote!({ #before let #result = __sj::once::<#twin>(|| #body); #finish })
    }

    fn twin_type(&self, plain: &Type) -> Type {
        let mut plain = plain.clone();
        self.context.self_type.iter().for_each(|path| SubstituteSelf(path).visit_type_mut(&mut plain));
        TypeMapper::new(&self.context.with_generics(&self.plain.generics), &mut Lookups::standalone())
            .twin(&plain)
    }

    /// Converts the open argument `name`, whose type is either `to` or `other`, to `to`.
    fn either(&self, name: &Ident, to: &Type, other: &Type, before: &mut TokenStream) -> TokenStream {
        let converted = converted(self.plain, self.cast(name, other), to, before);
        quote!(match unsafe { __sj::try_cast::<_, #to>(#name) } {
            ::core::result::Result::Ok(#name) => #name,
            ::core::result::Result::Err(#name) => #converted,
        })
    }

    /// Converts an open result to the type that the caller expects, which is either its own or `other`.
    fn as_either(&self, result: &Ident, other: &Type) -> TokenStream {
        let mut before = TokenStream::new();
        let converted = if borrows(other) {
            result.to_token_stream()
        } else {
            converted(self.plain, result, other, &mut before)
        };
        let converted = self.cast(converted, quote!(__SjOut));
        quote!(match unsafe { __sj::try_cast::<_, __SjOut>(#result) } {
            ::core::result::Result::Ok(#result) => #result,
            ::core::result::Result::Err(#result) => { #before let #result = #converted; #result }
        })
    }
}

/// `value`, lifted or lowered to the type `to`. The declaration of its temporary goes to `before`.
pub fn converted(
    plain: &Signature,
    value: impl ToTokens,
    to: &Type,
    before: &mut TokenStream,
) -> TokenStream {
    let (holder, callee) =
        (format_ident!("__sj_holder{}", before.clone().into_iter().count()), callee(plain));
    before.extend(quote!(let mut #holder = ::core::option::Option::None;));
    quote! {
        __sj::pass::<__SjM, __sj::ToTwin, #to, _, _>(__sj::slot(), #callee, #value)
            .keep().promoted().lifted().coerced().converted().or_refuse().hold(&mut #holder).lend()
    }
}

fn callee(plain: &Signature) -> TokenStream {
    let text = plain.ident.to_string();
    quote_spanned!(plain.ident.span()=> __sj::Callee::named(#text))
}

/// Casts `value` to the equal type `to`. The run-time comparison ignores lifetimes. That is sound, as both types come
/// from the signature of one method, which ties them.
pub fn cast(plain: &Signature, value: impl ToTokens, to: impl ToTokens) -> TokenStream {
    let callee = callee(plain);
    quote!((match (#value,) { (__sj_value,) => unsafe { __sj::cast_or_refuse::<__SjM, _, #to>(__sj_value, #callee) } }))
}

/// A body that fails the evaluation.
pub fn refusal(plain: &Signature) -> TokenStream {
    let callee = callee(plain);
    quote!(__sj::refuse::<__SjM, _>(#callee))
}

/// Calls the hidden method under `path`, with whatever open types the arguments and the result have.
pub fn open_call(
    hidden: &HiddenMethod,
    plain: &Signature,
    path: &TokenStream,
    arguments: TokenStream,
) -> TokenStream {
    let (name, given) = (&hidden.name, generic_names(&plain.generics));
    let open = hidden.open.iter().chain([&hidden.open_result]).filter(|&&is_open| is_open).map(|_| quote!(_));
    unsafe_if_needed(plain, quote!(#path::#name::<__SjM, #(#given,)* #(#open),*>(#arguments)))
}
