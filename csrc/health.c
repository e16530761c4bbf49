/* Whether each signal can be believed. Long holds and violent corrections are the very signs of
 * fatigue, so a constant signal is stuck only when others show that it must have moved. */
#include "internal.h"

enum { WITNESSES = 2 };

/* A witness contradicts a constant signal by covering `range`. Speed and throttle have none. */
static const struct witness {
    sw_signal signal;
    float range;
} WITNESS[SW_ANALOG_SIGNALS][WITNESSES] = {
    [SW_STEERING_ANGLE] = {{SW_YAW_RATE, 1.5f}, {SW_ACCEL_LAT, 1.0f}},
    [SW_YAW_RATE] = {{SW_STEERING_ANGLE, 10.0f}, {SW_ACCEL_LAT, 1.5f}},
    [SW_ACCEL_LAT] = {{SW_STEERING_ANGLE, 10.0f}, {SW_YAW_RATE, 3.0f}},
    [SW_ACCEL_LONG] = {{SW_SPEED, 20.0f}},
};

#define LONGEST_UNQUESTIONED_HOLD (15 * SW_SECOND)
/* At the end of a hold, a witness's frame may come before the signal's own. */
#define TIME_TO_ANSWER (3 * SW_SECOND)
#define SMOOTHING_SECONDS 1.0f
#define OUT_OF_SCALE_SECONDS 120.0f

static void start_hold(struct sw_signal_health *own, int64_t time) {
    own->changed = time;
    own->is_contradicted = false;
    for (int i = 0; i < WITNESSES; i++) {
        own->least[i] = INFINITY;
        own->most[i] = -INFINITY;
    }
}

void sw_health_init(sw_health *health) {
    *health = (sw_health){0};
    for (int signal = 0; signal < SW_ANALOG_SIGNALS; signal++)
        health->signals[signal].value = health->signals[signal].smooth = NAN;
}

static void hear_witnesses(sw_health *health, int signal, int64_t time) {
    struct sw_signal_health *own = &health->signals[signal];
    /* Nobody holds a wheel dead still for a minute, so ever less is needed to contradict that. */
    float held = signal == SW_STEERING_ANGLE && time > own->changed + 20 * SW_SECOND
                     ? (float)(time - own->changed) * 1e-6f
                     : 20.0f;
    float leniency = held < 80.0f ? 20.0f / held : 0.25f;
    for (int i = 0; i < WITNESSES && WITNESS[signal][i].range > 0.0f; i++) {
        float value = health->signals[WITNESS[signal][i].signal].smooth;
        if (value < own->least[i]) own->least[i] = value;
        if (value > own->most[i]) own->most[i] = value;
        if (!own->is_contradicted &&
            own->most[i] - own->least[i] > leniency * WITNESS[signal][i].range) {
            own->is_contradicted = true;
            own->contradicted = time;
        }
    }
    if (own->is_contradicted && time - own->contradicted >= TIME_TO_ANSWER &&
        time - own->changed >= LONGEST_UNQUESTIONED_HOLD)
        health->stuck |= SW_BIT(signal);
}

void sw_health_observe_row(sw_health *health, const sw_header *header, const sw_row *row,
                           bool driving) {
    float step = sw_seconds(header, 1), weight = step / (step + SMOOTHING_SECONDS);
    for (int signal = 0; signal < SW_ANALOG_SIGNALS; signal++) {
        struct sw_signal_health *own = &health->signals[signal];
        float value = row->values[signal];
        own->smooth = isnan(own->smooth) ? value : own->smooth + weight * (value - own->smooth);
        if (value != own->value) health->stuck &= ~SW_BIT(signal);
        if (value != own->value || !driving) start_hold(own, row->time);
        else hear_witnesses(health, signal, row->time);
        own->value = value;
    }
}

float sw_swing(sw_signal signal, const float *window, int samples) {
    float least = window[0], most = window[0];
    for (int i = 1; i < samples; i++) {
        least = window[i] < least ? window[i] : least;
        most = window[i] > most ? window[i] : most;
    }
    if (signal == SW_SPEED) return most;
    return signal == SW_THROTTLE && most > least ? most : most - least;
}

void sw_health_observe_swing(sw_health *health, const sw_header *header, sw_signal signal,
                             float swing) {
    bool odd =
        swing > 0.0f && (swing < header->least_swing[signal] || swing > header->most_swing[signal]);
    /* The first odd window already covers its own length of driving. */
    float needed =
        fmaxf(OUT_OF_SCALE_SECONDS - sw_seconds(header, header->window), OUT_OF_SCALE_SECONDS / 2);
    float hop = sw_seconds(header, header->hop),
          *seconds = &health->signals[signal].out_of_scale_seconds;
    *seconds = fminf(fmaxf(*seconds + (odd ? hop : -hop), 0.0f), needed);
    if (*seconds == needed) health->out_of_scale |= SW_BIT(signal);
    if (*seconds == 0.0f) health->out_of_scale &= ~SW_BIT(signal);
}
