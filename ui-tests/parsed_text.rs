use sparse_jacobian::prelude::*;

#[sparse_jacobian]
fn rounded(x: &[f64], scale: f64) -> f64 {
    let first = x[0];
    let text = format!("{first:.3}");
    let constant: f64 = format!("{scale:.3}").parse().unwrap();
    constant * text.parse::<f64>().unwrap() + x[1].to_string().parse::<f64>().unwrap()
}

#[sparse_jacobian]
fn rounded_in_turn(x: &[f64]) -> f64 {
    let mut line = String::new();
    for v in x {
        line.push_str(&format!("{v:.3} "));
    }
    let mut sum: f64 = line.split_whitespace().map(|word| word.parse::<f64>().unwrap()).sum();
    for word in line.split_whitespace() {
        sum += <f64 as std::str::FromStr>::from_str(word).unwrap();
    }
    sum
}

fn main() {}
