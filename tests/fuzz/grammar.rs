//! Reads the files in `grammar/`.
//!
//! `== name appetite` starts a symbol. The appetite is its share of the size that a rule has to spend. Each
//! line below is a rule: a weight and a template. Rules with a weight are tried while there is size left,
//! and those marked `leaf` after that. [`crate::writer`] tells what a template means.

use std::collections::HashMap;
use std::sync::LazyLock;

#[derive(Default)]
pub struct Symbol {
    pub appetite: usize,
    pub leaves: Vec<(usize, &'static str)>,
    pub branches: Vec<(usize, &'static str)>,
}

const FILES: [&str; 3] = [
    include_str!("grammar/items.txt"),
    include_str!("grammar/statements.txt"),
    include_str!("grammar/numbers.txt"),
];

pub static SYMBOLS: LazyLock<HashMap<&str, Symbol>> =
    LazyLock::new(|| FILES.iter().flat_map(|file| file.split("\n== ").skip(1)).map(symbol).collect());

fn symbol(section: &'static str) -> (&'static str, Symbol) {
    let lines = section.lines().filter(|line| !line.is_empty() && !line.starts_with("//"));
    let mut lines = lines.map(|line| line.split_once(' ').unwrap_or((line, "")));
    let (name, appetite) = lines.next().unwrap();
    let mut symbol = Symbol { appetite: appetite.parse().unwrap(), ..Symbol::default() };
    for (weight, template) in lines {
        match weight {
            "leaf" => symbol.leaves.push((1, template)),
            _ => symbol.branches.push((weight.parse().unwrap(), template)),
        }
    }
    (name, symbol)
}
