/* Windows to the features that a model's table asks for, and no others. */
#include "internal.h"

/* The parts of plant_tree, which no other kernel exceeds. */
size_t sw_features_scratch(int samples) {
    int floats = SW_PAD + SW_BANDS * sw_node_room(samples) + 2 * sw_node_room(sw_halved(samples));
    for (int depth = 0; depth <= SW_DEPTH; depth++, samples = sw_halved(samples))
        floats += sw_node_room(samples) << depth;
    return (size_t)floats;
}

sw_status sw_window_features(const sw_kernels *kernels, const float *windows, size_t count,
                             int samples, float *features, float *scratch) {
    if (samples < SW_MIN_WINDOW || samples > SW_MAX_WINDOW) return SW_BAD_ARGUMENT;
    bool finite =
        kernels->window_features(windows, count, samples, NULL, features, sw_align(scratch));
    return finite ? SW_OK : SW_NOT_FINITE;
}

static bool is_motion(const sw_input *input) { return input->feature >= SW_EXCURSIONS; }

bool sw_input_is_valid(const sw_input *input, int samples) {
    if (input->signal >= SW_SIGNALS || input->feature >= SW_FEATURES) return false;
    if ((input->feature == SW_PRESSES) != !sw_is_analog(input->signal)) return false;
    if (!is_motion(input)) return input->octave == 0 && input->variant == 0 && input->level == 0.0f;
    if (input->octave > 12 || input->variant > 3) return false;
    int width = 1 << input->octave;
    return width + 2 * (width << input->variant) <= samples && input->level >= 1e-6f &&
           input->level <= 1e6f;
}

uint32_t sw_model_signals(const sw_model *model) {
    uint32_t signals = 0;
    for (int i = 0; i < model->header->inputs; i++) signals |= SW_BIT(model->inputs[i].signal);
    return signals;
}

static void rate_moments(const sw_model *model, const float *window, float *moments,
                         float *scratch) {
    int samples = model->header->window - 1;
    float hertz = (float)model->header->millihertz / 1000.0f;
    for (int i = 0; i < samples; i++) scratch[i] = (window[i + 1] - window[i]) * hertz;
    model->kernels->moments(scratch, samples, moments, scratch + sw_padded(samples, SW_PAD));
}

static float presses_a_minute(const sw_header *header, const float *window) {
    int presses = 0;
    for (int i = 1; i < header->window; i++) presses += window[i] > window[i - 1];
    return (float)presses * 60.0f / sw_seconds(header, header->window);
}

void sw_table_features(const sw_model *model, const float *windows, float *features,
                       float *scratch) {
    const sw_header *header = model->header;
    const sw_input *inputs = model->inputs;
    const uint32_t paper = SW_BIT(SW_WINDOW_FEATURES) - 1;
    const uint32_t rates = (SW_BIT(SW_MOMENT_COUNT) - 1) << SW_RATE_MOMENTS;
    uint32_t by_signal[SW_SIGNALS] = {0}, wanted[SW_SIGNALS];
    for (int i = 0; i < header->inputs; i++)
        by_signal[inputs[i].signal] |= SW_BIT(inputs[i].feature);
    int row_of[SW_SIGNALS], rows = 0;
    for (int signal = 0; signal < SW_SIGNALS; signal++) {
        row_of[signal] = rows;
        if (by_signal[signal]) wanted[rows++] = by_signal[signal];
    }

    /* All signals in one call, which gives each a lane for the singular values. */
    int paper_rows = rows;
    while (paper_rows && !(wanted[paper_rows - 1] & paper)) paper_rows--;
    float of_window[SW_SIGNALS * SW_WINDOW_FEATURES], of_rate[SW_SIGNALS][SW_MOMENT_COUNT];
    if (paper_rows)
        model->kernels->window_features(windows, (size_t)paper_rows, header->window, wanted,
                                        of_window, scratch);
    for (int row = 0; row < rows; row++)
        if (wanted[row] & rates)
            rate_moments(model, windows + row * header->window, of_rate[row], scratch);

    for (int i = 0, run; i < header->inputs; i += run) {
        int row = row_of[inputs[i].signal], feature = inputs[i].feature;
        const float *window = windows + row * header->window;
        run = 1;
        if (feature < SW_RATE_MOMENTS) {
            features[i] = of_window[row * SW_WINDOW_FEATURES + feature];
        } else if (feature < SW_PRESSES) {
            features[i] = of_rate[row][feature - SW_RATE_MOMENTS];
        } else if (feature == SW_PRESSES) {
            features[i] = presses_a_minute(header, window);
        } else {
            while (i + run < header->inputs && is_motion(&inputs[i + run]) &&
                   inputs[i + run].signal == inputs[i].signal)
                run++;
            model->kernels->motion(inputs + i, run, window, header->window, features + i, scratch);
        }
    }
}
