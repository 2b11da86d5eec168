/* Most programs ask for alignment only to be faster. It changes a result only where an address
 * becomes a number. */
#include "resolve/alignment.h"

#include "ir/walk.h"

static bool reads_addresses(Arena *arena, const Stmt *root) {
  ExprList conversions = find_expressions(arena, root, EXPR_CONVERT);
  FOR_EACH(conversion, conversions) {
    if (conversion->type->kind == TYPE_INTEGER && !is_arithmetic(operand(conversion, 0)->type))
      return true;
  }
  return false;
}

static const char *alignment_obstacle(const Use *use) {
  const Variable *variable = use->variable;
  if (variable->alignment == UNKNOWN_ALIGNMENT) return "write it as a number";
  if (variable->alignment > MOST_DEVICE_ALIGNMENT) return "it may be at most 256";
  if (is_variable_array(variable->type)) return "the array's length must be a constant";
  if (variable->type->kind != TYPE_ARRAY && variable->function && !use->is_declared_here)
    return "declare the variable in the code that runs there";
  return NULL;
}

void check_alignments(const Program *program, StmtList code) {
  Unit *unit = program->unit;
  bool is_visible = false;
  FOR_EACH(root, code) is_visible = is_visible || reads_addresses(unit->arena, root);
  if (!is_visible) return;
  FOR_EACH(root, code) {
    FOR_EACH(use, usage_of(program->analysis, root)->uses) {
      if (!use->variable->alignment || !use->is_address_taken) continue;
      use->variable->shows_alignment = true;
      const char *obstacle = alignment_obstacle(use);
      if (obstacle)
        report_error(unit->diagnostics, use->first_use,
                     "for '%s' to keep its alignment on the device, %s", use->variable->name,
                     obstacle);
    }
  }
}
