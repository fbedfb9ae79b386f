//! Functions of arrays. They need no twin, as an array notes what is done to it. Only their maps do.

mod bind;
mod maps;

use proc_macro2::TokenStream;
use syn::visit::{self, Visit};
use syn::{GenericArgument, ImplItem, ItemFn, ItemImpl, PathArguments, Signature, Type, parse_quote};

use crate::errors::Errors;
use crate::options::{Attribute, Options};
use crate::rewrite::Context;
use crate::syntax::{idents, last_name};

/// Whether this is the runtime's `Array`, and not another crate's. Its second argument is then a device.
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
        // A parameter of the `impl` around a method is not in sight.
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
pub fn is_about_arrays(signature: &Signature) -> bool {
    struct Finder<'a>(&'a Signature, bool);

    impl Visit<'_> for Finder<'_> {
        fn visit_type(&mut self, ty: &Type) {
            self.1 |= is_array(ty, self.0);
            visit::visit_type(self, ty);
        }
    }

    let mut finder = Finder(signature, false);
    finder.visit_signature(signature);
    finder.1
}

/// Gives the maps in `item` their twins. With an `entry`, the options of `#[sparse_jacobian]`, returns `bind`.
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
    let mentions = entry.iter().chain(&helper).filter_map(Options::mention);
    item.block.stmts.splice(..0, mentions.map(|mention| parse_quote!(#[allow(unused_imports)] #mention)));
    entry.map(|options| bind::bind(&written, &options, context, errors)).unwrap_or_default()
}

/// Leaves each method of arrays to an attribute of its own.
pub fn mark_methods(block: &mut ItemImpl, context: &Context) {
    let runtime = &context.runtime;
    for item in &mut block.items {
        if let ImplItem::Fn(method) = item
            && is_about_arrays(&method.sig)
            && !Attribute::is_among(&method.attrs)
        {
            method.attrs.push(parse_quote!(#[#runtime::differentiable]));
        }
    }
}
