/* Best fit, with neighbours merged. The records live apart, since the host cannot write to the
 * memory that they describe. */
#include "core/devices/pool.h"

#include "core/support/range.h"

enum { SLAB = 2 << 20, IDLE_ALLOWANCE = 64 << 20 };

static Block *block_of(Node *node) { return OWNER(node, Block, node); }
static bool is_checked(const Pool *pool) { return pool->kind == MEMORY_DEVICE && backend.claim; }

static Block *new_record(Pool *pool, char *start, size_t size) {
  Block *block = pool->spare;
  if (block)
    pool->spare = block->after;
  else
    block = allocate_zeroed(1, sizeof *block);
  *block = (Block){.start = start, .size = size};
  return block;
}

static void drop_record(Pool *pool, Block *block) {
  block->after = pool->spare;
  pool->spare = block;
}

static void add_idle(Pool *pool, Block *block) {
  tree_insert(&pool->idle, &block->node, block->size);
  pool->idle_bytes += block->size;
}

static Block *remove_idle(Pool *pool, Block *block) {
  tree_remove(&pool->idle, &block->node);
  pool->idle_bytes -= block->size;
  return block;
}

void pool_trim(Pool *pool) {
  for (Block *block = block_of(tree_ceiling(&pool->idle, 0)), *next; block; block = next) {
    next = block_of(tree_next(&pool->idle, &block->node));
    if (block->before || block->after) continue;
    check_status(backend.release(pool->kind, block->start), "freeing memory");
    drop_record(pool, remove_idle(pool, block));
  }
}

static Block *allocate(Pool *pool, size_t size) {
  void *memory;
  check_status(backend.allocate(pool->kind, size, &memory), "allocating memory");
  return memory ? new_record(pool, memory, size) : NULL;
}

/* A small request leaves a large block whole, which it might otherwise pin for good. */
static Block *obtain(Pool *pool, size_t size) {
  Block *block = block_of(tree_ceiling(&pool->idle, size));
  if (block && block->size / 4 <= larger(size, SLAB)) return remove_idle(pool, block);
  if (pool->idle_bytes > larger(pool->peak_bytes, IDLE_ALLOWANCE)) pool_trim(pool);
  if ((block = allocate(pool, pool->exact ? size : round_up(size, SLAB)))) return block;
  pool_trim(pool);
  if ((block = allocate(pool, size))) return block;
  block = block_of(tree_ceiling(&pool->idle, size));
  return block ? remove_idle(pool, block) : NULL;
}

static void split(Pool *pool, Block *block, size_t size) {
  Block *rest = new_record(pool, block->start + size, block->size - size);
  rest->before = block;
  rest->after = block->after;
  if (rest->after) rest->after->before = rest;
  block->after = rest;
  block->size = size;
  add_idle(pool, rest);
}

static void absorb_next(Pool *pool, Block *block) {
  Block *next = block->after;
  block->size += next->size;
  block->after = next->after;
  if (block->after) block->after->before = block;
  drop_record(pool, next);
}

static void tell_of_block(acc_event_t type, const Pool *pool, const Block *block,
                          const char *name) {
  if (pool->watched)
    tell_tools_of_data(type, *pool->watched, (EventData){name, block->bytes, NULL, block->data});
}

Block *pool_take(Pool *pool, size_t bytes, size_t skew, const char *name) {
  if (bytes > PTRDIFF_MAX) return NULL;
  skew %= pool->exact ? _Alignof(max_align_t) : POOL_ALIGNMENT;
  size_t size = larger(skew + bytes, 1);
  if (!pool->exact) size = round_up(size, POOL_ALIGNMENT) + (is_checked(pool) ? POOL_ALIGNMENT : 0);
  Block *block = obtain(pool, size);
  if (!block) return NULL;
  if (block->size > size) split(pool, block, size);
  block->data = block->start + skew;
  block->bytes = bytes;
  block->users = 1;
  block->owned_by_program = false;
  tree_insert(&pool->used, &block->node, (uintptr_t)block->start);
  pool->used_bytes += size;
  pool->peak_bytes = larger(pool->peak_bytes, pool->used_bytes);
  if (is_checked(pool)) backend.claim(block->data, bytes, name);
  tell_of_block(acc_ev_alloc, pool, block, name);
  return block;
}

void pool_give(Pool *pool, Block *block) {
  if (--block->users) return;
  tell_of_block(acc_ev_free, pool, block, NULL);
  if (is_checked(pool)) backend.disclaim(block->data, block->bytes);
  tree_remove(&pool->used, &block->node);
  pool->used_bytes -= block->size;
  if (block->after && !block->after->users) {
    remove_idle(pool, block->after);
    absorb_next(pool, block);
  }
  if (block->before && !block->before->users) {
    block = remove_idle(pool, block->before);
    absorb_next(pool, block);
  }
  add_idle(pool, block);
  if (pool->exact) pool_trim(pool);
}

Block *pool_find(const Pool *pool, const void *address) {
  Block *block = block_of(tree_floor(&pool->used, (uintptr_t)address));
  bool inside = block && (uintptr_t)address - (uintptr_t)block->data < larger(block->bytes, 1);
  return inside ? block : NULL;
}
