#include "cuda_libraries.hpp"

#include <cublas_v2.h>
#include <cusolverDn.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include "core/cuda_executor.hpp"
#include "core/workspace.hpp"

/// Calls a function of a `Library` with its handle, and checks the status.
#define DAMASCENE_CALL(library, function, ...) \
  (library).call<decltype(function)>(#function, (library).handle __VA_OPT__(, ) __VA_ARGS__)

namespace damascene::detail::cuda {
namespace {

/// A `Library` is loaded at run time and never unloaded, as its kernels stay registered with CUDA.
class Library {
 public:
  Library(Context& context, const char* stem, int major_version)
      : executor_(cuda_executor_of(context)),
        library_(dlopen(fmt::format("lib{}.so.{}", stem, major_version).c_str(), RTLD_NOW)) {
    if (library_ == nullptr) {
      throw DeviceError(
          fmt::format("eigensolver: this many eigenpairs need the CUDA Toolkit's libraries: {}. "
                      "Install them, or "
                      "add their folder to LD_LIBRARY_PATH.",
                      dlerror()));
    }
  }

  template <class Function, class... Arguments>
  void call(const char* name, Arguments... arguments) const {
    executor_.stream();  // This call makes the GPU current.
    const int status = find<Function>(name)(arguments...);
    if (status == 0) return;
    executor_.synchronize();  // This call reports any earlier kernel fault instead.
    throw DeviceError(
        fmt::format("eigensolver: {} failed with status {} on {}", name, status, executor_.name()));
  }

 protected:
  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(dlsym(library_, name));
  }

  CudaExecutor& executor_;

 private:
  void* library_;
};

struct Cublas : Library {
  explicit Cublas(Context& context) : Library(context, "cublas", CUBLAS_VER_MAJOR) {
    call<decltype(cublasCreate_v2)>("cublasCreate_v2", &handle);
    owner.reset(handle);
    DAMASCENE_CALL(*this, cublasSetStream_v2, executor_.stream());
  }

  cublasHandle_t handle = nullptr;
  std::unique_ptr<cublasContext, decltype(&cublasDestroy_v2)> owner{
      nullptr, find<decltype(cublasDestroy_v2)>("cublasDestroy_v2")};
};

struct Cusolver : Library {
  explicit Cusolver(Context& context) : Library(context, "cusolver", CUSOLVER_VER_MAJOR) {
    call<decltype(cusolverDnCreate)>("cusolverDnCreate", &handle);
    owner.reset(handle);
    DAMASCENE_CALL(*this, cusolverDnSetStream, executor_.stream());
  }

  cusolverDnHandle_t handle = nullptr;
  std::unique_ptr<cusolverDnContext, decltype(&cusolverDnDestroy)> owner{
      nullptr, find<decltype(cusolverDnDestroy)>("cusolverDnDestroy")};
};

constexpr float zero = 0;
constexpr float one = 1;

/// Short float32 sums keep the accuracy that the Rayleigh-Ritz step counts on.
constexpr Index piece_nodes = 2048;

}  // namespace

Index library_bytes(Index nodes, Index width) {
  const Index gram =
      plane_bytes({width, width}, divide_up(nodes, piece_nodes) * GramProblem::max_pairs);
  const Index combine = plane_bytes({nodes, width}, CombineProblem::max_outputs);
  // cuSOLVER names its workspace only once it is loaded. With CUDA 13 it is at most five matrices
  // and 1.7 MB. The sixth is the problem itself, and the context's overhead is the margin.
  const Index order = CombineProblem::max_inputs * width;
  const Index dense = plane_bytes<double>({order, order}, 6) + 1'750'000;
  return std::max({gram, combine, dense});
}

// cuBLAS is column-major, so it sees each block as [vector][node].
Array<float, 2> cublas_partial_gram(Context& context, const GramProblem& problem) {
  const Cublas& cublas = resource<Cublas>(context);
  const int width = problem.width;
  const Index square = Index{width} * width;
  Array<float, 2> partial(context,
                          {divide_up(problem.nodes, piece_nodes), problem.pair_count * square});
  const auto multiply = [&](int pair, Index first_piece, Index pieces, Index nodes) {
    if (pieces == 0 || nodes == 0) return;
    const Index stride = piece_nodes * width;
    DAMASCENE_CALL(cublas, cublasSgemmStridedBatched, CUBLAS_OP_N, CUBLAS_OP_T, width, width,
                   static_cast<int>(nodes), &one,
                   problem.blocks[problem.pairs[pair].right] + first_piece * stride, width, stride,
                   problem.blocks[problem.pairs[pair].left] + first_piece * stride, width, stride,
                   &zero, &partial(first_piece, pair * square), width, partial.stride(0),
                   static_cast<int>(pieces));
  };
  for (int pair = 0; pair < problem.pair_count; ++pair) {
    multiply(pair, 0, problem.nodes / piece_nodes, piece_nodes);
    multiply(pair, problem.nodes / piece_nodes, 1, problem.nodes % piece_nodes);
  }
  return partial;
}

void cublas_combine(Context& context, const CombineProblem& problem) {
  const Cublas& cublas = resource<Cublas>(context);
  const int width = problem.width;
  const int out_width = problem.output_count * width;
  const Array<float, 3> results(context, {problem.output_count, problem.nodes, width});
  for (Index output = 0; output < problem.output_count; ++output) {
    for (Index input = 0; input < problem.input_count; ++input) {
      DAMASCENE_CALL(
          cublas, cublasSgemm_v2, CUBLAS_OP_N, CUBLAS_OP_N, width, static_cast<int>(problem.nodes),
          width, &one, problem.coefficients + (input * out_width + output) * width, out_width,
          problem.inputs[input], width, input == 0 ? &zero : &one, results[output].data(), width);
    }
  }
  for (int output = 0; output < problem.output_count; ++output) {
    damascene::copy(context, results[output],
                    BlockView(problem.outputs[output], {problem.nodes, width}, Memory::device));
  }
}

std::vector<double> cusolver_eigenpairs(Context& context, View<double, 2> matrix) {
  const Cusolver& cusolver = resource<Cusolver>(context);
  const auto order = static_cast<int>(matrix.shape(0));
  const auto vectors = upload(context, matrix);
  const Array<double, 1> values(context, {order});
  int work_size = 0;
  DAMASCENE_CALL(cusolver, cusolverDnDsyevd_bufferSize, CUSOLVER_EIG_MODE_VECTOR,
                 CUBLAS_FILL_MODE_LOWER, order, vectors.data(), order, values.data(), &work_size);
  const auto work = zeros<double, 1>(context, {work_size});
  const auto info = zeros<int, 1>(context, {1});
  DAMASCENE_CALL(cusolver, cusolverDnDsyevd, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER,
                 order, vectors.data(), order, values.data(), work.data(), work_size, info.data());
  if (download_vector(context, info)[0] != 0) {
    throw DeviceError(
        fmt::format("eigensolver: cuSOLVER did not solve a dense problem of order {}", order));
  }
  damascene::copy(context, vectors, matrix);
  return download_vector(context, values);
}

}  // namespace damascene::detail::cuda
