/* What all the jobs share. Each is given its buffers, and returns what is wrong, or NULL. */

#pragma once

#define Py_LIMITED_API 0x030B0000
#include <Python.h>

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef Py_ssize_t Index;

#if defined(__GNUC__)
#define PREFETCH(address) __builtin_prefetch(address)
#else
#define PREFETCH(address) ((void)0)
#endif

/* With AVX2 a loop can take eight steps at once, so the hottest have a second copy for it. */
#if defined(__GNUC__) && !defined(__clang__) && defined(__x86_64__) && defined(__GLIBC__)
#define ALSO_FOR_AVX2 __attribute__((target_clones("avx2", "default")))
#else
#define ALSO_FOR_AVX2
#endif

#define ITEMS(buffer, type) ((buffer).len / (Index)sizeof(type))

static const char NO_MEMORY[] = "no memory";
static const char MISFIT[] = "the arrays do not fit together";

/* Whether they rise from 0 to `last`, each by at least `step`. */
static bool rise_to(const Index *values, Index count, Index last, Index step) {
    for (Index at = 1; at < count; at++)
        if (values[at] < step || values[at] - step < values[at - 1])
            return false;
    return count > 0 && values[0] == 0 && values[count - 1] == last;
}

static Index widest_step(const Index *values, Index steps) {
    Index widest = 1;
    for (Index at = 0; at < steps; at++)
        if (values[at + 1] - values[at] > widest)
            widest = values[at + 1] - values[at];
    return widest;
}

static inline bool are_below(const uint32_t *keys, Index count, Index limit) {
    uint32_t highest = 0;
    for (Index at = 0; at < count; at++)
        highest = keys[at] > highest ? keys[at] : highest;
    return count == 0 || (size_t)highest < (size_t)limit;
}
