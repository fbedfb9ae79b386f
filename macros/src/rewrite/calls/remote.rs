//! Lets a call reach a method whose `impl` could not name the twin type. The runtime's `remote` says how.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::Ident;
use syn::ext::IdentExt;

use crate::keys;
use crate::rewrite::Rewriter;
use crate::syntax::{prefixed, quiet};

impl Rewriter<'_> {
    /// Brings into scope the methods `name` that take this many arguments beside `self`.
    pub fn reach_method(&mut self, name: &Ident, count: usize) {
        let key = keys::of_name(&name.to_string());
        self.reach_by_key("method", name, count, quote!(#key));
    }

    /// The same for the method that the marked trait in scope gives a float or a slice, if there is such a trait.
    pub fn reach_extension(&mut self, name: &Ident, count: usize) {
        let ask = prefixed("__sj_key_", &quiet(name));
        self.lookups.fallback(&ask, |fallback| {
            quote! {
                trait #fallback { fn #ask(&self) -> __sj::Key<0> { __sj::Key } }
                impl<T: ?::core::marker::Sized> #fallback for &T {}
                const #ask: u64 = __sj::first_key(&|it| it.#ask(), &|it| it.#ask(), &|it| it.#ask());
            }
        });
        self.reach_by_key("extension", name, count, quote!(#ask));
    }

    fn reach_by_key(&mut self, kind: &str, name: &Ident, count: usize, key: TokenStream) {
        let ((values, types), name, is_lenient) = (parameters(count), quiet(name), self.context.is_lenient);
        self.lookups.fallback(&format_ident!("__sj_{kind}{count}_{}", name.unraw()), |reach| {
            let method = quote!(__sj::Method<W, #key, M, (Self, #(#types,)*)>);
            let [found, any] = [quote!('static), quote!('a)].map(|lifetime| quote!(__sj::Found<#lifetime, W::Owner>));
            let only = (kind == "extension").then(|| quote!(: __sj::Extended));
let present = is_lenient.then(|| quote!(+ __sj::Present));
            quote! {
                trait #reach<W: __sj::Owned, M, #(#types),*>: #method + ::core::marker::Sized {
                    #[inline(always)]
                    fn #name(self, #(#values: #types),*) -> <W as #found>::Out<<Self as #method>::Out> where for<'a> W: #any {
                        <W as #found>::found(<Self as #method>::call((self, #(#values,)*)))
                    }
                }
                impl<T #only, W: __sj::Owned #present, M, #(#types),*> #reach<W, M, #(#types),*> for T where T: #method {}
            }
        });
    }

    /// The same for the associated functions `name`.
    pub fn reach_function(&mut self, name: &Ident, count: usize) {
        let (key, (values, types)) = (keys::of_name(&format!("::{name}")), parameters(count));
        let name = quiet(name);
        self.lookups.fallback(&format_ident!("__sj_function{count}_{}", name.unraw()), |reach| {
            let method = quote!(__sj::Method<W, #key, M, (#(#types,)*)>);
            quote! {
                trait #reach<W, M, #(#types),*>: #method {
                    #[inline(always)]
                    fn #name(#(#values: #types),*) -> <Self as #method>::Out { <Self as #method>::call((#(#values,)*)) }
                }
                impl<T, W, M, #(#types),*> #reach<W, M, #(#types),*> for T where T: #method {}
            }
        });
    }
}

fn parameters(count: usize) -> (Vec<Ident>, Vec<Ident>) {
    (0..count).map(|index| (format_ident!("__sj_argument{index}"), format_ident!("A{index}"))).unzip()
}
