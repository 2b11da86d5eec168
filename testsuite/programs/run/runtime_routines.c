/* The acc_* routines, and the directives that mean the same. It needs a device. */
#include <accel.h>
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 1000, LARGE = 3000001 };

static int failures;

#define CHECK(condition)                                                                           \
  ((condition) ? 0 : (failures++, printf("line %d: %s\n", __LINE__, #condition)))

static int *counting(int count) {
  int *values = malloc(count * sizeof *values);
  for (int i = 0; i < count; i++) values[i] = i;
  return values;
}

static int is_shifted(const int *values, int count, int by) {
  int right = 0;
  for (int i = 0; i < count; i++) right += values[i] == i + by;
  return right == count;
}

static void add(int *values, int count, int amount, int queue) {
#pragma acc parallel loop present(values[0 : count]) async(queue)
  for (int i = 0; i < count; i++) values[i] += amount;
}

static void devices(void) {
  acc_init(acc_device_nvidia);
  acc_device_t gpu = acc_get_device_type();
  int count = acc_get_num_devices(gpu), *values = counting(N);
  CHECK(gpu != acc_device_host && count >= 1 && acc_get_num_devices(acc_device_host) == 1);
  CHECK(acc_get_property(0, gpu, acc_property_free_memory) <=
        acc_get_property(0, gpu, acc_property_memory));
  CHECK(strlen(acc_get_property_string(0, gpu, acc_property_name)) > 0);
  CHECK(!acc_get_property_string(count, gpu, acc_property_name));
  for (int number = count - 1; number >= 0; number--) {
#pragma acc set device_num(number)
    CHECK(acc_get_device_num(gpu) == number && !acc_is_present(values, 1));
    acc_copyin(values, N * sizeof *values);
    add(values, N, number + 1, acc_async_sync);
  }
  acc_memcpy_d2d(values, values, N * sizeof *values, 0, count - 1);
  acc_update_self(values, N * sizeof *values);
  CHECK(is_shifted(values, N, count));
  acc_set_device_type(acc_device_host);
  add(values, N, 10, 1);
  CHECK(is_shifted(values, N, count + 10) && acc_deviceptr(values) == values);
  acc_set_device_type(gpu);
#pragma acc shutdown
  CHECK(!acc_is_present(values, 1));
  free(values);
}

static void counts(void) {
  size_t bytes = N * sizeof(int);
  int *values = counting(N), *device = acc_pcopyin(values, bytes);
  CHECK(acc_present_or_create(values + 5, 4) == device + 5 &&
        acc_hostptr(device + 7) == values + 7);
  CHECK(acc_is_present(values, bytes) && !acc_is_present(values, bytes + 1));
  add(values, N, 1, acc_async_sync);
  acc_copyout(values, bytes);
  CHECK(is_shifted(values, N, 0));
  acc_create(values, bytes);
  acc_copyout_finalize(values, bytes);
  CHECK(is_shifted(values, N, 1) && !acc_deviceptr(values) && !acc_hostptr(device));
  acc_delete(values, bytes);
  free(values);
}

static void own_memory(void) {
  size_t bytes = N * sizeof(int);
  int *values = counting(N), *first = acc_malloc(bytes), *second = acc_malloc(bytes);
  acc_memcpy_to_device_async(first, values, bytes, 3);
#pragma acc parallel loop deviceptr(first) async(3)
  for (int i = 0; i < N; i++) first[i] += (int)sqrt(4.0);
  acc_memcpy_device_async(second, first, bytes, 3);
  acc_free(first);
  acc_map_data(values, second, bytes);
  add(values, N, 3, 3);
#pragma acc exit data copyout(values[0 : N]) wait(3)
  CHECK(is_shifted(values, N, 0) && acc_deviceptr(values) == second);
  acc_unmap_data(values);
  acc_memcpy_from_device(values, second, bytes);
  CHECK(is_shifted(values, N, 5) && !acc_malloc((size_t)1 << 60));
  acc_free(second);
  free(values);
}

/* The second upload must carry what the download before it brings. */
static void queues(int count) {
  size_t bytes = count * sizeof(int);
  int *values = counting(count), list[] = {acc_async_sync, 8};
  acc_set_default_async(7);
  acc_copyin_async(values, bytes, acc_async_noval);
  add(values, count, 1, 7);
  acc_update_self_async(values, bytes, 7);
  add(values, count, 100, 7);
  acc_update_device_async(values, bytes, 7);
  acc_wait_async(7, 8);
  add(values, count, 2, 8);
  acc_copyout_async(values, bytes, 8);
  CHECK(acc_wait_any(2, list) == 1 && is_shifted(values, count, 3));
  acc_async_wait_all();
  CHECK(acc_async_test_all() && acc_get_default_async() == 7);
  acc_set_default_async(acc_async_default);
  free(values);
}

static void streams(void) {
  int *values = counting(N);
  void *stream = acc_get_cuda_stream(11);
  CHECK(stream && stream == acc_get_hip_stream(11) && !acc_get_cuda_stream(acc_async_sync));
  CHECK(acc_set_cuda_stream(12, stream));
  acc_copyin_async(values, N * sizeof *values, 11);
  add(values, N, 4, 12);
  acc_copyout_async(values, N * sizeof *values, 11);
  acc_wait(11);
  CHECK(is_shifted(values, N, 4));
  free(values);
}

static void attachments(void) {
  struct {
    int *values;
  } holder = {counting(N)};
  int *device = acc_copyin(holder.values, N * sizeof(int)), *seen;
  void *device_holder = acc_copyin(&holder, sizeof holder);
  for (int i = 0; i < 3; i++) acc_attach(&holder.values);
  acc_detach(&holder.values);
  acc_memcpy_from_device(&seen, device_holder, sizeof seen);
  CHECK(seen == device);
  acc_detach_finalize(&holder.values);
  acc_memcpy_from_device(&seen, device_holder, sizeof seen);
  CHECK(seen == holder.values);
  acc_delete(&holder, sizeof holder);
  acc_delete(holder.values, N * sizeof(int));
  free(holder.values);
}

static void add_to_first_column(int **rows, int count) {
#pragma acc parallel loop present(rows[0 : count][0 : N])
  for (int i = 0; i < count; i++) rows[i][0] += i;
}

/* Rows come and go singly, and a region sees the host's pointers as they are when it starts. */
static void rows(void) {
  int *rows[3] = {counting(N), counting(N), counting(N)}, **table = rows, *last = rows[2];
#pragma acc enter data copyin(table[0 : 3][0 : N])
  add_to_first_column(table, 3);
  add_to_first_column(table, 3);
#pragma acc update self(table[1 : 1][0 : N])
  CHECK(rows[1][0] == 2 && rows[2][0] == 0);
  rows[2] = rows[0];
  rows[0] = last;
  add_to_first_column(table, 3);
  for (int i = 0; i < 3; i++) {
#pragma acc exit data copyout(table[i : 1][0 : N])
  }
  CHECK(rows[0] == last && rows[0][0] == 4 && rows[1][0] == 3 && rows[2][0] == 2);
  for (int i = 0; i < 3; i++) free(rows[i]);
}

int main(void) {
  devices();
  counts();
  own_memory();
  queues(N);
  queues(LARGE);
  streams();
  attachments();
  rows();
  return failures != 0;
}
