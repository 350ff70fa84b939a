#pragma once
#include <damascene/detector.hpp>

#include "core/stage_timer.hpp"
#include "detector/map_table.hpp"
#include "input/prepare.hpp"

namespace damascene::detail {

/// `Outputs` says where all results of one image go.
struct Outputs : Maps {
  /// For training, a learned model writes its networks' input features here, in the context's
  /// memory and at the canvas's size. If the last plane, sPb's, is missing, no network need run.
  View<std::uint8_t, 3> features;
};

/// @throws InvalidArgument that names the option, if one is out of range.
void check_options(const DetectorOptions& options);

/// The `Driver` takes an image through the stages, whatever the method: its preparation, the
/// canvas, the cues, the method's local step, sPb, its combining step, and the delivery of the
/// maps.
class Driver {
 public:
  /// The context must outlive the driver.
  Driver(Context& context, const DetectorOptions& options);

  /// An edge map is one channel of floats.
  Report detect(Input input, const Image& image, const Outputs& outputs, MaskView mask = {});

  /// Throws the `OutOfMemory` that `detect` would, with `advice` as its advice, but detects
  /// nothing.
  void require_memory(const Shape<2>& size, const Outputs& outputs, std::string_view hint);

  struct Need {
    std::size_t usual = 0;
    std::size_t at_most = 0;  ///< This is enough for very dense contours too.
    std::size_t weights = 0;  ///< Networks keep this much outside the budget.
  };
  /// Returns the least budget for such an image on the CPU, whichever working size its pixels
  /// choose. It also leaves room for the regions' tables.
  Need min_host_bytes(Input input, const Shape<3>& image, bool has_mask, const Outputs& outputs);

  const DetectorOptions& options() const { return options_; }

 private:
  /// `Sample` is a float or a byte.
  template <class Sample>
  Report run(Input input, View<const Sample, 3> image, const Prepared& prepared, double scale,
             const Outputs& outputs);

  Context& context_;
  DetectorOptions options_;
  StageTimer timer_;
};

}  // namespace damascene::detail
