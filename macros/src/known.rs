//! Lists of the names that the macro knows from the standard library, `num_complex`, nalgebra, ndarray and libm.
//!
//! The macro sees no types, so it classifies calls by name. A method that is in no list is taken for the user's, and is
//! assumed to change its receiver if that is mutable. So a missing name costs precision or a compile error, unless the
//! method mutates through a shared reference.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

/// A set of names, given as strings of names that white space separates.
#[derive(Clone, Copy)]
pub struct Names(&'static [&'static str]);

impl Names {
    pub fn has(self, name: impl Display) -> bool {
        // The sets are cached, as macros are built without optimization and most syntax nodes need a lookup.
        thread_local! {
            static SETS: RefCell<BTreeMap<*const [&'static str], BTreeSet<&'static str>>> = RefCell::default();
        }
        let words = || self.0.iter().flat_map(|list| list.split_whitespace()).collect();
        SETS.with_borrow_mut(|sets| sets.entry(self.0).or_insert_with(words).contains(&*name.to_string()))
    }
}

pub const FLOATS: Names = Names(&["f64 f32"]);
/// The types for which a marked trait's methods are found in any module.
pub const EXTENDED_TYPES: Names = Names(&["f64 f32 [f64]"]);
pub const COMPLEX: Names = Names(&["Complex Complex64 Complex32"]);
pub const DISCRETE_TYPES: Names =
    Names(&["usize u8 u16 u32 u64 u128 isize i8 i16 i32 i64 i128 bool char str String"]);

pub const STANDARD_CRATES: Names = Names(&["std core alloc"]);

pub const VEC: Names = Names(&["Vec"]);

const CONTAINER_NAMES: &str =
    "Vec VecDeque Option Result Box Rc Arc RefCell HashMap BTreeMap HashSet BTreeSet
    BinaryHeap RangeInclusive PhantomData Cow";
/// Standard containers. They count only with type arguments: a bare `Cell` or `Range` is often the user's.
pub const CONTAINERS: Names = Names(&[CONTAINER_NAMES, "Cell Range"]);

/// Traits of `core::ops`.
pub const OPERATOR_TRAITS: Names =
    Names(&["Add Sub Mul Div Rem Neg AddAssign SubAssign MulAssign DivAssign RemAssign Index IndexMut"]);
const TRAIT_NAMES: &str = "From Into TryFrom Sum Product Default Clone PartialEq PartialOrd Display Debug LowerExp UpperExp Deref DerefMut AsRef AsMut
    Iterator IntoIterator FromIterator Extend Zero One Not BitAnd BitOr BitXor Shl Shr BitAndAssign BitOrAssign
    BitXorAssign ShlAssign ShrAssign";
/// Traits of other crates. Their twin is the same trait, implemented for twin types.
pub const FOREIGN_TRAITS: Names = Names(&[OPERATOR_TRAITS.0[0], TRAIT_NAMES, "Copy Error"]);

/// Other traits that cannot be marked. Some share their name with a derive macro.
pub const UNMARKED_TRAITS: Names =
    Names(&["Eq Ord Hash Drop Send Sync Sized Fn FnMut FnOnce Float Serialize Deserialize
    Pod Zeroable Arbitrary JsonSchema Borrow BorrowMut ExactSizeIterator DoubleEndedIterator"]);

/// The operator methods that a twin type can forward to an `impl` in another module.
pub const FORWARDED: Names =
    Names(&["add sub mul div rem bitand bitor bitxor shl shr neg from deref deref_mut index index_mut
    add_assign sub_assign mul_assign div_assign rem_assign"]);

/// Types, traits and variants of other crates. Paths through them need no twin.
pub const FOREIGN_OWNERS: Names = Names(&[
    CONTAINER_NAMES,
    OPERATOR_TRAITS.0[0],
    TRAIT_NAMES,
    "Ordering FpCategory ControlFlow Reverse Float NumCast Some None Ok Err",
]);

/// A bare `use` of one of these names would find a built-in macro or attribute, or an unstable type.
pub const BUILT_IN_MACROS: Names = Names(&["line column file env format write print matches vec concat include cfg
    derive test bench assert panic dbg stringify path link inline cold doc repr allow warn deny forbid expect ignore used feature f16 f128"]);

pub const PANICS: Names = Names(&["panic unreachable unimplemented todo"]);
pub const PRINTS_AND_ASSERTS: Names =
    Names(&["print println eprint eprintln assert debug_assert", EQUALITY_ASSERTIONS.0[0]]);
pub const EQUALITY_ASSERTIONS: Names = Names(&["assert_eq assert_ne debug_assert_eq debug_assert_ne"]);
pub const PURE_MACROS: Names = Names(&["vec format format_args cfg concat stringify line file column env"]);

/// The macros that panic, report or compute a value. None assigns to a variable or jumps.
pub const STANDARD_MACROS: Names =
    Names(&[PANICS.0[0], PRINTS_AND_ASSERTS.0[0], PRINTS_AND_ASSERTS.0[1], PURE_MACROS.0[0]]);

const SMOOTH_NAMES: &str = "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp exp2 exp_m1 ln ln_1p log2
    log10 sqrt cbrt recip abs fract to_degrees to_radians next_up next_down sin_cos powi powf log hypot atan2 max min
    copysign midpoint rem_euclid mul_add clamp abs_sub powc expf fdiv scale unscale";
/// Methods of numbers whose result carries the receiver's derivative.
pub const SMOOTH: Names = Names(&[SMOOTH_NAMES]);

const FLOAT_PAIR_NAMES: &str = "powi powf log hypot atan2 max min copysign midpoint rem_euclid div_euclid";
/// Methods of the floats that give one float.
pub const FLOAT_FORMULAS: Names = Names(&[
    "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp exp2 exp_m1 ln ln_1p log2 log10 sqrt cbrt recip abs
    fract to_degrees to_radians floor ceil round trunc signum round_ties_even mul_add clamp",
    FLOAT_PAIR_NAMES,
]);

/// The operands of one of [`FLOAT_FORMULAS`], with its receiver.
pub fn float_operands(name: impl Display + Copy) -> usize {
    1 + usize::from(Names(&[FLOAT_PAIR_NAMES]).has(name))
        + 2 * usize::from(Names(&["mul_add clamp"]).has(name))
}

const BIT_NAMES: &str = "to_bits to_le_bytes to_be_bytes to_ne_bytes";
pub const BITS: Names = Names(&[BIT_NAMES]);

const PIECEWISE_CONSTANT_NAMES: &str =
    "floor ceil round trunc signum round_ties_even div_euclid classify total_cmp partial_cmp";
const PREDICATE_NAMES: &str =
    "is_nan is_infinite is_finite is_normal is_subnormal is_sign_positive is_sign_negative";
/// Methods that test a number.
pub const PREDICATES: Names = Names(&[PREDICATE_NAMES, "contains"]);
/// Methods of numbers whose result carries no derivative.
pub const PIECEWISE_CONSTANT: Names = Names(&[PIECEWISE_CONSTANT_NAMES, PREDICATE_NAMES]);
/// Methods of numbers, whose receiver is lifted.
pub const NUMERIC: Names = Names(&[SMOOTH_NAMES, PIECEWISE_CONSTANT_NAMES, PREDICATE_NAMES, BIT_NAMES]);

pub const NOT_HOLOMORPHIC: Names = Names(&["conj re im norm norm_sqr l1_norm arg abs to_polar"]);

/// The methods of a complex number that a float lacks. None changes it.
pub const COMPLEX_READERS: Names = Names(&[NOT_HOLOMORPHIC.0[0], "inv finv powu"]);

const SIZE_NAMES: &str = "len is_empty capacity nrows ncols";
/// Methods whose result does not depend on the values of the items.
pub const SIZES: Names = Names(&[SIZE_NAMES]);

const SAME_ITEM_NAMES: &str = "iter into_iter copied cloned clone to_vec to_owned rev skip take step_by filter
    skip_while take_while cycle peekable by_ref collect unwrap expect get first last next find as_slice as_ref";
/// Methods whose result has the receiver's items, whatever their arguments are.
pub const SAME_ITEMS: Names = Names(&[SAME_ITEM_NAMES]);

/// Methods whose closure is handed the receiver's items and nothing else.
pub const ITEM_CLOSURES: Names = Names(&["map for_each filter filter_map flat_map find find_map any all position
    take_while skip_while map_while inspect and_then is_some_and is_none_or map_or partition_point binary_search_by
    try_for_each retain"]);

/// Methods whose closure takes two arguments.
pub const PAIR_CLOSURES: Names =
    Names(&["fold rfold try_fold scan reduce max_by min_by sort_by sort_unstable_by"]);

/// Methods whose closure is handed its own earlier result.
pub const ACCUMULATORS: Names = Names(&["fold rfold try_fold scan reduce"]);

/// Methods that need the receiver's items to be of twin types.
pub const JOINS_ITEMS: Names = Names(&["collect sum product reduce chain unzip"]);

/// Methods that return the one value in their receiver, or a reference to it.
pub const UNWRAPS: Names = Names(&["unwrap expect as_ref borrow clone"]);

/// Methods that are sure to take their receiver by value, beside those that start with `into`.
pub const CONSUMERS: Names = Names(&["unwrap expect unwrap_or unwrap_or_else unwrap_or_default try_into"]);

/// The methods of the arithmetic operators.
pub const OPERATORS: Names = Names(&["add sub mul div rem"]);

/// Methods that rayon has too, after `par_`.
pub const PARALLEL: Names =
    Names(&["iter iter_mut windows chunks chunks_mut chunks_exact chunks_exact_mut rchunks
    rchunks_mut drain extend sort sort_by sort_by_key sort_unstable sort_unstable_by sort_unstable_by_key"]);

/// Methods whose receiver must have the type of their argument.
pub const JOINS_RECEIVER: Names = Names(&["unwrap_or unwrap_or_else or or_else"]);

const UNIT_MUTATOR_NAMES: &str = "push push_back push_front push_str clear truncate resize resize_with reserve extend
    extend_from_slice append fill fill_with copy_from_slice clone_from_slice clone_from copy_within swap_with_slice
    reverse rotate_left rotate_right sort sort_by sort_by_key sort_unstable sort_unstable_by sort_unstable_by_key
    retain dedup set store";
const MUTATOR_NAMES: &str = "pop pop_back pop_front insert remove swap swap_remove drain split_off replace entry
    get_or_insert get_or_insert_with borrow_mut lock send fetch_add fetch_sub fetch_or fetch_and fetch_max fetch_min
    compare_exchange with with_borrow_mut get_or_init";
/// Methods that change their receiver and return nothing.
pub const UNIT_MUTATORS: Names = Names(&[UNIT_MUTATOR_NAMES]);
/// Methods that change their receiver, or what it shares.
pub const MUTATORS: Names = Names(&[UNIT_MUTATOR_NAMES, MUTATOR_NAMES]);

/// Methods that keep their argument in their receiver.
pub const STORES: Names = Names(&["push push_back push_front push_str insert extend replace get_or_insert"]);

/// Methods whose result borrows their receiver.
pub const LENDS: Names =
    Names(&["get get_mut first first_mut last last_mut iter iter_mut as_slice as_mut_slice split_at
    split_at_mut split_first split_first_mut split_last split_last_mut windows chunks chunks_mut"]);

/// Methods that return a guard, which locks or borrows the receiver until it is dropped.
pub const GUARDS: Names =
    Names(&["borrow borrow_mut try_borrow try_borrow_mut lock try_lock read write drain enter"]);

/// Methods that change their receiver if it is a mutable iterator or `Option`.
pub const ADVANCES: Names = Names(&["next next_back nth peek next_if by_ref take find position any all"]);

/// The [`ADVANCES`] that count as an effect even if the receiver is not known to be mutable.
pub const STEPS: Names = Names(&["next next_back next_if"]);

const BORROWING_NAMES: &str = "iter iter_mut get get_mut first last first_mut last_mut clone to_vec to_owned windows
    chunks chunks_mut chunks_exact chunks_exact_mut split_at split_at_mut split_first split_last as_slice as_mut_slice
    as_ref as_mut contains contains_key keys values values_mut partition_point binary_search_by concat repeat is_some
    is_none is_ok is_err to_string";
/// Methods that are sure not to move their receiver.
pub const BORROWING: Names =
    Names(&[BORROWING_NAMES, SIZE_NAMES, UNIT_MUTATOR_NAMES, MUTATOR_NAMES, SMOOTH_NAMES]);

/// Methods of the standard library. Any other may be the user's, with a twin.
pub const STANDARD: Names = Names(&[
    SMOOTH_NAMES,
    PIECEWISE_CONSTANT_NAMES,
    PREDICATE_NAMES,
    BIT_NAMES,
    SIZE_NAMES,
    SAME_ITEM_NAMES,
    BORROWING_NAMES,
    UNIT_MUTATOR_NAMES,
    MUTATOR_NAMES,
    ITEM_CLOSURES.0[0],
    PAIR_CLOSURES.0[0],
    JOINS_RECEIVER.0[0],
    ADVANCES.0[0],
    "zip enumerate chain flatten unzip sum product count then then_some ok ok_or ok_or_else map_err map_or_else into
    try_into or_insert or_default or_insert_with unwrap_or_default",
]);

const ADAPTER_NAMES: &str =
    "zip chain skip step_by rev iter windows cycle flatten repeat then ok values keys";
/// Standard methods that return no number. In arithmetic, a method of such a name is the user's.
pub const YIELD_NO_NUMBER: Names = Names(&[ADAPTER_NAMES, UNIT_MUTATOR_NAMES, "insert"]);
/// Standard methods with no effect. As a statement of its own, a method of such a name is the user's.
pub const HAVE_NO_EFFECT: Names =
    Names(&[ADAPTER_NAMES, SMOOTH_NAMES, "sum product take first last count get concat"]);
/// Standard methods that take no argument. With one, a method of such a name is the user's.
pub const WITHOUT_ARGUMENTS: Names = Names(&["sin cos tan sinh cosh tanh exp ln sqrt cbrt recip abs floor ceil round
    signum classify len capacity iter first last next peek sum product count values keys pop reverse flatten cycle collect rev enumerate clear sort ok"]);

/// Standard methods that need an argument. Without one, a method of such a name is the user's.
pub const WITH_ARGUMENTS: Names =
    Names(&["hypot atan2 powf powi log midpoint clamp scale truncate extend get contains
    fill skip zip chain swap remove insert"]);

/// Methods that need both of their slices to have one element type.
pub const NEEDS_ONE_ELEMENT_TYPE: Names =
    Names(&["try_into try_from chain concat from_slice", MATRIX_CONSTRUCTORS.0[0]]);

/// Methods whose result has a `map` method but is not the runtime's `Array`.
pub const NOT_ARRAYS: Names = Names(&["iter iter_mut into_iter zip enumerate windows chunks chunks_exact rev skip take
    step_by filter filter_map flat_map copied cloned chain scan get first last next find ok as_ref to_vec keys chars"]);

/// Calls whose type only their context decides.
pub const INFERRED: Names = Names(&["collect sum product into try_into parse default unzip partition"]);

/// Types of nalgebra and ndarray that are generic over their entries.
pub const MATRIX_TYPES: Names = Names(&["SMatrix SVector RowSVector DMatrix DVector RowDVector OMatrix OVector Unit
    DMatrixView DVectorView DMatrixViewMut DVectorViewMut Quaternion UnitQuaternion UnitComplex Isometry Rotation
    Translation Array ArrayD ArrayView ArrayViewMut"]);

/// Such types with a size after the name, as in `Vector3` and `Matrix2x3`.
pub const NUMBERED_MATRIX_TYPES: Names =
    Names(&["Vector RowVector UnitVector Matrix VectorView MatrixView Point
    Translation Rotation Isometry IsometryMatrix Array ArrayView ArrayViewMut"]);

/// Vector types of other crates that can be an entry point's input or output.
pub const VECTORS: Names =
    Names(&["DVector SVector SMatrix Vector2 Vector3 Vector4 Vector5 Vector6 Matrix2 Matrix3 Array1"]);
pub const VECTOR_VIEWS: Names = Names(&["DVectorView ArrayView1"]);
pub const MUTABLE_VECTOR_VIEWS: Names = Names(&["DVectorViewMut ArrayViewMut1"]);

/// Constructors that only matrices and their like have.
pub const MATRIX_CONSTRUCTORS: Names =
    Names(&["from_column_slice from_row_slice from_columns from_rows from_diagonal
    from_diagonal_element from_partial_diagonal from_element from_iterator from_row_iterator from_euler_angles
    from_quaternion from_homogeneous new_normalize from_shape_vec from_shape_fn from_elem"]);

/// Constructors that other types have too.
pub const COMMON_CONSTRUCTORS: Names = Names(&["from_fn from_vec repeat zeros identity"]);

/// Constructors that take no entry.
pub const BLANK_MATRICES: Names = Names(&["zeros ones identity eye origin x y z w x_axis y_axis z_axis"]);

/// Methods that borrow a part of a matrix, and take only indices.
pub const MATRIX_PARTS: Names =
    Names(&["row column rows columns view fixed_rows fixed_columns fixed_view rows_range
    columns_range view_range slice slice_axis index_axis"]);

/// Other methods that change no matrix, point or rotation, and take no `&mut`.
pub const MATRIX_READERS: Names = Names(&["norm norm_squared magnitude magnitude_squared lp_norm amax amin mean normalize
    try_normalize cap_magnitude metric_distance dot tr_dot tr_mul cross cross_matrix perp angle angle_to axis scaled_axis
    component_mul component_div add_scalar kronecker zip_map lerp slerp transpose t trace determinant diagonal inverse
    try_inverse conjugate symmetric_part symmetric_eigen symmetric_eigenvalues singular_values polar shape dim xy xyz
    into_owned clone_owned into_inner matrix quaternion to_homogeneous to_rotation_matrix euler_angles transform_point
    transform_vector inverse_transform_point inverse_transform_vector row_iter column_iter row_sum column_sum mapv",
    MATRIX_PARTS.0[0], FACTORIZATIONS.0[0]]);

/// Methods that write a matrix's entries and nothing else, and return nothing that is needed.
pub const MATRIX_WRITERS: Names = Names(&["copy_from tr_copy_from set_row set_column set_diagonal fill_row fill_column
    fill_diagonal swap_rows swap_columns add_assign sub_assign component_mul_assign add_scalar_mut scale_mut unscale_mut
    neg_mut normalize_mut set_magnitude transpose_mut axpy ger gemv gemm assign scaled_add"]);

/// Methods for which the runtime's `interop` has a derivative rule, or needs a lifted receiver.
pub const CUSTOM_RULES: Names =
    Names(&["scaled_axis slerp lerp symmetric_eigen polar svd symmetric_eigenvalues singular_values solve"]);

/// Factorizations that decide on values, and the methods of their factors that yield only numbers.
pub const PIVOTED: Names = Names(&["lu full_piv_lu qr col_piv_qr"]);
pub const USES_FACTORS: Names = Names(&["solve try_inverse determinant"]);

pub const FACTORIZATIONS: Names = Names(&["lu full_piv_lu cholesky qr col_piv_qr svd"]);

/// Macros that list entries, the last two in rows that end with `;`.
pub const MATRIX_MACROS: Names = Names(&["vector dvector point array", ROW_MACROS.0[0]]);
pub const ROW_MACROS: Names = Names(&["matrix dmatrix"]);

/// Methods of a bound function that a twin can call with active values.
pub const DERIVATIVES: Names = Names(&["jacobian gradient jvp vjp hvp hessian"]);

/// The functions of `libm` for `f64`.
pub const LIBM: Names = Names(&["acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2
    expm1 fabs fdim floor fma fmax fmin fmod frexp hypot ilogb j0 j1 jn ldexp lgamma lgamma_r log log10 log1p log2 modf nextafter
    pow remainder remquo rint round scalbn sin sincos sinh sqrt tan tanh tgamma trunc y0 y1 yn"]);

/// Methods of floats, each with the function of `libm` that has another name.
pub const LIBM_NAMES: [(&str, &str); 11] = [
    ("abs", "fabs"),
    ("exp_m1", "expm1"),
    ("gamma", "tgamma"),
    ("ln", "log"),
    ("ln_1p", "log1p"),
    ("ln_gamma", "lgamma"),
    ("max", "fmax"),
    ("min", "fmin"),
    ("mul_add", "fma"),
    ("powf", "pow"),
    ("sin_cos", "sincos"),
];
