// This user's program has Eigen code of its own, built with AVX, under which Eigen allocates in
// another way. It crashes if the linker takes its Eigen and the library's for one.
#include <vector>

#include <Eigen/Core>

#include <damascene/array.hpp>
#include <damascene/detector.hpp>
#include <damascene/io.hpp>

namespace {

using namespace damascene;

template <class Thrown, class Work>
bool throws(const Work& work) {
  try {
    work();
  } catch (const Thrown&) {
    return true;
  }
  return false;
}

bool own_matrices_work() {
  std::vector<Eigen::MatrixXd> powers(2, Eigen::MatrixXd::Constant(40, 40, 0.5));
  powers.resize(5, powers[0] * powers[1]);
  Eigen::VectorXd sums;
  sums = powers[4].rowwise().sum();
  return sums[39] == 400;
}

/// The model `classic` runs the eigensolver, which is where the library uses Eigen.
bool finds_a_step() {
  const Array<float, 3> image({32, 40, 1});
  for (Index i = 0; i < image.size(); ++i) image.data()[i] = i % 40 < 20 ? 0.2F : 0.8F;
  const Array<float, 2> soft({32, 40});
  Detector({.model = load_model("classic")}, Context(Backend::cpu)).detect(image, {.soft = soft});
  return soft(16, 20) > 2 * soft(16, 5);
}

[[gnu::noinline]] bool all_holds() {
  return own_matrices_work() && finds_a_step() && own_matrices_work() &&
         throws<InvalidArgument>([] { Detector({.model = {}}, Context(Backend::cpu)); }) &&
         throws<FileError>([] { read_image("absent.png"); }) &&
         throws<std::exception>([] { load_model("absent"); });
}

}  // namespace

int main() {
#ifdef __AVX2__
  constexpr int skipped = 77;
  if (__builtin_cpu_supports("avx2") == 0) return skipped;
#endif
  return all_holds() ? 0 : 1;
}
