#pragma once
struct __attribute__((packed)) Site { float x, y, z; int kind; };
struct __attribute__((packed)) Kind { int family; float size, depth, charge; };
constexpr int KINDS = 32;
__global__ void score(float *out, const Site *sites, int probes, int count, const Kind *kinds);
