//! The part of MATLAB's language that data files use: numbers, matrices and labels, each assigned to a name.

use std::iter::Peekable;
use std::vec::IntoIter;

use super::text::{Line, Result, Text};

/// A statement `name = value;` or `structure.name = value;`.
pub struct Assignment<'a> {
    pub name: &'a str,
    pub line: Line<'a>,
    /// All of one length. A number is one row, and a string or a cell array has none.
    pub rows: Vec<Row<'a>>,
}

pub struct Row<'a> {
    pub line: Line<'a>,
    pub numbers: Vec<f64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    Word(&'a str),
    Quoted,
    /// One of `MARKS`, or `\n` at the end of a line that does not go on with `...`.
    Mark(char),
}

type Tokens<'a> = Peekable<IntoIter<(Line<'a>, Token<'a>)>>;

const MARKS: [char; 7] = ['=', ';', ',', '[', ']', '{', '}'];
const COMMENTS: [char; 2] = ['%', '#'];
const QUOTES: [char; 2] = ['\'', '"'];

pub fn parse(text: &Text) -> Result<Vec<Assignment<'_>>> {
    let (mut tokens, mut assignments) = (tokens(text)?, Vec::new());
    while let Some((line, token)) = tokens.next() {
        match token {
            _ if ends_statement(token) => {}
            Token::Word("function") => _ = tokens.find(|&(_, token)| token == Token::Mark('\n')),
            Token::Word("end" | "endfunction") => {}
            Token::Word("return") => break,
            Token::Word(target) if is_name(target) && skip(&mut tokens, '=') => {
                let name = target.split_once('.').map_or(target, |(_, field)| field);
                assignments.push(Assignment { name, line, rows: value(&mut tokens, line, text)? });
                if let Some((line, _)) = tokens.next().filter(|&(_, token)| !ends_statement(token)) {
                    return Err(not_data(line));
                }
            }
            _ => return Err(not_data(line)),
        }
    }
    Ok(assignments)
}

fn tokens(text: &Text) -> Result<Tokens<'_>> {
    let (mut tokens, mut open_comments) = (Vec::new(), Vec::new());
    for line in text.lines() {
        match line.text {
            "%{" => open_comments.push(line),
            "%}" => _ = open_comments.pop(),
            _ if open_comments.is_empty() && !line.text.starts_with(COMMENTS) => split(line, &mut tokens)?,
            _ => {}
        }
    }
    match open_comments.pop() {
        Some(line) => Err(line.error("this comment never ends; close it with a line `%}`")),
        None => Ok(tokens.into_iter().peekable()),
    }
}

fn split<'a>(line: Line<'a>, tokens: &mut Vec<(Line<'a>, Token<'a>)>) -> Result<()> {
    let mut rest = line.text;
    while let Some(first) = rest.chars().next().filter(|first| !COMMENTS.contains(first)) {
        let (token, length) = if rest.starts_with("...") {
            return Ok(());
        } else if MARKS.contains(&first) {
            (Token::Mark(first), 1)
        } else if QUOTES.contains(&first) {
            (Token::Quoted, rest[1..].find(first).ok_or_else(|| not_data(line))? + 2)
        } else {
            let ends_word = |c: char| c.is_whitespace() || MARKS.contains(&c) || COMMENTS.contains(&c);
            let word = &rest[..rest.find(ends_word).unwrap_or(rest.len())];
            let word = word.split_once("...").map_or(word, |(before, _)| before);
            (Token::Word(word), word.len())
        };
        tokens.push((line, token));
        rest = rest[length..].trim_start();
    }
    tokens.push((line, Token::Mark('\n')));
    Ok(())
}

fn value<'a>(tokens: &mut Tokens<'a>, line: Line<'a>, text: &Text) -> Result<Vec<Row<'a>>> {
    match tokens.next().map(|(_, token)| token) {
        Some(Token::Mark('[')) => matrix(tokens, text),
        Some(Token::Mark('{')) => match tokens.find(|&(_, token)| matches!(token, Token::Mark('}' | '='))) {
            Some((_, Token::Mark('}'))) => Ok(Vec::new()),
            _ => Err(line.error("this list never ends; close it with `};`")),
        },
        Some(Token::Quoted) => Ok(Vec::new()),
        Some(Token::Word(word)) => {
            let number = line.number("the value", word).map_err(|_| not_data(line))?;
            Ok(vec![Row { line, numbers: vec![number] }])
        }
        _ => Err(not_data(line)),
    }
}

/// The rows after a `[`.
fn matrix<'a>(tokens: &mut Tokens<'a>, text: &Text) -> Result<Vec<Row<'a>>> {
    let mut rows: Vec<Row<'_>> = Vec::new();
    while !skip(tokens, ']') {
        match tokens.peek().ok_or_else(|| text.ends_before("the `];` that closes its last matrix"))? {
            (_, Token::Mark(';' | '\n')) => _ = tokens.next(),
            &(line, Token::Word(_)) => {
                let numbers = row(tokens)?;
                let (found, expected) = (numbers.len(), rows.first().map(|first| first.numbers.len()));
                if let Some(expected) = expected.filter(|&expected| expected != found) {
                    return Err(line.error(format_args!(
                        "this row has {found} numbers, but the matrix's first has {expected}; give all as many"
                    )));
                }
                rows.push(Row { line, numbers });
            }
            (line, _) => return Err(line.error("expected a number, or the `];` that closes the matrix")),
        }
    }
    Ok(rows)
}

fn row(tokens: &mut Tokens<'_>) -> Result<Vec<f64>> {
    let mut numbers = Vec::new();
    while let Some(&(line, Token::Word(word))) = tokens.peek() {
        tokens.next();
        if skip(tokens, '=') {
            return Err(line.error("the matrix above never ends; close it with `];`"));
        }
        if numbers.is_empty() && has_decimal_comma(line.text) {
            return Err(line.error(
                "a comma here may be a decimal mark; write 1.5 for 1,5, or put commas between all numbers",
            ));
        }
        numbers.push(line.number(&format!("column {}", numbers.len() + 1), word)?);
        skip(tokens, ',');
    }
    Ok(numbers)
}

/// Whether a comma stands between two digits, on a line where blanks alone also separate numbers.
fn has_decimal_comma(line: &str) -> bool {
    let words: Vec<_> = line.split(COMMENTS).next().unwrap_or(line).split_whitespace().collect();
    let digit = |c: char| c.is_ascii_digit();
    let touch =
        |pair: &[&str]| pair[0].ends_with(digit) && pair[1].trim_start_matches('-').starts_with(digit);
    words.windows(2).any(touch)
        && words.iter().any(|word| word.split(',').collect::<Vec<_>>().windows(2).any(touch))
}

/// Takes the next token if it is this mark, and tells whether it was.
fn skip(tokens: &mut Tokens<'_>, mark: char) -> bool {
    tokens.next_if(|&(_, token)| token == Token::Mark(mark)).is_some()
}

fn ends_statement(token: Token<'_>) -> bool {
    matches!(token, Token::Mark(';' | ',' | '\n'))
}

fn is_name(word: &str) -> bool {
    word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '.')
}

fn not_data(line: Line<'_>) -> String {
    line.error(
        "expected data, such as `mpc.bus = [ ... ];`; if this line is code, run the file in MATLAB or Octave \
         and write the result with `savecase`, and else put a `%` before it",
    )
}
