//! Recognizes the types that can be an entry point's inputs and outputs: slices, arrays, and vectors of nalgebra and
//! ndarray.

use syn::{GenericArgument, Ident, PathArguments, Type};

use crate::known;
use crate::syntax::{has_bounds, idents, is_discrete_type, last_name};

/// The type of an input or an output.
#[derive(Clone)]
pub struct Sequence {
    pub element: Type,
    pub form: Form,
}

#[derive(Clone)]
pub enum Form {
    Slice,
    Array,
    /// A reference to this vector of another crate.
    Vector(Box<Type>),
    /// Such a vector or a view, by value.
    Value,
}

impl Sequence {
    pub fn is_foreign(&self) -> bool {
        matches!(self.form, Form::Vector(_) | Form::Value)
    }
}

pub fn ungrouped(ty: &Type) -> &Type {
    match ty {
        Type::Paren(inner) if !has_bounds(&inner.elem) => ungrouped(&inner.elem),
        _ => ty,
    }
}

pub fn referent(ty: &Type, mutable: bool) -> Option<&Type> {
    match ungrouped(ty) {
        Type::Reference(reference) if reference.mutability.is_some() == mutable => {
            Some(ungrouped(&reference.elem))
        }
        _ => None,
    }
}

pub fn sequence(ty: &Type, mutable: bool) -> Option<Sequence> {
    let (owned, viewed) = ([known::VECTORS], [known::VECTORS, known::VECTOR_VIEWS]);
    let (element, form) = match referent(ty, mutable) {
        Some(Type::Slice(slice)) => (&*slice.elem, Form::Slice),
        Some(Type::Array(array)) => (&*array.elem, Form::Array),
        Some(vector) => {
            (entries(vector, if mutable { &owned } else { &viewed })?, Form::Vector(vector.clone().into()))
        }
        None => (entries(ty, if mutable { &[known::MUTABLE_VECTOR_VIEWS] } else { &viewed })?, Form::Value),
    };
    let element = ungrouped(element);
    (matches!(element, Type::Path(_)) && !is_discrete_type(element))
        .then(|| Sequence { element: element.clone(), form })
}

/// The type of the entries of a vector with one of these names.
fn entries<'a>(vector: &'a Type, names: &[known::Names]) -> Option<&'a Type> {
    let Type::Path(vector) = ungrouped(vector) else { return None };
    let last = vector.path.segments.last().filter(|last| names.iter().any(|names| names.has(&last.ident)))?;
    let PathArguments::AngleBracketed(generics) = &last.arguments else { return None };
    generics.args.iter().find_map(|argument| match argument {
        GenericArgument::Type(entry) => Some(entry),
        _ => None,
    })
}

/// The type of the items of an array or a `Vec`.
pub fn items(list: &Type) -> Option<&Type> {
    match ungrouped(list) {
        Type::Array(array) => Some(&array.elem),
        other => entries(other, &[known::VEC]),
    }
}

pub fn is_number(ty: &Type) -> bool {
    matches!(ty, Type::Path(ty) if known::FLOATS.has(last_name(&ty.path)) || known::COMPLEX.has(last_name(&ty.path)))
}

/// The identifier in `ty` that gives its precision, and whether that is single precision.
pub fn precision(ty: &Type) -> Option<(Ident, bool)> {
    let word =
        idents(ty).find(|word| known::FLOATS.has(word) || word == "Complex64" || word == "Complex32")?;
    Some((word.clone(), word.to_string().ends_with("32")))
}
