/* libFuzzer on what a vehicle sends: candump text and raw frames, through any decode table, into a
 * monitor. Besides the sanitizers, it checks that not knowing is never reported as a level. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "steerwake_stages.h"

enum { RULES = 3, FRAMES = 64 };

static void assess(sw_monitor *monitor, int64_t *latest) {
    sw_assessment assessment;
    float sequence[2 * 3];
    for (sw_status status; (status = sw_monitor_assess(monitor, &assessment)) != SW_IDLE;) {
        if (status == SW_NEEDS_NETWORK) {
            if (sw_monitor_sequence(monitor, 2, sequence) != SW_OK) abort();
            for (int i = 0; i < 2 * 3; i++)
                if (!isfinite(sequence[i])) abort();
            sw_monitor_conclude(monitor, (float[]){0.1f, 0.9f}, &assessment);
        }
        if ((assessment.level >= 0) != (assessment.state == SW_MONITORING) ||
            assessment.time < *latest)
            abort();
        *latest = assessment.time;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const sw_input inputs[] = {{.feature = SW_SINGULAR_ENTROPY},
                                      {.feature = SW_RATE_MOMENTS + 5},
                                      {0, SW_BURSTINESS, 1, 0, 0.1f}};
    static const sw_header header = {.millihertz = 12500,
                                     .window = 32,
                                     .hop = 3,
                                     .steps = 2,
                                     .inputs = 3,
                                     .levels = 2,
                                     .alert_threshold = 0.5f,
                                     .most_swing = {500.0f}};
    sw_model model = {.kernels = sw_kernels_at(0), .header = &header, .inputs = inputs};
    sw_rule rules[RULES];
    if (size < sizeof rules) return 0;
    memcpy(rules, data, sizeof rules);
    for (int i = 0; i < RULES; i++) {
        rules[i].field.big_endian = data[i] & 1;
        rules[i].selector.big_endian = data[i] & 2;
        rules[i].sign.big_endian = data[i] & 4;
        rules[i].validity.big_endian = data[i] & 8;
        rules[i].outer[0].field.big_endian = data[i] & 16;
        rules[i].outer[1].field.big_endian = data[i] & 32;
    }

    sw_frame frames[FRAMES];
    sw_lines lines = {0};
    size_t count =
        sw_candump_read(&lines, (const char *)data, size, &(size_t){sizeof rules}, frames, FRAMES);
    for (size_t at = sizeof rules; count < FRAMES && at + sizeof *frames <= size;
         at += sizeof *frames)
        memcpy(&frames[count++], data + at, sizeof *frames);

    sw_options options = {.rules = rules, .rule_count = RULES};
    size_t needed = sw_monitor_size(&model, &options);
    void *memory = malloc(needed);
    sw_monitor *monitor;
    int64_t latest = INT64_MIN;
    if (sw_monitor_init(&monitor, memory, needed, &model, &options) == SW_OK) {
        for (size_t i = 0; i < count; i++) {
            sw_monitor_push_frame(monitor, &frames[i]);
            if (frames[i].id % 8 == 7) sw_monitor_tick(monitor, frames[i].time);
            if (frames[i].id % 16 == 3) sw_monitor_acknowledge(monitor);
            assess(monitor, &latest);
        }
    }
    free(memory);
    return 0;
}
