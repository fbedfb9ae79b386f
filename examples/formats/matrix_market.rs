//! Matrix Market files, in every format, field and symmetry.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use sparse_jacobian::sprs::{CsMat, CsMatView, TriMat};

use super::text::{Line, Result, Text};

/// Memory goes to each row and column, even an empty one, so a mistyped size must not be believed.
const LONGEST_SIDE: usize = 100_000_000;

pub fn read(path: &Path) -> Result<CsMat<f64>> {
    parse(&Text::open(path)?)
}

/// The matrix with both triangles filled in. A pattern's entries are 1, and a complex entry is its real part.
///
/// A coordinate file keeps its explicit zeros, and a dense array loses them.
pub fn parse(text: &Text) -> Result<CsMat<f64>> {
    let header = Header::parse(text.lines().next().ok_or_else(|| text.ends_before("its header"))?)?;
    let mut records = text.records();

    let line = records.next().ok_or_else(|| text.ends_before("the sizes"))?;
    let sizes = line.fields(&["rows", "columns", "entries"][..if header.dense { 2 } else { 3 }])?;
    let rows = line.whole("the number of rows", sizes[0], 0, LONGEST_SIDE)?;
    let cols = line.whole("the number of columns", sizes[1], 0, LONGEST_SIDE)?;
    if header.mirror.is_some() && rows != cols {
        return Err(line.error(format_args!("{rows} by {cols} is not square; call the matrix `general`")));
    }
    let count = match sizes.get(2) {
        Some(count) => line.whole("the number of entries", count, 0, LONGEST_SIDE.pow(2))?,
        None => (0..cols).map(|column| rows - header.first_row(column)).sum(),
    };

    let names = [if header.dense { &[][..] } else { &["row", "column"] }, header.values].concat();
    let mut dense_places =
        (0..cols).flat_map(|column| (header.first_row(column)..rows).map(move |row| (row, column)));
    let mut matrix = TriMat::new((rows, cols));
    for entry in 1..=count {
        let line =
            records.next().ok_or_else(|| text.ends_before(format_args!("entry {entry} of {count}")))?;
        let fields = line.fields(&names)?;
        let (place, values) = fields.split_at(names.len() - header.values.len());
        let values: Vec<f64> =
            values.iter().map(|field| line.number("the value", field)).collect::<Result<_>>()?;
        let (row, column) = match place {
            [row, column] => {
                (line.whole("the row", row, 1, rows)? - 1, line.whole("the column", column, 1, cols)? - 1)
            }
            _ => match dense_places.next() {
                Some(place) if values.iter().any(|&value| value != 0.0) => place,
                _ => continue,
            },
        };
        let value = values.first().copied().unwrap_or(1.0);
        matrix.add_triplet(row, column, value);
        if let Some(sign) = header.mirror.filter(|_| row != column) {
            matrix.add_triplet(column, row, sign * value);
        }
    }
    match records.next() {
        Some(line) => Err(line.error(format_args!("there are more than {count} entries; correct the sizes"))),
        None => Ok(matrix.to_csr()),
    }
}

struct Header {
    dense: bool,
    /// The names of the numbers that make up a value.
    values: &'static [&'static str],
    /// If one triangle is stored, the factor that gives the other.
    mirror: Option<f64>,
}

impl Header {
    fn parse(line: Line<'_>) -> Result<Self> {
        let text = line.text.to_lowercase();
        let words: Vec<_> = text.trim_start_matches('%').split_whitespace().collect();
        let ["matrixmarket", "matrix", format, field, symmetry] = words[..] else {
            return Err(
                line.error("expected a header such as `%%MatrixMarket matrix coordinate real general`")
            );
        };
        let unknown = |word, known| Err(line.error(format_args!("the header has `{word}`; write {known}")));
        let dense = match format {
            "coordinate" => false,
            "array" => true,
            _ => return unknown(format, "coordinate or array"),
        };
        let values: &[_] = match field {
            "real" | "double" | "integer" | "unsigned-integer" => &["value"],
            "complex" => &["real", "imaginary"],
            "pattern" if !dense => &[],
            _ => return unknown(field, "real, integer, complex or, with coordinates, pattern"),
        };
        let mirror = match symmetry {
            "general" => None,
            "symmetric" | "hermitian" => Some(1.0),
            "skew-symmetric" => Some(-1.0),
            _ => return unknown(symmetry, "general, symmetric, skew-symmetric or hermitian"),
        };
        Ok(Self { dense, values, mirror })
    }

    /// Where a dense array starts to list a column. A skew-symmetric one leaves out the diagonal.
    fn first_row(&self, column: usize) -> usize {
        self.mirror.map_or(0, |sign| column + usize::from(sign < 0.0))
    }
}

/// Writes coordinates, with enough digits to read each value back exactly.
pub fn write(path: &Path, matrix: CsMatView<'_, f64>) -> Result<()> {
    let write = || -> io::Result<()> {
        let mut file = BufWriter::new(File::create(path)?);
        writeln!(file, "%%MatrixMarket matrix coordinate real general")?;
        writeln!(file, "{} {} {}", matrix.rows(), matrix.cols(), matrix.nnz())?;
        for (value, (row, column)) in matrix.iter() {
            writeln!(file, "{} {} {value:e}", row + 1, column + 1)?;
        }
        file.flush()
    };
    write().map_err(|cause| format!("{}: {cause}", path.display()))
}
