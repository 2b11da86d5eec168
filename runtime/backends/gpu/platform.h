/* Where CUDA and HIP differ by more than a prefix. */
#ifndef BACKENDS_GPU_PLATFORM_H
#define BACKENDS_GPU_PLATFORM_H

#include "core/devices/backend.h"
#include <stdio.h>
#include <stdlib.h>

#if defined(ACC2GPU_CUDA)

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#define GPU(name) cuda##name
typedef struct cudaDeviceProp DeviceProperties;
typedef struct cudaPointerAttributes PointerAttributes;
typedef struct cudaKernelNodeParams KernelNode;
enum { HAS_GRAPHS = true };

#define HAS_EARLY_STARTS (CUDART_VERSION >= 12030)
#if HAS_EARLY_STARTS
/* A driver may be older than its toolkit. */
static inline bool driver_has_early_edges(void) {
  int version;
  return !cudaDriverGetVersion(&version) && version >= 12030;
}

static inline Status add_edge(cudaGraph_t graph, const cudaGraphNode_t *from,
                              const cudaGraphNode_t *to, const cudaGraphEdgeData *edge) {
#if CUDART_VERSION >= 13000
  return cudaGraphAddDependencies(graph, from, to, edge, 1);
#else
  return cudaGraphAddDependencies_v2(graph, from, to, edge, 1);
#endif
}
#endif

static inline Status allocate_pinned(void **memory, size_t bytes) {
  return cudaHostAlloc(memory, bytes, cudaHostAllocPortable | cudaHostAllocMapped);
}

static inline Status release_pinned(void *memory) { return cudaFreeHost(memory); }

static inline MemoryKind kind_from(const PointerAttributes *attributes) {
  switch (attributes->type) {
  case cudaMemoryTypeHost: return MEMORY_PINNED;
  case cudaMemoryTypeDevice: return MEMORY_DEVICE;
  case cudaMemoryTypeManaged: return MEMORY_MANAGED;
  default: return MEMORY_PAGEABLE;
  }
}

static inline void print_driver(char *text, size_t size, int version) {
  snprintf(text, size, "CUDA %d.%d", version / 1000, version % 1000 / 10);
}

static inline int memory_kilohertz(int device, const DeviceProperties *properties) {
  (void)properties;
  int rate;
  if (!cudaDeviceGetAttribute(&rate, cudaDevAttrMemoryClockRate, device)) return rate;
  cudaGetLastError();
  return 0;
}

/* The runtime API has loaded the driver. Linking it would stop programs where there is none. */
static inline Status current_context(void **context) {
  void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (!driver) return cudaErrorInsufficientDriver;
  int (*get_current)(void **) = (int (*)(void **))dlsym(driver, "cuCtxGetCurrent");
  Status status = cudaFree(NULL); /* Binds the context to this thread. */
  if (!status) status = get_current ? get_current(context) : cudaErrorInsufficientDriver;
  dlclose(driver);
  return status;
}

static inline Status read_limit(Limit limit, size_t *bytes) {
  return cudaDeviceGetLimit(bytes,
                            limit == LIMIT_STACK ? cudaLimitStackSize : cudaLimitMallocHeapSize);
}

static inline Status write_limit(Limit limit, size_t bytes) {
  return cudaDeviceSetLimit(limit == LIMIT_STACK ? cudaLimitStackSize : cudaLimitMallocHeapSize,
                            bytes);
}

/* NVTX is a package of its own, which a small toolkit lacks. */
#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>

/* Nsight's tools name their collector in this variable. */
static inline bool profiler_attached(void) { return getenv("NVTX_INJECTION64_PATH"); }
static inline void push_range(const char *name) { nvtxRangePushA(name); }
static inline void pop_range(void) { nvtxRangePop(); }

#define PLATFORM_FIELDS                                                                            \
  .name = "cuda", .vendor = "NVIDIA", .changes_queued_graphs = true, .fewest_nodes = 1,            \
  .profiler_attached = profiler_attached, .push_range = push_range, .pop_range = pop_range
#else
#define PLATFORM_FIELDS                                                                            \
  .name = "cuda", .vendor = "NVIDIA", .changes_queued_graphs = true, .fewest_nodes = 1
#endif

#elif defined(ACC2GPU_HIP)

#include <hip/hip_runtime_api.h>

#define GPU(name) hip##name
typedef hipDeviceProp_t DeviceProperties;
typedef hipPointerAttribute_t PointerAttributes;
typedef hipKernelNodeParams KernelNode;
enum { HAS_GRAPHS = HIP_VERSION_MAJOR >= 6 }; /* Before that, HIP marks them as a beta. */
#define HAS_EARLY_STARTS 0

/* Only HBM's clock tells its rate: that of GDDR, on a narrow bus, is a varying fraction of it. */
static inline int memory_kilohertz(int device, const DeviceProperties *properties) {
  (void)device;
  return properties->memoryBusWidth >= 1024 ? properties->memoryClockRate : 0;
}

/* Some versions deprecate hipCtxGetCurrent, hipHostMalloc and hipHostFree; all have them. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

/* Coherent, because kernels leave their results there. */
static inline Status allocate_pinned(void **memory, size_t bytes) {
  return hipHostMalloc(memory, bytes,
                       hipHostMallocPortable | hipHostMallocMapped | hipHostMallocCoherent);
}

static inline Status release_pinned(void *memory) { return hipHostFree(memory); }

static inline MemoryKind kind_from(const PointerAttributes *attributes) {
#if HIP_VERSION_MAJOR >= 6
  hipMemoryType type = attributes->type;
#else
  hipMemoryType type = attributes->memoryType;
#endif
  if (attributes->isManaged) return MEMORY_MANAGED;
  if (type == hipMemoryTypeDevice) return MEMORY_DEVICE;
  return type == hipMemoryTypeHost ? MEMORY_PINNED : MEMORY_PAGEABLE;
}

static inline void print_driver(char *text, size_t size, int version) {
  snprintf(text, size, "HIP %d.%d", version / 10000000, version / 100000 % 100);
}

static inline Status current_context(void **context) {
  return hipCtxGetCurrent((hipCtx_t *)context);
}
#pragma GCC diagnostic pop

/* The heap has no limit to set, and before version 6 nor has the stack. */
static inline Status read_limit(Limit limit, size_t *bytes) {
#if HIP_VERSION_MAJOR >= 6
  if (limit == LIMIT_STACK) return hipDeviceGetLimit(bytes, hipLimitStackSize);
#endif
  (void)limit;
  *bytes = 0;
  return hipSuccess;
}

static inline Status write_limit(Limit limit, size_t bytes) {
#if HIP_VERSION_MAJOR >= 6
  if (limit == LIMIT_STACK) return hipDeviceSetLimit(hipLimitStackSize, bytes);
#endif
  (void)limit, (void)bytes;
  return hipErrorNotSupported;
}

#define PLATFORM_FIELDS .name = "hip", .vendor = "AMD", .is_radeon = true, .fewest_nodes = 8

#else
#error "Define ACC2GPU_CUDA or ACC2GPU_HIP."
#endif
#endif
