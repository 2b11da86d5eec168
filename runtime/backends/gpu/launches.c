/* Launches, alone and as graphs. Calls that name a kernel go to the copy of the platform's library
 * that its file was linked with, since no other knows it. */
#include "backends/gpu/launches.h"

typedef struct GpuGraph {
  GPU(Graph_t) graph;
  GPU(GraphExec_t) ready;
  size_t count;
  GPU(GraphNode_t) nodes[];
} GpuGraph;

#define CALL(kernel, field, name) ((__typeof__(&GPU(name)))(kernel)->platform->field)

static dim3 size_of(const unsigned size[3]) { return (dim3){size[0], size[1], size[2]}; }

static KernelNode node_of(const acc2gpu_kernel *kernel) {
  return (KernelNode){.func = (void *)kernel->function,
                      .gridDim = size_of(kernel->grid),
                      .blockDim = size_of(kernel->block),
                      .sharedMemBytes = kernel->shared_bytes,
                      .kernelParams = kernel->arguments};
}

/* The core falls back on plain launches, so the program must not find the error. */
static Status forgiven(Status status) {
  if (status) (void)GPU(GetLastError)();
  return status;
}

#if HAS_EARLY_STARTS
/* Such a kernel starts as soon as the blocks of the one before it have ended, and waits for their
 * writes itself. An even earlier start would crowd those blocks. A small copy may tell the host
 * that all is done, so it follows as usual. */
static bool starts_early(const acc2gpu_kernel *kernel) {
  return kernel->function != kernel->platform->mover && kernel->platform->may_start_early();
}

static Status launch_early(const acc2gpu_kernel *kernel, Stream stream) {
  cudaLaunchAttribute early = {.id = cudaLaunchAttributeProgrammaticStreamSerialization,
                               .val.programmaticStreamSerializationAllowed = 1};
  cudaLaunchConfig_t shape = {
      size_of(kernel->grid), size_of(kernel->block), kernel->shared_bytes, stream, &early, 1};
  return CALL(kernel, launch_early, LaunchKernelExC)(&shape, kernel->function, kernel->arguments);
}

static Status add_early_node(GpuGraph *chain, size_t index, const acc2gpu_kernel *kernel) {
  KernelNode node = node_of(kernel);
  cudaGraphNode_t *added = &chain->nodes[index];
  cudaGraphEdgeData edge = {.from_port = cudaGraphKernelNodePortProgrammatic,
                            .type = cudaGraphDependencyTypeProgrammatic};
  Status status = CALL(kernel, add_node, GraphAddKernelNode)(added, chain->graph, NULL, 0, &node);
  return forgiven(status ? status : add_edge(chain->graph, added - 1, added, &edge));
}
#endif

Status gpu_launch(const acc2gpu_kernel *kernel, Stream stream) {
#if HAS_EARLY_STARTS
  if (starts_early(kernel)) return launch_early(kernel, stream);
#endif
  return CALL(kernel, launch, LaunchKernel)(kernel->function, size_of(kernel->grid),
                                            size_of(kernel->block), kernel->arguments,
                                            kernel->shared_bytes, stream);
}

Status gpu_create_graph(Graph *graph, size_t nodes) {
  if (!HAS_GRAPHS) return GPU(ErrorNotSupported);
  GpuGraph *created = allocate_zeroed(1, sizeof *created + nodes * sizeof(GPU(GraphNode_t)));
  Status status = GPU(GraphCreate)(&created->graph, 0);
  if (status)
    free(created);
  else
    *graph = created;
  return forgiven(status);
}

Status gpu_add_node(Graph graph, const acc2gpu_kernel *kernel) {
  GpuGraph *chain = graph;
  size_t index = chain->count++;
#if HAS_EARLY_STARTS
  if (index && starts_early(kernel) && driver_has_early_edges())
    return add_early_node(chain, index, kernel);
#endif
  KernelNode node = node_of(kernel);
  return forgiven(CALL(kernel, add_node, GraphAddKernelNode)(
      &chain->nodes[index], chain->graph, index ? &chain->nodes[index - 1] : NULL, index > 0,
      &node));
}

Status gpu_finish_graph(Graph graph) {
  GpuGraph *chain = graph;
  return forgiven(GPU(GraphInstantiateWithFlags)(&chain->ready, chain->graph, 0));
}

Status gpu_change_node(Graph graph, size_t index, const acc2gpu_kernel *kernel) {
  GpuGraph *chain = graph;
  KernelNode node = node_of(kernel);
  return forgiven(CALL(kernel, change_node,
                       GraphExecKernelNodeSetParams)(chain->ready, chain->nodes[index], &node));
}

Status gpu_launch_graph(Graph graph, Stream stream) {
  return GPU(GraphLaunch)(((GpuGraph *)graph)->ready, stream);
}

void gpu_destroy_graph(Graph graph) {
  GpuGraph *chain = graph;
  if (chain->ready) forgiven(GPU(GraphExecDestroy)(chain->ready));
  forgiven(GPU(GraphDestroy)(chain->graph));
  free(chain);
}
