#include "steerwake_kit.h"

#include "internal.h"

#define TOLERANCE 2e-3f

/* Whether this CPU and compiler get the model's own inputs as the build machine did. */
static bool features_are_right(sw_monitor *monitor, int inputs) {
    const float *features = sw_monitor_test_features(monitor);
    for (int i = 0; i < inputs; i++) {
        float expected = sw_kit_test_features[i];
        if (!(fabsf(features[i] - expected) <= TOLERANCE * fmaxf(1.0f, fabsf(expected))))
            return false;
    }
    return true;
}

sw_status sw_kit_start(sw_monitor **monitor, void *memory, const sw_options *options) {
    sw_model model;
    *monitor = NULL;
    sw_status status = sw_model_open(&model, sw_kit_image, SW_KIT_IMAGE_BYTES);
    if (status == SW_OK)
        status = sw_monitor_init(monitor, memory, SW_KIT_MONITOR_BYTES, &model, options);
    if (status != SW_OK || features_are_right(*monitor, model.header->inputs)) return status;
    *monitor = NULL;
    return SW_SELF_TEST_FAILED;
}
