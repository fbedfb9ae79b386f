//! Makes random syntax from `grammar.txt`.

use std::collections::HashMap;

use proc_macro2::{Delimiter, Group, Punct, Spacing, TokenStream, TokenTree};

pub struct Generator {
    rules: HashMap<&'static str, Vec<&'static str>>,
    state: u64,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        let (mut rules, mut name) = (HashMap::<_, Vec<_>>::new(), "");
        for line in
            include_str!("grammar.txt").lines().filter(|line| !line.is_empty() && !line.starts_with("//"))
        {
            match line.strip_prefix("    ") {
                Some(alternative) => rules.entry(name).or_default().push(alternative),
                None => name = line,
            }
        }
        Self { rules, state: seed }
    }

    /// A number below `bound`, from the high bits of a linear congruential generator.
    pub fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_add(1).wrapping_mul(0x5851_F42D_4C95_7F2D);
        (self.state >> 33) as usize % bound
    }

    /// Tokens for `rule` that syn parses as a `T`.
    pub fn parsable<T: syn::parse::Parse>(&mut self, rule: &str) -> TokenStream {
        loop {
            let depth = 2 + self.below(5);
            let tokens = self.derive(rule, depth);
            if syn::parse2::<T>(tokens.clone()).is_ok() {
                return tokens;
            }
        }
    }

    pub fn derive(&mut self, rule: &str, depth: usize) -> TokenStream {
        let count = match rule {
            "nothing" => return TokenStream::new(),
            "dollar" => return TokenTree::from(Punct::new('$', Spacing::Alone)).into(),
            _ => self.rules[rule].len(),
        };
        let choice = self.below(if depth == 0 { count.min(3) } else { count });
        self.fill(self.rules[rule][choice].parse().expect("the grammar is made of tokens"), depth)
    }

    fn fill(&mut self, template: TokenStream, depth: usize) -> TokenStream {
        let (mut filled, mut tokens) = (TokenStream::new(), template.into_iter().peekable());
        let is_dollar = |token: &TokenTree| matches!(token, TokenTree::Punct(sign) if sign.as_char() == '$');
        while let Some(token) = tokens.next() {
            filled.extend(match token {
                TokenTree::Group(group) => grouped(group.delimiter(), self.fill(group.stream(), depth)),
                _ if is_dollar(&token) => match tokens.next().expect("a rule follows").to_string().as_str() {
                    "group" if let Some(TokenTree::Group(inner)) = tokens.next() => {
                        grouped(Delimiter::None, self.fill(inner.stream(), depth))
                    }
                    rule => self.derive(rule, depth.saturating_sub(1)),
                },
                TokenTree::Punct(sign) if tokens.peek().is_some_and(is_dollar) => {
                    TokenTree::from(Punct::new(sign.as_char(), Spacing::Alone)).into()
                }
                _ => token.into(),
            });
        }
        filled
    }
}

fn grouped(delimiter: Delimiter, tokens: TokenStream) -> TokenStream {
    TokenTree::from(Group::new(delimiter, tokens)).into()
}
