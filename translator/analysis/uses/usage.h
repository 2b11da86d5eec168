/* What a Usage knows beyond what other passes see, and what calls do. */
#ifndef ANALYSIS_USES_USAGE_H
#define ANALYSIS_USES_USAGE_H

#include "analysis/analysis.h"
#include "ir/library.h"

/* What code can do to a piece of memory, as a set. */
typedef enum {
  EFFECT_READ = 1,
  EFFECT_WRITE = 2,
  EFFECT_ATOMIC = 4,
  EFFECT_LOST = 8,   /* Its address goes where we cannot follow it. */
  EFFECT_COPIED = 16 /* Its address is put in a variable or in memory, in plain sight. */
} Effect;

/* Every Use is the start of one of these. */
typedef struct {
  Use use;
  unsigned own, target;
  bool is_shared_write; /* Written elsewhere than in a loop whose directive makes it private. */
  bool holds_loaded_restrict; /* It is given a restrict pointer that was loaded from memory. */
} UseDetail;

static inline const UseDetail *find_detail(const Usage *usage, const Variable *variable) {
  return (const UseDetail *)find_use(usage, variable);
}

/* What a call in device code runs. */
typedef struct Callee {
  Function *function; /* After bind. */
  bool is_library;
  LibraryFunction library;
  /* Of its body, without globals. Null if it has none, and while that body is being summarised. */
  const Usage *summary;
  /* The queue of the latest search through the call graph. */
  const Usage *last_search;
  struct Callee *next;
} Callee;

const Callee *callee_of(Analysis *analysis, const Expr *call);
/* Output. An assertion or abort ends the program, whichever iteration comes to it first. */
static inline bool shows_order(const Callee *callee) {
  return callee->is_library && callee->library.effect == LIBRARY_ORDERED &&
         callee->function->result->kind != TYPE_VOID;
}

/* What a call can do to the target of one of its pointer arguments. */
unsigned argument_effects(const Callee *callee, const Expr *call, int index);
unsigned atomic_effects(const Atomic *atomic);
bool writes_anything(Analysis *analysis, const Expr *expr);
bool has_side_effect(Analysis *analysis, const Expr *expr);

#endif
