//! Maps types to their twin types.
//!
//! ```text
//! &[f64]   =>   &[__sj::Active<f64, __SjM>]
//! Point    =>   __sj::TwinOf<Point, { whether it has a twin }, __SjM>
//! usize    =>   usize
//! ```

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{GenericArgument, Ident, Path, PathArguments, Type, TypePath, parse_quote};

use super::lookups::{LookupArms, Lookups};
use super::{Context, may_be_marked_trait};
use crate::known;
use crate::syntax::{flattened, has_arguments, has_word, idents, last_name, prefixed};

/// What `f64` and `f32` are mapped to.
#[derive(Clone, Copy, PartialEq)]
pub enum FloatMapping {
    Active,
    /// `_`, where the context decides between a constant and an active number.
    Inferred,
    /// `impl Operand`, so that the caller may pass plain or active numbers.
    Generic,
}

pub struct TypeMapper<'a> {
    context: &'a Context,
    lookups: &'a mut Lookups,
    floats: FloatMapping,
}

/// The name of the twin that stands beside the definition of a type.
pub fn twin_name(name: &Ident) -> Ident {
    prefixed("__sj_", name)
}

impl<'a> TypeMapper<'a> {
    pub fn new(context: &'a Context, lookups: &'a mut Lookups) -> Self {
        Self { context, lookups, floats: FloatMapping::Active }
    }

    pub fn floats(self, floats: FloatMapping) -> Self {
        Self { floats, ..self }
    }

    pub fn twin(mut self, ty: &Type) -> Type {
        let mut ty = ty.clone();
        self.visit_type_mut(&mut ty);
        ty
    }

    /// Like [`Self::twin`], for a parameter. With `may_point`, the type may be a marked alias of a function pointer, or
    /// an array of them.
    pub fn parameter(mut self, ty: &Type, may_point: bool) -> Type {
        if let (Type::Array(array), true) = (ty, may_point) {
            return Type::Array(syn::TypeArray {
                elem: self.parameter(&array.elem, true).into(),
                ..array.clone()
            });
        }
        let mut twin = ty.clone();
        self.visit_type_mut(&mut twin);
        match ty {
            Type::Path(TypePath { qself: None, path, .. })
                if may_point
                    && !self.lookups.standalone
                    && path.get_ident().is_some_and(|name| {
                        ![known::FLOATS, known::DISCRETE_TYPES, known::COMPLEX, known::FOREIGN_OWNERS]
                            .iter()
                            .any(|names| names.has(name))
                    })
                    && !self.context.is_generic(path) =>
            {
                let lookup = self.lookups.of(path);
                Type::Verbatim(quote!(#lookup!([parameter] [#twin] [#twin] [#twin] [#twin])))
            }
            _ => twin,
        }
    }

    /// A const expression that tells whether `ty` has a twin.
    pub fn has_twin(&self, ty: &impl ToTokens) -> TokenStream {
        quote!({ use __sj::fallbacks::HasNoTwin as _; <__sj::Has<#ty>>::TWIN })
    }

    /// The twin of the type `path` under its real name and not through an alias, as the header of an `impl` needs.
    pub fn by_name(&mut self, path: &Path) -> Path {
        let mut path = path.clone();
        self.visit_path_mut(&mut path);
        let last = path.segments.last_mut().expect("a path has a segment");
        last.ident = twin_name(&last.ident);
        if let PathArguments::AngleBracketed(generics) = &mut last.arguments {
            let lifetimes =
                generics.args.iter().take_while(|argument| matches!(argument, GenericArgument::Lifetime(_)));
            generics.args.insert(lifetimes.count(), parse_quote!(__SjM));
        }
        path
    }

    /// The path `owner` followed by `rest`, with `owner` replaced by its twin type if it has one. For a trait, or a
    /// generic type without its arguments, the item's lookup macro writes the path.
    pub fn owner(
        &mut self,
        owner: &Path,
        rest: TokenStream,
        plain: TokenStream,
        after: TokenStream,
    ) -> TokenStream {
        let mut mapped = owner.clone();
        self.visit_path_mut(&mut mapped);
        let span = owner.span();
        let is_bare = !has_arguments(owner);
        let question =
            if is_bare { quote!(owner [#owner] [#rest]) } else { quote!(instance [#owner] [#rest]) };
        let choice = LookupArms {
            function: plain.clone(),
            twinned: quote_spanned!(span=> __sj::TwinOf::<#owner, true, __SjM> #rest),
            generic: quote_spanned!(span=> __sj::TwinOf::<#mapped, true, __SjM> #rest),
            plain,
        };
        self.lookups.choose(owner, question, choice, after)
    }

    /// The twin of a complex type that is named as in `num_complex`.
    pub fn complex(&self, path: &Path) -> Option<TokenStream> {
        let last = path.segments.last()?;
        let real = match (last.ident.to_string().as_str(), &last.arguments) {
            ("Complex64", _) => quote!(f64),
            ("Complex32", _) => quote!(f32),
            ("Complex", PathArguments::AngleBracketed(generics)) => {
                let mentions_generics =
                    idents(&generics.args).any(|name| self.context.generics.contains(&name));
                (!mentions_generics).then(|| generics.args.to_token_stream())?
            }
            ("Complex", _) => quote!(_),
            _ => return None,
        };
        Some(quote_spanned!(path.span()=> __sj::ActiveComplex::<#real, __SjM>))
    }

    fn path(&mut self, ty: &mut TypePath) -> Option<TokenStream> {
        let (name, span): (_, Span) = (last_name(&ty.path), ty.span());
        if ty.qself.is_some() || self.context.is_generic(&ty.path) || known::DISCRETE_TYPES.has(&name) {
            return None;
        }
        if known::FLOATS.has(&name) {
            return Some(match self.floats {
                FloatMapping::Active => quote_spanned!(span=> __sj::Active<#ty, __SjM>),
                FloatMapping::Inferred => quote_spanned!(span=> _),
                FloatMapping::Generic => quote_spanned!(span=> impl __sj::Operand<#ty, __SjM>),
            });
        }
        if let Some(complex) = self.complex(&ty.path) {
            return Some(if self.floats == FloatMapping::Inferred { quote!(_) } else { complex });
        }
        if !has_arguments(&ty.path) {
            let has_twin = self.has_twin(ty);
            return Some(quote_spanned!(span=> __sj::TwinOf<#ty, #has_twin, __SjM>));
        }
        if known::CONTAINERS.has(&name) || known::COMPLEX.has(&name) {
            self.visit_path_mut(&mut ty.path);
            return None;
        }
        if self.lookups.standalone && has_word(&ty, "Self") {
            self.visit_path_mut(&mut ty.path);
            return None;
        }
        if self.lookups.standalone && !idents(&ty).any(|word| known::FLOATS.has(&word)) {
            let is_concrete = !flattened(&ty).iter().any(|token| {
                token.to_string() == "'"
                    || self.context.generics.iter().any(|name| *name == token.to_string())
            });
            let has_twin = if is_concrete { self.has_twin(ty) } else { quote!(true) };
            return Some(quote_spanned!(span=> __sj::TwinOf<#ty, #has_twin, __SjM>));
        }
        let floats = std::mem::replace(&mut self.floats, FloatMapping::Active);
        self.visit_path_mut(&mut ty.path);
        self.floats = floats;
        if self.lookups.standalone {
            return None;
        }
        // The type comes after the lookup's arms and not in each, so that the output stays linear in the depth of its
        // arguments.
        let twin = quote_spanned!(span=> __sj::Twinned<__SjM,);
        let plain = quote_spanned!(span=> __sj::Id<);
        let choice = LookupArms { function: twin.clone(), twinned: twin.clone(), generic: twin, plain };
        Some(self.lookups.choose(&ty.path, TokenStream::new(), choice, quote_spanned!(span=> #ty>)))
    }
}

impl VisitMut for TypeMapper<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::Path(path) => self.path(path).into_iter().for_each(|twin| *ty = Type::Verbatim(twin)),
            Type::ImplTrait(_) | Type::TraitObject(_) | Type::FnPtr(_) => {
                let floats = std::mem::replace(&mut self.floats, FloatMapping::Active);
                visit_mut::visit_type_mut(self, ty);
                self.floats = floats;
            }
            Type::Ptr(_) => {}
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }

    /// Skips names in upper case, as a const argument parses as a type.
    fn visit_generic_argument_mut(&mut self, argument: &mut GenericArgument) {
        let is_constant = |name: String| {
            name.len() > 1 && !name.contains(char::is_lowercase) && !name.ends_with(char::is_numeric)
        };
        if !matches!(argument, GenericArgument::Type(Type::Path(ty)) if is_constant(last_name(&ty.path))) {
            visit_mut::visit_generic_argument_mut(self, argument);
        }
    }

    /// A marked trait keeps its plain arguments, for twin types too.
    fn visit_trait_bound_mut(&mut self, bound: &mut syn::TraitBound) {
        let plain = bound.path.clone();
        visit_mut::visit_trait_bound_mut(self, bound);
        let last = |path: &Path| path.segments.last().map(|last| last.arguments.clone());
        if !self.lookups.standalone
            && may_be_marked_trait(&plain)
            && let Some(PathArguments::AngleBracketed(unmapped)) = last(&plain)
            && let Some(PathArguments::AngleBracketed(mapped)) =
                bound.path.segments.last_mut().map(|last| &mut last.arguments)
        {
            let lookup = self.lookups.of(&plain);
            for pair in unmapped.args.iter().zip(&mut mapped.args) {
                if let (GenericArgument::Type(plain), GenericArgument::Type(twin))
                | (
                    GenericArgument::AssocType(syn::AssocType { ty: plain, .. }),
                    GenericArgument::AssocType(syn::AssocType { ty: twin, .. }),
                ) = pair
                    && plain.to_token_stream().to_string() != twin.to_token_stream().to_string()
                {
                    *twin = Type::Verbatim(quote!(#lookup!([] [#plain] [#plain] [#plain] [#twin])));
                }
            }
        }
    }

    fn visit_expr_mut(&mut self, _: &mut syn::Expr) {}
}
