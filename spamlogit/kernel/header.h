/* As `_fields_in` in mail/mime.py. */

#pragma once

#include "bytes.h"

static inline bool is_in_name(Byte byte) { return byte >= '!' && byte <= '~' && byte != ':'; }
static inline bool is_blank(Byte byte) { return byte == ' ' || byte == '\t'; }

/* Returns the end of the line that `at` is in, or of the last line that continues it. */
static Index end_of_field(Span header, Index at) {
    at = find_byte(header, at, '\n');
    while (at + 1 < header.size && is_blank(header.at[at + 1]))
        at = find_byte(header, at + 1, '\n');
    return at;
}

static PyObject *in_lower_case(Span name) {
    PyObject *copy = PyBytes_FromStringAndSize(NULL, name.size);
    Byte *out = copy ? (Byte *)PyBytes_AsString(copy) : NULL;
    for (Index at = 0; out && at < name.size; at++)
        out[at] = lowered(name.at[at]);
    return copy;
}

static bool add_field(PyObject *by_name, PyObject *order, Span name, Span value) {
    PyObject *key = in_lower_case(name), *content = bytes_of(value), *fresh = NULL;
    PyObject *values = key && content ? PyDict_GetItem(by_name, key) : NULL;
    if (key && content && !values && (fresh = PyList_New(0)) && !PyDict_SetItem(by_name, key, fresh))
        values = fresh;
    bool is_added = values && !PyList_Append(values, content) && !PyList_Append(order, key);
    Py_XDECREF(key);
    Py_XDECREF(content);
    Py_XDECREF(fresh);
    return is_added;
}

static PyObject *header_fields(PyObject *Py_UNUSED(module), PyObject *given) {
    Span header;
    if (!span_of(given, &header))
        return NULL;
    PyObject *by_name = PyDict_New(), *order = PyList_New(0), *result = NULL;
    bool is_well = by_name && order, begins_with_one = false, has_odd_line = false;
    Index last_end = 0; /* of a field */
    for (Index line = 0; is_well && line < header.size;) {
        Index name_end = past(header, line, is_in_name), colon = past(header, name_end, is_blank);
        if (name_end == line || !has_at(header, colon, ':')) {
            line = find_byte(header, line, '\n') + 1;
            continue;
        }
        begins_with_one |= line == 0;
        has_odd_line |= last_end > 0 && past(header, last_end, is_space) < line;
        last_end = end_of_field(header, colon);
        Span name = between(header, line, name_end), value = between(header, colon + 1, last_end);
        is_well = add_field(by_name, order, name, value);
        line = last_end + 1;
    }
    if (is_well)
        result = Py_BuildValue("OONOO", by_name, order, bytes_of(from(header, last_end)),
                               begins_with_one ? Py_True : Py_False,
                               has_odd_line ? Py_True : Py_False);
    Py_XDECREF(by_name);
    Py_XDECREF(order);
    return result;
}
