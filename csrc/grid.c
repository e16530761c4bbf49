/* Causal cleaning and resampling: irregular rows in, one row a grid step out. */
#include "internal.h"

/* A sample is suspect if it jumps by more than `step` plus `slew` a second. */
static const struct limits {
    float least, most, step, slew;
} LIMITS[SW_ANALOG_SIGNALS] = {
    [SW_STEERING_ANGLE] = {-1500.0f, 1500.0f, 10.0f, 500.0f},
    [SW_SPEED] = {-50.0f, 350.0f, 5.0f, 50.0f},
    [SW_THROTTLE] = {-5.0f, 105.0f, 30.0f, 1000.0f},
    [SW_ACCEL_LONG] = {-30.0f, 30.0f, 5.0f, 50.0f},
    [SW_ACCEL_LAT] = {-30.0f, 30.0f, 5.0f, 50.0f},
    [SW_YAW_RATE] = {-100.0f, 100.0f, 5.0f, 150.0f},
};

/* Frames of several buses reach a log slightly out of order. That is no step of the clock. */
#define DISORDER (SW_SECOND / 2)
/* Any rate in millihertz has a whole number of steps in this time, so the grid never drifts. */
#define CYCLE (1000 * SW_SECOND)

sw_status sw_grid_init(sw_grid *grid, uint32_t millihertz) {
    if (millihertz < SW_MIN_MILLIHERTZ || millihertz > SW_MAX_MILLIHERTZ) return SW_BAD_ARGUMENT;
    /* Times that were rounded to milliseconds still count as on the grid. */
    int64_t eighth_step = CYCLE / millihertz / 8;
    *grid = (sw_grid){.millihertz = millihertz, .tolerance = eighth_step < 500 ? eighth_step : 500};
    for (int signal = 0; signal < SW_SIGNALS; signal++)
        grid->channels[signal].value = grid->channels[signal].suspect = NAN;
    return SW_OK;
}

static void set_index(sw_grid *grid, int64_t index) {
    grid->origin += index / grid->millihertz * CYCLE;
    grid->index = (uint32_t)(index % grid->millihertz);
    grid->due = grid->origin + (grid->index * CYCLE + grid->millihertz / 2) / grid->millihertz;
}

/* To the last step at or before `time`. */
static void skip_to(sw_grid *grid, int64_t time) {
    int64_t elapsed = time - grid->origin;
    int64_t index = elapsed / CYCLE * grid->millihertz + elapsed % CYCLE * grid->millihertz / CYCLE;
    if (index > grid->index) set_index(grid, index);
}

static void advance_clock(sw_grid *grid, int64_t log_time) {
    int64_t step = log_time + grid->clock_offset - grid->now;
    if (step < -DISORDER) {
        grid->steps_back++;
        if (-step > grid->longest_step_back) grid->longest_step_back = -step;
        grid->clock_offset += grid->last_step - step;
        step = grid->last_step;
    }
    if (step > SW_HOLD) {
        grid->gaps++;
        if (step > grid->longest_gap) grid->longest_gap = step;
    } else if (step > 0) {
        grid->last_step = step;
    }
    if (step > 0) grid->now += step;
}

static void accept(sw_channel *channel, int64_t time, float value, bool in_this_step) {
    channel->time = time;
    channel->value = value;
    if (!in_this_step) return;
    channel->sum += (double)value;
    channel->count++;
}

static bool jumps(const sw_channel *channel, const struct limits *limits, int64_t time,
                  float value) {
    int64_t elapsed = time - channel->time;
    return !isnan(channel->value) && elapsed <= SW_HOLD &&
           fabsf(value - channel->value) >
               limits->step + limits->slew * 1e-6f * (float)(int32_t)elapsed;
}

/* A suspect sample waits for the next. If that is back at the old value, it was a spike. */
static void clean(sw_grid *grid, int signal, float value) {
    sw_channel *channel = &grid->channels[signal];
    const struct limits *limits = &LIMITS[signal];
    if (value < limits->least || value > limits->most) {
        channel->impossible++;
        return;
    }
    if (!isnan(channel->suspect)) {
        int64_t step_began = grid->due - CYCLE / grid->millihertz + grid->tolerance;
        if (fabsf(value - channel->value) < fabsf(value - channel->suspect)) channel->spikes++;
        else
            accept(channel, channel->suspect_time, channel->suspect,
                   channel->suspect_time > step_began);
        channel->suspect = NAN;
    }
    if (jumps(channel, limits, grid->now, value)) {
        channel->suspect = value;
        channel->suspect_time = grid->now;
    } else {
        accept(channel, grid->now, value, true);
    }
}

static void take_in(sw_grid *grid, const sw_row *row) {
    for (int signal = 0; signal < SW_SIGNALS; signal++) {
        float value = row->values[signal];
        if (isnan(value)) continue;
        if (!grid->seen) { /* until now only ticks have kept time */
            grid->began = grid->origin = grid->now;
            set_index(grid, 0);
        }
        if (signal < SW_ANALOG_SIGNALS) clean(grid, signal, value);
        else accept(&grid->channels[signal], grid->now, value != 0.0f, true);
        grid->seen |= SW_BIT(signal);
        grid->silent = false;
    }
}

static void emit(sw_grid *grid, sw_row *out) {
    out->time = grid->due;
    grid->silent = true;
    for (int signal = 0; signal < SW_SIGNALS; signal++) {
        sw_channel *channel = &grid->channels[signal];
        float value = grid->due - channel->time > SW_HOLD ? NAN : channel->value;
        if (channel->count > 1) /* a switch is on if it was on at all, so that a tap is not lost */
            value = signal < SW_ANALOG_SIGNALS ? (float)(channel->sum / channel->count)
                                               : channel->sum > 0;
        out->values[signal] = value;
        grid->silent &= isnan(value) != 0;
        channel->sum = 0.0;
        channel->count = 0;
    }
    set_index(grid, grid->index + 1);
}

bool sw_grid_step(sw_grid *grid, const sw_row *row, sw_row *out) {
    if (row->time == SW_END_OF_LOG) {
        if (!grid->started || grid->due > grid->now + grid->tolerance) return false;
        emit(grid, out);
        return true;
    }
    /* The second test stops a clock that keeps jumping from adding up to an overflow. */
    if (row->time > SW_MAX_TIME || row->time < -SW_MAX_TIME ||
        row->time + grid->clock_offset > 16 * SW_MAX_TIME)
        return false;
    if (!grid->started) {
        grid->started = true;
        grid->began = grid->origin = grid->due = grid->now = row->time;
    }
    advance_clock(grid, row->time);
    if (grid->now > grid->due + grid->tolerance) {
        /* An empty row at each end stands for a gap of any length. */
        if (grid->silent) skip_to(grid, grid->now - grid->tolerance - 1);
        emit(grid, out);
        return true;
    }
    take_in(grid, row);
    return false;
}

size_t sw_resample(sw_grid *grid, const sw_row *rows, size_t count, size_t *next, sw_row *out,
                   size_t capacity) {
    size_t written = 0;
    while (*next < count && written < capacity) {
        if (sw_grid_step(grid, &rows[*next], &out[written])) written++;
        else ++*next;
    }
    return written;
}
