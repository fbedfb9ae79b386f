//! Expands the grammar's templates into Rust.
//!
//! In a template, `$symbol` is expanded, `$T` is the current kind of number and `$R` its real type. `#a` is a
//! fresh name, the same throughout the template. Backticks hold a directive, which lasts to the next `}`:
//!
//! | Directive | Meaning |
//! |---|---|
//! | `symbol one ~ two` | Declares these as further ways to write the symbol, such as a variable for `value`. |
//! | `needs a b`, `lacks a` | Rules the template out unless these are declared, or are not. |
//! | `hide a` | Withdraws what was declared for a symbol. |
//! | `take #t symbol` | Writes the symbol, names that text `#t`, and withdraws what would clash with its borrow. |
//! | `use symbol text` | Writes the symbol, with the text in place of `@`. |
//! | `frozen`, `alone` | Withdraw what a stored closure, or a nested function, cannot reach. |
//! | `real`, `complex`, `element`, `either` | Set the kind of number for the rest of the template. |

use std::rc::Rc;

use crate::grammar::SYMBOLS;
use crate::random::Random;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Real,
    Complex,
}

/// The symbols whose declarations serve only their own kind of number.
const OF_ONE_KIND: [&str; 11] = [
    "value", "untyped", "place", "slice", "scratch", "sink", "call", "closure", "changer", "struct", "total",
];
const WRITABLE: [&str; 4] = ["place", "scratch", "sink", "total"];
const JUMPS: [&str; 2] = ["next", "return"];

struct Declared {
    symbol: String,
    template: String,
    kind: Kind,
    /// Whether it is outside every function.
    is_item: bool,
}

/// The variable that an expression starts with.
fn root(text: &str) -> &str {
    let text = text.trim_start_matches(['(', '*', '&']);
    &text[..text.find(|c: char| !c.is_alphanumeric()).unwrap_or(text.len())]
}

pub struct Writer {
    random: Random,
    real: &'static str,
    element: Kind,
    scope: Vec<Rc<Declared>>,
    /// The scope as it was at each open brace.
    outer: Vec<Vec<Rc<Declared>>>,
    names: usize,
}

impl Writer {
    /// `flags` count as declared throughout.
    pub fn new(random: Random, real: &'static str, element: Kind, flags: &[&str]) -> Self {
        let mut writer = Self { random, real, element, scope: Vec::new(), outer: Vec::new(), names: 0 };
        flags.iter().for_each(|flag| writer.declare(flag, "", element));
        writer
    }

    /// Gives `None` if no rule fits what is in scope. `argument` stands for `@`.
    pub fn write(&mut self, name: &str, kind: Kind, size: usize, argument: &str) -> Option<String> {
        match name {
            "R" => return Some(self.real.into()),
            "T" if kind == Kind::Real => return Some(self.real.into()),
            "T" => return Some(format!("Complex<{}>", self.real)),
            _ => {}
        }
        let Some(symbol) = SYMBOLS.get(name) else { return self.write_declared(name, kind, size, argument) };
        let branches = if size > 1 { &symbol.branches[..] } else { &[] };
        for (mut rules, size) in [(branches.to_vec(), size.saturating_sub(1)), (symbol.leaves.clone(), size)]
        {
            while !rules.is_empty() {
                let (_, template) = rules.remove(self.random.weighted(rules.iter().map(|rule| rule.0)));
                let before = (self.scope.clone(), self.outer.len());
                match self.fill(template, kind, size, argument) {
                    None => self.scope = before.0,
                    text => return text,
                }
                self.outer.truncate(before.1);
            }
        }
        None
    }

    /// Favors what was declared last.
    fn write_declared(&mut self, name: &str, kind: Kind, size: usize, argument: &str) -> Option<String> {
        let fits = |d: &&Rc<Declared>| d.symbol == name && (d.kind == kind || !OF_ONE_KIND.contains(&name));
        let fitting: Vec<_> = self.scope.iter().rev().filter(fits).collect();
        let reach = if self.random.one_in(2) { fitting.len().min(3) } else { fitting.len() };
        let chosen = (*fitting.get(self.random.below(reach.max(1)))?).clone();
        self.fill(&chosen.template, chosen.kind, size, argument)
    }

    fn fill(&mut self, template: &str, mut kind: Kind, size: usize, argument: &str) -> Option<String> {
        let mut template = template.to_string();
        if !argument.is_empty() {
            template = template.replace('@', argument);
        }
        let appetites = appetites_in(&template);
        let (mut text, mut rest) = (String::new(), self.with_fresh_names(&template));
        while let Some(at) = rest.find(['$', '`', '{', '}']) {
            text += &rest[..at];
            let (mark, after) = (rest.as_bytes()[at], &rest[at + 1..]);
            rest = match mark {
                b'$' => {
                    let name = word(after);
                    let share =
                        (size * appetite(name) + self.random.below(appetites.max(1))) / appetites.max(1);
                    text += &self.write(name, kind, share, "")?;
                    after[name.len()..].into()
                }
                b'`' => {
                    let (directive, after) = after.split_once('`').unwrap();
                    match directive.strip_prefix("use ").and_then(|words| words.split_once(' ')) {
                        Some((name, argument)) => {
                            let wanted = appetite(name) + appetites_in(argument);
                            text += &self.write(name, kind, size * wanted / appetites.max(1), argument)?;
                            after.into()
                        }
                        None => self.obey(directive, after, &mut kind)?,
                    }
                }
                b'{' => {
                    self.outer.push(self.scope.clone());
                    text.push('{');
                    after.into()
                }
                _ => {
                    self.scope = self.outer.pop().unwrap();
                    text.push('}');
                    after.into()
                }
            };
        }
        Some(text + &rest)
    }

    fn with_fresh_names(&mut self, template: &str) -> String {
        let mut parts = template.split('#');
        self.names += usize::from(template.contains('#'));
        let named = |part: &str| match word(part) {
            "" => format!("#{part}"),
            name => format!("{name}{}{}", self.names, &part[name.len()..]),
        };
        parts.next().unwrap().to_string() + &parts.map(named).collect::<String>()
    }

    /// Gives what is left of the template.
    fn obey(&mut self, directive: &str, rest: &str, kind: &mut Kind) -> Option<String> {
        let (verb, words) = directive.split_once(' ').unwrap_or((directive, ""));
        match verb {
            "real" => *kind = Kind::Real,
            "complex" => *kind = Kind::Complex,
            "either" if self.has("mixing", *kind) => *kind = self.random.pick(&[Kind::Real, Kind::Complex]),
            "element" | "either" => *kind = self.element,
            "needs" => words.split(' ').all(|name| self.has(name, *kind)).then_some(())?,
            "lacks" => (!self.has(words, *kind)).then_some(())?,
            "hide" => self.scope.retain(|declared| declared.symbol != words),
            "alone" => self.scope.retain(|declared| declared.is_item),
            "frozen" => {
                self.writable().iter().for_each(|variable| self.withdraw(variable));
                self.scope
                    .retain(|declared| !JUMPS.contains(&&*declared.symbol) && declared.symbol != "wide");
            }
            "take" => {
                let (name, symbol) = words.split_once(' ').unwrap();
                let text = self.write(symbol, *kind, 0, "")?;
                if self.writable().iter().any(|variable| variable == root(&text)) {
                    self.withdraw(root(&text));
                }
                return Some(rest.replace(name, &text));
            }
            _ => words.split(" ~ ").for_each(|template| self.declare(verb, template, *kind)),
        }
        Some(rest.into())
    }

    fn declare(&mut self, symbol: &str, template: &str, kind: Kind) {
        let is_item = self.outer.is_empty();
        self.scope.push(Declared { symbol: symbol.into(), template: template.into(), kind, is_item }.into());
    }

    fn has(&self, name: &str, kind: Kind) -> bool {
        match name {
            "real" => kind == Kind::Real,
            "complex" => kind == Kind::Complex,
            _ => self.scope.iter().any(|declared| declared.symbol == name),
        }
    }

    fn writable(&self) -> Vec<String> {
        let writable = self.scope.iter().filter(|declared| WRITABLE.contains(&&*declared.symbol));
        writable.map(|declared| root(&declared.template).into()).collect()
    }

    fn withdraw(&mut self, variable: &str) {
        let mentions = |template: &str| template.split(|c: char| !c.is_alphanumeric()).any(|w| w == variable);
        self.scope.retain(|declared| !mentions(&declared.template));
    }
}

fn word(text: &str) -> &str {
    &text[..text.find(|c: char| !c.is_ascii_alphabetic() && c != '_').unwrap_or(text.len())]
}

fn appetite(name: &str) -> usize {
    let takes_arguments = matches!(name, "call" | "closure" | "predicate");
    SYMBOLS.get(name).map_or(2 * usize::from(takes_arguments), |symbol| symbol.appetite)
}

/// That of all the symbols which a template writes.
fn appetites_in(template: &str) -> usize {
    let in_text = |text: &str| text.split('$').skip(1).map(|rest| appetite(word(rest))).sum::<usize>();
    let in_directive =
        |text: &str| text.strip_prefix("use ").map_or(0, |rest| appetite(word(rest)) + in_text(rest));
    template
        .split('`')
        .enumerate()
        .map(|(k, part)| if k % 2 == 0 { in_text(part) } else { in_directive(part) })
        .sum()
}
