/* Exits with 0 if this CPU and compiler get the model's features and network right. */
#include "steerwake_kit.h"

int main(void) {
    static uint8_t memory[SW_KIT_MONITOR_BYTES];
    sw_monitor *monitor;
    return (int)sw_kit_start(&monitor, memory, &sw_kit_options);
}
