#include "analysis/footprints/clusters.h"

#include "analysis/algebra/host_values.h"
#include "analysis/cache.h"
#include "analysis/footprints/footprint.h"
#include "analysis/trace/tracer.h"
#include "analysis/uses/syntax.h"
#include "ir/queries.h"
#include "ir/walk.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FARTHEST = 16, MOST_POINTS = 1024, MOST_REFERENCES = 400 /* All pairs are compared. */ };

/* A cluster, with its addresses in bytes. A line has no plane and no row. */
typedef struct {
  Cluster cluster;
  const Polynomial *origin, *pitches[DIRECTIONS];
} Group;

typedef struct {
  Arena *arena;
  Algebra *algebra;
  const Loop *loops[DIRECTIONS], *outermost, *innermost;
  ReferenceList references;
  Map own_exprs; /* Those of the body, and not of its callees. */
  Map groups_by_reference;
  LIST(Group *) groups;
} Survey;

/* Takes the whole pitches out of `*rest`, to the nearest, and counts them. */
static long take_pitches(Algebra *algebra, const Polynomial **rest, const Polynomial *pitch) {
  for (int i = 0; pitch && *rest && i < (*rest)->count; i++) {
    const Term *term = &(*rest)->terms[i];
    if (compare_monomials(term, &pitch->terms[0])) continue;
    long count = lround((double)term->coefficient / (double)pitch->terms[0].coefficient);
    *rest = difference(algebra, *rest, times(algebra, pitch, count));
    return count;
  }
  return 0;
}

static bool measure(Algebra *algebra, const Group *group, const Polynomial *bytes, Distance *out) {
  for (int i = 0; i < DIRECTIONS; i++) {
    long count = take_pitches(algebra, &bytes, group->pitches[i]);
    if (labs(count) > FARTHEST) return false;
    out->along[i] = (int)count;
  }
  return is_zero(bytes);
}

static Distance moved(Distance from, Distance by, long count) {
  for (int i = 0; i < DIRECTIONS; i++) from.along[i] += (int)(count * by.along[i]);
  return from;
}

static DistanceList points_of(Arena *arena, const Neighbour *neighbour) {
  DistanceList points = {0};
  LIST_ADD(arena, points, neighbour->first);
  FOR_EACH(sweep, neighbour->sweeps) {
    long before = points.count, all = before * constant_trips(sweep.loop);
    for (long at = before; at < all; at++)
      LIST_ADD(arena, points, moved(points.items[at - before], sweep.by, 1));
  }
  return points;
}

static bool is_number_in_sight(const Survey *survey, const Reference *reference) {
  const Expr *expr = reference->access.expr;
  const Type *type = expr->type;
  return reference->is_element && map_get(&survey->own_exprs, expr) && expr->kind != EXPR_UNARY &&
         (type->kind == TYPE_INTEGER || type->kind == TYPE_FLOAT) &&
         (type->size == 4 || type->size == 8) && type->alignment == type->size &&
         !type->is_volatile && !reference->access.is_atomic && !may_be_unaligned(expr) &&
         !has_side_effects(expr) && reference->address->root != ROOT_OPAQUE &&
         !reference->address->is_closed && !reference->address->home;
}

/* A box's places are counted modulo 2^32 elements, so unsigned subscripts may wrap as they like. */
static const Polynomial *in_32_bits(Algebra *algebra, const Polynomial *bytes, long size) {
  for (int i = 0; bytes && i < bytes->count; i++)
    if (bytes->terms[i].coefficient % size) return bytes;
  for (const Polynomial *before = NULL; bytes && bytes != before;)
    bytes = unwrapped(algebra, before = bytes, 4);
  return bytes;
}

/* A routine that solves in any direction gets its stride at run time. The line is for when that
 * is 1. */
static void take_stride_for_unit(const Survey *survey, Group *line) {
  Algebra *algebra = survey->algebra;
  const Polynomial *stride =
      divide_by_atom(algebra, line->origin, survey->innermost->counter).quotient;
  if (!stride || stride->count != 1 || stride->terms[0].degree != 1) return;
  Atom *atom = stride->terms[0].atoms[0];
  if (atom->kind != ATOM_ENTRY || !atom->is_host_value || atom->variable->size_expression ||
      labs(stride->terms[0].coefficient) != line->cluster.type->size)
    return;
  line->cluster.unit = atom->variable;
  line->origin = substitute(algebra, line->origin, atom, constant(algebra, 1));
}

/* The group that a reference would found, and how it sweeps. False if it does not move evenly. */
static bool describe(const Survey *survey, const Reference *reference, Group *group,
                     Neighbour *neighbour) {
  Algebra *algebra = survey->algebra;
  *group =
      (Group){.cluster = {.array = reference->access.base, .type = reference->access.expr->type},
              .origin = reference->address->bytes};
  if (survey->loops[ALONG_PLANES])
    group->origin = in_32_bits(algebra, group->origin, reference->size);
  else
    take_stride_for_unit(survey, group);
  for (int i = 0; i < DIRECTIONS; i++) {
    if (!survey->loops[i]) continue;
    Division parts = divide_by_atom(algebra, group->origin, survey->loops[i]->counter);
    if (varies_in(parts.quotient, survey->outermost) || is_zero(parts.quotient)) return false;
    group->pitches[i] = parts.quotient, group->origin = parts.remainder;
  }
  long step, size = reference->size, points = 1;
  if (!is_constant(group->pitches[ALONG_ELEMENTS], &step) || step % size ||
      labs(step / size) > FARTHEST)
    return false;
  group->cluster.advance = (int)(step / size);
  group->pitches[ALONG_ELEMENTS] = constant(algebra, size);

  *neighbour = (Neighbour){.access = &reference->access};
  AtomList atoms = atoms_of(survey->arena, group->origin);
  FOR_EACH(atom, atoms) {
    if (atom->kind != ATOM_COUNTER || !is_within(atom->loop, survey->innermost)) continue;
    Sweep sweep = {.loop = atom->loop->stmt};
    Division parts = divide_by_atom(algebra, group->origin, atom);
    long long stride;
    points *= constant_trips(sweep.loop) <= 2L * FARTHEST ? constant_trips(sweep.loop) : 0;
    if (!points || points > MOST_POINTS || !is_inside(reference->access.stmt, sweep.loop->body) ||
        !constant_integer(sweep.loop->form->step, &stride) || llabs(stride) != 1 ||
        !measure(algebra, group, parts.quotient, &sweep.by))
      return false;
    LIST_ADD(survey->arena, neighbour->sweeps, sweep);
    group->origin = parts.remainder;
  }
  return !varies_in(group->origin, survey->outermost);
}

static bool can_join(const Survey *survey, const Group *group, const Group *own, Distance *at) {
  for (int i = 0; i < ALONG_ELEMENTS; i++)
    if (group->pitches[i] && !same_polynomial(group->pitches[i], own->pitches[i])) return false;
  return group->cluster.array == own->cluster.array && group->cluster.unit == own->cluster.unit &&
         group->cluster.advance == own->cluster.advance &&
         same_type(group->cluster.type, own->cluster.type) &&
         measure(survey->algebra, group, difference(survey->algebra, own->origin, group->origin),
                 at);
}

static void add_reference(Survey *survey, const Reference *reference) {
  Group own, *group = NULL;
  Neighbour neighbour;
  if (!is_number_in_sight(survey, reference) || !describe(survey, reference, &own, &neighbour))
    return;
  for (int i = 0; !group && i < survey->groups.count; i++)
    if (can_join(survey, survey->groups.items[i], &own, &neighbour.first))
      group = survey->groups.items[i];
  if (!group) {
    neighbour.first = (Distance){0};
    LIST_ADD(survey->arena, survey->groups, group = arena_copy(survey->arena, &own, sizeof own));
  }
  LIST_ADD(survey->arena, group->cluster.neighbours, neighbour);
  group->cluster.is_read |= reference->access.is_read;
  group->cluster.is_written |= reference->access.is_write;
  map_put(survey->arena, &survey->groups_by_reference, reference, group);
}

static int by_place(const void *a, const void *b) { return memcmp(a, b, sizeof(Distance)); }

static void find_points(Arena *arena, Cluster *cluster) {
  DistanceList all = {0};
  FOR_EACH(neighbour, cluster->neighbours) {
    DistanceList points = points_of(arena, &neighbour);
    FOR_EACH(point, points) LIST_ADD(arena, all, point);
  }
  cluster->points.count = 0;
  cluster->low = cluster->high = cluster->neighbours.items[0].first;
  if (all.count) qsort(all.items, (size_t)all.count, sizeof *all.items, by_place);
  FOR_EACH(point, all) {
    if (point_index && !by_place(&point, &all.items[point_index - 1])) continue;
    LIST_ADD(arena, cluster->points, point);
    for (int i = 0; i < DIRECTIONS; i++) {
      if (point.along[i] < cluster->low.along[i]) cluster->low.along[i] = point.along[i];
      if (point.along[i] > cluster->high.along[i]) cluster->high.along[i] = point.along[i];
    }
  }
}

static void measure_from(Arena *arena, Cluster *cluster, Distance centre) {
  for (int i = 0; i < cluster->neighbours.count; i++)
    cluster->neighbours.items[i].first = moved(cluster->neighbours.items[i].first, centre, -1);
  find_points(arena, cluster);
}

static bool note_own(void *context, Expr *expr) {
  Survey *survey = context;
  map_put(survey->arena, &survey->own_exprs, expr, expr);
  return true;
}

/* With no references, if their addresses are not all known. */
static Survey start_survey(Analysis *analysis, StmtList loops, const Stmt *body) {
  Trace *trace = trace_of(analysis, body);
  Survey survey = {.arena = analysis->arena, .algebra = &trace->algebra};
  FOR_EACH(stmt, loops) {
    const Loop *loop = map_get(&trace->loops, stmt);
    if (trace->has_side_entry || !loop || loop->counter->kind != ATOM_COUNTER) return survey;
    survey.loops[DIRECTIONS - loops.count + stmt_index] = loop;
    if (!survey.innermost || loop->depth > survey.innermost->depth) survey.innermost = loop;
    if (!survey.outermost || loop->depth < survey.outermost->depth) survey.outermost = loop;
  }
  if (!survey.outermost) return survey;
  int first = survey.outermost->first_reference, count = survey.outermost->end_reference - first;
  if (count > MOST_REFERENCES) return survey;
  for (int i = 0; i < count; i++)
    if (trace->references.items[first + i]->address->root == ROOT_OPAQUE) return survey;
  survey.references = (ReferenceList){trace->references.items + first, count, count};
  walk_stmt(&(Visitor){.expr = note_own, .context = &survey}, body);
  return survey;
}

/* Boxes */

static bool share_inner_loop(const Stmt *a, const Stmt *b, const Stmt *body) {
  for (; a && a != body->parent; a = a->parent)
    if (is_loop(a) && is_inside(b, a)) return true;
  return false;
}

static bool comes_before_stores(const Survey *survey, int position, const Stmt *body) {
  const Access *read = &survey->references.items[position]->access;
  FOR_EACH(reference, survey->references) {
    const Access *write = &reference->access;
    if (!write->is_write || write->base != read->base) continue;
    bool is_later = write->stmt == read->stmt ? is_final_store(write) : reference_index > position;
    if (!is_later || write->is_atomic || share_inner_loop(write->stmt, read->stmt, body))
      return false;
  }
  return true;
}

static Distance fullest_column(const Cluster *cluster) {
  Distance best = {0};
  long best_score = 0;
  FOR_EACH(point, cluster->points) {
    long score = 0;
    FOR_EACH(other, cluster->points) {
      int gap = abs(other.along[ALONG_ROWS] - point.along[ALONG_ROWS]) +
                abs(other.along[ALONG_ELEMENTS] - point.along[ALONG_ELEMENTS]);
      score += gap ? -gap : 1L << 20;
      score -= abs(other.along[ALONG_PLANES] - point.along[ALONG_PLANES]);
    }
    if (!point_index || score > best_score) best = point, best_score = score;
  }
  return best;
}

static Expr *elements_expr(Algebra *algebra, const Group *group, const Polynomial *bytes) {
  Division elements = divide(algebra, bytes, group->pitches[ALONG_ELEMENTS]);
  return is_zero(elements.remainder) && is_host_value(elements.quotient)
             ? polynomial_expr(algebra, elements.quotient)
             : NULL;
}

ClusterList boxes_in(Analysis *analysis, StmtList loops, const Stmt *body) {
  Survey survey = start_survey(analysis, loops, body);
  Algebra *algebra = survey.algebra;
  ClusterList boxes = {0};
  FOR_EACH(reference, survey.references) {
    if (reference->access.is_read && comes_before_stores(&survey, reference_index, body))
      add_reference(&survey, reference);
  }
  FOR_EACH(group, survey.groups) {
    Cluster *box = &group->cluster;
    find_points(survey.arena, box);
    if (box->advance != 1 || box->points.count > MOST_POINTS) continue;
    Distance centre = fullest_column(box);
    measure_from(survey.arena, box, centre);
    for (int i = 0; i < DIRECTIONS; i++)
      group->origin =
          sum(algebra, group->origin, times(algebra, group->pitches[i], centre.along[i]));
    box->first_wide_plane = box->high.along[ALONG_PLANES];
    FOR_EACH(point, box->points) {
      if ((point.along[ALONG_ROWS] || point.along[ALONG_ELEMENTS]) &&
          point.along[ALONG_PLANES] < box->first_wide_plane)
        box->first_wide_plane = point.along[ALONG_PLANES];
    }
    box->origin = elements_expr(algebra, group, group->origin);
    box->plane = elements_expr(algebra, group, group->pitches[ALONG_PLANES]);
    box->row = elements_expr(algebra, group, group->pitches[ALONG_ROWS]);
    if (box->origin && box->plane && box->row) LIST_ADD(survey.arena, boxes, box);
  }
  return boxes;
}

/* Lines */

static bool is_made_in_every_trip(const Access *access, const Stmt *loop) {
  const Stmt *stmt = access->stmt;
  if ((stmt->kind != STMT_EXPRESSION && stmt->kind != STMT_DECLARE) || !stmt->expr ||
      !is_always_evaluated(stmt->expr, access->expr))
    return false;
  for (; stmt != loop->body; stmt = stmt->parent) {
    const Stmt *parent = stmt->parent;
    if (parent->kind != STMT_BLOCK && !(constant_trips(parent) && stmt == parent->body))
      return false;
  }
  return true;
}

/* Finds its anchor and its writes. False if a copy of it would hold more than the loop may touch.
 */
static bool is_solid(Arena *arena, Cluster *line, const Stmt *loop) {
  FOR_EACH(neighbour, line->neighbours) {
    if (!line->anchor && is_made_in_every_trip(neighbour.access, loop))
      line->anchor = &line->neighbours.items[neighbour_index];
  }
  if (!line->anchor) return false;
  measure_from(arena, line, line->anchor->first);
  int low = line->low.along[ALONG_ELEMENTS], reach = line->high.along[ALONG_ELEMENTS] - low;
  if (reach > 2 * FARTHEST) return false;
  uint64_t touched = 0, written = 0, maybe_written = 0; /* A bit for each element. */
  FOR_EACH(neighbour, line->neighbours) {
    uint64_t elements = 0;
    DistanceList points = points_of(arena, &neighbour);
    FOR_EACH(point, points) elements |= 1ULL << (point.along[ALONG_ELEMENTS] - low);
    if (neighbour.access->is_write) maybe_written |= elements;
    if (!is_made_in_every_trip(neighbour.access, loop)) continue;
    touched |= elements;
    if (neighbour.access->is_write) written |= elements;
  }
  if (!(touched & 1) || !(touched >> reach) || written != maybe_written) return false;
  if (!written) return true;
  int first = __builtin_ctzll(written), count = __builtin_popcountll(written);
  line->first_write = low + first, line->last_write = low + first + count - 1;
  return !(written >> (first + count)) && count >= abs(line->advance);
}

static bool stands_alone(const Survey *survey, const Group *group) {
  FOR_EACH(other, survey->references) {
    if (other->access.base != group->cluster.array ||
        map_get(&survey->groups_by_reference, other) == group ||
        (!other->access.is_write && !group->cluster.is_written))
      continue;
    FOR_EACH(neighbour, group->cluster.neighbours) {
      const Address *address = ((const Reference *)neighbour.access)->address;
      if (!differ_in_fixed_subscript(survey->algebra, survey->outermost, address, other->address))
        return false;
    }
  }
  return true;
}

ClusterList lines_in(Analysis *analysis, const Stmt *loop) {
  ClusterList lines = {0};
  StmtList inside = all_statements(analysis->arena, loop);
  FOR_EACH(stmt, inside) {
    if (stmt->kind == STMT_BREAK || stmt->kind == STMT_CONTINUE || stmt->kind == STMT_GOTO)
      return lines;
  }
  Survey survey = start_survey(analysis, (StmtList){(Stmt *[]){(Stmt *)loop}, 1, 1}, loop->body);
  FOR_EACH(reference, survey.references) add_reference(&survey, reference);
  FOR_EACH(group, survey.groups) {
    if (is_solid(survey.arena, &group->cluster, loop) && stands_alone(&survey, group))
      LIST_ADD(survey.arena, lines, &group->cluster);
  }
  return lines;
}

bool has_fixed_trips(Analysis *analysis, const Stmt *loop, const Stmt *outer, Expr **extent) {
  Trace *trace = trace_of(analysis, loop);
  const Loop *traced = map_get(&trace->loops, loop);
  if (!traced || !traced->extent || varies_in(traced->extent, map_get(&trace->loops, outer)))
    return false;
  *extent = is_host_value(traced->extent) ? polynomial_expr(&trace->algebra, traced->extent) : NULL;
  return true;
}
