/* The text of can-utils' candump to frames. It has two forms:
 *
 *   (1700000000.050000) can0 18F0090B#327E20           log; ##1 for CAN FD, #R for remote
 *    (1700000000.050000)  can0  12E   [3]  C7 80 00    screen, maybe in colour
 */
#include "internal.h"

typedef enum line_kind { DATA, WITHOUT_DATA, BLANK, UNREADABLE } line_kind;

/* A line ends in '\n', which no rule below steps over, so none needs a length. */
typedef const char *cursor;

static int hex_digit(char c) {
    static const uint8_t plus_one[256] = {
        ['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['A'] = 11,
        12,        13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16};
    return plus_one[(uint8_t)c] - 1;
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool in_word(char c) { return (uint8_t)c > ' '; }

static bool take(cursor *at, char wanted) { return **at == wanted && ++*at; }

static void skip_space(cursor *at) {
    for (;;) {
        if (take(at, '\x1b')) { /* a colour code */
            while (in_word(**at) && *(*at)++ != 'm') {
            }
        } else if (!take(at, ' ') && !take(at, '\t') && !take(at, '\r')) {
            return;
        }
    }
}

static int read_decimal(cursor *at, int most_digits, int64_t *number) {
    int digits = 0;
    for (*number = 0; digits < most_digits && is_digit(**at); digits++)
        *number = *number * 10 + (*(*at)++ - '0');
    return digits;
}

/* The rest of "2024-03-04 08:00:00" after the year, as if in UTC. */
static bool read_date(cursor *at, int64_t *seconds) {
    int64_t year = *seconds, month, day, hour, minute, second;
    if (!(read_decimal(at, 2, &month) && take(at, '-') && read_decimal(at, 2, &day) &&
          take(at, ' ') && read_decimal(at, 2, &hour) && take(at, ':') &&
          read_decimal(at, 2, &minute) && take(at, ':') && read_decimal(at, 2, &second)) ||
        year > 4000)
        return false;
    year -= month <= 2; /* count from March, so that a leap day comes last */
    int64_t days = year * 365 + year / 4 - year / 100 + year / 400 +
                   (153 * ((month + 9) % 12) + 2) / 5 + day - 719469;
    *seconds = ((days * 24 + hour) * 60 + minute) * 60 + second;
    return true;
}

static bool read_time(cursor *at, int64_t *time) {
    int64_t seconds, fraction = 0;
    if (!take(at, '(')) return false;
    bool negative = take(at, '-');
    if (!read_decimal(at, 11, &seconds) || (take(at, '-') && !read_date(at, &seconds)))
        return false;
    if (take(at, '.') || take(at, ',')) {
        for (int digits = read_decimal(at, 6, &fraction); digits < 6; digits++) fraction *= 10;
        while (is_digit(**at)) ++*at;
    }
    *time = (seconds * SW_SECOND + fraction) * (negative ? -1 : 1);
    return take(at, ')') && *time<SW_MAX_TIME && * time> - SW_MAX_TIME;
}

static bool find_bus(sw_candump *reader, cursor name, size_t length, uint8_t *bus) {
    if (length == 0 || length >= SW_BUS_NAME) return false;
    for (*bus = 0; *bus < SW_MAX_BUSES; ++*bus) {
        char *known = reader->buses[*bus];
        if (!known[0]) memcpy(known, name, length);
        size_t same = 0;
        while (same < length && known[same] == name[same]) same++;
        if (same == length && !known[length]) return true;
    }
    return false;
}

static bool read_byte(cursor *at, sw_frame *frame) {
    int high = hex_digit((*at)[0]), low = high < 0 ? -1 : hex_digit((*at)[1]);
    if (low < 0 || frame->length == SW_MAX_PAYLOAD) return false;
    frame->data[frame->length++] = (uint8_t)(high << 4 | low);
    *at += 2;
    return true;
}

static line_kind read_log_payload(cursor at, sw_frame *frame) {
    if (*at == 'R' || *at == 'r') return WITHOUT_DATA;
    if (take(&at, '#') && hex_digit(*at++) < 0) return UNREADABLE;
    while (read_byte(&at, frame)) take(&at, '.');
    return in_word(*at) && *at != '_' ? UNREADABLE : DATA;
}

static line_kind read_screen_payload(cursor at, sw_frame *frame) {
    int64_t length;
    skip_space(&at);
    if (!take(&at, '[') || !read_decimal(&at, 2, &length) || !take(&at, ']')) return UNREADABLE;
    while (frame->length < length) {
        skip_space(&at);
        if (*at == 'r') return WITHOUT_DATA; /* "remote request" */
        if (!read_byte(&at, frame) || in_word(*at)) return UNREADABLE;
    }
    return DATA;
}

static line_kind read_line(sw_candump *reader, cursor at, sw_frame *frame) {
    const uint32_t error_flag = SW_BIT(29);
    skip_space(&at);
    if (*at == '\n' || *at == '#') return BLANK;
    if (!read_time(&at, &frame->time)) return UNREADABLE;
    skip_space(&at);
    cursor bus = at;
    while (in_word(*at)) at++;
    size_t bus_length = (size_t)(at - bus);
    skip_space(&at);
    if ((*at == 'R' || *at == 'T') && at[1] == 'X') { /* candump -x adds "RX - -" */
        for (int word = 0; word < 3; word++, skip_space(&at))
            while (in_word(*at)) at++;
    }

    int digits = 0;
    for (frame->id = 0; digits < 8 && hex_digit(*at) >= 0; digits++)
        frame->id = frame->id << 4 | (uint32_t)hex_digit(*at++);
    if (digits == 0) return UNREADABLE;
    if (frame->id & error_flag) return WITHOUT_DATA;
    if (digits > 4 || frame->id > 0x7FF) frame->id |= SW_EXTENDED_ID;

    frame->length = 0;
    line_kind kind = take(&at, '#') ? read_log_payload(at, frame) : read_screen_payload(at, frame);
    return kind == DATA && !find_bus(reader, bus, bus_length, &frame->bus) ? UNREADABLE : kind;
}

size_t sw_candump_read(sw_candump *reader, const char *text, size_t length, size_t *next,
                       sw_frame *frames, size_t capacity) {
    size_t count = 0;
    const char *end;
    while (count < capacity && *next < length &&
           (end = memchr(text + *next, '\n', length - *next))) {
        reader->lines++;
        line_kind kind = read_line(reader, text + *next, &frames[count]);
        count += kind == DATA;
        reader->without_data += kind == WITHOUT_DATA;
        if (kind == UNREADABLE && !reader->unreadable++)
            reader->first_unreadable_line = reader->lines;
        *next = (size_t)(end - text) + 1;
    }
    return count;
}
