// Asks NVIDIA's libmathdx for two device functions on 16 x 16 matrices of double in shared memory:
// `gemm` from cuBLASDx and `cholesky` from cuSOLVERDx. A block of 64 threads calls each.
#pragma once
#include <libcublasdx.h>
#include <libcusolverdx.h>
#include <stdio.h>
#include <stdlib.h>

#include "problem.h"

#define CHECK(call) check(call, #call)

static void check(commondxStatusType status, const char *call) {
  if (status == COMMONDX_SUCCESS) return;
  fprintf(stderr, "%s: %s\n", call, commondxStatusToStr(status));
  exit(1);
}

// Receives one piece of code. `name` ends in .ltoir or .fatbin.
typedef void (*Receiver)(void *context, const char *name, const void *code, size_t size);

static commondxCode code_for(int sm) {
  commondxCode code = 0;
  CHECK(commondxCreateCode(&code));
  CHECK(commondxSetCodeOptionInt64(code, COMMONDX_OPTION_TARGET_SM, 10LL * sm));
  return code;
}

static void hand_over(commondxCode code, const char *name, Receiver receive, void *context) {
  size_t size = 0;
  CHECK(commondxGetCodeLTOIRSize(code, &size));
  void *bytes = malloc(size);
  CHECK(commondxGetCodeLTOIR(code, size, bytes));
  receive(context, name, bytes, size);
  free(bytes);
  CHECK(commondxDestroyCode(code));
}

// C = alpha * A * transpose(B) + beta * C.
static void generate_gemm(int sm, Receiver receive, void *context) {
  const long long size[] = {ORDER, ORDER, ORDER}, block[] = {THREADS, 1, 1};
  const long long modes[] = {CUBLASDX_TRANSPOSE_MODE_NON_TRANSPOSED,
                             CUBLASDX_TRANSPOSE_MODE_TRANSPOSED};
  cublasdxDescriptor it = 0;
  CHECK(cublasdxCreateDescriptor(&it));
  CHECK(cublasdxSetOperatorInt64(it, CUBLASDX_OPERATOR_FUNCTION, CUBLASDX_FUNCTION_MM));
  CHECK(cublasdxSetOperatorInt64(it, CUBLASDX_OPERATOR_EXECUTION, COMMONDX_EXECUTION_BLOCK));
  CHECK(cublasdxSetOperatorInt64(it, CUBLASDX_OPERATOR_API, CUBLASDX_API_SMEM));
  CHECK(cublasdxSetOperatorInt64(it, CUBLASDX_OPERATOR_PRECISION, COMMONDX_PRECISION_F64));
  CHECK(cublasdxSetOperatorInt64(it, CUBLASDX_OPERATOR_TYPE, CUBLASDX_TYPE_REAL));
  CHECK(cublasdxSetOperatorInt64(it, CUBLASDX_OPERATOR_SM, 10LL * sm));
  CHECK(cublasdxSetOperatorInt64s(it, CUBLASDX_OPERATOR_SIZE, 3, size));
  CHECK(cublasdxSetOperatorInt64s(it, CUBLASDX_OPERATOR_BLOCK_DIM, 3, block));
  CHECK(cublasdxSetOperatorInt64s(it, CUBLASDX_OPERATOR_TRANSPOSE_MODE, 2, modes));
  CHECK(cublasdxSetOptionStr(it, COMMONDX_OPTION_SYMBOL_NAME, "gemm"));
  commondxCode code = code_for(sm);
  CHECK(cublasdxFinalizeCode(code, it));
  hand_over(code, "gemm.ltoir", receive, context);
  CHECK(cublasdxDestroyDescriptor(it));
}

// The lower triangle of A becomes L, where A = L * transpose(L). The function only calls into
// cuSOLVERDx's library, which is one fatbin for all of its functions and is linked once.
static void generate_cholesky(int sm, Receiver receive, void *context) {
  const long long size[] = {ORDER}, block[] = {THREADS, 1, 1};
  cusolverdxDescriptor it = 0;
  CHECK(cusolverdxCreateDescriptor(&it));
  CHECK(cusolverdxSetOperatorInt64(it, CUSOLVERDX_OPERATOR_FUNCTION, CUSOLVERDX_FUNCTION_POTRF));
  CHECK(cusolverdxSetOperatorInt64(it, CUSOLVERDX_OPERATOR_EXECUTION, COMMONDX_EXECUTION_BLOCK));
  CHECK(cusolverdxSetOperatorInt64(it, CUSOLVERDX_OPERATOR_API, CUSOLVERDX_API_SMEM));
  CHECK(cusolverdxSetOperatorInt64(it, CUSOLVERDX_OPERATOR_PRECISION, COMMONDX_PRECISION_F64));
  CHECK(cusolverdxSetOperatorInt64(it, CUSOLVERDX_OPERATOR_TYPE, CUSOLVERDX_TYPE_REAL));
  CHECK(cusolverdxSetOperatorInt64(it, CUSOLVERDX_OPERATOR_FILL_MODE, CUSOLVERDX_FILL_MODE_LOWER));
  CHECK(cusolverdxSetOperatorInt64(it, CUSOLVERDX_OPERATOR_SM, 10LL * sm));
  CHECK(cusolverdxSetOperatorInt64s(it, CUSOLVERDX_OPERATOR_SIZE, 1, size));
  CHECK(cusolverdxSetOperatorInt64s(it, CUSOLVERDX_OPERATOR_BLOCK_DIM, 3, block));
  CHECK(cusolverdxSetOptionStr(it, COMMONDX_OPTION_SYMBOL_NAME, "cholesky"));
  commondxCode code = code_for(sm);
  CHECK(cusolverdxFinalizeCode(code, it));
  hand_over(code, "cholesky.ltoir", receive, context);

  size_t bytes = 0;
  CHECK(cusolverdxGetUniversalFATBINSize(it, &bytes));
  void *library = malloc(bytes);
  CHECK(cusolverdxGetUniversalFATBIN(it, bytes, library));
  receive(context, "cusolverdx.fatbin", library, bytes);
  free(library);
  CHECK(cusolverdxDestroyDescriptor(it));
}
