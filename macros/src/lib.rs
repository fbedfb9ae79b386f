//! The attributes of `sparse-jacobian`. Depend on that crate, which exports them.
//!
//! An attribute leaves its item as it is, and adds a *twin*: a copy of the item over the differentiated number type.
//!
//! ```text
//! fn area(r: f64) -> f64   =>   fn __sj_twin<M: Mode>(r: Active<f64, M>) -> Active<f64, M>
//! ```
//!
//! `expand.rs` is the entry point for an item, and `twin.rs` lists the passes that make a function's body into its
//! twin's. Generated code calls the runtime's `__twin` module under the name `__sj`, and names the mode `__SjM`.
//!
//! | Term | Meaning |
//! |---|---|
//! | plain | As the user wrote it, with ordinary floats |
//! | marked | Carries one of the two attributes |
//! | entry point, helper | A function with `#[sparse_jacobian]`, and one with `#[differentiable]` |
//! | active, constant | May depend on the differentiated input, and surely does not |
//! | lift, lower | To convert a plain value to its twin type, and back |
//! | mode | What an active number carries: partials, dependencies or a tape node |
//! | fork | A branch on active values. The modes that record run all its arms, one in each *round* of a loop. |
//! | speculative | Run by a fork although the values do not take that arm |
//! | lookup macro | Exported under a marked item's name, so that callers can find its twin. See `rewrite/lookups.rs`. |
//! | view | A borrow of a receiver, whose methods are the twins of the receiver's. See `emit/common/views.rs`. |
//! | dispatcher | Replaces a view where a trait's function has no `&self`. See `emit/traits/dispatchers.rs`. |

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
/// | `slope(x) = expression` | States the derivative with respect to the argument `x`. The body then gives only the value. |
/// | `skip` | Gives the item no twin, although the `impl`, trait or module around it is marked. |
/// | `name = Other` | Another name for the item generated beside a function. |
/// | `definition = crate::module::Type` | On an `impl` of a type that came in by `use`: where that type is defined. |
#[proc_macro_attribute]
pub fn differentiable(options: TokenStream, item: TokenStream) -> TokenStream {
    expand::expand(options::Attribute::Differentiable, options.into(), item.into()).into()
}

/// Expands a marked `impl` of a trait. The trait's lookup macro calls it, with the trait's signatures.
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
