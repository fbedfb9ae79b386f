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

// The strong-zero product of the chain rule: zero times infinity or NaN is zero.
__device__ inline real strong_mul(real a, real b) {
    const real product = a * b;
    return product != product && (a == 0 || b == 0) ? 0 : product;
}

// The index of a look-up. NaN gives 0.
__device__ inline wide clamped(real index, wide last) {
    return index > 0 ? (index < real(last) ? wide(int(index)) : last) : 0;
}

// The steps of ops/special.rs.
__device__ inline real zeta_term(real x, int n) {
    real term = 1 / x;
    for (int k = 1; k <= n; ++k) term = term * real(k) / x;
    return term;
}

__device__ inline real zeta_sum(real x, int n) {
    const real bernoulli[] = {real(1.0 / 12), real(-1.0 / 720), real(1.0 / 30240), real(-1.0 / 1209600),
                              real(1.0 / 47900160), real(-691.0 / 1307674368000), real(1.0 / 74724249600)};
    real sum = 0;
    for (; x < 20; x += 1) sum += zeta_term(x, n);
    real derivative = zeta_term(x, n) * real(n + 1) / x, tail = zeta_term(x, n) / 2;
    for (int k = 1; k <= 7; ++k) {
        tail += bernoulli[k - 1] * derivative;
        derivative = derivative * real((n + 2 * k) * (n + 2 * k + 1)) / x / x;
    }
    return sum + tail + (n == 0 ? -log(x) : zeta_term(x, n - 1));
}

__device__ inline real polygamma(real x, real order) {
    if (!(order >= 0 && order <= 16)) return sqrt(real(-1));
    const int n = int(order);
    const real sign = n % 2 == 0 ? 1 : -1;
    if (x >= 0) return -sign * zeta_sum(x, n);
    return zeta_sum(floor(x) + 1 - x, n) - sign * zeta_sum(x - floor(x), n) - zeta_sum(1 - x, n);
}
