//! Numbers and operations in CUDA C++. Every operand is a `real`, so overloads keep `f32` narrow.

use crate::ir::Precision;
use crate::ops::{BinaryOp, Op, UnaryOp};

/// What comes before every kernel.
pub fn prelude(precision: Precision) -> String {
    let real = match precision {
        Precision::Single => "float",
        Precision::Double => "double",
    };
    format!("typedef {real} real;\ntypedef long long wide;\n\n{}", include_str!("prelude.cuh"))
}

/// `value`, rounded to the precision. The shortest decimal reads back to the same bits.
pub fn literal(value: f64, precision: Precision) -> String {
    match (precision, value as f32) {
        (Precision::Single, single) if single.is_finite() => format!("{single:?}f"),
        (Precision::Single, single) => format!("__uint_as_float({:#x})", single.to_bits()),
        (Precision::Double, _) if value.is_finite() => format!("{value:?}"),
        (Precision::Double, _) => format!("__longlong_as_double({:#x})", value.to_bits()),
    }
}

/// The expression that applies `op` to three variables.
pub fn expression(op: Op, [a, b, c]: [&str; 3], precision: Precision) -> String {
    match op {
        Op::Unary(op) => unary(op, a, precision),
        Op::Binary(op) => binary(op, a, b),
        Op::MulAdd => format!("fma({a}, {b}, {c})"),
        Op::Select => format!("{a} != 0 ? {b} : {c}"),
        Op::WithSlope => a.into(),
        Op::Lookup(_) => unreachable!("the printer knows where the pool lies"),
    }
}

fn unary(op: UnaryOp, x: &str, precision: Precision) -> String {
    use UnaryOp::*;
    let call = |function: &str| format!("{function}({x})");
    let next = |toward: f64| format!("nextafter({x}, {})", literal(toward, precision));
    match op {
        sin | cos | tan | asin | acos | atan | sinh | cosh | tanh | asinh | acosh | atanh | exp | exp2
        | log2 | log10 | sqrt | cbrt | floor | ceil | round | trunc | signum | erf | erfc | lgamma
        | tgamma => call(&format!("{op:?}")),
        exp_m1 => call("expm1"),
        ln => call("log"),
        ln_1p => call("log1p"),
        abs => call("fabs"),
        round_ties_even => call("rint"),
        recip => format!("1 / {x}"),
        fract => format!("{x} - trunc({x})"),
        to_degrees | to_radians => {
            let factor = match precision {
                Precision::Single => Op::Unary(op).value([1.0_f32; 3]).into(),
                Precision::Double => Op::Unary(op).value([1.0_f64; 3]),
            };
            format!("{x} * {}", literal(factor, precision))
        }
        next_up => next(f64::INFINITY),
        next_down => next(f64::NEG_INFINITY),
        neg => format!("-{x}"),
        freeze => x.into(),
        narrow => format!("real(float({x}))"),
    }
}

fn binary(op: BinaryOp, a: &str, b: &str) -> String {
    use BinaryOp::*;
    let call = |function: &str| format!("{function}({a}, {b})");
    let infix = |operator: &str| format!("{a} {operator} {b}");
    match op {
        hypot | atan2 | copysign | midpoint | rem_euclid | div_euclid | strong_mul | polygamma => {
            call(&format!("{op:?}"))
        }
        powf => call("pow"),
        max => call("larger"),
        min => call("smaller"),
        rem => call("fmod"),
        log => format!("log({a}) / log({b})"),
        add => infix("+"),
        sub => infix("-"),
        mul => infix("*"),
        div => infix("/"),
        less => infix("<"),
        at_most => infix("<="),
        equals => infix("=="),
    }
}
