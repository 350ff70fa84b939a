#pragma once
#include <functional>

#include <damascene/detector.hpp>

namespace damascene::detail {

/// `Lanes` shares a batch among a detector and further ones on its GPU, each with its own thread
/// and stream. A small image leaves most of a GPU idle, and much of its time is the host's.
class Lanes {
 public:
  using Work = std::function<Report(Detector& detector, Index image)>;

  /// Calls `work` for each of `count` images of this size, behind all that `own` has queued.
  std::vector<Report> run(Detector& own, Index count, Index pixels, const Work& work);

 private:
  std::vector<std::optional<Detector>> others_;
};

}  // namespace damascene::detail
