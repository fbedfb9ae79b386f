//! The call sites of remote methods: twins whose `impl` could not name the twin type. See `emit/impls/remote.rs`.
//!
//! Such a twin is an impl of the runtime's `Method`, keyed by the hash of its name. For a call `p.area()`, this file
//! declares a local trait with a method `area` that forwards to that impl.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::Ident;
use syn::ext::IdentExt;

use crate::keys;
use crate::rewrite::Rewriter;
use crate::syntax::{lint_exempt, prefixed};

impl Rewriter<'_> {
    /// Declares the forwarding trait for methods called `name` with `count` arguments besides `self`.
    pub fn import_remote_method(&mut self, name: &Ident, count: usize) {
        let key = keys::of_name(&name.to_string());
        self.import_by_key("method", name, count, quote!(#key));
    }

    /// Like [`Self::import_remote_method`], for a method that a marked trait in scope adds to floats or slices.
    pub fn import_extension_method(&mut self, name: &Ident, count: usize) {
        let ask = prefixed("__sj_key_", &lint_exempt(name));
        self.lookups.fallback(&ask, |fallback| {
            quote! {
                trait #fallback { fn #ask(&self) -> __sj::Key<0> { __sj::Key } }
                impl<T: ?::core::marker::Sized> #fallback for &T {}
                const #ask: u64 = __sj::first_key(&|it| it.#ask(), &|it| it.#ask(), &|it| it.#ask());
            }
        });
        self.import_by_key("extension", name, count, quote!(#ask));
    }

    fn import_by_key(&mut self, kind: &str, name: &Ident, count: usize, key: TokenStream) {
        let ((values, types), name, is_lenient) =
            (parameters(count), lint_exempt(name), self.context.is_lenient);
        self.lookups.fallback(&format_ident!("__sj_{kind}{count}_{}", name.unraw()), |forwarder| {
            let method = quote!(__sj::Method<W, #key, M, (Self, #(#types,)*)>);
            let [found, any] = [quote!('static), quote!('a)].map(|lifetime| quote!(__sj::Found<#lifetime, W::Owner>));
            let only = (kind == "extension").then(|| quote!(: __sj::Extended));
let present = is_lenient.then(|| quote!(+ __sj::Present));
            quote! {
                trait #forwarder<W: __sj::Owned, M, #(#types),*>: #method + ::core::marker::Sized {
                    #[inline(always)]
                    fn #name(self, #(#values: #types),*) -> <W as #found>::Out<<Self as #method>::Out> where for<'a> W: #any {
                        <W as #found>::found(<Self as #method>::call((self, #(#values,)*)))
                    }
                }
                impl<T #only, W: __sj::Owned #present, M, #(#types),*> #forwarder<W, M, #(#types),*> for T where T: #method {}
            }
        });
    }

    /// Like [`Self::import_remote_method`], for associated functions.
    pub fn import_remote_function(&mut self, name: &Ident, count: usize) {
        let (key, (values, types)) = (keys::of_name(&format!("::{name}")), parameters(count));
        let name = lint_exempt(name);
        self.lookups.fallback(&format_ident!("__sj_function{count}_{}", name.unraw()), |forwarder| {
            let method = quote!(__sj::Method<W, #key, M, (#(#types,)*)>);
            quote! {
                trait #forwarder<W, M, #(#types),*>: #method {
                    #[inline(always)]
                    fn #name(#(#values: #types),*) -> <Self as #method>::Out { <Self as #method>::call((#(#values,)*)) }
                }
                impl<T, W, M, #(#types),*> #forwarder<W, M, #(#types),*> for T where T: #method {}
            }
        });
    }
}

fn parameters(count: usize) -> (Vec<Ident>, Vec<Ident>) {
    (0..count).map(|index| (format_ident!("__sj_argument{index}"), format_ident!("A{index}"))).unzip()
}
