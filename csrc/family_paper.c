/* The paper's 17: ten entropies of a db6 wavelet packet tree, and seven moments. */
#include "families.h"

extern const sw_family sw_paper_family;

static const char *const NAMES[SW_WINDOW_FEATURES] = {"energy_entropy",  "scale_entropy_0",
                                                      "scale_entropy_1", "scale_entropy_2",
                                                      "scale_entropy_3", "scale_entropy_4",
                                                      "scale_entropy_5", "scale_entropy_6",
                                                      "scale_entropy_7", "singular_entropy",
                                                      "peak_to_peak",    "abs_mean",
                                                      "variance",        "rms",
                                                      "skewness",        "kurtosis",
                                                      "waveform_factor"};

sw_status sw_window_features(const sw_kernels *kernels, const float *windows, size_t count,
                             int samples, float *features, float *scratch) {
    if (samples < SW_MIN_WINDOW || samples > SW_MAX_WINDOW) return SW_BAD_ARGUMENT;
    bool finite =
        kernels->window_features(windows, count, samples, NULL, features, sw_align(scratch));
    return finite ? SW_OK : SW_NOT_FINITE;
}

static void compute(const sw_feature_job *job) {
    const sw_header *header = job->model->header;
    const sw_input *inputs = job->model->inputs;
    const float *first_window = NULL;
    int row_of[SW_SIGNALS], rows = 0;
    for (int signal = 0; signal < SW_SIGNALS; signal++) {
        row_of[signal] = rows;
        if (!job->windows[signal]) continue;
        if (!first_window) first_window = job->windows[signal];
        rows++;
    }

    /* The kernel skips the bands that no feature needs. */
    uint32_t wanted[SW_SIGNALS] = {0};
    int rows_needed = 0;
    for (int i = 0; i < header->inputs; i++) {
        if (!sw_belongs_to(&sw_paper_family, inputs[i].feature)) continue;
        int row = row_of[inputs[i].signal];
        wanted[row] |= SW_BIT(inputs[i].feature);
        if (row >= rows_needed) rows_needed = row + 1;
    }

    /* All signals go in one call, which gives each a lane for the singular values. */
    float results[SW_SIGNALS][SW_WINDOW_FEATURES];
    job->model->kernels->window_features(first_window, (size_t)rows_needed, header->window, wanted,
                                         *results, job->scratch);
    for (int i = 0; i < header->inputs; i++)
        if (sw_belongs_to(&sw_paper_family, inputs[i].feature))
            job->features[i] = results[row_of[inputs[i].signal]][inputs[i].feature];
}

const sw_family sw_paper_family = {.first_id = SW_ENERGY_ENTROPY,
                                   .count = SW_WINDOW_FEATURES,
                                   .names = NAMES,
                                   .version = 1,
                                   .kind = SW_ANALOG,
                                   .compute = compute};
