/* Grid rows to windows, and windows to the sequence that the network reads. */
#include "monitor.h"

/* Windows further apart than this are not one sequence. */
#define LONGEST_INTERRUPTION (120 * SW_SECOND)

void sw_windows_clear(sw_monitor *monitor) {
    sw_windows *windows = &monitor->windows;
    memset(windows->costs, 0, monitor->model.header->window);
    windows->ring_next = windows->total_cost = windows->sound_rows = 0;
    windows->sequence_next = windows->count = 0;
}

void sw_windows_add_row(sw_monitor *monitor, const sw_row *row, bool sound, int cost) {
    sw_windows *windows = &monitor->windows;
    int length = monitor->model.header->window;
    float *ring = windows->rings + windows->ring_next;
    for (int signal = 0; signal < SW_SIGNALS; signal++) {
        if (!(monitor->trust.signals & SW_BIT(signal))) continue;
        /* A window lacks values only in signals whose features are then replaced. */
        *ring = isnan(row->values[signal]) ? 0.0f : row->values[signal];
        ring += length;
    }
    windows->total_cost += cost - windows->costs[windows->ring_next];
    windows->costs[windows->ring_next] = (uint8_t)cost;
    if (++windows->ring_next == length) windows->ring_next = 0;
    if (!sound) windows->sound_rows = 0;
    else if (windows->sound_rows < length) windows->sound_rows++;
}

bool sw_windows_latest_is_good(const sw_monitor *monitor) {
    int length = monitor->model.header->window;
    return monitor->windows.sound_rows == length && 2 * monitor->windows.total_cost <= length;
}

/* Copies each signal's ring into the scratch, oldest first, and returns the floats used. */
static int unroll_rings(sw_monitor *monitor) {
    int length = monitor->model.header->window, oldest = monitor->windows.ring_next, used = 0;
    for (int signal = 0; signal < SW_SIGNALS; signal++) {
        if (!(monitor->trust.signals & SW_BIT(signal))) continue;
        const float *ring = monitor->windows.rings + used;
        float *window = monitor->scratch + used;
        memcpy(window, ring + oldest, (size_t)(length - oldest) * sizeof *window);
        memcpy(window + length - oldest, ring, (size_t)oldest * sizeof *window);
        used += length;
    }
    return used;
}

static void mask_optional_inputs(const sw_monitor *monitor, float *features) {
    const sw_model *model = &monitor->model;
    for (int i = 0; i < model->header->inputs; i++)
        if (monitor->trust.optional & SW_BIT(model->inputs[i].signal))
            features[i] = model->neutral[i];
}

void sw_windows_take(sw_monitor *monitor, int64_t time) {
    const sw_model *model = &monitor->model;
    const sw_header *header = model->header;
    sw_windows *windows = &monitor->windows;
    int used = unroll_rings(monitor);
    sw_trust_observe_window(&monitor->trust, model, monitor->scratch);

    int slot = windows->sequence_next;
    float *features = windows->sequence + slot % sw_windows_kept(header) * header->inputs;
    sw_table_features(model, monitor->scratch, features, sw_align(monitor->scratch + used));
    if (monitor->trust.pedals_idle_in_window) mask_optional_inputs(monitor, features);
    /* A window serves in `steps` sequences, so it is multiplied by the input weights only once. */
    if (header->layers)
        model->kernels->project(model, features, windows->projected + slot * 3 * header->units[0],
                                monitor->scratch);

    int64_t hop = header->hop * 1000 * SW_SECOND / header->millihertz;
    if (time - windows->last_time > hop + LONGEST_INTERRUPTION) windows->count = 0;
    windows->last_time = time;
    if (windows->count < header->steps) windows->count++;
    windows->sequence_next = (slot + 1) % header->steps;
}

/* A random walk that keeps near zero. Its values are multiples of 1/64, so their means are exact,
 * and no CPU rounds an excursion to the other side of its level. */
static void make_up_window(float *window, int length, int signal) {
    uint32_t random = (uint32_t)signal + 1;
    int position = 0;
    for (int n = 0; n < length; n++) {
        random = random * 1664525u + 1013904223u;
        position += (int)(random >> 26) - 32 - position / 16;
        window[n] = sw_is_analog(signal) ? (float)position / 64.0f : (float)(position > 0);
    }
}

const float *sw_monitor_test_features(sw_monitor *monitor) {
    int length = monitor->model.header->window, used = 0;
    for (int signal = 0; signal < SW_SIGNALS; signal++) {
        if (!(monitor->trust.signals & SW_BIT(signal))) continue;
        make_up_window(monitor->scratch + used, length, signal);
        used += length;
    }
    float *features = monitor->windows.sequence;
    sw_table_features(&monitor->model, monitor->scratch, features,
                      sw_align(monitor->scratch + used));
    return features;
}

sw_status sw_monitor_sequence(const sw_monitor *monitor, int count, float *sequence) {
    const sw_header *header = monitor->model.header;
    const sw_windows *windows = &monitor->windows;
    int kept = sw_windows_kept(header);
    if (count < 0 || count > windows->count || count > kept) return SW_BAD_ARGUMENT;
    for (int age = count; age > 0; age--) {
        int slot = (windows->sequence_next - age + kept) % kept;
        memcpy(sequence, windows->sequence + slot * header->inputs,
               header->inputs * sizeof *sequence);
        sequence += header->inputs;
    }
    return SW_OK;
}
