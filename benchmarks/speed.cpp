// This program times the library for speed-table. Each command prints one JSON value. Arrays go to
// a folder as bare float32 or int32, so that the peers get the very same input.
#include <chrono>
#include <cmath>
#include <fstream>

#include <fmt/format.h>
#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include <damascene/detector.hpp>
#include <damascene/io.hpp>
#include <damascene/kmeans.hpp>
#include <damascene/localcues.hpp>
#include <damascene/spectral.hpp>

#include "detector/precision_names.hpp"

namespace damascene::bench {
namespace {

using nlohmann::ordered_json;

struct Arguments {
  ContextOptions context;
  std::vector<std::string> images;
  std::string folder;
  std::string model = detail::default_model();
  std::string precision = "auto";
  bool local = false;
  bool soft = false;
  bool hierarchy = false;
  bool ucm = false;
  bool on_device = false;
  std::size_t warm_up = 1;
  int repeats = 5;
  Index count = 1;
  int iterations = 1;
  double tolerance = 0;
};

template <class Work>
double milliseconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

/// Returns the times of `repeats` runs, after a warm-up run that does not count.
template <class Prepare, class Work>
std::vector<double> warm_times(int repeats, const Prepare& prepare, const Work& work) {
  std::vector<double> times(repeats + 1);
  for (double& time : times) {
    prepare();
    time = milliseconds_of(work);
  }
  return {times.begin() + 1, times.end()};
}

template <class T, std::size_t Rank>
void save(Context& context, const View<T, Rank>& view, const std::filesystem::path& path) {
  const auto host = download(context, view);
  std::ofstream file(path, std::ios::binary);
  file.write(reinterpret_cast<const char*>(host.data()), sizeof(T) * host.size());
  file.close();
  if (!file) throw FileError(path.string() + ": cannot be written");
}

Array<std::uint8_t, 3> read_bytes(const std::string& path) {
  const Array<float, 3> floats = read_image(path);
  Array<std::uint8_t, 3> bytes(floats.shape());
  std::transform(floats.data(), floats.data() + floats.size(), bytes.data(),
                 [](float value) { return static_cast<std::uint8_t>(std::lround(255 * value)); });
  return bytes;
}

ordered_json describe_device(const Arguments& arguments) {
  const Context context(arguments.context);
  return {{"name", context.device_name()}, {"why_no_gpu", context.fallback_reason()}};
}

ordered_json time_detector(const Arguments& arguments) {
  std::vector<Array<std::uint8_t, 3>> images(arguments.images.size());
  std::ranges::transform(arguments.images, images.begin(), read_bytes);
  Index max_pixels = 0;
  for (const auto& image : images)
    max_pixels = std::max(max_pixels, image.shape(0) * image.shape(1));
  Detector detector({.model = load_model(arguments.model),
                     .precision = detail::precision_named(arguments.precision)},
                    Context(arguments.context));
  Array<float, 1> map({max_pixels});
  if (arguments.on_device) {
    map = upload(detector.context(), map);
    for (auto& image : images) image = upload(detector.context(), image);
  }
  Hierarchy hierarchy;
  const auto detect = [&](View<const std::uint8_t, 3> image) {
    const View<float, 2> view(map.data(), {image.shape(0), image.shape(1)}, map.memory());
    if (arguments.hierarchy) return detector.detect(image, {.hierarchy = &hierarchy});
    if (arguments.ucm) return detector.detect(image, {.ucm = view});
    if (arguments.soft) return detector.detect(image, {.soft = view});
    return detector.detect(image, arguments.local ? Maps{.local = view} : Maps{.thin = view});
  };
  for (std::size_t index = 0; index < std::min(arguments.warm_up, images.size()); ++index)
    detect(images[index]);

  auto runs = ordered_json::array();
  for (std::size_t index = 0; index < images.size(); ++index) {
    Report report;
    const double milliseconds = milliseconds_of([&] { report = detect(images[index]); });
    runs.push_back({{"image", std::filesystem::path(arguments.images[index]).filename().string()},
                    {"ms", milliseconds},
                    {"stages_ms", report.stages_ms},
                    {"peak_bytes", report.peak_bytes},
                    {"converged", report.converged}});
  }
  return runs;
}

Array<float, 3> mosaic_of(const std::vector<Array<float, 3>>& parts) {
  Context host(Backend::cpu);
  const auto [planes, height, width] = parts.front().shape();
  const Index across = parts.size() % 2 == 0 ? 2 : 1;
  Array<float, 3> mosaic({planes, std::ssize(parts) / across * height, across * width});
  for (Index i = 0; i < std::ssize(parts); ++i)
    copy(host, parts[i], mosaic.crop({i / across * height, i % across * width, height, width}));
  return mosaic;
}

/// Times the way from gPb in the context's memory to a UCM in host memory. It does so for each
/// landscape image, and for a mosaic of the first `count` of them.
ordered_json time_regions(const Arguments& arguments) {
  Detector detector({load_model("reference")}, Context(arguments.context));
  Context& context = detector.context();
  const auto time = [&](View<const float, 3> gpb) {
    const Array<float, 3> uploaded = upload(context, gpb);
    const Array<float, 2> ucm(gpb[0].shape());
    return warm_times(
        arguments.repeats, [&] { context.synchronize(); },
        [&] { draw_ucm(context, build_hierarchy(context, uploaded), ucm); });
  };
  std::vector<Array<float, 3>> parts;
  auto singles = ordered_json::array();
  for (const std::string& path : arguments.images) {
    const Array<float, 3> image = read_image(path);
    Array<float, 3> gpb({8, image.shape(0), image.shape(1)});
    if (image.shape(0) > image.shape(1)) continue;
    detector.detect(image, {.oriented = gpb});
    singles.push_back(time(gpb));
    if (std::ssize(parts) < arguments.count) parts.push_back(std::move(gpb));
  }
  if (parts.empty()) throw InvalidArgument("all images are upright");
  return {{"singles_ms", singles}, {"parts", parts.size()}, {"mosaic_ms", time(mosaic_of(parts))}};
}

ordered_json time_eigensolver(const Arguments& arguments) {
  const Array<float, 3> image = read_image(arguments.images.at(0));
  const Index height = image.shape(0);
  const Index width = image.shape(1);
  Detector detector({load_model("reference")}, Context(arguments.context));
  Context& context = detector.context();
  const Array<float, 2> thinned_mpb(context, {height, width});
  detector.detect(image, {.local = thinned_mpb});
  const Array<float, 3> weights(context, {40, height, width});
  const StencilGraph graph = intervening_contour(context, thinned_mpb, weights);

  const Array<float, 3> vectors(context, {arguments.count, height, width});
  EigenResult result;
  const std::vector<double> times = warm_times(
      arguments.repeats, [&] { context.synchronize(); },
      [&] {
        result = smallest_eigenpairs(context, graph, vectors, {.tolerance = arguments.tolerance});
      });
  const int iterations = result.iterations;
  const std::filesystem::path folder = arguments.folder;
  save(context, graph.weights, folder / "weights");
  save(context, vectors, folder / "vectors");

  result = smallest_eigenpairs(context, graph, vectors, {.tolerance = arguments.tolerance / 20});
  save(context, vectors, folder / "tight_vectors");

  auto offsets = ordered_json::array();
  for (const Offset& offset : graph.offsets) offsets.push_back({offset.dy, offset.dx});
  return {{"times_ms", times}, {"iterations", iterations}, {"height", height},
          {"width", width},    {"offsets", offsets},       {"self_weight", graph.self_weight}};
}

ordered_json time_kmeans(const Arguments& arguments) {
  constexpr Index filters = 34;
  Context context(arguments.context);
  const Array<float, 3> image = upload(context, read_image(arguments.images.at(0)));
  const Array<float, 2> gray(context, {image.shape(0), image.shape(1)});
  to_gray(context, image, gray);
  const Array<float, 3> responses(context, {gray.shape(0), gray.shape(1), filters});
  filter_responses(context, gray, responses);
  const View<float, 2> points(responses.data(), {gray.size(), filters}, responses.memory());

  const Array<float, 2> start(context, {arguments.count, filters});
  const Array<float, 2> centres(context, start.shape());
  const Array<std::int32_t, 1> labels(context, {gray.size()});
  kmeans(context, points, start, labels, {.max_iterations = 1, .starts = 1});
  KMeansResult result;
  const std::vector<double> times = warm_times(
      arguments.repeats,
      [&] {
        copy(context, start, centres);
        context.synchronize();
      },
      [&] {
        result = kmeans(context, points, centres, labels,
                        {.max_iterations = arguments.iterations, .start_from_centres = true});
      });

  const std::filesystem::path folder = arguments.folder;
  save(context, points, folder / "points");
  save(context, start, folder / "start");
  save(context, centres, folder / "centres");
  save(context, labels, folder / "labels");
  return {{"times_ms", times}, {"iterations", result.changes.size()}};
}

int run(int argc, char** argv) {
  CLI::App app("Times the library for benchmarks/speed-table.");
  app.require_subcommand(1);
  Arguments arguments;
  const auto add_command = [&](const char* name, const char* description, auto measure) {
    CLI::App* command = app.add_subcommand(name, description);
    command->add_option("--backend", arguments.context.backend, "Default: CUDA where it is usable")
        ->transform(CLI::CheckedTransformer(
            std::map<std::string, Backend>{{"cuda", Backend::cuda}, {"cpu", Backend::cpu}}));
    command->add_option("--threads", arguments.context.threads);
    command->callback([&arguments, measure] { fmt::print("{}\n", measure(arguments).dump()); });
    return command;
  };
  const auto add_stage = [&](const char* name, const char* description, auto measure) {
    CLI::App* command = add_command(name, description, measure);
    command->add_option("--image", arguments.images)->required()->expected(1);
    command->add_option("--folder", arguments.folder, "For the input and the result")->required();
    command->add_option("--repeats", arguments.repeats)->check(CLI::Range(1, 1000));
    return command;
  };

  add_command("device", "Name the device", describe_device);
  CLI::App* detect = add_command("detect", "Time the detector on each image", time_detector);
  detect->add_option("IMAGE", arguments.images)->required();
  detect->add_option("--model", arguments.model);
  detect->add_option("--precision", arguments.precision);
  detect->add_flag("--local", arguments.local, "The local map in place of the thin one");
  detect->add_flag("--soft", arguments.soft, "The soft map in place of the thin one");
  detect->add_flag("--hierarchy", arguments.hierarchy, "The regions in place of the thin map");
  detect->add_flag("--ucm", arguments.ucm, "The UCM in place of the thin map");
  detect->add_flag("--on-device", arguments.on_device, "The images and the map lie on the GPU");
  detect->add_option("--warm-up", arguments.warm_up, "How many of the images to run first");
  CLI::App* regions = add_command("regions", "Time the way from gPb to the UCM", time_regions);
  regions->add_option("IMAGE", arguments.images)->required();
  regions->add_option("--mosaic", arguments.count, "How many of the images")
      ->check(CLI::Range(1, 100));
  CLI::App* solver = add_stage("eigensolver", "Time it on an image's graph", time_eigensolver);
  solver->add_option("--pairs", arguments.count)->required();
  solver->add_option("--tolerance", arguments.tolerance)->required();
  CLI::App* lloyd = add_stage("kmeans", "Time it on an image's filter responses", time_kmeans);
  lloyd->add_option("--centres", arguments.count)->required();
  lloyd->add_option("--iterations", arguments.iterations)->required();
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
