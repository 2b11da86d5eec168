/* The backend's calls for launches and graphs. */
#ifndef EMU_GRAPHS_H
#define EMU_GRAPHS_H

#include "core/devices/backend.h"

Status emu_launch(const acc2gpu_kernel *kernel, Stream stream);
Status emu_create_graph(Graph *graph, size_t nodes);
Status emu_add_node(Graph graph, const acc2gpu_kernel *kernel);
Status emu_finish_graph(Graph graph);
Status emu_change_node(Graph graph, size_t index, const acc2gpu_kernel *kernel);
Status emu_launch_graph(Graph graph, Stream stream);
void emu_destroy_graph(Graph graph);

#endif
