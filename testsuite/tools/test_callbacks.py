"""Tools hear of a program's events through <acc_prof.h>."""

from scratch import SUM, ScratchCase

TOOL = r"""#include <acc_prof.h>
#include <stdio.h>
static const char *const names[] = {"", "init<", "init>", "shutdown<", "shutdown>", "end",
  "create", "delete", "alloc", "free", "enter<", "enter>", "exit<", "exit>", "update<", "update>",
  "compute<", "compute>", "launch<", "launch>", "up<", "up>", "down<", "down>", "wait<", "wait>",
  [acc_ev_error] = "error"};
static void print(acc_prof_info *place, acc_event_info *event, acc_api_info *api) {
  acc_event_t type = place->event_type;
  acc_other_event_info *common = &event->other_event;
  if (type == acc_ev_compute_construct_start) common->tool_info = "kept";
  printf("%s|%d|%ld|%d|%d|", names[type], place->line_no, place->async, common->parent_construct,
         common->implicit);
  if (type == acc_ev_compute_construct_end)
    printf("%s %s", place->func_name, (char *)common->tool_info);
  if (type == acc_ev_enqueue_launch_start)
    printf("%.6s %zu", event->launch_event.kernel_name, event->launch_event.num_gangs);
  if (type == acc_ev_create || type == acc_ev_alloc || type == acc_ev_enqueue_download_start)
    printf("%s %zu", event->data_event.var_name, event->data_event.bytes);
  if (api->device_type != acc_get_device_type()) printf("on another device");
  puts("");
}
void acc_register_library(acc_prof_reg add, acc_prof_reg remove, acc_prof_lookup_func lookup) {
  for (int type = acc_ev_device_init_start; type < acc_ev_last; type++) add(type, print, acc_reg);
}
"""
PROGRAM = """#include <openacc.h>
int main(void) {
  int a[10] = {0};
#pragma acc data copyin(a)
  {
#pragma acc parallel loop async(7)
    for (int i = 0; i < 10; i++) a[i] = i;
#pragma acc wait(7)
#pragma acc update self(a[8:2])
  }
  acc_shutdown(acc_device_default);
  acc_init(acc_device_default);
  return a[9] != 9;
}
"""
# The event, its line, its queue, its construct, whether it is implicit, and what it concerns.
EVENTS = """init<|4|-2|3|1|
init>|4|-2|3|1|
enter<|4|-2|3|0|
alloc|4|-2|3|0|a 40
create|4|-2|3|0|a 40
up<|4|-2|3|0|
up>|4|-2|3|0|
wait<|4|-2|3|1|
wait>|4|-2|3|1|
enter>|4|-2|3|0|
compute<|6|7|0|0|
enter<|6|7|0|1|
enter>|6|7|0|1|
alloc|6|-2|0|0|a queue's counter 4
launch<|6|7|0|0|main_6 1
launch>|6|7|0|0|
exit<|6|7|0|1|
exit>|6|7|0|1|
compute>|6|7|0|0|main kept
wait<|8|7|14|0|
wait>|8|7|14|0|
update<|9|-2|12|0|
down<|9|-2|12|0|a[8:2] 8
down>|9|-2|12|0|
wait<|9|-2|12|1|
wait>|9|-2|12|1|
update>|9|-2|12|0|
exit<|4|-2|3|0|
delete|4|-2|3|0|
wait<|4|-2|3|1|
free|4|-2|3|0|
wait>|4|-2|3|1|
exit>|4|-2|3|0|
shutdown<|-1|-2|15|0|
shutdown>|-1|-2|15|0|
init<|-1|-2|15|0|
init>|-1|-2|15|0|
shutdown<|-1|-2|15|1|
shutdown>|-1|-2|15|1|
end|-1|-2|15|1|"""

REGISTRAR = r"""#include <acc_prof.h>
#include <stdio.h>
#define CALLBACK(name, action) \
  static void name(acc_prof_info *place, acc_event_info *event, acc_api_info *api) { action; }
CALLBACK(a, putchar('a'))
CALLBACK(b, putchar('b'))
CALLBACK(swapper, acc_prof_unregister(place->event_type, b, acc_reg);
         acc_prof_register(place->event_type, a, acc_reg))
CALLBACK(meddler, acc_is_present(place, 1))
static void update(void) {
#pragma acc update if_present self(stdout)
  putchar(' ');
}
int main(void) {
  acc_event_t start = acc_ev_update_start;
  for (acc_event_t type = start; type <= acc_ev_update_end; type++) {
    acc_prof_register(type, a, acc_reg);
    acc_prof_register(type, b, acc_reg);
    acc_prof_register(type, a, acc_reg);
  }
  update();
  acc_prof_unregister(start, a, acc_reg);
  acc_prof_unregister(start, b, acc_toggle);
  update();
  acc_prof_unregister(start, a, acc_reg);
  acc_prof_register(start, b, acc_toggle);
  acc_prof_unregister(acc_ev_update_end, NULL, acc_toggle);
  update();
  for (acc_register_t how = acc_toggle; how <= acc_toggle_per_thread; how++) {
    acc_prof_unregister(acc_ev_none, NULL, how);
    update();
    acc_prof_register(acc_ev_none, NULL, how);
  }
  acc_prof_unregister(start, b, acc_reg);
  acc_prof_register(start, swapper, acc_reg);
  acc_prof_register(start, b, acc_reg);
  update();
  acc_prof_register(start, meddler, acc_reg);
  update();
}
"""


class CallbackTest(ScratchCase):
    backend = "emu"

    def test_tool_from_the_environment_hears_every_event(self):
        self.write("tool.c", TOOL)
        self.write("a.c", PROGRAM)
        self.call("acc2gpu -shared -fPIC tool.c -o tool.so")
        self.call("acc2gpu a.c")
        self.assertEqual(self.output("./a.out", ACC_PROFLIB="./tool.so"), EVENTS)
        self.assertIn(
            "absent.so", self.call("./a.out", 1, ACC_PROFLIB="./tool.so;absent.so").stderr
        )

    def test_linked_tool_hears_of_regions_on_the_host(self):
        self.write("tool.c", TOOL)
        self.write("a.c", SUM)
        self.call("acc2gpu --backend=multicore a.c tool.c")
        expected = "compute<|7|-2|0|0|\ncompute>|7|-2|0|0|main kept\n4950\nend|-1|-2|15|1|"
        self.assertEqual(self.output("./a.out"), expected)

    def test_order_counts_and_toggles(self):
        self.write("a.c", REGISTRAR)
        self.call("acc2gpu a.c")
        result = self.call("./a.out", 1)
        self.assertEqual(result.stdout, "abba aba b   a a")
        self.assertIn("acc_is_present: error: a tool's callback cannot", result.stderr)
