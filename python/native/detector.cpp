#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <damascene/detector_pool.hpp>

#include "core/backend_names.hpp"
#include "detector/driver.hpp"
#include "detector/map_table.hpp"
#include "detector/models.hpp"
#include "detector/precision_names.hpp"
#include "engine.hpp"
#include "filesystem/file_bytes.hpp"
#include "images.hpp"

namespace damascene::python {
namespace {

using namespace nb::literals;
using detail::MapRow;
using Mask = View<const std::uint8_t, 2>;
using Edges = View<const float, 2>;
using Input = std::variant<Samples, Edges>;
template <class... T>
std::variant<View<T, 4>...> batch_of(const std::variant<View<T, 3>...>& samples);
using Batch = decltype(batch_of(Samples()));
using Pool = OnDevice<DetectorPool>;

template <class... Functions>
struct Overloaded : Functions... {
  using Functions::operator()...;
};
template <class... Functions>
Overloaded(Functions...) -> Overloaded<Functions...>;

/// `file` has the bytes of a model's file, or none for the model of that name.
Model model_of(const std::string& name, const nb::bytes& file) {
  return file.size() == 0 ? load_model(name)
                          : detail::parse_model({file.c_str(), file.size()}, name);
}

void bind_model(nb::module_& module) {
  module.attr("model_names") = detail::model_names();
  module.def("read_model_file", [](const std::filesystem::path& path) {
    const std::string bytes = without_gil([&] { return detail::read_model_file(path); });
    return nb::bytes(bytes.data(), bytes.size());
  });
  module.def("write_file", [](const std::filesystem::path& path, const nb::bytes& content) {
    const std::string_view bytes(content.c_str(), content.size());
    without_gil([&] { detail::write_file(path, bytes); });
  });
  nb::class_<Model>(module, "Model")
      .def("__init__", [](Model* self, const std::string& name,
                          const nb::bytes& file) { new (self) Model(model_of(name, file)); })
      .def_ro("threshold", &Model::threshold)
      .def_ro("bands", &Model::bands)
      .def("file",
           [](const Model& self) {
             const std::string bytes = detail::model_file(self);
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def(
          "save",
          [](const Model& self, const std::filesystem::path& path) { save_model(path, self); },
          Unlocked());
}

/// Returns the axes before H and W, and the element type.
nb::tuple layout_of(const DetectorOptions& options, const std::string& name) {
  const MapRow& row = detail::map_named(name);
  return nb::make_tuple(
      row.is<MapRow::Stack>() ? nb::make_tuple(row.planes(options)) : nb::make_tuple(),
      row.is<MapRow::Labels>() ? "uint8" : "float32");
}

void bind_options(nb::module_& module) {
  nb::class_<DetectorOptions>(module, "Options")
      .def(
          "__init__",
          [](DetectorOptions* self, const std::string& name, const nb::bytes& file,
             std::optional<int> textons, std::optional<int> eigenvectors, double tolerance,
             Index pixels, Index window, double scale, Index size, const std::string& precision) {
            const DetectorOptions options{model_of(name, file),
                                          tolerance,
                                          pixels,
                                          window,
                                          scale,
                                          size,
                                          textons,
                                          eigenvectors,
                                          detail::precision_named(precision)};
            detail::check_options(options);
            new (self) DetectorOptions(options);
          },
          "name"_a, "file"_a, "textons"_a.none(), "eigenvectors"_a.none(), "tolerance"_a,
          "pixels"_a, "window"_a, "scale"_a, "size"_a, "precision"_a = "auto")
      .def_ro("model", &DetectorOptions::model)
      .def_prop_ro("threshold", [](const DetectorOptions& self) { return self.model.threshold; })
      .def_prop_ro("channels",
                   [](const DetectorOptions& self) { return detail::input_bands(self.model); })
      .def_prop_ro("halo",
                   [](const DetectorOptions& self) { return detail::chunk_halo(self.model); })
      .def("layout", layout_of);
}

/// Returns the member that an output fills. The regions come as their UCM if they are an array.
auto member_for(const std::pair<nb::handle, nb::handle>& output) {
  const MapRow& row = detail::map_named(nb::cast<std::string>(output.first));
  const bool is_tree =
      nb::isinstance<Hierarchy>(output.second) || nb::isinstance<nb::list>(output.second);
  return row.is<MapRow::Regions>() && !is_tree ? &Maps::ucm : row.member;
}

/// `outputs` has an array or a hierarchy under each wanted map's name. The caller keeps them alive.
Maps maps_of(const nb::dict& outputs) {
  Maps maps;
  for (const auto& output : outputs) {
    const auto take = [&]<class Member>(Member Maps::*member) {
      maps.*member = nb::cast<Member>(output.second);
    };
    std::visit(take, member_for(output));
  }
  return maps;
}

/// Returns the last image's report, which has converged only if all have, with all warnings.
Report summary_of(const std::vector<Report>& reports) {
  Report last = reports.back();
  last.converged = std::ranges::all_of(reports, &Report::converged);
  last.warnings.clear();
  for (const Report& report : reports)
    last.warnings.insert(last.warnings.end(), report.warnings.begin(), report.warnings.end());
  return last;
}

/// A `Pending` detection may still be running on the GPU.
struct Pending {
  bool is_queued, is_captured;
  std::shared_future<Report> report;
};

template <class Result>
Pending pending(Engine& engine, std::future<Result> result) {
  Pending made{result.wait_for(std::chrono::seconds(0)) == std::future_status::deferred,
               detail::executor_of(engine.context()).is_captured()};
  if constexpr (std::is_same_v<Result, Report>) {
    made.report = std::move(result);
  } else {
    made.report = std::async(std::launch::deferred,
                             [all = std::move(result)]() mutable { return summary_of(all.get()); });
  }
  return made;
}

nb::tuple finish(Engine& engine, Stream stream, const Pending& detection) {
  const auto get = [&] { return detection.report.get(); };
  const Report report = detection.is_queued ? engine.run(stream, get) : get();
  return nb::make_tuple(report.stages_ms, report.total_ms, report.peak_bytes, report.eigenvalues,
                        report.spectral_scale, report.converged, report.size, report.warnings);
}

Pending detect(Engine& engine, Stream stream, const Input& input, const Image& description,
               Mask mask, const nb::dict& outputs) {
  const Maps maps = maps_of(outputs);
  const auto run = [&]<class Given>(const Given& given) {
    if constexpr (std::is_same_v<Given, Edges>) {
      std::promise<Report> report;
      report.set_value(engine.detector().detect_from_edges(given, maps, mask));
      return pending(engine, report.get_future());
    } else {
      return pending(engine, engine.detector().queue(with_samples(description, given), maps, mask));
    }
  };
  return engine.run(stream, [&] { return std::visit(run, input); });
}

/// Each of `outputs` has the batch as its first axis, or is a list of hierarchies.
std::vector<Maps> batch_maps_of(const nb::dict& outputs, Index count) {
  std::vector<Maps> maps(count);
  for (const auto& output : outputs) {
    const auto take = Overloaded{[&](Hierarchy* Maps::*member) {
                                   for (Index image = 0; image < count; ++image)
                                     maps[image].*member =
                                         nb::cast<Hierarchy*>(output.second[image]);
                                 },
                                 [&]<class T, std::size_t Rank>(View<T, Rank> Maps::*member) {
                                   const auto all = nb::cast<View<T, Rank + 1>>(output.second);
                                   for (Index image = 0; image < count; ++image)
                                     maps[image].*member = all[image];
                                 }};
    std::visit(take, member_for(output));
  }
  return maps;
}

Pending detect_batch(Engine& engine, Stream stream, const Batch& input, const Image& description,
                     View<const std::uint8_t, 3> masks, const nb::dict& outputs) {
  std::vector<Image> images;
  const auto list = [&](const auto& batch) {
    for (Index image = 0; image < batch.shape(0); ++image)
      images.push_back(with_samples(description, batch[image]));
  };
  std::visit(list, input);
  const std::vector<Maps> maps = batch_maps_of(outputs, std::ssize(images));
  return engine.run(
      stream, [&] { return pending(engine, engine.detector().queue_batch(images, maps, masks)); });
}

/// Waits for the maps, so that the arrays outlive the work whatever Python does meanwhile.
std::vector<std::string> detect_in_pool(Pool& pool, const Input& input, const Image& description,
                                        Mask mask, const nb::dict& outputs) {
  const Maps maps = maps_of(outputs);
  const auto submit = [&]<class Given>(const Given& given) {
    if constexpr (std::is_same_v<Given, Edges>) {
      return pool.get().submit_edges(given, maps, mask);
    } else {
      return pool.get().submit(with_samples(description, given), maps, mask);
    }
  };
  return without_gil([&] { return std::visit(submit, input).get().warnings; });
}

void bind_engine(nb::module_& module) {
  nb::class_<Engine>(module, "Engine")
      .def(
          "__init__",
          [](Engine* self, const DetectorOptions* options, const std::string& backend,
             std::optional<int> device, int threads, std::size_t memory) {
            const LongWork unlocked;
            new (self) Engine(options, {detail::backend_named(backend), device, threads, memory});
          },
          "options"_a.none(), "backend"_a, "device"_a.none(), "threads"_a, "memory"_a)
      .def_prop_ro("gpu", [](Engine& self) { return self.context().device(); })
      .def_prop_ro("name", [](Engine& self) { return self.context().device_name(); })
      .def_prop_ro("fallback_reason",
                   [](Engine& self) { return self.context().fallback_reason(); });
  module.def("check_backend", [](const std::string& name) { detail::backend_named(name); });
  nb::class_<Pending>(module, "Pending")
      .def_ro("is_queued", &Pending::is_queued)
      .def_ro("is_captured", &Pending::is_captured);
  module.def("finish", finish);
  module.def("synchronize", [](Engine& engine, Stream stream) {
    return engine.run(stream, [&] { return engine.detector().synchronize(); });
  });
  module.def("require_no_capture", [](Engine& engine, Stream stream, const std::string& cause) {
    engine.run(stream, [&] { detail::executor_of(engine.context()).require_no_capture(cause); });
  });
  module.def("detect", detect, "engine"_a, "stream"_a, "input"_a, "description"_a, "mask"_a.none(),
             "outputs"_a, nb::keep_alive<0, 1>());
  module.def("detect_batch", detect_batch, "engine"_a, "stream"_a, "input"_a, "description"_a,
             "masks"_a.none(), "outputs"_a, nb::keep_alive<0, 1>());
}

void bind_pool(nb::module_& module) {
  nb::class_<Pool>(module, "Pool")
      .def(
          "__init__",
          [](Pool* self, const DetectorOptions& options, const std::string& backend,
             const std::optional<std::vector<int>>& devices, int threads, std::size_t memory,
             int detectors) {
            const LongWork unlocked;
            PoolOptions pool{detail::backend_named(backend), {}, threads, memory, detectors};
            new (self) Pool(pool.backend, [&] {
              if (pool.backend != Backend::cpu)
                pool.devices = devices ? *devices : usable_devices();
              return std::make_unique<DetectorPool>(options, pool);
            });
          },
          "options"_a, "backend"_a, "devices"_a.none(), "threads"_a, "memory"_a, "detectors"_a)
      .def_prop_ro("concurrency", [](Pool& self) { return self.get().concurrency(); })
      .def_prop_ro("fallback_reason", [](Pool& self) { return self.get().fallback_reason(); })
      .def("detect", detect_in_pool, "input"_a, "description"_a, "mask"_a.none(), "outputs"_a);
}

}  // namespace

void bind_detector(nb::module_& module) {
  bind_model(module);
  bind_options(module);
  bind_engine(module);
  bind_pool(module);
}

}  // namespace damascene::python
