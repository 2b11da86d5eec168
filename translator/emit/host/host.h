/* The host file: the user's C with each directive replaced by runtime calls. */
#ifndef EMIT_HOST_HOST_H
#define EMIT_HOST_HOST_H

#include "plan/host.h"
#include "support/writer.h"

void emit_host(const Program *program, const HostPlan *plan, Writer *out);

#endif
