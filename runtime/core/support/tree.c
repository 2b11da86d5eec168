/* An AVL tree. Nodes with equal keys are ordered by their own addresses. */
#include "core/support/tree.h"

#include <stdbool.h>

static bool precedes(const Node *a, const Node *b) {
  return a->key != b->key ? a->key < b->key : (uintptr_t)a < (uintptr_t)b;
}

static int height(const Node *node) { return node ? node->height : 0; }

static Node *measured(Node *node) {
  int left = height(node->child[0]), right = height(node->child[1]);
  node->height = 1 + (left > right ? left : right);
  return node;
}

/* Lifts the child on `side` above `node`. */
static Node *rotate(Node *node, int side) {
  Node *top = node->child[side];
  node->child[side] = top->child[!side];
  top->child[!side] = measured(node);
  return measured(top);
}

static Node *balance(Node *node) {
  int lean = height(node->child[1]) - height(node->child[0]);
  if (lean >= -1 && lean <= 1) return measured(node);
  int side = lean > 0;
  Node *tall = node->child[side];
  if (height(tall->child[!side]) > height(tall->child[side]))
    node->child[side] = rotate(tall, !side);
  return rotate(node, side);
}

static Node *with(Node *root, Node *node) {
  if (!root) return node;
  int side = precedes(root, node);
  root->child[side] = with(root->child[side], node);
  return balance(root);
}

static Node *without(Node *root, const Node *node) {
  if (root != node) {
    int side = precedes(root, node);
    root->child[side] = without(root->child[side], node);
    return balance(root);
  }
  Node *heir = root->child[1];
  if (!heir) return root->child[0];
  while (heir->child[0]) heir = heir->child[0];
  heir->child[1] = without(root->child[1], heir);
  heir->child[0] = root->child[0];
  return balance(heir);
}

void tree_insert(Tree *tree, Node *node, uintptr_t key) {
  *node = (Node){.key = key, .height = 1};
  tree->root = with(tree->root, node);
}

void tree_remove(Tree *tree, Node *node) { tree->root = without(tree->root, node); }

Node *tree_floor(const Tree *tree, uintptr_t key) {
  Node *found = NULL;
  for (Node *at = tree->root; at; at = at->child[at->key <= key])
    if (at->key <= key) found = at;
  return found;
}

Node *tree_ceiling(const Tree *tree, uintptr_t key) {
  Node *found = NULL;
  for (Node *at = tree->root; at; at = at->child[at->key < key])
    if (at->key >= key) found = at;
  return found;
}

Node *tree_find(const Tree *tree, uintptr_t key) {
  Node *node = tree_ceiling(tree, key);
  return node && node->key == key ? node : NULL;
}

Node *tree_next(const Tree *tree, const Node *node) {
  Node *found = NULL;
  for (Node *at = tree->root; at; at = at->child[!precedes(node, at)])
    if (precedes(node, at)) found = at;
  return found;
}
