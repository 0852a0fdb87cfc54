/* Stretches of bytes, and the classes and searches that Python has for `bytes` and its patterns. */

#pragma once

#include "common.h"

typedef unsigned char Byte;
typedef struct {
    const Byte *at;
    Index size;
} Span;
typedef bool Class(Byte);

#define TEXT(literal) ((Span){(const Byte *)(literal), (Index)sizeof(literal) - 1})

static inline bool is_numeral(Byte byte) { return byte >= '0' && byte <= '9'; }
static inline bool is_capital(Byte byte) { return byte >= 'A' && byte <= 'Z'; }
/* These have no branch, which would often be mispredicted. A capital lacks the bit 32. */
static inline bool is_letter(Byte byte) { return (Byte)((byte | 32) - 'a') < 26; }
static inline bool is_alnum(Byte byte) { return is_letter(byte) | is_numeral(byte); }
static inline bool is_space(Byte byte) { return (byte == ' ') | ((Byte)(byte - '\t') < 5); }
static inline Byte lowered(Byte byte) { return (Byte)(byte | is_capital(byte) * 32); }

static inline Span between(Span text, Index start, Index end) {
    return (Span){text.at + start, end - start};
}

static inline Span from(Span text, Index start) { return between(text, start, text.size); }

static inline bool has_at(Span text, Index place, Byte byte) {
    return place < text.size && text.at[place] == byte;
}

static inline bool begins_with(Span text, Span start) {
    return text.size >= start.size && memcmp(text.at, start.at, (size_t)start.size) == 0;
}

static inline bool equals(Span one, Span other) {
    return one.size == other.size && begins_with(one, other);
}

/* Returns where the run of that class ends, which begins at `start`. */
static inline Index past(Span text, Index start, Class *is_in) {
    while (start < text.size && is_in(text.at[start]))
        start++;
    return start;
}

/* These two return the text's size if it is not there. */
static inline Index find_byte(Span text, Index start, Byte byte) {
    if (start >= text.size)
        return text.size;
    const Byte *found = memchr(text.at + start, byte, (size_t)(text.size - start));
    return found ? found - text.at : text.size;
}

static inline Index find(Span text, Span part) {
    Index skip = part.size > 1 && part.at[0] == ' '; /* a space stands in too many places */
    for (Index at = skip; at < text.size; at++) {
        at = find_byte(text, at, part.at[skip]);
        if (begins_with(from(text, at - skip), part))
            return at - skip;
    }
    return text.size;
}

static inline bool has_part(Span text, Span part) { return find(text, part) < text.size; }

/* Returns -1 if it is not there. */
static inline Index find_last(Span text, Byte byte) {
    Index at = text.size - 1;
    while (at >= 0 && text.at[at] != byte)
        at--;
    return at;
}

/* Sets a TypeError, and returns false, unless it is `bytes`. */
static inline bool span_of(PyObject *bytes, Span *span) {
    char *start;
    if (PyBytes_AsStringAndSize(bytes, &start, &span->size) < 0)
        return false;
    span->at = (const Byte *)start;
    return true;
}

static inline PyObject *bytes_of(Span span) {
    return PyBytes_FromStringAndSize((const char *)span.at, span.size);
}
