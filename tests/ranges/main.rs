//! Every operation, and common pairs of them, over the whole range of both precisions, in every mode.
//!
//! `oracle.py` judges the results by differences with thousands of bits. It needs `pip install mpmath`.

use std::io::Write;
use std::process::{Command, Stdio};

use sparse_jacobian::Cpu;
use sparse_jacobian::prelude::*;

macro_rules! operations {
    (|$x:ident, $tiny:ident| $($name:literal => $value:expr,)*) => {
        /// As `oracle.py` knows them.
        const NAMES: &[&str] = &[$($name),*];
        operations!(double f64, 1e-310, |$x, $tiny| $($name => $value,)*);
        operations!(single f32, 1e-40, |$x, $tiny| $($name => $value,)*);
    };
    ($module:ident $t:ident, $subnormal:literal, |$x:ident, $tiny:ident| $($name:literal => $value:expr,)*) => {
        mod $module {
            use super::*;

            #[differentiable]
            fn apply(name: &str, $x: $t) -> $t {
                let $tiny: $t = $subnormal;
                match name { $($name => $value,)* _ => unreachable!() }
            }

            #[sparse_jacobian]
            fn pair(x: &[$t], inner: &str, outer: &str) -> $t {
                apply(outer, apply(inner, x[0]))
            }

            #[sparse_jacobian]
            fn slope(x: &[$t], inner: &str, outer: &str) -> $t {
                pair::bind(inner, outer).gradient(x).unwrap()[0]
            }

            /// A line for each point: the pair, its numbers, and each mode's first or second derivative.
            pub fn report(inner: &str, outer: &str, lines: &mut impl Write) -> Result<(), Box<dyn std::error::Error>> {
                let (f, nested, start) = (pair::bind(inner, outer), slope::bind(inner, outer), [0.5]);
                let (mut duals, mut tape, mut second) = (f.prepare(&start)?, f.linearize(&start)?, f.prepare_hessian(&start)?);
                let mut compiled = f.compile(&Cpu::default(), &start)?;
                for x in points($t::MAX.into(), $subnormal).map(|x| [x as $t]) {
                    duals.evaluate(&f, &x)?;
                    tape.evaluate(&f, &x)?;
                    second.evaluate(&f, &x)?;
                    compiled.evaluate(&x[..])?;
                    let only = |entries: &[$t]| entries.first().copied().unwrap_or(0.0);
                    let results = [
                        ("duals", 1, only(duals.jacobian().data())),
                        ("reverse", 1, tape.gradient()?[0]),
                        ("forward", 1, tape.jvp(&[1.0])?[0]),
                        ("gradient", 1, second.gradient()[0]),
                        ("compiled", 1, only(&compiled.jacobian().values().to_vec()?)),
                        ("hessian", 2, only(second.hessian().data())),
                        ("hvp", 2, f.hvp(&x, &[1.0])?[0]),
                        ("nested", 2, only(nested.jacobian(&x)?.data())),
                    ];
                    let numbers = [$subnormal, x[0], apply(inner, x[0]), pair(&x, inner, outer)].map(f64::from);
                    write!(lines, "{} {inner} {outer} {:e} {:e} {:e} {:e}", stringify!($t), numbers[0], numbers[1], numbers[2], numbers[3])?;
                    for (mode, order, found) in results {
                        write!(lines, " {mode}:{order}:{:e}", f64::from(found))?;
                    }
                    writeln!(lines)?;
                }
                Ok(())
            }
        }
    };
}

operations! { |x, tiny|
    "x" => x, "1+x" => 1.0 + x, "x*x" => x * x, "1/x" => 1.0 / x, "x/tiny" => x / tiny, "x*tiny" => x * tiny,
    "1+exp" => 1.0 + x.exp(), "exp(-x)" => (-x).exp(), "tiny/x" => tiny / x, "x*ln" => x * x.ln(),
    "sin" => x.sin(), "cos" => x.cos(), "tan" => x.tan(), "asin" => x.asin(), "acos" => x.acos(), "atan" => x.atan(),
    "sinh" => x.sinh(), "cosh" => x.cosh(), "tanh" => x.tanh(),
    "asinh" => x.asinh(), "acosh" => x.acosh(), "atanh" => x.atanh(),
    "exp" => x.exp(), "exp2" => x.exp2(), "exp_m1" => x.exp_m1(),
    "ln" => x.ln(), "ln_1p" => x.ln_1p(), "log2" => x.log2(), "log10" => x.log10(),
    "sqrt" => x.sqrt(), "cbrt" => x.cbrt(), "recip" => x.recip(), "abs" => x.abs(), "to_degrees" => x.to_degrees(),
    "x^3" => x.powi(3), "x^-2" => x.powi(-2), "x^1.5" => x.powf(1.5), "x^0.25" => x.powf(0.25), "x^-0.5" => x.powf(-0.5),
    "x^x" => x.powf(x), "log(x,3)" => x.log(3.0), "log(3,x)" => (0.0 * x + 3.0).log(x),
    "hypot(x,1)" => x.hypot(1.0), "atan2(x,1)" => x.atan2(1.0),
    "mul_add" => x.mul_add(x, x),
}

/// Each of these comes before and after every operation.
const COMMON: [&str; 9] = ["x", "x*x", "1/x", "1+exp", "exp(-x)", "exp", "ln", "sqrt", "x*tiny"];

/// Numbers across the exponents, and those that `exp` spreads across them, with both signs.
fn points(largest: f64, subnormal: f64) -> impl Iterator<Item = f64> {
    let shares = [0.06, 0.2, 0.35, 0.45, 0.55, 0.8, 0.98];
    let sizes = shares
        .into_iter()
        .flat_map(move |share| [largest.powf(share), largest.powf(-share), largest.ln() * share]);
    sizes.chain([subnormal, 0.7, 1.3]).flat_map(|size| [size, -size])
}

#[test]
#[ignore = "needs Python with mpmath, and takes minutes"]
fn derivatives_agree_with_exact_arithmetic() -> Result<(), Box<dyn std::error::Error>> {
    let oracle = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/ranges/oracle.py");
    let mut judge = Command::new("python3").arg(oracle).stdin(Stdio::piped()).spawn()?;
    let mut lines = std::io::BufWriter::new(judge.stdin.take().unwrap());
    let pairs = NAMES.iter().flat_map(|inner| NAMES.iter().map(move |outer| (inner, outer)));
    for (inner, outer) in pairs.filter(|(inner, outer)| COMMON.contains(inner) || COMMON.contains(outer)) {
        double::report(inner, outer, &mut lines)?;
        single::report(inner, outer, &mut lines)?;
    }
    drop(lines);
    assert!(judge.wait()?.success());
    Ok(())
}
