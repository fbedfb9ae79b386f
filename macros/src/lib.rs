//! The attributes of `sparse-jacobian`. Depend on that crate, which exports them.
//!
//! An attribute leaves its item as it is, and adds a *twin*: the same code over numbers that carry
//! derivatives. `twin.rs` lists the passes that make a twin's body.

mod analyze;

mod check;
mod depth;
mod emit;
mod errors;
mod expand;
mod keys;
mod known;
mod lints;
mod normalize;
mod options;
mod resolve;
mod rewrite;
mod syntax;
#[cfg(test)]
mod tests;
mod twin;

use proc_macro::TokenStream;

/// Gives a plain function its exact sparse Jacobian.
///
/// The function stays as it is. Beside it, under the same name, goes an item whose `bind` takes the
/// function's constant arguments. A method in a `#[differentiable] impl` is bound by `bind_<name>`.
///
/// | Option | Meaning |
/// |---|---|
/// | `wrt = u`, `wrt = (u, v)` | The inputs. Needed unless exactly one argument is a slice or array of floats. |
/// | `output = y` | The output of an in-place function, if that is not its first `&mut` slice. |
/// | `parameters(t, p)` | Numeric constants that are not the input, whatever their type. |
/// | `holomorphic` | A complex Jacobian, in place of a real one over real and imaginary parts. |
/// | `name = Other` | Another name for the generated item. |
#[proc_macro_attribute]
pub fn sparse_jacobian(options: TokenStream, item: TokenStream) -> TokenStream {
    expand::expand(options::Attribute::SparseJacobian, options.into(), item.into()).into()
}

/// Lets differentiated values pass through a function, type, `impl`, trait, `macro_rules!` or inline module.
///
/// The item stays as it is, and still works on plain numbers.
///
/// | Option | Meaning |
/// |---|---|
/// | `slope(x) = expression` | States the derivative with respect to the argument `x`. The body is then not looked at. |
/// | `skip` | Gives the item no twin, although the `impl`, trait or module around it is marked. |
/// | `name = Other` | Another name for the item generated beside a function. |
/// | `definition = crate::module::Type` | On an `impl` of a type that came in by `use`: where that type is defined. |
#[proc_macro_attribute]
pub fn differentiable(options: TokenStream, item: TokenStream) -> TokenStream {
    expand::expand(options::Attribute::Differentiable, options.into(), item.into()).into()
}

/// Expands a marked `impl` of a trait, once that trait has put its outline first.
#[doc(hidden)]
#[proc_macro]
pub fn __implement(tokens: TokenStream) -> TokenStream {
    emit::impls::implement(tokens.into()).into()
}

/// Rewrites what the twin of a marked `macro_rules!` has expanded to.
#[doc(hidden)]
#[proc_macro]
pub fn __in_twin(tokens: TokenStream) -> TokenStream {
    emit::macro_rules::in_twin(tokens.into()).into()
}
