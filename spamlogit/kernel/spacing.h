/* As mail/spacing.py. */

#pragma once

#include "bytes.h"

/* Returns the size of the white space that begins there in UTF-8, as `str.split` has it, or 0. */
static inline Index space_at(Span text, Index at) {
    Byte first = text.at[at];
    if (first < 0x80)
        return is_space(first) || (first >= 0x1C && first <= 0x1F);
    if (first == 0xC2)
        return has_at(text, at + 1, 0x85) || has_at(text, at + 1, 0xA0) ? 2 : 0;
    if (first < 0xE1 || first > 0xE3 || at + 2 >= text.size)
        return 0;
    int code = (first & 0xF) << 12 | (text.at[at + 1] & 0x3F) << 6 | (text.at[at + 2] & 0x3F);
    bool is_known = code == 0x1680 || (code >= 0x2000 && code <= 0x200A) || code == 0x2028 ||
                    code == 0x2029 || code == 0x202F || code == 0x205F || code == 0x3000;
    return is_known ? 3 : 0;
}

/* Each writes at most as much as the text has, and returns how much. */
typedef Index Respacing(Span text, Byte *out);

static Index with_single_spaces(Span text, Byte *out) {
    Index count = 0;
    bool is_in_gap = true;
    for (Index at = 0; at < text.size; at++) {
        Byte byte = text.at[at];
        bool is_gap = byte == ' ';
        if ((Byte)(byte - ' ') >= 0x60) { /* rare, so that the loop has no other branch */
            Index size = space_at(text, at);
            is_gap = size > 0;
            at += size - is_gap;
            byte = is_gap ? ' ' : byte;
        }
        out[count] = byte;
        count += !(is_gap & is_in_gap);
        is_in_gap = is_gap;
    }
    return count - (count > 0 && is_in_gap);
}

static Index without_gaps(Span text, Byte *out) {
    Index count = 0;
    for (Index at = 0; at < text.size; at++) {
        Byte byte = text.at[at];
        bool is_gap = (byte == ' ') | (byte == '-') | (byte == '\'');
        if ((Byte)(byte - ' ') >= 0x60) {
            Index size = begins_with(from(text, at), TEXT("\xE2\x80\x99")) ? 3 : space_at(text, at);
            is_gap = size > 0;
            at += size - is_gap;
        }
        out[count] = byte;
        count += !is_gap;
    }
    return count;
}

static PyObject *respaced(PyObject *text, Respacing *respace) {
    PyObject *encoded = PyUnicode_AsEncodedString(text, "utf-8", "surrogatepass"), *result = NULL;
    Span span;
    if (encoded && span_of(encoded, &span)) {
        Byte *out = PyMem_Malloc((size_t)span.size + 1);
        result = out ? PyUnicode_DecodeUTF8((char *)out, respace(span, out), "surrogatepass")
                     : PyErr_NoMemory();
        PyMem_Free(out);
    }
    Py_XDECREF(encoded);
    return result;
}

static PyObject *single_spaced(PyObject *Py_UNUSED(module), PyObject *text) {
    return respaced(text, with_single_spaces);
}

static PyObject *run_together(PyObject *Py_UNUSED(module), PyObject *text) {
    return respaced(text, without_gaps);
}
