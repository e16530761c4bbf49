/* CAN frames to rows, by a table of rules. */
#include "internal.h"

enum { NO_SENDER = UINT16_MAX };
/* A sender of a single frame was a stray one, once others have sent this many. */
enum { FRAMES_AFTER_A_STRAY = 5 };

static bool fields_are_valid(const sw_rule *rule) {
    _Static_assert(SW_OUTER_SELECTIONS == 2, "each field is listed here");
    const sw_field fields[] = {rule->field,    rule->selector,       rule->sign,
                               rule->validity, rule->outer[0].field, rule->outer[1].field};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        if (fields[i].bits > 64 || fields[i].start >= 8 * SW_MAX_PAYLOAD) return false;
    return true;
}

sw_status sw_decoder_init(sw_decoder *decoder, const sw_rule *rules, size_t rule_count) {
    if (rule_count > SW_MAX_RULES || (rule_count && !rules)) return SW_BAD_ARGUMENT;
    decoder->rules = rules;
    decoder->rule_count = rule_count;
    for (size_t i = 0; i < rule_count; i++) {
        const sw_rule *rule = &rules[i];
        int bits = rule->field.bits;
        bool encoded = rule->encoding == SW_IEEE_FLOAT ? bits == 32 || bits == 64
                                                       : bits > 0 && rule->encoding <= SW_SIGNED;
        if (!encoded || rule->signal >= SW_SIGNALS || !fields_are_valid(rule))
            return SW_BAD_ARGUMENT;
        if (rule->is_alternative && (i == 0 || rules[i - 1].signal != rule->signal))
            return SW_BAD_ARGUMENT;
        decoder->states[i] =
            (sw_rule_state){.value = (double)NAN, .sender = NO_SENDER, .other_sender = NO_SENDER};
    }
    return SW_OK;
}

/* False if the frame ends before the field does. */
static bool read_field(const sw_frame *frame, sw_field field, uint64_t *code) {
    int byte = field.start / 8, bit = field.start % 8;
    *code = 0;
    for (int done = 0; done < field.bits; byte++) {
        if (byte >= frame->length || byte >= SW_MAX_PAYLOAD) return false;
        int available = field.big_endian ? bit + 1 : 8 - bit;
        int taken = field.bits - done < available ? field.bits - done : available;
        int shift = field.big_endian ? available - taken : bit;
        uint64_t part = (uint32_t)frame->data[byte] >> shift & (SW_BIT(taken) - 1);
        *code = field.big_endian ? *code << taken | part : *code | part << done;
        done += taken;
        bit = field.big_endian ? 7 : 0;
    }
    return true;
}

static double physical_value(const sw_rule *rule, uint64_t code) {
    if (rule->first_invalid && code >= rule->first_invalid) return (double)NAN;
    for (int i = 0; i < SW_NO_VALUE_RANGES; i++)
        if (code - rule->no_value[i].first < rule->no_value[i].count) return (double)NAN;
    if (rule->on_codes) return code < 32 && rule->on_codes >> code & 1;
    double number = (double)code;
    if (rule->encoding == SW_SIGNED && code >> (rule->field.bits - 1)) {
        number = -(double)(~code & (UINT64_MAX >> (64 - rule->field.bits))) - 1.0;
    } else if (rule->encoding == SW_IEEE_FLOAT && rule->field.bits == 64) {
        memcpy(&number, &code, sizeof number);
    } else if (rule->encoding == SW_IEEE_FLOAT) {
        float single;
        memcpy(&single, &(uint32_t){(uint32_t)code}, sizeof single);
        number = (double)single;
    }
    return number * rule->scale + rule->offset;
}

/* Takes note of another sender's data. True if ours has fallen silent while others went on. */
static bool sender_is_gone(sw_rule_state *state, int64_t time) {
    if (state->unanswered == 0) state->unanswered_since = (uint32_t)time;
    if (state->unanswered < FRAMES_AFTER_A_STRAY) state->unanswered++;
    if (state->unanswered < FRAMES_AFTER_A_STRAY) return false;
    return !state->sender_has_repeated || (uint32_t)time - state->unanswered_since > SW_HOLD;
}

/* False if the frame ends before one of the fields does. */
static bool read_value(const sw_rule *rule, const sw_frame *frame, double *value) {
    uint64_t code, is_negative = 0, flag = 0;
    if (!read_field(frame, rule->field, &code)) return false;
    if (rule->sign.bits && !read_field(frame, rule->sign, &is_negative)) return false;
    if (rule->validity.bits) {
        if (!read_field(frame, rule->validity, &flag)) return false;
        if (flag >= 32 || !(rule->valid_codes & SW_BIT(flag))) return true;
    }
    *value = physical_value(rule, code);
    if (is_negative) *value = -*value;
    return true;
}

static bool outer_multiplexers_select(const sw_rule *rule, const sw_frame *frame) {
    for (int i = 0; i < SW_OUTER_SELECTIONS && rule->outer[i].field.bits; i++) {
        const sw_selection *outer = &rule->outer[i];
        uint64_t code;
        if (!read_field(frame, outer->field, &code) || code < outer->first || code > outer->last)
            return false;
    }
    return true;
}

static bool apply_rule(const sw_rule *rule, sw_rule_state *state, const sw_frame *frame) {
    if (!outer_multiplexers_select(rule, frame)) return false;
    uint64_t selector;
    bool has_selector = read_field(frame, rule->selector, &selector);
    if (has_selector && (selector < rule->selected[0] || selector > rule->selected[1]))
        return false;
    double value = (double)NAN;
    bool whole = has_selector && read_value(rule, frame, &value);

    uint32_t address = rule->sender ? rule->sender : frame->id & 0xFF;
    uint16_t sender = (uint16_t)((uint32_t)frame->bus << 8 | address);
    if (state->sender != NO_SENDER && sender != state->sender) {
        /* On another bus, the same id may mean something else. */
        bool could_replace = isfinite(value) && frame->bus == state->sender >> 8;
        if (!could_replace || !sender_is_gone(state, frame->time)) {
            state->from_others++;
            if (isfinite(value)) state->other_sender = sender;
            return false;
        }
        state->other_sender = state->sender;
    }
    state->value = value;
    state->time = frame->time;
    if (!isfinite(value)) {
        *(whole ? &state->not_data : &state->too_short) += 1;
        return false;
    }
    state->sender_has_repeated = sender == state->sender;
    state->sender = sender;
    state->unanswered = 0;
    state->samples++;
    return true;
}

/* NaN unless rule `first` is the first of its signal, and every part has a fresh value. */
static float sum_of_parts(const sw_decoder *decoder, size_t first, int64_t now) {
    double sum = 0.0;
    for (size_t i = 0; i < decoder->rule_count; i++) {
        if (decoder->rules[i].signal != decoder->rules[first].signal) continue;
        if (decoder->rules[i].is_alternative) continue;
        if (i < first || (uint64_t)now - (uint64_t)decoder->states[i].time + SW_HOLD > 2 * SW_HOLD)
            return NAN;
        sum += decoder->states[i].value;
    }
    return fabs(sum) < 1e30 ? (float)sum : NAN;
}

static bool decode_frame(sw_decoder *decoder, const sw_frame *frame, sw_row *row) {
    uint32_t matched = 0;
    size_t part = 0; /* a rule and its alternatives share one state */
    for (size_t i = 0; i < decoder->rule_count; i++) {
        const sw_rule *rule = &decoder->rules[i];
        if (!rule->is_alternative) part = i;
        if ((frame->id ^ rule->id) & rule->id_mask) continue;
        if (rule->bus != SW_ANY_BUS && rule->bus != frame->bus) continue;
        if (apply_rule(rule, &decoder->states[part], frame)) matched |= SW_BIT(part);
    }
    if (!matched) return false;
    bool any = false;
    sw_clear_row(row, frame->time);
    for (size_t i = 0; i < decoder->rule_count; i++) {
        float value = matched & SW_BIT(i) ? sum_of_parts(decoder, i, frame->time) : NAN;
        if (isnan(value)) continue;
        int signal = decoder->rules[i].signal;
        row->values[signal] = sw_is_analog(signal) ? value : (float)(value != 0.0f);
        any = true;
    }
    return any;
}

size_t sw_decode(sw_decoder *decoder, const sw_frame *frames, size_t count, sw_row *rows) {
    size_t written = 0;
    for (size_t i = 0; i < count; i++) written += decode_frame(decoder, &frames[i], &rows[written]);
    return written;
}
