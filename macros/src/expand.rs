//! The entry point of both attributes: parses the item and its options, and calls the emitter for that kind of item.
//!
//! The output is always the user's item, then the generated items, then the errors.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::Item;
use syn::visit_mut::VisitMut;

use crate::depth;
use crate::emit::common::lookup_macros::alias_lookup_macro;
use crate::emit::common::scope::cfg_attributes;
use crate::emit::common::signature::can_take_active;
use crate::emit::functions::{function, root_context};
use crate::emit::{c_library, data, impls, macro_rules, traits};
use crate::errors::Errors;
use crate::lints::{allow_lints, allowed_in};
use crate::options::{Attribute, Options};
use crate::rewrite::Context;
use crate::syntax::{METAVARIABLE, Parenthesize, RULES, edition, idents};

/// The item as the user wrote it, its twin, and any errors.
pub fn expand(attribute: Attribute, options: TokenStream, tokens: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let options = errors.keep(depth::check_tokens(&options)).map(|()| options).unwrap_or_default();
    let options = Options::parse(attribute, options, &mut errors);
    let Some(mut item) = parse(&tokens, &mut errors) else { return quote!(#tokens #errors) };
    let context = Context { allowed: allowed_in(&tokens), ..root_context() };
    let twin = match (attribute, &mut item) {
        (Attribute::SparseJacobian, Item::Fn(item)) => {
            let helper = Options::take(Attribute::Differentiable, &mut item.attrs, &mut errors);
            function(item, Some(options), helper, &context, &mut errors)
        }
        (Attribute::SparseJacobian, _) => {
            errors.at(head(&item), "`#[sparse_jacobian]` goes on a function with a body; other items take `#[differentiable]`");
            TokenStream::new()
        }
        (Attribute::Differentiable, _) if options.skip => TokenStream::new(),
        (Attribute::Differentiable, item) => differentiable(item, options, &context, &mut errors).unwrap_or_else(|| {
            let kinds = "a function with a body, a struct, an enum, a type alias, an `impl`, a trait, a `macro_rules!`, an `extern` block or an inline module";
            errors.at(head(item), format!("`#[differentiable]` goes on {kinds}"));
            TokenStream::new()
        }),
    };
    quote!(#item #twin #errors)
}

/// `None` after an error, and for a syntax error, which rustc reports itself.
fn parse(tokens: &TokenStream, errors: &mut Errors) -> Option<Item> {
    errors.keep(depth::check_tokens(tokens))?;
    if let Some(name) =
        idents(tokens).find(|name| name == RULES || name.to_string().starts_with(METAVARIABLE))
    {
        errors.at(name, "this name is reserved for generated code; choose another");
        return None;
    }
    let item = syn::parse2(tokens.clone())
        .or_else(|_| syn::parse2(edition::name_parameters(tokens.clone())))
        .ok()?;
    let mut item = errors.keep(depth::checked_item(item))?;
    Parenthesize.visit_item_mut(&mut item);
    Some(item)
}

/// The twin of `item`, or `None` if it is of a kind that has none.
fn differentiable(
    item: &mut Item,
    options: Options,
    context: &Context,
    errors: &mut Errors,
) -> Option<TokenStream> {
    if let Some(option) = options.name.iter().chain(options.slopes.iter().map(|(name, _)| name)).next()
        && !matches!(item, Item::Fn(_))
    {
        errors.at(option, "only a function takes options; remove them");
    }
    if let Some(path) = options.definition.as_ref().filter(|_| !matches!(item, Item::Impl(_))) {
        errors.at(path, "only an `impl` takes the path of a definition; remove it");
    }
    let context = &Context { definition: options.definition.clone(), ..context.clone() };
    Some(match item {
        Item::Fn(item) => {
            let entry = Options::take(Attribute::SparseJacobian, &mut item.attrs, errors);
            function(item, entry, Some(options), context, errors)
        }
        Item::Struct(item) => data::twin(&item.clone().into(), context),
        Item::Enum(item) => data::twin(&item.clone().into(), context),
        Item::Type(alias) if alias.generics.params.is_empty() => {
            data::pointer_alias(alias, context).unwrap_or_default()
        }
        Item::Macro(rules) if rules.ident.is_some() => macro_rules::twin(rules, context),
        Item::Type(alias) => alias_lookup_macro(&alias.vis, &alias.ident, "generic_twin", context),
        Item::Impl(block) if let Some(deferred) = impls::defer_to_trait_macro(block, context) => {
            *item = Item::Verbatim(deferred);
            TokenStream::new()
        }
        Item::Impl(item) => {
            let (named, hidden) = impls::twin(item, None, context, errors);
            quote!(#named #hidden)
        }
        Item::Trait(item) => traits::twin(item, context, errors),
        Item::ForeignMod(block) => c_library::twins(block, context, errors),
        Item::Mod(syn::ItemMod { content: Some((_, items)), .. }) => {
            let twins: Vec<_> = items.iter_mut().filter_map(|item| member(item, context, errors)).collect();
            items.extend(twins.into_iter().map(Item::Verbatim));
            TokenStream::new()
        }
        _ => return None,
    })
}

/// The twin of an item in a `#[differentiable] mod`.
fn member(item: &mut Item, context: &Context, errors: &mut Errors) -> Option<TokenStream> {
    let attrs = match item {
        Item::Fn(syn::ItemFn { attrs, .. })
        | Item::Struct(syn::ItemStruct { attrs, .. })
        | Item::Enum(syn::ItemEnum { attrs, .. })
        | Item::Type(syn::ItemType { attrs, .. })
        | Item::Impl(syn::ItemImpl { attrs, .. })
        | Item::Trait(syn::ItemTrait { attrs, .. })
        | Item::Mod(syn::ItemMod { attrs, .. }) => attrs,
        _ => return None,
    };
    if let Some(skip) = Options::take_skip(attrs) {
        let (allow, keep_import_used) = (allow_lints(), skip.keep_import_used());
        return Some(quote!(#allow #keep_import_used));
    }
    // An item with its own attribute is expanded by rustc later, after `cfg` has been evaluated.
    if Attribute::is_among(attrs) {
        return None;
    }
    if !cfg_attributes(attrs).is_empty() {
        let runtime = &context.runtime;
        attrs.push(syn::parse_quote!(#[#runtime::differentiable]));
        return None;
    }
    match item {
        Item::Fn(item) if !can_take_active(&item.sig) => None,
        _ => differentiable(item, Options::default(), context, errors),
    }
}

/// The first two tokens of an item after its attributes, as the span of an error.
fn head(item: &Item) -> TokenStream {
    let is_attribute =
        |token: &proc_macro2::TokenTree| matches!(token.to_string().chars().next(), Some('#' | '['));
    item.to_token_stream().into_iter().skip_while(is_attribute).take(2).collect()
}
