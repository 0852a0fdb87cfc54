/* As senders/header_tokens.py, but each token is hashed at once, as `Field.of` would. */

#pragma once

#include "bytes.h"

#define FIELD_BYTES 500
#define ROOM (FIELD_BYTES + 16) /* for a value, or what is made of one */
#define MOST_TOKENS (2 * ROOM)

typedef struct {
    Byte at[ROOM];
    Index size;
} Line;

typedef struct {
    uint32_t seed;
    Byte hashes[4 * MOST_TOKENS]; /* little-endian */
    Index count;
    Line shown;
} Reading;

static inline Span all_of(const Line *line) { return (Span){line->at, line->size}; }

/* No value fills a line. The checks here and in `add_hash` are for safety alone. */
static inline void put(Line *line, Byte byte) {
    if (line->size < ROOM)
        line->at[line->size++] = byte;
}

static inline void append(Line *line, Span more) {
    Index size = more.size < ROOM - line->size ? more.size : ROOM - line->size;
    memcpy(line->at + line->size, more.at, (size_t)size);
    line->size += size;
}

/* Sets a line that need not have been set before. */
static inline Line *set_to(Line *line, Span text) {
    line->size = 0;
    append(line, text);
    return line;
}

static inline Line *to_lower_case(Line *line) {
    for (Index at = 0, size = line->size; at < size; at++)
        line->at[at] = lowered(line->at[at]);
    return line;
}

static uint32_t crc_table[256];

static void fill_crc_table(void) {
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t value = byte;
        for (int bit = 0; bit < 8; bit++)
            value = value >> 1 ^ (value & 1 ? 0xEDB88320u : 0);
        crc_table[byte] = value;
    }
}

static inline uint32_t crc_step(uint32_t state, Byte byte) {
    return crc_table[(state ^ byte) & 0xFF] ^ state >> 8;
}

/* As `zlib.crc32`. */
static inline uint32_t crc(Span text, uint32_t before) {
    uint32_t state = ~before;
    for (Index at = 0; at < text.size; at++)
        state = crc_step(state, text.at[at]);
    return ~state;
}

static inline void add_hash(Reading *reading, uint32_t hash) {
    if (reading->count == MOST_TOKENS)
        return;
    for (int place = 0; place < 4; place++)
        reading->hashes[4 * reading->count + place] = (Byte)(hash >> 8 * place);
    reading->count++;
}

static inline void add_token(Reading *reading, Span token) {
    add_hash(reading, crc(token, reading->seed));
}

static inline void add_pair(Reading *reading, Span first, Span second) {
    add_hash(reading, crc(second, crc(first, reading->seed)));
}

/* Each run of letters and digits, in lower case, with every digit as 0. */
static void add_words(Reading *reading, Span text) {
    for (Index at = 0; at < text.size; at++) {
        if (!is_alnum(text.at[at]))
            continue;
        uint32_t state = ~reading->seed;
        for (; at < text.size && is_alnum(text.at[at]); at++)
            state = crc_step(state, is_numeral(text.at[at]) ? '0' : lowered(text.at[at]));
        add_hash(reading, ~state);
    }
}

static inline bool is_in_label(Byte byte) { return is_alnum(byte) | (byte == '_') | (byte == '-'); }
static inline bool is_in_host(Byte byte) { return is_in_label(byte) | (byte == '.'); }
static inline bool is_in_mailbox(Byte byte) { return is_in_host(byte) | (byte == '='); }

/* Returns where a host of two labels or more ends, or 0 if none begins there. */
static Index end_of_host(Span text, Index start) {
    Index first_end = past(text, start, is_in_label), end = first_end;
    while (has_at(text, end, '.') && past(text, end + 1, is_in_label) > end + 1)
        end = past(text, end + 1, is_in_label);
    return first_end > start && end > first_end ? end : 0;
}

/* Whether it is an IPv4 address. If so, it has the places of its three dots. */
static bool find_dots(Span host, Index dots[3]) {
    Index start = 0;
    for (int number = 0;; number++) {
        Index end = past(host, start, is_numeral);
        if (end == start || end - start > 3)
            return false;
        if (number == 3)
            return end == host.size;
        if (!has_at(host, end, '.'))
            return false;
        dots[number] = end;
        start = end + 1;
    }
}

static void add_host(Reading *reading, Span host, Span with_mailbox) {
    Index dots[3];
    Span shown = with_mailbox;
    if (is_letter(host.at[host.size - 1])) {
        add_token(reading, host);
        add_token(reading, with_mailbox);
    } else if (find_dots(host, dots)) {
        add_token(reading, between(host, 0, dots[2]));
        add_token(reading, between(host, 0, dots[1]));
        shown = host;
    } else {
        return;
    }
    if (reading->shown.size == 0)
        set_to(&reading->shown, shown);
}

static void add_hosts(Reading *reading, Span text) {
    for (Index at = 0; at < text.size;) {
        if (!is_in_mailbox(text.at[at]) || (at > 0 && is_in_mailbox(text.at[at - 1]))) {
            at++;
            continue;
        }
        Index run_end = past(text, at, is_in_mailbox), start = run_end + 1;
        Index end = has_at(text, run_end, '@') ? end_of_host(text, start) : 0;
        if (!end)
            end = end_of_host(text, start = at);
        if (end)
            add_host(reading, between(text, start, end), between(text, at, end));
        at = end ? end : run_end;
    }
}

#define LONGEST_TAG 64

static void words_and_hosts(Reading *reading, Span value) {
    Line plain, turned;
    plain.size = 0;
    Index start = 0;
    for (Index at = find_byte(value, 0, '+'); at < value.size; at = find_byte(value, at + 1, '+')) {
        Index end = past(value, at + 1, is_in_mailbox);
        if (end - at - 1 <= LONGEST_TAG && has_at(value, end, '@')) {
            append(&plain, between(value, start, at));
            start = end;
        }
    }
    append(&plain, from(value, start));
    Span text = all_of(to_lower_case(&plain));
    add_words(reading, text);
    Index bracket = find_byte(text, 0, '<');
    if (bracket < text.size) {
        put(set_to(&turned, from(text, bracket + 1)), '<');
        append(&turned, between(text, 0, bracket));
        text = all_of(&turned);
    }
    add_hosts(reading, text);
    if (reading->shown.size == 0)
        set_to(&reading->shown, value);
}

static void with_spaces_for(Byte sign, Line *line) {
    for (Index at = 0, size = line->size; at < size; at++)
        line->at[at] = line->at[at] == sign ? ' ' : line->at[at];
}

static void list_id(Reading *reading, Span value) {
    Span rest = from(value, find_last(value, '<') + 1);
    words_and_hosts(reading, between(rest, 0, find_byte(rest, 0, '>')));
}

static void hop(Reading *reading, Span value) {
    Line line;
    Index date = find_last(value, ';');
    with_spaces_for('<', set_to(&line, date > 0 ? between(value, 0, date) : value));
    words_and_hosts(reading, all_of(&line));
}

static void append_word(Line *line, Span word) {
    if (line->size)
        put(line, ' ');
    append(line, word);
}

static void hosts_of_ids(Reading *reading, Span value) {
    Line hosts;
    hosts.size = 0;
    for (Index at = find_byte(value, 0, '@'); at < value.size; at = find_byte(value, at + 1, '@')) {
        Index end = past(value, at + 1, is_in_host);
        if (end > at + 1)
            append_word(&hosts, between(value, at + 1, end));
    }
    words_and_hosts(reading, all_of(&hosts));
}

static void message_id(Reading *reading, Span value) {
    Line shape;
    shape.size = 0;
    hosts_of_ids(reading, value);
    for (Index at = 0; at < value.size && value.at[at] != '@'; at++) {
        Byte byte = value.at[at];
        Byte kind = is_numeral(byte) ? '0' : is_capital(byte) ? 'A' : is_letter(byte) ? 'a' : byte;
        if (shape.size == 0 || shape.at[shape.size - 1] != kind)
            put(&shape, kind);
    }
    add_pair(reading, TEXT("shape "), all_of(&shape));
}

static inline bool is_in_boundary(Byte byte) { return byte != '"' && byte != ';'; }

/* Returns the value of the next `boundary=`, from `*at` on. `*at` is then that of its `=`. */
static bool find_boundary(Span value, Index *at, Span *boundary) {
    Span name = TEXT("boundary=");
    for (; *at + name.size <= value.size; ++*at) {
        Index same = 0;
        while (same < name.size && lowered(value.at[*at + same]) == name.at[same])
            same++;
        if (same == name.size) {
            Index start = *at + same + has_at(value, *at + same, '"');
            *boundary = between(value, start, past(value, start, is_in_boundary));
            *at += same - 1;
            return true;
        }
    }
    return false;
}

static void content_type(Reading *reading, Span value) {
    Span boundary;
    Index start = 0;
    for (Index at = 0; find_boundary(value, &at, &boundary); at = start) {
        add_words(reading, between(value, start, at));
        start = boundary.at + boundary.size - value.at;
    }
    add_words(reading, from(value, start));
    for (Index at = 0; find_boundary(value, &at, &boundary);) {
        Line shape;
        shape.size = 0;
        for (Index place = 0; place < boundary.size; place++)
            if (!is_alnum(boundary.at[place]))
                put(&shape, boundary.at[place]);
            else if (place == 0 || !is_alnum(boundary.at[place - 1]))
                put(&shape, 'a');
        add_pair(reading, TEXT("shape "), all_of(&shape));
        at = boundary.at + boundary.size - value.at;
    }
    set_to(&reading->shown, between(value, 0, find_byte(value, 0, ';')));
}

static inline bool has_colon_and_two_digits(Span text, Index at) {
    return has_at(text, at, ':') && past(text, at + 1, is_numeral) >= at + 3;
}

static void time_zone(Reading *reading, Span value) {
    for (Index at = 0; at < value.size; at++)
        if (is_numeral(value.at[at]) && has_colon_and_two_digits(value, at + 1)) {
            Index end = at + (has_colon_and_two_digits(value, at + 4) ? 7 : 4);
            set_to(&reading->shown, from(value, past(value, end, is_space)));
            break;
        }
    add_pair(reading, TEXT("zone "), all_of(&reading->shown));
}

static void signer(Reading *reading, Span value) {
    Line tags;
    tags.size = 0;
    for (Index start = 0; start < value.size; start = find_byte(value, start, ';') + 1) {
        Index name = past(value, start, is_space);
        bool is_wanted = has_at(value, name, 'd') || has_at(value, name, 's');
        if (is_wanted && has_at(value, past(value, name + 1, is_space), '='))
            append_word(&tags, between(value, name, find_byte(value, name, ';')));
    }
    with_spaces_for('=', &tags);
    words_and_hosts(reading, all_of(&tags));
}

static void only_its_place(Reading *reading, Span value) {
    (void)reading;
    (void)value;
}

/* In the order of READERS. */
static void (*const READERS[])(Reading *, Span) = {
    words_and_hosts, list_id,   hop,    hosts_of_ids,   message_id,
    content_type,    time_zone, signer, only_its_place,
};
