#pragma once
using Integrand = float (*)(float x, const void *context);
__device__ float midpoint_rule(Integrand integrand, const void *context, int intervals);
