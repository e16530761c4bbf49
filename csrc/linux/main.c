/* steerwake-monitor: candump lines in, the JSON lines of `steerwake monitor --json` out. */
#define _DEFAULT_SOURCE
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "profile.h"
#include "steerwake_kit.h"
#include "steerwake_stages.h"
#include "text.h"

static const char USAGE[] =
    "Usage: candump -L can0 | steerwake-monitor [--replay] [MODEL.swb]\n"
    "       steerwake-monitor --profile [MODEL.swb]\n"
    "The vehicle is built in, and so is a model if one was given to steerwake build.\n"
    "--replay says that a pipe carries a recording, as a file on standard input does: a pause is\n"
    "no silent bus, and a model trained on simulated data may alert.\n"
    "SIGUSR1 acknowledges the alert, and SIGUSR2 says that a new driver has taken over.\n";

enum { LONGEST_LINE = 1 << 16, FRAMES = 64, LARGEST_MODEL = 1 << 26, PATIENCE_MS = 100 };

static _Noreturn void fail(const char *subject, const char *problem) {
    fprintf(stderr, "steerwake-monitor: %s: %s\n", subject, problem);
    exit(2);
}

static void check(sw_status status, const char *subject) {
    if (status != SW_OK) fail(subject, sw_status_text(status));
}

/* Unlike the monotonic clock, this one counts a suspend. */
static int64_t steady_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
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

/* ---- The driver's requests ---- */

static volatile sig_atomic_t acknowledged, driver_changed;

static void note_request(int number) {
    if (number == SIGUSR1) acknowledged = 1;
    else driver_changed = 1;
}

static void listen_for_requests(void) {
    struct sigaction action = {.sa_handler = note_request, .sa_flags = SA_RESTART};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGUSR2, &action, NULL);
}

static void obey_requests(sw_monitor *monitor) {
    if (acknowledged) {
        acknowledged = 0;
        sw_monitor_acknowledge(monitor);
    }
    if (driver_changed) {
        driver_changed = 0;
        sw_monitor_reset(monitor);
    }
}

/* ---- From lines to assessments ---- */

typedef struct session {
    sw_monitor *monitor;
    const sw_model *model;
    bool replay;
    sw_lines lines;
    sw_live_clock clock;
    bool has_had_a_frame;
    int64_t last_frame_time;
    int64_t first_times[SW_TIMES_TO_JUDGE];
    size_t first_time_count;
    char *json;
    size_t json_size;
} session;

static void print_assessment(session *run, const sw_assessment *assessment) {
    char reason[256];
    bool has_reason = sw_reason_text(assessment, reason, sizeof reason) > 0;
    sw_json_fields fields = {
        .time = assessment->time,
        .state = sw_state_name(assessment->state),
        .alert = sw_alert_name(assessment->alert),
        .reason = has_reason ? reason : NULL,
        .level = assessment->level >= 0 ? sw_level_name(assessment->level) : NULL,
        .score = assessment->score,
        .evidence = assessment->evidence,
        .levels = run->model->header->levels,
        .trained_on = run->model->trained_on,
        .trained_on_length = run->model->header->trained_on_length,
    };
    memcpy(fields.probabilities, assessment->probabilities, sizeof fields.probabilities);
    size_t length;
    while ((length = sw_assessment_json(&fields, run->json, run->json_size)) >= run->json_size) {
        run->json_size = length + 1;
        run->json = realloc(run->json, run->json_size);
        if (!run->json) check(SW_TOO_SMALL, "an assessment");
    }
    puts(run->json);
}

static void report(session *run) {
    sw_assessment assessment;
    while (sw_monitor_assess(run->monitor, &assessment) == SW_OK)
        print_assessment(run, &assessment);
}

static void refuse_deltas(const session *run) {
    if (sw_times_are_deltas(run->first_times, run->first_time_count))
        fail("standard input", "its times are the deltas of candump -td; use candump -L");
}

static void push_frame(session *run, sw_frame *frame, int64_t arrival) {
    if (run->first_time_count < SW_TIMES_TO_JUDGE) {
        run->first_times[run->first_time_count++] = frame->time;
        if (run->first_time_count == SW_TIMES_TO_JUDGE) refuse_deltas(run);
    }
    if (!run->replay) {
        /* Times stay on the clock of the first frame, whatever that clock does later. */
        if (!run->has_had_a_frame) sw_live_clock_init(&run->clock, frame->time, arrival);
        frame->time = sw_live_clock_place(&run->clock, frame->time, arrival);
    }
    run->has_had_a_frame = true;
    run->last_frame_time = frame->time;
    sw_monitor_push_frame(run->monitor, frame);
    report(run);
}

/* Pushes the whole lines of `text`, and returns how many bytes they were. */
static size_t push_lines(session *run, const char *text, size_t length) {
    sw_frame frames[FRAMES];
    int64_t arrival = steady_time();
    size_t used = 0, count;
    while ((count = sw_candump_read(&run->lines, text, length, &used, frames, FRAMES)) > 0)
        for (size_t i = 0; i < count; i++) push_frame(run, &frames[i], arrival);
    return used;
}

/* Reads what standard input has, and pushes it. False at its end. */
static bool take_input(session *run) {
    static char text[LONGEST_LINE + 1];
    static size_t waiting;
    if (waiting == LONGEST_LINE) fail("standard input", "has a line over 65536 bytes");
    ssize_t got = read(STDIN_FILENO, text + waiting, LONGEST_LINE - waiting);
    if (got < 0) fail("standard input", strerror(errno));
    waiting += (size_t)got;
    if (got == 0 && waiting) text[waiting++] = '\n';
    size_t used = push_lines(run, text, waiting);
    waiting -= used;
    memmove(text, text + used, waiting);
    if (run->lines.too_many_buses) fail("standard input", "has over 32 buses; split it");
    return got > 0;
}

static bool input_is_waiting(void) {
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    return poll(&input, 1, PATIENCE_MS) > 0;
}

static void finish(session *run) {
    refuse_deltas(run); /* the input may have been too short to judge until now */
    /* The bus may have gone on after our messages stopped. */
    const sw_clock *clock = &sw_monitor_grid(run->monitor)->clock;
    if (clock->started && run->last_frame_time + clock->offset - clock->now > 1000000) {
        sw_monitor_tick(run->monitor, run->last_frame_time);
        report(run);
    }
    sw_monitor_tick(run->monitor, SW_END_OF_LOG);
    report(run);
    if (run->lines.unreadable)
        fprintf(stderr, "note: line %llu: skipped %llu cut-off or unreadable line(s)\n",
                (unsigned long long)run->lines.first_unreadable,
                (unsigned long long)run->lines.unreadable);
    if (!sw_monitor_grid(run->monitor)->seen)
        fail("standard input",
             "no frame matched the built-in vehicle; check the bus and use candump -L");
}

static void follow_input(sw_monitor *monitor, const sw_model *model, bool replay) {
    session run = {.monitor = monitor, .model = model, .replay = replay};
    for (int bus = 0; sw_kit_buses[bus]; bus++) strcpy(run.lines.buses[bus], sw_kit_buses[bus]);
    sw_live_clock_init(&run.clock, 0, steady_time());
    for (bool more = true; more;) {
        bool readable = replay || input_is_waiting();
        obey_requests(monitor);
        if (readable) more = take_input(&run);
        if (!replay) sw_monitor_tick(monitor, sw_live_clock_tick(&run.clock, steady_time()));
        report(&run);
        if (fflush(stdout)) fail("standard output", strerror(errno));
    }
    finish(&run);
    free(run.json);
}

int main(int count, char **arguments) {
    listen_for_requests();
    int64_t began = steady_time();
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
        check(sw_profile(&model, NULL, 1000, "the C core", (double)(steady_time() - began) / 1e3,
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
