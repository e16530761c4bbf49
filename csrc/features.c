/* The table of feature families, and from windows to the features that a model asks for. */
#include "families.h"

extern const sw_family sw_paper_family, sw_rate_family, sw_presses_family, sw_motion_family,
    sw_slow_family;

static const sw_family *const FAMILIES[] = {&sw_paper_family, &sw_rate_family, &sw_presses_family,
                                            &sw_motion_family, &sw_slow_family};

enum { FAMILY_COUNT = sizeof FAMILIES / sizeof *FAMILIES };

static const sw_family *family_of(int feature) {
    for (int i = 0; i < FAMILY_COUNT; i++)
        if (sw_belongs_to(FAMILIES[i], feature)) return FAMILIES[i];
    return NULL;
}

const char *sw_feature_name(int feature) {
    const sw_family *family = family_of(feature);
    return family ? family->names[feature - family->first_id] : NULL;
}

static int later(int first, int second) { return first > second ? first : second; }

int sw_input_version(const sw_input *input) {
    const sw_family *family = family_of(input->feature);
    if (!family || input->signal >= SW_SIGNALS) return 0;
    return later(family->version, sw_signal_table[input->signal].feature_version);
}

int sw_newest_feature_version(void) {
    int newest = 0;
    for (int i = 0; i < FAMILY_COUNT; i++) newest = later(newest, FAMILIES[i]->version);
    for (int signal = 0; signal < SW_SIGNALS; signal++)
        newest = later(newest, sw_signal_table[signal].feature_version);
    return newest;
}

bool sw_input_is_valid(const sw_input *input, int samples) {
    const sw_family *family = family_of(input->feature);
    if (!family || input->signal >= SW_SIGNALS) return false;
    if (sw_signal_table[input->signal].kind != family->kind) return false;
    if (family->parameters_are_valid) return family->parameters_are_valid(input, samples);
    return input->octave == 0 && input->variant == 0 && input->level == 0.0f;
}

/* The parts of the packet tree, which no other kernel exceeds, after a copy of the window. */
size_t sw_features_scratch(int samples) {
    int floats = SW_PAD + sw_padded(samples, SW_PAD) + SW_BANDS * sw_node_room(samples) +
                 2 * sw_node_room(sw_halved(samples));
    for (int depth = 0; depth <= SW_DEPTH; depth++) {
        floats += sw_node_room(samples) << depth;
        samples = sw_halved(samples);
    }
    return (size_t)floats;
}

uint32_t sw_model_signals(const sw_model *model) {
    uint32_t signals = 0;
    for (int i = 0; i < model->header->inputs; i++) signals |= SW_BIT(model->inputs[i].signal);
    return signals;
}

static bool model_uses(const sw_model *model, const sw_family *family) {
    for (int i = 0; i < model->header->inputs; i++)
        if (sw_belongs_to(family, model->inputs[i].feature)) return true;
    return false;
}

void sw_table_features(const sw_model *model, const float *windows, float *features,
                       float *scratch) {
    sw_feature_job job = {.model = model, .features = features, .scratch = scratch};
    uint32_t signals = sw_model_signals(model);
    for (int signal = 0; signal < SW_SIGNALS; signal++) {
        if (!(signals & SW_BIT(signal))) continue;
        job.windows[signal] = windows;
        windows += model->header->window;
    }
    for (int i = 0; i < FAMILY_COUNT; i++)
        if (model_uses(model, FAMILIES[i])) FAMILIES[i]->compute(&job);
}
