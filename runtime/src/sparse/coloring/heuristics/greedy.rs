//! First-fit coloring of columns, in time near-linear in the number of entries.
//!
//! Each row keeps the set of colors in it as bits. A column then costs one OR for each of its rows,
//! where the textbook algorithm visits every entry of those rows.

use crate::sparse::Pattern;

/// Gives each column in turn the lowest color that none of its rows has yet.
pub(crate) fn first_fit(by_column: &Pattern, order: impl IntoIterator<Item = usize>) -> Vec<u32> {
    let mut colors = vec![0; by_column.rows()];
    let mut low = vec![0_u64; by_column.cols()];
    let mut high = Vec::new();
    for column in order {
        let rows = by_column.row(column);
        let mut color = rows.iter().fold(0, |taken, &row| taken | low[row]).trailing_ones() as usize;
        if color < BITS {
            rows.iter().for_each(|&row| low[row] |= 1 << color);
        } else {
            high.resize_with(low.len(), HighColors::default);
            let free = first_free(rows.iter().map(|&row| &high[row]));
            rows.iter().for_each(|&row| high[row].insert(free));
            color += free;
        }
        colors[column] = color as u32;
    }
    colors
}

const BITS: usize = u64::BITS as usize;

/// How many words of colors a column searches. The limit keeps dense rows from taking quadratic time.
const WINDOW: usize = 32;

/// A row's colors past the first word, in memory proportional to their number.
#[derive(Default)]
struct HighColors {
    /// How many words at the start are full.
    full: usize,
    /// The words that are not empty, as `(index, bits)`, sorted.
    words: Vec<(usize, u64)>,
}

impl HighColors {
    fn position(&self, word: usize) -> usize {
        self.full + self.words[self.full..].partition_point(|&(index, _)| index < word)
    }

    fn insert(&mut self, color: usize) {
        let (word, bit) = (color / BITS, 1 << (color % BITS));
        let position = self.position(word);
        match self.words.get_mut(position) {
            Some((index, bits)) if *index == word => *bits |= bit,
            _ => self.words.insert(position, (word, bit)),
        }
        while self.words.get(self.full) == Some(&(self.full, u64::MAX)) {
            self.full += 1;
        }
    }
}

/// A color in none of the sets: the lowest, unless a whole window is taken.
fn first_free<'a>(sets: impl Iterator<Item = &'a HighColors> + Clone) -> usize {
    let mut start = sets.clone().map(|set| set.full).max().unwrap_or(0);
    loop {
        let mut taken = [0; WINDOW];
        let mut last = start;
        for set in sets.clone() {
            let words = set.words[set.position(start)..].iter();
            for &(index, bits) in words.take_while(|&&(index, _)| index < start + WINDOW) {
                taken[index - start] |= bits;
            }
            last = set.words.last().map_or(last, |&(index, _)| last.max(index));
        }
        match taken.iter().position(|&bits| bits != u64::MAX) {
            Some(word) => return (start + word) * BITS + taken[word].trailing_ones() as usize,
            None => start = last,
        }
    }
}
