// As much of CUDA C++ as the printer uses, for the host's compiler. Headers would triple the build time.

#define __global__
#define __device__
#define __launch_bounds__(threads) __attribute__((used))

static thread_local struct { unsigned x; } blockIdx, blockDim, threadIdx;

#define OVERLOAD(name, type, suffix) \
    template <class... More> static type name(type x, More... more) { return __builtin_##name##suffix(x, more...); }
#define MATH(name) OVERLOAD(name, float, f) OVERLOAD(name, double, )
MATH(sin) MATH(cos) MATH(tan) MATH(asin) MATH(acos) MATH(atan) MATH(atan2)
MATH(sinh) MATH(cosh) MATH(tanh) MATH(asinh) MATH(acosh) MATH(atanh)
MATH(exp) MATH(exp2) MATH(expm1) MATH(log) MATH(log1p) MATH(log2) MATH(log10) MATH(pow)
MATH(sqrt) MATH(cbrt) MATH(hypot) MATH(fma) MATH(fmod) MATH(fabs) MATH(copysign) MATH(nextafter)
MATH(floor) MATH(ceil) MATH(round) MATH(rint) MATH(trunc) MATH(erf) MATH(erfc) MATH(lgamma) MATH(tgamma)
#define isinf __builtin_isinf
#define __uint_as_float(bits) __builtin_bit_cast(float, unsigned(bits))
#define __longlong_as_double(bits) __builtin_bit_cast(double, (unsigned long long)(bits))

template <int... K> struct Places {};

#ifdef HAS_BARRIERS
#include <ucontext.h>

// The threads of a block take turns, each up to its next barrier.
static thread_local ucontext_t scheduler, *current;
static thread_local void (*entry)(void *), *entry_argument;
static thread_local unsigned finished;

static void __syncthreads() { swapcontext(current, &scheduler); }

// Gives false if some threads of the block end while others wait.
template <class Call> static bool run_block(Call call, unsigned threads, unsigned long step) {
    struct Thread { ucontext_t context; char stack[1 << 16]; };
    Thread *all = static_cast<Thread *>(__builtin_malloc(threads * sizeof(Thread)));
    entry = [](void *call) { (*static_cast<Call *>(call))(); }, entry_argument = &call, finished = 0;
    for (Thread *own = all; own < all + threads; ++own) {
        getcontext(&own->context);
        own->context.uc_stack = {own->stack, 0, sizeof own->stack}, own->context.uc_link = &scheduler;
        makecontext(&own->context, [] { entry(entry_argument), ++finished; }, 0);
    }
    while (!finished)
        for (unsigned done = 0; done < threads; ++done) {
            threadIdx.x = (threadIdx.x + step) % threads;
            swapcontext(&scheduler, current = &all[threadIdx.x].context);
        }
    return __builtin_free(all), finished == threads;
}
#endif

// Runs every thread of the grid, in an order that `step` scrambles. Gives false for too many arguments.
template <class... Parameter, int... K>
static bool run(void (*kernel)(Parameter...), Places<K...>, unsigned long blocks, unsigned threads,
                unsigned long step, void **arguments) {
    if ((sizeof(Parameter) + ...) > 4096) return false;
#ifdef HAS_BARRIERS
    for (unsigned long done = 0; done < blocks; ++done) {
        blockDim.x = threads, blockIdx.x = (done + 1) * step % blocks;
        if (!run_block([&] { kernel(*static_cast<Parameter *>(arguments[K])...); }, threads, step)) return false;
    }
#else
    const unsigned long count = blocks * threads;
    for (unsigned long done = 0, thread = 0; done < count; ++done) {
        thread = (thread + step) % count;
        blockDim.x = threads, blockIdx.x = thread / threads, threadIdx.x = thread % threads;
        kernel(*static_cast<Parameter *>(arguments[K])...);
    }
#endif
    return true;
}

template <class... Parameter> static Places<__integer_pack(int(sizeof...(Parameter)))...> places(void (*)(Parameter...)) {
    return {};
}

// Follows the kernel's source.
#define LAUNCHER(kernel) \
    extern "C" bool launch_##kernel(unsigned blocks, unsigned threads, unsigned long step, void **arguments) { \
        return run(kernel, places(kernel), blocks, threads, step, arguments); \
    }
