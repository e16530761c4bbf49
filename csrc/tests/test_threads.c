/* One thread pushes frames while another makes every other call. Built with ThreadSanitizer. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "steerwake_stages.h"

enum { FRAMES = 30000, FRAME_STEP = 20000, WINDOW = 32, HOP = 10 };

static sw_monitor *monitor;
static atomic_bool all_pushed;

static void *push_frames(void *unused) {
    for (uint32_t i = 0; i < FRAMES; i++) {
        sw_frame frame = {.time = (int64_t)i * FRAME_STEP, .id = 1, .length = 1};
        frame.data[0] = (uint8_t)(i * i % 23);
        while (sw_monitor_push_frame(monitor, &frame) == SW_QUEUE_FULL) sched_yield();
    }
    all_pushed = true;
    return unused;
}

/* Returns how many levels it gave. */
static int assess(void) {
    int levels = 0;
    sw_assessment assessment;
    sw_saved_alert saved;
    for (sw_status status; (status = sw_monitor_assess(monitor, &assessment)) != SW_IDLE;) {
        if (status != SW_NEEDS_NETWORK) continue;
        sw_monitor_conclude(monitor, (float[]){0.1f, 0.9f}, &assessment);
        sw_monitor_acknowledge(monitor);
        sw_monitor_save(monitor, &saved);
        sw_monitor_restore(monitor, &saved, 0);
        if (assessment.new_window) levels++;
    }
    return levels;
}

int main(void) {
    static const sw_input input = {.feature = SW_MOMENTS};
    static const sw_header header = {.millihertz = 10000,
                                     .window = WINDOW,
                                     .hop = HOP,
                                     .steps = 1,
                                     .inputs = 1,
                                     .levels = 2,
                                     .alert_threshold = 0.5f,
                                     .most_swing = {500.0f}};
    static const sw_rule rule = {
        .scale = 0.1, .id = 1, .id_mask = UINT32_MAX, .field = {0, 8, false}};
    sw_model model = {.kernels = sw_kernels_at(0), .header = &header, .inputs = &input};
    sw_options options = {.rules = &rule, .rule_count = 1, .queue = 16};
    size_t size = sw_monitor_size(&model, &options);
    void *memory = malloc(size);
    if (sw_monitor_init(&monitor, memory, size, &model, &options) != SW_OK) return 1;

    pthread_t pusher;
    pthread_create(&pusher, NULL, push_frames, NULL);
    int levels = 0;
    for (; !all_pushed; sched_yield()) levels += assess();
    pthread_join(pusher, NULL);
    levels += assess();
    free(memory);

    int rows = FRAMES / 5, expected = (rows - WINDOW) / HOP + 1;
    printf("%d levels of %d\n", levels, expected);
    return levels != expected;
}
