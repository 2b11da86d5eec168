/* The pointers that a region loads from its data, and reaches that depend on members. */
#ifndef EMIT_HOST_LINKS_H
#define EMIT_HOST_LINKS_H

#include "emit/host/site.h"
#include "resolve/data_use.h"

/* Declares the region's acc2gpu_links, and adds the directive's fields for them. */
void describe_links(Site *site, const Region *region, LinkList all, StringList *fields);

/* C in the table for whether the host can read bounds from `holders`, or else all of `agreements`
 * are true if there are any. Null without holders. */
const char *bounds_condition(Site *site, const char *hint, VariableList holders,
                             StringList agreements);

#endif
