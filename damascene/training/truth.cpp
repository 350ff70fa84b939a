#include "damascene/training/truth.hpp"

#include <span>
#include <unordered_map>

#include <fmt/format.h>

#include "bsds/guo_hall.hpp"
#include "core/portable.hpp"
#include "io/files.hpp"
#include "io/pixels.hpp"
#include "io/read_map.hpp"

namespace damascene::training {
namespace {

namespace fs = std::filesystem;
using Lines = Array<std::uint8_t, 2>;

bool is_mat(const fs::path& file) {
  return detail::lower_case_extension(file) == ".mat";
}

/// One number for each gray value or colour.
Array<double, 2> read_labels(const fs::path& file) {
  if (detail::lower_case_extension(file) == ".npy") return detail::read_npy(file).samples;
  const detail::Pixels pixels = detail::read_pixels(file);
  Array<double, 2> labels({pixels.values.shape(0), pixels.values.shape(1)});
  const Index channels = pixels.values.shape(2);
  for (Index i = 0; i < pixels.values.size(); ++i) {
    double& label = labels.data()[i / channels];
    const double value = pixels.values.data()[i];
    label = 65536 * label + (pixels.maximum > 1 ? std::round(value * pixels.maximum) : value);
  }
  return labels;
}

/// NaN, which marks unlabelled pixels in some rasters, is one label too.
bool differ(double a, double b) {
  return a != b && !(std::isnan(a) && std::isnan(b));
}

/// Of the pixels that lack their picture's commonest value.
struct Marks {
  Index count = 0;
  Index on_rims = 0;
  std::size_t most_values = 0;

  void add(View<const double, 2> labels) {
    std::unordered_map<double, Index> areas;
    for (const double label : std::span(labels.data(), labels.size()))
      ++areas[std::isnan(label) ? INFINITY : label];
    most_values = std::max(most_values, areas.size());
    const auto ground = std::ranges::max_element(areas, {}, [](auto area) { return area.second; });
    const auto [height, width] = labels.shape();
    for (Index y = 0; y < height; ++y) {
      for (Index x = 0; x < width; ++x) {
        const double own = labels(y, x);
        if ((std::isnan(own) ? INFINITY : own) == ground->first) continue;
        ++count;
        on_rims += differ(own, labels(detail::mirror(y - 1, height), x)) ||
                   differ(own, labels(detail::mirror(y + 1, height), x)) ||
                   differ(own, labels(y, detail::mirror(x - 1, width))) ||
                   differ(own, labels(y, detail::mirror(x + 1, width)));
      }
    }
  }
};

/// As in BSDS, a boundary lies on the pixels above it and to its left.
Lines outlines_of(View<const double, 2> labels) {
  Lines lines(labels.shape());
  for (Index y = 0; y < labels.shape(0); ++y) {
    for (Index x = 0; x < labels.shape(1); ++x) {
      const Index below = detail::mirror(y + 1, labels.shape(0));
      const Index right = detail::mirror(x + 1, labels.shape(1));
      lines(y, x) = differ(labels(y, x), labels(below, x)) ||
                    differ(labels(y, x), labels(y, right)) ||
                    differ(labels(y, x), labels(below, right));
    }
  }
  return lines;
}

Lines thinned(const Lines& lines, std::uint8_t line_value) {
  bsds::BitMap bits(lines.shape());
  for (Index pixel = 0; pixel < lines.size(); ++pixel) {
    if (lines.data()[pixel] == line_value) bits.set(pixel);
  }
  bits.thin();
  Lines result(lines.shape());
  for (const Index pixel : bits.without(bsds::BitMap(lines.shape()))) result.data()[pixel] = 1;
  return result;
}

Lines read_lines(const fs::path& file, TruthKind kind) {
  if (kind == TruthKind::labels) return thinned(outlines_of(read_labels(file)), 1);
  const Lines drawn = std::move(bsds::read_ground_truth({file}).front().boundaries);
  const bool is_white = 2 * std::count(drawn.data(), drawn.data() + drawn.size(), 1) > drawn.size();
  return thinned(drawn, is_white ? 0 : 1);
}

}  // namespace

TruthKind find_truth_kind(const bsds::DataSet& data_set) {
  Marks marks;
  fs::path folder;
  for (const auto& image : data_set.images) {
    for (const fs::path& file : image.second.ground_truth) {
      if (is_mat(file)) continue;
      marks.add(read_labels(file));
      folder = file.parent_path();
    }
  }
  if (marks.count == 0) return TruthKind::boundaries;
  // Lines of 2, 3 and 7 pixels have 1, 2/3 and 2/7 of their pixels on their rims.
  const double on_rims = static_cast<double>(marks.on_rims) / static_cast<double>(marks.count);
  if (marks.most_values > 2) {
    if (on_rims < 0.75) return TruthKind::labels;
    detail::throw_file_error(
        folder,
        "the pictures have more than two values but hardly any filled areas, as soft or "
        "anti-aliased lines do; save lines in two values, or give --truth labels");
  }
  if (on_rims > 0.55) return TruthKind::boundaries;
  if (on_rims < 0.25) return TruthKind::labels;
  detail::throw_file_error(folder,
                           "the pictures could hold thick lines or narrow objects; give --truth "
                           "boundaries or --truth labels");
}

bsds::GroundTruth read_truth(const std::vector<fs::path>& files, TruthKind kind) {
  bsds::GroundTruth truth;
  for (const fs::path& file : files) {
    if (is_mat(file)) {
      std::ranges::move(bsds::read_ground_truth({file}), std::back_inserter(truth));
    } else {
      truth.push_back({read_lines(file, kind)});
    }
    const Shape<2> first = truth.front().boundaries.shape();
    const Shape<2> last = truth.back().boundaries.shape();
    if (last != first) {
      detail::throw_file_error(file, fmt::format("it is {}x{}, but {} is {}x{}", last[1], last[0],
                                                 files.front().string(), first[1], first[0]));
    }
  }
  return truth;
}

}  // namespace damascene::training
