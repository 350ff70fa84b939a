// These functions say how much memory the results take while they are made and written, beside the
// photo and its maps. `benchmarks/run-costs --only limit` compares them with the process's peak.
#pragma once
#include "commands.hpp"
#include "map_outputs.hpp"

namespace damascene::cli {

Index output_bytes(const MapOutput& output, const Shape<2>& size, const DetectorOptions& options);

/// Until the hierarchy is known, the image is taken to have more regions than a photograph has.
Index output_bytes(const SegmentArguments& arguments, const Shape<2>& size,
                   const Hierarchy* hierarchy, std::optional<float> models_threshold);

}  // namespace damascene::cli
