#define _POSIX_C_SOURCE 200809L
#include "profile.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "../monitor.h"

enum { DECODE, RESAMPLE, FEATURES, NETWORK, POLICY, WHOLE, STAGES };
static const char *const STAGE_NAMES[STAGES] = {"decode",  "resample", "features",
                                                "network", "policy",   "whole"};

/* A made-up drive: each signal in a frame of its own, up to ten times a grid step. */
typedef struct bench {
    sw_model model;
    sw_predictor predict;
    sw_rule rules[SW_SIGNALS];
    size_t signals, frames_a_hop, sent;
    int oversampling;
    sw_frame *frames;
    sw_row *rows, *grid_rows;
    float *sequence;
    sw_monitor *monitor;
    /* The stages again, to time them apart. */
    sw_decoder decoder;
    sw_grid grid;
    sw_policy policy;
} bench;

/* The microseconds since `since`, which then becomes now. */
static double lap(double *since) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    double before = *since;
    *since = (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
    return *since - before;
}

static void make_frames(bench *b) {
    double hertz = b->model.header->millihertz / 1000.0 * b->oversampling;
    for (size_t i = 0; i < b->frames_a_hop; i++, b->sent++) {
        size_t sample = b->sent / b->signals, rule = b->sent % b->signals;
        double seconds = (double)sample / hertz;
        /* The top five bits of a multiplicative hash. */
        double noise = (double)(((uint32_t)b->sent * 2654435761u) >> 27);
        double wave = 60.0 * sin(1.3 * seconds) * sin(0.17 * seconds);
        b->frames[i] =
            (sw_frame){.time = (int64_t)(seconds * 1e6 + 0.5), .id = (uint32_t)rule, .length = 8};
        b->frames[i].data[0] = (uint8_t)(100.0 + wave + noise);
    }
}

static void run_network_elsewhere(bench *b, float *probabilities) {
    sw_monitor_sequence(b->monitor, b->model.header->steps, b->sequence);
    b->predict(b->sequence, probabilities);
}

/* One hop through the real monitor, frame by frame. False until it gives a level. */
static bool run_whole(bench *b) {
    sw_assessment assessment = {.level = -1};
    float probabilities[SW_MAX_LEVELS];
    for (size_t i = 0; i < b->frames_a_hop; i++) {
        sw_monitor_push_frame(b->monitor, &b->frames[i]);
        for (;;) {
            sw_status status = sw_monitor_assess(b->monitor, &assessment);
            if (status == SW_IDLE) break;
            if (status != SW_NEEDS_NETWORK) continue;
            run_network_elsewhere(b, probabilities);
            sw_monitor_conclude(b->monitor, probabilities, &assessment);
        }
    }
    return assessment.level >= 0;
}

/* The same hop, one stage at a time. A stage's time goes to microseconds[stage * stride]. */
static void run_stages(bench *b, double *microseconds, size_t stride) {
    const sw_model *model = &b->model;
    const sw_header *header = model->header;
    sw_monitor *monitor = b->monitor;
    float probabilities[SW_MAX_LEVELS];
    double since = 0.0;
    lap(&since);
    size_t rows = sw_decode(&b->decoder, b->frames, b->frames_a_hop, b->rows);
    microseconds[DECODE * stride] = lap(&since);
    size_t next_row = 0;
    sw_resample(&b->grid, b->rows, rows, &next_row, b->grid_rows, header->hop + 1u);
    microseconds[RESAMPLE * stride] = lap(&since);
    sw_table_features(model, monitor->windows.rings, b->sequence, monitor->scratch);
    microseconds[FEATURES * stride] = lap(&since);
    if (header->layers) {
        model->kernels->project(model, b->sequence, monitor->windows.projected, monitor->scratch);
        model->kernels->network(model, monitor->windows.projected, 0, probabilities,
                                monitor->attention, monitor->scratch);
    } else {
        run_network_elsewhere(b, probabilities);
    }
    microseconds[NETWORK * stride] = lap(&since);
    sw_policy_observe(&b->policy, sw_seconds(header, header->hop), probabilities, header->levels,
                      false);
    microseconds[POLICY * stride] = lap(&since);
}

/* A rule for speed, and for each other signal that the model looks at. */
static void make_rules(bench *b) {
    uint32_t signals = sw_model_signals(&b->model) | SW_BIT(SW_SPEED);
    for (uint8_t signal = 0; signal < SW_SIGNALS; signal++) {
        if (!(signals & SW_BIT(signal))) continue;
        b->rules[b->signals] = (sw_rule){.scale = 0.02,
                                         .offset = signal == SW_SPEED ? 90.0 : 0.0,
                                         .id = (uint32_t)b->signals,
                                         .id_mask = UINT32_MAX,
                                         .field = {0, 16, false},
                                         .signal = signal};
        b->signals++;
    }
}

/* `microseconds` is [STAGES][assessments]. */
static sw_status measure(const sw_model *model, sw_predictor predict, size_t assessments,
                         double *microseconds) {
    /* The drive is unlike the training data, and must not be degraded for it. */
    sw_header header = *model->header;
    for (int signal = 0; signal < SW_HEADER_SWINGS; signal++) {
        header.least_swing[signal] = 0.0f;
        header.most_swing[signal] = INFINITY;
    }
    bench b = {.model = *model, .predict = predict};
    b.model.header = &header;
    b.model.expectation_count = 0;
    make_rules(&b);
    const double frame_millihertz = 100000.0;
    b.oversampling = (int)fmin(fmax(frame_millihertz / header.millihertz, 1.0), 10.0);
    b.frames_a_hop = b.signals * header.hop * (size_t)b.oversampling;
    sw_options options = {.rules = b.rules, .rule_count = b.signals};
    size_t size = sw_monitor_size(&b.model, &options);
    void *memory = malloc(size);
    b.frames = calloc(b.frames_a_hop, sizeof *b.frames);
    b.rows = calloc(b.frames_a_hop, sizeof *b.rows);
    b.grid_rows = calloc(header.hop + 1u, sizeof *b.grid_rows);
    b.sequence = calloc((size_t)(header.steps * header.inputs), sizeof *b.sequence);
    bool allocated = memory && b.frames && b.rows && b.grid_rows && b.sequence;
    sw_status status = SW_TOO_SMALL;
    if (allocated) status = sw_monitor_init(&b.monitor, memory, size, &b.model, &options);
    sw_decoder_init(&b.decoder, b.rules, b.signals);
    sw_grid_init(&b.grid, header.millihertz);
    sw_policy_init(&b.policy, header.alert_threshold);

    int warm_up_hops_left = header.window / header.hop + header.steps + 2;
    for (size_t done = 0; status == SW_OK && done < assessments;) {
        double since = 0.0;
        make_frames(&b);
        lap(&since);
        bool monitoring = run_whole(&b);
        microseconds[WHOLE * assessments + done] = lap(&since);
        if (monitoring) {
            run_stages(&b, microseconds + done, assessments);
            done++;
        } else if (warm_up_hops_left > 0) {
            warm_up_hops_left--;
        } else {
            status = SW_SELF_TEST_FAILED;
        }
    }
    free(memory);
    free(b.frames);
    free(b.rows);
    free(b.grid_rows);
    free(b.sequence);
    return status;
}

/* The rest of the first line that starts with `key`, fit for a JSON string. False without one. */
static bool read_fact(const char *path, const char *key, char fact[static 128]) {
    FILE *file = fopen(path, "r");
    if (!file) return false;
    char line[256];
    bool found = false;
    while (!found && fgets(line, sizeof line, file)) {
        if (strncmp(line, key, strlen(key)) != 0) continue;
        const char *value = line + strlen(key);
        value += strspn(value, " \t:");
        /* Printable ASCII, up to a quote, a backslash or a square bracket. */
        found = sscanf(value, "%127[ !#-Z^-~]", fact) == 1;
    }
    fclose(file);
    return found;
}

static int ascending(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    if (first < second) return -1;
    return first > second ? 1 : 0;
}

static void print_board(FILE *out) {
    char fact[128];
    /* A board's own name says more than its cores', which ARM kernels leave out. */
    if (read_fact("/proc/device-tree/model", "", fact) ||
        read_fact("/proc/cpuinfo", "model name", fact))
        fprintf(out, "\"cpu\": \"%s\"", fact);
    else fputs("\"cpu\": null", out);
    if (read_fact("/proc/self/status", "VmHWM", fact))
        fprintf(out, ", \"peak_memory_mb\": %.2f", strtod(fact, NULL) * 1024 / 1e6);
    else fputs(", \"peak_memory_mb\": null", out);
    if (read_fact("/sys/class/thermal/thermal_zone0/temp", "", fact))
        fprintf(out, ", \"temperature_c\": %.1f", strtod(fact, NULL) / 1000);
    else fputs(", \"temperature_c\": null", out);
    /* A Raspberry Pi's firmware: bits 1 to 3 say that it is slowed down now. */
    if (read_fact("/sys/devices/platform/soc/soc:firmware/get_throttled", "", fact))
        fprintf(out, ", \"throttled\": %s", strtoul(fact, NULL, 16) & 0xE ? "true" : "false");
    else fputs(", \"throttled\": null", out);
}

/* Sorts each stage's times, to find their percentiles. */
static void print_stages(FILE *out, double *microseconds, size_t count) {
    for (size_t stage = 0; stage < STAGES; stage++) {
        double *times = microseconds + stage * count;
        qsort(times, count, sizeof *times, ascending);
        if (stage > 0) fputs(", ", out);
        fprintf(out, "\"%s\": {\"p50_us\": %.2f, \"p99_us\": %.2f, \"max_us\": %.2f}",
                STAGE_NAMES[stage], times[count / 2], times[count * 99 / 100], times[count - 1]);
    }
}

/* The share of one core that the monitor would take on a real drive. */
static double core_share(const sw_header *header, const double *microseconds, size_t count) {
    double busy = 0.0;
    for (size_t i = 0; i < count; i++) busy += microseconds[WHOLE * count + i] / 1e6;
    double driven = (double)count * (double)sw_seconds(header, header->hop);
    return busy / driven;
}

sw_status sw_profile(const sw_model *model, sw_predictor predict, int assessments,
                     const char *runtime, double startup_ms, char *json, size_t size) {
    bool has_network = model->header->layers || predict;
    if (assessments < 1 || !has_network) return SW_BAD_ARGUMENT;
    size_t count = (size_t)assessments;
    double *microseconds = calloc(STAGES * count, sizeof *microseconds);
    FILE *out = fmemopen(json, size, "w");
    sw_status status = SW_TOO_SMALL;
    if (microseconds && out) status = measure(model, predict, count, microseconds);
    if (status == SW_OK) {
        fprintf(out, "{\"runtime\": \"%s\", \"vector_path\": \"%s\", ", runtime,
                sw_kernels_name(model->kernels));
        print_board(out);
        fprintf(out,
                ", \"startup_ms\": %.1f, \"core_share\": %.3g, \"assessments\": %d, \"stages\": {",
                startup_ms, core_share(model->header, microseconds, count), assessments);
        print_stages(out, microseconds, count);
        fputs("}}", out);
    }
    if (out && fclose(out) != 0) status = SW_TOO_SMALL;
    free(microseconds);
    return status;
}
