//! Functions over the runtime's `Array`. They need no twin, as arrays record the operations on them.
//!
//! Only the closures that they pass to `map` work on plain numbers, and `maps.rs` rewrites those in place.

mod bind;
mod maps;

use proc_macro2::TokenStream;
use syn::visit::{self, Visit};
use syn::{GenericArgument, ImplItem, ItemFn, ItemImpl, PathArguments, Signature, Type, parse_quote};

use crate::errors::Errors;
use crate::options::{Attribute, Options};
use crate::rewrite::Context;
use crate::syntax::{idents, last_name};

/// Whether `ty` is the runtime's `Array` and not another crate's, going by whether its second argument is a device.
fn is_array(ty: &Type, signature: &Signature) -> bool {
    let Type::Path(syn::TypePath { path, .. }) = ty else { return false };
    let Some(PathArguments::AngleBracketed(generics)) = path.segments.last().map(|last| &last.arguments)
    else {
        return false;
    };
    let Some(GenericArgument::Type(device)) = generics.args.get(1) else { return false };
    let Some(name) = idents(device).last() else { return false };
    let generics = &signature.generics;
    let is_device = match generics.type_params().any(|parameter| parameter.ident == name) {
        true => idents(generics).chain(idents(&generics.where_clause)).any(|word| word == "Device"),
        // The generics of the enclosing `impl` are not available here, so in a method `D` counts as a device.
        false => {
            name == "Cpu"
                || name == "Cuda"
                || name == "Device"
                || signature.receiver().is_some() && name == "D"
        }
    };
    ["Array", "SparseArray"].contains(&last_name(path).as_str()) && is_device
}

/// Whether the signature names an array anywhere.
pub fn mentions_arrays(signature: &Signature) -> bool {
    struct ArraySearch<'a>(&'a Signature, bool);

    impl Visit<'_> for ArraySearch<'_> {
        fn visit_type(&mut self, ty: &Type) {
            self.1 |= is_array(ty, self.0);
            visit::visit_type(self, ty);
        }
    }

    let mut finder = ArraySearch(signature, false);
    finder.visit_signature(signature);
    finder.1
}

/// Rewrites the maps in `item`. Returns its `bind` if `entry` has the options of a `#[sparse_jacobian]`.
pub fn expand(
    item: &mut ItemFn,
    entry: Option<Options>,
    helper: Option<Options>,
    context: &Context,
    errors: &mut Errors,
) -> TokenStream {
    if let Some((argument, _)) = helper.iter().flat_map(|options| &options.slopes).next() {
        errors.at(argument, "a function of arrays takes no slopes; state them for the function that it maps");
    }
    item.attrs.push(parse_quote!(#[allow(dead_code)]));
    let written = item.clone();
    maps::rewrite(item, &[], context, errors);
    let mentions = entry.iter().chain(&helper).filter_map(Options::keep_import_used);
    item.block.stmts.splice(
        ..0,
        mentions.map(|keep_import_used| parse_quote!(#[allow(unused_imports)] #keep_import_used)),
    );
    entry.map(|options| bind::bind(&written, &options, context, errors)).unwrap_or_default()
}

/// Puts `#[differentiable]` on each method over arrays, so that it is expanded on its own.
pub fn mark_methods(block: &mut ItemImpl, context: &Context) {
    let runtime = &context.runtime;
    for item in &mut block.items {
        if let ImplItem::Fn(method) = item
            && mentions_arrays(&method.sig)
            && !Attribute::is_among(&method.attrs)
        {
            method.attrs.push(parse_quote!(#[#runtime::differentiable]));
        }
    }
}
