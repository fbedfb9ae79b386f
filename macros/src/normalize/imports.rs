//! Replaces the names that a `use` in a body gives to types and variants by their full paths.
//!
//! ```text
//! use Load::Linear; Linear(a)   =>   use Load::Linear; Load::Linear(a)
//! ```
//!
//! The rewriter needs the path to see which type a variant belongs to, and to tell a type from a function by its case.

use syn::visit_mut::{self, VisitMut};
use syn::{Block, Ident, Item, Pat, Path, Stmt, UseTree};

use crate::syntax::{block_expr, flattened, for_each_expr, idents, is_capitalized, last_name};

pub fn expand(block: &mut Block, self_type: Option<&Path>) {
    let mut names = Vec::new();
    for stmt in &block.stmts {
        if let Stmt::Item(Item::Use(import)) = stmt
            && import.attrs.is_empty()
        {
            collect(
                &import.tree,
                Path { leading_colon: import.leading_colon, segments: Default::default() },
                &mut names,
            );
        }
    }
    if let Some(owner) = self_type.filter(|owner| imports_variants(block, owner)) {
        names.extend(
            matched_on_self(block).into_iter().map(|name| (name.clone(), syn::parse_quote!(#owner::#name))),
        );
    }
    if !names.is_empty() {
        ExpandImports(names).visit_block_mut(block);
    }
}

/// Whether `block` has a `use Owner::*`.
fn imports_variants(block: &Block, owner: &Path) -> bool {
    let end = [last_name(owner).as_str(), ":", ":", "*", ";"].map(String::from);
    block.stmts.iter().any(|stmt| {
        matches!(stmt, Stmt::Item(Item::Use(_)))
            && Vec::from_iter(flattened(stmt).iter().map(ToString::to_string)).ends_with(&end)
    })
}

/// The bare names in patterns that `self` is matched against. These are the variants that a glob imports.
fn matched_on_self(block: &Block) -> Vec<Ident> {
    fn names(pattern: &Pat) -> Vec<Ident> {
        match pattern {
            Pat::Guard(syn::PatGuard { pat, .. }) | Pat::Reference(syn::PatReference { pat, .. }) => {
                names(pat)
            }
            Pat::Or(or) => or.cases.iter().flat_map(names).collect(),
            Pat::Struct(syn::PatStruct { path, .. }) | Pat::TupleStruct(syn::PatTupleStruct { path, .. }) => {
                Vec::from_iter(path.get_ident().cloned())
            }
            Pat::Ident(name) if is_capitalized(&name.ident) => vec![name.ident.clone()],
            _ => Vec::new(),
        }
    }
    let mut found = Vec::new();
    for_each_expr(&block_expr(block.stmts.clone()), |part| {
        if let syn::Expr::Match(branch) = part
            && idents(&branch.expr).eq(["self"])
        {
            found.extend(branch.arms.iter().flat_map(|arm| names(&arm.pat)));
        }
    });
    found
}

fn collect(tree: &UseTree, mut path: Path, names: &mut Vec<(Ident, Path)>) {
    let in_enum = path.segments.last().is_some_and(|last| is_capitalized(&last.ident));
    let (own, name) = match tree {
        UseTree::Path(module) => {
            path.segments.push(module.ident.clone().into());
            return collect(&module.tree, path, names);
        }
        UseTree::Group(group) => {
            return group.items.iter().for_each(|tree| collect(tree, path.clone(), names));
        }
        UseTree::Rename(renamed) if is_capitalized(&renamed.ident) => (&renamed.ident, &renamed.rename),
        UseTree::Name(variant) if in_enum && variant.ident != "self" => (&variant.ident, &variant.ident),
        _ => return,
    };
    path.segments.push(own.clone().into());
    names.push((name.clone(), path));
}

struct ExpandImports(Vec<(Ident, Path)>);

impl VisitMut for ExpandImports {
    fn visit_item_mut(&mut self, _: &mut Item) {}

    fn visit_expr_path_mut(&mut self, expr: &mut syn::ExprPath) {
        // A name in lower case may also be a variable's.
        if expr.path.get_ident().is_none_or(is_capitalized) {
            visit_mut::visit_expr_path_mut(self, expr);
        }
    }

    fn visit_pat_mut(&mut self, pattern: &mut syn::Pat) {
        if let syn::Pat::Ident(syn::PatIdent { ident, subpat: None, .. }) = pattern
            && is_capitalized(ident)
            && let Some((_, variant)) = self.0.iter().find(|(name, _)| name == ident)
        {
            return *pattern = syn::parse_quote!(#variant);
        }
        visit_mut::visit_pat_mut(self, pattern);
    }

    fn visit_path_mut(&mut self, path: &mut Path) {
        visit_mut::visit_path_mut(self, path);
        let Some(first) = path.segments.first().filter(|_| path.leading_colon.is_none()).cloned() else {
            return;
        };
        let Some((_, mut full)) = self.0.iter().find(|(name, _)| *name == first.ident).cloned() else {
            return;
        };
        full.segments
            .iter_mut()
            .for_each(|segment| segment.ident.set_span(segment.ident.span().located_at(first.ident.span())));
        full.segments.last_mut().into_iter().for_each(|last| last.arguments = first.arguments.clone());
        full.segments.extend(path.segments.iter().skip(1).cloned());
        *path = full;
    }
}
