/* The db6 packet tree of a window less its mean, averaged down by 2^octave. At the grid's rate
 * nearly all steering falls in the lowest band. At an eighth of it, weaving has bands of its own.
 */
#include "families.h"

extern const sw_family sw_slow_family;

/* The entropies are in the order of the paper's family, whose kernel computes them. */
enum { FIRST_ID = 27, ENTROPIES = SW_MOMENTS, FIRST_BAND = FIRST_ID + ENTROPIES };

static const char *const NAMES[ENTROPIES + SW_BANDS] = {
    "slow_energy_entropy",   "slow_scale_entropy_0", "slow_scale_entropy_1",
    "slow_scale_entropy_2",  "slow_scale_entropy_3", "slow_scale_entropy_4",
    "slow_scale_entropy_5",  "slow_scale_entropy_6", "slow_scale_entropy_7",
    "slow_singular_entropy", "slow_band_0",          "slow_band_1",
    "slow_band_2",           "slow_band_3",          "slow_band_4",
    "slow_band_5",           "slow_band_6",          "slow_band_7"};

/* A band's `level` is a floor under its size. */
static bool parameters_are_valid(const sw_input *input, int samples) {
    if (input->variant != 0 || input->octave > 7 || samples >> input->octave < SW_MIN_WINDOW)
        return false;
    if (input->feature < FIRST_BAND) return input->level == 0.0f;
    return input->level >= 1e-6f && input->level <= 1e6f;
}

/* Means of 2^octave samples, less their own mean. The last ends with the window. */
static int average_down(const float *window, int samples, int octave, float *slow) {
    int width = 1 << octave, count = samples >> octave;
    const float *next = window + samples - count * width;
    float first = *next, total = 0.0f;
    for (int n = 0; n < count; n++) {
        float sum = 0.0f;
        for (int k = 0; k < width; k++) sum += *next++ - first;
        slow[n] = sum / (float)width;
        total += slow[n];
    }
    for (int n = 0; n < count; n++) slow[n] -= total / (float)count;
    return count;
}

/* The upper median of a band's sizes, by Hoare's selection. It overwrites the band. */
static float median_size(float *values, int samples) {
    int count = sw_band_length(samples), padding = count - samples;
    for (int n = 0; n < count; n++) values[n] = fabsf(values[n]);
    int middle = padding + samples / 2;
    for (int low = 0, high = count - 1; low < high;) {
        float pivot = values[middle];
        int left = low, right = high;
        while (left <= right) {
            while (values[left] < pivot) left++;
            while (pivot < values[right]) right--;
            if (left > right) break;
            float swapped = values[left];
            values[left++] = values[right];
            values[right--] = swapped;
        }
        if (right < middle) low = left;
        if (middle < left) high = right;
    }
    return values[middle];
}

/* Inputs that are all of one signal and one octave. */
static void compute_run(const sw_feature_job *job, int first, int count) {
    const sw_input *inputs = job->model->inputs + first;
    const sw_kernels *kernels = job->model->kernels;
    float *slow = job->scratch, *features = job->features + first;
    int samples = average_down(job->windows[inputs->signal], job->model->header->window,
                               inputs->octave, slow);
    float *scratch = slow + sw_padded(samples, SW_PAD);

    uint32_t wanted_entropies = 0, wanted_bands = 0;
    for (int i = 0; i < count; i++) {
        if (inputs[i].feature < FIRST_BAND)
            wanted_entropies |= SW_BIT(inputs[i].feature - FIRST_ID);
        else wanted_bands |= SW_BIT(inputs[i].feature - FIRST_BAND);
    }
    float entropies[SW_WINDOW_FEATURES];
    if (wanted_entropies)
        kernels->window_features(slow, 1, samples, &wanted_entropies, entropies, scratch);
    float *bands = wanted_bands ? kernels->bands(slow, samples, wanted_bands, scratch) : NULL;

    for (int i = 0; i < count; i++) {
        int band = inputs[i].feature - FIRST_BAND;
        if (band < 0) features[i] = entropies[inputs[i].feature - FIRST_ID];
        else
            features[i] =
                logf(median_size(bands + band * sw_node_room(samples), samples) + inputs[i].level);
    }
}

static bool shares_work(const sw_input *input, const sw_input *first) {
    return sw_belongs_to(&sw_slow_family, input->feature) && input->signal == first->signal &&
           input->octave == first->octave;
}

static void compute(const sw_feature_job *job) {
    const sw_input *inputs = job->model->inputs;
    int count = job->model->header->inputs;
    for (int first = 0; first < count;) {
        int run = 0;
        while (first + run < count && shares_work(&inputs[first + run], &inputs[first])) run++;
        if (run) compute_run(job, first, run);
        first += run ? run : 1;
    }
}

const sw_family sw_slow_family = {.first_id = FIRST_ID,
                                  .count = ENTROPIES + SW_BANDS,
                                  .names = NAMES,
                                  .version = 2,
                                  .kind = SW_ANALOG,
                                  .parameters_are_valid = parameters_are_valid,
                                  .compute = compute};
