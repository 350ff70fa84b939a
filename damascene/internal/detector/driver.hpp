#pragma once
#include <damascene/detector.hpp>

#include "core/stage_timer.hpp"
#include "detector/image_check.hpp"
#include "detector/map_table.hpp"
#include "input/prepare.hpp"

namespace damascene::detail {

/// `Outputs` says where all results of one image go.
struct Outputs : Maps {
  /// For training, a learned model writes its networks' input features here, in the context's
  /// memory and at the working size. If the last plane, sPb's, is missing, no network need run.
  View<std::uint8_t, 3> features;
};

/// @throws InvalidArgument that names the option, if one is out of range.
void check_options(const DetectorOptions& options);

/// A `DriverJob` is one image of a batch. An edge map is one channel of floats.
struct DriverJob {
  Image image;
  Outputs outputs;
  MaskView mask;
  Input input = Input::image;
};

/// A `QueuedImage` is what is known of an image before the device has finished it.
struct QueuedImage {
  Report report;  ///< It lacks the times, and what `check` will tell.
  std::optional<ImageCheck> check;
  bool is_rescaled = false;
};

/// The `Driver` queues a batch's work, whatever the method: each image's preparation and
/// resampling, the cues, the method's local step, sPb, its combining step, and the post-processing.
/// It never waits itself, though a step whose result the host needs does.
class Driver {
 public:
  /// The context must outlive the driver.
  Driver(Context& context, const DetectorOptions& options);

  /// Each image's steps are marked on its timer, if it has one.
  std::vector<QueuedImage> queue(std::span<const DriverJob> batch,
                                 std::span<StageTimer> timers = {});

  /// The steps find a bad value at the working size. This throws an error that names it as the
  /// caller sees it, if the job has one.
  void explain_bad_value(const DriverJob& job);

  /// Throws the `OutOfMemory` that `queue` would, with this `hint`, but detects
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
  QueuedImage queue_image(const DriverJob& job, StageTimer& timer);
  /// `Sample` is a float or a byte.
  template <class Sample>
  QueuedImage run(const DriverJob& job, View<const Sample, 3> image, MaskView mask, double scale,
                  StageTimer& timer);

  Context& context_;
  DetectorOptions options_;
  StageTimer no_timer_;
};

}  // namespace damascene::detail
