/* As solver/row_block.py. */

#pragma once

#include "common.h"

static inline uint32_t count_bits(uint32_t bits) { /* a compiler makes one instruction of it */
    bits -= bits >> 1 & 0x55555555u;
    bits = (bits & 0x33333333u) + (bits >> 2 & 0x33333333u);
    return ((bits + (bits >> 4)) & 0x0F0F0F0Fu) * 0x01010101u >> 24;
}

/* Replaces each key by the count of distinct lower ones. `used` gets a bit for each key. */
ALSO_FOR_AVX2
static const char *renumber(Py_buffer *given, Index unused) {
    (void)unused;
    uint32_t *keys = given[0].buf, *used = given[1].buf;
    Index count = ITEMS(given[0], uint32_t), words = ITEMS(given[1], uint32_t);
    if (!are_below(keys, count, 32 * words))
        return MISFIT;
    uint32_t *before = malloc((size_t)(words + 1) * sizeof(uint32_t));
    if (!before)
        return NO_MEMORY;

    for (Index at = 0; at < count; at++)
        used[keys[at] / 32] |= 1u << keys[at] % 32;
    before[0] = 0;
    for (Index word = 0; word < words; word++)
        before[word + 1] = before[word] + count_bits(used[word]);
    for (Index at = 0; at < count; at++) {
        uint32_t word = keys[at] / 32, lower_bits = (1u << keys[at] % 32) - 1;
        keys[at] = before[word] + count_bits(used[word] & lower_bits);
    }
    free(before);
    return NULL;
}

/* Rows of a sparse matrix whose entries are all 1. */
typedef struct {
    const int32_t *starts;
    const uint32_t *columns;
    Index count, width;
} Rows;

/* Whether the first two buffers are as many rows as `by_row` has. `may_use` checks their columns. */
static inline bool read_rows(Rows *rows, Py_buffer *given, Py_buffer by_column, Py_buffer by_row) {
    *rows = (Rows){given[0].buf, given[1].buf, ITEMS(by_row, float), ITEMS(by_column, float)};
    if (ITEMS(given[0], int32_t) != rows->count + 1)
        return false;
    Index entries = ITEMS(given[1], uint32_t);
    bool rises = rows->starts[0] == 0 && rows->starts[rows->count] == entries;
    for (Index row = 0; row < rows->count; row++)
        rises &= rows->starts[row] <= rows->starts[row + 1];
    return rises;
}

#define ROWS_AT_ONCE 16 /* checked just before their use, they are fetched from memory only once */

static inline bool may_use(const Rows *rows, Index row) {
    if (row % ROWS_AT_ONCE)
        return true;
    Index stop = row + ROWS_AT_ONCE < rows->count ? row + ROWS_AT_ONCE : rows->count;
    Index start = rows->starts[row];
    return are_below(rows->columns + start, rows->starts[stop] - start, rows->width);
}

#define PARTS 4 /* of a sum, so that an addition need not wait for the one before */

ALSO_FOR_AVX2
static const char *times(Py_buffer *given, Index unused) {
    (void)unused;
    const float *vector = given[2].buf;
    float *out = given[3].buf;
    Rows rows;
    if (!read_rows(&rows, given, given[2], given[3]))
        return MISFIT;

    for (Index row = 0; row < rows.count; row++) {
        if (!may_use(&rows, row))
            return MISFIT;
        float parts[PARTS] = {0};
        Index at = rows.starts[row], end = rows.starts[row + 1];
        for (; at + PARTS <= end; at += PARTS)
            for (int part = 0; part < PARTS; part++)
                parts[part] += vector[rows.columns[at + part]];
        for (; at < end; at++)
            parts[0] += vector[rows.columns[at]];
        out[row] = (parts[0] + parts[1]) + (parts[2] + parts[3]);
    }
    return NULL;
}

/* Adds to `out`. */
ALSO_FOR_AVX2
static const char *transposed_times(Py_buffer *given, Index unused) {
    (void)unused;
    const float *vector = given[2].buf;
    float *out = given[3].buf;
    Rows rows;
    if (!read_rows(&rows, given, given[3], given[2]))
        return MISFIT;

    for (Index row = 0; row < rows.count; row++) {
        if (!may_use(&rows, row))
            return MISFIT;
        float value = vector[row];
        Index end = value == 0 ? 0 : rows.starts[row + 1]; /* a fit leaves many rows out */
        for (Index at = rows.starts[row]; at < end; at++)
            out[rows.columns[at]] += value;
    }
    return NULL;
}

/* Adds one block's product to the total of all, as solver/matrix.py does. */
ALSO_FOR_AVX2
static const char *add_at(Py_buffer *given, Index unused) {
    (void)unused;
    double *total = given[0].buf;
    const uint32_t *places = given[1].buf;
    const float *values = given[2].buf;
    Index count = ITEMS(given[1], uint32_t);
    if (ITEMS(given[2], float) != count || !are_below(places, count, ITEMS(given[0], double)))
        return MISFIT;

    for (Index at = 0; at < count; at++)
        total[places[at]] += values[at];
    return NULL;
}
