/* Grid rows to assessments: the gate, the windows and the states. docs/monitor.md has the rules. */
#include "monitor.h"

#define GATE_SPEED 50.0f
#define STANDING_SPEED 5.0f
/* Speed must stay over the gate this long, or a car at 50 km/h would flicker between states. */
#define GATE_SETTLES SW_SECOND
/* Windows further apart than this are not one sequence. */
#define LONGEST_INTERRUPTION (120 * SW_SECOND)
#define LONG_STOP (15 * 60 * SW_SECOND)
/* Without a speed to show a stop, only this long without driving ends a trip. */
#define LONG_ABSENCE (8 * 3600 * SW_SECOND)

/* A window counts if its taint is at most half its length: half slow, or a quarter assisted. */
enum { TAINT_OF_SLOW = 1, TAINT_OF_ASSISTED = 2 };

static void start_trip(sw_monitor *monitor) {
    const sw_header *header = monitor->model.header;
    /* Hops are placed so that one falls on the row that fills the first window. */
    monitor->trip = (sw_trip){.until_hop = (header->window - 1) % header->hop + 1};
    memset(monitor->taints, 0, header->window);
    sw_health_init(&monitor->health);
}

void sw_monitor_reset(sw_monitor *monitor) {
    start_trip(monitor);
    sw_policy_init(&monitor->policy, monitor->model.header->alert_threshold);
}

void sw_monitor_acknowledge(sw_monitor *monitor) {
    sw_policy_acknowledge(&monitor->policy, monitor->grid.now);
}

void sw_monitor_take_over(sw_monitor *monitor, const sw_monitor *other) {
    if (!other->may_alert) return; /* evidence from a simulated model is none */
    monitor->policy = other->policy;
    monitor->policy.threshold = monitor->model.header->alert_threshold;
}

static void follow_speed(sw_trip *trip, const sw_row *row) {
    float speed = row->values[SW_SPEED];
    if (speed < GATE_SPEED) {
        trip->slow = true;
        trip->last_slow = row->time;
    } else if (row->time - trip->last_slow > GATE_SETTLES) {
        trip->slow = false;
    }
    /* Silence after a standstill is the ignition turned off, so `standing` outlasts it. */
    if (!isnan(speed)) trip->standing = fabsf(speed) < STANDING_SPEED;
    if (!trip->standing) trip->last_moving = row->time;
}

static bool trip_is_over(const sw_trip *trip, int64_t time) {
    return (trip->standing && time - trip->last_moving >= LONG_STOP) ||
           time - trip->last_driving >= LONG_ABSENCE;
}

static void follow_trip(sw_monitor *monitor, const sw_row *row) {
    sw_trip *trip = &monitor->trip;
    if (trip->started && trip_is_over(trip, row->time)) sw_monitor_reset(monitor);
    /* Hops count from the first sample, however long the monitor has waited for it. */
    if (row->time == monitor->grid.began) start_trip(monitor);
    if (!trip->started) trip->last_moving = trip->last_driving = row->time;
    follow_speed(trip, row);
}

static uint32_t missing_signals(const sw_monitor *monitor, const sw_row *row) {
    uint32_t gate =
        (monitor->mapped | monitor->grid.seen) & (SW_BIT(SW_SPEED) | SW_BIT(SW_LANE_ASSIST));
    uint32_t absent = 0;
    for (int signal = 0; signal < SW_SIGNALS; signal++)
        if (isnan(row->values[signal])) absent |= SW_BIT(signal);
    return absent & (monitor->signals | gate);
}

static void record(sw_monitor *monitor, const sw_row *row, bool whole, int taint) {
    sw_trip *trip = &monitor->trip;
    int window = monitor->model.header->window;
    float *ring = monitor->rings + trip->ring_next;
    for (int signal = 0; signal < SW_SIGNALS; signal++) {
        if (!(monitor->signals & SW_BIT(signal))) continue;
        *ring = row->values[signal];
        ring += window;
    }
    trip->taint += taint - monitor->taints[trip->ring_next];
    monitor->taints[trip->ring_next] = (uint8_t)taint;
    if (++trip->ring_next == window) trip->ring_next = 0;
    trip->whole_rows = !whole ? 0 : trip->whole_rows + (trip->whole_rows < window);
    trip->current &= whole;
}

/* Copies a ring of `size` floats whose oldest is at `oldest` into order. */
static void unroll(float *to, const float *ring, int size, int oldest) {
    memcpy(to, ring + oldest, (size_t)(size - oldest) * sizeof *to);
    memcpy(to + size - oldest, ring, (size_t)oldest * sizeof *to);
}

static void take_window(sw_monitor *monitor, int64_t time) {
    const sw_model *model = &monitor->model;
    const sw_header *header = model->header;
    sw_trip *trip = &monitor->trip;
    int offset = 0;
    for (sw_signal signal = 0; signal <= SW_CRUISE; signal++) {
        if (!(monitor->signals & SW_BIT(signal))) continue;
        float *window = monitor->scratch + offset;
        unroll(window, monitor->rings + offset, header->window, trip->ring_next);
        offset += header->window;
        if (signal > SW_YAW_RATE) continue;
        monitor->swings[signal] = sw_swing(signal, window, header->window);
        sw_health_observe_swing(&monitor->health, header, signal, monitor->swings[signal]);
    }
    float *features =
        monitor->sequence + trip->sequence_next % sw_windows_kept(header) * header->inputs;
    sw_table_features(model, monitor->scratch, features, sw_align(monitor->scratch + offset));
    /* A window serves in `steps` sequences, and meets the input weights once. */
    if (header->layers)
        model->kernels->project(model, features,
                                monitor->projected + trip->sequence_next * 3 * header->units[0],
                                monitor->scratch);

    int64_t hop = header->hop * 1000 * SW_SECOND / header->millihertz;
    if (time - trip->last_window > hop + LONGEST_INTERRUPTION) trip->windows = 0;
    trip->last_window = time;
    trip->windows += trip->windows < header->steps;
    trip->sequence_next = (trip->sequence_next + 1) % header->steps;
}

static bool blame(sw_assessment *assessment, uint32_t signals, sw_reason reason) {
    if (!signals) return false;
    assessment->state = SW_DEGRADED;
    assessment->reason = reason;
    while (!(signals & SW_BIT(assessment->signal))) assessment->signal++;
    return true;
}

static sw_assessment judge(const sw_monitor *monitor, const sw_row *row, uint32_t missing,
                           bool assisted) {
    const sw_trip *trip = &monitor->trip;
    sw_assessment result = {
        .time = row->time, .level = -1, .score = NAN, .probabilities = {NAN, NAN, NAN}};
    /* At the start, slow messages have not had their turn yet. */
    if (row->time - monitor->grid.began <= SW_HOLD) missing = 0;
    if (blame(&result, missing, SW_MISSING) ||
        blame(&result, monitor->health.stuck & monitor->signals, SW_STUCK) ||
        blame(&result, monitor->health.out_of_scale, SW_OUT_OF_SCALE))
        return result;
    if (trip->slow || assisted) {
        result.state = SW_INACTIVE;
        result.reason = trip->slow ? SW_LOW_SPEED : SW_ASSISTED;
    } else if (trip->current && trip->windows == monitor->model.header->steps) {
        result.state = SW_MONITORING;
    }
    return result;
}

static sw_alert current_alert(const sw_monitor *monitor, int64_t time) {
    return monitor->may_alert ? sw_policy_alert(&monitor->policy, time) : SW_NO_ALERT;
}

sw_status sw_monitor_observe(sw_monitor *monitor, const sw_row *row, sw_assessment *assessment) {
    const sw_model *model = &monitor->model;
    const sw_header *header = model->header;
    sw_trip *trip = &monitor->trip;
    follow_trip(monitor, row);

    uint32_t missing = missing_signals(monitor, row);
    bool assisted = row->values[SW_LANE_ASSIST] > 0.0f,
         driving = !trip->slow && !monitor->grid.silent;
    if (driving) trip->last_driving = row->time;
    sw_health_observe_row(&monitor->health, header, row, driving);
    record(monitor, row, !missing && !(monitor->health.stuck & monitor->signals),
           assisted     ? TAINT_OF_ASSISTED
           : trip->slow ? TAINT_OF_SLOW
                        : 0);

    bool hop = --trip->until_hop == 0;
    if (hop) {
        trip->until_hop = header->hop;
        trip->current = trip->whole_rows == header->window && 2 * trip->taint <= header->window;
        if (trip->current) take_window(monitor, row->time);
    }
    sw_assessment result = judge(monitor, row, missing, assisted);
    if (!hop && trip->started && result.state == trip->state) return SW_IDLE;
    trip->started = true;
    trip->state = result.state;
    result.new_window = hop && trip->current;
    result.alert = current_alert(monitor, row->time);
    *assessment = result;

    if (result.state != SW_MONITORING) return SW_OK;
    if (!header->layers) return SW_NEEDS_NETWORK;
    float probabilities[SW_MAX_LEVELS];
    model->kernels->network(model, monitor->projected, trip->sequence_next, probabilities,
                            monitor->attention, monitor->scratch);
    sw_monitor_conclude(monitor, probabilities, assessment);
    return SW_OK;
}

void sw_monitor_conclude(sw_monitor *monitor, const float *probabilities,
                         sw_assessment *assessment) {
    const sw_header *header = monitor->model.header;
    float total = 0.0f, expected_level = 0.0f;
    int likeliest = 0;
    for (int level = 0; level < header->levels; level++) {
        total += probabilities[level] >= 0.0f ? probabilities[level] : NAN;
        expected_level += (float)level * probabilities[level];
        if (probabilities[level] > probabilities[likeliest]) likeliest = level;
    }
    if (!(fabsf(total - 1.0f) < 0.01f)) {
        assessment->state = SW_DEGRADED;
        assessment->reason = SW_NETWORK_FAILED;
        return;
    }
    assessment->level = likeliest;
    assessment->score = 100.0f * expected_level / (float)(header->levels - 1);
    for (int level = 0; level < SW_MAX_LEVELS; level++)
        assessment->probabilities[level] = level < header->levels ? probabilities[level] : 0.0f;
    if (assessment->new_window)
        sw_policy_observe(&monitor->policy, assessment->time, sw_seconds(header, header->hop),
                          probabilities, header->levels);
    assessment->alert = current_alert(monitor, assessment->time);
}

sw_status sw_monitor_sequence(const sw_monitor *monitor, int windows, float *sequence) {
    const sw_header *header = monitor->model.header;
    int kept = sw_windows_kept(header);
    if (windows < 0 || windows > monitor->trip.windows || windows > kept) return SW_BAD_ARGUMENT;
    for (int age = windows; age > 0; age--, sequence += header->inputs) {
        int slot = (monitor->trip.sequence_next - age + kept) % kept;
        memcpy(sequence, monitor->sequence + slot * header->inputs,
               header->inputs * sizeof *sequence);
    }
    return SW_OK;
}

const float *sw_monitor_attention(const sw_monitor *monitor) { return monitor->attention; }

const float *sw_monitor_swings(const sw_monitor *monitor) { return monitor->swings; }
