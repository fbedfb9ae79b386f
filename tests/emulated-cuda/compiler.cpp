// Stands in front of NVRTC. A source must first compile to a cubin there, and is then built for the host.
// What comes back in place of the cubin is "REGISTERS LOCAL_BYTES PATH" of that build. Both steps are cached on disk.
// With EMULATED_CUDA_HOST_ONLY set, the first step is left out, which saves two thirds of the time.

#include <dlfcn.h>
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <string>
#include <vector>

using std::string;

struct _nvrtcProgram {
    string source, log, image;
};

static void *real_symbol(const char *name) {
    static void *library = dlopen(getenv("EMULATED_CUDA_NVRTC"), RTLD_LAZY);
    return dlsym(library, name);
}
#define REAL(name) reinterpret_cast<decltype(&name)>(real_symbol(#name))

static bool read_file(const string &path, string &text) {
    FILE *file = fopen(path.c_str(), "r");
    if (!file) return false;
    char chunk[4096];
    while (size_t size = fread(chunk, 1, sizeof chunk, file)) text.append(chunk, size);
    return fclose(file) == 0;
}

static bool write_file(const string &path, const string &text) {
    FILE *file = fopen(path.c_str(), "w");
    return file && (fputs(text.c_str(), file) >= 0) + (fclose(file) == 0) == 2;
}

static nvrtcResult compile_to_cubin(nvrtcProgram program, std::vector<const char *> options) {
    options.push_back("--no-cache");  // NVRTC's own cache needs a real driver.
    options.push_back("--ptxas-options=-v");
    nvrtcProgram real;
    nvrtcResult result = REAL(nvrtcCreateProgram)(&real, program->source.c_str(), "kernel.cu", 0, nullptr, nullptr);
    if (result) return result;
    result = REAL(nvrtcCompileProgram)(real, options.size(), options.data());
    size_t log_size = 1, cubin_size = 0;
    REAL(nvrtcGetProgramLogSize)(real, &log_size);
    program->log.resize(log_size - 1);
    REAL(nvrtcGetProgramLog)(real, program->log.data());
    REAL(nvrtcGetCUBINSize)(real, &cubin_size);
    REAL(nvrtcDestroyProgram)(&real);
    return result || cubin_size ? result : NVRTC_ERROR_COMPILATION;
}

static bool is_host_only() { return getenv("EMULATED_CUDA_HOST_ONLY"); }

// Fills `folder`, by renaming a finished one, so that processes can share the cache.
static nvrtcResult build(nvrtcProgram program, const std::vector<const char *> &options, const string &folder) {
    if (is_host_only()) program->log = "0 bytes stack frame, Used 0 registers";
    else if (nvrtcResult result = compile_to_cubin(program, options)) return result;
    string part = folder + ".XXXXXX";
    bool built = mkdtemp(part.data()) && write_file(part + "/log", program->log) &&
                 write_file(part + "/kernel.cpp", "#include \"../kernel.h\"\n" + program->source + "LAUNCHER(kernel)\n");
    const bool has_barriers = program->source.find("__syncthreads") != string::npos;
    const string command = "cd '" + part + "' && g++ -std=c++17 -O0 -ffp-contract=off -Werror=double-promotion " +
                           "-pipe -shared -fPIC -nostdlib -fno-use-linker-plugin kernel.cpp -o kernel.so -lm" +
                           (has_barriers ? " -fno-exceptions -DHAS_BARRIERS -lc" : "");
    if (!built || system(command.c_str())) {
        program->log = "the emulator could not build " + part + "/kernel.cpp";
        return NVRTC_ERROR_COMPILATION;
    }
    if (rename(part.c_str(), folder.c_str())) system(("rm -r '" + part + "'").c_str());
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char *const *given) {
    const std::vector<const char *> options(given, given + count);
    string key = program->source + (is_host_only() ? "host only" : "");
    for (const char *option : options) key += option;
    // With fused products a GPU would round in other ways than the host does.
    if (key.find("--fmad=false") == string::npos) return NVRTC_ERROR_INVALID_OPTION;
    const string folder = getenv("EMULATED_CUDA") + ("/" + std::to_string(std::hash<string>()(key)));
    if (!read_file(folder + "/log", program->log))
        if (nvrtcResult result = build(program, options, folder)) return result;
    const size_t used = program->log.find("Used "), stack = program->log.find(" bytes stack frame");
    if (used == string::npos || stack == string::npos) return NVRTC_ERROR_INTERNAL_ERROR;
    const char *local_bytes = &program->log[program->log.rfind(' ', stack - 1) + 1];
    program->image = std::to_string(atoi(&program->log[used + 5])) + " " + std::to_string(atoi(local_bytes)) + " " +
                     folder + "/kernel.so";
    program->log.clear();  // As on a hit of NVRTC's own cache.
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram *program, const char *source, const char *, int, const char *const *,
                               const char *const *) {
    return *program = new _nvrtcProgram{source, "", ""}, NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram *program) { return delete *program, NVRTC_SUCCESS; }
nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t *size) { return *size = program->log.size() + 1, NVRTC_SUCCESS; }
nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char *log) { return strcpy(log, program->log.c_str()), NVRTC_SUCCESS; }
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t *size) { return *size = program->image.size() + 1, NVRTC_SUCCESS; }
nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char *cubin) { return strcpy(cubin, program->image.c_str()), NVRTC_SUCCESS; }
nvrtcResult nvrtcGetNumSupportedArchs(int *count) { return REAL(nvrtcGetNumSupportedArchs)(count); }
nvrtcResult nvrtcGetSupportedArchs(int *architectures) { return REAL(nvrtcGetSupportedArchs)(architectures); }
