#include "steerwake_kit.h"

#include "internal.h"

static bool features_are_right(const sw_kernels *kernels, void *memory) {
    float features[SW_WINDOW_FEATURES];
    if (sw_window_features(kernels, sw_kit_test_window, 1, SW_MIN_WINDOW, features,
                           sw_align(memory)) != SW_OK)
        return false;
    for (int i = 0; i < SW_WINDOW_FEATURES; i++)
        if (!(fabsf(features[i] - sw_kit_test_features[i]) < 2e-3f)) return false;
    return true;
}

sw_status sw_kit_start(sw_monitor **monitor, void *memory, const sw_options *options) {
    sw_model model;
    *monitor = NULL;
    sw_status status = sw_model_open(&model, sw_kit_image, SW_KIT_IMAGE_BYTES);
    if (status != SW_OK) return status;
    if (!features_are_right(model.kernels, memory)) return SW_SELF_TEST_FAILED;
    return sw_monitor_init(monitor, memory, SW_KIT_MONITOR_BYTES, &model, options);
}
