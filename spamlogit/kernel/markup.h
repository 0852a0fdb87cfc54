/* Reads HTML as lexbor writes a tree out: each element is closed, and each value is in quotes. */

#pragma once

#include "bytes.h"

typedef struct {
    Span name, value; /* the value is still escaped */
} Attribute;

typedef struct {
    Span name, attributes;
    Index end; /* past its `>` */
} Tag;

/* `names` has a space around each. */
static bool is_among(Span name, Span names) {
    if (name.size == 0 || names.size == 0)
        return false;
    for (Index at = 0; (at = find_byte(names, at + 1, name.at[0])) + name.size < names.size;)
        if (names.at[at - 1] == ' ' && names.at[at + name.size] == ' ' &&
            begins_with(from(names, at), name))
            return true;
    return false;
}

static inline bool is_in_tag_name(Byte byte) { return byte != ' ' && byte != '>'; }
static inline bool is_in_attribute_name(Byte byte) { return is_in_tag_name(byte) && byte != '='; }

/* Reads the one at `*at`, if there is any, and moves past it. */
static bool next_attribute(Span text, Index *at, Attribute *attribute) {
    if (!has_at(text, *at, ' ') || *at + 1 == text.size)
        return false;
    Index end = past(text, *at + 2, is_in_attribute_name); /* a name may begin with `=` */
    attribute->name = between(text, *at + 1, end);
    attribute->value = between(text, end, end);
    if (begins_with(from(text, end), TEXT("=\""))) {
        Index quote = find_byte(text, end + 2, '"');
        attribute->value = between(text, end + 2, quote);
        end = quote + (quote < text.size);
    }
    *at = end;
    return true;
}

/* `start` is the place of its name. */
static bool read_tag(Span markup, Index start, Tag *tag) {
    Index name_end = past(markup, start, is_in_tag_name), at = name_end;
    Attribute attribute;
    while (next_attribute(markup, &at, &attribute))
        continue;
    *tag = (Tag){between(markup, start, name_end), between(markup, name_end, at), at + 1};
    return name_end > start && is_letter(markup.at[start]) && has_at(markup, at, '>');
}

static inline bool ends_at(Span markup, Index at, Span name) {
    Span rest = from(markup, at);
    return begins_with(rest, TEXT("</")) && begins_with(from(rest, 2), name) &&
           has_at(rest, 2 + name.size, '>');
}

/* Writes at most as much as the text has, and returns how much. */
static Index unescape(Span text, Byte *out) {
    const Span escapes[][2] = {
        {TEXT("&nbsp;"), TEXT("\xC2\xA0")}, {TEXT("&amp;"), TEXT("&")},   {TEXT("&lt;"), TEXT("<")},
        {TEXT("&gt;"), TEXT(">")},          {TEXT("&quot;"), TEXT("\"")}, {TEXT("&"), TEXT("&")},
    };
    Index count = 0;
    for (Index at = 0; at < text.size;) {
        Index plain = find_byte(text, at, '&') - at;
        memcpy(out + count, text.at + at, (size_t)plain);
        count += plain;
        if ((at += plain) == text.size)
            break;
        int number = 0;
        while (!begins_with(from(text, at), escapes[number][0]))
            number++;
        memcpy(out + count, escapes[number][1].at, (size_t)escapes[number][1].size);
        count += escapes[number][1].size;
        at += escapes[number][0].size;
    }
    return count;
}
