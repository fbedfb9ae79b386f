//! Generates `bind`, which stores an entry point's constant arguments.
//!
//! ```text
//! fn f(x: &[f64], k: f64) -> Vec<f64>   =>   impl f { pub fn bind(k: f64) -> Bound<f, (f64, ..), Ready> }
//! ```
//!
//! `bind` has a twin too, for nested derivatives. Its `parameters(..)` may be active in the calling function.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Generics, Ident, Type, parse_quote};

use crate::emit::common::signature::{clone_bound, with_mode};
use crate::syntax::prefixed;

/// An argument that `bind` takes.
pub struct BoundArgument {
    pub name: Ident,
    /// Its type, with every lifetime named.
    pub ty: Type,
    /// For a parameter, its place in `parameters(..)` and its twin type.
    pub parameter: Option<(usize, Type)>,
}

impl BoundArgument {
    /// The type in which a bound function holds it.
    pub fn stored(&self) -> TokenStream {
        let ty = &self.ty;
        if self.parameter.is_some() { quote!(__sj::Given<#ty>) } else { quote!(#ty) }
    }

    fn declared(&self) -> TokenStream {
        let Self { name, ty, .. } = self;
        if name == "self" && !matches!(ty, Type::Reference(_)) { quote!(self) } else { quote!(#name: #ty) }
    }

    fn declared_in_twin(&self) -> TokenStream {
        let name = &self.name;
        self.parameter.as_ref().map_or_else(|| self.declared(), |(_, twin)| quote!(#name: #twin))
    }
}

/// The description of one `bind` function.
pub struct Bind {
    /// The function's own name.
    pub function: Ident,
    pub marker: Ident,
    pub arguments: Vec<BoundArgument>,
    pub generics: Generics,
    /// The type of the bound function.
    pub result: TokenStream,
}

impl Bind {
    pub fn plain(&self, name: &Ident) -> TokenStream {
        let (Self { result, .. }, (generics, _, bounds)) = (self, self.generics.split_for_impl());
        let declared = self.arguments.iter().map(BoundArgument::declared);
        let stored = self.arguments.iter().map(|BoundArgument { name, parameter, .. }| {
            if parameter.is_some() { quote!(__sj::Given::Value(#name)) } else { quote!(#name) }
        });
        let doc = format!("Binds the constant arguments of `{}`, in order.", self.function);
        quote! {
            #[doc = #doc]
            #[must_use]
            pub fn #name #generics (#(#declared),*) -> #result #bounds {
                __sj::bound((#(#stored,)* ::core::marker::PhantomData,))
            }
        }
    }

    /// The twin of a free function's `bind`, for an `impl` that is generic over the mode.
    pub fn twin(&self) -> TokenStream {
        self.twin_with(&format_ident!("__sj_bind"), self.generics.clone(), None)
    }

    /// The twin of the method `name` of `owner`, and the view that leads to it. `outer` has the generics of its `impl`.
    pub fn twin_of_method(&self, name: &Ident, owner: &Type, outer: &Generics) -> Option<TokenStream> {
        let receiver = self.arguments.first().filter(|first| first.name == "self")?;
        self.arguments.iter().find(|argument| argument.parameter.is_some())?;
        let mut generics = self.generics.clone();
        let predicates = &mut generics.make_where_clause().predicates;
        let held = if let Type::Reference(syn::TypeReference { lifetime, .. }) = &receiver.ty {
            predicates.push(parse_quote!('__sj_view: #lifetime));
            quote!(self.0)
        } else {
            predicates.push(clone_bound(owner.clone()));
            quote!(::core::clone::Clone::clone(self.0))
        };
        let (twin, view) = (self.twin_with(name, generics, Some(held)), prefixed("__sj_view_", name));
        let mut all = with_mode(outer);
        all.params.insert(0, parse_quote!('__sj_view));
        let ((all, _, _), (outer, _, bounds)) = (all.split_for_impl(), outer.split_for_impl());
        Some(quote! {
            pub struct Binder<'a, M, T>(&'a T, ::core::marker::PhantomData<M>);
            impl #all Binder<'__sj_view, __SjM, #owner> #bounds { #twin }
            impl #outer #owner #bounds {
                #[doc(hidden)]
                pub fn #view<__SjM>(&self) -> Binder<'_, __SjM, Self> { Binder(self, ::core::marker::PhantomData) }
            }
        })
    }

    /// The twin of `bind` under this `name`. For a method, `receiver` is the expression that gets `self` from the view.
    fn twin_with(&self, name: &Ident, mut generics: Generics, receiver: Option<TokenStream>) -> TokenStream {
        let Self { marker, result, .. } = self;
        // A struct does not meet this bound. That is an error only where it is bound in a twin.
        for (_, twin) in self.arguments.iter().flat_map(|argument| &argument.parameter) {
            let twin = if let Type::Reference(reference) = twin { &reference.elem } else { twin };
            let bound = parse_quote!((#twin): __sj::Numbers<<#marker as __sj::Signature>::Real, __SjM>);
            generics.make_where_clause().predicates.push(bound);
        }
        let (generics, _, bounds) = generics.split_for_impl();
        let others = &self.arguments[usize::from(receiver.is_some())..];
        let own = receiver.iter().map(|_| quote!(self));
        let declared = own.chain(others.iter().map(BoundArgument::declared_in_twin));
        let mut parameters: Vec<_> = others
            .iter()
            .filter_map(|argument| Some((argument.parameter.as_ref()?.0, &argument.name)))
            .collect();
        parameters.sort_by_key(|&(place, _)| place);
        let parameters =
            parameters.iter().map(|(_, name)| quote!(let #name = __sj_carried.parameter(#name);));
        let (receiver, names) = (receiver.iter(), others.iter().map(|argument| &argument.name));
        quote! {
            #[doc(hidden)]
            pub fn #name #generics (#(#declared),*) -> __sj::Nested<#marker, #result, __SjM> #bounds {
                let mut __sj_carried = __sj::Carried::default();
                #(#parameters)*
                __sj::nested(__sj::bound((#(#receiver,)* #(#names,)* ::core::marker::PhantomData,)), __sj_carried)
            }
        }
    }
}

/// A method for the twin type of `owner` that lowers the receiver, so that `name` can be called on it. The receiver
/// must be constant.
pub fn lowered_receiver(name: &Ident, owner: &Type) -> TokenStream {
    let lower = prefixed("__sj_plain_", name);
    quote! {
        #[doc(hidden)]
        pub fn #lower<'__sj_held>(&self, callee: __sj::Callee, holder: &'__sj_held mut ::core::option::Option<#owner>) -> &'__sj_held #owner
        where
            Self: __sj::Lift<__SjM, Plain = #owner>,
        {
            holder.insert(__sj::Lift::<__SjM>::lower(self, callee))
        }
    }
}
