#include "physics.h"

// Changes the body's speed by the pull of a star at the origin.
__device__ void kick(Body &body, float dt) {
  float nearness = rsqrtf(body.x * body.x + body.y * body.y + body.z * body.z);
  float pull = dt * (1 + body.mass) * nearness * nearness * nearness;
  body.speed_x -= pull * body.x;
  body.speed_y -= pull * body.y;
  body.speed_z -= pull * body.z;
}

// Moves the body at its present speed.
__device__ void drift(Body &body, float dt) {
  body.x += dt * body.speed_x;
  body.y += dt * body.speed_y;
  body.z += dt * body.speed_z;
  body.age += dt;
}
