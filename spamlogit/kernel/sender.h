/* As `_fields_of` in senders/of_mail.py. */

#pragma once

#include "tokens.h"

#define MOST_HOPS 12

static inline bool is_hex(Byte byte) { return is_numeral(byte) || (byte >= 'a' && byte <= 'f'); }
static inline bool is_in_ipv6(Byte byte) { return is_hex(byte) || byte == ':' || byte == '.'; }

static inline bool closes_at(Span text, Index at) {
    return has_at(text, at, ']') || has_at(text, at, ')');
}

/* Returns the end of an IP address that begins there, and has a bracket after it, or 0. */
static Index end_of_ip(Span text, Index start) {
    Index end = past(text, start, is_numeral), numbers = end > start;
    while (numbers && numbers < 4 && has_at(text, end, '.') && past(text, end + 1, is_numeral) > end + 1) {
        end = past(text, end + 1, is_numeral);
        numbers++;
    }
    if (numbers == 4 && closes_at(text, end))
        return end;
    Index colon = past(text, start, is_hex);
    end = has_at(text, colon, ':') ? past(text, colon + 1, is_in_ipv6) : 0;
    return end > colon + 1 && closes_at(text, end) ? end : 0;
}

static bool is_on_loopback(Span client) {
    bool has_any = false;
    if (!(has_part(client, TEXT("[127.")) || has_part(client, TEXT("[::1]")) ||
          has_part(client, TEXT("[ipv6:::1]"))))
        return false;
    for (Index at = 0; at < client.size; at++) {
        if (client.at[at] != '[' && client.at[at] != '(')
            continue;
        Index start = at + 1 + (begins_with(from(client, at + 1), TEXT("ipv6:")) ? 5 : 0);
        Index end = end_of_ip(client, start);
        if (!end)
            continue;
        Span address = between(client, start, end);
        if (!begins_with(address, TEXT("127.")) && !equals(address, TEXT("::1")))
            return false;
        has_any = true;
    }
    return has_any;
}

static bool is_own_hop(Span value) {
    Line line;
    append(set_to(&line, TEXT(" ")), value);
    Span text = all_of(to_lower_case(&line));
    Index by = find(text, TEXT(" by "));
    if (is_on_loopback(between(text, 0, by)))
        return true;
    Span rest = from(text, by < text.size ? by + 4 : by), receiver = rest;
    Span ends[] = {TEXT(" id "), TEXT(" for "), TEXT("(envelope-")};
    for (int number = 0; number < 3; number++) {
        Index end = find(rest, ends[number]);
        receiver.size = end < receiver.size ? end : receiver.size;
    }
    return has_part(receiver, TEXT("spam")) || has_part(receiver, TEXT("junk")) ||
           has_part(receiver, TEXT("quarantin")) || has_part(receiver, TEXT("amavis"));
}

/* Takes the start of one of a field's values, with single spaces. */
static bool take_value(PyObject *values, Index number, Line *line) {
    PyObject *item = PyList_GetItem(values, number);
    Span value;
    if (!item || !span_of(item, &value))
        return false;
    value.size = value.size < FIELD_BYTES ? value.size : FIELD_BYTES;
    Index count = 0;
    bool is_in_gap = true;
    for (Index at = 0; at < value.size; at++) {
        bool is_gap = is_space(value.at[at]);
        line->at[count] = is_gap ? ' ' : value.at[at];
        count += !(is_gap & is_in_gap);
        is_in_gap = is_gap;
    }
    line->size = count - (count > 0 && is_in_gap);
    return true;
}

/* `kind` is the field's name, and the number of its reader. */
static bool add_clue(PyObject *fields, PyObject *kind, Span value, Span previous) {
    PyObject *name = PyTuple_GetItem(kind, 0), *number = name ? PyTuple_GetItem(kind, 1) : NULL;
    Span spelt = {NULL, 0};
    spelt.at = number ? (const Byte *)PyUnicode_AsUTF8AndSize(name, &spelt.size) : NULL;
    size_t reader = spelt.at ? PyLong_AsSize_t(number) : SIZE_MAX;
    if (reader >= sizeof READERS / sizeof *READERS) {
        PyErr_SetString(PyExc_ValueError, "there is no such reader");
        return false;
    }
    Reading reading;
    reading.seed = crc(spelt, 0);
    reading.count = reading.shown.size = 0;
    READERS[reader](&reading, value);
    add_token(&reading, TEXT("is there"));
    add_pair(&reading, TEXT("follows "), previous);
    PyObject *shown = PyUnicode_DecodeUTF8((char *)reading.shown.at, reading.shown.size, "replace");
    PyObject *hashes = bytes_of((Span){reading.hashes, 4 * reading.count});
    PyObject *field = shown && hashes ? PyTuple_Pack(3, name, shown, hashes) : NULL;
    bool is_added = field && !PyList_Append(fields, field);
    Py_XDECREF(shown);
    Py_XDECREF(hashes);
    Py_XDECREF(field);
    return is_added;
}

/* Returns how many it has added, or -1. */
static Index add_clues(PyObject *fields, PyObject *kind, Span key, PyObject *values, Span previous) {
    bool are_hops = equals(key, TEXT("received"));
    Index count = are_hops ? PyList_Size(values) : 1, added = 0;
    for (Index number = 0; number < count && number < 4 * MOST_HOPS && added < MOST_HOPS; number++) {
        Line value;
        if (!take_value(values, number, &value))
            return -1;
        if (are_hops && is_own_hop(all_of(&value)))
            continue;
        if (!add_clue(fields, kind, all_of(&value), previous))
            return -1;
        added++;
    }
    return count < 0 ? -1 : added;
}

static PyObject *sender_fields(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *header, *kinds, *name, *values;
    if (!PyArg_ParseTuple(arguments, "O!O!", &PyDict_Type, &header, &PyDict_Type, &kinds))
        return NULL;
    PyObject *fields = PyList_New(0);
    Span key, previous = TEXT("");
    for (Index place = 0; fields && PyDict_Next(header, &place, &name, &values);) {
        Index added = span_of(name, &key) ? 0 : -1;
        PyObject *kind = added ? NULL : PyDict_GetItem(kinds, name);
        if (kind)
            added = add_clues(fields, kind, key, values, previous);
        if (added < 0)
            Py_CLEAR(fields);
        if (added > 0)
            previous = key;
    }
    return fields;
}
