// Uses the calls that release 0.2.0's manual added. Its argument is the folder of data.
#include <filesystem>
#include <iostream>

#include <damascene/detector_pool.hpp>
#include <damascene/learned.hpp>
#include <damascene/outlines.hpp>
#include <damascene/raster.hpp>
#include <damascene/results.hpp>
#include <damascene/scribbles.hpp>
#include <damascene/training.hpp>
#include <damascene/vectors.hpp>

namespace {

using namespace damascene;
namespace fs = std::filesystem;

void require(bool holds, int line = __builtin_LINE()) {
  if (!holds) throw std::runtime_error("line " + std::to_string(line) + " does not hold");
}

void use_regions(Context& context, View<const float, 3> image, const Hierarchy& hierarchy) {
  const Array<std::int32_t, 2> labels(hierarchy.leaves().shape());
  const Index count = find_superpixels(context, hierarchy, 12, labels);
  require(std::ssize(trace_polygons(labels)) == count);
  const std::vector<Corner> ring = trace_polygons(labels).front().rings.front();
  require(ring.size() > 3 && ring.front() == ring.back());
  const BorderLine line = trace_borders(labels, hierarchy, 1).front();
  require(line.left != line.right && line.corners.size() > 1);
  const Adjacency pair = adjacent_regions(labels, hierarchy).front();
  require(pair.labels[0] == 1 && pair.labels[1] > 1 && pair.length > 0);
  const RegionStatistics region = measure_regions(labels, image).front();
  require(region.label == 1 && region.pixels >= region.box.width && region.mean.size() == 3);

  const Georeference place{.transform = {5, 1, 0, 9, 0, -1}, .wkt = "", .urn = ""};
  write_polygons("a.geojson", labels, image, {.georeference = place});
  write_polygons("a.svg", labels, image, {.format = VectorFormat::svg, .simplify = 1});
  write_borders("b.geojson", labels, hierarchy, {.georeference = place});
  write_region_table("a.csv", labels, hierarchy, image, place);
  const Array<float, 2> ucm(labels.shape());
  draw_ucm(hierarchy, ucm);
  const float strongest = *std::max_element(ucm.data(), ucm.data() + ucm.size());
  require(strongest > 0.1 && line.strength <= strongest && pair.strength <= strongest);
  write_raster("a.png", ucm, MapFormat::png, place);
  require(read_georeference("a.png").value_or(Georeference()).transform == place.transform);

  const bsds::Scores scores = bsds::score_arrays(
      bsds::PredictionViews{{"cup", std::vector<View<const std::int32_t, 2>>{labels}}},
      bsds::AnnotationViews{{"cup", {{.regions = labels}}}},
      {.max_distance = bsds::usual_distance(bsds::Protocol::nyud), .truth = TruthKind::labels});
  require(scores.regions && scores.regions->adapted_rand_error.ods < 1e-6);
  require(scores.images[0].counts[0].paired_truth == scores.images[0].counts[0].truth);
  bsds::write_results("result", scores);
  const std::vector<bsds::Result> results = bsds::read_results("result");
  require(bsds::table(results, {.format = bsds::TableFormat::csv}).text.starts_with("method"));
  require(bsds::plot(results, {.title = "Cups", .human = false}).warnings.empty());
}

void use_all(const fs::path& data) {
  const Raster cup = read_raster(data / "set/images/cup.ppm",
                                 {.range = ValueRange{2, 98, true}, .bands = {1, 2, 3}, .page = 1});
  require(cup.pages == 1 && !cup.georeference && cup.warnings.empty());
  require(read_scribbles(data / "seeds.png", cup.pixels).seeds.shape(0) == 48);
  const Array<float, 2> thin({48, 64});
  const Array<float, 2> other({48, 64});
  Hierarchy hierarchy;
  DetectorPool pool({}, {.backend = Backend::cpu, .devices = {}, .threads = 1});
  const PoolReport report = pool.submit(cup.pixels, {.thin = thin, .hierarchy = &hierarchy}).get();
  require(report.size == 64 && report.backend == pool.backend());
  const View<const float, 4> batch(cup.pixels.data(), {1, 48, 64, 3});
  Detector({}, Context(Backend::cpu)).detect_batch(batch, {{.thin = other}});
  require(std::equal(thin.data(), thin.data() + thin.size(), other.data()));

  const DrawingOptions drawing{.line_width = 2, .invert = true};
  require(trace_strokes(thin, drawing).front().points.size() > 1);
  draw_outline(thin, other, drawing);
  write_strokes("b.svg", thin, drawing);

  Context context(Backend::cpu);
  use_regions(context, cup.pixels, hierarchy);
  learned_pb(context, load_model("learned").as<CueNetworks>(), cup.pixels, thin, other);
  require(*std::max_element(other.data(), other.data() + other.size()) > 0.3);

  const Trainer trainer(TrainingSet::from_folders({data / "set/images", data / "set/groundTruth"}),
                        {.steps = 2, .from = load_model("details")});
  save_model("a.safetensors", trainer.train());
  require(load_model("a.safetensors").threshold.has_value());
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) return 2;
  fs::remove_all("library_user_0.2.0");
  fs::create_directory("library_user_0.2.0");
  fs::current_path("library_user_0.2.0");
  use_all(argv[1]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
