//! Finds the items in a file's tokens.
//!
//! It parses only the heads of items. So it accepts every edition, and the bodies of `macro_rules!`, which syn could
//! not parse.

use proc_macro2::{Group, TokenStream, TokenTree};

use crate::item::{Annotation, Id, Item, Kind, Words};
use crate::tokens::{Parts, impl_names, is, is_attributes, item_length, signature, words};

/// Macros that pass the items in their input through, with their attributes.
const TRANSPARENT_MACROS: [&str; 3] = ["cfg_if", "cfg_select", "paste"];

/// Appends the items of one file. A method comes after its block.
pub fn scan(tokens: TokenStream, file: usize, items: &mut Vec<Item>) {
    Scope { file, modules: Vec::new(), block: None, annotation: Annotation::Nothing, is_transparent: false }
        .scan(tokens, items);
}

#[derive(Clone)]
struct Scope {
    file: usize,
    modules: Vec<String>,
    block: Option<Id>,
    annotation: Annotation,
    /// Whether any braces here may hold items.
    is_transparent: bool,
}

impl Scope {
    /// Appends the items in `tokens`. Returns the words of everything else, such as the associated types of an `impl`.
    fn scan(&self, tokens: TokenStream, items: &mut Vec<Item>) -> Words {
        let tokens: Vec<_> = tokens.into_iter().collect();
        let (mut rest, mut others) = (tokens.as_slice(), Words::new());
        while !rest.is_empty() {
            match rest {
                [hash, bang, _, after @ ..] if is(hash, "#") && is(bang, "!") => rest = after,
                [dollar, TokenTree::Group(repeated), _, after @ ..]
                    if is(dollar, "$") && !is_attributes(repeated) =>
                {
                    self.scan(repeated.stream(), items);
                    rest = after;
                }
                _ => {
                    let (item, after) = rest.split_at(item_length(rest));
                    if Parts::of(item).and_then(|parts| self.item(&parts, items)).is_none() {
                        others.extend(words(item));
                    }
                    rest = after;
                }
            }
        }
        others
    }

    fn item(&self, parts: &Parts<'_>, items: &mut Vec<Item>) -> Option<()> {
        let head = words(parts.head);
        let annotation = if matches!(self.annotation, Annotation::Skip | Annotation::Tests) {
            self.annotation
        } else {
            parts.annotation().unwrap_or(self.annotation)
        };
        let inner = Self { annotation, is_transparent: false, ..self.clone() };
        let kind = match (head.first().map_or("", String::as_str), self.block) {
            ("fn", Some(_)) => Kind::Method,
            (_, Some(_)) => return None,
            ("fn", _) => parts.body.map(|_| Kind::Function)?,
            ("extern", _) => parts.body.map(|_| Kind::Extern)?,
            ("struct" | "enum", _) => Kind::Type,
            ("type", _) => Kind::Alias,
            ("trait", _) => Kind::Trait,
            ("impl", _) => Kind::Impl,
            ("macro_rules", _) => Kind::Macro,
            ("const" | "static" | "use", _) => Kind::Indirect,
            ("mod", _) => {
                let modules = self.modules.iter().chain(head.get(1)).cloned().collect();
                Self { modules, ..inner }.scan(parts.body?.stream(), items);
                return Some(());
            }
            _ => {
                let is_transparent =
                    self.is_transparent || head.iter().any(|word| TRANSPARENT_MACROS.contains(&&**word));
                Self { is_transparent, ..inner }.scan(parts.body.filter(|_| is_transparent)?.stream(), items);
                return Some(());
            }
        };
        if kind == Kind::Macro && inner.scan_rules(parts, items) {
            return Some(());
        }

        let (name, of_trait) = match kind {
            Kind::Impl => impl_names(&head)?,
            Kind::Extern => ("block".to_owned(), None),
            _ => (head[1..].iter().find(|word| !["!", "mut"].contains(&word.as_str()))?.clone(), None),
        };
        let (parameters, output) = signature(parts.head).unwrap_or_default();
        let id = items.len();
        items.push(Item {
            kind,
            name,
            of_trait,
            block: self.block,
            modules: self.modules.clone(),
            annotation,
            file: self.file,
            range: parts.range.clone(),
            keyword: parts.head[0].span().byte_range().start,
            head,
            parameters,
            output,
            body: Words::new(),
        });
        if let Some(body) = parts.body {
            items[id].body = match kind {
                Kind::Impl | Kind::Trait => Self { block: Some(id), ..inner }.scan(body.stream(), items),
                _ => words(&Vec::from_iter(body.stream())),
            };
        }
        Some(())
    }

    /// Appends the items that a macro writes, and returns whether they can be marked one by one in its rules. They
    /// cannot if they are methods with no `impl` around them, or if the macro is exported, as its users may not depend
    /// on the library.
    fn scan_rules(&self, parts: &Parts<'_>, items: &mut Vec<Item>) -> bool {
        let has = |name: &str| parts.attributes.iter().flatten().any(|word| word == name);
        if has("macro_export") && !has("hidden") {
            return false;
        }
        let first = items.len();
        let rules: Vec<_> = parts.body.into_iter().flat_map(Group::stream).collect();
        for pair in rules.windows(2) {
            if let [arrow, TokenTree::Group(written)] = pair
                && is(arrow, ">")
            {
                self.scan(written.stream(), items);
            }
        }
        let is_bare_method =
            |item: &Item| item.kind == Kind::Function && item.parameters.iter().any(|word| word == "self");
        if items[first..].iter().any(is_bare_method)
            || items[first..].iter().all(|item| item.kind == Kind::Indirect)
        {
            items.truncate(first);
        }
        items.len() > first
    }
}
