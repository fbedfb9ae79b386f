//! Rewrites the syntax that edition 2015 allows and syn does not parse.
//!
//! ```text
//! trait T { fn f(f64); }   =>   trait T { fn f(_: f64); }
//! ```

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::quote;

use super::{has_word, map_groups, parenthesize_tokens};

/// Gives the pattern `_` to each parameter that has only a type.
pub fn name_parameters(tokens: TokenStream) -> TokenStream {
    map_groups(parenthesize_tokens(tokens), &|mut tokens| {
        for index in 2..tokens.len() {
            if let [keyword, TokenTree::Ident(_), TokenTree::Group(inputs)] = &mut tokens[index - 2..=index]
                && keyword.to_string() == "fn"
                && inputs.delimiter() == Delimiter::Parenthesis
            {
                *inputs = Group::new(Delimiter::Parenthesis, named(&Vec::from_iter(inputs.stream())));
            }
        }
        tokens.into_iter().collect()
    })
}

fn named(inputs: &[TokenTree]) -> TokenStream {
    let mut depth = 0;
    let ends_one = |token: &TokenTree| {
        let sign = token.to_string();
        depth = (depth + i32::from(sign == "<") - i32::from(sign == ">")).max(0);
        sign == "," && depth == 0
    };
    let name = |input: &[TokenTree]| {
        let input = quote!(#(#input)*);
        let has_name = has_word(&input, "self") || syn::parse2::<syn::Type>(input.clone()).is_err();
        if has_name { input } else { quote!(_: #input) }
    };
    inputs
        .split_inclusive(ends_one)
        .map(|input| {
            let input = name(
                input
                    .split_last()
                    .filter(|(last, _)| last.to_string() == ",")
                    .map_or(input, |(_, rest)| rest),
            );
            quote!(#input,)
        })
        .collect()
}
