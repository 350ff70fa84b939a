#pragma once
#include <filesystem>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <damascene/array.hpp>

#include "core/context_state.hpp"
#include "core/launch_plan.hpp"

/// Skips where there is no GPU, or fails under DAMASCENE_REQUIRE_GPU=1.
#define NEEDS_GPU()                                                             \
  if (const std::string& why = ::damascene::test::why_no_gpu(); !why.empty()) { \
    ASSERT_FALSE(::damascene::test::gpu_required()) << why;                     \
    GTEST_SKIP() << "no GPU: " << why;                                          \
  }

// NOLINTBEGIN(bugprone-macro-parentheses)
/// Declares a suite whose TEST_Ps run once on each back end.
#define ON_BOTH_BACKENDS(Suite)                                                   \
  class Suite : public ::damascene::test::OnBackend {};                           \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(Backend::cpu, Backend::cuda), \
                           ::damascene::test::backend_name)
// NOLINTEND(bugprone-macro-parentheses)

#define EXPECT_ERROR(Type, words, ...)                 \
  EXPECT_THAT([&] { static_cast<void>(__VA_ARGS__); }, \
              testing::ThrowsMessage<Type>(testing::HasSubstr(words)))

namespace damascene::test {

const std::string& why_no_gpu();
bool gpu_required();
std::string backend_name(const testing::TestParamInfo<Backend>& info);

class OnBackend : public testing::TestWithParam<Backend> {
 protected:
  void SetUp() override;
  Context& context() { return *context_; }

  template <class T, std::size_t Rank>
  auto put(const View<T, Rank>& host) {
    return upload(context(), host);
  }
  template <class T, std::size_t Rank>
  auto get(const View<T, Rank>& view) {
    return download(context(), view);
  }

  /// Returns an array with all bits set, which as floats are NaN, so that unwritten elements show.
  template <class T = float, std::size_t Rank>
  Array<T, Rank> output(const Shape<Rank>& shape) {
    Array<T, Rank> array(context(), shape);
    detail::fill_bytes(context(), array, 0xff);
    return array;
  }

 private:
  std::unique_ptr<Context> context_;
};

/// Returns the limits of real GPUs from sm_75 to sm_120.
std::vector<detail::DeviceLimits> known_gpus();

/// Returns values that are uniform in [low, high).
template <class T = float, std::size_t Rank>
Array<T, Rank> random_array(const Shape<Rank>& shape, unsigned seed, double low = 0,
                            double high = 1) {
  Array<T, Rank> array(shape);
  std::mt19937 generator(seed);
  std::uniform_real_distribution<double> draw(low, high);
  std::generate_n(array.data(), array.size(), [&] { return static_cast<T>(draw(generator)); });
  return array;
}

/// Returns a textured disc and a bar on a shaded background, with a little noise.
Array<float, 3> synthetic_photo(Index height, Index width, unsigned seed = 1);

/// Returns a host view's elements in row-major order.
template <class T, std::size_t Rank>
std::vector<double> values_of(const View<T, Rank>& view) {
  Context host(Backend::cpu);
  const auto elements = detail::download_vector(host, view);
  return {elements.begin(), elements.end()};
}

/// Returns the largest absolute difference: NaN if any value is, and infinity if the sizes differ.
double max_difference(const std::vector<double>& a, const std::vector<double>& b);
double correlation(const std::vector<double>& a, const std::vector<double>& b);
Index count_different(const std::vector<double>& a, const std::vector<double>& b);
Index count_nonzero(const std::vector<double>& values);

template <class A, class B, std::size_t Rank>
double max_difference(const View<A, Rank>& a, const View<B, Rank>& b) {
  EXPECT_EQ(a.shape(), b.shape());
  return max_difference(values_of(a), values_of(b));
}

/// Returns the fraction of `a`'s non-zero pixels that lie within one pixel of one of `b`'s.
double fraction_near(View<const float, 2> a, View<const float, 2> b);

/// A `TemporaryFolder` starts empty, and is removed with its content.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }
  /// Writes a file, creates its parent folders, and returns its path.
  std::filesystem::path write(const std::string& name, const std::string& bytes) const;
  /// Returns the sorted relative paths of all files below the folder, but for the program's
  /// records.
  std::vector<std::string> files() const;

 private:
  std::filesystem::path path_;
};

std::string bytes_of(const std::filesystem::path& path);

}  // namespace damascene::test
