#include "option.cuh"

__device__ float call_price(const Option &option, const Market &market) {
  float spread = market.volatility * sqrtf(option.years);
  float upper = (logf(option.spot / option.strike) + market.rate * option.years) / spread + spread / 2;
  return option.spot * normcdff(upper) -
         option.strike * expf(-market.rate * option.years) * normcdff(upper - spread);
}
