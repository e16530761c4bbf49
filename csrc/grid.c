/* Causal cleaning and resampling: irregular rows in, one row a grid step out. */
#include "internal.h"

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

static void accept(sw_channel *channel, int64_t time, float value, bool in_this_step) {
    int64_t interval = time - channel->time;
    channel->interval = isnan(channel->value) || interval > SW_HOLD ? 0 : (int32_t)interval;
    channel->updated |= value != channel->value;
    channel->time = time;
    channel->value = value;
    if (!in_this_step) return;
    channel->sum += (double)value;
    channel->count++;
}

static bool jumps(const sw_channel *channel, const sw_signal_facts *facts, int64_t time,
                  float value) {
    int64_t elapsed = time - channel->time;
    return !isnan(channel->value) && elapsed <= SW_HOLD &&
           fabsf(value - channel->value) >
               facts->jump + facts->slew * 1e-6f * (float)(int32_t)elapsed;
}

/* A suspect sample waits for the next. If that is back at the old value, it was a spike. */
static void clean(sw_grid *grid, int signal, float value) {
    sw_channel *channel = &grid->channels[signal];
    const sw_signal_facts *facts = &sw_signal_table[signal];
    if (value < facts->least || value > facts->most) {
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
    if (jumps(channel, facts, grid->clock.now, value)) {
        channel->suspect = value;
        channel->suspect_time = grid->clock.now;
    } else {
        accept(channel, grid->clock.now, value, true);
    }
}

static void take_in(sw_grid *grid, const sw_row *row) {
    for (int signal = 0; signal < SW_SIGNALS; signal++) {
        float value = row->values[signal];
        if (isnan(value)) continue;
        if (!grid->seen) { /* until now only ticks have kept time */
            grid->began = grid->origin = grid->clock.now;
            set_index(grid, 0);
        }
        if (sw_is_analog(signal)) clean(grid, signal, value);
        else accept(&grid->channels[signal], grid->clock.now, value != 0.0f, true);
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
            value =
                sw_is_analog(signal) ? (float)(channel->sum / channel->count) : channel->sum > 0;
        out->values[signal] = value;
        grid->silent &= isnan(value) != 0;
        channel->sum = 0.0;
        channel->count_in_last_step = channel->count;
        channel->updated_in_last_step = channel->updated;
        channel->count = 0;
        channel->updated = false;
    }
    set_index(grid, grid->index + 1);
}

/* True with a grid row, if one is due before the clock's time. */
static bool emit_if_due(sw_grid *grid, sw_row *out) {
    int64_t now = grid->clock.now;
    if (!grid->started) {
        grid->started = true;
        grid->began = grid->origin = grid->due = now;
    }
    if (now <= grid->due + grid->tolerance) return false;
    /* An empty row at each end stands for a gap of any length. */
    if (grid->silent) skip_to(grid, now - grid->tolerance - 1);
    emit(grid, out);
    return true;
}

static bool emit_last_step(sw_grid *grid, sw_row *out) {
    if (!grid->started || grid->due > grid->clock.now + grid->tolerance) return false;
    emit(grid, out);
    return true;
}

bool sw_grid_step(sw_grid *grid, const sw_row *row, sw_row *out) {
    for (;;) {
        const sw_row *next = sw_clock_next(&grid->clock, row);
        if (!next) return false;
        if (next->time == SW_END_OF_LOG) return emit_last_step(grid, out);
        if (emit_if_due(grid, out)) return true;
        take_in(grid, next);
        if (next == row) return false;
        sw_clock_release(&grid->clock);
    }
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
