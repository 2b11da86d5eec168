/* Random directives against a model in which everything happens at once. Each array has its own
 * queue, which changes by a wait; the host waits before it touches an array. */
#include "directives.h"

#include "core/queues/queue.h"
#include <stdlib.h>

enum { ARRAYS = 6, LENGTH = 48, QUEUES = 3, DEPTH = 4, THREADS = 8 };

typedef struct Array {
  int host[LENGTH];
  int model_host[LENGTH], model_device[LENGTH];
  int first, count; /* The mapped section. */
  int structured, dynamic;
  int async;
} Array;

typedef struct Model {
  Array arrays[ARRAYS];
  unsigned seed;
  int steps_left;
  size_t mistakes, comparisons;
} Model;

static int pick(Model *model, int limit) { return rand_r(&model->seed) % limit; }
static bool is_present(const Array *array) { return array->structured || array->dynamic; }

static void copy_ints(int *to, const int *from, int first, int count) {
  memcpy(to + first, from + first, count * sizeof *to);
}

/* Part of the mapped section, or any section if there is none. */
static acc2gpu_data clause_for(Model *model, Array *array, unsigned action) {
  int low = is_present(array) ? array->first : 0, room = is_present(array) ? array->count : LENGTH;
  int skip = pick(model, room);
  return SECTION(action, array->host, low + skip, 1 + pick(model, room - skip));
}

static void model_enter(Array *array, const acc2gpu_data *data, int *counter) {
  if (!is_present(array)) {
    array->first = (int)data->section.start;
    array->count = (int)data->section.length;
    memset(array->model_device, 0, sizeof array->model_device);
    if (data->action & ACC2GPU_COPYIN)
      copy_ints(array->model_device, array->model_host, array->first, array->count);
  }
  ++*counter;
}

static void model_exit(Array *array, const acc2gpu_data *data) {
  if (!is_present(array) && data->action & ACC2GPU_COPYOUT)
    copy_ints(array->model_host, array->model_device, (int)data->section.start,
              (int)data->section.length);
}

static void enter_data(Model *model, Array *array) {
  unsigned action = pick(model, 2) ? ACC2GPU_COPYIN : ACC2GPU_CREATE | ACC2GPU_ZERO;
  acc2gpu_data data = clause_for(model, array, action);
  acc2gpu_enter_data(on_queue(&DIRECTIVE(data), array->async));
  model_enter(array, &data, &array->dynamic);
}

static void exit_data(Model *model, Array *array) {
  acc2gpu_data data = clause_for(model, array, pick(model, 2) ? ACC2GPU_COPYOUT : ACC2GPU_DELETE);
  acc2gpu_directive directive = DIRECTIVE(data);
  directive.flags = pick(model, 3) ? 0 : ACC2GPU_FINALIZE;
  acc2gpu_exit_data(on_queue(&directive, array->async));
  if (!array->dynamic) return;
  array->dynamic = directive.flags & ACC2GPU_FINALIZE ? 0 : array->dynamic - 1;
  model_exit(array, &data);
}

static void update(Model *model, Array *array) {
  bool up = pick(model, 2);
  acc2gpu_data data = clause_for(model, array, up ? ACC2GPU_COPYIN : ACC2GPU_COPYOUT);
  acc2gpu_directive directive = DIRECTIVE(data);
  directive.flags = ACC2GPU_IF_PRESENT;
  acc2gpu_update(on_queue(&directive, array->async));
  if (is_present(array))
    copy_ints(up ? array->model_device : array->model_host,
              up ? array->model_host : array->model_device, (int)data.section.start,
              (int)data.section.length);
}

static void compute(Model *model, Array *array) {
  acc2gpu_section part = clause_for(model, array, 0).section;
  add_one(&POINTER(array->host, ACC2GPU_WRITTEN, part.start, part.length), 1, part.start,
          part.length, array->async);
  int *values = is_present(array) ? array->model_device : array->model_host;
  for (long i = part.start; i < part.start + part.length; i++) values[i]++;
}

static void change_queue(Model *model, Array *array) {
  int async = pick(model, QUEUES + 1) - 1;
  if (async < 0) async = acc_async_sync;
  acc_wait_async(array->async, async);
  array->async = async;
}

static void use_on_host(Model *model, Array *array) {
  if (pick(model, 2))
    acc_wait(array->async);
  else
    while (!acc_async_test(array->async)) continue;
  model->mistakes += memcmp(array->host, array->model_host, sizeof array->host) != 0;
  model->mistakes += acc_is_present(array->host + array->first, 1) != is_present(array);
  model->comparisons++;
  int index = pick(model, LENGTH);
  array->host[index] = array->model_host[index] = pick(model, 1000);
}

static void step(Model *model, int depth);

static void data_construct(Model *model, Array *array, int depth) {
  acc2gpu_data data =
      clause_for(model, array, (pick(model, 4) << 1 | ACC2GPU_CREATE) | ACC2GPU_ZERO);
  acc2gpu_directive directive = DIRECTIVE(data);
  acc2gpu_directive *begun = acc2gpu_data_begin(on_queue(&directive, array->async));
  model_enter(array, &data, &array->structured);
  for (int inside = pick(model, 20); inside; inside--) step(model, depth + 1);
  acc2gpu_data_end(on_queue(begun, array->async));
  array->structured--;
  model_exit(array, &data);
}

static void step(Model *model, int depth) {
  static void (*const actions[])(Model *, Array *) = {enter_data, exit_data,    exit_data,  update,
                                                      compute,    change_queue, use_on_host};
  Array *array = &model->arrays[pick(model, ARRAYS)];
  int choice = pick(model, COUNT(actions) + (depth < DEPTH));
  model->steps_left--;
  if (choice < COUNT(actions))
    actions[choice](model, array);
  else
    data_construct(model, array, depth);
}

static void *play(void *argument) {
  Model *model = argument;
  acc_set_device_num((int)model->seed % 2, acc_device_nvidia);
  acc2gpu_begin_batch((int)model->seed / 2 % 2);
  while (model->steps_left > 0) step(model, 0);
  acc2gpu_end_batch();
  for (Array *array = model->arrays; array < model->arrays + ARRAYS; array++) {
    use_on_host(model, array);
    acc_delete_finalize(array->host + array->first, 1);
  }
  return NULL;
}

static void check_outcome(const Model *model) {
  ck_assert_uint_gt(model->comparisons, 1000);
  ck_assert_uint_eq(model->mistakes, 0);
}

START_TEST(one_thread_agrees_with_the_model) {
  for (unsigned seed = 1; seed <= 10; seed++) {
    Model model = {.seed = seed, .steps_left = 20000};
    play(&model);
    check_outcome(&model);
    acc_wait_all();
    ck_assert_ptr_null(current_device()->table.by_host.root);
    ck_assert_uint_eq(current_device()->backlog.count, 0);
    const Block *signal = current_device()->sync->signal.block;
    ck_assert_uint_eq(current_device()->pinned.used_bytes, signal ? signal->size : 0);
  }
}
END_TEST

START_TEST(threads_share_devices_and_queues) {
  static Model models[THREADS];
  pthread_t threads[THREADS];
  for (unsigned i = 0; i < THREADS; i++) {
    models[i] = (Model){.seed = 100 + i, .steps_left = 20000};
    ck_assert(!pthread_create(&threads[i], NULL, play, &models[i]));
  }
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  for (int i = 0; i < THREADS; i++) check_outcome(&models[i]);
}
END_TEST

SUITE("model", one_thread_agrees_with_the_model, threads_share_devices_and_queues)
