#include <nanobind/stl/array.h>
#include <nanobind/stl/vector.h>

#include "engine.hpp"
#include "regions/evidence.hpp"

namespace damascene::python {
namespace {

using detail::Evidence;
using Clicks = std::vector<std::array<Index, 2>>;
using Weights = View<const double, 1>;

Prompt prompt_of(const std::vector<Index>& box, const Clicks& inside, const Clicks& outside) {
  Prompt prompt;
  if (box.size() == 4) prompt.box = {box[0], box[1], box[2], box[3]};
  for (const auto [y, x] : inside) prompt.inside.push_back({y, x});
  for (const auto [y, x] : outside) prompt.outside.push_back({y, x});
  return prompt;
}

std::span<const double> span_of(Weights weights) {
  return {weights.data(), static_cast<std::size_t>(weights.size())};
}

/// Returns the candidate leaves, and their features for the round that follows those of `weights`.
nb::tuple describe_prompt(const Hierarchy& hierarchy, const Prompt& prompt, Weights weights) {
  std::vector<std::int32_t> leaves;
  Array<float, 2> features = without_gil([&] {
    const Evidence evidence(hierarchy, Evidence::checked(hierarchy, prompt));
    leaves = evidence.candidates();
    Array<float, 2> rows({std::ssize(leaves), Evidence::feature_count});
    float* next = rows.data();
    for (const Evidence::Features& row : evidence.describe(evidence.believe(span_of(weights))))
      next = std::ranges::copy(row, next).out;
    return rows;
  });
  return nb::make_tuple(leaves, to_numpy(std::move(features)));
}

}  // namespace

void bind_selection(nb::module_& module) {
  nb::class_<Prompt>(module, "Prompt").def(nb::new_(&prompt_of));
  module.def("select_object", select_object, Unlocked());
  // The recipe fits the weights with these two.
  module.def("describe_prompt", describe_prompt);
  module.def(
      "select_with",
      [](const Hierarchy& hierarchy, const Prompt& prompt, Weights weights,
         View<std::uint8_t, 2> mask) {
        detail::select_with(span_of(weights), hierarchy, prompt, mask);
      },
      Unlocked());
}

}  // namespace damascene::python
