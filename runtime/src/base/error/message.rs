//! What each error says: the cause, and then the remedy.

use std::fmt;

use super::Error;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InputLength { input, expected, found } => write!(
                f,
                "input {input} has length {found} where {expected} is expected; \
                 pass that many elements, or prepare a plan for the new length"
            ),
            Self::OutputLength { expected, found } => write!(
                f,
                "the function has {found} outputs where {expected} are expected; \
                 check `outputs(..)` and any pattern given, or prepare a plan for the new length"
            ),
            Self::PatternChanged { row } => write!(
                f,
                "row {row} depends on an input for which the pattern has no entry; \
                 prepare with `Options::default().grow(true)`, complete a pattern given to `Options::pattern`, \
                 or prepare a new plan at this point (`value_dependent_lines` tells where the structure can move)"
            ),
            Self::DerivativeDropped { callee, location }
                if callee.ends_with("::bind") || callee.starts_with("bind_") =>
            {
                write!(
                    f,
                    "`{callee}` at {location} binds a constant that has a derivative, and would drop it; \
                     list that argument in `parameters(..)`, or pass `sparse_jacobian::freeze(..)` \
                     to hold the value constant on purpose"
                )
            }
            Self::DerivativeDropped { callee, location } => write!(
                f,
                "`{callee}` at {location} takes plain numbers and would drop a derivative; \
                 if it is yours and has no twin, mark it or its `impl` `#[differentiable]`; \
                 else call it from a function with `#[differentiable(slope(x) = ..)]`, or pass `sparse_jacobian::freeze(..)` \
                 to hold the value constant on purpose"
            ),
            Self::ForeignValue => write!(
                f,
                "a differentiated value from another run of a function was used in this one; \
                 look for generic code that keeps numbers in a `static`, a thread-local or an `Any`, \
                 and pass them as arguments, or keep only constants there"
            ),
            Self::NotHolomorphic { row, column } => write!(
                f,
                "output {row} is not holomorphic in input {column}; look for `conj`, `re`, `im` or `norm` \
                 in its helpers (or, with `compile` or row colors, for terms that cancel to rounding error), \
                 or remove `holomorphic` to get the real Jacobian"
            ),
            Self::Function { message } => write!(f, "the function failed: {message}"),
            Self::OptionLength { option, expected, found } => write!(
                f,
                "what `Options::{option}` was given covers {found} unknowns, but there are {expected}; \
                 give a {} for each",
                if *option == "pattern" { "column" } else { "color" }
            ),
            Self::ColorClash { row, columns: [a, b] } => write!(
                f,
                "columns {a} and {b} have one color but both have an entry in row {row}; \
                 give them different colors, or leave out `Options::colors`"
            ),
            Self::OptionConflict { option, reason } => {
                write!(f, "`Options::{option}` cannot be followed, as {reason}; leave it out")
            }
            Self::NotScalar { outputs } => write!(
                f,
                "the function's value is {outputs} real numbers, not one; return one, \
                 or give each a weight with `vjp` or a multiplier with `prepare_lagrangian` or `compile_lagrangian`, \
                 whose plans take them in `evaluate_lagrangian`"
            ),
            Self::NoMultipliers => f.write_str(
                "this plan was compiled with no multipliers; make it with `compile_lagrangian` \
                 or `compile_lagrangian_hvp`, or call `evaluate`",
            ),
            Self::VectorLength { what, expected, found } => {
                write!(
                    f,
                    "the length of {what} is {found} where {expected} is expected; pass that many numbers"
                )
            }
            Self::EmptyRange { what, index, range } => write!(
                f,
                "range {index} of {what} is {range:?}, which holds no number; \
                 write the lower end first, and an infinity for an end with no bound"
            ),
            Self::NoSecondDerivative { location } => write!(
                f,
                "the helper at {location} has a stated slope that cannot be differentiated again; write that slope with \
                 arithmetic, the floats' methods and `#[differentiable]` functions, which may state slopes of their own"
            ),
            Self::Coloring(reason) => reason.fmt(f),
            Self::TiedValues { location } => write!(
                f,
                "the decomposition at {location} has values that tie, where its vectors have no derivative, and \
                 its values have a second one only in `hessian` or `hvp` of a function that treats them alike; \
                 use `polar()` for a rotation, or write the function in the matrix's trace and determinant"
            ),
            Self::ZeroTimesInfinity { location } => write!(
                f,
                "the operation at {location} has an infinite partial derivative here, which meets a zero, so the chain rule \
                 cannot tell the derivative; rewrite the formula so that it does not overflow, divide by zero or take a root \
                 of it (`s / (s + k)` for `1 / (1 + k / s)`, a squared distance for the square of a distance), \
                 or move the point"
            ),
            Self::Unconverged { location } => write!(
                f,
                "the test at {location} has ended a loop on a small number whose derivative is not small yet, \
                 so the result's derivative is incomplete; pass the result through \
                 `sparse_jacobian::implicit(z, |z| residual)`, or run a fixed number of rounds"
            ),
            Self::Shortcut { reason, location } => {
                write!(
                    f,
                    "the call at {location} would lose a derivative in nalgebra's shortcut for {reason}"
                )
            }
            Self::InvalidTable { message } => write!(f, "the table cannot be made: {message}"),
            Self::Storage { remedy } => write!(f, "the matrix is not stored as this view needs; {remedy}"),
            Self::Ghost { index, unknowns } => write!(
                f,
                "ghost {index} is repeated, or is not another rank's share of the {unknowns} unknowns; \
                 list each unknown that this rank reads and does not own once, by its global number"
            ),
            Self::OtherRank { rank } => write!(f, "rank {rank} failed; its own error names the cause"),
            Self::TooLarge { what, limit, remedy } => {
                write!(f, "the problem has more than {limit} {what}; {remedy}")
            }
            Self::NotCompilable { reason, location } => write!(
                f,
                "the function cannot be replayed past {location}: {reason}; \
                 or use `prepare`, which runs the function itself each time"
            ),
            Self::ParameterShape { message } => write!(f, "the parameters do not fit the plan: {message}"),
            Self::ConstantChanged { argument, is_parameter: false } => write!(
                f,
                "the argument `{argument}` has changed, but a compiled plan holds it constant; \
                 declare it with `#[sparse_jacobian(parameters({argument}))]`, or use a prepared plan"
            ),
            Self::ConstantChanged { argument, is_parameter: true } => write!(
                f,
                "the parameter `{argument}` has changed in its type, a length, a variant or a field that is \
                 no number of the input's precision; keep those as they were, or compile a new plan"
            ),
            Self::NotComparable { argument } => write!(
                f,
                "it cannot be told whether the argument `{argument}` has changed; derive `Debug` for its type \
                 or for those of its fields, or make the opaque part a constant that is taken by reference"
            ),
            Self::NotSquare { outputs, unknowns } => write!(
                f,
                "the system has {outputs} equations for {unknowns} unknowns; give one for each, or use `fit`"
            ),
            Self::Factorization { message } => {
                write!(f, "the matrix could not be factored ({message}); use an iterative solver")
            }
            Self::Equations { message } => f.write_str(message),
            Self::Integration { message } => write!(f, "the integration has stopped: {message}"),
            Self::DeviceMismatch => {
                write!(f, "the numbers lie on another device; copy them over through `to_vec`")
            }
            Self::Shape { message, location } => write!(f, "at {location}, {message}"),
            Self::NotElementwise { location } => write!(
                f,
                "what happens at {location} cannot become kernel code; values may only choose between numbers, \
                 within a `map` that is written in a function of arrays marked `#[differentiable]` \
                 or `#[sparse_jacobian]`, and a map cannot use arrays"
            ),
            Self::OutOfMemory { bytes } => {
                write!(f, "{bytes} bytes could not be allocated; free some memory, or split the problem")
            }
            Self::Device { message } => f.write_str(message),
            Self::NoExecutableMemory { reason } => write!(
                f,
                "the kernels could not be made executable ({reason}); use `Cpu::default().interpreted()`"
            ),
            Self::Internal { message } => {
                write!(f, "{message}, which is a bug in sparse-jacobian; please report it with the function")
            }
        }
    }
}
