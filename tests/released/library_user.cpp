// A program as a user of release 0.1.0 would write it, which uses every public name of the library.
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
#include <type_traits>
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

void use_views() {
  static_assert(std::is_same_v<Index, std::int64_t>);
  static_assert(std::is_same_v<Shape<2>, std::array<Index, 2>>);
  static_assert(View<float, 2>().empty());

  std::array<float, 6> numbers{0, 1, 2, 3, 4, 5};
  const View<float, 2> packed(numbers.data(), {2, 3});
  CHECK(packed.data() == numbers.data() && packed.size() == 6 && !packed.empty());
  CHECK(packed.shape() == Shape<2>{2, 3} && packed.shape(1) == 3);
  CHECK(packed.strides() == Shape<2>{3, 1} && packed.stride(0) == 3);
  CHECK(packed.memory() == Memory::host && packed.is_contiguous());
  CHECK(packed(1, 2) == 5 && packed[1](0) == 3);
  CHECK(values(packed.slice(1, 1, 2)) == Values{1, 2, 4, 5});
  CHECK(values(packed.crop(Rect{1, 0, 1, 2})) == Values{3, 4});
  CHECK(values(packed.crop({.y = 0, .x = 2, .height = 2, .width = 1})) == Values{2, 5});
  CHECK(packed.crop(Rect()).empty());

  const View<const float, 2> turned = View<float, 2>(numbers.data(), {3, 2}, {1, 3});
  CHECK(!turned.is_contiguous() && values(turned) == Values{0, 3, 1, 4, 2, 5});
  CHECK(View<float, 2>(nullptr, {2, 3}, Memory::device).memory() == Memory::device);
  CHECK(View<float, 2>(nullptr, {2, 3}, {4, 1}, Memory::device).stride(0) == 4);
}

void use_arrays(Context& context) {
  Array<int, 2> first({2, 2});
  CHECK(values(first) == Values{0, 0, 0, 0});
  first(0, 1) = 7;
  Array<int, 2> second(std::move(first));
  Array<int, 2> third;
  CHECK(third.empty());
  third = std::move(second);
  const View<int, 2> view = third.view();

  const Array<int, 2> uploaded = upload(context, view);
  const Array<int, 2> copied(context, {2, 2});
  CHECK(uploaded.memory() == context.memory() && copied.memory() == context.memory());
  copy(context, uploaded, copied);
  context.synchronize();
  CHECK(values(download(context, copied)) == Values{0, 7, 0, 0});
  CHECK_THROWS(InvalidArgument, copy(context, view, Array<int, 2>({3, 2})));
}

void use_contexts() {
  const ContextOptions defaults;
  CHECK(defaults.backend == Backend::automatic && !defaults.device && !defaults.stream);
  CHECK(defaults.threads == 0 && defaults.memory_budget == 0);

  Context cpu(ContextOptions{Backend::cpu, std::nullopt, 2, std::size_t{1} << 30, std::nullopt});
  CHECK(cpu.backend() == Backend::cpu && cpu.memory() == Memory::host && !cpu.device());
  CHECK(!cpu.device_name().empty() && cpu.fallback_reason().empty());
  Context moved(std::move(cpu));
  cpu = Context(Backend::cpu);
  use_arrays(moved);
  use_arrays(cpu);

  const Context automatic;
  if (automatic.backend() == Backend::cuda) {
    // The null stream is CUDA's default one, which a program without CUDA's headers can name.
    Context card({.backend = Backend::cuda,
                  .device = automatic.device(),
                  .threads = 1,
                  .memory_budget = std::size_t{1} << 30,
                  .stream = std::optional<void*>(nullptr)});
    CHECK(card.memory() == Memory::device && card.device() && card.device() == automatic.device());
    CHECK(automatic.fallback_reason().empty());
    use_arrays(card);
  } else {
    CHECK(automatic.backend() == Backend::cpu && !automatic.fallback_reason().empty());
    CHECK_THROWS(DeviceError, Context(Backend::cuda));
  }
  CHECK_THROWS(DeviceError, Context({.backend = Backend::cuda, .device = 9999}));
}

template <class Type>
void use_error() {
  static_assert(std::is_base_of_v<Error, Type> && std::is_base_of_v<std::runtime_error, Type>);
  CHECK(std::string(Type("mine").what()) == Type(std::string("mine")).what());
  CHECK(throws<Error>([] { throw Type("mine"); }));
}

void use_errors() {
  use_error<Error>();
  use_error<InvalidArgument>();
  use_error<OutOfMemory>();
  use_error<DeviceLimit>();
  use_error<DeviceError>();
  use_error<FileError>();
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
  static_assert(default_max_pixels == 250'000'000);
  const Array<float, 3> cup = files.cup();
  CHECK(cup.shape() == Shape<3>{height, width, 3} && holds_strengths(values(cup)));
  CHECK_THROWS(FileError, read_image(files.data / "set/images/cup.ppm", 100));
  CHECK_THROWS(FileError, read_image(files.scratch / "missing.png"));

  // The stored maps are one map in every format.
  const Array<float, 3> exact = read_image(files.data / "maps/tiff/cup.tiff", default_max_pixels);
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

  centres(0, 0) = 9;
  centres(1, 0) = 2;
  CHECK(kmeans(context, points, centres, labels, KMeansOptions{50, 3, true}).converged);
  CHECK(values(labels) == Values{1, 1, 0, 0, 0});
  const KMeansResult once = kmeans(context, points, centres, labels,
                                   {.max_iterations = 1, .seed = 7, .start_from_centres = false});
  CHECK(once.changes == std::vector<Index>{5} && !once.converged);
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
  half_disc_gradients(context, step, part, GradientOptions{25, {5}, 0}, region);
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
  const EigenResult result = smallest_eigenpairs(context, grid, planes, EigenOptions{1e-3, 100, 0});
  CHECK(result.converged && result.iterations >= 0 && near(result.eigenvalues, exact, 1e-3));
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
  CHECK(near(smallest_eigenpairs(context, CsrGraph{path.row_starts, path.columns, path.weights},
                                 vectors, {.tolerance = 1e-3, .max_iterations = 200, .seed = 5})
                 .eigenvalues,
             exact, 1e-3));
}

/// Chained, the stages give the model `reference`.
void use_the_chain_of_stages(Context& context, const Files& files) {
  const Model model = load_model("reference");
  const Array<float, 3> cup = files.cup();
  const CueLabels labels = find_cue_labels(context, cup);
  CHECK(labels.planes.shape() == Shape<3>{4, height, width} && !labels.gray);
  CHECK(labels.bins[3] == 64 && labels.textons.centres.shape(0) == 64);
  CHECK(largest(values(download(context, labels.planes[0]))) < labels.bins[0]);
  const CueLabels green = find_cue_labels(context, cup.slice(2, 1, 1), 8);
  CHECK(green.gray && green.bins[3] == 8);

  const Array<float, 4> cues({12, 8, height, width});
  local_cues(context, labels, cues);
  CHECK(CueOptions().radii == model.radii);
  const Rect region{8, 16, 10, 12};
  const Array<float, 4> part({12, 8, region.height, region.width});
  local_cues(context, labels, part, CueOptions{model.radii}, region);
  CHECK(near(values(part), values(cues.crop(region)), 1e-3));
  local_cues(context, green, part, {.radii = {{{1, 2, 3}, {1, 2, 3}, {1, 2, 3}, {2, 4, 6}}}},
             region);
  CHECK(nonzero(values(part[0])) > 0 && nonzero(values(part[3])) == 0);

  const Shape<3> oriented{8, height, width};
  const Array<float, 3> mpb(oriented);
  weigh_cues(context, cues, {model.colour.mpb.begin(), model.colour.mpb.end()}, mpb);
  const Array<float, 2> contours(plane);
  suppress_nonmaxima(context, mpb, contours);

  const Array<float, 3> weights({40, height, width});
  const StencilGraph graph = intervening_contour(context, contours, weights);
  CHECK(graph.offsets.size() == 40 && graph.weights.data() == weights.data());
  const Array<float, 3> vectors({model.eigenvectors, height, width});
  const EigenResult pairs = smallest_eigenpairs(context, graph, vectors);
  const View<float, 3> varying = vectors.slice(0, 1, model.eigenvectors - 1);
  rescale_eigenvectors(context, varying);
  CHECK(near(largest(values(varying[0])), 1));
  const Array<float, 3> spb(oriented);
  spectral_pb(context, varying, {pairs.eigenvalues.begin() + 1, pairs.eigenvalues.end()}, spb);

  const Array<float, 3> gpb(oriented);
  weigh_cues(context, cues, {model.colour.gpb.begin(), model.colour.gpb.end()}, gpb);
  add_cue(context, spb, model.colour.spb, gpb);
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
  CHECK(Hierarchy().leaf_count() == 0 && Hierarchy().leaves().empty());

  // A weak and a strong wall make three rooms, which are 10, 30 and 24 pixels wide.
  const auto walls = drawn<float>([](Index x) { return x == 10 ? 0.2 : x == 40 ? 0.6 : 0; });
  const Hierarchy hierarchy =
      build_hierarchy(context, View<const float, 3>(walls.data(), {1, height, width}));
  const View<const std::int32_t, 2> leaves = hierarchy.leaves();
  CHECK(hierarchy.leaf_count() == 3 && leaves.shape() == plane);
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
  CHECK(cut_hierarchy(hierarchy, labels, {.min_area = 11 * height}) == 2);
  CHECK(cut_hierarchy(hierarchy, labels, CutOptions{0, 2, 0}) == 2);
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
    CHECK(is_like(soft_map({model}, cup), files.expected(name)));
  }

  const Model reference = load_model("reference");
  CHECK(reference.textons == 64 && reference.eigenvectors == 17 && !reference.networks);
  CHECK(load_model("learned").networks);
  const Model stored = load_model((files.data / "models/format-1.json").string());
  CHECK(stored.textons == 16 && stored.eigenvectors == 6 && stored.radii[3][2] == 14);
  CHECK(stored.colour.mpb[0] == 0.03F && stored.colour.gpb[11] == 0.009F);
  CHECK(stored.gray.mpb[0] == 0.05F && stored.gray.gpb[11] == 0.011F && stored.gray.spb == 0.03F);

  // `classic` is `reference` with fewer textons and eigenvectors.
  const CueWeights& colour = reference.colour;
  const Model by_position{
      32,     9, reference.radii, CueWeights{colour.mpb, colour.gpb, colour.spb}, reference.gray,
      nullptr};
  CHECK(is_like(soft_map({by_position}, cup), files.expected("classic")));
  const Model by_name{.textons = 32,
                      .eigenvectors = 9,
                      .radii = reference.radii,
                      .colour = {.mpb = colour.mpb, .gpb = colour.gpb, .spb = colour.spb},
                      .gray = reference.gray,
                      .networks = {}};
  CHECK(is_like(soft_map({by_name}, cup), files.expected("classic")));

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
  CHECK(first.detect(cup, {thin}).total_ms > 0 && holds_strengths(values(thin)));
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
  Detector detector(DetectorOptions{classic, 0.05, 500'000, 0, 1}, Context());
  CHECK(detector.options().model.textons == 32 && detector.options().tolerance == 0.05);
  CHECK(detector.options().spectral_pixels == 500'000 && detector.options().spectral_window == 0);

  const Array<float, 2> thin(plane), unthinned(plane), soft(plane), local(plane);
  const Array<float, 3> oriented({8, height, width}), eigenvectors({8, height, width});
  const Array<std::uint8_t, 2> textons(plane);
  Hierarchy hierarchy;
  const Report report = detector.detect(
      cup, Maps{thin, unthinned, soft, local, oriented, eigenvectors, textons, &hierarchy});
  CHECK(is_like(values(soft), files.expected("classic")));
  CHECK(holds_strengths(values(thin)) && nonzero(values(thin)) < nonzero(values(unthinned)));
  CHECK(holds_strengths(values(local)) && nonzero(values(unthinned)) <= nonzero(values(local)));
  CHECK(near(largest(values(oriented)), largest(values(soft))));
  CHECK(near(largest(values(eigenvectors[7])), 1) && largest(values(textons)) == 31);
  CHECK(hierarchy.leaf_count() > 5);

  CHECK(!report.stages_ms.empty() && report.total_ms > 0 && report.peak_bytes > 0);
  for (const std::pair<std::string, double>& stage : report.stages_ms)
    CHECK(!stage.first.empty() && stage.second >= 0);
  CHECK(!report.gray && !report.texton_changes.empty() && report.converged);
  CHECK(report.eigenvalues.size() == 9 && std::ranges::is_sorted(report.eigenvalues));
  CHECK(report.spectral_scale == 1);
  const Report of_gray = detector.detect(cup.slice(2, 1, 1), {.local = local});
  CHECK(of_gray.gray && of_gray.eigenvalues.empty());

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

  const Array<float, 3> file = read_image(files.data / "maps/tiff/cup.tiff");
  const View<const float, 2> edges(file.data(), plane);
  CHECK(detector.detect_from_edges(edges, {.soft = soft}).converged);
  CHECK(is_like(values(soft), files.expected("edges")));
  detector.detect_from_edges(edges, {.soft = soft}, mask);
  CHECK(largest(values(soft)) > 0 && nonzero(values(soft.slice(1, 48, 16))) == 0);

  CHECK(
      is_like(soft_map({.model = classic, .scale = 0.75}, cup), files.expected("detector-named")));
  Detector reduced({.model = classic, .tolerance = 0.01, .spectral_pixels = 1024});
  CHECK(reduced.detect(cup, {.soft = soft}).spectral_scale == 0.5);
  const Values windowed = soft_map({.model = classic, .spectral_window = 32}, cup);
  CHECK(holds_strengths(windowed) && !near(windowed, files.expected("classic"), 1e-3));
}

void use_scores(const Files& files) {
  const auto detected = drawn<std::uint8_t>([](Index x) { return x == 10; });
  const auto truth = drawn<std::uint8_t>([](Index x) { return x == 11; });
  const std::vector<bsds::PixelPair> pairs = bsds::match_boundaries(detected, truth, 1.2);
  CHECK(std::ssize(pairs) == height && bsds::match_boundaries(detected, truth, 0.5).empty());
  for (const bsds::PixelPair& pair : pairs) CHECK(pair.truth == pair.detected + 1);
  CHECK(bsds::PixelPair{3, 4}.truth == 4);

  const fs::path truths = files.data / "truth";
  const bsds::Scores plain = bsds::score(files.data / "maps/npy", truths);
  CHECK(plain.curve.size() == 99 && plain.options.max_distance == 0.0075 && !plain.regions);
  CHECK(!plain.images.at(0).regions);
  CHECK_THROWS(FileError, bsds::score(files.scratch / "missing", truths));

  std::size_t calls = 0;
  const bsds::Progress progress = [&](std::size_t done, std::size_t all) {
    ++calls;
    CHECK(done == 1 && all == 1);
  };
  const bsds::Scores scores =
      bsds::score(files.data / "maps/ucm2-png16", truths,
                  bsds::ScoreOptions{19, 2, true, 0, true, false, 1}, progress);
  CHECK(calls == 1 && scores.warnings.empty() && scores.options.thresholds == 19);

  // The stored result folder holds these numbers.
  const auto is = [](double found, double released) { return near(found, released, 0.002); };
  const bsds::CurvePoint best{0.15, 0.7866, 0.9262, 0.8507};
  CHECK(is(scores.ods.threshold, best.threshold) && is(scores.ods.recall, best.recall));
  CHECK(is(scores.ods.precision, best.precision) && is(scores.ods.f, best.f));
  CHECK(is(scores.ois.f, best.f) && is(scores.ap, 0.5757) && is(scores.r50, 0.9329));
  CHECK(scores.curve.size() == 19 && is(scores.curve.at(2).f, best.f));

  const bsds::RegionScores regions = scores.regions.value_or(bsds::RegionScores());
  const bsds::RegionMeasure& covering = regions.covering;
  CHECK(is(covering.ods, 0.5501) && is(covering.ois, 0.5501) && is(covering.ods_threshold, 0.15));
  CHECK(covering.by_threshold.size() == 19 && is(regions.best_covering, 0.6640));
  CHECK(is(regions.pri.ods, 0.8120) && is(regions.vi.ods, 1.4504));

  const bsds::ImageScores& image = scores.images.at(0);
  CHECK(image.name == "cup" && image.annotators == 2 && is(image.best.f, best.f));
  const bsds::ImageRegionScores own = image.regions.value_or(bsds::ImageRegionScores());
  CHECK(is(own.covering_threshold, 0.15) && is(own.covering, 0.5501));
  CHECK(is(own.reverse_covering, 0.6254) && is(own.pri, 0.8120) && is(own.vi, 1.4504));

  const bsds::Scores inverted = bsds::score(files.data / "maps/npy", truths,
                                            {.thresholds = 9,
                                             .max_distance = 0.025,
                                             .max_distance_in_pixels = false,
                                             .nms_distance = 1,
                                             .thin = false,
                                             .invert = true,
                                             .threads = 2});
  CHECK(inverted.curve.size() == 9 && inverted.options.invert && inverted.ods.f < 0.8);
}

int run(const fs::path& data) {
  std::string scratch = (fs::temp_directory_path() / "damascene-released-XXXXXX").string();
  if (mkdtemp(scratch.data()) == nullptr) throw std::runtime_error("cannot make " + scratch);
  const Files files{data, scratch};
  try {
    use_views();
    use_contexts();
    use_errors();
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
