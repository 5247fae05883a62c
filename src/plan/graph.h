// Which device symbol uses which, across modules, and so which modules belong together.
#pragma once
#include "format/module.h"

typedef struct Node Node;
typedef VEC(Node *) Nodes;

// A definition, or a name that no module defines.
struct Node {
  const char *name;
  Module *module;             // NULL if it is undefined
  size_t module_index, index; // In the graph
  const DeviceSymbol *symbol;
  bool is_read; // On the first definition: some definition of the name is strong, or has a user
  Node *rival;  // The next definition of the same name
  Nodes uses, users;
  Node *via; // Set by graph_spread: the neighbour that it was reached from, or itself for a start
};

typedef struct Graph {
  Arena *arena;
  Modules modules;
  const Cubin *const *symbols; // By module, or NULL where they are unknown
  Nodes nodes;
  Map definitions; // The first Node of each name that is not file-local
  Map undefined;
  bool is_one_image; // Its modules are known to be linked together, so their circles do not count
} Graph;

// A module whose symbols are unknown has no nodes.
Graph graph_build(Arena *arena, const Modules *modules);
// The same, with these symbols for each module in place of its own.
Graph graph_of_symbols(Arena *arena, const Modules *modules, const Cubin *const *symbols);
// The definition that a reference from this shared library (or NULL, for the output) would get.
Node *graph_resolve(const Graph *graph, const void *file, const char *name);
// Any node of this name: a definition, file-local ones too, or else the undefined name.
Node *graph_find(const Graph *graph, const char *name);

typedef enum Direction { TO_USERS, TO_USES } Direction;
// All that can be reached from `starts`, nearest first, with `via` set. Other nodes' is cleared.
Nodes graph_spread(const Graph *graph, const Nodes *starts, Direction direction);
// "`a` -> `b` -> `c`" from user to used, along `via` from `node` to where the spread began.
const char *graph_chain_text(Arena *arena, const Node *node, Direction direction);

// A variable that the program may change, and not one of the compiler's constants.
bool symbol_is_state(const DeviceSymbol *symbol);
bool symbol_uses_addresses(const DeviceSymbol *symbol); // Its own is taken, or it calls through one
bool symbol_touches_state(const DeviceSymbol *symbol);  // Either of the above
// A state variable that is defined again, by the node's `rival`.
bool is_duplicated_state(const Graph *graph, const Node *node);

// A partition of a graph's modules, by index.
typedef struct Groups {
  size_t *parents;
} Groups;

Groups groups_create(Arena *arena, size_t count);
size_t groups_find(Groups groups, size_t index); // The lowest index of its group
void groups_join(Groups groups, size_t a, size_t b);

// Each joins the modules that must share an image for one reason.
void join_by_symbols(const Graph *graph, Groups groups); // One uses what the other defines
void join_by_state(const Graph *graph, Groups groups); // ... and that touches a variable or address
// These two join only modules of one circle.
void join_by_weak_variables(const Graph *graph, Groups groups);
// An indirect call only reaches functions of its own image. A module whose symbols are unknown may
// make one or take an address.
void join_by_addresses(const Graph *graph, Groups groups);
// A module whose symbols are unknown joins the others of its circle, but for the device runtime.
void join_unknown(const Graph *graph, Groups groups);
// By all of these.
Groups graph_groups(const Graph *graph);

typedef VEC(Modules) Parts;
Parts groups_parts(const Graph *graph, Groups groups); // Each group's modules, in their order
