#pragma once
struct Body { float x, y, speed_x, speed_y; };
__device__ void kick(Body &body, float dt);
__device__ void drift(Body &body, float dt);
