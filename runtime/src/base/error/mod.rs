//! The one error type.

mod coloring;
mod message;

use std::panic::Location;

pub use coloring::ColoringError;

/// Why a Jacobian could not be computed. Each message names the cause and the remedy.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Error {
    /// An input has another length than the plan or the function's signature asks for.
    #[non_exhaustive]
    InputLength {
        /// Which of the inputs, from 0.
        input: usize,
        /// The length asked for.
        expected: usize,
        /// The length given.
        found: usize,
    },
    /// The function has another number of outputs than the plan, the pattern or its signature asks for.
    #[non_exhaustive]
    OutputLength {
        /// The number asked for.
        expected: usize,
        /// The number that it has.
        found: usize,
    },
    /// An output depends on an input for which the pattern has no entry.
    #[non_exhaustive]
    PatternChanged {
        /// The first such row that was found.
        row: usize,
    },
    /// A differentiated value reached a function that takes plain numbers.
    #[non_exhaustive]
    DerivativeDropped {
        /// The function, as the call spells it.
        callee: &'static str,
        /// The call.
        location: &'static Location<'static>,
    },
    /// A differentiated value has outlived its run of a function, or has entered the run of another.
    #[non_exhaustive]
    ForeignValue,
    /// A function declared `holomorphic` breaks the Cauchy-Riemann equations.
    #[non_exhaustive]
    NotHolomorphic {
        /// The output.
        row: usize,
        /// The input.
        column: usize,
    },
    /// The function returned an `Err` or `None` of its own.
    #[non_exhaustive]
    Function {
        /// That error, as `Debug` prints it.
        message: String,
    },
    /// The pattern or the colors in [`Options`](crate::Options) have the wrong number of columns.
    #[non_exhaustive]
    OptionLength {
        /// `"pattern"` or `"colors"`.
        option: &'static str,
        /// The number of unknowns.
        expected: usize,
        /// The number of columns given.
        found: usize,
    },
    /// The colors in [`Options`](crate::Options) give one color to two entries of a row.
    #[non_exhaustive]
    ColorClash {
        /// The row.
        row: usize,
        /// The two columns.
        columns: [usize; 2],
    },
    /// A choice in [`Options`](crate::Options) does not apply to this kind of plan, or contradicts another.
    #[non_exhaustive]
    OptionConflict {
        /// The method that made it.
        option: &'static str,
        /// Why it cannot be followed.
        reason: &'static str,
    },
    /// A gradient or a Hessian was asked of a function whose value is not one real number.
    #[non_exhaustive]
    NotScalar {
        /// The number of reals in its value.
        outputs: usize,
    },
    /// Multipliers were given to a plan that was compiled for a function of one output, with none.
    #[non_exhaustive]
    NoMultipliers,
    /// A direction, or a list of weights or multipliers, does not fit the function.
    #[non_exhaustive]
    VectorLength {
        /// Which of these.
        what: &'static str,
        /// The length asked for.
        expected: usize,
        /// The length given.
        found: usize,
    },
    /// A range in the bounds of a nonlinear program holds no number.
    #[non_exhaustive]
    EmptyRange {
        /// Which bounds.
        what: &'static str,
        /// The range's place among them, from 0.
        index: usize,
        /// The range.
        range: std::ops::RangeInclusive<f64>,
    },
    /// A second derivative was asked of a helper whose stated slope cannot be differentiated.
    #[non_exhaustive]
    NoSecondDerivative {
        /// The helper.
        location: &'static Location<'static>,
    },
    /// A [`Coloring`](crate::coloring::Coloring) could not be made or used.
    Coloring(ColoringError),
    /// In a [strict](crate::Options::strict) plan, a computed zero has met an infinite partial derivative on the way to
    /// an entry.
    #[non_exhaustive]
    ZeroTimesInfinity {
        /// The operation with the infinite partial derivative.
        location: &'static Location<'static>,
    },
    /// In a [strict](crate::Options::strict) plan, a loop has ended before its derivative has converged.
    #[non_exhaustive]
    Unconverged {
        /// The test that has ended it.
        location: &'static Location<'static>,
    },
    /// Eigenvalues or singular values tie, where the derivative that was asked for does not exist or is not known.
    #[non_exhaustive]
    TiedValues {
        /// The decomposition.
        location: &'static Location<'static>,
    },
    /// nalgebra has taken a shortcut that would lose a derivative.
    #[non_exhaustive]
    Shortcut {
        /// What it has met, and what to write instead.
        reason: &'static str,
        /// The statement of a marked function that has led to it.
        location: &'static Location<'static>,
    },
    /// The points of a [`Table`](crate::Table) do not define one.
    #[non_exhaustive]
    InvalidTable {
        /// What is wrong with them, and what to give instead.
        message: String,
    },
    /// A matrix is not stored as a view of it needs.
    #[non_exhaustive]
    Storage {
        /// What to do about it.
        remedy: &'static str,
    },
    /// A rank's ghost is repeated, or no other rank owns it.
    #[non_exhaustive]
    Ghost {
        /// Its global number.
        index: usize,
        /// The number of unknowns on all ranks together.
        unknowns: usize,
    },
    /// A call that all ranks make failed on another.
    #[non_exhaustive]
    OtherRank {
        /// The first rank on which it did.
        rank: usize,
    },
    /// The problem is past a limit of this library. The manual lists them.
    #[non_exhaustive]
    TooLarge {
        /// What there is too much of.
        what: &'static str,
        /// The most that is supported.
        limit: usize,
        /// What to do about it.
        remedy: &'static str,
    },
    /// A compiled plan cannot follow what the function does here, or a decision that it had to fix has flipped.
    #[non_exhaustive]
    NotCompilable {
        /// What the function does.
        reason: &'static str,
        /// Where it does that.
        location: &'static Location<'static>,
    },
    /// The parameters given to a plan have other lengths than those it was made with.
    #[non_exhaustive]
    ParameterShape {
        /// Which of them, both lengths, and the remedy.
        message: String,
    },
    /// A function was bound to another constant than its compiled plan holds.
    #[non_exhaustive]
    ConstantChanged {
        /// The argument.
        argument: &'static str,
        /// Whether it is a parameter, in which something other than its numbers has changed.
        is_parameter: bool,
    },
    /// It cannot be told whether an argument has changed, as its type or that of a field is opaque.
    #[non_exhaustive]
    NotComparable {
        /// The argument.
        argument: &'static str,
    },
    /// A system of equations has more or fewer outputs than unknowns.
    #[non_exhaustive]
    NotSquare {
        /// The number of outputs.
        outputs: usize,
        /// That of the unknowns.
        unknowns: usize,
    },
    /// The factors of a sparse matrix are too large.
    #[non_exhaustive]
    Factorization {
        /// What faer said.
        message: String,
    },
    /// The parts of a differential equation do not fit together.
    #[non_exhaustive]
    Equations {
        /// What does not fit, and what would.
        message: String,
    },
    /// A differential equation could not be integrated up to the last time.
    #[non_exhaustive]
    Integration {
        /// What has stopped it.
        message: String,
    },
    /// An input lies on another device than the plan or the other inputs.
    #[non_exhaustive]
    DeviceMismatch,
    /// The shapes, axes or indices given to an operation on arrays do not fit together.
    #[non_exhaustive]
    Shape {
        /// What does not fit, and what would.
        message: String,
        /// The operation.
        location: &'static Location<'static>,
    },
    /// A map of arrays, or a parameter that is no array, does something that a kernel cannot.
    #[non_exhaustive]
    NotElementwise {
        /// Where it does that.
        location: &'static Location<'static>,
    },
    /// The host or a device has too little free memory.
    #[non_exhaustive]
    OutOfMemory {
        /// The size of the allocation that failed.
        bytes: usize,
    },
    /// A GPU, its driver or its compiler is missing or has failed.
    #[non_exhaustive]
    Device {
        /// What happened, and what to install or do.
        message: String,
    },
    /// The system does not let the process run code that it has made.
    #[non_exhaustive]
    NoExecutableMemory {
        /// What the system said.
        reason: String,
    },
    /// This library has caught a mistake of its own.
    #[non_exhaustive]
    Internal {
        /// What it found.
        message: String,
    },
}

pub(crate) const ONLY_SLOPES: &str = "only the slopes of that function are known, not its operations";

impl Error {
    pub(crate) fn check_vector(what: &'static str, expected: usize, found: usize) -> Result<(), Self> {
        if found == expected { Ok(()) } else { Err(Self::VectorLength { what, expected, found }) }
    }

    pub(crate) fn check_scalar(outputs: usize) -> Result<(), Self> {
        if outputs == 1 { Ok(()) } else { Err(Self::NotScalar { outputs }) }
    }
}

impl From<ColoringError> for Error {
    fn from(reason: ColoringError) -> Self {
        Self::Coloring(reason)
    }
}

impl std::error::Error for Error {}
