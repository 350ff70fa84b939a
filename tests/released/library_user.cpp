// A program as a user of release 0.1.0 would write it, with the names that its manual shows.
// usage: released_library_user DATA_FOLDER
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <numeric>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <damascene/array.hpp>
#include <damascene/bsds.hpp>
#include <damascene/context.hpp>
#include <damascene/contours.hpp>
#include <damascene/detector.hpp>
#include <damascene/eigensolver.hpp>
#include <damascene/error.hpp>
#include <damascene/io.hpp>
#include <damascene/kmeans.hpp>
#include <damascene/localcues.hpp>
#include <damascene/model.hpp>
#include <damascene/opencv.hpp>
#include <damascene/regions.hpp>
#include <damascene/spectral.hpp>
#include <damascene/view.hpp>

// The program's own names lie in this namespace, where they hide any that the library gains.
namespace user {
namespace {

using namespace damascene;
namespace fs = std::filesystem;

// These are the sizes of the stored image and of all its maps.
constexpr Index height = 48;
constexpr Index width = 64;
constexpr Shape<2> plane{height, width};

int failures = 0;

void check(bool holds, const char* text, int line) {
  if (holds) return;
  ++failures;
  std::cerr << "line " << line << " does not hold: " << text << '\n';
}

template <class Expected, class Call>
bool throws(const Call& call) {
  try {
    call();
  } catch (const Expected& error) {
    return !std::string(error.what()).empty();
  }
  return false;
}

#define CHECK(...) user::check(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __LINE__)
#define CHECK_THROWS(Type, ...) CHECK(user::throws<Type>([&] { static_cast<void>(__VA_ARGS__); }))

using Values = std::vector<double>;

template <class T, std::size_t Rank>
Values values(const View<T, Rank>& view) {
  Values all;
  for (Index i = 0; i < view.shape(0); ++i) {
    if constexpr (Rank == 1) {
      all.push_back(view(i));
    } else {
      const Values part = user::values(view[i]);
      all.insert(all.end(), part.begin(), part.end());
    }
  }
  return all;
}

bool near(double a, double b, double tolerance = 1e-5) {
  return std::abs(a - b) <= tolerance;
}

bool near(const Values& a, const Values& b, double tolerance = 1e-5) {
  return std::ranges::equal(a, b, [=](double u, double v) { return near(u, v, tolerance); });
}

double total(const Values& all) {
  return std::accumulate(all.begin(), all.end(), 0.0);
}

double largest(const Values& all) {
  return std::ranges::max(all);
}

Index nonzero(const Values& all) {
  return std::ssize(all) - std::ranges::count(all, 0.0);
}

bool holds_strengths(const Values& all) {
  return std::ranges::all_of(all, [](double v) { return v >= 0 && v <= 1; }) && largest(all) > 0.05;
}

/// Whether a map correlates with a released one as the manual promises, and is as strong.
bool is_like(const Values& a, const Values& b) {
  if (a.size() != b.size()) return false;
  const auto covariance = [](const Values& u, const Values& v) {
    return std::inner_product(u.begin(), u.end(), v.begin(), 0.0) -
           total(u) * total(v) / static_cast<double>(u.size());
  };
  return covariance(a, b) >= 0.995 * std::sqrt(covariance(a, a) * covariance(b, b)) &&
         near(total(a) / total(b), 1, 0.05);
}

template <class T, class Function>
Array<T, 2> drawn(const Function& value_in_column) {
  Array<T, 2> map(plane);
  for (Index y = 0; y < height; ++y) {
    for (Index x = 0; x < width; ++x) map(y, x) = static_cast<T>(value_in_column(x));
  }
  return map;
}

struct Files {
  fs::path data;
  fs::path scratch;

  Array<float, 3> cup() const { return read_image(data / "set/images/cup.ppm"); }
  Values expected(const std::string& name) const {
    return values(read_image(data / "expected" / (name + ".png")));
  }
};

void use_contexts() {
  Context cpu({.backend = Backend::cpu, .threads = 2});
  const Array<float, 2> numbers = drawn<float>([](Index x) { return x; });
  const View<const float, 2> turned(numbers.data(), {width, height}, {1, width});
  CHECK(download(cpu, upload(cpu, turned))(5, 7) == 5 && turned.shape(0) == width);
  CHECK_THROWS(Error, Context({.backend = Backend::cuda, .device = 9999}));
}

void use_opencv() {
  const cv::Mat bgr(2, 3, CV_8UC3, cv::Scalar(10, 20, 30));
  const View<const std::uint8_t, 3> rgb = image_view<const std::uint8_t>(bgr);
  CHECK(rgb.shape() == Shape<3>{2, 3, 3} && values(rgb[1][2]) == Values{30, 20, 10});
  CHECK(to_mat(rgb).at<cv::Vec3b>(1, 2) == cv::Vec3b(10, 20, 30));

  cv::Mat gray(2, 3, CV_32F, cv::Scalar(0));
  const View<float, 2> map = map_view<float>(gray);
  map(1, 2) = 0.5F;
  CHECK(gray.at<float>(1, 2) == 0.5F && to_mat(map).at<float>(1, 2) == 0.5F);
  CHECK_THROWS(InvalidArgument, map_view<float>(bgr));
}

void use_files(const Files& files) {
  const Array<float, 3> cup = files.cup();
  CHECK(cup.shape() == Shape<3>{height, width, 3} && holds_strengths(values(cup)));
  CHECK_THROWS(FileError, read_image(files.data / "set/images/cup.ppm", 100));
  CHECK_THROWS(FileError, read_image(files.scratch / "missing.png"));

  // The stored maps are one map in every format.
  const Array<float, 3> exact = read_image(files.data / "maps/tiff/cup.tiff");
  CHECK(exact.shape() == Shape<3>{height, width, 1});
  const View<const float, 2> map(exact.data(), plane);
  const auto use_picture = [&](const char* name, MapFormat format, double step) {
    const fs::path path = files.scratch / fs::path(name).filename();
    write_map(path, map, format);
    CHECK(near(values(read_image(path)), values(map), 0.51 * step));
    CHECK(values(read_image(path)) == values(read_image(files.data / "maps" / name)));
  };
  use_picture("pgm/cup.pgm", MapFormat::pgm, 1.0 / 255);
  use_picture("png/cup.png", MapFormat::png, 1.0 / 255);
  use_picture("png16/cup.png", MapFormat::png16, 1.0 / 65535);
  use_picture("tiff/cup.tiff", MapFormat::tiff, 0);

  // Only the scorer reads these two formats.
  const auto use_array = [&](const std::string& extension, MapFormat format) {
    const fs::path folder = files.scratch / extension;
    fs::create_directory(folder);
    write_map(folder / ("cup." + extension), map, format);
    CHECK(near(bsds::score(folder, files.data / "truth").ap,
               bsds::score(files.data / "maps" / extension, files.data / "truth").ap));
  };
  use_array("npy", MapFormat::npy);
  use_array("mat", MapFormat::mat);
  CHECK_THROWS(FileError, write_map(files.scratch / "cup.png/below.png", map, MapFormat::png));
}

void use_kmeans(Context& context) {
  const std::array<float, 5> numbers{0, 1, 10, 11, 12};
  const View<const float, 2> points(numbers.data(), {5, 1});
  const Array<float, 2> centres({2, 1});
  const Array<std::int32_t, 1> labels({5});

  const KMeansResult result = kmeans(context, points, centres, labels);
  CHECK(result.converged && result.changes.front() == 5 && result.changes.back() == 0);
  CHECK(result.sizes.at(labels(0)) == 2 && result.sizes.at(labels(4)) == 3);
  CHECK(near(centres(labels(0), 0), 0.5) && near(centres(labels(4), 0), 11));
  CHECK_THROWS(InvalidArgument, kmeans(context, points, centres, labels.slice(0, 0, 4)));
}

void use_colours_and_textons(Context& context, const Files& files) {
  const Array<float, 3> cup = files.cup();
  const Array<float, 2> gray(plane);
  to_gray(context, cup, gray);
  CHECK(near(gray(9, 9), 0.299 * cup(9, 9, 0) + 0.587 * cup(9, 9, 1) + 0.114 * cup(9, 9, 2), 0.01));

  const Array<float, 3> lab({3, height, width});
  to_lab(context, cup, lab);
  CHECK(holds_strengths(values(lab)));
  const Array<std::uint8_t, 3> bins(lab.shape());
  quantise(context, lab, bins);
  CHECK(near(bins(0, 9, 9) + 0.5, 25 * lab(0, 9, 9), 0.501));
  quantise(context, lab, bins, 2);
  CHECK(largest(values(bins)) == 1);

  const Array<float, 3> responses({height, width, 34});
  filter_responses(context, gray, responses);
  CHECK(nonzero(values(responses)) > responses.size() / 2);
  const Array<std::uint8_t, 2> labels(plane);
  const Textons textons = find_textons(context, gray, labels);
  CHECK(textons.centres.shape() == Shape<2>{64, 34} && largest(values(labels)) == 63);
  CHECK(!textons.changes.empty() && textons.changes.front() > textons.changes.back());
  CHECK(find_textons(context, gray, labels, 8).centres.shape(0) == 8);
}

void use_gradients(Context& context) {
  const auto step = drawn<std::uint8_t>([](Index x) { return x < 32 ? 0 : 20; });
  const Array<float, 4> gradients({3, 8, height, width});
  half_disc_gradients(context, step, gradients);
  // Orientation 0 is upright, as the step is.
  CHECK(gradients(0, 0, 24, 32) > 4 && gradients(0, 4, 24, 32) < 1);
  CHECK(near(gradients(0, 0, 24, 5), 0));

  const Rect region{20, 28, 6, 8};
  const Array<float, 4> part({1, 8, region.height, region.width});
  half_disc_gradients(context, step, part, {.bins = 25, .radii = {5}}, region);
  CHECK(near(values(part[0]), values(gradients[0].crop(region)), 1e-3));
  half_disc_gradients(context, step, part, {.bins = 2, .radii = {5}, .smoothing = 2}, region);
  CHECK(part(0, 0, 4, 4) > 0 && part(0, 0, 4, 4) < gradients(0, 0, 24, 32));

  const Array<float, 4> fitted(gradients.shape());
  fit_parabolas(context, gradients, fitted, {5, 10, 20});
  CHECK(fitted(0, 0, 24, 32) > 2 && near(fitted(0, 0, 24, 5), 0));
  fit_parabolas(context, gradients.slice(0, 0, 1), part, {5}, region);
  CHECK(near(values(part[0]), values(fitted[0].crop(region)), 1e-3));
}

void use_eigensolver(Context& context) {
  // Both graphs are a path of n nodes, whose eigenvalues are 1 - cos(k pi / (n - 1)).
  constexpr int nodes = 12;
  const double pi = std::acos(-1.0);
  const Values exact{0, 1 - std::cos(pi / (nodes - 1)), 1 - std::cos(2 * pi / (nodes - 1))};
  const std::vector<float> ones(2 * nodes - 2, 1);

  const StencilGraph grid{{Offset{0, 1}}, View<const float, 3>(ones.data(), {1, 1, nodes}), 0};
  const Array<float, 3> planes({3, 1, nodes});
  const EigenResult result = smallest_eigenpairs(context, grid, planes, {.tolerance = 1e-3});
  CHECK(result.converged && near(result.eigenvalues, exact, 1e-3));
  CHECK(result.residuals.size() == 3 && largest(result.residuals) < 1e-3);
  CHECK(planes(1, 0, 0) * planes(1, 0, nodes - 1) < 0);
  const StencilGraph upright{
      .offsets = {{.dy = 1, .dx = 0}}, .weights = {ones.data(), {1, nodes, 1}}, .self_weight = 0};
  CHECK(near(smallest_eigenpairs(context, upright, Array<float, 3>({3, nodes, 1})).eigenvalues,
             exact, 0.01));

  std::vector<std::int32_t> starts{0};
  std::vector<std::int32_t> columns;
  for (int node = 0; node < nodes; ++node) {
    if (node > 0) columns.push_back(node - 1);
    if (node < nodes - 1) columns.push_back(node + 1);
    starts.push_back(static_cast<std::int32_t>(columns.size()));
  }
  const CsrGraph path{.row_starts = {starts.data(), {nodes + 1}},
                      .columns = {columns.data(), {std::ssize(columns)}},
                      .weights = {ones.data(), {std::ssize(ones)}}};
  const Array<float, 2> vectors({3, nodes});
  CHECK(near(smallest_eigenpairs(context, path, vectors).eigenvalues, exact, 0.01));
}

/// Chained, the stages give the model `reference`.
void use_the_chain_of_stages(Context& context, const Files& files) {
  const Array<float, 3> cup = files.cup();
  const CueLabels labels = find_cue_labels(context, cup);
  CHECK(labels.planes.shape() == Shape<3>{4, height, width} && !labels.gray);
  CHECK(labels.bins[3] == 64 && labels.textons.centres.shape(0) == 64);
  CHECK(largest(values(download(context, labels.planes[0]))) < labels.bins[0]);

  const Array<float, 4> cues({12, 8, height, width});
  local_cues(context, labels, cues);

  const Shape<3> oriented{8, height, width};
  const Array<float, 3> mpb(oriented);
  weigh_cues(context, cues,
             {0.0146, 0.0145, 0.0163, 0.021, 0.0243, 0.0287, 0.0166, 0.0185, 0.0204, 0.0101, 0.0111,
              0.0141},
             mpb);
  const Array<float, 2> contours(plane);
  suppress_nonmaxima(context, mpb, contours);

  const Array<float, 3> weights({40, height, width});
  const StencilGraph graph = intervening_contour(context, contours, weights);
  CHECK(graph.offsets.size() == 40 && graph.weights.data() == weights.data());
  const Array<float, 3> vectors({17, height, width});
  const EigenResult pairs = smallest_eigenpairs(context, graph, vectors);
  const View<float, 3> varying = vectors.slice(0, 1, 16);
  rescale_eigenvectors(context, varying);
  CHECK(near(largest(values(varying[0])), 1));
  const Array<float, 3> spb(oriented);
  spectral_pb(context, varying, {pairs.eigenvalues.begin() + 1, pairs.eigenvalues.end()}, spb);

  const Array<float, 3> gpb(oriented);
  weigh_cues(context, cues,
             {0, 0, 0.0039, 0.005, 0.0058, 0.0069, 0.004, 0.0044, 0.0049, 0.0024, 0.0027, 0.017},
             gpb);
  add_cue(context, spb, 0.0074F, gpb);
  const Array<float, 2> soft(plane);
  max_over_orientations(context, gpb, soft);
  CHECK(is_like(values(soft), files.expected("reference")));

  const Array<float, 2> kept(plane);
  keep_on_contours(context, soft, contours, kept);
  const Array<float, 2> thin(plane);
  thin_to_skeleton(context, kept, thin);
  CHECK(0 < nonzero(values(thin)) && nonzero(values(thin)) < nonzero(values(kept)));
  CHECK(nonzero(values(kept)) <= nonzero(values(contours)));

  const auto band = drawn<float>([](Index x) { return std::abs(x - 30) <= 2; });
  orient_edges(context, band, gpb, thin);
  CHECK(gpb(0, 24, 30) > gpb(4, 24, 30) && thin(24, 30) > 0.5 && thin(24, 28) == 0);
}

void use_regions(Context& context) {
  // A weak and a strong wall make three rooms, which are 10, 30 and 24 pixels wide.
  const auto walls = drawn<float>([](Index x) { return x == 10 ? 0.2 : x == 40 ? 0.6 : 0; });
  const Hierarchy hierarchy =
      build_hierarchy(context, View<const float, 3>(walls.data(), {1, height, width}));
  const View<const std::int32_t, 2> leaves = hierarchy.leaves();
  CHECK(leaves.shape() == plane);
  const std::vector<std::int32_t>& parents = hierarchy.parents();
  CHECK(parents.size() == 5 && parents.at(leaves(0, 0)) == 3 && parents.at(leaves(0, 63)) == 4);
  const std::vector<float>& heights = hierarchy.heights();
  CHECK(heights.at(2) == 0 && heights.at(3) > 0 && heights.at(4) > heights.at(3));
  const std::vector<std::array<double, 4>> linkage = hierarchy.linkage();
  CHECK(linkage.size() == 2 && linkage.at(1)[2] == heights.at(4) && linkage.at(1)[3] == 3);

  const Array<float, 2> ucm(plane);
  draw_ucm(hierarchy, ucm);
  CHECK(ucm(24, 39) == heights.at(4) && nonzero(values(ucm[24])) == 2);
  const Array<float, 2> ucm2({2 * height + 1, 2 * width + 1});
  draw_ucm(hierarchy, ucm2);
  CHECK(ucm2(49, 20) == heights.at(3) && ucm2(49, 80) == heights.at(4));

  const Array<std::int32_t, 2> labels(plane);
  const auto rooms = [&] { return std::array{labels(24, 5), labels(24, 25), labels(24, 55)}; };
  CHECK(cut_hierarchy(hierarchy, labels) == 3 && rooms() == std::array{1, 2, 3});
  CHECK(cut_hierarchy(hierarchy, labels, {.threshold = heights.at(3)}) == 2);
  CHECK(cut_hierarchy(hierarchy, labels, {.max_regions = 1}) == 1);
  CHECK(cut_hierarchy(hierarchy, labels, {.max_regions = 2}) == 2);
  CHECK(rooms() == std::array{1, 1, 2});

  const auto seeds = drawn<std::int32_t>([](Index x) { return x == 2 ? 7 : x == 60 ? 9 : 0; });
  spread_seeds(hierarchy, seeds, labels);
  CHECK(rooms() == std::array{7, 7, 9});
}

Values soft_map(const DetectorOptions& options, View<const float, 3> image) {
  const Array<float, 2> soft(plane);
  Detector(options).detect(image, {.soft = soft});
  return values(soft);
}

void use_models(const Files& files) {
  const Array<float, 3> cup = files.cup();
  for (const char* name : {"reference", "classic", "learned"})
    CHECK(is_like(soft_map({.model = load_model(name)}, cup), files.expected(name)));
  for (const std::string name : {"format-1", "format-2"}) {
    const Model model = load_model((files.data / "models" / (name + ".json")).string());
    CHECK(is_like(soft_map({.model = model}, cup), files.expected(name)));
  }

  CHECK_THROWS(FileError, load_model("no-such-model"));
  std::ofstream(files.scratch / "later.json") << R"({"version": 999999})";
  CHECK_THROWS(FileError, load_model((files.scratch / "later.json").string()));
}

/// Nothing here depends on which model is the default.
void use_the_default_detector(const Files& files) {
  const Array<float, 3> cup = files.cup();
  const Array<float, 2> thin(plane);
  Detector first;
  Detector second(std::move(first));
  first = std::move(second);
  CHECK(first.detect(cup, {.thin = thin}).total_ms > 0 && holds_strengths(values(thin)));
  CHECK(first.context().backend() != Backend::automatic && first.options().scale == 1);

  const auto mask = drawn<std::uint8_t>([](Index x) { return x < 48; });
  const Array<std::int32_t, 2> labels(plane);
  Hierarchy hierarchy;
  first.detect(cup, {.thin = thin, .hierarchy = &hierarchy}, mask);
  CHECK(holds_strengths(values(thin)) && nonzero(values(thin.slice(1, 48, 16))) == 0);
  CHECK(hierarchy.leaves()(0, 50) == -1);
  CHECK(cut_hierarchy(hierarchy, labels, {.max_regions = 2}) == 2 && labels(0, 50) == 0);

  CHECK_THROWS(InvalidArgument, first.detect(cup, {.thin = thin.slice(0, 0, 5)}));
  CHECK_THROWS(InvalidArgument, Detector({.scale = -1}).detect(cup, {.thin = thin}));
  CHECK_THROWS(OutOfMemory, Detector({}, Context({.backend = Backend::cpu, .memory_budget = 1000}))
                                .detect(cup, {.thin = thin}));
}

void use_a_named_detector(const Files& files) {
  const Array<float, 3> cup = files.cup();
  const Model classic = load_model("classic");
  Detector detector({.model = classic});

  const Array<float, 2> thin(plane), unthinned(plane), soft(plane), local(plane);
  const Array<float, 3> oriented({8, height, width}), eigenvectors({8, height, width});
  const Array<std::uint8_t, 2> textons(plane);
  Hierarchy hierarchy;
  const Report report = detector.detect(cup, {.thin = thin,
                                              .unthinned = unthinned,
                                              .soft = soft,
                                              .local = local,
                                              .oriented = oriented,
                                              .eigenvectors = eigenvectors,
                                              .textons = textons,
                                              .hierarchy = &hierarchy});
  CHECK(is_like(values(soft), files.expected("classic")));
  CHECK(holds_strengths(values(thin)) && nonzero(values(thin)) < nonzero(values(unthinned)));
  CHECK(holds_strengths(values(local)) && nonzero(values(unthinned)) <= nonzero(values(local)));
  CHECK(near(largest(values(oriented)), largest(values(soft))));
  CHECK(near(largest(values(eigenvectors[7])), 1) && largest(values(textons)) == 31);
  CHECK(hierarchy.parents().size() > 10);

  CHECK(report.stages_ms.size() > 5 && report.total_ms > 0 && report.converged);
  CHECK(report.eigenvalues.size() == 9 && std::ranges::is_sorted(report.eigenvalues));

  // Bytes serve as floats do, and both the image and the maps may lie in the context's memory.
  const Array<std::uint8_t, 3> bytes(cup.shape());
  std::transform(cup.data(), cup.data() + cup.size(), bytes.data(),
                 [](float value) { return static_cast<std::uint8_t>(std::lround(255 * value)); });
  Context& context = detector.context();
  const Array<float, 2> resident(context, plane);
  detector.detect(upload(context, bytes), {.unthinned = unthinned,
                                           .soft = resident,
                                           .oriented = oriented,
                                           .eigenvectors = eigenvectors,
                                           .textons = textons});
  CHECK(is_like(values(download(context, resident)), files.expected("classic")));
  const auto mask = drawn<std::uint8_t>([](Index x) { return x < 48; });
  detector.detect(bytes, {.soft = soft}, mask);
  CHECK(holds_strengths(values(soft)) && nonzero(values(soft.slice(1, 48, 16))) == 0);

  CHECK(
      is_like(soft_map({.model = classic, .scale = 0.75}, cup), files.expected("detector-named")));
}

void use_scores(const Files& files) {
  const auto detected = drawn<std::uint8_t>([](Index x) { return x == 10; });
  const auto truth = drawn<std::uint8_t>([](Index x) { return x == 11; });
  const std::vector<bsds::PixelPair> pairs = bsds::match_boundaries(detected, truth, 1.2);
  CHECK(std::ssize(pairs) == height && bsds::match_boundaries(detected, truth, 0.5).empty());
  for (const bsds::PixelPair& pair : pairs) CHECK(pair.truth == pair.detected + 1);

  // The stored result folder holds these numbers.
  const bsds::Scores scores =
      bsds::score(files.data / "maps/ucm2-png16", files.data / "truth",
                  {.thresholds = 19, .max_distance = 2, .max_distance_in_pixels = true});
  CHECK(near(scores.ods.f, 0.8507, 0.002) && near(scores.ap, 0.5757, 0.002));
  CHECK_THROWS(FileError, bsds::score(files.scratch / "missing", files.data / "truth"));
}

int run(const fs::path& data) {
  std::string scratch = (fs::temp_directory_path() / "damascene-released-XXXXXX").string();
  if (mkdtemp(scratch.data()) == nullptr) throw std::runtime_error("cannot make " + scratch);
  const Files files{data, scratch};
  try {
    use_contexts();
    use_opencv();
    use_files(files);
    Context context;
    use_kmeans(context);
    use_colours_and_textons(context, files);
    use_gradients(context);
    use_eigensolver(context);
    use_the_chain_of_stages(context, files);
    use_regions(context);
    use_models(files);
    use_the_default_detector(files);
    use_a_named_detector(files);
    use_scores(files);
  } catch (const std::exception& error) {
    ++failures;
    std::cerr << "a call threw: " << error.what() << '\n';
  }
  fs::remove_all(scratch);
  return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace
}  // namespace user

int main(int argc, char** argv) {
  if (argc == 2) return user::run(argv[1]);
  std::cerr << "usage: released_library_user DATA_FOLDER\n";
  return 2;
}
