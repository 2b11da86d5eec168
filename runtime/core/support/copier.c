/* Threads claim pieces of the oldest job with an atomic counter. Between jobs the helpers spin for
 * a moment, because a transfer is many jobs and waking a thread takes as long as a job does. */
#include "core/support/copier.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { MOST_HELPERS = 8, PIECE = 128 << 10, SHARED_JOB = 4 * PIECE, SPINS = 5000, PAGE = 4096 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t posted = PTHREAD_COND_INITIALIZER;
static Job *_Atomic oldest; /* Changed only under the mutex. */

Range rows_hull(const Rows *rows) {
  if (!rows->scattered) return range_at(rows->first, (rows->count - 1) * rows->pitch + rows->width);
  Range all = {0};
  for (size_t i = 0; i < rows->count; i++) all = hull(all, range_at(row_at(rows, i), rows->width));
  return all;
}

#ifdef __SSE2__
enum { LINE = 64, STREAMS = 4 };

static void relax(void) { _mm_pause(); }

static inline void stream_line(char *to, const char *from) {
  const __m128i *source = (const __m128i *)from;
  __m128i a = _mm_loadu_si128(source), b = _mm_loadu_si128(source + 1);
  __m128i c = _mm_loadu_si128(source + 2), d = _mm_loadu_si128(source + 3);
  _mm_stream_si128((__m128i *)to, a);
  _mm_stream_si128((__m128i *)to + 1, b);
  _mm_stream_si128((__m128i *)to + 2, c);
  _mm_stream_si128((__m128i *)to + 3, d);
}

/* Non-temporal stores spare the read of each line that is overwritten. Prefetchers work within a
 * page, so reading several pages at once keeps more loads in flight. */
static void copy_past_cache(char *to, const char *from, size_t bytes) {
  size_t at = smaller(-(uintptr_t)to % LINE, bytes);
  memcpy(to, from, at);
  for (; at + STREAMS * PAGE <= bytes; at += STREAMS * PAGE)
    for (size_t line = at; line < at + PAGE; line += LINE)
      for (size_t i = line; i < line + STREAMS * PAGE; i += PAGE) stream_line(to + i, from + i);
  for (; at + LINE <= bytes; at += LINE) stream_line(to + at, from + at);
  memcpy(to + at, from + at, bytes - at);
  _mm_sfence();
}
#else
static void relax(void) {}
static void copy_past_cache(char *to, const char *from, size_t bytes) { memcpy(to, from, bytes); }
#endif

static inline void copy_changed(char *host, const char *now, const char *before, size_t bytes,
                                size_t unit) {
  for (size_t at = 0; at < bytes; at += unit)
    if (memcmp(now + at, before + at, unit) != 0) memcpy(host + at, now + at, unit);
}

/* Each unit is a constant, so that its loop makes no calls. */
static void merge_run(const Original *original, char *host, const char *now, size_t bytes) {
  const char *before = (const char *)((uintptr_t)host + original->offset);
  size_t unit = ((uintptr_t)host | bytes) % original->unit ? 1 : original->unit;
  if (!memcmp(now, before, bytes)) return;
  if (unit == sizeof(double))
    copy_changed(host, now, before, bytes, sizeof(double));
  else if (unit == sizeof(float))
    copy_changed(host, now, before, bytes, sizeof(float));
  else
    copy_changed(host, now, before, bytes, 1);
}

/* One call is cheaper than a fault for each page. Where it fails, the faults do the work. */
static void make_writable(const char *host, size_t bytes) {
#ifdef MADV_POPULATE_WRITE
  int error = errno;
  size_t skew = (uintptr_t)host % PAGE;
  madvise((void *)(host - skew), skew + bytes, MADV_POPULATE_WRITE);
  errno = error;
#else
  (void)host, (void)bytes;
#endif
}

static void copy_run(const Job *job, char *host, char *packed, size_t bytes) {
  bool to_host = job->direction == TO_HOST;
  if (to_host && job->rows.original.block) {
    merge_run(&job->rows.original, host, packed, bytes);
    return;
  }
  if (to_host && !memcmp(host, packed, bytes)) return;
  if (job->replaces_pages) make_writable(host, bytes);
  char *to = to_host ? host : packed, *from = to_host ? packed : host;
  if (job->bypass_cache && bytes >= PIECE / 32)
    copy_past_cache(to, from, bytes);
  else
    memcpy(to, from, bytes);
}

static void copy_pieces(Job *job) {
  size_t total = rows_bytes(&job->rows), width = job->rows.width, at;
  while ((at = atomic_fetch_add(&job->claimed, PIECE)) < total)
    for (size_t end = smaller(at + PIECE, total), bytes; at < end; at += bytes) {
      bytes = smaller(width - at % width, end - at);
      copy_run(job, row_at(&job->rows, at / width) + at % width, job->packed + at, bytes);
    }
}

/* The mutex is held for a few instructions, so sleeping on it would cost far more than waiting. */
static void lock(void) {
  for (int spin = 0; spin < SPINS; spin++, relax())
    if (!pthread_mutex_trylock(&mutex)) return;
  pthread_mutex_lock(&mutex);
}

static bool is_exhausted(const Job *job) { return job->claimed >= rows_bytes(&job->rows); }

static Job *join_job(void) {
  int spin = 0;
  for (; spin < SPINS && !oldest; spin++) relax();
  lock();
  if (!oldest && spin == SPINS) pthread_cond_wait(&posted, &mutex);
  while (oldest && is_exhausted(oldest)) oldest = oldest->next;
  Job *job = oldest;
  if (job) job->helpers++;
  pthread_mutex_unlock(&mutex);
  return job;
}

static void *help(void *unused) {
  for (;;) {
    Job *job = join_job();
    if (!job) continue;
    copy_pieces(job);
    job->helpers--;
  }
  return unused;
}

/* Helpers are only an aid: with none, the caller copies everything. They take no signals. */
static void start_helpers(void) {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores)) return;
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  for (size_t left = smaller(CPU_COUNT(&cores) - 1, MOST_HELPERS); left; left--) {
    pthread_t thread;
    if (!pthread_create(&thread, NULL, help, NULL)) pthread_detach(thread);
  }
  pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* Puts `replacement` in the list where `job` is, if it is there. A null job is the list's end. */
static void relink(const Job *job, Job *replacement) {
  if (oldest == job) {
    oldest = replacement;
    return;
  }
  Job *at = oldest;
  while (at && at->next != job) at = at->next;
  if (at) at->next = replacement;
}

static long faults_so_far(void) {
  struct rusage usage;
  return getrusage(RUSAGE_THREAD, &usage) ? 0 : usage.ru_minflt;
}

/* Memory that has been read but never written, as by an upload of what calloc gave, is all one page
 * of zeros. Each write that replaces it interrupts every running thread, so helpers make that
 * several times slower. One page is tried for all. */
static bool meets_zero_pages(const Job *job) {
  static const char zeros[PAGE];
  if (job->direction == TO_DEVICE || job->rows.count > 1) return false;
  char *middle = row_at(&job->rows, 0) + job->rows.width / 2;
  char *page = middle - (uintptr_t)middle % PAGE;
  unsigned char residence;
  if (mincore(page, PAGE, &residence) || !(residence & 1) || memcmp(page, zeros, PAGE) != 0)
    return false;
  long before = faults_so_far();
  copy_run(job, page, job->packed + (page - row_at(&job->rows, 0)), PAGE);
  return faults_so_far() > before;
}

static bool is_shared(const Job *job) {
  return rows_bytes(&job->rows) >= SHARED_JOB && !job->replaces_pages;
}

void start_job(Job *job) {
  job->replaces_pages = is_shared(job) && meets_zero_pages(job);
  if (!is_shared(job)) return;
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_helpers);
  lock();
  relink(NULL, job);
  pthread_mutex_unlock(&mutex);
  pthread_cond_broadcast(&posted);
}

void finish_job(Job *job) {
  copy_pieces(job);
  if (!is_shared(job)) return;
  lock();
  relink(job, job->next);
  pthread_mutex_unlock(&mutex);
  for (size_t spin = 0; job->helpers; spin++) spin < SPINS ? relax() : (void)sched_yield();
}
