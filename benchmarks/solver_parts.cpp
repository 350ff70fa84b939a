// These benchmarks time the eigensolver's parts. On CUDA, cuBLAS and cuSOLVER are the baselines.
#include "benchmarks/harness.hpp"
#include "core/for_each.hpp"
#include "eigensolver/block_ops.hpp"
#include "eigensolver/chebyshev.hpp"
#include "eigensolver/coarse.hpp"
#include "eigensolver/cuda_libraries.hpp"
#include "eigensolver/rayleigh_ritz.hpp"

namespace damascene::bench {
namespace {

using namespace detail;

constexpr int width = 24;  // The reference model's blocks have this many vectors.
constexpr int batch = 10;

Block noise(Context& context, Index nodes, std::uint64_t seed) {
  Block block(context, {nodes, width});
  for_each_pixel(context, block.shape(), FillColumns{block, 0, seed});
  return block;
}

/// `DenseWork` holds the operands of one iteration's dense linear algebra.
struct DenseWork {
  explicit DenseWork(Scene& scene) : coefficients(noise(scene.context, Index{6} * width, 0)) {
    const Index nodes = scene.gray.size();
    for (std::uint64_t seed = 0; seed < blocks.size(); ++seed)
      blocks[seed] = noise(scene.context, nodes, seed);
    const auto block = [&](int index) { return blocks[index].data(); };
    gram = {nodes, width,
            4,     {block(0), block(1), block(2), block(3)},
            6,     {{0, 2}, {1, 2}, {2, 2}, {0, 3}, {1, 3}, {2, 3}}};
    combination = {nodes,
                   width,
                   3,
                   {block(0), block(1), block(2)},
                   2,
                   {block(3), block(4)},
                   coefficients.data()};
  }

  std::array<Block, 5> blocks;
  Block coefficients;
  GramProblem gram{};
  CombineProblem combination{};
};

Matrix symmetric_noise(Index order) {
  const Matrix matrix = Matrix::Random(order, order);
  return matrix + matrix.transpose();
}

void add_library_baselines() {
  if constexpr (with_cuda) {
    add(Backend::cuda, "baseline/gram_cublas", [](Scene& scene, const Measure& measure) {
      const DenseWork work(scene);
      measure([&] { cuda::cublas_partial_gram(scene.context, work.gram); });
    });
    add(
        Backend::cuda, "baseline/combine_cublas",
        [](Scene& scene, const Measure& measure) {
          const DenseWork work(scene);
          measure([&] { cuda::cublas_combine(scene.context, work.combination); });
        },
        batch);
    for (const Index order : {62, 96, 192}) {
      add(Backend::cuda, "baseline/dense_cusolver/" + std::to_string(order),
          [=](Scene& scene, const Measure& measure) {
            const Matrix matrix = symmetric_noise(order);
            measure([&] {
              Matrix vectors = matrix;
              cuda::cusolver_eigenpairs(scene.context, {vectors.data(), {order, order}});
            });
          });
    }
  }
}

}  // namespace

void add_solver_parts(Backend backend) {
  add(backend, "solver/set_up", [](Scene& scene, const Measure& measure) {
    measure([&] {
      const CoarseGraph coarse(scene.context, StencilOperator(scene.context, scene.graph));
    });
  });
  add(
      backend, "solver/stencil_product",
      [](Scene& scene, const Measure& measure) {
        const StencilOperator fine(scene.context, scene.graph);
        const Block x = noise(scene.context, fine.nodes(), 0);
        const Block out(scene.context, x.shape());
        measure([&] { fine.apply(scene.context, product_of(x, out)); });
      },
      batch);
  add(backend, "solver/coarse_solve", [](Scene& scene, const Measure& measure) {
    const CoarseGraph coarse(scene.context, StencilOperator(scene.context, scene.graph));
    const Block source = noise(scene.context, coarse.nodes(), 0);
    const Block spare(scene.context, {scene.gray.size(), width});
    measure([&] { solve_roughly(scene.context, coarse.matrix(spare), 1.7e-3, 1.2, source); });
  });
  add(backend, "solver/gram", [](Scene& scene, const Measure& measure) {
    const DenseWork work(scene);
    measure([&] { DAMASCENE_DISPATCH(gram, scene.context, work.gram); });
  });
  add(
      backend, "solver/combine",
      [](Scene& scene, const Measure& measure) {
        const DenseWork work(scene);
        measure([&] { DAMASCENE_DISPATCH(combine, scene.context, work.combination); });
      },
      batch);
  if (backend == Backend::cuda) return add_library_baselines();
  for (const Index order : {62, 96, 192}) {
    add(backend, "solver/dense/" + std::to_string(order),
        [=](Scene& /*scene*/, const Measure& measure) {
          Context host(Backend::cpu);
          const Matrix matrix = symmetric_noise(order);
          measure([&] { symmetric_eigenpairs(host, matrix); });
        });
  }
}

}  // namespace damascene::bench
