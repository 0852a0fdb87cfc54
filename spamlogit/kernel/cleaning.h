/* As features/cleaning.py, with the constants of features/folding.py. */

#pragma once

#include "common.h"

typedef uint32_t Entry; /* a folded character */

enum Kind { INVISIBLE, EDGE_KIND, SPACE_KIND, SYMBOL, DIGIT, MARK, LETTER, CAPITAL };

#define CODE_POINTS 0x110000u
#define CODE_MASK 0x1FFFFFu
#define KIND_SHIFT 29
#define FIRST(kind) ((Entry)(kind) << KIND_SHIFT)
#define EDGE (FIRST(EDGE_KIND) + ' ')
#define SPACE (FIRST(SPACE_KIND) + ' ')
#define LAST_SIGN (FIRST(SYMBOL) + CODE_MASK)

static inline uint32_t kind_of(Entry entry) { return entry >> KIND_SHIFT; }

/* Each step shortens the entries in place, and returns their new count. */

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

/* Whether two spaces or four equal characters stand in a row. Most messages have neither. */
static inline bool may_have_padding(const Entry *entries, Index count) {
    uint32_t found = 0;
    for (Index at = 1; at + 1 < count; at++) {
        Entry entry = entries[at];
        uint32_t changes = (entry ^ entries[at - 2]) | (entry ^ entries[at - 1]);
        changes |= entry ^ entries[at + 1];
        found |= ((changes & CODE_MASK) == 0) | ((entry == SPACE) & (entries[at + 1] == SPACE));
    }
    return found;
}

/* Drops spare spaces, repeats past three, and all past `most`. An EDGE is on each side. */
static inline Index drop_padding(Entry *entries, Index count, Index most) {
    while (entries[count - 1] == SPACE)
        entries[--count] = EDGE;
    if (entries[0] != SPACE && !may_have_padding(entries, count))
        return count < most ? count : most;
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

ALSO_FOR_AVX2
static const char *clean(Py_buffer *given, Index most_chars) {
    const uint32_t *typed = given[0].buf, *offsets = given[2].buf;
    const Index *starts = given[1].buf;
    Entry *entries = given[3].buf;
    Index *edges = given[4].buf, messages = ITEMS(given[1], Index) - 1;
    if (!rise_to(starts, messages + 1, ITEMS(given[0], uint32_t), 0) || most_chars < 0 ||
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
