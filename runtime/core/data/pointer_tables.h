/* Implicit copies of tables of pointers, such as a T ** that a region uses as a[i][j].
 * Everything here needs the device's lock. */
#ifndef CORE_DATA_POINTER_TABLES_H
#define CORE_DATA_POINTER_TABLES_H

#include "core/data/data.h"

/* As enter_clauses. Rows that share bytes with each other or with other data share a mapping. */
void enter_implicit_clauses(Queue *queue, const Clauses *clauses);

/* For a table that was copied without its rows: points it to their device copies. Stops the program
 * if a row has none, and is not in device or managed memory either. */
void attach_present_rows(Queue *queue, const acc2gpu_data *table);

/* Cuts a region's `present(t[0:n][0:m])` down to the few rows that it reaches, where an earlier
 * directive has attached them all, so that a region for each row does not check every other. */
void narrow_tables(const Device *device, const acc2gpu_directive *directive);

/* Whether a row of the table, at any depth, lies in `host`. */
bool has_row_in(const acc2gpu_data *table, Range host);

#endif
