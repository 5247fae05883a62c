#pragma once
struct Medium { float density, viscosity; };
__device__ int neighbour(int cell, int step, int width);
__device__ float damp(float speed, const Medium &medium, float dt);
