/* libFuzzer on the image loader, and on all that an accepted image then drives. */
#include <stdlib.h>
#include <string.h>

#include "steerwake_stages.h"

static void run(const sw_model *model) {
    const sw_header *header = model->header;
    float probabilities[SW_MAX_LEVELS] = {1.0f},
          *scratch = malloc(sw_predict_scratch(model) * sizeof(float));
    if (header->tests) sw_predict(model, model->test_sequences, 1, probabilities, NULL, scratch);
    free(scratch);

    size_t size = sw_monitor_size(model, &(sw_options){0});
    void *memory = malloc(size);
    sw_monitor *monitor;
    sw_assessment assessment;
    if (sw_monitor_init(&monitor, memory, size, model, &(sw_options){0}) == SW_OK) {
        for (int i = 0; i < header->window + 8; i++) {
            sw_row row = {.time = i * INT64_C(1000000000) / header->millihertz};
            for (int signal = 0; signal < SW_SIGNALS; signal++)
                row.values[signal] = signal == SW_SPEED         ? 90.0f
                                     : signal == SW_LANE_ASSIST ? 0.0f
                                                                : (float)(i * i % 3);
            size_t next = 0;
            for (sw_status status;
                 (status = sw_monitor_replay(monitor, &row, 1, &next, &assessment)) != SW_IDLE;)
                if (status == SW_NEEDS_NETWORK)
                    sw_monitor_conclude(monitor, probabilities, &assessment);
        }
    }
    free(memory);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t *image = malloc(size);
    memcpy(image, data, size);
    /* Half the time, mend the length, so that insertions get past it. */
    if (size >= sizeof(sw_header) && image[offsetof(sw_header, crc)] & 1)
        ((sw_header *)(void *)image)->length = (uint32_t)size;
    sw_model model;
    if (sw_model_open(&model, image, size) == SW_OK) {
        const sw_kernels *chosen = sw_kernels_at((int)(model.header->crc >> 1 & 7));
        if (chosen) model.kernels = chosen;
        run(&model);
    }
    free(image);
    return 0;
}
