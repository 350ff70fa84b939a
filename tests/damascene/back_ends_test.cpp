// The CPU and CUDA give the same answers, up to rounding, for every map of every model.
#include <Eigen/Cholesky>

#include <damascene/io.hpp>

#include "detector/models.hpp"
#include "tests/damascene/result.hpp"
#include "tests/support/shared_data.hpp"

namespace damascene::test {
namespace {

template <class T, std::size_t Rank>
void expect_correlated(const char* map, const Array<T, Rank>& cuda, const Array<T, Rank>& cpu,
                       double least) {
  EXPECT_GE(correlation(values_of(cuda), values_of(cpu)), least) << map;
}

/// Returns the fraction of the variance of `vectors` that lies in the span of `others`.
double fraction_in_span(View<const float, 3> vectors, View<const float, 3> others) {
  const auto centred = [](View<const float, 3> planes) {
    const Eigen::MatrixXd matrix =
        Eigen::Map<const Eigen::MatrixXf>(planes.data(), planes[0].size(), planes.shape(0))
            .cast<double>();
    return Eigen::MatrixXd(matrix.rowwise() - matrix.colwise().mean());
  };
  const Eigen::MatrixXd own = centred(vectors), basis = centred(others);
  const Eigen::MatrixXd products = basis.transpose() * own;
  const Eigen::MatrixXd gram = basis.transpose() * basis;
  return products.cwiseProduct(gram.ldlt().solve(products)).sum() / own.squaredNorm();
}

void expect_back_ends_agree(const std::filesystem::path& path) {
  const auto image = read_image(path);
  for (const std::string& model : detail::model_names()) {
    SCOPED_TRACE(path.string() + " with " + model);
    const DetectorOptions options{.model = load_model(model), .precision = Precision::float32};
    const Result cuda = detect(Backend::cuda, image, options);
    const Result cpu = detect(Backend::cpu, image, options);
    expect_correlated("soft", cuda.soft, cpu.soft, 0.99999);
    expect_correlated("oriented", cuda.oriented, cpu.oriented, 0.99999);
    expect_correlated("textons", cuda.textons, cpu.textons, 0.99999);
    if (options.model.as<PixelNetwork>() != nullptr) {
      // Closed contours give nearly equal eigenvalues, whose vectors rounding can mix.
      EXPECT_GE(fraction_in_span(cuda.eigenvectors, cpu.eigenvectors), 0.999);
    } else {
      expect_correlated("eigenvectors", cuda.eigenvectors, cpu.eigenvectors, 0.9999);
    }
    // A near tie moves a whole pixel of a contour, which costs more than rounding a value does.
    expect_correlated("local", cuda.local, cpu.local, 0.999);
    expect_correlated("unthinned", cuda.unthinned, cpu.unthinned, 0.999);
    expect_correlated("thin", cuda.thin, cpu.thin, 0.998);
    expect_correlated("ucm", cuda.ucm, cpu.ucm, 0.995);
    expect_same(detect(Backend::cuda, image, options), cuda);
    expect_same(detect(Backend::cpu, image, options), cpu);
  }
}

TEST(BackEnds, AgreeOnTheExample) {
  NEEDS_GPU();
  expect_back_ends_agree(DAMASCENE_SOURCE_DIR "/examples/coffee.ppm");
}

TEST(BackEnds, AgreeWithTheLimitsOfSmallerGpusAndAtAnyTolerance) {
  NEEDS_GPU();
  const auto image = synthetic_photo(150, 211);
  for (const double tolerance : {0.3, 0.05, 1e-3}) {
    const DetectorOptions options{.model = load_model("reference"), .tolerance = tolerance};
    const Result cpu = detect(Backend::cpu, image, options);
    // The first is a T4. The second has room for neither the tiles nor the small eigenproblems.
    for (const auto& [kilobytes, multiprocessors] : {std::pair{64, 40}, {56, 2}}) {
      SCOPED_TRACE(std::to_string(tolerance) + " with " + std::to_string(kilobytes));
      Detector detector(options, Context(Backend::cuda));
      detail::Executor& executor = detail::executor_of(detector.context());
      executor.limit_shared_memory(std::size_t{1024} * kilobytes);
      executor.assume_multiprocessors(
          std::min(multiprocessors, executor.gpu_limits()->multiprocessors));
      const Result cuda(detector, image.view());
      EXPECT_TRUE(cuda.report.converged);
      expect_correlated("soft", cuda.soft, cpu.soft, 0.9999);
    }
  }
}

TEST(BackEnds, AgreeOnWholeBsdsImages) {
  NEEDS_GPU();
  NEEDS_DATA("BSDS500/data/images/val");
  for (const char* name : {"3096.jpg", "101085.jpg", "42049.jpg"})
    expect_back_ends_agree(data_path("BSDS500/data/images/val") / name);
}

}  // namespace
}  // namespace damascene::test
