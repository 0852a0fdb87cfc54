/* As `_sketches` in features/campaigns.py. */

#pragma once

#include "hashing.h"

#define GRAM 5
#define BIN_BITS 5
#define BINS (1 << BIN_BITS)

static inline uint32_t code_of(Entry entry) {
    return either(kind_of(entry) == DIGIT, '0', entry & CODE_MASK);
}

static inline bool is_in_run(uint32_t code) { return code > ' ' && code < 0x7F; }

/* Marks each run of visible ASCII that has a dot or a slash before a letter. */
static void mark_links(const uint32_t *codes, Index count, bool *is_gap) {
    for (Index at = 1; at + 1 < count; at++) {
        if ((codes[at] | 1) != '/' || codes[at + 1] < 'a' || !is_in_run(codes[at + 1]) ||
            !is_in_run(codes[at - 1]) || codes[at - 1] == '.')
            continue;
        Index start = at - 1;
        while (start > 0 && is_in_run(codes[start]))
            start--;
        for (at = start; at < count && (at == start || is_in_run(codes[at])); at++)
            is_gap[at] = true;
    }
}

/* `codes` begin at the edge before the text, and `count` of them reach to the next. */
static void sketch(const uint32_t *codes, Index count, bool *is_gap, uint8_t *out) {
    uint32_t lowest[BINS];
    memset(lowest, 0xFF, sizeof lowest);
    memset(is_gap, false, (size_t)count);
    mark_links(codes, count, is_gap);
    Index clear = 0; /* places in a row, up to here */
    for (Index at = 1; at < count; at++) {
        if ((clear = is_gap[at] ? 0 : clear + 1) < GRAM)
            continue;
        uint32_t hash = 0;
        for (Index back = GRAM - 1; back >= 0; back--)
            hash = (hash + codes[at - back]) * MULTIPLIER;
        hash = (hash ^ hash >> 15) * MULTIPLIER;
        uint32_t *bin = lowest + (hash >> (32 - BIN_BITS));
        *bin = hash < *bin ? hash : *bin;
    }
    for (int bin = 0; bin < BINS; bin++)
        out[bin] = lowest[bin] == NONE ? 0 : (uint8_t)(1 + lowest[bin] % 255);
}

static const char *sketches(Py_buffer *given, Index unused) {
    (void)unused;
    const Entry *entries = given[0].buf;
    const Index *edges = given[1].buf;
    uint8_t *out = given[2].buf;
    Index places = ITEMS(given[0], Entry), messages = ITEMS(given[1], Index) - 1;
    if (!rise_to(edges, messages + 1, places - 1, 1) || given[2].len != BINS * messages)
        return MISFIT;

    size_t widest = (size_t)widest_step(edges, messages);
    uint32_t *codes = malloc(widest * sizeof(uint32_t));
    bool *is_gap = malloc(widest);
    const char *trouble = codes && is_gap ? NULL : NO_MEMORY;
    for (Index row = 0; row < messages && !trouble; row++) {
        Index count = edges[row + 1] - edges[row];
        for (Index at = 0; at < count; at++)
            codes[at] = code_of(entries[edges[row] + at]);
        sketch(codes, count, is_gap, out + BINS * row);
    }
    free(codes);
    free(is_gap);
    return trouble;
}
