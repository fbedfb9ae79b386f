//! Finds the items in a file's tokens.
//!
//! It reads only the heads of items. So it takes every edition, and the bodies of macros, which are not yet Rust.

use std::ops::Range;

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

use crate::item::{Given, Id, Item, Kind, Words};

const QUALIFIERS: [&str; 6] = ["pub", "unsafe", "async", "extern", "default", "auto"];

/// Macros that hand on the items in their input, with any attributes.
const TRANSPARENT_MACROS: [&str; 3] = ["cfg_if", "cfg_select", "paste"];

/// Appends the items of one file. A method comes after its block.
pub fn scan(tokens: TokenStream, file: usize, items: &mut Vec<Item>) {
    Scope { file, modules: Vec::new(), block: None, given: Given::Nothing, is_transparent: false }
        .scan(tokens, items);
}

#[derive(Clone)]
struct Scope {
    file: usize,
    modules: Vec<String>,
    block: Option<Id>,
    given: Given,
    /// Whether any braces here may hold items.
    is_transparent: bool,
}

/// One item's tokens, taken apart.
struct Parts<'a> {
    attributes: Vec<Words>,
    range: Range<usize>,
    /// From the keyword on, without the body.
    head: &'a [TokenTree],
    body: Option<&'a Group>,
}

impl Scope {
    /// Returns the words of what is not an item here, such as the associated types of an `impl`.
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
        let given = if self.given == Given::Skip { Given::Skip } else { parts.given().unwrap_or(self.given) };
        let inner = Self { given, is_transparent: false, ..self.clone() };
        let kind = match (head.first().map_or("", String::as_str), self.block) {
            ("fn", Some(_)) => Kind::Method,
            (_, Some(_)) => return None,
            ("fn", _) => parts.body.map(|_| Kind::Function)?,
            ("struct" | "enum", _) => Kind::Type,
            ("type", _) => Kind::Alias,
            ("trait", _) => Kind::Trait,
            ("impl", _) => Kind::Impl,
            ("macro_rules", _) => Kind::Macro,
            ("const" | "static" | "use", _) => Kind::Link,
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
            given,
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

    /// Adds the items that a macro writes, if they can be marked one by one in its rules.
    ///
    /// Methods with no block around them cannot. Nor can those of an exported macro, whose users may not
    /// depend on the library.
    fn scan_rules(&self, parts: &Parts<'_>, items: &mut Vec<Item>) -> bool {
        if parts.attributes.iter().flatten().any(|word| word == "macro_export") {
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
        let is_stray =
            |item: &Item| item.kind == Kind::Function && item.parameters.iter().any(|word| word == "self");
        if items[first..].iter().any(is_stray) || items[first..].iter().all(|item| item.kind == Kind::Link) {
            items.truncate(first);
        }
        items.len() > first
    }
}

impl<'a> Parts<'a> {
    fn of(tokens: &'a [TokenTree]) -> Option<Self> {
        let (mut rest, mut attributes, mut start) = (tokens, Vec::new(), None);
        loop {
            let (first, mut is_documentation) = (rest.first()?, false);
            rest = match rest {
                [hash, TokenTree::Group(attribute), after @ ..] if is(hash, "#") => {
                    let attribute = words(&Vec::from_iter(attribute.stream()));
                    is_documentation = attribute.first().is_some_and(|word| word == "doc");
                    attributes.push(attribute);
                    after
                }
                // A macro's `$(#[$meta])*` and `$visibility`.
                [dollar, TokenTree::Group(_), _, after @ ..] | [dollar, _, after @ ..] if is(dollar, "$") => {
                    after
                }
                [word, next, ..] if is(word, "const") && (is(next, "fn") || is_qualifier(next)) => &rest[1..],
                [word, TokenTree::Group(_) | TokenTree::Literal(_), after @ ..]
                    if is(word, "pub") || is(word, "extern") && !after.is_empty() =>
                {
                    after
                }
                [word, after @ ..] if is_qualifier(word) => after,
                _ => break,
            };
            start = start.or((!is_documentation).then_some(first));
        }
        let range = start.unwrap_or(&rest[0]).span().byte_range().start..rest.last()?.span().byte_range().end;
        Some(match rest {
            [head @ .., TokenTree::Group(body)] => Self { attributes, range, head, body: Some(body) },
            [head @ .., bang, name, TokenTree::Group(body), _]
                if is(bang, "!") && matches!(name, TokenTree::Ident(_)) =>
            {
                Self { attributes, range, head: &rest[..head.len() + 2], body: Some(body) }
            }
            head => Self { attributes, range, head, body: None },
        })
    }

    fn given(&self) -> Option<Given> {
        let is_for_tests = |attribute: &Words| *attribute == ["cfg", "(", "test", ")"];
        if self.head.first().is_some_and(|keyword| is(keyword, "mod"))
            && self.attributes.iter().any(is_for_tests)
        {
            return Some(Given::Skip);
        }
        let is_ours =
            |attribute: &&Words| !["doc", "cfg"].contains(&attribute.first().map_or("", String::as_str));
        let has = |name: &str| {
            self.attributes.iter().filter(is_ours).find(|words| words.iter().any(|word| word == name))
        };
        match has("differentiable") {
            Some(attribute) if attribute.iter().any(|word| word == "skip") => Some(Given::Skip),
            Some(_) => Some(Given::Differentiable),
            None => has("sparse_jacobian").map(|_| Given::Entry),
        }
    }
}

fn is(token: &TokenTree, text: &str) -> bool {
    match token {
        TokenTree::Ident(word) => word == text,
        TokenTree::Punct(sign) => text.chars().eq([sign.as_char()]),
        _ => false,
    }
}

fn is_qualifier(token: &TokenTree) -> bool {
    QUALIFIERS.iter().any(|word| is(token, word))
}

fn is_attributes(repeated: &Group) -> bool {
    words(&Vec::from_iter(repeated.stream())).is_empty()
}

/// An item ends with a semicolon, or with braces that are no generic argument.
fn item_length(tokens: &[TokenTree]) -> usize {
    let is_end = |index: &usize| match &tokens[*index] {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
            !tokens.get(index + 1).is_some_and(|next| is(next, ">") || is(next, ",") || is(next, ";"))
        }
        token => is(token, ";"),
    };
    (0..tokens.len()).find(is_end).map_or(tokens.len(), |index| index + 1)
}

/// The words of `tokens`, without those of attributes.
fn words(mut tokens: &[TokenTree]) -> Words {
    let mut all = Words::new();
    while let [first, after @ ..] = tokens {
        tokens = after;
        match (first, after) {
            (_, [TokenTree::Group(_), after @ ..]) if is(first, "#") => tokens = after,
            (_, [name @ TokenTree::Ident(_), after @ ..]) if is(first, "$") => {
                all.push(format!("${name}"));
                tokens = after;
            }
            (_, [next, after @ ..]) if is(first, "-") && is(next, ">") => {
                all.push("->".to_owned());
                tokens = after;
            }
            (TokenTree::Group(group), _) => {
                let [open, close] = match group.delimiter() {
                    Delimiter::Brace => ["{", "}"],
                    Delimiter::Bracket => ["[", "]"],
                    _ => ["(", ")"],
                };
                all.push(open.to_owned());
                all.extend(words(&Vec::from_iter(group.stream())));
                all.push(close.to_owned());
            }
            _ => all.push(first.to_string()),
        }
    }
    all
}

/// The parameters, and what follows them.
fn signature(head: &[TokenTree]) -> Option<(Words, Words)> {
    let is_outside_generics = |index: usize| {
        let before = words(&head[..index]);
        let count = |sign: &str| before.iter().filter(|word| *word == sign).count();
        count("<") == count(">")
    };
    head.iter().enumerate().find_map(|(index, token)| match token {
        TokenTree::Group(group)
            if group.delimiter() == Delimiter::Parenthesis && is_outside_generics(index) =>
        {
            Some((words(&Vec::from_iter(group.stream())), words(&head[index + 1..])))
        }
        _ => None,
    })
}

/// The names of an `impl`'s type and of its trait.
fn impl_names(head: &[String]) -> Option<(String, Option<String>)> {
    let (mut depth, mut name, mut of_trait) = (0, None, None);
    for word in head[1..].iter().take_while(|word| *word != "where") {
        match word.as_str() {
            "<" => depth += 1,
            ">" => depth -= 1,
            "for" if depth == 0 => of_trait = name.take(),
            _ if depth == 0 && word.starts_with(|first: char| first.is_alphabetic() || first == '$') => {
                name = Some(word.clone());
            }
            _ => {}
        }
    }
    Some((name?, of_trait))
}
