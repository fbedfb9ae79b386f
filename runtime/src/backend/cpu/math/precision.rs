//! The polynomials of each float type. Both types compute in `f64`, and `f32` needs fewer terms.
//!
//! Each polynomial interpolates the stated function at the Chebyshev nodes of the stated interval. The
//! coefficients are `mpmath.chebyfit(function, interval, terms)` at 80 digits, rounded to `f64` and listed
//! lowest first.

/// What the formulas need to know about the type of their result.
pub trait Polynomials: Copy + Into<f64> {
    /// Whether the type has all the digits of `f64`, which leaves none to spare for intermediate results.
    const FULL: bool;
    /// Up to this `|x|`, `exp(x)` is a normal number.
    const EXP_LIMIT: f64;
    /// `(exp(r) - 1 - r) / r²` on [-0.3466, 0.3466].
    const EXP: &[f64];
    /// `(2 atanh(s) / s - 2) / s²` as a function of `s²` on [0, 0.02944].
    const LN: &[f64];
    /// `(sin(r) / r - 1) / r²` as a function of `r²` on [0, 0.6169].
    const SIN: &[f64];
    /// `(cos(r) - 1) / r²` as a function of `r²` on [0, 0.6169].
    const COS: &[f64];
}

impl Polynomials for f64 {
    const FULL: bool = true;
    const EXP_LIMIT: f64 = 708.0;
    const EXP: &[f64] = &[
        0.5000000000000001,
        0.16666666666666669,
        0.041666666666624136,
        0.008333333333330063,
        0.001388888891720967,
        0.00019841269863050506,
        2.4801521302241082e-05,
        2.7557268464831627e-06,
        2.7620085455018414e-07,
        2.510038319586702e-08,
    ];
    const LN: &[f64] = &[
        0.666666666666667,
        0.3999999999989945,
        0.28571428626001427,
        0.22222211130560726,
        0.18182889433757515,
        0.15331711346672997,
        0.14616576421644387,
    ];
    const SIN: &[f64] = &[
        -0.16666666666666666,
        0.008333333333330948,
        -0.0001984126983675712,
        2.755731610179909e-06,
        -2.5051131688000297e-08,
        1.5918117983848815e-10,
    ];
    const COS: &[f64] = &[
        -0.5,
        0.04166666666666664,
        -0.001388888888888077,
        2.4801587293690915e-05,
        -2.755731556545916e-07,
        2.0875886598136375e-09,
        -1.136799040692767e-11,
    ];
}

impl Polynomials for f32 {
    const FULL: bool = false;
    const EXP_LIMIT: f64 = 87.0;
    const EXP: &[f64] =
        &[0.5, 0.16666576998242924, 0.041666554627878084, 0.008363177629994445, 0.0013926181810489343];
    const LN: &[f64] = &[0.6666666655445466, 0.40000121874506667, 0.2855081687937602, 0.2333057432907243];
    const SIN: &[f64] = &[-0.1666666466183098, 0.00833274817668276, -0.00019587870583916142];
    const COS: &[f64] =
        &[-0.49999999969109377, 0.04166665064065392, -0.0013887588946927508, 2.446376123764733e-05];
}

/// `(2 atanh(s) / s - 2 - 2s²/3) / s⁴` as a function of `s²` on [0, 0.02944].
pub(super) const LN_EXTENDED: &[f64] = &[
    0.4,
    0.28571428571429364,
    0.22222222221655907,
    0.181818183353876,
    0.15384594963074136,
    0.13334804663624336,
    0.11706237148816372,
    0.11723170160799075,
];
