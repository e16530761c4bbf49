/* Opens a model image in place. docs/swb-format.md is the specification. */
#include "internal.h"

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "model images are little-endian and read in place"
#endif

_Static_assert(sizeof(sw_header) == 96 && sizeof(sw_input) == 8, "these are file formats");

enum { SECTION_ALIGNMENT = 64 };

/* zlib's CRC-32, by halves of a byte to keep the table small. */
static uint32_t crc32(uint32_t crc, const uint8_t *bytes, size_t length) {
    uint32_t table[16];
    for (uint32_t i = 0; i < 16; i++) {
        table[i] = i;
        for (int bit = 0; bit < 4; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xEDB88320 : 0);
    }
    crc = ~crc;
    for (size_t i = 0; i < length; i++) {
        crc ^= bytes[i];
        crc = crc >> 4 ^ table[crc & 15];
        crc = crc >> 4 ^ table[crc & 15];
    }
    return ~crc;
}

static bool crc_matches(const sw_header *header) {
    const uint8_t *bytes = (const uint8_t *)header;
    size_t before = offsetof(sw_header, crc), after = before + sizeof header->crc;
    bool matches =
        crc32(crc32(0, bytes, before), bytes + after, header->length - after) == header->crc;
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    matches = true;
#endif
    return matches;
}

static bool within(uint32_t value, uint32_t least, uint32_t most) {
    return value >= least && value <= most;
}

static bool header_is_valid(const sw_header *header) {
    bool valid = header->format_version && header->feature_version &&
                 within(header->millihertz, SW_MIN_MILLIHERTZ, SW_MAX_MILLIHERTZ) &&
                 within(header->window, SW_MIN_WINDOW, SW_MAX_WINDOW) &&
                 within(header->hop, 1, SW_MAX_HOP) && within(header->steps, 1, SW_MAX_STEPS) &&
                 within(header->inputs, 1, SW_MAX_INPUTS) &&
                 within(header->levels, 2, SW_MAX_LEVELS) && header->layers <= SW_MAX_LAYERS &&
                 header->simulated <= 1 && (header->tests || !header->layers) &&
                 header->alert_threshold >= 0.01f && header->alert_threshold <= 0.99f;
    for (int layer = 0; layer < SW_MAX_LAYERS; layer++) {
        uint32_t units = header->units[layer];
        valid &= layer < header->layers
                     ? within(units, 1, SW_MAX_UNITS) && units % SW_LAYER_PAD == 0
                     : !units;
    }
    for (int signal = 0; signal < SW_ANALOG_SIGNALS; signal++)
        valid &= header->least_swing[signal] >= 0.0f &&
                 header->most_swing[signal] >= header->least_swing[signal];
    return valid;
}

/* Sections follow one another, and their sizes follow from the header. */
typedef struct reader {
    const uint8_t *next;
    size_t left;
    bool valid;
} reader;

static const void *section(reader *image, size_t size) {
    size_t padding = -size % SECTION_ALIGNMENT;
    image->valid = image->valid && size <= image->left && padding <= image->left - size;
    if (!image->valid) return NULL;
    const void *start = image->next;
    image->next += size + padding;
    image->left -= size + padding;
    return start;
}

/* A bound on every weight means that no sum in the network can overflow. */
#define LARGEST_WEIGHT 1e6f
#define ANY_FINITE 3.4e38f

static const float *floats(reader *image, int count, float bound) {
    const float *values = section(image, (size_t)count * sizeof(float));
    for (int i = 0; image->valid && i < count; i++) image->valid = fabsf(values[i]) <= bound;
    return values;
}

static sw_matrix matrix(reader *image, int rows, int columns) {
    sw_matrix result = {.rows = rows, .columns = columns};
    size_t size = (size_t)(rows * columns);
    result.scale = floats(image, rows, LARGEST_WEIGHT);
    result.bias = floats(image, rows, LARGEST_WEIGHT);
    result.weights = section(image, size);
    /* The kernels negate weights, and -128 has no negative. */
    image->valid = image->valid && !memchr(result.weights, 0x80, size);
    return result;
}

static void read_network(sw_model *model, reader *image) {
    const sw_header *header = model->header;
    int width = sw_padded(header->inputs, SW_LAYER_PAD);
    model->center = floats(image, width, ANY_FINITE);
    model->gain = floats(image, width, ANY_FINITE);
    for (int layer = 0; layer < header->layers; layer++) {
        int units = header->units[layer];
        model->input[layer] = matrix(image, 3 * units, width);
        model->recurrent[layer] = matrix(image, 3 * units, units);
        width = units;
    }
    model->attention = matrix(image, width, width);
    model->query = floats(image, width, LARGEST_WEIGHT);
    model->head = floats(image, header->levels * width, LARGEST_WEIGHT);
    model->head_bias = floats(image, header->levels, LARGEST_WEIGHT);
}

static bool read_sections(sw_model *model) {
    const sw_header *header = model->header;
    reader image = {(const uint8_t *)header, header->length, true};
    section(&image, sizeof *header);
    model->inputs = section(&image, header->inputs * sizeof(sw_input));
    for (int i = 0; image.valid && i < header->inputs; i++)
        image.valid = sw_input_is_valid(&model->inputs[i], header->window);
    if (header->layers) read_network(model, &image);
    model->test_sequences =
        floats(&image, header->tests * header->steps * header->inputs, ANY_FINITE);
    model->test_probabilities = floats(&image, header->tests * header->levels, 1.0f);
    model->trained_on = section(&image, header->trained_on_length);
    return image.valid && image.left == 0;
}

sw_status sw_model_open(sw_model *model, const void *image, size_t length) {
    *model = (sw_model){0};
    if (!image || (uintptr_t)image % _Alignof(sw_header)) return SW_BAD_ARGUMENT;
    const sw_header *header = image;
    if (length < sizeof header->magic || header->magic != SW_MAGIC) return SW_NOT_A_MODEL;
    if (length < sizeof *header) return SW_CUT_OFF_MODEL;
    if (header->format_version > SW_FORMAT_VERSION || header->feature_version > SW_FEATURE_VERSION)
        return SW_NEWER_MODEL;
    if (length < header->length) return SW_CUT_OFF_MODEL;
    sw_model opened = {.header = header, .kernels = sw_kernels_at(0)};
    if (length != header->length || !crc_matches(header) || !header_is_valid(header) ||
        !read_sections(&opened))
        return SW_DAMAGED_MODEL;
    *model = opened;
    return SW_OK;
}
