/* One walk over a function, made when it is first asked about. */
#include "analysis/uses/function_index.h"

#include "analysis/cache.h"
#include "analysis/uses/syntax.h"
#include "ir/walk.h"

typedef struct {
  Analysis *analysis;
  FunctionIndex *index;
} Indexer;

static bool is_data_clause(const Clause *clause) {
  return clause->kind != CLAUSE_PRIVATE && clause->kind != CLAUSE_FIRSTPRIVATE &&
         clause->kind != CLAUSE_REDUCTION && clause->kind != CLAUSE_CACHE;
}

static bool index_stmt(void *context, Stmt *stmt) {
  const Indexer *indexer = context;
  Arena *arena = indexer->analysis->arena;
  FunctionIndex *index = indexer->index;
  if (stmt->kind == STMT_LABEL) LIST_ADD(arena, index->labels, stmt);
  if (!stmt->directive) return true;
  FOR_EACH(clause, stmt->directive->clauses) {
    FOR_EACH(item, clause->items) {
      if (!is_data_clause(clause)) continue;
      map_put(arena, &index->mapped, item->variable, item);
      if (!item->bounds.count || item->base.expr->type->kind != TYPE_POINTER)
        map_put(arena, &index->copied, item->variable, item);
    }
  }
  if (!is_compute_construct(stmt)) return true;
  FOR_EACH(use, usage_of(indexer->analysis, stmt)->uses) {
    if (use->is_written) map_put(arena, &index->device_written, use->variable, use);
  }
  return true;
}

const FunctionIndex *index_of_function(Analysis *analysis, const Stmt *stmt) {
  const Stmt *body = function_body_of(stmt);
  FunctionIndex *index = map_get(&analysis->function_indices, body);
  if (index) return index;
  index = arena_allocate(analysis->arena, sizeof *index);
  walk_stmt(&(Visitor){.stmt = index_stmt, .context = &(Indexer){analysis, index}}, body);
  map_put(analysis->arena, &analysis->function_indices, body, index);
  return index;
}
