// Sits between clkern and the real OpenCL loader, and adds the behavior that QUIRK names.

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) ((__typeof__(&name))dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), #name))

enum {
    MEM_OBJECT_ALLOCATION_FAILURE = -4,
    OUT_OF_HOST_MEMORY = -6,
    INVALID_KERNEL_NAME = -46,
    MEM_KERNEL_READ_AND_WRITE = 1 << 12,
    PLATFORM_NAME = 0x0902,
    DEVICE_TYPE = 0x1000,
    DEVICE_IMAGE_SUPPORT = 0x1016,
    DEVICE_MAX_PARAMETER_SIZE = 0x1017,
    DEVICE_MAX_CONSTANT_ARGS = 0x1021,
    DEVICE_NAME = 0x102B,
    DRIVER_VERSION = 0x102D,
    DEVICE_PROFILE = 0x102E,
    DEVICE_VERSION = 0x102F,
    DEVICE_HOST_UNIFIED_MEMORY = 0x1035,
    FIRST_DEVICE_QUERY_OF_1_2 = 0x1040,
    FIRST_DEVICE_QUERY_OF_2_0 = 0x104A,
    PROGRAM_BUILD_LOG = 0x1183,
};

static int has_quirk(const char *quirk) { return strcmp(getenv("QUIRK"), quirk) == 0; }

static int write_info(const void *value, size_t size, void *output, size_t *output_size) {
    if (output) memcpy(output, value, size);
    if (output_size) *output_size = size;
    return 0;
}

#define RETURN_VALUE(type, ...) write_info(&(type){__VA_ARGS__}, sizeof(type), output, output_size)
#define RETURN_TEXT(text) write_info(text, sizeof text, output, output_size)

// A platform that fails every query comes first.
static char broken_platform;

int clGetPlatformIDs(unsigned capacity, void **list, unsigned *count) {
    if (!has_quirk("broken platform")) return REAL(clGetPlatformIDs)(capacity, list, count);
    if (list) *list++ = &broken_platform, capacity--;
    int status = REAL(clGetPlatformIDs)(capacity, list, count);
    if (count) ++*count;
    return status;
}

int clGetPlatformInfo(void *platform, unsigned name, size_t capacity, void *output, size_t *output_size) {
    if (platform == &broken_platform) return OUT_OF_HOST_MEMORY;
    if (has_quirk("sticky errors") && name == PLATFORM_NAME) return RETURN_TEXT("NVIDIA CUDA");
    return REAL(clGetPlatformInfo)(platform, name, capacity, output, output_size);
}

// Each platform's first device appears three times, distinguished by the low bits of its handle.
enum { OLD = 1, INTEGRATED, DISCRETE };

int clGetDeviceIDs(void *platform, uint64_t type, unsigned capacity, char **list, unsigned *count) {
    if (has_quirk("opencl 1.2") && count) puts("asked for devices");
    if (!has_quirk("three gpus")) return REAL(clGetDeviceIDs)(platform, type, capacity, list, count);
    char *device;
    int status = REAL(clGetDeviceIDs)(platform, type, 1, &device, NULL);
    for (unsigned i = 0; list && i < capacity; i++) list[i] = device + OLD + i;
    if (count) *count = 3;
    return status;
}

int clGetDeviceInfo(char *device, unsigned name, size_t capacity, void *output, size_t *output_size) {
    int role = (uintptr_t)device % 4;
    if (role && name == DEVICE_TYPE) return RETURN_VALUE(uint64_t, 4);
    if (role && name == DEVICE_HOST_UNIFIED_MEMORY) return RETURN_VALUE(unsigned, role == INTEGRATED);
    if (role == DISCRETE && name == DEVICE_NAME) return RETURN_TEXT("Discrete");
    if (role == OLD && name == DEVICE_VERSION) return RETURN_TEXT("OpenCL 1.1 ");
    if (role == OLD && name >= FIRST_DEVICE_QUERY_OF_1_2) abort();
    if (has_quirk("opencl 1.2") && name == DEVICE_VERSION) return RETURN_TEXT("OpenCL 1.2 ");
    if (has_quirk("opencl 1.2") && name >= FIRST_DEVICE_QUERY_OF_2_0) abort();
    if (has_quirk("upgraded") && name == DRIVER_VERSION) return RETURN_TEXT("99.0");
    if (has_quirk("no images") && name == DEVICE_IMAGE_SUPPORT) return RETURN_VALUE(unsigned, 0);
    if (has_quirk("embedded") && name == DEVICE_PROFILE) return RETURN_TEXT("EMBEDDED_PROFILE");
    if (has_quirk("small limits") && name == DEVICE_MAX_PARAMETER_SIZE) return RETURN_VALUE(size_t, 32);
    if (has_quirk("small limits") && name == DEVICE_MAX_CONSTANT_ARGS) return RETURN_VALUE(unsigned, 1);
    return REAL(clGetDeviceInfo)(device - role, name, capacity, output, output_size);
}

// The functions of OpenCL 2.0 and later that a host library might call.
#define NEWER(name) void name(void) { abort(); }
NEWER(clCloneKernel)
NEWER(clCreateBufferWithProperties)
NEWER(clCreateCommandQueueWithProperties)
NEWER(clCreateImageWithProperties)
NEWER(clCreateProgramWithIL)
NEWER(clCreateSamplerWithProperties)
NEWER(clGetDeviceAndHostTimer)
NEWER(clGetHostTimer)
NEWER(clGetKernelSubGroupInfo)
NEWER(clSVMAlloc)
NEWER(clSetContextDestructorCallback)
NEWER(clSetKernelExecInfo)

typedef void Notify(const char *, const void *, size_t, void *);

void *clCreateContext(void *properties, unsigned count, void *devices, Notify *notify, void *data, int *status) {
    if (has_quirk("context callback")) notify("the fan is loud \xff\n", NULL, 0, data);
    return REAL(clCreateContext)(properties, count, devices, notify, data, status);
}

void *clCreateProgramWithSource(void *context, unsigned count, const char **texts, size_t *lengths, int *status) {
    const char *modified[] = {"#define float3 float2\n", *texts};
    puts("built from source");
    if (has_quirk("other layout")) return REAL(clCreateProgramWithSource)(context, 2, modified, NULL, status);
    return REAL(clCreateProgramWithSource)(context, count, texts, lengths, status);
}

// The real log gets a NUL and a byte that is not UTF-8 in front.
int clGetProgramBuildInfo(void *program, void *device, unsigned name, size_t capacity, char *output, size_t *output_size) {
    size_t extra = has_quirk("invalid log bytes") && name == PROGRAM_BUILD_LOG ? 3 : 0;
    if (output) memcpy(output, "\0\xff\n", extra), output += extra, capacity -= extra;
    int status = REAL(clGetProgramBuildInfo)(program, device, name, capacity, output, output_size);
    if (output_size) *output_size += extra;
    return status;
}

// Only `CL_RGBA` with `CL_FLOAT` can be read and written by one kernel.
int clGetSupportedImageFormats(void *context, uint64_t flags, unsigned type, unsigned capacity, unsigned *list,
                               unsigned *count) {
    if (!has_quirk("one read-write format") || !(flags & MEM_KERNEL_READ_AND_WRITE))
        return REAL(clGetSupportedImageFormats)(context, flags, type, capacity, list, count);
    if (list) list[0] = 0x10B5, list[1] = 0x10DE;
    if (count) *count = 1;
    return 0;
}

#define FAILS_TO(name) int name(void *object) { return has_quirk("no release") ? OUT_OF_HOST_MEMORY : REAL(name)(object); }
FAILS_TO(clReleaseCommandQueue)
FAILS_TO(clReleaseContext)
FAILS_TO(clReleaseEvent)
FAILS_TO(clReleaseKernel)
FAILS_TO(clReleaseMemObject)
FAILS_TO(clReleaseProgram)
FAILS_TO(clReleaseSampler)
