// A method is one way from an image to a field of boundary strengths. The driver does all that the
// methods share, and asks them the four things in `Method`.
#pragma once
#include "contours/refined_field.hpp"
#include "detector/driver.hpp"
#include "detector/map_table.hpp"
#include "localcues/image_cues.hpp"
#include "resampling/resampler.hpp"

namespace damascene::detail {

/// `Stages` says which of the driver's steps an image needs.
struct Stages {
  bool cues = false;      ///< The colour bins and the textons are found, for `ImageCues`.
  bool local = false;     ///< `Method::local` is called.
  bool spectral = false;  ///< The eigenproblem on the local contours is solved.
  bool combine = false;   ///< `Method::combine` is called.
};

/// Returns whether any output is read from the field that `Method::combine` gives.
inline bool needs_field(const Maps& maps) {
  return wanted(maps.thin) || wanted(maps.unthinned) || wanted(maps.soft) ||
         wanted(maps.oriented) || wants_regions(maps);
}

/// Returns the stages of a method in which each step rests on the one before it, as in gPb.
inline Stages chained_stages(const Maps& maps) {
  Stages stages{.combine = needs_field(maps)};
  stages.spectral = stages.combine || wanted(maps.eigenvectors);
  stages.local = stages.spectral || wanted(maps.local);
  stages.cues = stages.local || wanted(maps.textons);
  return stages;
}

/// A `Run` records what is decided about one image before its work begins.
struct Run {
  Context& context;
  StageTimer& timer;
  Shape<2> size;  ///< All of a method's arrays have this size, the working size.
  Stages stages;
  Index tile_side;  ///< Work that takes much memory for each pixel is done in tiles of this side.
  FullImage full;   ///< This is the mask's box. It has only its size while the run is planned.
  Shape<2> oriented_size;  ///< The orientations of at most this many pixels are read at once.
  /// The method's local step gets no image, and calls `load_part` for each tile instead.
  bool loads_parts = false;
  std::function<View<const float, 3>(const Rect&)> load_part;
  Precision precision = Precision::automatic;
};

/// `MethodBytes` states a method's own memory. The plan adds that of the resampler,
/// the labels and sPb's solver.
struct MethodBytes {
  Index cached = 0;         ///< Tables and weights stay in the context from their first use on.
  Index peak_in_local = 0;  ///< This peak includes `between_steps`.
  Index between_steps = 0;  ///< This much is held from the end of `local` until `combine`.
  /// This peak includes `between_steps` too, and the reading of `oriented` from the field.
  Index peak_from_combine = 0;
};

/// A `LocalResult` refers to arrays that the method owns.
struct LocalResult {
  /// The `local` map is read from this. It may be null unless that map is wanted.
  std::unique_ptr<ContourSource> local_map;
  /// The spectral step makes its affinities from these. They may be empty if it is left out.
  View<const float, 2> affinity_contours;
  /// The method initialises this [8][y][x], and the driver adds `spb_weight` times sPb to it. If it
  /// is empty, no sPb is made.
  View<float, 3> spb_accumulator;
  float spb_weight = 1;
};

/// A `CombinedResult` refers to arrays that the method owns.
struct CombinedResult {
  std::unique_ptr<Field> field;  ///< The field may be null unless `needs_field` is true.
  /// This function turns the mean strength along a border into its level in the UCM.
  HeightOfMean height_of;
};

/// A `Method` object serves one image, and holds that image's arrays between the steps.
class Method {
 public:
  virtual ~Method() = default;

  /// Says which steps the wanted outputs need.
  virtual Stages stages() const = 0;

  /// Returns the margin in pixels around a tile within which the cues' gradients are needed. A GPU
  /// computes the first tile's colour gradients during k-means, and so must know that beforehand.
  virtual Index cue_halo() const { return 0; }
  /// Says whether the method's fields have the full size, and not a reduced working size.
  virtual bool refines(const Run& /*run*/) const { return false; }
  /// Says whether `local` can take the image part by part. `bytes` then counts a part too.
  virtual bool takes_parts() const { return false; }
  virtual MethodBytes bytes(const Run& run) const = 0;

  /// Finds boundaries from what lies near each pixel. `cues` is null unless that stage was asked
  /// for. The image and the cues are released when this returns.
  virtual LocalResult local(const Run& run, View<const float, 3> image, ImageCues* cues) = 0;

  /// Makes the final field from the local one and from sPb, which the driver has added meanwhile.
  virtual CombinedResult combine(const Run& run) = 0;
};

// Each method's file defines its factory. The model and the outputs outlive the method.
std::unique_ptr<Method> make_edges_method(const Model& model, const Outputs& outputs);
std::unique_ptr<Method> make_gpb_method(const Model& model, const Outputs& outputs);
std::unique_ptr<Method> make_learned_method(const Model& model, const Outputs& outputs);
std::unique_ptr<Method> make_pixel_network_method(const Model& model, const Outputs& outputs);

/// Makes the first method in the table that takes this input and this model.
std::unique_ptr<Method> choose_method(Input input, const Model& model, const Outputs& outputs);

}  // namespace damascene::detail
