/* A frame from the numbers on its line. */
#include "../scan.h"

#include "logs.h"

/* Buses counted from 0 are can0, can1 and so on, so that one profile fits all formats. */
static inline line_kind address(sw_lines *lines, int64_t bus, int64_t id, bool extended,
                                sw_frame *frame) {
    if (bus < 0 || bus > 255 || id < 0 || id > 0x1FFFFFFF || !is_a_time(frame->time))
        return UNREADABLE;
    char name[] = "can255";
    size_t length = bus > 99 ? 6 : bus > 9 ? 5 : 4;
    for (size_t i = length; i > 3; bus /= 10) name[--i] = (char)('0' + bus % 10);
    frame->id = (uint32_t)id | (extended || id > 0x7FF ? SW_EXTENDED_ID : 0);
    return find_bus(lines, name, length, &frame->bus) ? DATA : UNREADABLE;
}

static inline bool append_byte(int64_t value, sw_frame *frame) {
    if (value < 0 || value > 255 || frame->length == SW_MAX_PAYLOAD) return false;
    frame->data[frame->length++] = (uint8_t)value;
    return true;
}

static inline bool take_text(cursor *at, const char *wanted) {
    cursor end = *at;
    while (*wanted)
        if (!take(&end, *wanted++)) return false;
    *at = end;
    return true;
}
