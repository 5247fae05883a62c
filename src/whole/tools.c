#include "whole/tools.h"

Tools optimizing_tools_open(Context *ctx, const LinkOptions *options) {
  return tools_open(ctx, options);
}
