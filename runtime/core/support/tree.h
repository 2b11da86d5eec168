/* A balanced search tree of nodes that live inside their owners. Keys may repeat. */
#ifndef CORE_SUPPORT_TREE_H
#define CORE_SUPPORT_TREE_H

#include <stddef.h>
#include <stdint.h>

typedef struct Node {
  struct Node *child[2];
  uintptr_t key;
  int height;
} Node;

typedef struct Tree {
  Node *root;
} Tree;

void tree_insert(Tree *tree, Node *node, uintptr_t key);
void tree_remove(Tree *tree, Node *node);

/* The first node with this key, or null. */
Node *tree_find(const Tree *tree, uintptr_t key);

/* The last node at or below `key`, the first at or above it, and the one after `node`; or null. */
Node *tree_floor(const Tree *tree, uintptr_t key);
Node *tree_ceiling(const Tree *tree, uintptr_t key);
Node *tree_next(const Tree *tree, const Node *node);

static inline void *owner_at(Node *node, size_t offset) {
  return node ? (char *)node - offset : NULL;
}

/* The struct that holds `node` as `member`; null for a null node. */
#define OWNER(node, Type, member) ((Type *)owner_at(node, offsetof(Type, member)))

#endif
