/* A graph keeps a copy of each kernel's one argument, as a GPU's does, and launches them in turn.
 */
#include "backends/emu/graphs.h"

#include "acc2gpu/platform_emu_calls.h"
#include "backends/emu/devices.h"
#include "backends/emu/streams.h"
#include <stdlib.h>
#include <string.h>

typedef struct EmuNode {
  acc2gpu_kernel kernel;
  void *closure;
  Site site;
} EmuNode;

typedef struct EmuGraph {
  size_t count;
  EmuNode nodes[];
} EmuGraph;

void acc2gpu_emu_move(const void *move) {
  const acc2gpu_move *what = move;
  if (what->bytes) memcpy(what->to, what->from ? what->from : what->values, what->bytes);
  if (what->signal.word) __atomic_store_n(what->signal.word, what->signal.value, __ATOMIC_RELEASE);
}

static void run_move(void *details, void *extra) {
  (void)extra;
  acc2gpu_emu_move(details);
}

static acc2gpu_emu_index size_of(const unsigned size[3]) {
  return (acc2gpu_emu_index){size[0], size[1], size[2]};
}

/* A small copy does not count among the program's launches. */
Status emu_launch(const acc2gpu_kernel *kernel, Stream stream) {
  void (*run)(const void *) = (void (*)(const void *))kernel->function;
  if (run == acc2gpu_emu_move)
    return emu_enqueue(stream, run_move, kernel->arguments[0], kernel->sizes[0], NULL, 0);
  return acc2gpu_emu_launch(stream,
                            &(acc2gpu_emu_kernel){run, kernel->arguments[0], kernel->sizes[0],
                                                  size_of(kernel->grid), size_of(kernel->block),
                                                  kernel->shared_bytes});
}

Status emu_create_graph(Graph *graph, size_t nodes) {
  *graph = allocate_zeroed(1, sizeof(EmuGraph) + nodes * sizeof(EmuNode));
  return EMU_SUCCESS;
}

Status emu_change_node(Graph graph, size_t index, const acc2gpu_kernel *kernel) {
  EmuNode *node = &((EmuGraph *)graph)->nodes[index];
  *node = (EmuNode){*kernel, reallocate(node->closure, kernel->sizes[0], 1), current_site};
  node->kernel.arguments = &node->closure;
  memcpy(node->closure, kernel->arguments[0], kernel->sizes[0]);
  return EMU_SUCCESS;
}

Status emu_add_node(Graph graph, const acc2gpu_kernel *kernel) {
  return emu_change_node(graph, ((EmuGraph *)graph)->count++, kernel);
}

/* A planted failure is for a plain launch, which names its kernel. */
Status emu_finish_graph(Graph graph) {
  (void)graph;
  return emu_settings.failing_launch ? EMU_PLANTED_FAILURE : EMU_SUCCESS;
}

Status emu_launch_graph(Graph graph, Stream stream) {
  const EmuGraph *chain = graph;
  Site site = current_site;
  Status status = EMU_SUCCESS;
  for (const EmuNode *node = chain->nodes; node < chain->nodes + chain->count && !status; node++) {
    current_site = node->site;
    status = emu_launch(&node->kernel, stream);
  }
  current_site = site;
  return status;
}

void emu_destroy_graph(Graph graph) {
  EmuGraph *chain = graph;
  for (size_t i = 0; i < chain->count; i++) free(chain->nodes[i].closure);
  free(chain);
}
