/* The pointers that a region loads from its data, and reaches that depend on members. */
#ifndef EMIT_HOST_LINKS_H
#define EMIT_HOST_LINKS_H

#include "emit/host/site.h"
#include "resolve/data_use.h"

/* Declares the region's acc2gpu_links, and adds the directive's fields for them. */
void describe_links(Site *site, const Region *region, LinkList all, StringList *fields);

/* The section where the host can read its bounds from `holders`, or where all of `agreements`
 * are true if there are any, and else an unknown one. */
const char *guarded_section(Site *site, VariableList holders, StringList agreements,
                            const char *section);

#endif
