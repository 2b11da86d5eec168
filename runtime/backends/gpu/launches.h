/* The backend's calls for launches and graphs. */
#ifndef BACKENDS_GPU_LAUNCHES_H
#define BACKENDS_GPU_LAUNCHES_H

#include "backends/gpu/platform.h"

Status gpu_launch(const acc2gpu_kernel *kernel, Stream stream);
Status gpu_create_graph(Graph *graph, size_t nodes);
Status gpu_add_node(Graph graph, const acc2gpu_kernel *kernel);
Status gpu_finish_graph(Graph graph);
Status gpu_change_node(Graph graph, size_t index, const acc2gpu_kernel *kernel);
Status gpu_launch_graph(Graph graph, Stream stream);
void gpu_destroy_graph(Graph graph);

#endif
