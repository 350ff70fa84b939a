#pragma once
#include <cstdint>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <damascene/array.hpp>
#include <damascene/drawing.hpp>
#include <damascene/model.hpp>
#include <damascene/regions.hpp>

namespace damascene {

/// As a `size`, this reduces a camera's photograph of over 2.1 megapixels to about the size that
/// the networks learned from. It tells that from the pixels, and leaves any other image as it is.
inline constexpr Index auto_size = -1;
/// As a `size`, this leaves every image as it is.
inline constexpr Index full_size = -2;

/// `Precision` names the numbers in which the CPU runs a network on the pixels, such as `objects`.
/// Other models, and a GPU, take no notice of it.
enum class Precision {
  automatic,  ///< Takes `int16` where it is faster, for a model that comes with its layers' ranges.
  float32,
  int16  ///< The maps differ from those of `float32` by rounding.
};

struct DetectorOptions {
  Model model = load_model(detail::default_model());
  /// The eigensolver's tolerance is relative to the largest wanted eigenvalue.
  double tolerance = 0.05;
  /// A larger image's eigenproblem is reduced by the least whole factor that leaves it at
  /// most this many pixels.
  Index spectral_pixels = 500'000;
  /// If not 0, overlapping squares of this side (32 or more) are solved at full scale and blended.
  /// There are then no `eigenvectors`.
  Index spectral_window = 0;
  /// Below 1, the image's sides are first reduced to this fraction. The maps keep the image's size.
  double scale = 1;
  /// If not 0, this takes the place of `scale`: the image is reduced or enlarged until its longer
  /// side has this many pixels. A network on the pixels refines its contours at the full size.
  /// Without a size, a scale or a spectral window, the model chooses `auto_size` or `full_size`.
  Index size = 0;
  /// These replace the model's counts. A network on the pixels uses them only for those two maps.
  std::optional<int> textons, eigenvectors;
  Precision precision = Precision::automatic;
};

/// `Maps` says where the results go, in host or device memory. Only what the non-empty views need
/// is computed. The first four are [y][x] and lie in [0, 1].
///
/// `oriented` holds the boundary strengths, and `soft` their maximum at each pixel. `unthinned`
/// keeps `soft` on the contours, and `thin` on their skeleton. gPb's contours are where `local`
/// exceeds 0.05. A network gives probabilities, and its contours are their ridges: the pixels that
/// survive non-maximum suppression.
struct Maps {
  View<float, 2> thin;       ///< The thin map is `soft` on the skeleton of `unthinned`.
  View<float, 2> unthinned;  ///< The unthinned map is `soft` on the contours.
  View<float, 2> soft;       ///< The soft map is the maximum of `oriented` over the orientations.
  /// The local map is thinned mPb, or the ridges of a model's first network. It needs no
  /// eigensolver.
  View<float, 2> local;
  View<float, 3> oriented;  ///< The oriented map is [8][y][x]. For gPb it is not clamped.
  /// All eigenvectors but the constant one are written as [eigenvectors - 1][y][x],
  /// each rescaled to [0, 1].
  View<float, 3> eigenvectors;
  View<std::uint8_t, 2> textons;
  /// The hierarchy receives the regions.
  Hierarchy* hierarchy = nullptr;
  /// The UCM is [y][x], as `draw_ucm` draws it. Without a hierarchy, its regions stay on the GPU.
  View<float, 2> ucm;
  /// If this is set, these maps are made with it in place of the detector's `size`.
  std::optional<Index> size;
};

struct Report {
  /// Each step that ran has its name and its time here.
  std::vector<std::pair<std::string, double>> stages_ms;
  double total_ms = 0;
  std::size_t peak_bytes = 0;  ///< At most this much of the context's memory was in use at once.
  bool gray = false;           ///< The image had no colour if this is set.
  std::vector<Index> texton_changes;  ///< Each k-means iteration changed this many labels.
  /// The eigenvalues ascend from 0, and are the first window's if there are several.
  /// There are none if no map needed them.
  std::vector<double> eigenvalues;
  double spectral_scale = 1;  ///< The eigenproblem's sides are this fraction of the image's.
  /// If the eigensolver did not converge, the maps come from its best vectors.
  bool converged = true;
  Index size = 0;                     ///< The working size had this longer side.
  std::vector<std::string> warnings;  ///< Show these to the user.
};

/// A `Detector` runs all stages from an image to its maps. It keeps its memory and tables between
/// images, which may differ in size. One thread at a time may use it.
class Detector {
 public:
  explicit Detector(const DetectorOptions& options = {}, Context context = Context());
  Detector(Detector&&) noexcept;
  Detector& operator=(Detector&&) noexcept;
  ~Detector();

  /// `image` lies in host or device memory, and `mask` [y][x] in the same. Where the mask is 0,
  /// pixels are left out: they are not read, every map is 0 there, and the mask's edge is no
  /// boundary. A picture with alpha is seen on a plain ground, and its fully transparent pixels
  /// belong to no region. Waits for the device.
  /// @throws OutOfMemory with the size needed, before any work, if the context cannot hold the job.
  Report detect(const Image& image, const Maps& maps, View<const std::uint8_t, 2> mask = {});

  /// Returns the thin map's contours as joined strokes, whose points have y first. Where the image
  /// has a plain edge, they lie on it to a small fraction of a pixel. They are smoothed over about
  /// the line width of `drawing`. The `report` receives what `detect` would return.
  std::vector<Stroke> contours(const Image& image, const DrawingOptions& drawing = {},
                               View<const std::uint8_t, 2> mask = {}, Report* report = nullptr);

  /// Takes a batch as [image][y][x][channel], with the `maps` of each image and any `masks`
  /// [image][y][x]. A batch that lies as [image][channel][y][x] is such a view with other strides.
  /// A GPU works on several small images at once. The maps are those that `detect` gives.
  std::vector<Report> detect_batch(View<const std::uint8_t, 4> images,
                                   const std::vector<Maps>& maps,
                                   View<const std::uint8_t, 3> masks = {});
  std::vector<Report> detect_batch(View<const float, 4> images, const std::vector<Maps>& maps,
                                   View<const std::uint8_t, 3> masks = {});
  /// Takes a batch of any other kind of `Image`.
  std::vector<Report> detect_batch(const std::vector<Image>& images, const std::vector<Maps>& maps,
                                   View<const std::uint8_t, 3> masks = {});

  /// Works like `detect`, but only queues the work on the context's stream if a network on the
  /// pixels makes `thin`, `unthinned` or `soft`, and all views lie on the GPU. It then waits only
  /// where the pixels choose something: a large image's size, a deep image's range, a mask's box or
  /// a ground for alpha. After one such call, the same call can be captured in a CUDA graph, which
  /// the detector must outlive.
  ///
  /// The future may be dropped. Its `get` is a call of the detector that waits. An image with a bad
  /// value gets maps of NaN, and the next call that waits throws `InvalidArgument`. That call also
  /// gives any warning. A queued image's report lacks `gray`, and a captured one's its times too.
  /// @throws InvalidArgument if the stream is being captured and the call would have to wait.
  std::future<Report> queue(const Image& image, const Maps& maps,
                            View<const std::uint8_t, 2> mask = {});
  /// Queues a batch, as `queue` does an image.
  std::future<std::vector<Report>> queue_batch(const std::vector<Image>& images,
                                               const std::vector<Maps>& maps,
                                               View<const std::uint8_t, 3> masks = {});

  /// Waits for the context's stream, and returns the warnings on queued or replayed images.
  /// @throws InvalidArgument if one of those had a bad value.
  std::vector<std::string> synchronize();

  /// Takes another detector's `edges` [y][x], in [0, 1], in place of the local cues. `local` is
  /// then their ridges, and there are no `textons`. An HxW UCM aligns with the edges, with no
  /// offset.
  Report detect_from_edges(View<const float, 2> edges, const Maps& maps,
                           View<const std::uint8_t, 2> mask = {});

  Context& context();
  const DetectorOptions& options() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace damascene
