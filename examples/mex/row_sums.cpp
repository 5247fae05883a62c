// SUMS = row_sums(LENGTHS) gives 1^2 + 2^2 + ... + n^2 for each n of LENGTHS. A parent kernel
// launches one child grid for each row, as wide as that row is long.
//
//   cuweld mex row_sums.cpp parent.cu child.cu          from the shell
//   cuweld_mex row_sums.cpp parent.cu child.cu          in MATLAB or Octave
//
// Then run check_row_sums.
#include "rows.h"

#include <mex.h>

void mexFunction(int, mxArray *outputs[], int input_count, const mxArray *inputs[]) {
  if (input_count != 1 || !mxIsDouble(inputs[0]) || mxIsSparse(inputs[0]))
    mexErrMsgIdAndTxt("row_sums:usage", "usage: row_sums(LENGTHS), with a full array of doubles");
  size_t rows = mxGetNumberOfElements(inputs[0]);
  outputs[0] = mxCreateDoubleMatrix(1, rows, mxREAL);
  const char *error = rows ? sum_rows(mxGetPr(inputs[0]), mxGetPr(outputs[0]), rows) : nullptr;
  if (error) mexErrMsgIdAndTxt("row_sums:cuda", "CUDA failed: %s", error);
}
