#include "server/commands/meter.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "common/clock.h"

static bool report(void *context, double done) {
    enum { WIDTH = 30 };
    static const char bar[WIDTH + 1] = "##############################";
    th_meter *meter = context;
    int64_t now = th_now();
    if (meter->visible && now >= meter->next_draw) {
        meter->next_draw = now + 100 * TH_MILLISECOND;
        meter->drawn = true;
        fprintf(stderr, "\r%s [%-*.*s] %3.0f%%", meter->label, WIDTH, (int)(done * WIDTH), bar,
                done * 100);
    }
    sigset_t pending;
    return sigpending(&pending) != 0 ||
           !(sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM));
}

th_progress th_meter_start(th_meter *meter, const char *label) {
    *meter = (th_meter){label, isatty(STDERR_FILENO), th_now() + 300 * TH_MILLISECOND};
    return (th_progress){report, meter};
}

void th_meter_clear(th_meter *meter) {
    if (atomic_exchange(&meter->drawn, false))
        fputs("\r\033[K", stderr);
}
