#include <algorithm>

#include "method.hpp"

namespace damascene::detail {
namespace {

struct MethodRow {
  bool (*takes)(Input input, const Model& model);
  std::unique_ptr<Method> (*make)(const Model& model, const Outputs& outputs);
};

template <class Kind>
bool holds(Input /*input*/, const Model& model) {
  return model.as<Kind>() != nullptr;
}

/// The first row that takes the input and the model wins.
constexpr MethodRow method_table[] = {
    {[](Input input, const Model& /*model*/) { return input == Input::edges; }, make_edges_method},
    {holds<PixelNetwork>, make_pixel_network_method},
    {holds<CueNetworks>, make_learned_method},
    {holds<GpbWeights>, make_gpb_method}};

}  // namespace

std::unique_ptr<Method> choose_method(Input input, const Model& model, const Outputs& outputs) {
  const auto takes = [&](const MethodRow& row) { return row.takes(input, model); };
  return std::ranges::find_if(method_table, takes)->make(model, outputs);
}

}  // namespace damascene::detail
