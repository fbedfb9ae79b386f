//! Text files of numbers, with messages that give the file and the line.

use std::fmt::Display;
use std::path::Path;

/// A failure, as the sentence to show.
pub type Result<T> = std::result::Result<T, String>;

pub struct Text {
    name: String,
    contents: String,
}

impl Text {
    pub fn open(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).map_err(|cause| format!("{}: {cause}", path.display()))?;
        // Comments come in any encoding, and numbers are ASCII in nearly all.
        let text = Self::new(path.display(), &String::from_utf8_lossy(&bytes));
        if let Some(line) = text.lines().find(|line| line.text.contains('\0')) {
            return Err(line.error("this is not plain text; unpack it, or save it as UTF-8"));
        }
        Ok(text)
    }

    pub fn new(name: impl Display, contents: &str) -> Self {
        let contents = contents.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        Self { name: name.to_string(), contents }
    }

    /// The lines that are not blank.
    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        let lines = self.contents.lines().zip(1..);
        lines
            .map(|(text, number)| Line { file: &self.name, number, text: text.trim() })
            .filter(|line| !line.text.is_empty())
    }

    /// The lines with something before any `%` or `#`, cut off there.
    pub fn records(&self) -> impl Iterator<Item = Line<'_>> {
        self.lines().filter_map(|line| {
            let text = line.text.split(['%', '#']).next().filter(|text| !text.is_empty())?;
            Some(Line { text, ..line })
        })
    }

    /// A message for a file that ends where `expected` should come.
    pub fn ends_before(&self, expected: impl Display) -> String {
        let last = Line { file: &self.name, number: self.contents.lines().count().max(1), text: "" };
        last.error(format_args!("the file ends before {expected}"))
    }
}

#[derive(Clone, Copy)]
pub struct Line<'a> {
    file: &'a str,
    number: usize,
    pub text: &'a str,
}

impl<'a> Line<'a> {
    pub fn error(&self, message: impl Display) -> String {
        format!("{}:{}: {message}", self.file, self.number)
    }

    /// The words of the line, which must be one for each of `names`.
    pub fn fields(&self, names: &[&str]) -> Result<Vec<&'a str>> {
        let fields: Vec<_> = self.text.split_whitespace().collect();
        if fields.len() == names.len() {
            return Ok(fields);
        }
        let (names, found) = (names.join(" "), fields.len());
        Err(self
            .error(format_args!("expected `{names}`, separated by spaces, but the fields number {found}")))
    }

    /// A number, which may have Fortran's `D` before its exponent.
    pub fn number(&self, name: &str, field: &str) -> Result<f64> {
        let number = field.parse().or_else(|_| field.replace(['d', 'D'], "e").parse());
        number.map_err(|_| self.error(format_args!("{name} is `{field}`; write a number such as -1.5e3")))
    }

    /// A whole number from `first` to `last`. It may be spelled as a float, as array libraries save it.
    pub fn whole(&self, name: &str, field: &str, first: usize, last: usize) -> Result<usize> {
        match field.parse::<f64>() {
            Ok(number) if number.fract() == 0.0 && (first as f64..=last as f64).contains(&number) => {
                Ok(number as usize)
            }
            _ => {
                Err(self
                    .error(format_args!("{name} is `{field}`; write a whole number from {first} to {last}")))
            }
        }
    }
}
