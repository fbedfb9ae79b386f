//! The twin of an `impl` block. Each method gets up to two twins:
//!
//! | Receiver | The twin is | Generated in |
//! |---|---|---|
//! | Constant | `__sj_twin_<name>` on the user's type, reached through a view | `constant_receiver.rs` |
//! | Active | `<name>` on the twin type, if there is one | `twin_type.rs`, `remote.rs` |
//!
//! For an `impl` of a trait, see `same_trait.rs` (operators and other standard traits) and `user_trait.rs`.

mod constant_receiver;
mod definition;
mod header;
mod remote;
mod same_trait;
mod shadowing;
mod trait_for_twin;
mod twin_type;
mod user_trait;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::visit_mut::VisitMut;
use syn::{Generics, ImplItem, ImplItemFn, ItemImpl, PathArguments, Type, parse_quote};

pub use user_trait::{defer_to_trait_macro, implement};

use super::arrays;
use super::common::outline::{may_decide, outline};
use super::common::scope::{cfg_attributes, in_anonymous_const, local_type};
use super::common::signature::{
    can_take_active, dead_code_guard, generic_names, helper_roles, is_generic, rename_parameters,
    twin_function, unsafe_if_needed,
};
use super::common::views::{
    builder_view, has_constant_twin, no_dispatcher, no_function, no_view, receiver_gate,
};
use super::traits::interface::TraitInterface;
use crate::analyze::Role;
use crate::errors::Errors;
use crate::normalize::{SubstituteAssociatedTypes, SubstituteSelf};
use crate::options::{Attribute, Options};
use crate::rewrite::{Context, Lookups, TypeMapper};
use crate::syntax::{flattened, has_arguments, has_word, idents, is_float_type, last_name};
use crate::twin::Source;
use crate::{keys, known};
use definition::substitute;
use twin_type::{TwinMethod, if_defined, twin_type};

/// A method, with the options of its attributes.
pub struct Method<'a> {
    pub item: &'a ImplItemFn,
    pub entry: Option<Options>,
    pub helper: Options,
}

/// The items that must be visible beside the `impl`, and the hidden ones. `interface` is that of the trait, if it is
/// marked.
pub fn twin(
    item: &mut ItemImpl,
    interface: Option<&TraitInterface>,
    context: &Context,
    errors: &mut Errors,
) -> (TokenStream, TokenStream) {
    let (mut context, mut head) =
        (context.with_generics(&item.generics), ItemImpl { items: Vec::new(), ..item.clone() });
    context.has_open_owner = item.generics.params.len() > item.generics.const_params().count()
        || flattened(&item.self_ty)
            .iter()
            .any(|token| ["'", "&", "dyn", "str"].contains(&token.to_string().as_str()));
    context.has_open_owner |= matches!(*item.self_ty, Type::Slice(_));
    let is_one_type = context.definition.as_ref().map(|path| substitute(&mut head, path, errors));
    if let Type::Path(syn::TypePath { qself: None, path, .. }) = &*head.self_ty {
        let mut path = path.clone();
        for segment in &mut path.segments {
            if let PathArguments::AngleBracketed(arguments) = &mut segment.arguments {
                arguments.colon2_token = Some(Default::default());
            }
        }
        context.self_type = Some(path);
    }
    arrays::mark_methods(item, &context);
    let options: Vec<_> = methods_mut(item)
        .map(|method| {
            [Attribute::SparseJacobian, Attribute::Differentiable]
                .map(|ours| Options::take(ours, &mut method.attrs, errors))
        })
        .collect();
    let is_generic_block = !item.generics.params.is_empty();
    for (method, _) in methods_mut(item).zip(&options).filter(|(_, [entry, _])| entry.is_some()) {
        method
            .attrs
            .extend((is_generic_block || is_generic(&method.sig)).then(|| parse_quote!(#[allow(dead_code)])));
    }

    let mut block = ImplBlock { item: ItemImpl { items: item.items.clone(), ..head }, context: &context };
    let types = block
        .item
        .items
        .iter()
        .filter_map(|member| if let ImplItem::Type(ty) = member { Some(ty.clone()) } else { None });
    let mut substitution = SubstituteAssociatedTypes(types.chain(block.inherited_type()).collect());
    methods_mut(&mut block.item).for_each(|method| substitution.visit_impl_item_fn_mut(method));
    let methods: Vec<_> = methods(&block.item)
        .zip(options)
        .map(|(item, [entry, helper])| Method { item, entry, helper: helper.unwrap_or_default() })
        .collect();
    let (mut lookups, mut markers, mut items) = (Lookups::default(), TokenStream::new(), local_type());
    items.extend(is_one_type);
    items.extend(
        methods
            .iter()
            .flat_map(|method| method.entry.iter().chain([&method.helper]))
            .filter_map(Options::keep_import_used),
    );

    if is_of_foreign_trait(item) {
        // An impl needs all of its methods, so one `skip` leaves it without a twin.
        if !methods.iter().any(|method| method.helper.skip) {
            let methods: Vec<_> = methods.iter().map(|method| method.item).collect();
            items.extend(block.same_trait(&methods, None, &mut lookups, errors));
        }
        return (markers, in_anonymous_const(items, lookups, &context));
    }
    for method in &methods {
        let cfg = cfg_attributes(&method.item.attrs);
        let for_constants = match &method.entry {
            Some(options) => {
                let (marker, bound) = block.bound_method(method.item, options, &mut lookups, errors);
                markers.extend(marker);
                bound
            }
            None if interface.is_some() => continue,
            None => block.for_constants(method, &mut lookups, errors),
        };
        items.extend(quote!(#cfg const _: () = { #for_constants };));
    }
    if let Some(interface) = interface {
        item.items
            .extend(block.hidden_methods(interface, &methods, errors).into_iter().map(ImplItem::Verbatim));
    }
    if item.trait_.is_none() {
        items.extend(block.declarations(&methods));
        if let Some(owner) = block.named_owner() {
            items.extend(if_defined(owner, TokenStream::new(), block.declare_remote(), &mut lookups));
        }
    }
    if let Some(same) =
        interface.and_then(|interface| block.as_same_trait(interface, &methods, &mut lookups, errors))
    {
        items.extend(same);
    } else {
        let on_twin: Vec<_> =
            methods.iter().filter_map(|method| block.for_twin(method, &mut lookups)).collect();
        let (declaration, extension) = block.extension(&on_twin).unwrap_or_default();
        markers.extend(declaration);
        items.extend(match item.trait_ {
            Some(_) => block.trait_on_twin_type(interface, &on_twin, extension, &mut lookups),
            None => {
                let skipped =
                    methods.iter().filter(|method| method.helper.skip || !method.helper.slopes.is_empty());
                let views = skipped.flat_map(|Method { item, .. }| {
                    let cfg = cfg_attributes(&item.attrs);
                    let missing = no_function(&item.sig, &block.item.self_ty);
                    [no_view(&item.sig), no_dispatcher(&item.sig), missing]
                        .into_iter()
                        .flatten()
                        .map(move |view| (cfg.clone(), view))
                });
                let more = views
                    .map(|(cfg, view)| quote!(#cfg #view))
                    .chain(block.written_by_macros(&mut lookups))
                    .collect();
                block.on_twin_type(&on_twin, more, extension, &mut lookups)
            }
        });
    }
    (markers, in_anonymous_const(items, lookups, &context))
}

/// Whether the trait's name is that of a standard trait. If it has no arguments and is implemented for a float, the
/// orphan rule shows that it is the user's.
pub fn is_of_foreign_trait(item: &ItemImpl) -> bool {
    let is_for_float = |path: &syn::Path| is_float_type(&item.self_ty) && !has_arguments(path);
    item.trait_
        .as_ref()
        .is_some_and(|(path, _)| known::FOREIGN_TRAITS.has(last_name(path)) && !is_for_float(path))
}

/// The methods that get twins, which are all but those over arrays.
fn methods(item: &ItemImpl) -> impl Iterator<Item = &ImplItemFn> {
    let all = item
        .items
        .iter()
        .filter_map(|item| if let ImplItem::Fn(method) = item { Some(method) } else { None });
    all.filter(|method| !arrays::mentions_arrays(&method.sig))
}

fn methods_mut(item: &mut ItemImpl) -> impl Iterator<Item = &mut ImplItemFn> {
    let all = item
        .items
        .iter_mut()
        .filter_map(|item| if let ImplItem::Fn(method) = item { Some(method) } else { None });
    all.filter(|method| !arrays::mentions_arrays(&method.sig))
}

/// An `impl` with its associated types substituted. The files of this folder add its methods.
pub struct ImplBlock<'a> {
    pub item: ItemImpl,
    pub context: &'a Context,
}

impl ImplBlock<'_> {
    /// The associated type that `DerefMut` or `IndexMut` has from its supertrait, for the twin.
    fn inherited_type(&self) -> Option<syn::ImplItemType> {
        let last = self.item.trait_.as_ref()?.0.segments.last()?;
        let (twin, arguments) = (self.owner_twin(&mut Lookups::standalone()), &last.arguments);
        let (name, ty) = match last.ident.to_string().as_str() {
            "DerefMut" => (quote!(Target), quote!(<#twin as ::core::ops::Deref>::Target)),
            "IndexMut" => (quote!(Output), quote!(<#twin as ::core::ops::Index #arguments>::Output)),
            _ => return None,
        };
        self.item.generics.params.is_empty().then(|| syn::parse2(quote!(type #name = #ty;)).ok())?
    }

    /// The generics of the `impl`, with twin types in their bounds.
    pub fn generics(&self, lookups: &mut Lookups) -> Generics {
        let mut generics = self.item.generics.clone();
        self.context.self_type.iter().for_each(|path| SubstituteSelf(path).visit_generics_mut(&mut generics));
        // The type's own parameters must meet the bounds of its definition.
        let is_free = |tokens: TokenStream| {
            !idents(tokens).any(|word| {
                self.context.generics.contains(&word) && has_word(&self.item.self_ty, &word.to_string())
            })
        };
        let mut types = TypeMapper::new(self.context, lookups);
        generics
            .type_params_mut()
            .filter(|parameter| is_free(parameter.ident.to_token_stream()))
            .for_each(|parameter| types.visit_type_param_mut(parameter));
        let predicates = generics.where_clause.iter_mut().flat_map(|clause| &mut clause.predicates);
        predicates
            .filter(|predicate| is_free(predicate.to_token_stream()))
            .for_each(|predicate| types.visit_where_predicate_mut(predicate));
        generics
    }

    /// The twin of `method` for an active receiver.
    fn for_twin(&self, method: &Method<'_>, lookups: &mut Lookups) -> Option<TwinMethod> {
        let (Method { item, entry, helper }, mut if_called) = (method, Errors::default());
        if !can_take_active(&item.sig) && item.sig.asyncness.is_none() {
            return self.plain_for_twin(item);
        }
        (entry.is_none() && !helper.skip && helper.slopes.is_empty() && can_take_active(&item.sig))
            .then_some(())?;
        // The method may never be called on an active receiver, so its errors are deferred until it is.
        let context = Context { is_lenient: true, ..self.context.clone() };
        let roles = helper_roles(&item.sig, Role::Active);
        let (source, name) = (Source::new(&item.sig, &item.block, &roles), &item.sig.ident);
        let (signature, body) = twin_function(&source, &context, lookups, &mut if_called);
        let mut twin = (signature, if_called.into_failing_body().unwrap_or(body));
        let outline = self
            .named_owner()
            .filter(|_| self.item.trait_.is_none() && may_decide(&source))
            .and_then(|owner| {
                let owner = twin_type(owner, self.context, lookups);
                outline(&source, &mut twin, |given| quote!(<#owner>::#name::<#given>), &context, lookups)
            });
        let (signature, body) = twin;
        Some(TwinMethod {
            cfg: cfg_attributes(&item.attrs),
            plain: item.sig.clone(),
            signature,
            body,
            outline,
        })
    }

    /// For a function that takes no float: a forwarder on the twin type, as a call goes there if an argument may be
    /// active.
    fn plain_for_twin(&self, item: &ImplItemFn) -> Option<TwinMethod> {
        let owner =
            self.named_owner().filter(|_| self.item.trait_.is_none() && !item.sig.inputs.is_empty())?;
        let mut signature = syn::Signature { constness: None, abi: None, ..item.sig.clone() };
        SubstituteSelf(owner).visit_signature_mut(&mut signature);
        let (arguments, name, given) =
            (rename_parameters(&mut signature), &item.sig.ident, generic_names(&item.sig.generics));
        let call = unsafe_if_needed(&signature, quote!(#owner::#name::<#(#given),*>(#(#arguments),*)));
        Some(TwinMethod {
            cfg: cfg_attributes(&item.attrs),
            plain: item.sig.clone(),
            signature,
            body: quote!({ #call }),
            outline: None,
        })
    }

    /// The marker impls and methods through which call sites and trait impls learn the type's inherent methods.
    fn declarations(&self, methods: &[Method<'_>]) -> TokenStream {
        let ((generics, _, bounds), owner) = (self.item.generics.split_for_impl(), &self.item.self_ty);
        let (mut members, mut declared) = (TokenStream::new(), TokenStream::new());
        for Method { item, entry, helper } in methods {
            let (cfg, key) = (cfg_attributes(&item.attrs), keys::of_name(&item.sig.ident.to_string()));
            let has_view = !helper.skip
                && (entry.is_some() || has_constant_twin(&item.sig) || builder_view(&item.sig).is_some());
            let views = [
                receiver_gate(&item.sig),
                no_view(&item.sig).filter(|_| !has_view),
                no_dispatcher(&item.sig),
            ]
            .into_iter()
            .flatten();
            members.extend(quote!(#(#cfg #views)*));
            let name = &item.sig.ident;
            if self.item.generics.params.is_empty() && !is_generic(&item.sig) {
                declared.extend(quote!(#cfg const _: () = _ = <#owner>::#name;));
            } else {
                let dead_code_guard = dead_code_guard(&item.sig, quote!(Self::#name));
                members.extend(quote!(#cfg #dead_code_guard));
            }
            if self.item.generics.params.is_empty() {
                declared.extend(quote!(#cfg impl __sj::Declares<#key> for #owner {}));
            }
        }
        quote!(impl #generics #owner #bounds { #members } #declared)
    }
}
