//! An SVG picture of a colored pattern beside its compressed form, of bounded size for any pattern.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::ops::Range;

use super::budget::Random;
use super::graph::span;
use super::palette::count;
use crate::sparse::Pattern;

/// The most cells along a side of a panel. Beyond that, a cell stands for a block of the matrix.
const CELLS: usize = 96;
const CLOSE_UP_ROWS: usize = 16;

// In pixels.
const PANEL: usize = 480;
const LARGEST_CELL: usize = 28;
const MARGIN: usize = 20;
const LINE: usize = 20;
const COMPRESSED_WIDTH: usize = 200;

/// The first colors, chosen to be told apart easily. Later ones go around the hue circle.
const INKS: [&str; 10] = [
    "#2166c4", "#f28e1c", "#1f9e5a", "#d62f3a", "#8f5bd1", "#35c4dc", "#e6c619", "#f07fc0", "#8a5a33",
    "#3d4450",
];
const HUES: usize = 53;

/// The picture of a column coloring.
pub(crate) fn svg(pattern: &Pattern, colors: &[u32]) -> String {
    let color_of = |_, _, column: usize| colors[column] as usize;
    Picture { pattern, column_colors: count(colors), row_colors: 0, color_of: &color_of }.to_string()
}

pub(super) struct Picture<'a> {
    pub(super) pattern: &'a Pattern,
    pub(super) column_colors: usize,
    pub(super) row_colors: usize,
    /// The color of an entry, given its number, row and column. Row colors follow the column colors.
    pub(super) color_of: &'a dyn Fn(usize, usize, usize) -> usize,
}

impl fmt::Display for Picture<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (rows, cols) = (self.pattern.rows(), self.pattern.cols());
        let mut page = Page { body: String::new(), width: 0, height: 0 };
        let size = format!("{rows} × {cols}, {}", counted(self.pattern.nnz(), "entry", "entries"));
        if rows.max(cols) <= CELLS {
            self.draw(&mut page, &size, 0..rows, cols, Some)?;
        } else {
            let block = format!("a cell is {} × {}", rows.div_ceil(CELLS), cols.div_ceil(CELLS));
            self.draw(&mut page, &format!("{size}; {block}"), 0..rows, cols, Some)?;
            self.draw_close_up(&mut page)?;
        }

        let (width, height) = (page.width + MARGIN, page.height + MARGIN);
        write!(f, r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" "#)?;
        writeln!(f, r#"viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="13">"#)?;
        writeln!(f, "<title>A sparsity pattern by color, and its compressed form</title>")?;
        writeln!(f, r##"<rect width="{width}" height="{height}" fill="#fff"/>"##)?;
        writeln!(f, "{}</svg>", page.body)
    }
}

impl Picture<'_> {
    /// Draws some rows from the middle entry by entry, with only the columns that they use.
    fn draw_close_up(&self, page: &mut Page) -> fmt::Result {
        let starts = self.pattern.row_starts();
        let middle = starts.partition_point(|&start| start <= self.pattern.nnz() / 2) - 1;
        let end = self.pattern.rows().min(middle + CLOSE_UP_ROWS);
        let first = end.saturating_sub(CLOSE_UP_ROWS);
        let mut used = self.pattern.columns()[starts[first]..starts[end]].to_vec();
        used.sort_unstable();
        used.dedup();
        let shown = &used[..used.len().min(CELLS)];
        let which = if shown.len() < used.len() { "the first columns" } else { "the columns" };
        if shown.is_empty() {
            return Ok(());
        }
        let caption = format!("rows {first} to {}, with {which} they use", end - 1);
        self.draw(page, &caption, first..end, shown.len(), |column| shown.binary_search(&column).ok())
    }

    /// Draws `rows` with each column at its `place` among `cols`, column products beside and row products
    /// below.
    fn draw(
        &self,
        page: &mut Page,
        caption: &str,
        rows: Range<usize>,
        cols: usize,
        place: impl Fn(usize) -> Option<usize>,
    ) -> fmt::Result {
        let mut whole = Panel::new(rows.len(), cols);
        let mut beside = Panel::new(rows.len(), self.column_colors);
        let mut below = Panel::new(self.row_colors, cols);
        for (line, row) in rows.enumerate() {
            for (entry, &column) in span(self.pattern, row).zip(self.pattern.row(row)) {
                let (color, place) = ((self.color_of)(entry, row, column), place(column));
                place.inspect(|&place| whole.mark(line, place, color));
                match (color.checked_sub(self.column_colors), place) {
                    (None, _) => beside.mark(line, color, color),
                    (Some(product), Some(place)) => below.mark(product, place, color),
                    (Some(_), None) => {}
                }
            }
        }

        let cell = (PANEL / whole.down.cells.max(whole.across.cells).max(1)).min(LARGEST_CELL);
        // Few products get wide cells, however small the pattern's are.
        let stretched = |axis: PictureAxis| (COMPRESSED_WIDTH / axis.cells.max(1)).clamp(2, cell.max(12));
        let top = page.height + MARGIN;
        let right = page.add(&whole, caption, (MARGIN, top), (cell, cell))?;
        if self.column_colors > 0 {
            let caption = counted(self.column_colors, "column color", "column colors");
            page.add(&beside, &caption, (right + MARGIN, top), (stretched(beside.across), cell))?;
        }
        if self.row_colors > 0 {
            let caption = counted(self.row_colors, "row color", "row colors");
            page.add(&below, &caption, (MARGIN, page.height + MARGIN / 2), (cell, stretched(below.down)))?;
        }
        Ok(())
    }
}

/// Rows or columns, in blocks of equal size.
#[derive(Clone, Copy)]
struct PictureAxis {
    block: usize,
    cells: usize,
}

impl PictureAxis {
    fn new(lines: usize) -> Self {
        let block = lines.div_ceil(CELLS).max(1);
        Self { block, cells: lines.div_ceil(block) }
    }
}

/// A matrix in cells, each with the color of one of its entries.
struct Panel {
    down: PictureAxis,
    across: PictureAxis,
    /// The number of entries seen in each cell, and the color of one that is chosen at random.
    cells: Vec<(usize, usize)>,
    random: Random,
}

impl Panel {
    fn new(rows: usize, cols: usize) -> Self {
        let (down, across) = (PictureAxis::new(rows), PictureAxis::new(cols));
        Self { down, across, cells: vec![(0, 0); down.cells * across.cells], random: Random::default() }
    }

    fn mark(&mut self, row: usize, column: usize, color: usize) {
        let (seen, shown) =
            &mut self.cells[row / self.down.block * self.across.cells + column / self.across.block];
        *seen += 1;
        if self.random.below(*seen) == 0 {
            *shown = color;
        }
    }
}

struct Page {
    body: String,
    width: usize,
    height: usize,
}

impl Page {
    /// Adds a panel under its caption, and returns where the wider of the two ends.
    fn add(
        &mut self,
        panel: &Panel,
        caption: &str,
        (left, top): (usize, usize),
        (dx, dy): (usize, usize),
    ) -> Result<usize, fmt::Error> {
        let (width, height) = (dx * panel.across.cells, dy * panel.down.cells);
        writeln!(self.body, r#"<g transform="translate({left} {})">"#, top + LINE)?;
        writeln!(self.body, r##"<text y="-8" fill="#222">{caption}</text>"##)?;
        writeln!(self.body, r##"<rect width="{width}" height="{height}" fill="#f1f2f4"/>"##)?;

        // Cells that are large enough stand a pixel apart.
        let [w, h] = [dx, dy].map(|side| side - usize::from(side >= 8));
        let mut paths = BTreeMap::<String, String>::new();
        for (index, &(_, color)) in panel.cells.iter().enumerate().filter(|(_, (seen, _))| *seen > 0) {
            let (x, y) = (index % panel.across.cells * dx, index / panel.across.cells * dy);
            write!(paths.entry(ink(color)).or_default(), "M{x} {y}h{w}v{h}h-{w}z")?;
        }
        for (ink, path) in paths {
            writeln!(self.body, r#"<path fill="{ink}" d="{path}"/>"#)?;
        }
        writeln!(self.body, "</g>")?;

        // No common sans-serif face is wider than this on average.
        let right = left + width.max(caption.chars().count() * 15 / 2);
        (self.width, self.height) = (self.width.max(right), self.height.max(top + LINE + height));
        Ok(right)
    }
}

fn ink(color: usize) -> String {
    let turn = color % HUES;
    INKS.get(color)
        .map_or_else(|| format!("hsl({},65%,{}%)", turn * 137 % 360, 38 + turn % 3 * 14), |&ink| ink.into())
}

fn counted(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}
