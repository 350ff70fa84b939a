#include "tests/support/support.hpp"

#include <cstdlib>
#include <fstream>
#include <numeric>
#include <sstream>

namespace damascene::test {

namespace fs = std::filesystem;

const std::string& why_no_gpu() {
  static const std::string reason = Context().fallback_reason();
  return reason;
}

bool gpu_required() {
  const char* value = std::getenv("DAMASCENE_REQUIRE_GPU");
  return value != nullptr && std::string(value) == "1";
}

std::string backend_name(const testing::TestParamInfo<Backend>& info) {
  return info.param == Backend::cuda ? "cuda" : "cpu";
}

void OnBackend::SetUp() {
  if (GetParam() == Backend::cuda) {
    NEEDS_GPU();
  }
  context_ = std::make_unique<Context>(GetParam());
}

std::vector<detail::DeviceLimits> known_gpus() {
  constexpr std::size_t kib = 1024;
  return {{"T4", 75, 40, 64 * kib, 64 * kib},         {"A100", 80, 108, 163 * kib, 164 * kib},
          {"RTX 3090", 86, 82, 99 * kib, 100 * kib},  {"Jetson Orin", 87, 8, 163 * kib, 164 * kib},
          {"RTX 4090", 89, 128, 99 * kib, 100 * kib}, {"H100", 90, 132, 227 * kib, 228 * kib},
          {"B200", 100, 148, 227 * kib, 228 * kib},   {"RTX 5090", 120, 170, 99 * kib, 100 * kib}};
}

Array<float, 3> synthetic_photo(Index height, Index width, unsigned seed) {
  Array<float, 3> photo = random_array(Shape<3>{height, width, 3}, seed, 0, 0.04);
  for (Index y = 0; y < height; ++y) {
    for (Index x = 0; x < width; ++x) {
      const double v = static_cast<double>(y) / static_cast<double>(height);
      const double u = static_cast<double>(x) / static_cast<double>(width);
      std::array<double, 3> colour{0.2 + 0.2 * u, 0.45, 0.7 - 0.2 * v};
      if (std::hypot(v - 0.5, u - 0.35) < 0.25)
        colour = {0.85, 0.3 + 0.15 * static_cast<double>(x / 2 % 2), 0.2};
      if (u > 0.75 && v > 0.2) colour = {0.1, 0.2, 0.1};
      for (Index channel = 0; channel < 3; ++channel)
        photo(y, x, channel) += static_cast<float>(colour[channel]);
    }
  }
  return photo;
}

double max_difference(const std::vector<double>& a, const std::vector<double>& b) {
  if (a.size() != b.size()) return INFINITY;
  double largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (std::isnan(a[i] - b[i])) return NAN;
    largest = std::max(largest, std::abs(a[i] - b[i]));
  }
  return largest;
}

double correlation(const std::vector<double>& a, const std::vector<double>& b) {
  const auto covariance = [](const std::vector<double>& u, const std::vector<double>& v) {
    return std::inner_product(u.begin(), u.end(), v.begin(), 0.0) -
           std::reduce(u.begin(), u.end()) * std::reduce(v.begin(), v.end()) /
               static_cast<double>(u.size());
  };
  return a.size() == b.size() ? covariance(a, b) / std::sqrt(covariance(a, a) * covariance(b, b))
                              : NAN;
}

Index count_different(const std::vector<double>& a, const std::vector<double>& b) {
  EXPECT_EQ(a.size(), b.size());
  Index count = 0;
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) count += a[i] != b[i] ? 1 : 0;
  return count;
}

Index count_nonzero(const std::vector<double>& values) {
  return count_different(values, std::vector<double>(values.size()));
}

double fraction_near(View<const float, 2> a, View<const float, 2> b) {
  double near = 0;
  for (Index y = 0; y < a.shape(0); ++y) {
    for (Index x = 0; x < a.shape(1); ++x) {
      bool found = false;
      for (Index v = std::max<Index>(y - 1, 0); v < std::min(y + 2, b.shape(0)); ++v) {
        for (Index u = std::max<Index>(x - 1, 0); u < std::min(x + 2, b.shape(1)); ++u)
          found |= b(v, u) != 0;
      }
      near += a(y, x) != 0 && found ? 1 : 0;
    }
  }
  return near / static_cast<double>(count_nonzero(values_of(a)));
}

TemporaryFolder::TemporaryFolder() {
  std::string pattern = fs::temp_directory_path() / "damascene-test-XXXXXX";
  path_ = mkdtemp(pattern.data());
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path TemporaryFolder::write(const std::string& name, const std::string& bytes) const {
  fs::create_directories((path_ / name).parent_path());
  std::ofstream(path_ / name, std::ios::binary) << bytes;
  return path_ / name;
}

std::vector<std::string> TemporaryFolder::files() const {
  std::vector<std::string> names;
  for (const auto& entry : fs::recursive_directory_iterator(path_)) {
    if (!entry.is_directory() && entry.path().filename() != ".damascene-record")
      names.push_back(entry.path().lexically_relative(path_));
  }
  std::sort(names.begin(), names.end());
  return names;
}

std::string bytes_of(const fs::path& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

}  // namespace damascene::test
