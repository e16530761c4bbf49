/* The monitor's state, shared by monitor.c (what it does with a row) and intake.c (how rows reach
 * it). */
#ifndef SW_MONITOR_H
#define SW_MONITOR_H

#include <stdatomic.h>

#include "internal.h"

/* What a new trip starts from zero. */
typedef struct sw_trip {
    int64_t last_window, last_slow, last_moving, last_driving;
    int until_hop;
    int ring_next, whole_rows; /* whole_rows: since a signal was last missing, up to a window */
    int taint;                 /* the sum of the ring's `taints` */
    int sequence_next, windows;
    sw_state state;
    bool started, slow, standing, current; /* current: the last hop gave a window */
} sw_trip;

struct sw_monitor {
    /* The pushing side owns these, and the queue up to `pushed`. */
    sw_decoder decoder;
    _Atomic uint32_t pushed, dropped;

    _Atomic uint32_t taken;
    uint32_t queue_size;
    sw_row *queue;
    int64_t tick;
    bool ticked;

    sw_model model;
    uint32_t signals, mapped;
    bool may_alert;
    sw_grid grid;
    sw_health health;
    sw_policy policy;
    sw_trip trip;
    float swings[SW_ANALOG_SIGNALS];

    float *rings;     /* [signals][window] */
    uint8_t *taints;  /* [window]: how unlike lane keeping each row is */
    float *sequence;  /* a ring of [sw_windows_kept][inputs] */
    float *projected; /* a ring of `steps` windows, after the first layer's input weights */
    float *attention;
    float *scratch;
};

/* A network in the core has no more use for a window's features once they are projected. */
static inline int sw_windows_kept(const sw_header *header) {
    return header->layers ? 1 : header->steps;
}

/* Takes one grid row. SW_IDLE unless an assessment is due. */
sw_status sw_monitor_observe(sw_monitor *monitor, const sw_row *row, sw_assessment *assessment);

#endif
