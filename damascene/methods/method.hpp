// A method is one way from an image to a field of boundary strengths. The driver does all that the
// methods share, and asks them the four things in `Method`.
#pragma once
#include "contours/fields.hpp"
#include "detector/driver.hpp"
#include "detector/map_table.hpp"
#include "localcues/image_cues.hpp"

namespace damascene::detail {

/// Says which of the driver's steps an image needs.
struct Stages {
  bool cues = false;      ///< The colour bins and the textons are found, for `ImageCues`.
  bool local = false;     ///< `Method::local` is called.
  bool spectral = false;  ///< The eigenproblem on the local contours is solved.
  bool combine = false;   ///< `Method::combine` is called.
};

/// Returns whether any output is read from the field that `Method::combine` gives.
inline bool needs_field(const Maps& maps) {
  return wanted(maps.thin) || wanted(maps.unthinned) || wanted(maps.soft) ||
         wanted(maps.oriented) || maps.hierarchy != nullptr;
}

/// Returns the stages of a method in which each step rests on the one before it, as in gPb.
inline Stages chained_stages(const Maps& maps) {
  Stages stages{.combine = needs_field(maps)};
  stages.spectral = stages.combine || wanted(maps.eigenvectors);
  stages.local = stages.spectral || wanted(maps.local);
  stages.cues = stages.local || wanted(maps.textons);
  return stages;
}

/// Holds what is settled about one image before its work begins.
struct Run {
  Context& context;
  StageTimer& timer;
  Shape<2> size;  ///< This is the canvas's size, which all of a method's arrays have.
  Stages stages;
  Index tile_side;  ///< Work that takes much memory for each pixel is done in such tiles.
};

/// States a method's own memory. The driver adds that of the canvas, the labels and sPb's solver.
struct MethodBytes {
  Index tables = 0;   ///< This stays in the context from the first use on.
  Index local = 0;    ///< This is the most that is held during `local`.
  Index kept = 0;     ///< This is held from the end of `local` until `combine`.
  Index combine = 0;  ///< This is the most from then on, with reading the field's `oriented`.
};

/// Its views look at arrays that the method owns.
struct LocalResult {
  std::unique_ptr<ContourSource> source;  ///< The `local` map is read from this.
  View<const float, 2> contours;          ///< These cut the graph, if the spectral stage runs.
  View<float, 3> spb_sum;                 ///< The driver adds sPb to this, unless it is empty.
  float spb_weight = 1;
};

/// Its field looks at arrays that the method owns.
struct CombinedResult {
  std::unique_ptr<Field> field;  ///< It may be null unless `needs_field`.
  HeightOfMean height_of;        ///< It calibrates the heights of the regions' hierarchy.
};

/// An instance serves one image, and holds that image's arrays between the steps.
class Method {
 public:
  virtual ~Method() = default;

  /// Says which steps the wanted outputs need.
  virtual Stages stages() const = 0;

  /// Says how far beyond a tile it needs the cues' gradients, so that a card can start them early.
  virtual Index cue_halo() const { return 0; }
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

/// Makes the first method in the table that takes this input and this model.
std::unique_ptr<Method> choose_method(Input input, const Model& model, const Outputs& outputs);

}  // namespace damascene::detail
