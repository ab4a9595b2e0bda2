// Fails one OpenCL call when a test asks for it. `fake_driver.c` precedes this file.
//
// A command that fails on the device behaves as on PoCL 7: it has no effect, its call and `clFinish`
// succeed, and only its event holds the error.

enum { COMPLETE = 0,  EVENT_STATUS = 0x11D3, STATUS_ERROR_IN_WAIT_LIST = -14 };

static struct {
    char call[64];
    int skip_count, status, is_on_device;
} fault;

// After `skip_count` more calls of `call`, the next one fails with `status`.
void inject_failure(const char *call, int skip_count, int status, int is_on_device) {
    strcpy(fault.call, call);
    fault.skip_count = skip_count, fault.status = status, fault.is_on_device = is_on_device;
}

static int should_fail(const char *call) {
    if (strcmp(fault.call, call) != 0 || fault.skip_count-- > 0) return 0;
    fault.call[0] = 0;
    return 1;
}

int clRetainEvent(void *);
int clEnqueueMarkerWithWaitList(void *, unsigned, void *, void **);

static struct { void *event; int status; } failed[4096];
static int failed_count;

// The event leaks, so that no other gets its address.
static void mark_failed(void **event) {
    if (!event) return;
    clRetainEvent(*event);
    failed[failed_count].event = *event, failed[failed_count].status = fault.status;
    failed_count++;
}

static int get_injected_status(void *event) {
    for (int i = 0; i < failed_count; i++)
        if (failed[i].event == event) return failed[i].status;
    return COMPLETE;
}

// Enqueues a marker instead of the command.
static int fail_command(void *queue, void **event) {
    if (!fault.is_on_device) return fault.status;
    int status = clEnqueueMarkerWithWaitList(queue, 0, NULL, event);
    mark_failed(event);
    return status;
}

int clGetEventInfo(void *event, unsigned name, size_t capacity, int *value, size_t *size) {
    int status = REAL(clGetEventInfo)(event, name, capacity, value, size);
    if (name == EVENT_STATUS && value && *value == COMPLETE) *value = get_injected_status(event);
    return status;
}

int clWaitForEvents(unsigned count, void **events) {
    if (should_fail("clWaitForEvents")) return fault.status;
    int status = REAL(clWaitForEvents)(count, events);
    return get_injected_status(*events) ? STATUS_ERROR_IN_WAIT_LIST : status;
}

// Every parameter between the queue and the event is passed as one machine word.
#define PARAMETERS_7 size_t a, size_t b, size_t c, size_t d, size_t e, size_t f, size_t g
#define PARAMETERS_9 PARAMETERS_7, size_t h, size_t i
#define PARAMETERS_11 PARAMETERS_9, size_t j, size_t k
#define PARAMETERS_12 PARAMETERS_11, size_t l
#define PARAMETERS_6 size_t a, size_t b, size_t c, size_t d, size_t e, size_t f
#define ARGUMENTS_6 a, b, c, d, e, f
#define ARGUMENTS_7 ARGUMENTS_6, g
#define ARGUMENTS_9 ARGUMENTS_7, h, i
#define ARGUMENTS_11 ARGUMENTS_9, j, k
#define ARGUMENTS_12 ARGUMENTS_11, l

#define COMMAND(name, count)                                        \
    int name(void *queue, PARAMETERS_##count, void **event) {       \
        if (should_fail(#name)) return fail_command(queue, event);  \
        return REAL(name)(queue, ARGUMENTS_##count, event);         \
    }

COMMAND(clEnqueueCopyBuffer, 7)
COMMAND(clEnqueueReadBuffer, 7)
COMMAND(clEnqueueWriteBuffer, 7)
COMMAND(clEnqueueCopyBufferRect, 11)
COMMAND(clEnqueueReadBufferRect, 12)
COMMAND(clEnqueueWriteBufferRect, 12)
COMMAND(clEnqueueFillImage, 6)
COMMAND(clEnqueueCopyImage, 7)
COMMAND(clEnqueueCopyBufferToImage, 7)
COMMAND(clEnqueueCopyImageToBuffer, 7)
COMMAND(clEnqueueReadImage, 9)
COMMAND(clEnqueueWriteImage, 9)

int clEnqueueNDRangeKernel(void *queue, PARAMETERS_7, void **event) {
    if (has_quirk("sticky errors") && event) abort();
    if (should_fail("clEnqueueNDRangeKernel")) return fail_command(queue, event);
    return REAL(clEnqueueNDRangeKernel)(queue, ARGUMENTS_7, event);
}

int clEnqueueFillBuffer(void *queue, void *buffer, void *pattern, size_t width, size_t offset, size_t size,
                        unsigned wait_count, void *wait_list, void **event) {
    // Like a GPU, it runs out of memory only when a large buffer is first used.
    if (has_quirk("full") && size > 1 << 20) return MEM_OBJECT_ALLOCATION_FAILURE;
    if (should_fail("clEnqueueFillBuffer")) return fail_command(queue, event);
    return REAL(clEnqueueFillBuffer)(queue, buffer, pattern, width, offset, size, wait_count, wait_list, event);
}

// Maps and unmaps really run, so that the driver's count of mappings stays balanced.
void *clEnqueueMapBuffer(void *queue, PARAMETERS_7, void **event, int *status) {
    int fails = should_fail("clEnqueueMapBuffer");
    if (fails && !fault.is_on_device) return *status = fault.status, NULL;
    void *address = REAL(clEnqueueMapBuffer)(queue, ARGUMENTS_7, event, status);
    if (fails) mark_failed(event);
    return address;
}

int clEnqueueUnmapMemObject(void *queue, void *buffer, void *address, unsigned wait_count, void *wait_list,
                            void **event) {
    int fails = should_fail("clEnqueueUnmapMemObject");
    if (fails && !fault.is_on_device) return fault.status;
    int status = REAL(clEnqueueUnmapMemObject)(queue, buffer, address, wait_count, wait_list, event);
    if (fails) mark_failed(event);
    return status;
}

void *clCreateKernel(void *program, const char *name, int *status) {
    if (has_quirk("no kernels")) return *status = INVALID_KERNEL_NAME, NULL;
    return REAL(clCreateKernel)(program, name, status);
}
