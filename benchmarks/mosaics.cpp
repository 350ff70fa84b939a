// This program tiles BSDS photographs into large and mixed images, and scores detection on mosaics.
#include <fmt/format.h>
#include <CLI/CLI.hpp>
#include <opencv2/imgcodecs.hpp>

#include <damascene/bsds.hpp>
#include <damascene/detector.hpp>

#include "bsds/truth.hpp"
#include "core/parallel.hpp"
#include "core/portable.hpp"

namespace damascene::bench {
namespace {

namespace fs = std::filesystem;

const cv::Size part_size{481, 321};

struct Arguments {
  std::vector<std::string> images;
  std::string output;
  std::string ground_truth;
  int width = 0;
  int height = 0;
  int count = 0;
  DetectorOptions options{load_model("learned")};
};

cv::Mat unrotated(const cv::Mat& picture) {
  return picture.rows > picture.cols ? picture.t() : picture;
}

std::vector<cv::Mat> read_parts(const Arguments& arguments) {
  std::vector<cv::Mat> parts;
  for (const std::string& path : arguments.images) {
    if (parts.emplace_back(unrotated(cv::imread(path))).size() != part_size)
      throw FileError(path + ": it is no BSDS image");
  }
  return parts;
}

cv::Mat mosaic_of(const std::vector<cv::Mat>& parts, std::size_t first, cv::Size size) {
  cv::Mat mosaic(size, CV_8UC3);
  for (int y = 0; y < size.height; y += part_size.height) {
    for (int x = 0; x < size.width; x += part_size.width) {
      const cv::Rect place = cv::Rect({x, y}, part_size) & cv::Rect({}, size);
      parts[first++ % parts.size()](cv::Rect({}, place.size())).copyTo(mosaic(place));
    }
  }
  return mosaic;
}

void save(const fs::path& path, const cv::Mat& picture) {
  fs::create_directories(path.parent_path());
  if (!cv::imwrite(path, picture)) throw FileError(path.string() + ": cannot be written");
}

/// Writes images whose sides are log-uniform from 16 to 2048 pixels.
void write_mixed(const Arguments& arguments) {
  const std::vector<cv::Mat> parts = read_parts(arguments);
  detail::parallel_for(detail::available_cores(), arguments.count, [&](Index index) {
    const auto side = [&](int axis) {
      return static_cast<int>(std::exp2(4 + 7 * detail::random_unit(axis, index)));
    };
    save(fs::path(arguments.output) / fmt::format("{:06}.jpg", index),
         mosaic_of(parts, index, {side(0), side(1)}));
  });
}

/// Scores mosaics of `count` x `count` images, and ignores a margin along each image's seams.
void score_mosaics(const Arguments& arguments) {
  constexpr int margin = 20;
  const cv::Rect inner(margin, margin, part_size.width - 2 * margin, part_size.height - 2 * margin);
  const std::vector<cv::Mat> parts = read_parts(arguments);
  const fs::path folder = arguments.output;
  const int side = arguments.count;
  Detector detector(arguments.options);
  cv::Mat thin(part_size * side, CV_32F);
  for (int index = 0; index < std::ssize(parts); ++index) {
    const int place = index % (side * side);
    if (place == 0) {
      const cv::Mat mosaic = mosaic_of(parts, index, thin.size());
      const View<const std::uint8_t, 3> rgb(mosaic.data + 2, {mosaic.rows, mosaic.cols, 3},
                                            {3 * mosaic.cols, 3, -1});
      detector.detect(rgb, {.thin = {thin.ptr<float>(), {thin.rows, thin.cols}}});
    }
    const std::string name = fs::path(arguments.images[index]).stem();
    save(folder / "maps" / (name + ".tiff"),
         thin(inner + cv::Point(place % side * part_size.width, place / side * part_size.height)));
    int annotator = 0;
    const fs::path truth = fs::path(arguments.ground_truth) / (name + ".mat");
    for (const bsds::Annotation& annotation :
         detail::read_truth({detail::truth_in_file(truth)}, {})) {
      const bsds::Lines& boundaries = annotation.boundaries;
      const cv::Mat whole(static_cast<int>(boundaries.shape(0)),
                          static_cast<int>(boundaries.shape(1)), CV_8U, boundaries.data());
      save(folder / "truth" / name / fmt::format("{}.pgm", ++annotator), unrotated(whole)(inner));
    }
  }
  const bsds::ScoreOptions as_for_whole_images{
      .max_distance = 0.0075 * std::hypot(part_size.width, part_size.height),
      .max_distance_in_pixels = true};
  fmt::print("{}\n", bsds::score(folder / "maps", folder / "truth", as_for_whole_images).ods.f);
}

int run(int argc, char** argv) {
  CLI::App app("Makes and scores mosaics for benchmarks/speed-table.");
  app.require_subcommand(1);
  Arguments arguments;
  const auto add_command = [&](const char* name, const char* description, auto work) {
    CLI::App* command = app.add_subcommand(name, description);
    command->add_option("IMAGE", arguments.images)->required();
    command->add_option("-o", arguments.output)->required();
    command->callback([&arguments, work] { work(arguments); });
    return command;
  };
  CLI::App* one = add_command("one", "Write a mosaic", [](const Arguments& given) {
    save(given.output, mosaic_of(read_parts(given), 0, {given.width, given.height}));
  });
  one->add_option("--width", arguments.width)->required();
  one->add_option("--height", arguments.height)->required();
  add_command("mixed", "Fill a folder with mosaics of all sizes", write_mixed)
      ->add_option("--count", arguments.count)
      ->required();
  CLI::App* score = add_command("score", "Print the ODS of the mosaics' parts", score_mosaics);
  score->add_option("--side", arguments.count)->required();
  score->add_option("--ground-truth", arguments.ground_truth)->required();
  score->add_option("--spectral-window", arguments.options.spectral_window);
  CLI11_PARSE(app, argc, argv);
  return 0;
}

}  // namespace
}  // namespace damascene::bench

int main(int argc, char** argv) {
  try {
    return damascene::bench::run(argc, argv);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
