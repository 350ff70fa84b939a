// A network on the pixels takes plain images of one size through each of its kernels together. An
// image is plain if it has no mask and is not resampled. Its maps are those that the steps give.
#pragma once
#include "detector/driver.hpp"
#include "network/operator.hpp"

namespace damascene::detail {

class NetworkBatch {
 public:
  NetworkBatch(Context& context, const DetectorOptions& options)
      : context_(context), model_(options.model), precision_(options.precision) {}

  bool empty() const { return images_.empty(); }
  bool is_full() const { return !empty() && std::ssize(images_) == room_; }
  /// Adds a plain image, unless it differs from the others or there is no room for it. With it, at
  /// most `coming` images are left to come.
  bool add(const Prepared& image, const Maps& maps, Index coming);
  void clear();

  /// Queues the images, and empties the batch. With `findings` the check is deferred, and not
  /// returned.
  std::shared_ptr<ImageCheck> queue(StageTimer& timer, Findings* findings);

 private:
  /// Counts the images of this shape that may go together.
  Index room_for(Index coming, const Shape<3>& shape);
  bool in_integers() const;
  Workspace workspace(Index count, const Shape<3>& shape) const;
  template <class Sample>
  void load(ImageCheck& check, View<float, 4> floats);

  Context& context_;
  const Model& model_;
  Precision precision_;
  std::vector<Prepared> images_;
  std::vector<Maps> maps_;
  Index room_ = 0;

  /// Planning costs a small image much of its time, so the answers are kept. Once such a batch has
  /// run, the pool holds its memory and the context the weights.
  struct Room {
    Index count;
    std::size_t scratch;
  };
  std::map<std::pair<Index, Shape<3>>, Room> rooms_;
};

}  // namespace damascene::detail
