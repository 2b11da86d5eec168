/* The host is process 0 with a row for each thread, and device N is process N + 1. */
#include "core/reports/timeline.h"

#include "core/devices/settings.h"
#include "core/support/tree.h"
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { VERSION = 1 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static FILE *file;
static bool closed;
static Tree named_rows;

static _Noreturn void fail_to_write(void) {
  fail_at(&(Site){0}, "cannot write the timeline to '%s': %s", settings.timeline, strerror(errno));
}

/* The length of the UTF-8 character at `text`, or 0 if it is not a valid one. */
static int character_length(const unsigned char *text) {
  int length = *text >= 0xf5 ? 0 : *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : *text >= 0xc2 ? 2 : 0;
  if (!length) return *text < 0x80;
  unsigned char low = *text == 0xe0 ? 0xa0 : *text == 0xf0 ? 0x90 : 0x80;
  unsigned char high = *text == 0xed ? 0x9f : *text == 0xf4 ? 0x8f : 0xbf;
  for (int i = 1; i < length; i++, low = 0x80, high = 0xbf)
    if (text[i] < low || text[i] > high) return 0;
  return length;
}

/* Bytes that are not UTF-8 are taken as Latin-1. */
static void print_string(const char *text) {
  fputc('"', file);
  for (const unsigned char *at = (const unsigned char *)text; *at;) {
    int length = character_length(at);
    if (!length || *at < ' ' || *at == '"' || *at == '\\')
      fprintf(file, "\\u%04x", *at++);
    else
      at += fwrite(at, length, 1, file) ? length : 1;
  }
  fputc('"', file);
}

static void open_file(void) {
  if (file) return;
  if (!(file = fopen(settings.timeline, "we"))) fail_to_write();
  fprintf(file,
          "{\"otherData\":{\"format\":\"acc2gpu-timeline\",\"version\":%d},\"traceEvents\":[\n"
          "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":0,\"args\":{\"name\":\"host\"}}",
          VERSION);
}

static void print_name(const char *what, int process, long row, const char *prefix, long number) {
  fprintf(file, ",\n{\"ph\":\"M\",\"name\":\"%s\",\"pid\":%d,\"tid\":%ld,\"args\":{\"name\":\"%s",
          what, process, row, prefix);
  if (number >= 0) fprintf(file, " %ld", number);
  fputs("\"}}", file);
}

/* Row 1 of a device is its synchronous queue, and row N + 2 is queue N. */
static void name_row(int process, long row) {
  uintptr_t key = (uintptr_t)process << 32 | row;
  if (tree_find(&named_rows, key)) return;
  tree_insert(&named_rows, allocate_zeroed(1, sizeof(Node)), key);
  if (process) print_name("process_name", process, row, "device", process - 1);
  const char *prefix = !process ? "thread" : row == 1 ? "synchronous queue" : "queue";
  print_name("thread_name", process, row, prefix, process ? row - 2 : row);
}

/* Whole nanoseconds are printed, since the program's locale may have a decimal comma. */
static void print_time(const char *key, double seconds) {
  long long nanoseconds = seconds > 0 ? (long long)(seconds * 1e9) : 0;
  fprintf(file, ",\"%s\":%lld.%03lld", key, nanoseconds / 1000, nanoseconds % 1000);
}

static void print_span(const Work *work, const char *category, int process, long row, double start,
                       double seconds) {
  pthread_mutex_lock(&mutex);
  if (!closed) {
    char *place = site_text(&work->site);
    open_file();
    name_row(process, row);
    fprintf(file, ",\n{\"ph\":\"X\",\"cat\":\"%s\",\"pid\":%d,\"tid\":%ld", category, process, row);
    print_time("ts", start);
    print_time("dur", seconds);
    fputs(",\"name\":", file);
    print_string(work->name);
    fputs(",\"args\":{\"place\":", file);
    print_string(place);
    if (work->bytes) fprintf(file, ",\"bytes\":%zu", work->bytes);
    if (work->threads) fprintf(file, ",\"threads\":%zu", work->threads);
    if (work->traffic) fprintf(file, ",\"estimated_bytes\":%zu", work->traffic);
    if (work->traffic && work->peak && seconds > 0)
      fprintf(file, ",\"percent_of_peak\":%.0f",
              100 * (double)work->traffic / seconds / work->peak);
    fputs("}}", file);
    free(place);
  }
  pthread_mutex_unlock(&mutex);
}

void timeline_work(const Work *work, int device, int queue, double start, double seconds) {
  long row = queue == acc_async_sync ? 1 : queue + 2L;
  print_span(work, activity_name(work->activity), device + 1, row, start, seconds);
}

void timeline_directive(const Site *site, double start, double seconds) {
  print_span(&(Work){.site = *site, .name = site->name}, "directive", 0, gettid(), start, seconds);
}

void close_timeline(void) {
  pthread_mutex_lock(&mutex);
  open_file();
  closed = true;
  fputs("\n]}\n", file);
  if (ferror(file) || fclose(file)) fail_to_write();
  pthread_mutex_unlock(&mutex);
}
