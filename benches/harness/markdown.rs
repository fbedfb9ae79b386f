//! Tables and numbers as `docs/performance.md` shows them.

pub fn header(titles: &[&str]) {
    println!("\n| {} |\n|{}", titles.join(" | "), "---|".repeat(titles.len()));
}

pub fn row(cells: &[&str]) {
    let padded = |cell: &&str| if cell.is_empty() { " |".to_string() } else { format!(" {cell} |") };
    println!("|{}", cells.iter().map(padded).collect::<String>());
}

/// With commas between the thousands.
pub fn count(number: usize) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", count(number / 1000), number % 1000),
    }
}

pub fn three_digits(number: f64) -> String {
    format!("{number:.*}", (2.0 - number.log10().floor()).clamp(0.0, 6.0) as usize)
}

pub fn time(seconds: f64) -> String {
    match seconds {
        ..1e-3 => format!("{} µs", three_digits(1e6 * seconds)),
        ..1.0 => format!("{} ms", three_digits(1e3 * seconds)),
        _ => format!("{} s", three_digits(seconds)),
    }
}
