/* As features/windows.py. */

#pragma once

#include "hashing.h"

#define CHUNKS_IN_WINDOW 3

#define HEAD CHUNKS_IN_WINDOW /* the last chunks have the lower slots, in turns */
#define SLOTS (CHUNKS_IN_WINDOW + 1)
#define SLOTS_SHIFT (32 - SLOTS)
#define MARK_WORDS (BUCKETS / 8 + 1)

/* The distinct buckets of the chunks that are still in reach. */
typedef struct {
    uint32_t *marks; /* four bits for each bucket: which slots hold it */
    uint32_t *buckets[SLOTS];
    Index counts[SLOTS];
} Recent;

static inline uint32_t mark_of(uint32_t bucket, int slot) { return 1u << slot << bucket % 8 * 4; }

static void empty(Recent *recent, int slot) {
    uint32_t *marks = recent->marks, *buckets = recent->buckets[slot];
    for (Index at = 0; at < recent->counts[slot]; at++)
        marks[buckets[at] / 8] &= ~mark_of(buckets[at], slot);
    recent->counts[slot] = 0;
}

/* Copies the buckets that were held by `wanted`, among the slots `asked`. Returns their end. */
static inline uint32_t *copy_where(const uint32_t *marked, Index count, uint32_t asked,
                                   uint32_t wanted, uint32_t *out) {
    for (Index at = 0; at < count; at++) {
        uint32_t holders = marked[at] >> SLOTS_SHIFT;
        *out = marked[at] & ~(UINT32_MAX << SLOTS_SHIFT);
        out += (holders & asked) == wanted;
    }
    return out;
}

/* Puts the buckets in an empty slot. Each is left with the slots that held it in its top bits. */
static void fill(Recent *recent, int slot, uint32_t *buckets, Index count) {
    uint32_t *marks = recent->marks, *distinct = recent->buckets[slot];
    for (Index at = 0; at < count; at++) {
        uint32_t bucket = buckets[at], word = marks[bucket / 8];
        marks[bucket / 8] = word | mark_of(bucket, slot);
        buckets[at] = bucket | word >> bucket % 8 * 4 << SLOTS_SHIFT;
    }
    recent->counts[slot] = copy_where(buckets, count, 1u << slot, 0, distinct) - distinct;
}

/* Writes a chunk's buckets by gap: those that last stood one chunk back, two back, and further. */
static void write_cells(const uint32_t *marked, Index count, int slot, int turn, uint32_t *buckets,
                        Index *starts) {
    uint32_t asked = 1u << slot | 1u << HEAD; /* so repeats and the head's buckets are left out */
    for (int gap = 1; gap <= CHUNKS_IN_WINDOW; gap++) {
        int earlier = (turn + CHUNKS_IN_WINDOW - gap) % CHUNKS_IN_WINDOW;
        uint32_t wanted = gap < CHUNKS_IN_WINDOW ? 1u << earlier : 0;
        asked |= wanted;
        starts[gap] = copy_where(marked, count, asked, wanted, buckets + starts[gap - 1]) - buckets;
    }
}

static const char *occurrences(Py_buffer *given, Index unused) {
    (void)unused;
    const Entry *entries = given[0].buf;
    const Index *edges = given[1].buf, *bounds = given[2].buf;
    uint32_t *buckets = given[3].buf;
    Index *starts = given[4].buf;
    Index places = ITEMS(given[0], Entry), texts = ITEMS(given[1], Index) - 1;
    Index chunks = ITEMS(given[2], Index) - 1;
    if (!rise_to(edges, texts + 1, places - 1, 1) || !rise_to(bounds, chunks + 1, places - 1, 0) ||
        ITEMS(given[3], uint32_t) < MOST_AT_A_PLACE * places ||
        ITEMS(given[4], Index) != CHUNKS_IN_WINDOW * chunks + 1)
        return MISFIT;

    size_t room = (size_t)widest_step(bounds, chunks) * MOST_AT_A_PLACE;
    Text text;
    uint32_t *arrays = make_room(&text, widest_step(edges, texts));
    uint32_t *marked = malloc((1 + SLOTS) * room * sizeof(uint32_t));
    Recent recent = {.marks = calloc(MARK_WORDS, sizeof(uint32_t))};
    const char *trouble = arrays && marked && recent.marks ? NULL : NO_MEMORY;
    for (size_t slot = 0; slot < SLOTS && !trouble; slot++)
        recent.buckets[slot] = marked + (1 + slot) * room;

    Index current = -1; /* of the heads and bodies */
    starts[0] = 0;
    for (Index number = 0; number < chunks && !trouble; number++) {
        Index start = bounds[number], stop = bounds[number + 1];
        if (current < 0 || stop > edges[current + 1]) {
            if (++current == texts || start != edges[current] || stop > edges[current + 1]) {
                trouble = MISFIT;
                break;
            }
            find_families(&text, entries + start, edges[current + 1] - start);
        }
        bool is_head = current % 2 == 0 && start < stop; /* only a body has empty chunks */
        int turn = (int)(number % CHUNKS_IN_WINDOW), slot = is_head ? HEAD : turn;
        empty(&recent, turn);
        empty(&recent, slot);
        Index count = gather(&text, start - edges[current], stop - edges[current], marked);
        fill(&recent, slot, marked, count);
        write_cells(marked, count, slot, turn, buckets, starts + CHUNKS_IN_WINDOW * number);
    }
    free(arrays);
    free(marked);
    free(recent.marks);
    return trouble;
}
