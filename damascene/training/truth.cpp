#include "damascene/training/truth.hpp"

#include <span>
#include <unordered_map>

#include <fmt/format.h>

#include "bsds/guo_hall.hpp"
#include "core/portable.hpp"
#include "io/files.hpp"
#include "io/read_map.hpp"

namespace damascene::training {
namespace {

namespace fs = std::filesystem;
using detail::read_labels;
using Lines = Array<std::uint8_t, 2>;

bool is_mat(const fs::path& file) {
  return detail::lower_case_extension(file) == ".mat";
}

/// NaN, which marks unlabelled pixels in some rasters, is one label too.
bool differ(double a, double b) {
  return a != b && !(std::isnan(a) && std::isnan(b));
}

struct Census {
  std::size_t values;
  double commonest;
};

Census census_of(View<const double, 2> labels) {
  std::unordered_map<double, Index> areas;
  for (const double label : std::span(labels.data(), labels.size()))
    ++areas[std::isnan(label) ? INFINITY : label];
  const double commonest =
      std::ranges::max_element(areas, {}, [](auto area) { return area.second; })->first;
  return {areas.size(), commonest == INFINITY ? NAN : commonest};
}

/// Of the pixels that lack their picture's commonest value.
struct Marks {
  Index count = 0;
  Index on_rims = 0;
  std::size_t most_values = 0;

  void add(View<const double, 2> labels) {
    const Census census = census_of(labels);
    most_values = std::max(most_values, census.values);
    const auto [height, width] = labels.shape();
    for (Index y = 0; y < height; ++y) {
      for (Index x = 0; x < width; ++x) {
        const double own = labels(y, x);
        if (!differ(own, census.commonest)) continue;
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

/// The rarer of two values, so lines may have any colour on any ground.
Lines drawn_lines(const fs::path& file) {
  const Array<double, 2> picture = read_labels(file);
  const Census census = census_of(picture);
  if (census.values > 2) {
    detail::throw_file_error(
        file, fmt::format("lines as ground truth must be two-valued, but the picture has {} values",
                          census.values));
  }
  Lines lines(picture.shape());
  std::transform(picture.data(), picture.data() + picture.size(), lines.data(),
                 [&](double value) { return differ(value, census.commonest); });
  return lines;
}

Lines thinned(const Lines& lines) {
  bsds::BitMap bits(lines.shape());
  for (Index pixel = 0; pixel < lines.size(); ++pixel) {
    if (lines.data()[pixel] != 0) bits.set(pixel);
  }
  bits.thin();
  Lines result(lines.shape());
  for (const Index pixel : bits.without(bsds::BitMap(lines.shape()))) result.data()[pixel] = 1;
  return result;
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
      truth.push_back({thinned(kind == TruthKind::labels ? outlines_of(read_labels(file))
                                                         : drawn_lines(file))});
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
