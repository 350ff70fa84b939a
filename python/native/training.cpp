#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <damascene/training.hpp>

#include "bsds/names.hpp"
#include "core/backend_names.hpp"
#include "engine.hpp"
#include "images.hpp"
#include "scores.hpp"

namespace damascene::python {
namespace {

using namespace nb::literals;
using Images = std::vector<std::tuple<Samples, Image, decltype(LabelledImage::ground_truth),
                                      decltype(LabelledImage::mask)>>;

/// The caller keeps the arrays alive.
TrainingSet set_of_arrays(const Images& given, const std::string& truth, const Ignored& ignore) {
  std::vector<LabelledImage> images;
  for (const auto& [samples, description, ground_truth, mask] : given)
    images.push_back({with_samples(description, samples), ground_truth, mask});
  return TrainingSet(images, detail::truth_named(truth), {ignore.first, ignore.second});
}

/// Lets Ctrl-C stop the training, and passes the progress on unless `callback` is None. The caller
/// keeps the callback alive.
std::function<void(const TrainingProgress&)> progress_to(nb::handle callback) {
  return [callback](const TrainingProgress& progress) {
    detail::Interruptible::poll();
    if (callback.is_none()) return;
    const WithGil locked;
    call_python(callback, progress.activity, progress.done, progress.total, progress.loss);
  };
}

/// A `PlacedTrainer` records whether its trainer may change the current CUDA context.
struct PlacedTrainer {
  Trainer trainer;
  bool may_use_cuda;
};

template <class Work>
auto run(bool may_use_cuda, const Work& work) {
  const LongWork unlocked;
  const CudaContextGuard keep(may_use_cuda);
  return work();
}

}  // namespace

void bind_training(nb::module_& module) {
  nb::class_<TrainingSet>(module, "TrainingSet")
      .def_prop_ro("truth", [](const TrainingSet& self) { return detail::name_of(self.truth()); })
      .def_prop_ro("truth_read_as", &TrainingSet::truth_read_as);
  module.def("training_set", set_of_arrays, Unlocked());
  nb::class_<PlacedTrainer>(module, "Trainer")
      .def(
          "__init__",
          [](PlacedTrainer* self, const TrainingSet& set, const std::optional<Model>& from,
             std::optional<Index> steps, std::uint64_t seed, double hold_out,
             std::optional<bool> keep_colours, nb::handle progress, const std::string& backend,
             std::optional<int> device, int threads, std::size_t memory) {
            const TrainingOptions options{
                steps, seed, hold_out, keep_colours, progress_to(progress), from};
            const ContextOptions where{detail::backend_named(backend), device, threads, memory};
            const bool may_use_cuda = where.backend != Backend::cpu;
            new (self) PlacedTrainer{
                run(may_use_cuda, [&] { return Trainer(set, options, where); }), may_use_cuda};
          },
          "set"_a, "from_model"_a.none(), "steps"_a.none(), "seed"_a, "hold_out"_a,
          "keep_colours"_a.none(), "progress"_a.none(), "backend"_a, "device"_a.none(), "threads"_a,
          "memory"_a)
      .def_prop_ro("held_out_count",
                   [](const PlacedTrainer& self) { return self.trainer.held_out_count(); })
      .def_prop_ro("gain_is_uncertain",
                   [](const PlacedTrainer& self) { return self.trainer.gain_is_uncertain(); })
      .def_prop_ro("warnings",
                   [](const PlacedTrainer& self) { return texts_of(self.trainer.warnings()); })
      .def("train",
           [](const PlacedTrainer& self, nb::handle should_stop) {
             const auto ask = [should_stop] {
               const WithGil locked;
               return nb::cast<bool>(call_python(should_stop));
             };
             return run(self.may_use_cuda, [&] { return self.trainer.train(ask); });
           })
      .def("score", [](const PlacedTrainer& self, const Model& model) {
        const HeldOutScores scores =
            run(self.may_use_cuda, [&] { return self.trainer.score(model); });
        return nb::make_tuple(dict_of(scores.thin), dict_of(scores.ucm), dict_of(scores.local));
      });
}

}  // namespace damascene::python
