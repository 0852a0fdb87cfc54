/* As features/hashing.py. */

#pragma once

#include "cleaning.h"

#define GRAM_BITS 21
#define WORD_BITS 19
#define FIRST_WORD_BUCKET (1u << GRAM_BITS)
#define BUCKETS (FIRST_WORD_BUCKET + (1u << WORD_BITS) + 32)
#define CONSTANT_BUCKET 0u
#define MULTIPLIER 0x9E3779B1u
#define SHAPE_SALT 0x68E31DA4u
#define DIGIT_SALT 0x1B56C4E9u
#define MOST_AT_A_PLACE 6 /* one of each family, and the length */

static inline uint32_t scrambled(uint32_t value) {
    value *= MULTIPLIER;
    return value ^ (value >> 15);
}

static inline uint32_t as_typed(Entry entry) { return scrambled(entry & CODE_MASK); }

/* `holds ? one : other`, but never with a branch. `holds` is 0 or 1. */
static inline uint32_t either(uint32_t holds, uint32_t one, uint32_t other) {
    return (one & -holds) | (other & (holds - 1));
}

static inline uint32_t gram_bucket(uint32_t hash) { return hash >> (32 - GRAM_BITS); }

static inline uint32_t triple(uint32_t first, uint32_t second, uint32_t third, uint32_t salt) {
    return gram_bucket((((first + salt) * MULTIPLIER + second) * MULTIPLIER + third) * MULTIPLIER);
}

static inline uint32_t is_in_word(Entry entry) { return entry >= FIRST(DIGIT); }

#define NONE UINT32_MAX

static inline uint32_t only_if(uint32_t holds, uint32_t bucket) { return bucket | (holds - 1); }

/* One text, from the edge before it, with a value for each place in each array.
 *
 * No loop that fills these branches on the text, so the compiler can run it on several places at
 * once, and the processor has nothing to mispredict. */
typedef struct {
    Entry *entries;
    uint32_t *codes, *forms, *traits;
    uint32_t *pairs, *five_grams;       /* the bucket that begins there */
    uint32_t *shapes, *singles, *words; /* likewise, or NONE */
} Text;

enum { STANDS_OUT = 1, HAN = 2 }; /* traits */

#define ARRAYS 9
#define LANES 8 /* a loop that ends at a multiple of this needs no slow last steps */
#define MARGIN (2 * LANES) /* of each array, on both sides */

/* Returns the memory for the caller to free, or NULL. */
static uint32_t *make_room(Text *text, Index places) {
    Index size = places + 2 * MARGIN;
    uint32_t *room = malloc((size_t)(ARRAYS * size) * sizeof(uint32_t));
    uint32_t **arrays[ARRAYS] = {&text->entries, &text->codes,   &text->forms,
                                 &text->traits,  &text->pairs,   &text->five_grams,
                                 &text->shapes,  &text->singles, &text->words};
    for (Index at = 0; room && at < ARRAYS; at++)
        *arrays[at] = room + at * size + MARGIN;
    return room;
}

static inline void describe(const Entry *entries, Index count, uint32_t *restrict codes,
                            uint32_t *restrict forms, uint32_t *restrict traits) {
    for (Index at = 0; at < count; at++) {
        uint32_t kind = kind_of(entries[at]), code = entries[at] & CODE_MASK;
        uint32_t is_sign = entries[at] - FIRST(SYMBOL) <= CODE_MASK, is_digit = kind == DIGIT;
        uint32_t is_han = (kind == SYMBOL) - is_sign;
        codes[at] = code = scrambled(either(is_digit, '0', code));
        forms[at] = either(is_sign, code, kind);
        traits[at] = (is_sign + is_digit + (kind == CAPITAL)) * STANDS_OUT + is_han * HAN;
    }
}

static inline void find_grams(const uint32_t *codes, Index count, uint32_t *restrict pairs,
                              uint32_t *restrict five_grams) {
    for (Index at = 0; at < count; at++) {
        uint32_t hash = (codes[at] * MULTIPLIER + codes[at + 1]) * MULTIPLIER;
        pairs[at] = gram_bucket(hash);
        for (int offset = 2; offset < 5; offset++)
            hash = (hash + codes[at + offset]) * MULTIPLIER;
        five_grams[at] = gram_bucket(hash);
    }
}

static inline void find_shapes(const uint32_t *forms, const uint32_t *traits, Index count,
                               uint32_t *restrict shapes) {
    for (Index at = 0; at < count; at++) {
        uint32_t any = traits[at] | traits[at + 1] | traits[at + 2];
        uint32_t all = traits[at] & traits[at + 1] & traits[at + 2];
        uint32_t counts = ((any & STANDS_OUT) | ((any ^ all) & HAN)) != 0;
        shapes[at] = only_if(counts, triple(forms[at], forms[at + 1], forms[at + 2], SHAPE_SALT));
    }
}

/* A digit with its neighbours, or else a symbol or a character outside ASCII. */
static inline void find_singles(const Entry *entries, const uint32_t *codes, Index count,
                                uint32_t *restrict singles) {
    for (Index at = 0; at < count; at++) {
        Entry entry = entries[at];
        uint32_t of_digit = triple(as_typed(entries[at - 1]), as_typed(entry),
                                   as_typed(entries[at + 1]), DIGIT_SALT);
        uint32_t is_alone = (kind_of(entry) == SYMBOL) | ((entry & CODE_MASK) > 0x7F);
        uint32_t of_other = only_if(is_alone, gram_bucket(codes[at] * MULTIPLIER));
        singles[at] = either(kind_of(entry) == DIGIT, of_digit, of_other);
    }
}

static inline void find_words(const Entry *entries, const uint32_t *codes, Index count,
                              uint32_t *restrict words) {
    /* First each pair's part of the hash, and then the sum from each place to its word's end. */
    for (Index at = 0; at < count; at++) {
        uint32_t next = codes[at + 1] & -is_in_word(entries[at + 1]);
        words[at] = scrambled(codes[at] * MULTIPLIER + next);
    }
    uint32_t sum = 0;
    for (Index at = count - 1; at >= 0; at--)
        words[at] = sum = (sum + words[at]) & -is_in_word(entries[at]);
    for (Index at = 0; at < count; at++) {
        uint32_t hash = (words[at] + scrambled(codes[at])) * MULTIPLIER;
        uint32_t begins = is_in_word(entries[at]) & ~is_in_word(entries[at - 1]);
        words[at] = only_if(begins, (hash >> (32 - WORD_BITS)) + FIRST_WORD_BUCKET);
    }
}

/* `entries` begin at the edge before the text, and `places` of them reach to the next. */
ALSO_FOR_AVX2
static void find_families(Text *text, const Entry *entries, Index places) {
    Index count = (places + LANES - 1) & -LANES;
    memcpy(text->entries, entries, (size_t)places * sizeof(Entry));
    text->entries[-1] = EDGE;
    for (Index at = 0; at < MARGIN; at++)
        text->entries[places + at] = EDGE;
    describe(text->entries, count + LANES, text->codes, text->forms, text->traits);
    find_grams(text->codes, count, text->pairs, text->five_grams);
    find_shapes(text->forms, text->traits, count, text->shapes);
    find_singles(text->entries, text->codes, count, text->singles);
    find_words(text->entries, text->codes, count, text->words);
    /* These would reach into the next text. */
    text->shapes[places - 1] = NONE;
    for (Index back = 1; back <= 3; back++)
        text->five_grams[places - back] = CONSTANT_BUCKET;
}

/* Copies the buckets that are not NONE, and returns their end. `out` may be `buckets`. */
static inline uint32_t *copy_some(const uint32_t *buckets, Index count, uint32_t *out) {
    for (Index at = 0; at < count; at++) {
        uint32_t bucket = *out = buckets[at];
        out += bucket != NONE;
    }
    return out;
}

/* Writes the buckets of the places from `start` to `stop`, and returns how many they are. */
static Index gather(const Text *text, Index start, Index stop, uint32_t *out) {
    Index count = stop - start;
    memcpy(out, text->pairs + start, (size_t)count * sizeof(uint32_t));
    memcpy(out + count, text->five_grams + start, (size_t)count * sizeof(uint32_t));
    uint32_t *end = copy_some(text->shapes + start, count, out + 2 * count);
    end = copy_some(text->singles + start, count, end);
    return copy_some(text->words + start, count, end) - out;
}

/* A set of buckets, one bit each, takes the place of NumPy's sort. */
#define SET_WORDS (BUCKETS / 32 + 1)

/* Keeps the first of each bucket, and returns their count. The set is empty before and after. */
static Index drop_repeats(uint32_t *set, uint32_t *buckets, Index count) {
    /* Moving each bucket at once would make every step wait for the set's last answer. */
    for (Index at = 0; at < count; at++) {
        uint32_t bucket = buckets[at], word = set[bucket / 32];
        set[bucket / 32] = word | 1u << bucket % 32;
        buckets[at] = only_if(~word >> bucket % 32 & 1, bucket);
    }
    count = copy_some(buckets, count, buckets) - buckets;
    for (Index at = 0; at < count; at++)
        set[buckets[at] / 32] = 0;
    return count;
}

static const char *features(Py_buffer *given, Index unused) {
    (void)unused;
    const Entry *entries = given[0].buf;
    const Index *edges = given[1].buf;
    const uint32_t *length_buckets = given[2].buf;
    uint32_t *buckets = given[3].buf;
    Index *starts = given[4].buf;
    Index places = ITEMS(given[0], Entry), messages = ITEMS(given[1], Index) - 1;
    if (!rise_to(edges, messages + 1, places - 1, 1) || ITEMS(given[2], uint32_t) != messages ||
        ITEMS(given[3], uint32_t) < MOST_AT_A_PLACE * places ||
        ITEMS(given[4], Index) != messages + 1)
        return MISFIT;

    Text text;
    uint32_t *arrays = make_room(&text, widest_step(edges, messages));
    uint32_t *set = calloc(SET_WORDS, sizeof(uint32_t));
    const char *trouble = arrays && set ? NULL : NO_MEMORY;
    starts[0] = 0;
    for (Index row = 0; row < messages && !trouble; row++) {
        uint32_t *own = buckets + starts[row];
        Index span = edges[row + 1] - edges[row];
        find_families(&text, entries + edges[row], span);
        Index count = drop_repeats(set, own, gather(&text, 0, span, own));
        own[count] = length_buckets[row];
        starts[row + 1] = starts[row] + count + 1;
    }
    free(arrays);
    free(set);
    return trouble;
}
