#include "tree.cuh"

__device__ void gather(const Node *nodes, int node, float x, Tally *tally) {
  tally->visited++;
  if (2 * node + 1 >= NODES || fabsf(x - nodes[node].centre) > 12 * nodes[node].reach) {
    tally->pull += attraction(nodes[node], x);
    return;
  }
  gather(nodes, 2 * node + 1, x, tally);
  gather(nodes, 2 * node + 2, x, tally);
  tally->pull *= 1 - 1e-4f * nodes[node].mass;
}
