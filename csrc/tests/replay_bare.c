/* Replays drive.log through a firmware kit on bare metal, and measures what the core costs there.
 * Under QEMU's -icount shift=0, a SysTick tick is 40 instructions. */
#include <stdio.h>
#include <string.h>

#include "steerwake_kit.h"
#include "steerwake_stages.h"

#define SYSTICK ((volatile uint32_t *)0xE000E010)
enum { INSTRUCTIONS_A_TICK = 40, PAINTED_WORDS = 1024 };
static const uint32_t PAINT = 0xC0FFEE11;

static uint32_t instructions_since(uint32_t ticks) {
    return ((ticks - SYSTICK[2]) & 0xFFFFFF) * INSTRUCTIONS_A_TICK;
}

static uint32_t most(uint32_t a, uint32_t b) { return a > b ? a : b; }

int main(void) {
    static uint8_t memory[SW_KIT_MONITOR_BYTES];
    static sw_lines lines;
    static char line[256];
    sw_monitor *monitor;
    sw_frame frame;
    sw_assessment a;
    uint32_t push = 0, assess = 0, stack = 0;
    volatile uint32_t *top;
    __asm__ volatile("mov %0, sp" : "=r"(top));
    SYSTICK[1] = 0xFFFFFF;
    SYSTICK[0] = 5;
    FILE *log = fopen("drive.log", "r");
    if (!log || sw_kit_start(&monitor, memory, &sw_kit_options) != SW_OK) return 1;
    for (bool more = true; more;) {
        more = fgets(line, sizeof line, log) != NULL;
        if (!more) sw_monitor_tick(monitor, SW_END_OF_LOG);
        if (more && !sw_candump_read(&lines, line, strlen(line), &(size_t){0}, &frame, 1)) continue;
        uint32_t ticks = SYSTICK[2];
        if (more) sw_monitor_push_frame(monitor, &frame);
        push = most(push, instructions_since(ticks));
        for (;;) {
            int painted = lines.count % 4 == 1 ? PAINTED_WORDS : 0; /* a sample's first frame */
            for (int i = 1; i <= painted; i++) top[-i] = PAINT;
            ticks = SYSTICK[2];
            sw_status status = sw_monitor_assess(monitor, &a);
            assess = most(assess, instructions_since(ticks));
            if (status != SW_OK) break;
            while (painted && top[-painted] == PAINT) painted--;
            stack = most(stack, 4 * (uint32_t)painted);
            printf("%s %s %f %f %f\n", sw_state_name(a.state), sw_alert_name(a.alert),
                   (double)a.probabilities[0], (double)a.probabilities[1],
                   (double)a.probabilities[2]);
        }
    }
    printf("%lu %lu %lu\n", (unsigned long)push, (unsigned long)assess, (unsigned long)stack);
    return 0;
}
