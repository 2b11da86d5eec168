/* A region on its way into a group. */
#ifndef GROUP_MEMBER_H
#define GROUP_MEMBER_H

#include "group/builder.h"

typedef struct {
  Builder *builder;
  Arena *arena;
  const Region *region;
  const Usage *usage;
  StmtList statements;
  Map named_in_clauses;
  Map views;  /* The variables whose values are. */
  Map values; /* A variable -> what stands for it. An expression -> its copy. */
} Member;

/* captures.c */

void bind_capture(Member *member, const Capture *capture);
void stand_for(Member *member, const Variable *variable, Variable *stand_in);
/* The same type, with the group's own extents. */
Type *group_type(Member *member, const Type *type);
void move_to(Expr *expr, Location at);

#endif
