#pragma once
struct Market { float rate, volatility; };
struct Option { float spot, strike, years; };
__device__ float call_price(const Option &option, const Market &market);
