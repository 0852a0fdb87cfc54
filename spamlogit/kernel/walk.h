/* As `_by_nodes` in mail/walk.py. Python still says what each different opening means. */

#pragma once

#include "markup.h"
#include "spacing.h"

#define VOID_TAGS                                                                                  \
    TEXT(" br img hr meta input link area base basefont bgsound col embed frame keygen param "     \
         "source track wbr ")
/* What these hold cannot be told from their markup alone. */
#define DECLINED_TAGS TEXT(" svg math template plaintext xmp noembed noframes ")
#define CODE_TAGS TEXT(" style script iframe ") /* their text is not escaped */
#define WHOSE_VALUE_MATTERS TEXT(" style color text bgcolor ")
#define WHOSE_PRESENCE_MATTERS TEXT(" hidden size href background ")
#define MOST_DEPTH 512

enum { LOOK, SHOWN_GAP, GAP, IS_SKIPPED, ADDRESS, IS_PICTURE, OPENING_FIELDS };
enum { SHOWS_TEXT, SHOWS_LINKS, IS_REMOVED, LOOK_FIELDS };

typedef struct {
    Byte *at;
    Index size, room;
} Output;

typedef struct {
    Span name;
    PyObject *look, *opening; /* borrowed from `known` */
    bool is_skipped;
} Element;

/* A step returns false if the walk has failed, with an exception, or has declined, with none. */
typedef struct {
    Span markup, telling;
    PyObject *rules, *opening_of, *in_attributes; /* borrowed */
    PyObject *known, *addresses;
    Output shown, everything, scratch;
    Element path[MOST_DEPTH];
    Index depth, elements;
} Walk;

static bool emit(Output *output, Span text) {
    if (text.size > output->room - output->size)
        return false;
    memcpy(output->at + output->size, text.at, (size_t)text.size);
    output->size += text.size;
    return true;
}

static bool utf_8_of(PyObject *text, Span *span) {
    return (span->at = (const Byte *)PyUnicode_AsUTF8AndSize(text, &span->size)) != NULL;
}

static bool emit_text(Output *output, PyObject *text) {
    Span span;
    return utf_8_of(text, &span) && emit(output, span);
}

static PyObject *text_of(Span span) { return PyUnicode_DecodeUTF8((char *)span.at, span.size, NULL); }

static inline bool has(PyObject *fields, int place) {
    return PyTuple_GetItem(fields, place) == Py_True;
}

static inline bool has_fields(PyObject *tuple, Index count) {
    return PyTuple_Check(tuple) && PyTuple_Size(tuple) >= count;
}

/* It lasts until the scratch is used again. Any part of the markup fits there. */
static Span unescaped(Walk *walk, Span text) {
    return (Span){walk->scratch.at, unescape(text, walk->scratch.at)};
}

static PyObject *attributes_of(Walk *walk, const Tag *tag) {
    PyObject *attributes = PyDict_New();
    Attribute each;
    for (Index at = 0; attributes && next_attribute(tag->attributes, &at, &each);) {
        PyObject *name = text_of(each.name);
        PyObject *value = name ? text_of(unescaped(walk, each.value)) : NULL;
        if (!value || PyDict_SetItem(attributes, name, value))
            Py_CLEAR(attributes);
        Py_XDECREF(name);
        Py_XDECREF(value);
    }
    return attributes;
}

/* Two elements with the same key, and the same rules, have the same opening. */
static PyObject *key_of(Walk *walk, const Tag *tag, PyObject *parent) {
    Output *key = &walk->scratch;
    Attribute each;
    key->size = 0;
    emit(key, (Span){(const Byte *)&parent, sizeof parent});
    emit(key, tag->name);
    for (Index start = 0, at = 0; next_attribute(tag->attributes, &at, &each); start = at)
        if (is_among(each.name, WHOSE_VALUE_MATTERS))
            emit(key, between(tag->attributes, start, at));
        else if (is_among(each.name, WHOSE_PRESENCE_MATTERS))
            emit(key, between(tag->attributes, start, start + 1 + each.name.size));
    return bytes_of((Span){key->at, key->size});
}

/* Returns a borrowed reference. */
static PyObject *opening_for(Walk *walk, const Tag *tag, PyObject *parent) {
    Index count = PyList_Size(walk->rules), number = walk->elements++;
    if (count && number >= count)
        return NULL;
    PyObject *rules = count ? Py_NewRef(PyList_GetItem(walk->rules, number)) : PyTuple_New(0);
    PyObject *own = rules ? key_of(walk, tag, parent) : NULL;
    PyObject *key = own ? PyTuple_Pack(2, own, rules) : NULL;
    PyObject *opening = key ? PyDict_GetItemWithError(walk->known, key) : NULL;
    if (key && !opening && !PyErr_Occurred()) {
        PyObject *name = text_of(tag->name), *attributes = name ? attributes_of(walk, tag) : NULL;
        PyObject *made = !attributes ? NULL
                                     : PyObject_CallFunctionObjArgs(walk->opening_of, parent, name,
                                                                    attributes, rules, NULL);
        if (made && has_fields(made, OPENING_FIELDS) &&
            has_fields(PyTuple_GetItem(made, LOOK), LOOK_FIELDS) &&
            !PyDict_SetItem(walk->known, key, made))
            opening = made;
        Py_XDECREF(name);
        Py_XDECREF(attributes);
        Py_XDECREF(made);
    }
    Py_XDECREF(rules);
    Py_XDECREF(own);
    Py_XDECREF(key);
    return opening;
}

static bool add_gaps(Walk *walk, PyObject *opening) {
    return emit_text(&walk->shown, PyTuple_GetItem(opening, SHOWN_GAP)) &&
           emit_text(&walk->everything, PyTuple_GetItem(opening, GAP));
}

static bool add_address(Walk *walk, Span escaped, PyObject *opening) {
    PyObject *address = text_of(unescaped(walk, escaped));
    PyObject *is_shown = PyTuple_GetItem(PyTuple_GetItem(opening, LOOK), SHOWS_LINKS);
    PyObject *is_picture = PyTuple_GetItem(opening, IS_PICTURE);
    PyObject *entry = address ? PyTuple_Pack(3, address, is_picture, is_shown) : NULL;
    bool is_added = entry && !PyList_Append(walk->addresses, entry);
    Py_XDECREF(address);
    Py_XDECREF(entry);
    return is_added;
}

static bool add_words_of_attributes(Walk *walk, const Tag *tag) {
    PyObject *attributes = attributes_of(walk, tag);
    PyObject *words =
        attributes ? PyObject_CallFunctionObjArgs(walk->in_attributes, attributes, NULL) : NULL;
    bool is_added = words && emit_text(&walk->everything, words);
    Py_XDECREF(attributes);
    Py_XDECREF(words);
    return is_added;
}

static bool read_attributes(Walk *walk, const Tag *tag, PyObject *opening) {
    Span wanted, address = TEXT("");
    Attribute each;
    bool may_tell = false;
    if (!utf_8_of(PyTuple_GetItem(opening, ADDRESS), &wanted))
        return false;
    for (Index at = 0; next_attribute(tag->attributes, &at, &each);) {
        if (equals(each.name, wanted))
            address = each.value;
        /* Nearly every picture has a `src`, which tells nothing unless it is a `data:` address. */
        bool is_plain_source = equals(each.name, TEXT("src")) && !has_part(each.value, TEXT(","));
        may_tell |= each.value.size && !is_plain_source && is_among(each.name, walk->telling);
    }
    return (!wanted.size || add_address(walk, address, opening)) &&
           (!may_tell || add_words_of_attributes(walk, tag));
}

static bool is_all_space(Span text) {
    Index at = 0;
    while (at < text.size && space_at(text, at))
        at += space_at(text, at);
    return at == text.size;
}

static bool add_text(Walk *walk, Span text) {
    Element *inside = walk->path + walk->depth;
    if (inside->is_skipped)
        return true;
    bool is_shown =
        has(inside->look, SHOWS_TEXT) || (!has(inside->look, IS_REMOVED) && is_all_space(text));
    return emit(&walk->everything, text) && (!is_shown || emit(&walk->shown, text));
}

static bool read_code(Walk *walk, const Tag *tag, Index *at) {
    Span markup = walk->markup;
    Index end = find_byte(markup, *at, '<');
    while (end < markup.size && !ends_at(markup, end, tag->name)) {
        /* After `<script` inside a script, the first end tag may not be the real one. */
        if (end + 2 < markup.size && lowered(markup.at[end + 1]) == 's' &&
            lowered(markup.at[end + 2]) == 'c')
            return false;
        end = find_byte(markup, end + 1, '<');
    }
    Span code = between(markup, *at, end);
    *at = end;
    return add_text(walk, code);
}

static bool open_element(Walk *walk, Index *at) {
    Tag tag;
    Element *parent = walk->path + walk->depth;
    if (!read_tag(walk->markup, *at + 1, &tag) || is_among(tag.name, DECLINED_TAGS) ||
        parent->is_skipped || walk->depth + 1 == MOST_DEPTH)
        return false;
    PyObject *opening = opening_for(walk, &tag, parent->look);
    if (!opening)
        return false;
    bool is_skipped = has(opening, IS_SKIPPED);
    if (!is_skipped && !add_gaps(walk, opening))
        return false;
    if (!is_skipped && tag.attributes.size && !read_attributes(walk, &tag, opening))
        return false;
    *at = tag.end;
    if (is_among(tag.name, VOID_TAGS))
        return true;
    if (ends_at(walk->markup, *at, tag.name)) { /* an empty element has its gaps only once */
        *at += tag.name.size + 3;
        return true;
    }
    walk->path[++walk->depth] =
        (Element){tag.name, PyTuple_GetItem(opening, LOOK), opening, is_skipped};
    return !is_among(tag.name, CODE_TAGS) || read_code(walk, &tag, at);
}

static bool close_element(Walk *walk, Index *at) {
    Element *element = walk->path + walk->depth;
    if (walk->depth == 0 || !ends_at(walk->markup, *at, element->name))
        return false;
    *at += element->name.size + 3;
    walk->depth--;
    return element->is_skipped || add_gaps(walk, element->opening);
}

static bool read_markup(Walk *walk) {
    Span markup = walk->markup;
    bool is_well = true;
    for (Index at = 0; is_well && at < markup.size;) {
        Span rest = from(markup, at);
        if (rest.at[0] != '<') {
            Index size = find_byte(rest, 0, '<');
            is_well = add_text(walk, unescaped(walk, between(rest, 0, size)));
            at += size;
        } else if (begins_with(rest, TEXT("<!--"))) {
            at += 4 + find(from(rest, 4), TEXT("-->")) + 3;
        } else {
            is_well = has_at(rest, 1, '/') ? close_element(walk, &at) : open_element(walk, &at);
        }
    }
    return is_well && walk->depth == 0;
}

static PyObject *walk_markup(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Walk walk = {0};
    PyObject *markup, *telling, *result = NULL;
    if (!PyArg_ParseTuple(arguments, "UO!UO!OO", &markup, &PyList_Type, &walk.rules, &telling,
                          &PyTuple_Type, &walk.path[0].look, &walk.opening_of, &walk.in_attributes))
        return NULL;
    if (!has_fields(walk.path[0].look, LOOK_FIELDS))
        return PyErr_Format(PyExc_ValueError, "that is no look");
    if (!utf_8_of(markup, &walk.markup) || !utf_8_of(telling, &walk.telling))
        return NULL;
    Index room = walk.markup.size + (Index)sizeof(PyObject *);
    Byte *memory = PyMem_Malloc(3 * (size_t)room);
    if (!memory)
        return PyErr_NoMemory();
    walk.shown = (Output){memory, 0, room};
    walk.everything = (Output){memory + room, 0, room};
    walk.scratch = (Output){memory + 2 * room, 0, room};
    walk.known = PyDict_New();
    walk.addresses = PyList_New(0);
    Index expected = PyList_Size(walk.rules);
    if (walk.known && walk.addresses && read_markup(&walk) &&
        (!expected || expected == walk.elements))
        result = Py_BuildValue("NNO", text_of((Span){walk.shown.at, walk.shown.size}),
                               text_of((Span){walk.everything.at, walk.everything.size}),
                               walk.addresses);
    else if (!PyErr_Occurred())
        result = Py_NewRef(Py_None);
    Py_XDECREF(walk.known);
    Py_XDECREF(walk.addresses);
    PyMem_Free(memory);
    return result;
}
