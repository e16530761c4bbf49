/* Times a model on this machine. Not part of the core: it uses the heap and stdio. */
#ifndef SW_PROFILE_H
#define SW_PROFILE_H

#include "steerwake.h"

/* Stands in for the network of a model that has none: [steps][inputs] to [levels]. */
typedef void (*sw_predictor)(const float *sequence, float *probabilities);

/* Writes one JSON object, which docs/profiling.md describes. `runtime` must need no escaping. */
sw_status sw_profile(const sw_model *model, sw_predictor predict, int assessments,
                     const char *runtime, double startup_ms, char *json, size_t size);

#endif
