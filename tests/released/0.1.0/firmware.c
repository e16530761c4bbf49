/* From CAN frame to alert. Your board supplies the three board_ functions. */
#include <string.h>

#include "steerwake_kit.h"

int64_t board_microseconds(void);
void board_listen_to_can(void); /* in listen-only mode; then calls on_can_frame for each frame */
void board_show(sw_state state, sw_alert alert);

static uint8_t memory[SW_KIT_MONITOR_BYTES];
static sw_monitor *monitor;

/* Safe in the receive interrupt: it only decodes and queues. */
void on_can_frame(uint32_t id, bool extended, const uint8_t *data, uint8_t length) {
    sw_frame frame = {.time = board_microseconds(), .id = extended ? id | SW_EXTENDED_ID : id};
    frame.length = length < SW_MAX_PAYLOAD ? length : SW_MAX_PAYLOAD;
    memcpy(frame.data, data, frame.length);
    sw_monitor_push_frame(monitor, &frame);
}

int main(void) {
    if (sw_kit_start(&monitor, memory, &sw_kit_options) != SW_OK) {
        board_show(SW_DEGRADED, SW_NO_ALERT);
        return 1;
    }
    board_listen_to_can();
    for (sw_assessment assessment;;) {
        sw_monitor_tick(monitor, board_microseconds());
        while (sw_monitor_assess(monitor, &assessment) == SW_OK)
            board_show(assessment.state, assessment.alert);
    }
}
