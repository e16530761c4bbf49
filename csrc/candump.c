/* The text of can-utils' candump to frames. It has two forms:
 *
 *   (1700000000.050000) can0 18F0090B#327E20           log; ##1 for CAN FD, #R for remote
 *    (1700000000.050000)  can0  12E   [3]  C7 80 00    screen, maybe in colour
 */
#include "scan.h"

/* The rest of "2024-03-04 08:00:00" after the year, as if in UTC. */
static bool read_date(cursor *at, int64_t *seconds) {
    int64_t year = *seconds, month, day, hour, minute, second;
    if (!(read_digits(at, 10, 2, &month) && take(at, '-') && read_digits(at, 10, 2, &day) &&
          take(at, ' ') && read_digits(at, 10, 2, &hour) && take(at, ':') &&
          read_digits(at, 10, 2, &minute) && take(at, ':') && read_digits(at, 10, 2, &second)) ||
        year > 4000)
        return false;
    year -= month <= 2; /* count from March, so that a leap day comes last */
    int64_t days = year * 365 + year / 4 - year / 100 + year / 400 +
                   (153 * ((month + 9) % 12) + 2) / 5 + day - 719469;
    *seconds = ((days * 24 + hour) * 60 + minute) * 60 + second;
    return true;
}

static bool read_time(cursor *at, int64_t *time) {
    int64_t seconds;
    if (!take(at, '(')) return false;
    bool negative = take(at, '-');
    if (!read_digits(at, 10, 11, &seconds) || (take(at, '-') && !read_date(at, &seconds)))
        return false;
    *time = (seconds * SW_SECOND + read_millionths(at)) * (negative ? -1 : 1);
    return take(at, ')') && is_a_time(*time);
}

static bool read_byte(cursor *at, sw_frame *frame) {
    int high = hex_digit((*at)[0]), low = high < 0 ? -1 : hex_digit((*at)[1]);
    if (low < 0 || !append_byte(high << 4 | low, frame)) return false;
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
    if (!take(&at, '[') || !read_digits(&at, 10, 2, &length) || !take(&at, ']')) return UNREADABLE;
    while (frame->length < length) {
        skip_space(&at);
        if (*at == 'r') return WITHOUT_DATA; /* "remote request" */
        if (!read_byte(&at, frame) || in_word(*at)) return UNREADABLE;
    }
    return DATA;
}

static line_kind read_line(sw_lines *lines, void *layout, cursor at, sw_frame *frame) {
    (void)layout;
    const uint32_t error_flag = SW_BIT(29);
    skip_space(&at);
    if (*at == '\n' || *at == '#') return BLANK;
    if (!read_time(&at, &frame->time)) return UNREADABLE;
    skip_space(&at);
    cursor bus = at;
    while (in_word(*at)) at++;
    size_t bus_length = (size_t)(at - bus);
    skip_space(&at);
    if ((*at == 'R' || *at == 'T') && at[1] == 'X') /* candump -x adds "RX - -" */
        for (int word = 0; word < 3; word++) skip_word(&at);

    int64_t id;
    int digits = read_digits(&at, 16, 8, &id);
    if (digits == 0) return UNREADABLE;
    if (id & error_flag) return WITHOUT_DATA;
    frame->id = frame_id(id, digits > 4);

    line_kind kind = take(&at, '#') ? read_log_payload(at, frame) : read_screen_payload(at, frame);
    return kind == DATA && !find_bus(lines, bus, bus_length, &frame->bus) ? UNREADABLE : kind;
}

size_t sw_candump_read(sw_lines *lines, const char *text, size_t length, size_t *next,
                       sw_frame *frames, size_t capacity) {
    return read_lines(lines, read_line, NULL, text, length, next, frames, capacity);
}
