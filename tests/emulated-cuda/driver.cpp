// A stand-in for the CUDA driver: two sm_90 devices whose memory is the host's, and whose work is done by
// the time a call returns. tests/support/emulator.rs reads its counts and its log, and makes its calls fail.

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <map>
#include <mutex>
#include <numeric>
#include <string>
#include <utility>

enum Result { OK = 0, INVALID_VALUE = 1, OUT_OF_MEMORY = 2, INVALID_DEVICE = 101, INVALID_IMAGE = 200,
              INVALID_CONTEXT = 201, NOT_FOUND = 500, OUT_OF_RESOURCES = 701, UNKNOWN = 999 };

// Each thread has its own, so that tests can run side by side.
struct State {
    size_t allocations, frees, compilations, unloads, launches, bytes_to_device, bytes_to_host;
    // Of the calls that ask `fails`, so many succeed, and then so many fail.
    size_t successes, failures;
    bool refuses_events;
};

struct Kernel {
    void *library;
    int registers, local_bytes;
    bool (*launch)(unsigned blocks, unsigned threads, unsigned long step, void **arguments);
};

static thread_local State state;
static thread_local void *context;
// A word for each call that touches memory or waits for the whole device.
static thread_local std::string calls;
static std::mutex lock;
static std::map<char *, size_t> allocations;
static const size_t PAGE = sysconf(_SC_PAGESIZE), MEMORY = size_t(16) << 30;
// As a float this is NaN, and as an index it is far out of range.
static const char POISON = -1;

static bool fails() {
    if (!state.failures) return false;
    return state.successes ? (--state.successes, false) : (--state.failures, true);
}

static size_t in_pages(size_t bytes) { return (bytes + PAGE - 1) / PAGE * PAGE; }

static bool is_allocated(char *start, size_t bytes) {
    std::lock_guard guard(lock);
    auto found = allocations.upper_bound(start);
    return found != allocations.begin() && (--found, start + bytes <= found->first + found->second);
}

static int setting(const char *name, int otherwise) { return getenv(name) ? atoi(getenv(name)) : otherwise; }

extern "C" {

State *emulatorState() { return &state; }

const char *emulatorTakeLog() {
    static thread_local std::string taken;
    return (taken = std::exchange(calls, "")).c_str();
}

// A buffer ends at a guard page. Before it lies poison, checked when it is freed, and another guard page.
Result cuMemAllocAsync(char **start, size_t bytes, void *) {
    if (!context) return INVALID_CONTEXT;
    if (!bytes) return INVALID_VALUE;
    if (bytes > MEMORY || fails()) return OUT_OF_MEMORY;
    const size_t usable = in_pages(bytes);
    char *map = static_cast<char *>(mmap(nullptr, usable + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (map == MAP_FAILED || mprotect(map + PAGE, usable, PROT_READ | PROT_WRITE)) return OUT_OF_MEMORY;
    memset(map + PAGE, POISON, usable);
    std::lock_guard guard(lock);
    allocations[*start = map + PAGE + usable - bytes] = bytes;
    return ++state.allocations, OK;
}

Result cuMemFreeAsync(char *start, void *) {
    if (!context) return INVALID_CONTEXT;
    std::lock_guard guard(lock);
    auto entry = allocations.extract(start);
    if (!entry) fputs("emulated CUDA: a buffer was freed twice\n", stderr), abort();
    const size_t usable = in_pages(entry.mapped());
    char *first = start + entry.mapped() - usable;
    for (char *byte = first; byte < start; ++byte)
        if (*byte != POISON) fputs("emulated CUDA: a kernel wrote before its buffer\n", stderr), abort();
    munmap(first - PAGE, usable + 2 * PAGE);
    return calls += "free ", ++state.frees, OK;
}

Result cuMemsetD8Async(char *to, unsigned char value, size_t bytes, void *) {
    if (fails()) return UNKNOWN;
    return is_allocated(to, bytes) ? (memset(to, value, bytes), OK) : INVALID_VALUE;
}

Result cuMemcpyHtoDAsync_v2(char *to, char *from, size_t bytes, void *) {
    if (fails()) return UNKNOWN;
    calls += "upload ", state.bytes_to_device += bytes;
    return is_allocated(to, bytes) ? (memcpy(to, from, bytes), OK) : INVALID_VALUE;
}

Result cuMemcpyDtoHAsync_v2(char *to, char *from, size_t bytes, void *) {
    if (fails()) return UNKNOWN;
    state.bytes_to_host += bytes;
    return is_allocated(from, bytes) ? (memcpy(to, from, bytes), OK) : INVALID_VALUE;
}

Result cuMemcpyDtoDAsync_v2(char *to, char *from, size_t bytes, void *) {
    calls += "copy ";
    return is_allocated(to, bytes) && is_allocated(from, bytes) ? (memcpy(to, from, bytes), OK) : INVALID_VALUE;
}

// NVRTC may run on any thread, so a compilation is counted here, where its result arrives.
Result cuModuleLoadData(Kernel **module, const char *image) {
    if (fails()) return OUT_OF_MEMORY;
    char *path;
    const int registers = strtol(image, &path, 10), local_bytes = strtol(path, &path, 10);
    void *library = dlopen(path + 1, RTLD_NOW);
    if (!library) return INVALID_IMAGE;
    *module = new Kernel{library, registers, local_bytes, nullptr};
    return ++state.compilations, OK;
}

Result cuModuleGetFunction(Kernel **function, Kernel *module, const char *name) {
    if (fails()) return UNKNOWN;
    void *launch = dlsym(module->library, (std::string("launch_") + name).c_str());
    (*function = module)->launch = reinterpret_cast<decltype(module->launch)>(launch);
    return launch ? OK : NOT_FOUND;
}

Result cuFuncGetAttribute(int *value, int attribute, Kernel *kernel) {
    enum { LOCAL_SIZE_BYTES = 3, NUM_REGS = 4 };
    if (fails()) return UNKNOWN;
    *value = attribute == NUM_REGS ? kernel->registers : kernel->local_bytes;
    return attribute == NUM_REGS || attribute == LOCAL_SIZE_BYTES ? OK : INVALID_VALUE;
}

Result cuModuleUnload(Kernel *module) { return dlclose(module->library), delete module, ++state.unloads, OK; }

Result cuLaunchKernel(Kernel *kernel, unsigned blocks, unsigned y, unsigned z, unsigned threads, unsigned block_y,
                      unsigned block_z, unsigned, void *, void **arguments, void **) {
    if (!context) return INVALID_CONTEXT;
    if (!blocks || blocks >> 31 || !threads || threads > 1024 || y * z * block_y * block_z != 1) return INVALID_VALUE;
    if (threads * ((kernel->registers + 7) / 8 * 8) > 65536 || fails()) return OUT_OF_RESOURCES;
    // A step that shares no factor with the number of threads visits each once. It differs by launch.
    const unsigned long count = 1ul * blocks * threads;
    unsigned long step = (++state.launches * 0x9e3779b97f4a7c15 >> 20) % count;
    while (std::gcd(step, count) != 1) ++step;
    calls += "launch ";
    return kernel->launch(blocks, threads, step, arguments) ? OK : INVALID_VALUE;
}

Result cuDeviceGetAttribute(int *value, int attribute, int) {
    enum { PROCESSORS = 16, MAJOR = 75, MINOR = 76, HAS_MEMORY_POOLS = 115 };
    const int architecture = setting("EMULATED_CUDA_ARCHITECTURE", 90);
    *value = attribute == MAJOR ? architecture / 10 : attribute == MINOR ? architecture % 10 : 1;
    const bool is_known = attribute == PROCESSORS || attribute == MAJOR || attribute == MINOR || attribute == HAS_MEMORY_POOLS;
    return is_known ? OK : INVALID_VALUE;
}

Result cuDriverGetVersion(int *version) { return *version = setting("EMULATED_CUDA_DRIVER", 13000), OK; }
Result cuDeviceGet(int *device, int ordinal) { return unsigned(*device = ordinal) < 2 ? OK : INVALID_DEVICE; }
Result cuDeviceGetName(char *name, int size, int) { return snprintf(name, size, "emulated CUDA"), OK; }
Result cuDevicePrimaryCtxRetain(size_t *handle, int device) { return *handle = 1 + device, OK; }
Result cuCtxGetCurrent(void **current) { return *current = context, OK; }
Result cuCtxSetCurrent(void *current) { return context = current, OK; }
Result cuGetErrorString(int, const char **text) { return *text = "an error of the emulated driver", OK; }
Result cuStreamCreate(void **stream, unsigned) { return *stream = new char, OK; }
Result cuStreamDestroy_v2(char *stream) { return delete stream, OK; }
Result cuEventCreate(void **event, unsigned) { return state.refuses_events ? UNKNOWN : (*event = new char, OK); }
Result cuEventDestroy_v2(char *event) { return delete event, OK; }
Result cuInit() { return OK; }
Result cuDevicePrimaryCtxRelease_v2() { return OK; }
Result cuCtxSynchronize() { return fails() ? UNKNOWN : (calls += "wait ", OK); }
Result cuStreamSynchronize() { return fails() ? UNKNOWN : OK; }
Result cuStreamWaitEvent() { return OK; }
Result cuEventRecord() { return OK; }
}
