//! Functions.

use syn::{Expr, Ident, Pat, ReturnType, Type};

pub struct Function {
    pub name: Ident,
    /// The receiver is the pattern `self`.
    pub parameters: Vec<(Pat, Type)>,
    pub output: ReturnType,
    pub is_unsafe: bool,
    pub body: Box<Expr>,
}
