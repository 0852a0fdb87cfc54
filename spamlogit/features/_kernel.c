/* The inner loops of cleaning.py, hashing.py and windows.py, which define what they compute.
 *
 * Each function reads and writes only buffers that Python has made, and lets go of the GIL. It
 * checks every size and index first, so no argument can make it leave those buffers.
 */

#define Py_LIMITED_API 0x030B0000
#include <Python.h>

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef uint32_t Entry; /* a folded character; see folding.py */
typedef Py_ssize_t Index;

#if defined(__GNUC__)
#define PREFETCH(address) __builtin_prefetch(address)
#else
#define PREFETCH(address) ((void)0)
#endif

/* The hashes' multiplications can run eight at a time with AVX2, so there is a second copy of that
 * code for the processors that have it. */
#if defined(__GNUC__) && !defined(__clang__) && defined(__x86_64__) && defined(__GLIBC__)
#define ALSO_FOR_AVX2 __attribute__((target_clones("avx2", "default")))
#else
#define ALSO_FOR_AVX2
#endif

/* ---- As in folding.py ---- */

enum Kind { INVISIBLE, EDGE_KIND, SPACE_KIND, SYMBOL, DIGIT, MARK, LETTER, CAPITAL };

#define CODE_POINTS 0x110000u
#define CODE_MASK 0x1FFFFFu
#define KIND_SHIFT 29
#define FIRST(kind) ((Entry)(kind) << KIND_SHIFT)
#define EDGE (FIRST(EDGE_KIND) + ' ')
#define SPACE (FIRST(SPACE_KIND) + ' ')
#define LAST_SIGN (FIRST(SYMBOL) + CODE_MASK)

static inline uint32_t kind_of(Entry entry) { return entry >> KIND_SHIFT; }

/* ---- Cleaning. Each step shortens the entries in place, and returns their new count. ---- */

/* Folds one message, without its invisible characters and its marks on ASCII. */
static Index fold(const uint32_t *typed, Index length, const uint32_t *offsets, Entry *entries) {
    Index count = 0;
    bool is_on_ascii = true;
    for (Index at = 0; at < length; at++) {
        Entry entry = typed[at] < CODE_POINTS ? offsets[typed[at]] + typed[at] : 0;
        uint32_t kind = kind_of(entry);
        if (kind == INVISIBLE || (kind == MARK && is_on_ascii))
            continue;
        if (kind != MARK)
            is_on_ascii = (entry & CODE_MASK) < 0x80;
        entries[count++] = entry;
    }
    return count;
}

/* Whether three lone characters stand around this entry and the next but one: `w i n`. */
static inline bool begins_spelt_out(const Entry *gap) {
    Entry separator = gap[0];
    if (separator != gap[2] || separator < SPACE || separator > LAST_SIGN)
        return false;
    for (int at = -1; at <= 3; at += 2)
        if (gap[at] < FIRST(SYMBOL) || gap[at] == separator)
            return false;
    return gap[-2] < FIRST(DIGIT) && gap[4] < FIRST(DIGIT);
}

static inline bool is_space_between_words(const Entry *gap) {
    uint32_t before = kind_of(gap[-1]), after = kind_of(gap[1]);
    bool ends_number = (before < after ? before : after) == DIGIT && before != after;
    return gap[0] == SPACE && ((before == LETTER && after == CAPITAL) || ends_number);
}

/* The message must have an EDGE on each side. */
static Index drop_gaps(Entry *entries, Index count) {
    /* A gap is known only from entries that came before it, so all are marked before any moves. */
    Index at = 1;
    while (at + 3 < count && !begins_spelt_out(entries + at))
        at++;
    if (at + 3 >= count)
        return count;
    bool *is_gap = calloc((size_t)count, sizeof(bool));
    if (!is_gap)
        return -1;
    for (; at + 3 < count; at++)
        if (begins_spelt_out(entries + at)) {
            is_gap[at] = !is_space_between_words(entries + at);
            is_gap[at + 2] = !is_space_between_words(entries + at + 2);
        }
    Index kept = 0;
    for (at = 0; at < count; at++)
        if (!is_gap[at])
            entries[kept++] = entries[at];
    free(is_gap);
    return kept;
}

/* Drops spare spaces, repeats past three, and all that lies past `most`. An EDGE must follow. */
static Index drop_padding(Entry *entries, Index count, Index most) {
    Index kept = 0, run = 1;
    uint32_t last_code = EDGE & CODE_MASK;
    for (Index at = 0; at < count && kept < most; at++) {
        Entry entry = entries[at];
        run = (entry & CODE_MASK) == last_code ? run + 1 : 1;
        last_code = entry & CODE_MASK;
        bool is_spare = (entry == SPACE) & ((entries[at + 1] <= SPACE) | (kept == 0));
        bool is_repeat = run > 3 && entry > SPACE && kind_of(entry) != DIGIT;
        entries[kept] = entry;
        kept += !(is_spare | is_repeat);
    }
    return kept;
}

/* ---- As in hashing.py ---- */

#define GRAM_BITS 21
#define WORD_BITS 19
#define FIRST_WORD_BUCKET (1u << GRAM_BITS)
#define BUCKETS (FIRST_WORD_BUCKET + (1u << WORD_BITS) + 32)
#define CONSTANT_BUCKET 0u
#define MULTIPLIER 0x9E3779B1u
#define SHAPE_SALT 0x68E31DA4u
#define DIGIT_SALT 0x1B56C4E9u
#define MOST_AT_A_PLACE 6 /* one of each family */

static inline uint32_t scrambled(uint32_t value) {
    value *= MULTIPLIER;
    return value ^ (value >> 15);
}

static inline uint32_t code_of(Entry entry) {
    return scrambled(kind_of(entry) == DIGIT ? '0' : entry & CODE_MASK);
}

static inline uint32_t gram_bucket(uint32_t hash) { return hash >> (32 - GRAM_BITS); }

static inline uint32_t triple(uint32_t first, uint32_t second, uint32_t third, uint32_t salt) {
    return gram_bucket((((first + salt) * MULTIPLIER + second) * MULTIPLIER + third) * MULTIPLIER);
}

static inline uint32_t is_sign(Entry entry) { return entry - FIRST(SYMBOL) <= CODE_MASK; }
static inline uint32_t is_han(Entry entry) { return (kind_of(entry) == SYMBOL) ^ is_sign(entry); }
static inline bool is_in_word(Entry entry) { return entry >= FIRST(DIGIT); }

static inline uint32_t stands_out(Entry entry) {
    return is_sign(entry) | (kind_of(entry) == DIGIT) | (kind_of(entry) == CAPITAL);
}

/* Cleaned messages, and the scrambled code of each entry. */
typedef struct {
    const Entry *entries;
    const uint32_t *codes;
} Cleaned;

static inline uint32_t form_of(Entry entry, uint32_t code) {
    return is_sign(entry) ? code : kind_of(entry);
}

static inline uint32_t word_bucket(Cleaned text, Index at, Index edge) {
    uint32_t hash = 0, last = 0;
    for (; at < edge && is_in_word(text.entries[at]); at++) {
        hash += scrambled(last * MULTIPLIER + text.codes[at]);
        last = text.codes[at];
    }
    hash += scrambled(last * MULTIPLIER);
    return ((hash * MULTIPLIER) >> (32 - WORD_BITS)) + FIRST_WORD_BUCKET;
}

/* Writes the buckets of the places from `start` to `stop`, as often as each occurs, and returns
 * their end. The message lies between the edges at `opening` and `edge`. Each family has a loop of
 * its own, which the compiler can run on several places at once. */
ALSO_FOR_AVX2
static uint32_t *find_buckets(Cleaned text, Index start, Index stop, Index opening, Index edge,
                              uint32_t *out) {
    const Entry *entries = text.entries;
    const uint32_t *codes = text.codes;

    for (Index at = start; at < stop; at++)
        *out++ = gram_bucket((codes[at] * MULTIPLIER + codes[at + 1]) * MULTIPLIER);

    Index whole_until = stop < edge - 3 ? stop : edge - 3;
    for (Index at = start; at < whole_until; at++) {
        uint32_t hash = 0;
        for (int offset = 0; offset < 5; offset++)
            hash = (hash + codes[at + offset]) * MULTIPLIER;
        *out++ = gram_bucket(hash);
    }
    if (start < stop && whole_until < stop) /* those 5-grams would reach into the next message */
        *out++ = CONSTANT_BUCKET;

    /* A plain shape is written as UINT32_MAX, and then dropped. A branch would be slower. */
    Index shapes = (stop < edge - 1 ? stop : edge - 1) - start;
    for (Index at = start; at < start + shapes; at++) {
        Entry before = entries[at], middle = entries[at + 1], after = entries[at + 2];
        uint32_t counts = stands_out(before) | stands_out(middle) | stands_out(after) |
                          (is_han(middle) ^ is_han(before)) | (is_han(middle) ^ is_han(after));
        out[at - start] = triple(form_of(before, codes[at]), form_of(middle, codes[at + 1]),
                                 form_of(after, codes[at + 2]), SHAPE_SALT) | (counts - 1);
    }
    const uint32_t *written = out;
    for (Index at = 0; at < shapes; at++) {
        uint32_t bucket = *out = written[at];
        out += bucket != UINT32_MAX;
    }

    for (Index at = start > opening ? start : opening + 1; at < stop; at++) {
        Entry entry = entries[at];
        if (kind_of(entry) == DIGIT)
            *out++ = triple(scrambled(entries[at - 1] & CODE_MASK), scrambled(entry & CODE_MASK),
                            scrambled(entries[at + 1] & CODE_MASK), DIGIT_SALT);
        else if (kind_of(entry) == SYMBOL || (entry & CODE_MASK) > 0x7F)
            *out++ = gram_bucket(codes[at] * MULTIPLIER);
        if (is_in_word(entry) && !is_in_word(entries[at - 1]))
            *out++ = word_bucket(text, at, edge);
    }
    return out;
}

/* ---- A set of buckets, one bit each. It takes the place of NumPy's sort. ---- */

#define SET_WORDS (BUCKETS / 32 + 1)

static inline bool is_in(const uint32_t *set, uint32_t bucket) {
    return (set[bucket / 32] >> (bucket % 32)) & 1;
}

/* Adds the buckets to the set, keeps only those that were new to it, and returns their end. */
static uint32_t *keep_new(uint32_t *set, uint32_t *buckets, const uint32_t *end) {
    uint32_t *out = buckets;
    for (; buckets < end; buckets++) {
        uint32_t bucket = *out = *buckets;
        out += !is_in(set, bucket);
        set[bucket / 32] |= 1u << (bucket % 32);
    }
    return out;
}

/* The buckets must be all that the set holds. */
static void empty(uint32_t *set, const uint32_t *buckets, const uint32_t *end) {
    for (; buckets < end; buckets++)
        set[*buckets / 32] = 0;
}

/* ---- The jobs. Each is given its buffers, and returns what is wrong with them, or NULL. ---- */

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

ALSO_FOR_AVX2
static uint32_t *codes_of(const Entry *entries, Index count) {
    uint32_t *codes = malloc((size_t)count * sizeof(uint32_t));
    for (Index at = 0; codes && at < count; at++)
        codes[at] = code_of(entries[at]);
    return codes;
}

static const char *clean(Py_buffer *given, Index most_chars) {
    const uint32_t *typed = given[0].buf, *offsets = given[2].buf;
    const Index *starts = given[1].buf;
    Entry *entries = given[3].buf;
    Index *edges = given[4].buf, messages = ITEMS(given[1], Index) - 1;
    if (!rise_to(starts, messages + 1, ITEMS(given[0], uint32_t), 0) ||
        ITEMS(given[2], uint32_t) != CODE_POINTS || ITEMS(given[4], Index) != messages + 1 ||
        ITEMS(given[3], Entry) < starts[messages] + messages + 1)
        return MISFIT;

    entries[edges[0] = 0] = EDGE;
    for (Index row = 0; row < messages; row++) {
        Entry *own = entries + edges[row] + 1;
        Index count = fold(typed + starts[row], starts[row + 1] - starts[row], offsets, own);
        own[count] = EDGE;
        if ((count = drop_gaps(own, count)) < 0)
            return NO_MEMORY;
        own[count] = EDGE;
        count = drop_padding(own, count, most_chars);
        own[count] = EDGE;
        edges[row + 1] = edges[row] + count + 1;
    }
    return NULL;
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

    uint32_t *codes = codes_of(entries, places), *set = calloc(SET_WORDS, sizeof(uint32_t));
    const char *trouble = codes && set ? NULL : NO_MEMORY;
    starts[0] = 0;
    for (Index row = 0; row < messages && !trouble; row++) {
        Index opening = edges[row], edge = edges[row + 1];
        uint32_t *own = buckets + starts[row];
        uint32_t *end = find_buckets((Cleaned){entries, codes}, opening, edge, opening, edge, own);
        end = keep_new(set, own, end);
        empty(set, own, end);
        *end++ = length_buckets[row]; /* an edge has fewer features, which leaves room for it */
        starts[row + 1] = end - buckets;
    }
    free(codes);
    free(set);
    return trouble;
}

/* ---- As in windows.py ---- */

#define CHUNKS_IN_WINDOW 3

/* One chunk's distinct buckets, as a set and as a list. */
typedef struct {
    uint32_t *set, *buckets, *end;
} Chunk;

static void fill(Chunk *chunk, Cleaned text, Index start, Index stop, Index opening, Index edge) {
    empty(chunk->set, chunk->buckets, chunk->end);
    uint32_t *end = find_buckets(text, start, stop, opening, edge, chunk->buckets);
    chunk->end = keep_new(chunk->set, chunk->buckets, end);
}

/* Writes the chunk's buckets in three groups: those that last stood one chunk back, two chunks
 * back, and further. Those of the head are left out. `scratch` has room for two lists. */
static void write_by_gap(const Chunk *chunk, const Chunk *head, const Chunk *one_back,
                         const Chunk *two_back, uint32_t *scratch, uint32_t *buckets,
                         Index *starts) {
    Index count = chunk->end - chunk->buckets, sizes[CHUNKS_IN_WINDOW] = {0};
    uint32_t *groups[CHUNKS_IN_WINDOW] = {buckets + starts[0], scratch, scratch + count};
    for (Index at = 0; at < count; at++) {
        uint32_t bucket = chunk->buckets[at];
        int group = !is_in(one_back->set, bucket) * (2 - is_in(two_back->set, bucket));
        groups[group][sizes[group]] = bucket;
        sizes[group] += !is_in(head->set, bucket);
    }
    for (int group = 0; group < CHUNKS_IN_WINDOW; group++) {
        memmove(buckets + starts[group], groups[group], (size_t)sizes[group] * sizeof(uint32_t));
        starts[group + 1] = starts[group] + sizes[group];
    }
}

static const char *occurrences(Py_buffer *given, Index unused) {
    (void)unused;
    const Entry *entries = given[0].buf;
    const Index *edges = given[1].buf, *bounds = given[2].buf;
    uint32_t *buckets = given[3].buf;
    Index *starts = given[4].buf;
    Index places = ITEMS(given[0], Entry), texts = ITEMS(given[1], Index) - 1;
    Index chunks = ITEMS(given[2], Index) - 1, widest = 1;
    if (!rise_to(edges, texts + 1, places - 1, 1) || !rise_to(bounds, chunks + 1, places - 1, 0) ||
        ITEMS(given[3], uint32_t) < MOST_AT_A_PLACE * places ||
        ITEMS(given[4], Index) != CHUNKS_IN_WINDOW * chunks + 1)
        return MISFIT;
    for (Index at = 0; at < chunks; at++)
        if (bounds[at + 1] - bounds[at] > widest)
            widest = bounds[at + 1] - bounds[at];

    enum { KEPT = CHUNKS_IN_WINDOW + 1 }; /* the last few chunks, in turns, and then the head */
    size_t room = (size_t)widest * MOST_AT_A_PLACE;
    uint32_t *codes = codes_of(entries, places);
    uint32_t *sets = calloc(KEPT * SET_WORDS, sizeof(uint32_t));
    uint32_t *lists = malloc((KEPT + 2) * room * sizeof(uint32_t));
    const char *trouble = codes && sets && lists ? NULL : NO_MEMORY;
    Chunk kept[KEPT], *head = &kept[CHUNKS_IN_WINDOW];
    for (size_t at = 0; at < KEPT && !trouble; at++)
        kept[at] = (Chunk){sets + at * SET_WORDS, lists + at * room, lists + at * room};

    Cleaned text = {entries, codes};
    Index current = 0; /* of the heads and bodies */
    starts[0] = 0;
    for (Index number = 0; number < chunks && !trouble; number++) {
        Index start = bounds[number], stop = bounds[number + 1];
        current += stop > edges[current + 1];
        Index opening = edges[current], edge = edges[current + 1];
        if (stop > edge || (start < opening && start < stop)) {
            trouble = MISFIT;
            break;
        }
        bool is_head = current % 2 == 0 && start < stop; /* only a body has empty chunks */
        Chunk *chunk = &kept[number % CHUNKS_IN_WINDOW];
        fill(chunk, text, start, stop, opening, edge);
        if (is_head) /* the last message's head must hide nothing of it */
            fill(head, text, start, start, opening, edge);
        write_by_gap(chunk, head, &kept[(number + 2) % CHUNKS_IN_WINDOW],
                     &kept[(number + 1) % CHUNKS_IN_WINDOW], lists + KEPT * room, buckets,
                     starts + CHUNKS_IN_WINDOW * number);
        if (is_head)
            fill(head, text, start, stop, opening, edge);
    }
    free(codes);
    free(sets);
    free(lists);
    return trouble;
}

/* ---- As in bucket_weights.py ---- */

typedef struct {
    float weight, squared_scale;
} Pair;

#define LOOK_AHEAD 24 /* the table is larger than the cache, so its pairs are asked for early */

ALSO_FOR_AVX2
static const char *sums(Py_buffer *given, Index unused) {
    (void)unused;
    const Pair *table = given[0].buf;
    const uint32_t *keys = given[1].buf;
    const Index *starts = given[2].buf;
    double *out = given[3].buf;
    Index count = ITEMS(given[1], uint32_t), groups = ITEMS(given[2], Index) - 1;
    uint32_t highest = 0;
    for (Index at = 0; at < count; at++)
        highest = keys[at] > highest ? keys[at] : highest;
    if (!rise_to(starts, groups + 1, count, 0) || ITEMS(given[3], double) != 3 * groups ||
        (count && (size_t)highest >= (size_t)ITEMS(given[0], Pair)))
        return MISFIT;

    for (Index group = 0; group < groups; group++) {
        double weights = 0, squared_scales = 0;
        Index unseen = 0;
        for (Index at = starts[group]; at < starts[group + 1]; at++) {
            if (at + LOOK_AHEAD < count)
                PREFETCH(&table[keys[at + LOOK_AHEAD]]);
            Pair pair = table[keys[at]];
            weights += pair.weight;
            squared_scales += pair.squared_scale;
            unseen += pair.weight == 0;
        }
        out[group] = weights;
        out[groups + group] = squared_scales;
        out[2 * groups + group] = (double)unseen;
    }
    return NULL;
}

/* ---- The module ---- */

typedef const char *Job(Py_buffer *given, Index number);

static PyObject *run(Job *job, Py_buffer *given, int count, Index number) {
    const char *trouble;
    Py_BEGIN_ALLOW_THREADS
    trouble = job(given, number);
    Py_END_ALLOW_THREADS
    for (int at = 0; at < count; at++)
        PyBuffer_Release(&given[at]);
    if (trouble == NO_MEMORY)
        return PyErr_NoMemory();
    if (trouble)
        return PyErr_Format(PyExc_ValueError, "%s", trouble);
    Py_RETURN_NONE;
}

static PyObject *call_clean(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Py_buffer b[5];
    Index most;
    if (!PyArg_ParseTuple(arguments, "y*y*y*nw*w*", b, b + 1, b + 2, &most, b + 3, b + 4))
        return NULL;
    return run(clean, b, 5, most);
}

static PyObject *call_features(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Py_buffer b[5];
    if (!PyArg_ParseTuple(arguments, "y*y*y*w*w*", b, b + 1, b + 2, b + 3, b + 4))
        return NULL;
    return run(features, b, 5, 0);
}

static PyObject *call_occurrences(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Py_buffer b[5];
    if (!PyArg_ParseTuple(arguments, "y*y*y*w*w*", b, b + 1, b + 2, b + 3, b + 4))
        return NULL;
    return run(occurrences, b, 5, 0);
}

static PyObject *call_sums(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Py_buffer b[4];
    if (!PyArg_ParseTuple(arguments, "y*y*y*w*", b, b + 1, b + 2, b + 3))
        return NULL;
    return run(sums, b, 4, 0);
}

static PyMethodDef methods[] = {
    {"clean", call_clean, METH_VARARGS, NULL},
    {"features", call_features, METH_VARARGS, NULL},
    {"occurrences", call_occurrences, METH_VARARGS, NULL},
    {"sums", call_sums, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef module = {
    .m_base = PyModuleDef_HEAD_INIT,
    .m_name = "_kernel",
    .m_doc = "See kernel.py.",
    .m_methods = methods,
};

PyMODINIT_FUNC PyInit__kernel(void) { return PyModuleDef_Init(&module); }
