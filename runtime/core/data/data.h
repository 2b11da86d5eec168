/* What data clauses do. Directives and routines all come through here, holding the device's lock.
 */
#ifndef CORE_DATA_DATA_H
#define CORE_DATA_DATA_H

#include "core/data/present.h"

typedef enum Lifetime {
  LIFETIME_DYNAMIC, /* enter data, exit data and the routines. */
  LIFETIME_DATA,    /* A data construct, or declare. */
  LIFETIME_COMPUTE  /* A compute construct, during which the program changes nothing. */
} Lifetime;

/* An action of the runtime's own clauses: the bytes may include some that the region leaves alone,
 * and that are other data's. */
enum { MAY_EXCEED = 1 << 30 };

/* The clauses of one directive. */
typedef struct Clauses {
  acc2gpu_data *data;
  int count;
  Lifetime lifetime;
  bool finalize;
} Clauses;

/* A construct's clauses keep their mappings in `state` from one call to the other. */
void enter_clauses(Queue *queue, const Clauses *clauses);
void exit_clauses(Queue *queue, const Clauses *clauses);

void update_clause(Queue *queue, const acc2gpu_data *data, bool if_present);

/* Gives the host's values to a mapping that `is_blank`. */
void copy_in_blank(Queue *queue, Mapping *mapping);

/* The mapping that a construct's clause holds for its first level, or null. */
Mapping *held_mapping(const acc2gpu_data *data);

/* Removes every mapping that no construct or declare directive holds. */
void drop_dynamic_data(Queue *queue);

#endif
