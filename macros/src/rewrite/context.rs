//! The information about enclosing items that rewriting a body needs: `Self`, generic parameters, trait bounds and
//! options.

use proc_macro2::TokenStream;
use syn::visit::Visit;
use syn::{Ident, ItemFn, Path};

use super::lookups;
use crate::errors::Errors;
use crate::known;
use crate::syntax::{flattened, is_float_type, last_name, where_predicates};

type EmitFunction = fn(&mut ItemFn, &Context, &mut Errors) -> TokenStream;

/// The surroundings of the function that is being rewritten.
#[derive(Clone)]
pub struct Context {
    /// The path of the runtime crate.
    pub runtime: TokenStream,
    /// Generates the items beside a nested function. It belongs to `emit`, which this module cannot import.
    pub emit_nested: EmitFunction,
    /// The `allow`s of the marked item.
    pub allowed: TokenStream,
    /// What `Self` stands for, unless that is generic.
    pub self_type: Option<Path>,
    /// The type and const parameters in scope.
    pub generics: Vec<Ident>,
    /// Whether the enclosing `impl` is for a type that is generic, may borrow or has no size.
    pub has_open_owner: bool,
    /// The function's constant parameters that are closures, with their number of arguments.
    pub closures: Vec<(Ident, usize)>,
    /// Whether the signature is that of a hidden method of a trait.
    pub in_trait: bool,
    /// In a trait, the methods that have hidden twins, with their number of type and const parameters.
    pub trait_methods: Vec<(Ident, usize)>,
    /// The trait bounds in scope that may be marked. A method call on a generic value is looked up through them.
    pub bounds: Vec<Path>,
    /// The option `definition` of the enclosing `impl`.
    pub definition: Option<Path>,
    /// Whether there is a bound such as `f64: From<T>`.
    pub converts_floats: bool,
    /// Whether there is a bound such as `T: Mul<f64>`, on an operator with another type on its right.
    pub has_operators: bool,
    /// Whether a call of a method with no twin fails at run time instead of compile time.
    pub is_lenient: bool,
    /// The fallback items of the enclosing function, if this one is nested.
    pub fallbacks: Option<lookups::Fallbacks>,
}

impl Context {
    /// The context of an item that lies in no other.
    pub fn new(runtime: TokenStream, emit_nested: EmitFunction) -> Self {
        Self {
            runtime,
            emit_nested,
            allowed: TokenStream::new(),
            self_type: None,
            generics: Vec::new(),
            has_open_owner: false,
            closures: Vec::new(),
            in_trait: false,
            trait_methods: Vec::new(),
            bounds: Vec::new(),
            definition: None,
            converts_floats: false,
            has_operators: false,
            is_lenient: false,
            fallbacks: None,
        }
    }

    /// Whether the first name in `path` is `Self` or a type parameter.
    pub(super) fn is_generic(&self, path: &Path) -> bool {
        path.segments
            .first()
            .is_some_and(|first| first.ident == "Self" || self.generics.contains(&first.ident))
    }

    pub fn with_generics(&self, generics: &syn::Generics) -> Self {
        let names = generics
            .type_params()
            .map(|p| p.ident.clone())
            .chain(generics.const_params().map(|p| p.ident.clone()));
        let bounds = self.bounds_with(|search| search.visit_generics(generics));
        let is_on_float = |bound: &syn::WherePredicate| matches!(bound, syn::WherePredicate::Type(bound) if is_float_type(&bound.bounded_ty));
        let converts_floats = self.converts_floats || where_predicates(generics).any(is_on_float);
        Self {
            generics: self.generics.iter().cloned().chain(names).collect(),
            bounds,
            converts_floats,
            has_operators: self.has_operators || has_mixed_operator(generics),
            ..self.clone()
        }
    }

    pub fn with_signature(&self, signature: &syn::Signature) -> Self {
        let bounds = self.bounds_with(|search| search.visit_signature(signature));
        Self { bounds, ..self.with_generics(&signature.generics) }
    }

    fn bounds_with(&self, visit: impl FnOnce(&mut Bounds)) -> Vec<Path> {
        let mut search = Bounds(self.bounds.clone());
        visit(&mut search);
        search.0
    }
}

fn has_mixed_operator(generics: &syn::Generics) -> bool {
    let tokens = flattened(generics).into_iter().chain(flattened(&generics.where_clause));
    let words: Vec<_> = tokens.map(|token| token.to_string()).collect();
    words.windows(3).any(|three| {
        let is_operator =
            known::OPERATOR_TRAITS.has(&three[0]) || three[0] == "PartialOrd" || three[0] == "PartialEq";
        is_operator
            && three[1] == "<"
            && three[2] != "Output"
            && generics.type_params().all(|own| own.ident != three[2])
    })
}

struct Bounds(Vec<Path>);

impl Visit<'_> for Bounds {
    fn visit_trait_bound(&mut self, bound: &syn::TraitBound) {
        if may_be_marked_trait(&bound.path)
            && self.0.iter().all(|known| last_name(known) != last_name(&bound.path))
        {
            self.0.push(bound.path.clone());
        }
        syn::visit::visit_trait_bound(self, bound);
    }

    fn visit_type_trait_object(&mut self, _: &syn::TypeTraitObject) {}
}

pub fn may_be_marked_trait(path: &Path) -> bool {
    let name = last_name(path);
    !known::FOREIGN_TRAITS.has(&name)
        && !known::UNMARKED_TRAITS.has(&name)
        && !known::STANDARD_CRATES.has(&path.segments[0].ident)
        && !path.segments.iter().any(|segment| segment.ident == "Self")
}
