/* A frame a line, in columns whose order the file's header gives:
 *
 *   7 1059.900 DT 1 0300 Rx - 3 32 7E 20                 PEAK's TRC
 *   1700000000050000,00000300,false,Rx,0,3,32,7E,20,     SavvyCAN, maybe through a spreadsheet
 */
#include "frame.h"

static bool is_padding(char c, char separator) {
    return c == ' ' || c == '"' || (c == '\t' && separator != '\t');
}

static void skip_padding(cursor *at, char separator) {
    while (is_padding(**at, separator)) ++*at;
}

/* To the start of the next cell. False if some of this one was left. */
static bool end_cell(cursor *at, char separator) {
    cursor end = *at;
    if (separator == ' ') {
        skip_word(at);
        return !in_word(*end);
    }
    skip_padding(&end, separator);
    *at = end;
    while (**at != separator && **at != '\n') ++*at;
    bool nothing_left = *at == end;
    take(at, separator);
    skip_padding(at, separator);
    return nothing_left;
}

/* -1 if the cell is none. */
static int64_t read_number(cursor *at, char separator, int base) {
    int64_t number;
    int digits = read_digits(at, base, 10, &number);
    return end_cell(at, separator) && digits ? number : -1;
}

/* In microseconds. SW_MAX_TIME, which no frame may have, if the cell is no time. */
static int64_t read_time(const sw_columns *columns, cursor *at, bool quoted) {
    int64_t whole, sign = take(at, '-') ? -1 : 1;
    int digits = read_digits(at, 10, 17, &whole);
    bool decimal = **at == '.' || (**at == ',' && (quoted || columns->separator != ','));
    int64_t unit = decimal ? columns->decimal_unit : columns->whole_unit;
    int64_t fraction = decimal ? (read_millionths(at) * unit + SW_SECOND / 2) / SW_SECOND : 0;
    if (!end_cell(at, columns->separator) || !digits || whole > SW_MAX_TIME / unit)
        return SW_MAX_TIME;
    return columns->start + sign * (whole * unit + fraction);
}

static bool type_has_data(cursor at) {
    return take_any_word(&at, (const char *[]){"DT", "Rx", "Tx", "FD", "FB", "FE", "BI", NULL});
}

/* The bytes that a CAN FD length code stands for, or -1. */
static int64_t length_of(int64_t code) {
    static const uint8_t lengths[] = {12, 16, 20, 24, 32, 48, 64};
    if (code <= 8) return code;
    return code < 16 ? lengths[code - 9] : -1;
}

static line_kind read_line(sw_lines *lines, void *layout, cursor line, sw_frame *frame) {
    const sw_columns *columns = layout;
    char separator = columns->separator;
    cursor at = line;
    skip_padding(&at, separator);
    cursor first = at; /* the first cell that is not empty */
    while (take(&first, separator)) skip_padding(&first, separator);
    if (lines->count <= columns->header_lines || *first == '\n' || *first == ';') return BLANK;

    int64_t bus = columns->first_bus, id = -1, length = -1;
    bool has_data = true, long_id = false, says_extended = false;
    for (const char *letter = columns->letters; *letter && *letter != 'D'; letter++) {
        cursor cell = at;
        switch (*letter) {
        case 'O': frame->time = read_time(columns, &at, at > line && at[-1] == '"'); continue;
        case 'B': bus = read_number(&at, separator, 10); continue;
        case 'l': length = read_number(&at, separator, 10); continue;
        case 'L': length = length_of(read_number(&at, separator, 10)); continue;
        case 'I':
            if (!has_data) return *at == '\n' ? UNREADABLE : WITHOUT_DATA;
            take_text(&at, "0x");
            long_id = separator == ' ' && read_digits(&cell, 16, 5, &id) > 4;
            id = read_number(&at, separator, 16);
            continue;
        case 'E': says_extended = *at == 't' || *at == 'T' || *at == '1'; break;
        case 'T': has_data = type_has_data(at); break;
        }
        end_cell(&at, separator);
    }
    if (!has_data || id == 0xFFFFFFFF || take_text(&at, "RTR")) return WITHOUT_DATA;
    while (frame->length < length)
        if (!append_byte(read_number(&at, separator, 16), frame)) return UNREADABLE;
    if (length < 0) return UNREADABLE;
    return address(lines, bus - columns->first_bus, id, long_id || says_extended, frame);
}

size_t sw_columns_read(sw_columns *columns, sw_lines *lines, const char *text, size_t length,
                       size_t *next, sw_frame *frames, size_t capacity) {
    return read_lines(lines, read_line, columns, text, length, next, frames, capacity);
}
