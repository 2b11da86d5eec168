#include "core/reports/profile.h"

#include "core/support/hash.h"
#include "core/support/tree.h"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { REPEATED = 10, SCALAR_BYTES = 64 };
static const double long_kernel = 1e-3;

/* The sum of like work. Its `bytes` and `traffic` are totals, and its `threads` the most. */
typedef struct Row {
  Node node; /* By a hash of the place, the activity and the name. */
  Work work;
  char *place;
  size_t count, needless;
  double seconds;
} Row;

typedef struct Fingerprint {
  Node node; /* By host address. */
  uint64_t hash;
} Fingerprint;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static Tree rows, fingerprints;
static size_t row_count;

const char *activity_name(Activity activity) {
  static const char *const names[] = {"to device", "to host", "kernel", "on host"};
  return names[activity];
}

/* The owner, of `size` bytes and with its node first, is added if it is new. */
static void *entry_at(Tree *tree, uintptr_t key, size_t size) {
  Node *node = tree_find(tree, key);
  if (!node) tree_insert(tree, node = allocate_zeroed(1, size), key);
  return node;
}

bool host_is_unchanged(const Rows *host) {
  uint64_t hash = hash_word(1, rows_bytes(host));
  for (size_t i = 0; i < host->count; i++) hash = hash_bytes(hash, row_at(host, i), host->width);
  pthread_mutex_lock(&mutex);
  Fingerprint *last = entry_at(&fingerprints, (uintptr_t)host->first, sizeof *last);
  bool unchanged = last->hash == hash;
  last->hash = hash;
  pthread_mutex_unlock(&mutex);
  return unchanged;
}

static uint64_t hash_text(uint64_t hash, const char *text) {
  return text ? hash_bytes(hash, text, strlen(text) + 1) : hash;
}

void profile_work(const Work *work, double seconds) {
  uint64_t key = hash_word(hash_word(1, work->activity), work->site.line);
  key = hash_text(hash_text(hash_text(key, work->site.file), work->site.name), work->name);
  pthread_mutex_lock(&mutex);
  Row *row = entry_at(&rows, key, sizeof *row);
  if (!row->count++) {
    row->work = *work;
    row->work.bytes = row->work.traffic = 0;
    row->place = site_text(&work->site);
    row_count++;
  }
  row->work.bytes += work->bytes;
  row->work.traffic += work->traffic;
  row->work.threads = larger(row->work.threads, work->threads);
  row->needless += work->needless;
  row->seconds += seconds;
  pthread_mutex_unlock(&mutex);
}

static bool is_copy(const Row *row) { return row->work.activity <= ACTIVITY_DOWNLOAD; }

static int by_cost(const void *a, const void *b) {
  double first = (*(Row *const *)a)->seconds, second = (*(Row *const *)b)->seconds;
  return (first < second) - (first > second);
}

static void print_row(const Row *row, double total, int place_width) {
  fprintf(stderr, "%11.3f %5.1f%% %9zu ", row->seconds * 1e3,
          total > 0 ? 100 * row->seconds / total : 0, row->count);
  if (is_copy(row))
    fprintf(stderr, "%14zu %7.2f", row->work.bytes,
            row->seconds > 0 ? (double)row->work.bytes / row->seconds * 1e-9 : 0);
  else
    fprintf(stderr, "%14s %7s", "", "");
  fprintf(stderr, "  %-*s  %-9s  %s", place_width, row->place, activity_name(row->work.activity),
          row->work.name);
  double rate = row->seconds > 0 ? (double)row->work.traffic / row->seconds : 0;
  if (rate) fprintf(stderr, "  about %.*f GB/s", rate < 1e11 ? 2 : 0, rate * 1e-9);
  if (rate && row->work.peak) fprintf(stderr, ", %.0f%% of peak", 100 * rate / row->work.peak);
  fputc('\n', stderr);
}

static void advise_on_upload(const Row *row) {
  const Site *site = &row->work.site;
  if (row->needless < REPEATED || row->needless < row->count / 2) return;
  if (row->work.bytes <= SCALAR_BYTES * row->count) return;
  char *remedy;
  if (!site->file || strstr(site->name, "update"))
    remedy = format_text("copy it only when the host has changed it");
  else if (row->work.in_host_loop)
    remedy = format_text("put a data region for it around the loop in %s() that holds line %d",
                         site->function, site->line);
  else
    remedy = format_text("put a data region for it around the loop that repeats this line of %s()",
                         site->function);
  say_at(site, "advice",
         "'%s' was copied to the device %zu times, and %zu times the host had not changed it; %s",
         row->work.name, row->count, row->needless, remedy);
  free(remedy);
}

static void advise_on_kernel(const Row *row, double total) {
  if (row->work.threads > 1 || strstr(row->work.site.name, "serial")) return;
  if (row->seconds < total / 4 || row->seconds < long_kernel * (double)row->count) return;
  say_at(&row->work.site, "advice",
         "%s ran on one thread and took %.0f%% of the time; compile with --explain to see why",
         row->work.name, 100 * row->seconds / total);
}

static void print_table(Row *const *sorted, double kernels, double copies) {
  int place_width = sizeof "place" - 1;
  for (size_t i = 0; i < row_count; i++)
    place_width = (int)larger(place_width, strlen(sorted[i]->place));
  fprintf(stderr, "\nacc2gpu profile: %.3f ms computing, %.3f ms copying\n", kernels * 1e3,
          copies * 1e3);
  fprintf(stderr, "%11s %6s %9s %14s %7s  %-*s  %s\n", "ms", "share", "count", "bytes", "GB/s",
          place_width, "place", "what");
  for (size_t i = 0; i < row_count; i++) print_row(sorted[i], kernels + copies, place_width);
}

void print_profile(void) {
  pthread_mutex_lock(&mutex);
  Row **sorted = allocate_zeroed(row_count, sizeof *sorted), **end = sorted;
  double kernels = 0, copies = 0;
  for (Node *node = tree_ceiling(&rows, 0); node; node = tree_next(&rows, node)) {
    Row *row = *end++ = OWNER(node, Row, node);
    *(is_copy(row) ? &copies : &kernels) += row->seconds;
  }
  qsort(sorted, row_count, sizeof *sorted, by_cost);
  print_table(sorted, kernels, copies);
  for (Row **row = sorted; row < end; row++) {
    if ((*row)->work.activity == ACTIVITY_UPLOAD) advise_on_upload(*row);
    if ((*row)->work.activity == ACTIVITY_KERNEL) advise_on_kernel(*row, kernels + copies);
  }
  free(sorted);
  pthread_mutex_unlock(&mutex);
}
