#include "schedule/tuned.h"

#include "schedule/nests.h"
#include "schedule/parameters.h"
#include "schedule/patterns.h"
#include "schedule/variants.h"
#include "transform/nests.h"

static bool has_unit_steps(const Nest *nest) {
  FOR_EACH(loop, nest->loops) {
    if (!has_unit_step(loop) || loop->form->index->type->size < 4) return false;
  }
  return true;
}

static bool is_all_trusted(const Context *context, const Nest *nest) {
  FOR_EACH(loop, nest->loops) {
    if (!is_trusted(context, loop)) return false;
  }
  return true;
}

static Candidate candidate_for(const Context *context, const Kernel *flat) {
  Candidate candidate = {.context = context, .flat = flat};
  candidate.are_arrays_apart = find_overlaps(context, flat, &candidate.overlaps);
  return candidate;
}

static bool can_tune(const Kernel *flat) { return flat->knows_trips && !flat->code.scratch.count; }

static void add_variant(const Candidate *candidate, Launch *launch, Kernel *kernel, int square) {
  const Context *context = candidate->context;
  Variant variant = tuned_variant(context, kernel, candidate->overlaps);
  variant.square = square;
  if (candidate->are_arrays_apart) restrict_pointers(context, kernel, RESTRICT_ALWAYS);
  LIST_ADD(context->arena, launch->variants, variant);
}

static bool add_contraction(Candidate candidate, Launch *launch) {
  const Context *context = candidate.context;
  Contraction contraction = {0};
  Nest nest = candidate.flat->top->nest;
  /* A directive on a loop inside the one over terms promises nothing from one term to the next. */
  if (!candidate.are_arrays_apart || !interchange_contraction(context, &nest, &contraction))
    contraction = (Contraction){0};
  if (nest.loops.count < 2 || !has_unit_steps(&nest)) return false;
  Kernel *kernel = one_thread_each(context, &nest, FORM_CONTRACTION);
  candidate.flat = kernel;
  if (!kernel->knows_trips || !match_contraction(&candidate, &contraction)) return false;
  kernel->contraction = contraction;
  /* A square of 8 by 8 wide values would not fit in registers. */
  bool is_narrow = staged_bytes(&contraction.left) <= 8 && staged_bytes(&contraction.right) <= 8 &&
                   contraction.accumulator.items[0]->type->size <= 8;
  if (is_narrow) add_variant(&candidate, launch, kernel, 8);
  add_variant(&candidate, launch, kernel, 4);
  return true;
}

static bool add_transposition(const Candidate *candidate, Launch *launch) {
  Nest nest = candidate->flat->top->nest;
  ExprList load = match_transposition(candidate, &nest);
  if (!load.count) return false;
  Kernel *kernel = one_thread_each(candidate->context, &nest, FORM_TRANSPOSED);
  kernel->transposed = load;
  add_variant(candidate, launch, kernel, 0);
  return true;
}

bool add_staging_form(const Context *context, Launch *launch, const Kernel *flat) {
  if (!can_tune(flat) || !has_unit_steps(&flat->top->nest)) return false;
  Candidate candidate = candidate_for(context, flat);
  if (!candidate.are_arrays_apart && !is_all_trusted(context, &flat->top->nest)) return false;
  return add_contraction(candidate, launch) || add_transposition(&candidate, launch);
}

static bool add_tiles_or_bins(const Context *context, Launch *launch, const Kernel *flat,
                              Variable *bins) {
  Candidate candidate = candidate_for(context, flat);
  if (!can_tune(flat)) return false;
  /* Without `restrict`, a strip's loads overlap only if its stores are put off. */
  bool needs_late_store = !candidate.are_arrays_apart;
  const Stmt *late_store = needs_late_store ? match_last_store(context, &flat->top->nest) : NULL;
  if (needs_late_store && (!late_store || bins || flat->top->nest.loops.count == 1)) return false;
  VariableList aligned = {0};
  int run = has_unit_steps(&flat->top->nest) ? match_tiles(context, flat, &aligned) : 0;
  if (!run && !bins) return false;
  Kernel *kernel = one_thread_each(context, &flat->top->nest, run ? FORM_TILES : FORM_FLAT);
  kernel->run = run, kernel->bins = bins, kernel->late_store = late_store;
  FOR_EACH(parameter, kernel->parameters) {
    parameter->is_aligned =
        run && parameter->variable != bins && LIST_HAS(aligned, parameter->variable);
  }
  add_variant(&candidate, launch, kernel, 0);
  return true;
}

static bool add_respelled_form(const Context *context, const Version *version, Launch *launch,
                               bool has_bins) {
  if (!is_parallel(context, version->loop)) return false;
  Nest nest = build_nest(context, version->loop);
  const Kernel *flat = one_thread_each(context, &nest, FORM_FLAT);
  Variable *bins = has_bins ? NULL : match_bins(context, flat);
  if (!add_staging_form(context, launch, flat) &&
      !(bins && add_tiles_or_bins(context, launch, flat, bins)))
    return false;
  for (int i = 0; version->condition && i < launch->variants.count; i++)
    LIST_ADD(context->arena, launch->variants.items[i].conditions, version->condition);
  launch->version = version;
  return true;
}

bool add_tuned_form(const Context *context, Launch *launch, const Kernel *flat,
                    const Version *version) {
  if (add_staging_form(context, launch, flat)) return true;
  Variable *bins = match_bins(context, flat);
  Context inside = version ? context_of(context, version) : *context;
  return (version && add_respelled_form(&inside, version, launch, bins && flat->knows_trips)) ||
         add_tiles_or_bins(context, launch, flat, bins);
}
