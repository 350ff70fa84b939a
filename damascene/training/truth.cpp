#include "damascene/training/truth.hpp"

#include <numeric>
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
using Unknown = View<const std::uint8_t, 2>;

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

Census census_of(View<const double, 2> labels, Unknown unknown) {
  const bool all_known = unknown.shape() != labels.shape();
  std::unordered_map<double, Index> areas;
  for (Index pixel = 0; pixel < labels.size(); ++pixel) {
    const double label = labels.data()[pixel];
    if (all_known || unknown.data()[pixel] == 0) ++areas[std::isnan(label) ? INFINITY : label];
  }
  if (areas.empty()) return {0, 0};
  const double commonest =
      std::ranges::max_element(areas, {}, [](auto area) { return area.second; })->first;
  return {areas.size(), commonest == INFINITY ? NAN : commonest};
}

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

Lines all_but(View<const double, 2> picture, double ground) {
  Lines marked(picture.shape());
  std::transform(picture.data(), picture.data() + picture.size(), marked.data(),
                 [&](double value) { return differ(value, ground); });
  return marked;
}

/// The rarer of two values, so lines may have any colour on any ground.
Lines drawn_lines(const fs::path& file, Unknown unknown) {
  const Array<double, 2> picture = read_labels(file);
  const Census census = census_of(picture, unknown);
  if (census.values > 2) {
    detail::throw_file_error(
        file, fmt::format("lines as ground truth must be two-valued, but the picture has {} values",
                          census.values));
  }
  return all_but(picture, census.commonest);
}

void erase(const Lines& lines, Unknown unknown) {
  if (unknown.shape() != lines.shape()) return;
  std::transform(
      lines.data(), lines.data() + lines.size(), unknown.data(), lines.data(),
      [](std::uint8_t line, std::uint8_t is_unknown) { return line != 0 && is_unknown == 0; });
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

/// Of the known pixels that lack their picture's commonest value.
struct Marks {
  double count = 0;
  double beside_others = 0;  ///< Those next to any other value.
  double beside_ground = 0;
  double skeleton = 0;
  std::size_t most_values = 0;

  void add(View<const double, 2> labels, Unknown unknown) {
    const Census census = census_of(labels, unknown);
    most_values = std::max(most_values, census.values);
    const Lines marked = all_but(labels, census.commonest);
    erase(marked, unknown);
    const auto [height, width] = labels.shape();
    double area = 0, rim = 0;
    for (Index y = 0; y < height; ++y) {
      for (Index x = 0; x < width; ++x) {
        if (marked(y, x) == 0) continue;
        bool has_other = false, has_ground = false;
        for (const auto& [dy, dx] : {std::pair(-1, 0), {1, 0}, {0, -1}, {0, 1}}) {
          const double near = labels(detail::mirror(y + dy, height), detail::mirror(x + dx, width));
          has_other |= differ(near, labels(y, x));
          has_ground |= !differ(near, census.commonest);
        }
        area += 1;
        beside_others += has_other ? 1 : 0;
        rim += has_ground ? 1 : 0;
      }
    }
    count += area;
    beside_ground += rim;
    // Thinning a wide area takes long, and it is no line anyway.
    if (rim < 0.1 * area) return;
    const Lines middles = thinned(marked);
    skeleton += std::reduce(middles.data(), middles.data() + middles.size(), 0.0);
  }
};

}  // namespace

TruthKind find_truth_kind(const bsds::DataSet& data_set, const UnknownSource& unknown_of) {
  Marks marks;
  fs::path folder;
  for (const auto& image : data_set.images) {
    if (std::ranges::all_of(image.second.ground_truth, is_mat)) continue;
    try {
      const auto unknown = unknown_of ? unknown_of(image.second) : Array<std::uint8_t, 2>();
      for (const fs::path& file : image.second.ground_truth) {
        if (is_mat(file)) continue;
        marks.add(read_labels(file), unknown);
        folder = file.parent_path();
      }
    } catch (const FileError&) {
      continue;  // Reading the examples names all such files at once.
    }
  }
  if (marks.count == 0) return TruthKind::boundaries;
  // Lines of 2, 3 and 7 pixels have 1, 2/3 and 2/7 of their pixels on their rims. Small objects
  // have as many, but a line's skeleton is half as long as its rim.
  const double on_rims = marks.beside_ground / marks.count;
  const bool may_be_lines = on_rims >= 0.25 && marks.skeleton > 0.3 * marks.beside_ground;
  if (marks.most_values > 2 && (may_be_lines || marks.beside_others > 0.75 * marks.count)) {
    detail::throw_file_error(
        folder,
        "the pictures have more than two values but hardly any filled areas, as soft or "
        "anti-aliased lines do; save lines in two values, or give --truth labels");
  }
  if (!may_be_lines) return TruthKind::labels;
  if (on_rims > 0.55) return TruthKind::boundaries;
  detail::throw_file_error(folder,
                           "the pictures could hold thick lines or narrow objects; give --truth "
                           "boundaries or --truth labels");
}

bsds::GroundTruth read_truth(const std::vector<fs::path>& files, TruthKind kind, Unknown unknown) {
  bsds::GroundTruth truth;
  for (const fs::path& file : files) {
    if (is_mat(file)) {
      for (bsds::Annotation& annotation : bsds::read_ground_truth({file})) {
        erase(annotation.boundaries, unknown);
        truth.push_back(std::move(annotation));
      }
    } else {
      const Lines lines =
          kind == TruthKind::labels ? outlines_of(read_labels(file)) : drawn_lines(file, unknown);
      erase(lines, unknown);
      truth.push_back({thinned(lines)});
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
