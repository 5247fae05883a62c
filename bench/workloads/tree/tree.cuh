#pragma once
constexpr int NODES = 255; // A complete binary tree: the children of node n are 2n + 1 and 2n + 2
struct Node { float centre, reach, mass; };
struct Tally { float pull; int visited; };
__device__ void gather(const Node *nodes, int node, float x, Tally *tally);
__device__ float attraction(const Node &node, float x);
