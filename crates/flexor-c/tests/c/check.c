#include "check.h"

#include <stdio.h>
#include <stdlib.h>

static unsigned checks, failures;

/* The linker's --wrap sends the static library's allocations through these. */
static __thread unsigned long allocations;
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);
int __real_posix_memalign(void **memory, size_t alignment, size_t size);

void *__wrap_malloc(size_t size) {
    allocations++;
    return __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size) {
    allocations++;
    return __real_calloc(count, size);
}

void *__wrap_realloc(void *memory, size_t size) {
    allocations++;
    return __real_realloc(memory, size);
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t size) {
    allocations++;
    return __real_posix_memalign(memory, alignment, size);
}

void count_from_here(void) { allocations = 0; }

unsigned long allocations_since(void) { return allocations; }

/* The header's list. */
static int may_allocate(const char *call, FlexorStatus status) {
    static const char *const parts[] = {"_new", "_clone", "flexor_graph_builder_", "flexor_document_",
                                        "flexor_humanoid_limits", "flexor_springs_save",
                                        "flexor_springs_restore", "flexor_actor_add_"};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        const char *found = strstr(call, parts[i]);
        if (found && found < strchr(call, '(')) return 1;
    }
    return status != FLEXOR_OK &&
           (strstr(call, "flexor_springs_set_") == call || strstr(call, "flexor_actor_") == call);
}

void check(const char *file, int line, const char *what, int holds) {
    checks++;
    if (holds) return;
    failures++;
    printf("%s:%d: %s\n", file, line, what);
}

void check_near(const char *file, int line, const char *what, float found, float expected,
                float slack) {
    int near = fabsf(found - expected) <= slack;
    check(file, line, what, near);
    if (!near) printf("    is %g, not %g\n", found, expected);
}

void check_at(const char *file, int line, const char *what, FlexorVec3 found, FlexorVec3 expected,
              float slack) {
    int near = distance(found, expected) <= slack;
    check(file, line, what, near);
    if (near) return;
    printf("    is (%g, %g, %g), not (%g, %g, %g)\n", found.x, found.y, found.z, expected.x,
           expected.y, expected.z);
}

void check_status(const char *file, int line, const char *call, FlexorStatus found,
                  FlexorStatus expected) {
    int allocated = allocations > 0 && !may_allocate(call, found);
    check(file, line, call, found == expected && !allocated);
    if (allocated) printf("    allocated\n");
    if (found == expected) return;
    printf("    gave %d, not %d: %s\n", (int)found, (int)expected, flexor_error_message());
}

int finish(void) {
    printf("%u checks, %u failed\n", checks, failures);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
