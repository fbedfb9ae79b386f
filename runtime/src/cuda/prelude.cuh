// What Rust's floats do, where CUDA lacks it or differs.
__device__ inline real signum(real x) { return x != x ? x : copysign(real(1), x); }
__device__ inline real larger(real a, real b) { return b > a || a != a ? b : a; }
__device__ inline real smaller(real a, real b) { return b < a || a != a ? b : a; }

__device__ inline real midpoint(real a, real b) {
    return isinf(a + b) ? a / 2 + b / 2 : (a + b) / 2;
}

__device__ inline real rem_euclid(real a, real b) {
    const real rest = fmod(a, b);
    return rest < 0 ? rest + fabs(b) : rest;
}

__device__ inline real div_euclid(real a, real b) {
    const real quotient = trunc(a / b);
    return fmod(a, b) < 0 ? (b > 0 ? quotient - 1 : quotient + 1) : quotient;
}

// The product of the chain rule, in which zero wins against infinity and NaN.
__device__ inline real times(real a, real b) {
    const real product = a * b;
    return product != product && (a == 0 || b == 0) ? 0 : product;
}
