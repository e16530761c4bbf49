/* One model and one vehicle, as constant data. steerwake build writes them into kit_data.c. */
#ifndef STEERWAKE_KIT_H
#define STEERWAKE_KIT_H

#include "steerwake.h"
#include "steerwake_sizes.h"

#ifdef __cplusplus
extern "C" {
#endif

extern const uint32_t sw_kit_image[];
/* A frame's bus is its name's index here. NULL ends the list; with no names, any bus will do. */
extern const char *const sw_kit_buses[];
/* The decode table and the queue. It raises no alert from a model trained on simulated data. */
extern const sw_options sw_kit_options;

/* Opens the model, checks that this CPU and compiler get its features and network right, and starts
 * a monitor in `memory`, which has SW_KIT_MONITOR_BYTES and must outlive it. */
sw_status sw_kit_start(sw_monitor **monitor, void *memory, const sw_options *options);

/* The model's inputs, as the build machine computed them for made-up windows, for that check. */
extern const float sw_kit_test_features[];

#ifdef __cplusplus
}
#endif

#endif
