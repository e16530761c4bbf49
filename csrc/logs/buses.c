/* The names of numbered buses, for every format that numbers them. */
#include "logs.h"

size_t sw_numbered_bus_name(uint8_t number, char *name) {
    size_t length = 0;
    for (const char *prefix = "can"; *prefix; prefix++) name[length++] = *prefix;
    if (number >= 100) name[length++] = (char)('0' + number / 100);
    if (number >= 10) name[length++] = (char)('0' + number / 10 % 10);
    name[length++] = (char)('0' + number % 10);
    name[length] = '\0';
    return length;
}
