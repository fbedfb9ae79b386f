//! Finds the free variables of a block: `x` in `{ let a = x; a }`.

use syn::visit::{self, Visit};
use syn::{Block, Ident};

use super::{Variables, resolve_block};
use crate::syntax::{format_holes, has_word, idents};

/// Every name in `block` that may stand for a variable declared before it.
pub fn free_names(block: &Block) -> Vec<Ident> {
    // A `let` under `#[cfg]` may be absent, so every name may be free.
    if has_word(block, "cfg") {
        return idents(block).collect();
    }
    let mut free = FreeNames { variables: resolve_block(block), names: Vec::new() };
    free.visit_block(block);
    free.names
}

struct FreeNames {
    variables: Variables,
    names: Vec<Ident>,
}

impl Visit<'_> for FreeNames {
    fn visit_path(&mut self, path: &syn::Path) {
        self.names.extend(path.get_ident().filter(|name| self.variables.id(name).is_none()).cloned());
        visit::visit_path(self, path);
    }

    fn visit_lit_str(&mut self, text: &syn::LitStr) {
        self.names.extend(format_holes(&text.value()).filter_map(|name| syn::parse_str(name).ok()));
    }

    fn visit_token_stream(&mut self, tokens: &proc_macro2::TokenStream) {
        self.names.extend(idents(tokens));
    }
}
