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

/// Says whether a job asks a network on the pixels for nothing but `thin`, `unthinned` and `soft`.
/// Such work never needs the host, and plain images of one size go through it together.
bool is_network_only(const Model& model, const DriverJob& job);

/// `QueuedImages` is what is known of one image, or of some that went together, before the device
/// has finished them.
struct QueuedImages {
  Report report;  ///< It holds for each, and lacks the times and what `check` will tell.
  Index count = 1;
  std::shared_ptr<ImageCheck> check;
  std::shared_ptr<StageTimer> timer;
};

/// `Queueing` says what the caller wants beside the maps.
struct Queueing {
  bool is_timed = false;
  Findings* findings = nullptr;  ///< If this is set, the images' checks are deferred to it.
};

class NetworkBatch;

/// The `Driver` queues a batch's work, whatever the method: each image's preparation and
/// resampling, the cues, the method's local step, sPb, its combining step, and the post-processing.
/// It never waits itself, though a step whose result the host needs does.
class Driver {
 public:
  /// The context must outlive the driver.
  Driver(Context& context, const DetectorOptions& options);
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  ~Driver();

  std::vector<QueuedImages> queue(std::span<const DriverJob> jobs, const Queueing& how = {});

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
  /// Returns a timer whose first step has begun.
  std::shared_ptr<StageTimer> start_timer(bool is_timed);
  double scale_of(const DriverJob& job, const Prepared& image, StageTimer& timer);
  void queue_steps(const DriverJob& job, const Prepared& prepared, double scale, Findings* findings,
                   QueuedImages& queued);
  /// `Sample` is a float or a byte.
  template <class Sample>
  void run(const DriverJob& job, View<const Sample, 3> image, const Prepared& prepared,
           double scale, QueuedImages& queued);

  Context& context_;
  DetectorOptions options_;
  StageTimer no_timer_;
  std::vector<std::shared_ptr<StageTimer>> timers_;  ///< One that nobody else holds is used again.
  std::unique_ptr<NetworkBatch> batch_;
};

}  // namespace damascene::detail
