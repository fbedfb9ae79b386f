//! The twin of a struct or an enum: the same type with twin types in its fields, and the impls that convert between the
//! two.
//!
//! ```text
//! struct P { x: f64, n: usize }   =>   struct __sj_P<__SjM> { x: Active<f64, __SjM>, n: usize }
//! ```

mod fields;

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::punctuated::Punctuated;
use syn::{Attribute, Data, DeriveInput, Field, Fields, Ident, Path, Token, parse_quote};

use self::fields::{fields, named_parameter};
use super::common::generics::without_defaults;
use super::common::lookup_macros::{alias_lookup_macro, define_lookup_macro};
use super::common::scope::{cfg_attributes, in_anonymous_const, is_declared, with_runtime_path};
use super::common::signature::{generic_names, with_mode};
use crate::keys;
use crate::lints::allow_lints;
use crate::rewrite::{Context, Lookups, TypeMapper, definition_name, twin_name};
use crate::syntax::{
    flattened, has_word, idents, is_discrete_type, last_name, lint_exempt, where_predicates,
};

/// The derives that active numbers support.
const DERIVES: [&str; 6] = ["Clone", "Copy", "Debug", "Default", "PartialEq", "PartialOrd"];

/// A struct, or one variant of an enum.
struct Variant<'a> {
    /// `::Name`, or nothing for a struct.
    suffix: TokenStream,
    /// Its `#[cfg]`s.
    cfg: TokenStream,
    fields: &'a Fields,
}

pub fn twin(item: &DeriveInput, context: &Context) -> TokenStream {
    let variants: Vec<Variant<'_>> = match &item.data {
        Data::Struct(data) => vec![Variant::of_struct(&data.fields)],
        Data::Enum(data) => data
            .variants
            .iter()
            .map(|syn::Variant { attrs, ident, fields, .. }| Variant {
                suffix: quote!(::#ident),
                cfg: cfg_attributes(attrs),
                fields,
            })
            .collect(),
        Data::Union(_) => Vec::new(),
    };
    let context = &context.with_generics(&item.generics);
    let mut lookups = Lookups::standalone();
    let (name, twin_name, visibility) = (&item.ident, twin_name(&item.ident), &item.vis);
    let mut twin = DeriveInput {
        attrs: derives(&item.attrs),
        ident: lint_exempt(&twin_name),
        generics: with_mode(&item.generics),
        ..item.clone()
    };
    let mut holds_floats = false;
    let mut map = |field: &mut Field| {
        field.attrs.retain(|attr| attr.path().is_ident("cfg"));
        if !is_discrete_type(&field.ty) {
            field.ty = TypeMapper::new(context, &mut lookups).twin(&field.ty);
            holds_floats |= has_word(&field.ty, "__SjM");
        }
    };
    match &mut twin.data {
        Data::Struct(data) => data.fields.iter_mut().for_each(map),
        Data::Enum(data) => data.variants.iter_mut().for_each(|variant| {
            variant.attrs.retain(|attr| attr.path().is_ident("default") || attr.path().is_ident("cfg"));
            variant.discriminant = None;
            variant.fields.iter_mut().for_each(&mut map);
        }),
        Data::Union(_) => {}
    }
    if !holds_floats {
        let listed = || in_anonymous_const(fields(item, &variants), Lookups::default(), context);
        let is_packed =
            item.attrs.iter().any(|attr| attr.path().is_ident("repr") && has_word(attr, "packed"));
        return its_own_twin(item, context).or_else(|| (!is_packed).then(listed)).unwrap_or_default();
    }

    let (generics, twin_arguments, bounds) = twin.generics.split_for_impl();
    let (_, arguments, _) = item.generics.split_for_impl();
    let (plain_type, twin_type) = (quote!(#name #arguments), quote!(#twin_name #twin_arguments));
    let (leaves, constructor) = (leaves(&variants), constructor(&twin));
    let parameters = without_defaults(&twin.generics).params.into_iter().collect::<Vec<_>>();
    let predicates: Vec<_> = where_predicates(&item.generics).collect();
    let mut impls = quote! {
        impl #generics __sj::Twin<__SjM> for #plain_type #bounds { type Out = #twin_type; }
        impl #generics __sj::Twin<__SjM> for #twin_type #bounds { type Out = Self; }
        impl<#(#parameters,)* __SjLocal> __sj::Head<true, true, __SjLocal, (__SjM,)> for #plain_type #bounds { type Out = #twin_type; }
        impl #generics __sj::Builtin for #twin_type where Self: ::core::marker::Copy, #(#predicates,)* {}
        __sj::forward_operators! { [[#(#parameters,)*] #plain_type, #(#predicates,)*] #twin_type }
        impl #generics __sj::Guarded for #twin_type #bounds {}
        impl #generics __sj::Compound for #twin_type #bounds {}
        impl #generics __sj::Leaves for #twin_type #bounds { #leaves }
        impl #generics #twin_type #bounds { #constructor }
    };
    if item.generics.lifetimes().next().is_none() {
        impls.extend([lifts(item, &twin, &variants, context), fields(&twin, &variants)]);
    }
    impls.extend([fields(item, &variants), named_parameter(item)]);
    let is_generic = item.generics.params.iter().next().is_some();
    if !is_generic {
        // `?` needs this to convert the error of a call that had only constant arguments.
        impls.extend(quote! {
            impl<__SjM: __sj::Mode> ::core::convert::From<#name> for #twin_type where #name: __sj::Lift<__SjM, Lifted = Self> {
                fn from(__sj_plain: #name) -> Self { __sj::Lift::<__SjM>::lift(&__sj_plain) }
            }
        });
        impls.extend(dereference(name, &twin_type));
    }
    let definition = alias_lookup_macro(visibility, &definition_name(name), "type_twin", context);
    let lookup_macro = if is_generic {
        generic_lookup_macro(item)
    } else {
        alias_lookup_macro(visibility, name, "type_twin", context)
    };
    let (declaration, impls) =
        (with_runtime_path(context, &twin), in_anonymous_const(impls, Lookups::default(), context));
    let (allow, allowed) = (allow_lints(), &context.allowed);
    quote!(#[doc(hidden)] #allow #allowed #declaration #lookup_macro #definition #impls)
}

/// Makes a generic type with no floats of its own its own twin. That is needed where no lookup macro can be used, as in
/// another type's field.
fn its_own_twin(item: &DeriveInput, context: &Context) -> Option<TokenStream> {
    item.generics.type_params().next()?;
    let (name, generics, (_, arguments, _)) =
        (&item.ident, with_mode(&item.generics), item.generics.split_for_impl());
    let predicates: Vec<_> = where_predicates(&item.generics).collect();
    let (generics, _, _) = generics.split_for_impl();
    let impls = quote! {
        impl #generics __sj::Twin<__SjM> for #name #arguments where #(#predicates,)* { type Out = Self; }
        impl #generics __sj::Lift<__SjM> for #name #arguments where Self: ::core::clone::Clone, #(#predicates,)* {
            type Lifted = Self;
            type Plain = Self;
            fn lift(&self) -> Self { ::core::clone::Clone::clone(self) }
            fn lower(&self, _: __sj::Callee) -> Self { ::core::clone::Clone::clone(self) }
        }
    };
    Some(in_anonymous_const(impls, Lookups::default(), context))
}

/// `Deref` for the twin type. It forwards to the user's `Deref` if there is one, and else to the runtime's `Lacking`,
/// which reports a missing method.
fn dereference(plain: &Ident, twin: &TokenStream) -> TokenStream {
    let (is_own, text) = (is_declared(plain, "Deref"), format!("a method of {plain}"));
    let (through, through_mut) =
        (quote!(__sj::Through<#is_own, __SjM, #twin>), quote!(__sj::ThroughMut<#is_own, __SjM, #twin>));
    quote! {
        impl<__SjM: __sj::Mode> ::core::ops::Deref for #twin {
            type Target = <#plain as #through>::Target;
            #[inline(always)] #[track_caller]
            fn deref(&self) -> &Self::Target { <#plain as #through>::deref(self, #text) }
        }
        impl<__SjM: __sj::Mode> ::core::ops::DerefMut for #twin where #plain: #through_mut {
            #[inline(always)] #[track_caller]
            fn deref_mut(&mut self) -> &mut Self::Target { <#plain as #through_mut>::deref_mut(self, #text) }
        }
    }
}

/// The lookup macro of a generic type. It fills in a `_` for each generic argument that a path leaves out.
fn generic_lookup_macro(item: &DeriveInput) -> TokenStream {
    let holes = generic_names(&item.generics).into_iter().map(|_| quote!(_)).collect::<Vec<_>>();
    let twin = quote!(__sj::TwinOf::<$($path)*<#(#holes),*>, true, __SjM>);
    let rules = quote! {
        ([owner [$($path:tt)*] [$($item:tt)*]] $function:tt $type:tt $generic:tt $plain:tt $($rest:tt)*) => { #twin $($item)* $($rest)* };
        ([twin [$($path:ident)::+] $($entry:tt)*] $($others:tt)*) => { __sj::TwinOf::<$($path)::+<#(#holes),*>, true, __SjM>::__sj_new };
        ($($question:tt)*) => { __sj::generic_twin! { $($question)* } };
    };
    define_lookup_macro(&item.vis, [&item.ident], keys::of_item(&item.ident), rules)
}

fn derives(attrs: &[Attribute]) -> Vec<Attribute> {
    let lists = attrs.iter().filter(|attr| attr.path().is_ident("derive"));
    let paths = lists
        .filter_map(|attr| attr.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated).ok())
        .flatten();
    let kept = paths.filter(|path| DERIVES.contains(&last_name(path).as_str()));
    vec![parse_quote!(#[derive(#(#kept),*)])]
}

impl<'a> Variant<'a> {
    fn of_struct(fields: &'a Fields) -> Self {
        Self { suffix: TokenStream::new(), cfg: TokenStream::new(), fields }
    }

    fn field_cfgs(&self) -> impl Iterator<Item = TokenStream> {
        self.fields.iter().map(|field| cfg_attributes(&field.attrs))
    }

    fn names(&self, prefix: &str) -> Vec<Ident> {
        (0..self.fields.len()).map(|index| format_ident!("{prefix}{index}")).collect()
    }

    /// A pattern or a literal of the type `owner`.
    fn with(&self, owner: &impl ToTokens, fields: &[impl ToTokens]) -> TokenStream {
        let (suffix, cfgs, members) = (&self.suffix, self.field_cfgs(), self.fields.members());
        quote!(#owner #suffix { #(#cfgs #members: #fields),* })
    }
}

/// The method of the runtime's `Leaves`, which visits each field so that a fork can merge values of this type.
fn leaves(variants: &[Variant<'_>]) -> TokenStream {
    let arms = variants.iter().enumerate().map(|(index, variant)| {
        let names = variant.names("field");
        let pattern = variant.with(&quote!(Self), &names);
        let (cfg, cfgs) = (&variant.cfg, variant.field_cfgs());
        let shape = (variants.len() > 1).then(|| quote!(walk.shape(#index);));
        quote!(#cfg #pattern => { #shape #(#cfgs walk.field(__sj::Yield(#names).leaves());)* })
    });
    quote!(fn walk(&mut self, walk: &mut impl __sj::LeafVisitor) { match self { #(#arms)* } })
}

/// The function `__sj_new` for a tuple struct, as call sites name the twin type by an alias, which cannot be called.
fn constructor(twin: &DeriveInput) -> Option<TokenStream> {
    let Data::Struct(syn::DataStruct { fields: fields @ Fields::Unnamed(_), .. }) = &twin.data else {
        return None;
    };
    let (names, types) = (Variant::of_struct(fields).names("field"), fields.iter().map(|field| &field.ty));
    Some(quote!(#[inline(always)] pub fn __sj_new(#(#names: #types),*) -> Self { Self(#(#names),*) }))
}

/// `Lift` for the type and for its twin, each under the condition that its fields can be copied.
fn lifts(item: &DeriveInput, twin: &DeriveInput, variants: &[Variant<'_>], context: &Context) -> TokenStream {
    let (name, twin_name) = (&item.ident, &twin.ident);
    let ((_, arguments, _), (generics, twin_arguments, _)) =
        (item.generics.split_for_impl(), twin.generics.split_for_impl());
    let mut lookups = Lookups::standalone();
    let mut field_trait = |field: &Field| {
        let (ty, mapped) = (&field.ty, TypeMapper::new(context, &mut lookups).twin(&field.ty));
        let is_generic = idents(ty).any(|word| context.generics.contains(&word));
        let has_twin = match flattened(&mapped).iter().any(|token| token.to_string() == "__SjM") {
            true if is_generic => quote!(true),
            false if is_generic => quote!(false),
            _ => TypeMapper::new(context, &mut lookups).has_twin(ty),
        };
        (
            quote!(__sj::Field<#has_twin, __SjM>),
            quote!(__sj::Field<#has_twin, __SjM, Lifted = #mapped, Plain = #ty>),
            mapped,
        )
    };
    let described: Vec<Vec<_>> = variants
        .iter()
        .map(|variant| variant.fields.iter().map(|field| (field, field_trait(field))).collect())
        .collect();
    let own_bounds: Vec<_> = where_predicates(&item.generics).collect();

    let implement = |is_twin: bool| {
        let (mut bounds, mut lift, mut lower, mut lift_into) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (variant, fields) in variants.iter().zip(&described) {
            let (names, places) = (variant.names("field"), variant.names("place"));
            let mut copiers = Vec::new();
            for (field, (field_trait, bound, mapped)) in fields {
                let ty = if is_twin { mapped } else { &field.ty };
                // A where clause cannot have a `#[cfg]`, so a conditional field gets no bound.
                bounds.extend(
                    field
                        .attrs
                        .iter()
                        .all(|attr| !attr.path().is_ident("cfg"))
                        .then(|| quote!((#ty): #bound)),
                );
                copiers.push(quote!(<#ty as #field_trait>));
            }
            let each = |call: &dyn Fn(&TokenStream, &Ident) -> TokenStream| -> Vec<_> {
                copiers.iter().zip(&names).map(|(c, name)| call(c, name)).collect()
            };
            let pattern = variant.with(&quote!(Self), &names);
            let lifted = variant.with(twin_name, &each(&|copier, name| quote!(#copier::lift(#name))));
            let lowered = variant.with(name, &each(&|copier, name| quote!(#copier::lower(#name, callee))));
            let place = variant.with(twin_name, &places);
            let (cfg, cfgs) = (&variant.cfg, variant.field_cfgs());
            lift.push(quote!(#cfg #pattern => #lifted));
            lower.push(quote!(#cfg #pattern => #lowered));
            lift_into
                .push(quote!(#cfg (#pattern, #place) => { #(#cfgs #copiers::lift_into(#names, #places);)* }));
        }
        let own = if is_twin { quote!(#twin_name #twin_arguments) } else { quote!(#name #arguments) };
        quote! {
            impl #generics __sj::Lift<__SjM> for #own where #(#own_bounds,)* #(#bounds),* {
                type Lifted = #twin_name #twin_arguments;
                type Plain = #name #arguments;
                #[inline(always)]
                fn lift(&self) -> Self::Lifted { match self { #(#lift),* } }
                #[inline(always)]
                fn lower(&self, callee: __sj::Callee) -> Self::Plain { match self { #(#lower),* } }
                fn lift_into(&self, place: &mut Self::Lifted) {
                    match (self, place) { #(#lift_into)* (_, place) => *place = <Self as __sj::Lift<__SjM>>::lift(self) }
                }
            }
        }
    };
    [false, true].into_iter().map(implement).collect()
}

/// The lookup macro for an alias of a function pointer. It maps a parameter of that type to a pointer to a twin.
pub fn pointer_alias(alias: &syn::ItemType, context: &Context) -> Option<TokenStream> {
    matches!(*alias.ty, syn::Type::FnPtr(_)).then_some(())?;
    let twin = TypeMapper::new(context, &mut Lookups::standalone()).twin(&alias.ty);
    let rules = quote! {
        ([parameter] $($others:tt)*) => { #twin };
        ($($question:tt)*) => { __sj::no_twin! { $($question)* } };
    };
    Some(define_lookup_macro(&alias.vis, [&alias.ident], keys::of_item(alias), rules))
}
