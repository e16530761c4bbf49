/* Assessments as text, for the static program and for Python. Firmware has no use for it.
 * Like snprintf, each call returns the length that the whole text has, whatever fitted. */
#ifndef SW_TEXT_H
#define SW_TEXT_H

#include "steerwake.h"

/* The reason in words, with its signal and figures. Empty if there is none. */
size_t sw_reason_text(const sw_assessment *assessment, char *text, size_t size);

/* The fields of docs/monitor.md. */
typedef struct sw_json_fields {
    int64_t time;
    const char *state, *alert;
    const char *reason, *level; /* NULL for none. Without a level, the next three are not read */
    float score, probabilities[SW_MAX_LEVELS];
    int levels;
    float evidence;
    const char *trained_on;
    size_t trained_on_length;
} sw_json_fields;

/* One JSON object, with no line end. */
size_t sw_assessment_json(const sw_json_fields *fields, char *text, size_t size);

#endif
