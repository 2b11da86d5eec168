"""The run-time reports find a planted fault, and leave a correct program alone."""

import json
import re
from itertools import pairwise

from scratch import ROOT, ScratchCase

SMOOTHING = """#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
  int n = 1000, keep = argc > 1;
  double *in = calloc(n, sizeof *in), *out = calloc(n, sizeof *out);
  in[500] = 3;
#pragma acc data copyin(in[0:n]) copy(out[0:n]) if(keep) /* data */
  for (int step = 0; step < 50; step++) {
#pragma acc parallel loop copyin(in[0:n]) copy(out[0:n]) async(step % 2 + 1) /* region */
    for (int i = 1; i < n - 1; i++) out[i] += in[i - 1] + in[i + 1];
#pragma acc wait
    if (!keep) out[0] = step;
  }
  printf("%g\\n", out[499]);
  free(in);
  free(out);
}
"""

FAULTY = """#include <stdio.h>
int main(void) {
  int chain[300] = {0};
  static float drift[300];
#pragma acc parallel loop independent copy(chain[20:280]) /* chain */
  for (int i = 21; i < 300; i++) chain[i] = chain[i - 1] + 1;
  for (int i = 0; i < 300; i++) drift[i] = 1 + i % 2 * 1e-5f;
#pragma acc parallel loop independent copy(drift) /* drift */
  for (int i = 1; i < 300; i++) drift[i] = drift[i - 1];
  puts("done");
}
"""

DUMPER = """#include <openacc.h>
int main(void) {
  int a[8];
#pragma acc enter data create(a[0:2]) /* low */
#pragma acc data create(a[5:3]) /* high */
  acc_present_dump();
}
"""

RACY = """int main(void) {
  int out[64], scratch[8] = {0}, slot[8] = {0};
#pragma acc parallel loop gang num_gangs(8) copy(scratch) copyout(out) /* race */
  for (int i = 0; i < 8; i++) {
    int before = scratch[slot[i]];
    scratch[slot[i]] = i + 1;
#pragma acc loop vector
    for (int j = 0; j < 8; j++) out[8 * i + j] = before + j;
  }
}
"""

STREAMS = """enum { N = 10000 };
static double a[N], b[N], c[N], d[N];
int main(void) {
  struct { double *in, *out, *idle; } s = {a, b, c}, *p = &s;
  double *rows[2] = {c, d};
#pragma acc data copy(a, b, c, d)
  {
#pragma acc parallel loop
    for (int i = 0; i < N; i++) a[i] = b[i] + c[i];
#pragma acc parallel loop
    for (int i = 0; i < N; i++) a[i] += b[i];
#pragma acc parallel loop
    for (int i = 0; i < 5000; i++) a[i] = 1;
#pragma acc kernels
    {
      for (int i = 0; i < N; i++) a[i] = b[i];
      for (int i = 0; i < N; i++) c[i] = a[i * 7L % N];
    }
#pragma acc parallel loop copyin(s, s.in[0:N], s.out[0:N], s.idle[0:N])
    for (int i = 0; i < N; i++) p->out[i] = p->in[i];
  }
#pragma acc parallel loop collapse(2) copy(rows[0:2][0:N])
  for (int r = 0; r < 2; r++)
    for (int i = 0; i < N; i++) rows[r][i] = i;
}
"""

# Each kernel's bytes, in planes of 40 by 50 doubles, or none where the data decides.
FOOTPRINTS = """static double u[3][40 * 50], v[3][40 * 50];
static int start[2001], where[2000];
#define AT(i, j) ((i) * m + (j))
static double mean(const double *p, int m) { return p[-1] + p[1] + p[-m] + p[m]; }
void run(int n, int m, int k) {
#pragma acc data copy(u, v, start, where)
  {
#pragma acc parallel loop collapse(2) /* 2 */
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++) v[k][AT(i, j)] = u[k][AT(i, (j + 1) % m)] + u[k][AT(i, j)];
#pragma acc parallel loop /* 1.8 */
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++) v[0][AT(i, j)] = mean(&u[0][AT(i, j)], m);
#pragma acc parallel loop /* 4 */
    for (int i = 0; i < n * m; i++) {
      double sum = 0;
      for (int c = 0; c < 3; c++) sum += u[c][i];
      if (i == 0) v[1][i] = v[2][i];
      v[0][i] = sum;
    }
#pragma acc parallel loop /* 1.5 */
    for (int i = 0; i < n * m; i++) v[0][i] = u[0][where[i]];
#pragma acc parallel loop /* 1 */
    for (int i = 0; i < n; i++)
      for (int j = 0; j <= i + 5; j++) v[0][AT(i, j)] = u[0][AT(i, j)];
#pragma acc parallel loop /* 0 */
    for (int i = 0; i < n * m; i++)
      for (int j = start[i]; j < start[i + 1]; j++) v[0][i] += u[0][j];
#pragma acc parallel loop /* 0 */
    for (int i = 0; i < n * m; i++)
      if (where[i]) v[0][i] += u[0][i];
  }
}
int main(void) { run(40, 50, 1); }
"""

SLOTS = """enum { N = 600 };
struct list { int count, *items; };
int drawn, table[N];
#pragma acc declare create(drawn, table)
#pragma acc routine seq
int draw_elsewhere(int *next);
#pragma acc routine seq
static void push(int value) {
  int slot;
#pragma acc atomic capture
  slot = drawn++;
  table[slot] = value;
}
int main(void) {
  static int out[N], ends[4], bins[4][N];
  int next = 0, *rows[4] = {bins[0], bins[1], bins[2], bins[3]};
  struct list list = {0, out}, *p = &list;
  long sum = 0;
#pragma acc parallel loop copy(next) reduction(+:sum)
  for (int i = 0; i < N; i++) {
    int slot;
#pragma acc atomic capture
    { next += 1; slot = next; }
    out[slot - 1] = i;
    sum += (long)slot * i;
  }
#pragma acc parallel loop
  for (int i = 0; i < N; i++) push(i);
#pragma acc parallel loop copy(list, list.items[0:N])
  for (int i = 0; i < N; i++) {
    int slot;
#pragma acc atomic capture
    { slot = p->count; p->count++; }
    p->items[slot] = i;
  }
  list.count = 0;
#pragma acc parallel loop copy(list, list.items[0:N])
  for (int i = 0; i < N; i++) {
    int slot;
#pragma acc atomic capture
    slot = list.count++;
    list.items[slot] = i;
  }
#pragma acc parallel loop copy(rows[0:4][0:N])
  for (int i = 0; i < N; i++) {
    int slot;
#pragma acc atomic capture
    slot = ends[i % 4]++;
    rows[i % 4][slot] = i;
  }
  next = 0;
#pragma acc parallel loop copy(next)
  for (int i = 0; i < N; i++) out[draw_elsewhere(&next)] = i;
  next = N;
#pragma acc kernels loop independent
  for (int i = 0; i < N; i++) {
#pragma acc atomic capture
    out[i] = --next;
  }
#pragma acc parallel loop /* wrong */
  for (int i = 1; i < N; i++) out[i] = out[(i - 1) % N] + 1;
}
"""
DRAW = """#pragma acc routine seq
int draw_elsewhere(int *next) {
  int slot;
#pragma acc atomic capture
  slot = (*next)++;
  return slot;
}
"""

CORRECT = """#include <math.h>
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>
enum { N = 400000 };
static const int weights[2] = {3, 5};
static int scale;
#pragma acc declare create(scale)
#pragma acc routine seq
static int scaled(int i) { return scale * weights[i % 2]; }
int main(void) {
  struct { char tag; float *x; } v = {'v', malloc(N * sizeof(float))};
  int order[64], next = 0, *own = acc_malloc(64 * sizeof *own);
  double unused[64];
  float sum = 0;
  scale = 2;
#pragma acc update device(scale)
  scale = v.x[1] = -1;
#pragma acc data copyin(v) create(v.x[0:N], unused)
  {
#pragma acc parallel loop async
    for (int i = 0; i < N; i++) v.x[i] = 0.1f * scaled(i);
#pragma acc parallel loop reduction(+:sum) wait
    for (int i = 0; i < N; i++) sum += v.x[i];
#pragma acc parallel loop
    for (int i = 0; i < 8; i++) unused[i] = sqrt(i - 4.0);
  }
#pragma acc parallel loop copy(next) copyout(order)
  for (int i = 0; i < 64; i++) {
    int mine;
#pragma acc atomic capture
    mine = next++;
    order[mine] = i;
  }
#pragma acc parallel loop deviceptr(own) /* own */
  for (int i = 0; i < 64; i++) own[i] = i;
  printf("%.0f %d %d %g\\n", sum / 1e4, next, scale, v.x[1]);
  free(v.x);
}
"""


class ReportCase(ScratchCase):
    backend = "emu"

    def build(self, source, name="p.c", *flags):
        self.source, self.name = source, name
        self.call(["acc2gpu", "-O1", *flags, self.write(name, source).name, "-o", "p", "-lm"])

    def place(self, mark):
        line = self.source[: self.source.index(f"/* {mark} */")].count("\n") + 1
        return f"{self.name}:{line}"


def table_of(report):
    row = r"^ *([\d.]+) +[\d.]+% +(\d+) +(?:(\d+) +[\d.]+ +)?(\S+) +(to \w+|kernel|on host) +(.+)$"
    return re.findall(row, report, re.MULTILINE)


class Profile(ReportCase):
    def test_profile_and_trace_count_the_copies(self):
        self.build(SMOOTHING)
        region, data = self.place("region"), self.place("data")
        self.assertEqual(self.call("./p").stderr, "")

        wasteful = self.call("./p", ACC2GPU_PROFILE="1").stderr
        table = table_of(wasteful)
        times = [float(row[0]) for row in table]
        self.assertEqual(times, sorted(times, reverse=True))
        self.assertIn(("50", "400000", region, "to device", "in[0:n]"), [row[1:] for row in table])
        self.assertIn(("50", "", region, "kernel"), [row[1:5] for row in table])
        self.assertIn(f"{region}: advice: 'in[0:n]' was copied to the device 50 times", wasteful)
        self.assertIn("data region for it around the loop in main()", wasteful)
        self.assertNotIn("advice: 'out", wasteful)

        thrifty = self.call("./p keep", NVCOMPILER_ACC_TIME="1").stderr
        self.assertIn(("1", "8000", data, "to host"), [row[1:5] for row in table_of(thrifty)])
        self.assertNotIn("advice", thrifty)

        on_host = self.call("./p", ACC2GPU_PROFILE="1", ACC_DEVICE_TYPE="host").stderr
        self.assertEqual([row[1:5] for row in table_of(on_host)], [("50", "", region, "on host")])

        trace = self.call("./p keep", ACC2GPU_TRACE="1").stderr.splitlines()
        self.assertEqual(len(trace), 53)
        self.assertEqual(trace[0], f"{data}: trace: upload in[0:n], 8000 bytes, device 0")
        self.assertRegex(trace[3], rf"{region}: trace: launch \w+, grid .*, queue 2$")
        launches = self.call("./p", NVCOMPILER_ACC_NOTIFY="1")
        self.assertEqual(len(launches.stderr.splitlines()), 50)
        self.assertNotIn("upload", launches.stderr)

    def test_each_kernel_has_its_share_of_the_peak(self):
        self.build(STREAMS, "p.c", "--disable=group,fuse")
        profile = self.call("./p", ACC2GPU_PROFILE="1", ACC2GPU_TIMELINE="t.json").stderr
        events = json.loads(self.read("t.json"))["traceEvents"]
        kernels = [event for event in events if event.get("cat") == "kernel"]
        arrays = [round(k["args"]["estimated_bytes"] / 80000, 1) for k in kernels]
        self.assertEqual(arrays, [3, 3, 0.5, 2, 2, 2, 2])
        for kernel in kernels:
            share = kernel["args"]["estimated_bytes"] / kernel["dur"] / 10
            self.assertAlmostEqual(kernel["args"]["percent_of_peak"], share, delta=1)
            row = rf" {kernel['name']}  about [\d.]+ GB/s, (\d+)% of peak\n"
            self.assertAlmostEqual(int(re.search(row, profile)[1]), share, delta=1)

    def test_the_estimate_follows_what_a_launch_touches(self):
        self.write("p.c", FOOTPRINTS)
        self.call("acc2gpu --disable=group p.c -o p")
        profile = self.call("./p", ACC2GPU_PROFILE="1", ACC2GPU_TIMELINE="t.json").stderr
        events = json.loads(self.read("t.json"))["traceEvents"]
        kernels = [event["args"] for event in events if event.get("cat") == "kernel"]
        planes = [round(kernel.get("estimated_bytes", 0) / 16000, 1) for kernel in kernels]
        self.assertEqual(planes, [float(n) for n in re.findall(r"/\* (\S+) \*/", FOOTPRINTS)])
        self.assertEqual(profile.count("of peak"), 5)

    def test_no_gpu_is_said_once(self):
        self.build(SMOOTHING)
        ran = self.call("./p", ACC2GPU_EMU_FAULT="no-device")
        self.assertEqual(ran.stdout, "150\n")
        self.assertRegex(ran.stderr, r"\Aacc2gpu: warning: no GPU found .* on the host\n\Z")


class Timeline(ReportCase):
    def test_a_row_for_each_queue(self):
        self.build(SMOOTHING, 'é "%s".c')
        self.call("./p keep", ACC2GPU_TIMELINE="t.json")
        timeline = json.loads(self.read("t.json"))
        self.assertEqual(timeline["otherData"]["version"], 1)
        events = timeline["traceEvents"]
        rows = {
            (event["pid"], event["tid"]): event["args"]["name"]
            for event in events
            if event["name"] == "thread_name"
        }
        kernels = [event for event in events if event.get("cat") == "kernel"]
        self.assertEqual([rows[k["pid"], k["tid"]] for k in kernels], ["queue 1", "queue 2"] * 25)
        self.assertEqual({k["args"]["place"] for k in kernels}, {self.place("region")})
        for earlier, later in pairwise(kernels):
            self.assertLessEqual(earlier["ts"] + earlier["dur"], later["ts"])
        unwritable = self.call("./p", status=1, ACC2GPU_TIMELINE="missing/t.json")
        self.assertIn("cannot write the timeline to 'missing/t.json'", unwritable.stderr)


class Verify(ReportCase):
    def test_slots_drawn_by_atomic_capture_raise_no_alarm(self):
        self.build(SLOTS, "p.c", "-w", self.write("draw.c", DRAW))
        report = self.call("./p", status=1, ACC2GPU_VERIFY="1").stderr
        self.assertEqual(re.findall(r"(\S+): error", report), [self.place("wrong")])
        noted = re.findall(r"(\S+): note: .* the order of atomic operations", report)
        self.assertEqual(len(set(noted)), 7)

    def test_swapped_attached_pointers_raise_no_alarm(self):
        self.build((ROOT / "testsuite/programs/run/time_steps.c").read_text(), "p.c", "-w")
        self.assertIn("changed an attached pointer", self.call("./p", ACC2GPU_VERIFY="1").stderr)

    def test_a_false_independent_is_found(self):
        self.build(FAULTY)
        ran = self.call("./p", status=1, ACC2GPU_VERIFY="1")
        self.assertEqual(ran.stdout, "done\n")
        found = re.search(
            rf"{self.place('chain')}: error: 'chain' differs at index (\d+): "
            r"the device has (\d+) and the sequential version (\d+)",
            ran.stderr,
        )
        self.assertTrue(found, ran.stderr)
        index, device, host = map(int, found.groups())
        self.assertEqual(host, index - 20)
        self.assertLess(device, host)
        self.assertNotIn("drift", ran.stderr)
        strict = self.call("./p", status=1, ACC2GPU_VERIFY="1", ACC2GPU_VERIFY_RELATIVE="0")
        self.assertIn(f"{self.place('drift')}: error: 'drift' differs", strict.stderr)
        loose = self.call(
            "./p",
            status=1,
            ACC2GPU_VERIFY="1",
            ACC2GPU_VERIFY_RELATIVE="0",
            ACC2GPU_VERIFY_ABSOLUTE="0.001",
        )
        self.assertNotIn("drift", loose.stderr)

    def test_present_dump_lists_the_mappings(self):
        self.build(DUMPER)
        lines = self.call("./p").stderr.splitlines()
        self.assertEqual(len(lines), 2)
        self.assertRegex(
            lines[0], rf"{self.place('low')}: present: 'a\[0:2\]', 8 bytes .* 1 dynamic"
        )
        self.assertRegex(
            lines[1], rf"{self.place('high')}: present: 'a\[5:3\]', 12 .* 1 structured"
        )

    def test_a_race_between_gangs_is_found(self):
        self.build(RACY)
        ran = self.call("./p", status=1, ACC2GPU_VERIFY="1")
        self.assertIn(f"{self.place('race')}: error: 'out' differs at index", ran.stderr)

    def test_a_correct_program_is_left_alone(self):
        self.build(CORRECT)
        ran = self.call("./p", ACC2GPU_VERIFY="1")
        self.assertEqual(ran.stdout, "32 64 -1 -1\n")
        self.assertNotIn("error", ran.stderr)
        self.assertIn(f"{self.place('own')}: note: this region is not checked: 'own'", ran.stderr)
        self.assertRegex(ran.stderr, "[34] region runs checked, 0 differed")
