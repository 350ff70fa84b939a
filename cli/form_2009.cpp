// This form keeps the 2009 program's arguments, files and timing lines, since scripts rely on them.
#include <map>

#include <fmt/format.h>

#include "commands.hpp"
#include "console.hpp"
#include "core/portable.hpp"
#include "detector/models.hpp"
#include "interrupts.hpp"
#include "io/map_files.hpp"

namespace damascene::cli {
namespace {

void print_timings(const Report& report) {
  const std::map<std::string, std::string> old_names{
      {"textons", "texton"},       {"mpb", "nonmax"},
      {"affinities", "intervene"}, {"eigensolver", "generalizedEigensolve"},
      {"spb", "spectralPb"},       {"gpb", "PostProcess"}};
  for (const Index changes : report.texton_changes) fmt::print("Changes: {}\n", changes);
  for (const auto& [stage, milliseconds] : report.stages_ms) {
    fmt::print(">+< {} | {:f} | ms\n", old_names.contains(stage) ? old_names.at(stage) : stage,
               milliseconds);
  }
  fmt::print(">+< Computation time: | {:f} | seconds\n", report.total_ms / 1000);
}

/// Scripts expect just these files, so they get no record. Their formats tell that they are ours.
void claim_files(const std::string& stem, const Paths& inputs, bool overwrite) {
  std::vector<std::string> obstacles;
  for (const char* ending : {"Pb.pgm", "Pbthin.pgm", ".pb", ".thin.pb", "GpbAll.ary"}) {
    const std::string path = stem + ending;
    claim_named_file(path, inputs);
    const FileState state(path);
    if (state.kind == FileState::Kind::other) {
      obstacles.push_back(path + " is no plain file, and is never replaced");
    } else if (!overwrite && state.size > 0 && !detail::has_format_of_2009(path)) {
      obstacles.push_back(path + " is not in the format that the 2009 form writes");
    }
  }
  if (!obstacles.empty()) refuse_obstacles(obstacles);
}

}  // namespace

int run_form_2009(const Form2009Arguments& arguments, SharedOptions shared) {
  shared.model = detail::classic_model;
  shared.detector.eigenvectors = arguments.eigenvectors;
  shared.detector.tolerance = std::min(50 * arguments.tolerance, 1.0);
  shared.detector.textons = 32 * arguments.texton_choice;

  refuse_all_pages(shared, "the 2009 form");
  const DetectorOptions options = detector_options(shared);
  RasterOptions reading = photo_options(shared, options.model);
  reading.mask = shared.mask;
  const detail::Photo photo =
      detail::read_photo(detail::FileSource(arguments.image), reading, thread_count(shared));
  const Job job = job_for(arguments.image);
  const std::string stem = job.input.parent_path() / job.name;
  claim_files(stem, {arguments.image, shared.mask}, arguments.overwrite);
  const Shape<2> size{photo.pixels.shape(0), photo.pixels.shape(1)};
  Detector detector(options, open_context(shared));
  fmt::print("Using device: {}\nImage found: {} x {} pixels\n", detector.context().device_name(),
             size[1], size[0]);

  const Array<float, 2> thin(size);
  const Array<float, 2> unthinned(size);
  const Array<float, 3> oriented({detail::orientations, size[0], size[1]});
  const Report report =
      detector.detect(photo.pixels, {.thin = thin, .unthinned = unthinned, .oriented = oriented});
  print_notes_about(arguments.image, photo, report, shared);
  print_warnings(arguments.image, warnings_about(photo, report));

  const InterruptGuard guard;
  const auto write = [&] {
    write_map(stem + "Pb.pgm", unthinned, MapFormat::pgm);
    write_map(stem + "Pbthin.pgm", thin, MapFormat::pgm);
    detail::write_pb(stem + ".pb", unthinned);
    detail::write_pb(stem + ".thin.pb", thin);
    detail::write_ary(stem + "GpbAll.ary", oriented);
  };
  detail::gather_files(write).publish_as_one();
  print_timings(report);
  return exit_done;
}

}  // namespace damascene::cli
