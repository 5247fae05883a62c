#include "body.cuh"

__device__ void kick(Body &body, float dt) {
  float pull = dt * rsqrtf(1 + body.x * body.x + body.y * body.y);
  body.speed_x -= pull * body.x;
  body.speed_y -= pull * body.y;
}

__device__ void drift(Body &body, float dt) {
  body.x += dt * body.speed_x;
  body.y += dt * body.speed_y;
}
