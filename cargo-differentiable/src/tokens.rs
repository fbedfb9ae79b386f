//! Splits the tokens of an item into its attributes, head and body, without parsing them as Rust.

use std::ops::Range;

use proc_macro2::{Delimiter, Group, TokenTree};

use crate::item::{Annotation, Words};

const QUALIFIERS: [&str; 6] = ["pub", "unsafe", "async", "extern", "default", "auto"];

/// One item's tokens, taken apart.
pub struct Parts<'a> {
    pub attributes: Vec<Words>,
    pub range: Range<usize>,
    /// From the keyword on, without the body.
    pub head: &'a [TokenTree],
    pub body: Option<&'a Group>,
}

impl<'a> Parts<'a> {
    pub fn of(tokens: &'a [TokenTree]) -> Option<Self> {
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
                [word, TokenTree::Group(_)] | [word, TokenTree::Literal(_), TokenTree::Group(_)]
                    if is(word, "extern") =>
                {
                    break;
                }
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

    pub fn annotation(&self) -> Option<Annotation> {
        let is_for_tests = |attribute: &Words| *attribute == ["cfg", "(", "test", ")"];
        if self.head.first().is_some_and(|keyword| is(keyword, "mod"))
            && self.attributes.iter().any(is_for_tests)
        {
            return Some(Annotation::Tests);
        }
        let is_ours =
            |attribute: &&Words| !["doc", "cfg"].contains(&attribute.first().map_or("", String::as_str));
        let has = |name: &str| {
            self.attributes.iter().filter(is_ours).find(|words| words.iter().any(|word| word == name))
        };
        match has("differentiable") {
            Some(attribute) if attribute.iter().any(|word| word == "skip") => Some(Annotation::Skip),
            Some(_) => Some(Annotation::Differentiable),
            None => has("sparse_jacobian").map(|_| Annotation::Entry),
        }
    }
}

pub fn is(token: &TokenTree, text: &str) -> bool {
    match token {
        TokenTree::Ident(word) => word == text,
        TokenTree::Punct(sign) => text.chars().eq([sign.as_char()]),
        _ => false,
    }
}

fn is_qualifier(token: &TokenTree) -> bool {
    QUALIFIERS.iter().any(|word| is(token, word))
}

pub fn is_attributes(repeated: &Group) -> bool {
    words(&Vec::from_iter(repeated.stream())).is_empty()
}

/// The number of tokens in the first item. It ends with a semicolon, or with braces that are not a generic argument.
pub fn item_length(tokens: &[TokenTree]) -> usize {
    let is_end = |index: &usize| match &tokens[*index] {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
            !tokens.get(index + 1).is_some_and(|next| is(next, ">") || is(next, ",") || is(next, ";"))
        }
        token => is(token, ";"),
    };
    (0..tokens.len()).find(is_end).map_or(tokens.len(), |index| index + 1)
}

/// The words of `tokens`, without those of attributes.
pub fn words(mut tokens: &[TokenTree]) -> Words {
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
pub fn signature(head: &[TokenTree]) -> Option<(Words, Words)> {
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
pub fn impl_names(head: &[String]) -> Option<(String, Option<String>)> {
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
