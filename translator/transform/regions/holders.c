#include "transform/regions/holders.h"

#include "analysis/uses/usage.h"
#include "ir/walk.h"

Expr *array_of(const Expr *element) {
  Expr *pointer = element->kind == EXPR_SUBSCRIPT ? operand(element, 0) : NULL;
  bool decays = pointer && pointer->kind == EXPR_CONVERT &&
                operand(pointer, 0)->type->kind == TYPE_ARRAY &&
                same_type(operand(pointer, 0)->type->element, element->type);
  return decays ? operand(pointer, 0) : NULL;
}

bool are_different_objects(const Expr *a, const Expr *b) {
  long long first, second;
  if (a->kind != b->kind) return false;
  if (a->kind == EXPR_VARIABLE) return a->variable != b->variable;
  if (a->kind == EXPR_MEMBER)
    return !operand(a, 0)->type->record->is_union &&
           (a->field != b->field || are_different_objects(operand(a, 0), operand(b, 0)));
  if (a->kind != EXPR_SUBSCRIPT) return false;
  if (same_expr(operand(a, 0), operand(b, 0)))
    return constant_integer(operand(a, 1), &first) && constant_integer(operand(b, 1), &second) &&
           first != second;
  return array_of(a) && array_of(b) && are_different_objects(array_of(a), array_of(b));
}

/* Some clauses give a variable other storage. */
static Map without_privates(Arena *arena, const Stmt *construct, Map variables) {
  StmtList statements = all_statements(arena, construct);
  FOR_EACH(stmt, statements) {
    if (stmt->directive)
      FOR_EACH(clause, stmt->directive->clauses) {
        if (clause->kind == CLAUSE_PRIVATE || clause->kind == CLAUSE_FIRSTPRIVATE ||
            clause->kind == CLAUSE_REDUCTION)
          FOR_EACH(item, clause->items) map_put(arena, &variables, item->variable, NULL);
      }
    if (stmt->kind == STMT_FOR && stmt->form) map_put(arena, &variables, stmt->form->index, NULL);
  }
  return variables;
}

Map fixed_holders(Analysis *analysis, Arena *arena, const Region *region, const Stmt *construct) {
  Map holders = {0};
  FOR_EACH(use, usage_of(analysis, construct)->uses) {
    const Capture *capture = find_capture(region, use->variable);
    const Type *type = use->variable->type;
    if (!capture || type->is_volatile) continue;
    bool is_passed = capture->passing == PASS_POINTER || capture->passing == PASS_DEVICE_POINTER;
    if (type->kind == TYPE_POINTER ? is_passed && !use->is_written && !use->is_address_taken
                                   : capture->passing == PASS_OBJECT)
      map_put(arena, &holders, use->variable, use);
  }
  return without_privates(arena, construct, holders);
}

Map fixed_numbers(Analysis *analysis, Arena *arena, const Region *region, const Stmt *construct) {
  Map numbers = {0};
  FOR_EACH(use, usage_of(analysis, construct)->uses) {
    const Capture *capture = find_capture(region, use->variable);
    if (capture && (capture->passing == PASS_VALUE || capture->passing == PASS_CURRENT_VALUE) &&
        is_integer(use->variable->type) && !use->is_written && !use->is_address_taken)
      map_put(arena, &numbers, use->variable, use);
  }
  return without_privates(arena, construct, numbers);
}

void capture_hoisted(Version *version) {
  Analysis *analysis = version->program->analysis;
  Arena *arena = version->arena;
  Region *region = version->region;
  const Region original = *region;
  region->captures.items = NULL, region->captures.count = region->captures.capacity = 0;
  region->capture_by_variable = (Map){0};
  FOR_EACH(capture, original.captures) LIST_ADD(arena, region->captures, capture);
  version->argument_count = region->captures.count;
  FOR_EACH(load, version->hoisted) {
    const Use *use = find_use(usage_of(analysis, version->construct), load.variable);
    bool is_pointer = load.variable->type->kind == TYPE_POINTER;
    LIST_ADD(arena, region->captures,
             NEW(arena, Capture, .variable = load.variable, .argument = region->captures.count,
                 .passing = is_pointer ? PASS_POINTER : PASS_VALUE, .is_private = true,
                 .is_written = use && use->is_target_written, .is_dereferenced = is_pointer));
    if (use && ((const UseDetail *)use)->target & EFFECT_LOST)
      LIST_ADD(arena, version->escaping, load.variable);
    if (load.pitch)
      LIST_ADD(arena, region->captures,
               NEW(arena, Capture, .variable = load.pitch, .argument = region->captures.count,
                   .passing = PASS_VALUE, .is_private = true));
  }
  const Usage *usage = usage_of(analysis, version->construct);
  version->names_all_memory = !usage->reads_unnamed_memory && !usage->writes_unnamed_memory;
  FOR_EACH(capture, region->captures)
    map_put(arena, &region->capture_by_variable, capture->variable, capture);
}

static bool is_hoisted(const Version *version, const Variable *variable) {
  FOR_EACH(load, version->hoisted) {
    if (load.variable == variable) return true;
  }
  return false;
}

bool list_checks(Version *version, VariableList holders) {
  const Usage *usage = usage_of(version->program->analysis, version->construct);
  if (holders.count && (usage->writes_unnamed_memory || usage->written_globals.count)) return false;
  FOR_EACH(use, usage->uses) {
    const Capture *capture = find_capture(version->region, use->variable);
    bool is_object =
        capture && (capture->passing == PASS_OBJECT || capture->passing == PASS_RESULT);
    bool is_pointer =
        capture ? capture->passing == PASS_POINTER || capture->passing == PASS_DEVICE_POINTER
                : is_hoisted(version, use->variable);
    if (!(use->is_target_written && (is_pointer || is_object)) && !(use->is_written && is_object))
      continue;
    /* The launcher has the bounds of a mapped pointer, and not of its target. */
    if (holders.count && is_object && use->is_target_written) return false;
    FOR_EACH(holder, holders) {
      /* Stores that name other members of the holder are harmless. */
      if (holder == use->variable && (use->escapes || use->is_address_taken)) return false;
      if (holder != use->variable)
        LIST_ADD(version->arena, version->disjoint, (VariablePair){holder, use->variable});
    }
  }
  return true;
}
