/* steerwake-monitor: candump lines in, the JSON lines of `steerwake monitor --json` out. */
#define _POSIX_C_SOURCE 200809L
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "profile.h"
#include "steerwake_kit.h"

static const char USAGE[] =
    "Usage: candump -L can0 | steerwake-monitor [--replay] [MODEL.swb]\n"
    "       steerwake-monitor --profile [MODEL.swb]\n"
    "The vehicle is built in, and so is a model if one was given to steerwake build.\n"
    "--replay says that a pipe carries a recording, as a file on standard input does: a pause is\n"
    "no silent bus, and a model trained on simulated data may alert.\n";

enum { LONGEST_LINE = 1 << 16, FRAMES = 64, LARGEST_MODEL = 1 << 26, PATIENCE_MS = 100 };

static _Noreturn void fail(const char *subject, const char *problem) {
    fprintf(stderr, "steerwake-monitor: %s: %s\n", subject, problem);
    exit(2);
}

static void check(sw_status status, const char *subject) {
    if (status != SW_OK) fail(subject, sw_status_text(status));
}

static int64_t microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void open_model(sw_model *model, const char *path) {
    if (!path) {
        if (SW_KIT_IMAGE_BYTES == 0) fail("no model", "none is built in, so name a .swb file");
        check(sw_model_open(model, sw_kit_image, SW_KIT_IMAGE_BYTES), "the built-in model");
        return;
    }
    struct stat facts;
    FILE *file = fopen(path, "rb");
    if (!file || fstat(fileno(file), &facts)) fail(path, strerror(errno));
    if (facts.st_size > LARGEST_MODEL) check(SW_NOT_A_MODEL, path);
    void *image = malloc((size_t)facts.st_size + 1);
    check(image ? sw_model_open(model, image, fread(image, 1, (size_t)facts.st_size, file))
                : SW_TOO_SMALL,
          path);
    check(model->header->layers ? SW_OK : SW_NEEDS_NETWORK, path);
    fclose(file);
}

static void print_text(const char *text, size_t length) {
    putchar('"');
    for (size_t i = 0; i < length; i++)
        printf(text[i] == '"' || text[i] == '\\' || (uint8_t)text[i] < ' ' ? "\\u%04x" : "%c",
               text[i]);
    putchar('"');
}

static void print_assessment(const sw_model *model, const sw_assessment *a) {
    printf("{\"time\": %.6f, \"state\": \"%s\", \"reason\": ", (double)a->time / 1e6,
           sw_state_name(a->state));
    if (a->reason == SW_NO_REASON) printf("null");
    else if (a->reason < SW_MISSING || a->reason > SW_OUT_OF_SCALE)
        printf("\"%s\"", sw_reason_name(a->reason));
    else printf("\"%s %s\"", sw_signal_name(a->signal), sw_reason_name(a->reason));
    if (a->level < 0) {
        printf(", \"level\": null, \"score\": null, \"probabilities\": null");
    } else {
        printf(", \"level\": \"%s\", \"score\": %.1f, \"probabilities\": ", sw_level_name(a->level),
               (double)a->score);
        for (int level = 0; level < model->header->levels; level++)
            printf("%s\"%s\": %.5f", level ? ", " : "{", sw_level_name(level),
                   (double)a->probabilities[level]);
        putchar('}');
    }
    printf(", \"alert\": \"%s\", \"trained_on\": ", sw_alert_name(a->alert));
    print_text(model->trained_on, model->header->trained_on_length);
    puts("}");
}

static void report(sw_monitor *monitor, const sw_model *model) {
    for (sw_assessment assessment; sw_monitor_assess(monitor, &assessment) == SW_OK;)
        print_assessment(model, &assessment);
}

/* Pushes the whole lines of `text`, and returns how many bytes they were. */
static size_t push_lines(sw_monitor *monitor, const sw_model *model, sw_lines *lines,
                         const char *text, size_t length, int64_t *latest) {
    sw_frame frames[FRAMES];
    size_t next = 0;
    for (size_t count; (count = sw_candump_read(lines, text, length, &next, frames, FRAMES));) {
        for (size_t i = 0; i < count; i++) {
            sw_monitor_push_frame(monitor, &frames[i]);
            report(monitor, model);
        }
        *latest = frames[count - 1].time;
    }
    return next;
}

static void follow_input(sw_monitor *monitor, const sw_model *model, bool replay) {
    static char text[LONGEST_LINE + 1];
    static sw_lines lines;
    for (int bus = 0; sw_kit_buses[bus]; bus++) strcpy(lines.buses[bus], sw_kit_buses[bus]);
    size_t waiting = 0;
    int64_t latest = 0, heard = microseconds();
    for (ssize_t got = 1; got;) {
        if (replay ||
            poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, PATIENCE_MS) > 0) {
            if (waiting == LONGEST_LINE) fail("standard input", "has a line over 65536 bytes");
            if ((got = read(STDIN_FILENO, text + waiting, LONGEST_LINE - waiting)) < 0)
                fail("standard input", strerror(errno));
            waiting += (size_t)got;
            if (!got && waiting) text[waiting++] = '\n';
            int64_t before = latest;
            size_t used = push_lines(monitor, model, &lines, text, waiting, &latest);
            memmove(text, text + used, waiting -= used);
            if (latest != before) heard = microseconds();
        }
        /* Time passes when our messages stop, whether or not others go on. */
        const sw_grid *grid = sw_monitor_grid(monitor);
        int64_t now = replay ? latest : latest + microseconds() - heard;
        if ((!replay || !got) && (!grid->started || llabs(now + grid->clock_offset - grid->now) >
                                                        (replay ? 1000000 : 200000)))
            sw_monitor_tick(monitor, now);
        report(monitor, model);
        if (fflush(stdout)) fail("standard output", strerror(errno));
    }
    sw_monitor_tick(monitor, SW_END_OF_LOG);
    report(monitor, model);
    if (lines.unreadable)
        fprintf(stderr, "note: line %llu: skipped %llu cut-off or unreadable line(s)\n",
                (unsigned long long)lines.first_unreadable, (unsigned long long)lines.unreadable);
    if (!sw_monitor_grid(monitor)->seen)
        fail("standard input",
             "no frame matched the built-in vehicle; check the bus and use candump -L");
}

int main(int count, char **arguments) {
    int64_t began = microseconds();
    struct stat input;
    bool profile = false, replay = !fstat(STDIN_FILENO, &input) && S_ISREG(input.st_mode);
    const char *path = NULL;
    for (int i = 1; i < count; i++) {
        if (!strcmp(arguments[i], "--help")) return fputs(USAGE, stdout) < 0;
        if (!strcmp(arguments[i], "--profile")) profile = true;
        else if (!strcmp(arguments[i], "--replay")) replay = true;
        else if (arguments[i][0] != '-' && !path) path = arguments[i];
        else fail(arguments[i], "unknown argument; see --help");
    }
    sw_model model;
    open_model(&model, path);
    sw_options options = sw_kit_options;
    options.allow_simulated = replay;
    size_t size = sw_monitor_size(&model, &options);
    sw_monitor *monitor;
    check(sw_monitor_init(&monitor, malloc(size), size, &model, &options), "the monitor");
    if (profile) {
        char json[2048];
        check(sw_profile(&model, NULL, 1000, "the C core", (double)(microseconds() - began) / 1e3,
                         json, sizeof json),
              "profiling");
        return puts(json) < 0;
    }
    if (model.header->simulated)
        fprintf(stderr, "note: the model was trained on simulated data%s\n",
                replay ? "" : ", so it raises no alerts");
    follow_input(monitor, &model, replay);
    return fflush(stdout) != 0;
}
