/* Prints the stages that hold threads' records and logs. The body gets an object for each, through
 * which its references and atomic additions then go. */
#include "emit/kernel/emitter.h"

static const char *use_text(const ThreadRecord *record) {
  return !record->is_written ? "read" : record->is_read ? "updated" : "written";
}

const char *records_type_text(Printer *printer, const Kernel *kernel, const Stage *stage) {
  const ThreadRecord *record = stage->record;
  if (!record)
    return arena_format(printer->arena, "acc::additions<%s, %d>",
                        value_type_text(printer, stage->log->type), stage->log->length);
  if (record->is_loose)
    return arena_format(printer->arena, "acc::%s_records<acc::line_%s, %ld>",
                        kernel->team == TEAM_THREAD ? "loose" : "team", use_text(record),
                        record->word);
  return arena_format(printer->arena, "acc::records<acc::line_%s, %ld, %ld, %ld, %ld>",
                      use_text(record), record->size, record->pitch, record->alignment,
                      record->word);
}

const char *records_text(Emitter *emitter) {
  Writer arguments = {.arena = emitter->arena};
  FOR_EACH(stage, emitter->kernel->stages) {
    if (record_array(stage))
      write_text(&arguments, ", %s", (const char *)map_get(&emitter->names, stage));
  }
  return writer_text(&arguments);
}

static const char *method_text(RecordUse use) {
  if (use.may_stray) return use.access->is_write ? ".written_if_own" : ".if_own";
  return use.access->is_write ? ".written" : "";
}

const char *name_records(Emitter *emitter) {
  Printer *printer = emitter->printer;
  Writer parameters = {.arena = emitter->arena};
  FOR_EACH(stage, emitter->kernel->stages) {
    if (!record_array(stage)) continue;
    const char *name =
        fresh_name(printer, TEXT(emitter, "%s_%s", variable_name(printer, record_array(stage)),
                                 stage->log ? "log" : "own"));
    write_text(&parameters, ", auto &%s", name);
    map_put(emitter->arena, &emitter->names,
            stage->log ? (void *)stage->log : (void *)stage->record, name);
    if (stage->record)
      FOR_EACH(use, stage->record->uses)
        map_put(emitter->arena, &printer->redirections, use.access->expr,
                NEW(emitter->arena, Redirection, TEXT(emitter, "%s%s", name, method_text(use)),
                    use.may_stray ? NULL : use.offset));
  }
  return writer_text(&parameters);
}

bool print_logged(Emitter *emitter, const Stmt *stmt) {
  Printer *printer = emitter->printer;
  if (stmt->kind != STMT_ATOMIC) return false;
  FOR_EACH(stage, emitter->kernel->stages) {
    if (!stage->log || !LIST_HAS(stage->log->additions, stmt)) continue;
    write_line(emitter->out, "%s.%s(%s, %s);", (const char *)map_get(&emitter->names, stage->log),
               stmt->atomic->op == OP_ADD ? "add" : "subtract",
               expr_text(printer, stmt->atomic->target),
               operand_text(printer, stmt->atomic->operand));
    return true;
  }
  return false;
}
