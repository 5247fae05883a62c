#pragma once

struct Body {
  float x, y, z, mass;
  float speed_x, speed_y, speed_z, age;
};

// Both are defined in physics.cu, so a kernel in another file can call them only under `nvcc -dc`.
__device__ void kick(Body &body, float dt);
__device__ void drift(Body &body, float dt);
