// cublasSgemm, in column-major order as NVIDIA documents it.
#include <cublas_v2.h>

#include <algorithm>
#include <cstring>

#include "driver.h"

using namespace standin;

struct cublasContext {
  CUcontext context;
  CUstream stream;
  bool workspace, tf32;
};

#define BLAS_REQUIRE(condition, status) \
  if (!(condition)) return refuse(CUDA_ERROR_INVALID_VALUE, #condition), status
#define BLAS_ENTER                               \
  const std::lock_guard<std::mutex> guard(lock); \
  BLAS_REQUIRE(handle && handle->context == current(), CUBLAS_STATUS_NOT_INITIALIZED)

namespace {

// to_tf32 rounds to a 10-bit mantissa.
float to_tf32(float x) {
  uint32_t bits;
  memcpy(&bits, &x, 4);
  if (x == x) bits = (bits + 0x1000) & ~0x1fffu;
  memcpy(&x, &bits, 4);
  return x;
}

bool holds(const float* matrix, size_t rows, size_t cols, size_t leading) {
  return leading >= rows && check_range(CUdeviceptr(matrix), 4 * ((cols - 1) * leading + rows)) == CUDA_SUCCESS;
}

}  // namespace

const char* cublasGetStatusName(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_NOT_INITIALIZED) return "CUBLAS_STATUS_NOT_INITIALIZED";
  return status == CUBLAS_STATUS_INVALID_VALUE ? "CUBLAS_STATUS_INVALID_VALUE" : "another status";
}

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  const std::lock_guard<std::mutex> guard(lock);
  if (!setting("STANDIN_CUBLAS", 1)) return CUBLAS_STATUS_NOT_INITIALIZED;
  BLAS_REQUIRE(check_context() == CUDA_SUCCESS && check_unsafe() == CUDA_SUCCESS, CUBLAS_STATUS_NOT_INITIALIZED);
  *handle = new cublasContext{current(), nullptr, false, false};
  counts["handles"]++;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  BLAS_ENTER;
  BLAS_REQUIRE(drain_context() == CUDA_SUCCESS, CUBLAS_STATUS_EXECUTION_FAILED);
  delete handle;
  counts["handles"]--;
  return CUBLAS_STATUS_SUCCESS;
}

// Setting the stream discards the workspace.
cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  BLAS_ENTER;
  handle->stream = stream, handle->workspace = false;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, size_t bytes) {
  BLAS_ENTER;
  BLAS_REQUIRE(CUdeviceptr(workspace) % 256 == 0 && check_range(CUdeviceptr(workspace), bytes) == CUDA_SUCCESS, CUBLAS_STATUS_INVALID_VALUE);
  handle->workspace = true;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  BLAS_ENTER;
  BLAS_REQUIRE(mode == CUBLAS_DEFAULT_MATH || mode == CUBLAS_TF32_TENSOR_OP_MATH, CUBLAS_STATUS_INVALID_VALUE);
  handle->tf32 = mode == CUBLAS_TF32_TENSOR_OP_MATH;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSgemm(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k, const float* alpha_at,
                           const float* a, int lda, const float* b, int ldb, const float* beta_at, float* c, int ldc) {
  BLAS_ENTER;
  const bool ta = op_a != CUBLAS_OP_N, tb = op_b != CUBLAS_OP_N, tf32 = handle->tf32;
  BLAS_REQUIRE(op_a <= CUBLAS_OP_C && op_b <= CUBLAS_OP_C && std::min({m, n, k, lda, ldb, ldc}) > 0, CUBLAS_STATUS_INVALID_VALUE);
  BLAS_REQUIRE(holds(a, ta ? k : m, ta ? m : k, lda), CUBLAS_STATUS_INVALID_VALUE);
  BLAS_REQUIRE(holds(b, tb ? n : k, tb ? k : n, ldb), CUBLAS_STATUS_INVALID_VALUE);
  BLAS_REQUIRE(holds(c, m, n, ldc) && c != a && c != b, CUBLAS_STATUS_INVALID_VALUE);
  BLAS_REQUIRE(check_stream(handle->stream) == CUDA_SUCCESS && (handle->workspace || !handle->stream->capture), CUBLAS_STATUS_EXECUTION_FAILED);
  const float alpha = *alpha_at, beta = *beta_at;
  const CUresult queued = enqueue(handle->stream, [=] {
    counts["kernels"]++, counts["sgemm"]++, counts["adding sgemm"] += beta != 0, counts["TF32 sgemm"] += tf32;
    for (size_t j = 0; j < size_t(n); j++)
      for (size_t i = 0; i < size_t(m); i++) {
        float sum = 0, &to = c[i + j * ldc];
        for (size_t l = 0; l < size_t(k); l++) {
          const float x = ta ? a[l + i * lda] : a[i + l * lda], y = tb ? b[j + l * ldb] : b[l + j * ldb];
          sum += tf32 ? to_tf32(x) * to_tf32(y) : x * y;
        }
        to = beta == 0 ? alpha * sum : alpha * sum + beta * to;
      }
    return CUDA_SUCCESS;
  });
  return queued == CUDA_SUCCESS ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}
