//! On any item that syn parses, each attribute gives an expansion that parses too, perhaps with errors in it.
//!
//! The long batch is `cargo test -p sparse-jacobian-macros -- --ignored`. If the variable `SOURCES` names a folder,
//! it reads the Rust files under that in place of the project's.

mod grammar;
mod growth;
mod harness;

use std::collections::HashSet;
use std::mem::{Discriminant, discriminant};
use std::ops::Range;
use std::path::{Path, PathBuf};

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Item, Pat, Stmt, Type};

use crate::options::Attribute;
use grammar::Generator;
use harness::{Case, is_refusal, run_all};

/// The attribute, its options and the item for a seed.
fn generated(seed: u64) -> (Attribute, TokenStream, TokenStream) {
    let mut generator = Generator::new(seed);
    let (attribute, options, item) = match seed % 2 {
        0 => (Attribute::SparseJacobian, "entry_options", "entry"),
        _ => (Attribute::Differentiable, "helper_options", "helper"),
    };
    (attribute, generator.derive(options, 3), generator.parsable::<Item>(item))
}

/// Expands the item of each seed, and returns how many got a twin with no error.
fn expand_generated(seeds: Range<u64>) -> usize {
    let accepted = run_all(seeds.map(|seed| {
        (format!("seed {seed}"), move |case: &Case| {
            let (attribute, options, item) = generated(seed);
            !is_refusal(&case.expand(attribute, options, item))
        })
    }));
    accepted.into_iter().filter(|&is_accepted| is_accepted).count()
}

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let open = |path: PathBuf| if path.is_dir() { rust_files(&path) } else { vec![path] };
    paths
        .into_iter()
        .flat_map(open)
        .filter(|path| path.extension().is_some_and(|kind| kind == "rs"))
        .collect()
}

fn project_files() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    ["tests", "examples", "ui-tests", "runtime/src"]
        .iter()
        .flat_map(|name| rust_files(&root.join(name)))
        .collect()
}

/// Replaces some of the expressions in an item by random ones.
struct Mutator(Generator);

impl VisitMut for Mutator {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if self.0.below(24) == 0 {
            let tokens = self.0.parsable::<Expr>("expr");
            *expr = syn::parse_quote!((#tokens));
        } else {
            visit_mut::visit_expr_mut(self, expr);
        }
    }
}

/// Expands each item of the files that parse, mutated if there is a seed. Returns how many there were.
fn expand_files(files: impl IntoIterator<Item = PathBuf>, seed: Option<u64>) -> usize {
    let counts = run_all(files.into_iter().map(|path| {
        (format!("{} with the seed {seed:?}", path.display()), move |case: &Case| {
            let file = std::fs::read_to_string(path).ok().and_then(|text| syn::parse_file(&text).ok());
            let (mut items, mut mutator) =
                (file.map_or(Vec::new(), |file| file.items), seed.map(Generator::new).map(Mutator));
            for item in &mut items {
                mutator.iter_mut().for_each(|mutator| mutator.visit_item_mut(item));
                // With an attribute of the other kind still on it, an item gets both twins.
                let tokens = item.to_token_stream();
                if syn::parse2::<Item>(tokens.clone()).is_ok() {
                    case.expand(Attribute::Differentiable, TokenStream::new(), tokens);
                }
            }
            items.len()
        })
    }));
    counts.into_iter().sum()
}

const QUICK: Range<u64> = 0..800;

#[test]
fn generated_items_expand() {
    let accepted = expand_generated(QUICK);
    assert!(accepted > QUICK.count() / 4, "only {accepted} items got past the checks");
}

#[test]
fn the_quick_batch_has_every_kind_of_syntax() {
    macro_rules! kinds {
        ($($visit:ident $field:ident: $node:ident = $count:literal,)*) => {
            #[derive(Default)]
            struct Kinds { $($field: HashSet<Discriminant<$node>>,)* }

            impl Visit<'_> for Kinds {$(
                fn $visit(&mut self, node: &$node) {
                    self.$field.insert(discriminant(node));
                    visit::$visit(self, node);
                }
            )*}

            let mut kinds = Kinds::default();
            QUICK.for_each(|seed| kinds.visit_item(&syn::parse2(generated(seed).2).unwrap()));
            assert_eq!([$(kinds.$field.len()),*], [$($count),*]);
        };
    }
    kinds! {
        visit_item items: Item = 16,
        visit_expr exprs: Expr = 40,
        visit_pat pats: Pat = 18,
        visit_type types: Type = 15,
        visit_stmt stmts: Stmt = 4,
    }
}

#[test]
fn a_method_that_can_have_no_twin_says_why_if_it_is_called() {
    let item = quote::quote!(impl Node { fn address(&self) -> usize { self.loads.as_ptr() as usize } });
    let expansion = Case::default().expand(Attribute::Differentiable, TokenStream::new(), item);
    assert!(!is_refusal(&expansion) && expansion.to_string().contains("cannot be read as raw memory"));
}

#[test]
fn some_of_the_projects_items_expand_when_mutated() {
    assert!(expand_files(project_files().into_iter().step_by(25), Some(0)) > 20);
}

#[test]
#[ignore = "takes minutes"]
fn many_more_generated_items_expand() {
    assert!(expand_generated(QUICK.end..20_000) > 0);
}

#[test]
#[ignore = "takes minutes"]
fn whole_folders_expand() {
    let counts = match std::env::var_os("SOURCES") {
        Some(folder) => vec![expand_files(rust_files(folder.as_ref()), None)],
        None => vec![expand_files(project_files(), None), expand_files(project_files(), Some(1))],
    };
    println!("{counts:?} items");
    assert!(!counts.contains(&0), "no item was found");
}
