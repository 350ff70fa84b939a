#include "resampler.hpp"

#include "core/for_each.hpp"
#include "core/workspace.hpp"
#include "mask_ops.hpp"
#include "resampling_ops.hpp"

namespace damascene::detail {
namespace {

/// Returns the bounding box of the valid pixels, or a box of one pixel if all are masked.
Rect box_around(Context& context, View<const std::uint8_t, 2> mask) {
  const auto [height, width] = mask.shape();
  const auto found =
      download_vector(context, plane_maxima(context, {4, height, width}, MaskExtents{mask}));
  const std::vector<Index> extents(found.begin(), found.end());
  if (extents[0] == 0) return {0, 0, 1, 1};
  const Index top = height - extents[2];
  const Index left = width - extents[3];
  return {top, left, extents[0] - top, extents[1] - left};
}

}  // namespace

Resampler::Resampler(Context& context, const Shape<2>& image_size, View<const std::uint8_t, 2> mask,
                     double scale)
    : context_(context),
      image_size_(image_size),
      callers_mask_(mask),
      roi_{0, 0, image_size[0], image_size[1]},
      scale_(scale) {
  if (mask.data() != nullptr) {
    mask_ = upload(context, mask);
    roi_ = box_around(context, mask_);
  }
  const auto scaled = [&](Index side) {
    return max<Index>(std::llround(scale * static_cast<double>(side)), 1);
  };
  size_ = {scaled(roi_.height), scaled(roi_.width)};
}

/// Resamples the image in the memory where it lies, so that the GPU need not hold a large image.
template <class Sample>
Array<float, 3> Resampler::resample(View<const Sample, 3> part, Input input) {
  const Shape<3> shape{size_[0], size_[1], part.shape(2)};
  const Shape<3> extent{divide_up(part.shape(2), is_enlarged() ? 1 : ReduceImage<Sample>::group),
                        size_[0], size_[1]};
  const auto mask = has_mask() ? callers_mask_.crop(roi_) : callers_mask_;
  if (is_enlarged()) {
    Array<float, 3> enlarged(context_, shape);
    const auto uploaded =
        part.memory() == context_.memory() ? Array<Sample, 3>() : upload(context_, part);
    for_each(context_, extent,
             EnlargeImage<Sample>{uploaded.empty() ? part : View<const Sample, 3>(uploaded),
                                  has_mask() ? mask_.crop(roi_) : mask_.view(), size_, enlarged});
    return enlarged;
  }
  if (part.memory() == context_.memory()) {
    Array<float, 3> reduced(context_, shape);
    for_each(context_, extent, ReduceImage<Sample>{part, mask, reduced, input == Input::edges});
    return reduced;
  }
  const Array<float, 3> reduced(shape);
  cpu::for_each(context_, extent, ReduceImage<Sample>{part, mask, reduced, input == Input::edges});
  return upload(context_, reduced);
}

View<const float, 3> Resampler::load_image(View<const float, 3> image, Input input) {
  const View<const float, 3> part = crop_image(image, roi_);
  if (is_resampled()) return store_and_fill(resample(part, input), input);
  Array<float, 3> floats(context_, part.shape());
  const bool is_at_hand = part.memory() == context_.memory() && part.is_contiguous();
  if (!is_at_hand) copy(context_, part, floats);
  for_each(context_, {1, 1, floats.size()},
           SnapFloats{is_at_hand ? part.data() : floats.data(), floats.data()});
  return store_and_fill(std::move(floats), input);
}

View<const float, 3> Resampler::load_image(View<const std::uint8_t, 3> image, Input input) {
  const View<const std::uint8_t, 3> part = crop_image(image, roi_);
  if (is_resampled()) return store_and_fill(resample(part, input), input);
  const auto bytes = upload(context_, part);
  Array<float, 3> floats(context_, part.shape());
  for_each(context_, {1, 1, bytes.size()}, BytesToFloats{bytes.data(), floats.data()});
  return store_and_fill(std::move(floats), input);
}

template <class Sample>
View<const float, 3> Resampler::load_part(View<const Sample, 3> image, const Rect& part) {
  image_ = {};
  image_ = {context_, {part.height, part.width, image.shape(2)}};
  for_each(context_, {image.shape(2), part.height, part.width},
           EnlargeImage<Sample>{image, {}, size_, image_, part.y, part.x});
  return image_;
}

template View<const float, 3> Resampler::load_part(View<const float, 3>, const Rect&);
template View<const float, 3> Resampler::load_part(View<const std::uint8_t, 3>, const Rect&);

View<const float, 3> Resampler::store_and_fill(Array<float, 3> image, Input input) {
  image_ = std::move(image);
  if (!has_mask()) return image_;
  const Array<std::uint8_t, 2> mask(context_, size_);
  for_each_pixel(context_, size_, ReduceMask{mask_.crop(roi_), mask});
  const Array<std::int8_t, 2> steps(context_, size_);
  for_each_pixel(context_, size_, NearestInColumn{mask, steps});
  offsets_ = {context_, size_};
  for_each_pixel(context_, size_, FindNearestValid{steps, offsets_});
  const auto extremes = plane_maxima(context_, {2 * image_.shape(2), size_[0], size_[1]},
                                     ValidExtremes{mask, image_});
  for_each_pixel(context_, size_,
                 FillImage{offsets_, image_, extremes.data(), input == Input::edges ? 0 : 0.5F});
  return image_;
}

void Resampler::fill_masked(View<std::uint8_t, 2> labels) {
  if (has_mask()) for_each_pixel(context_, size_, FillLabels{offsets_, labels});
}

void Resampler::drop_image() {
  image_ = {};
  offsets_ = {};
}

/// A value belongs to its pixel's top left corner, so the corners of the two grids coincide.
Sampling Resampler::roi_to_plane(const Sampling& from_grid) const {
  Sampling sampling = from_grid;
  sampling.rows.step *= static_cast<float>(size_[0]) / static_cast<float>(roi_.height);
  sampling.columns.step *= static_cast<float>(size_[1]) / static_cast<float>(roi_.width);
  return sampling;
}

template <class T, class Enlarger>
void Resampler::write(View<const T, 2> result, View<T, 2> map, const Enlarger& enlarge) {
  if (is_final(result.shape())) return copy(context_, result, map);
  const Array<T, 2> whole(context_, image_size_);
  const View<T, 2> part = whole.crop(roi_);
  if (result.shape() == part.shape()) {
    copy(context_, result, part);
  } else {
    for_each_pixel(context_, part.shape(), enlarge(part));
  }
  if (has_mask()) for_each_pixel(context_, image_size_, ClearMasked<T>{mask_, whole});
  copy(context_, whole, map);
}

void Resampler::write_plane(View<const float, 2> plane, View<float, 2> map,
                            const Sampling& sampling) {
  write(plane, map, [&](View<float, 2> part) {
    return Enlarge{as_stack(plane), roi_to_plane(sampling), as_stack(part)};
  });
}

void Resampler::write_strengths(View<const float, 2> strengths, Anchor anchor, View<float, 2> map) {
  if (is_enlarged()) return write_plane(shrunk(strengths, anchor), map, {});
  write_plane(strengths, map, {});
}

Array<float, 2> Resampler::shrunk(View<const float, 2> strengths, Anchor anchor) {
  Array<float, 2> result(context_, roi_size());
  for_each_pixel(context_, roi_size(),
                 Shrink{{size_[0], roi_.height, anchor},
                        {size_[1], roi_.width, anchor},
                        as_stack(strengths),
                        as_stack(result.view())});
  return result;
}

void Resampler::write_contours(View<const float, 2> contours, View<float, 2> map) {
  write(contours, map, [&](View<float, 2> part) { return EnlargeContours{contours, part}; });
}

void Resampler::write_labels(View<const std::uint8_t, 2> labels, View<std::uint8_t, 2> map) {
  write(labels, map, [&](View<std::uint8_t, 2> part) { return EnlargeLabels{labels, part}; });
}

/// A band is large enough to fill the device, and its halo is a small fraction of it.
Index Resampler::shrunk_band_height() const {
  constexpr Index min_rows = 256;
  const Index band_pixels = Index{1} << (context_.backend() == Backend::cpu ? 19 : 22);
  return max(max(band_pixels / size_[1], min_rows) * roi_.height / size_[0], 1);
}

Shape<2> Resampler::band_size() const {
  return {min(divide_up(shrunk_band_height() * size_[0], roi_.height) + 2, size_[0]), size_[1]};
}

/// The watershed runs at full size, so that the outlines have no steps.
Hierarchy Resampler::hierarchy_of(const ReadOriented& read, const Shape<2>& field,
                                  const HeightOfMean& height_of, const RegionOutputs& outputs) {
  MaybeOwned<3> oriented = is_enlarged() ? shrunk_in_bands(read) : read({0, 0, field[0], field[1]});
  if (oriented[0].shape() != roi_size()) {
    Array<float, 3> full(context_, {orientations, roi_.height, roi_.width});
    for_each(context_, full.shape(), Enlarge{oriented, roi_to_plane({}), full});
    oriented = std::move(full);
  }
  return build_hierarchy_in_box(context_, std::move(oriented), {download(context_, mask_), roi_},
                                height_of, outputs);
}

/// All orientations of an enlarged image at once would be its largest array by far.
Array<float, 3> Resampler::shrunk_in_bands(const ReadOriented& read) {
  const ShrinkAxis rows{size_[0], roi_.height, Anchor::top_left};
  const ShrinkAxis columns{size_[1], roi_.width, Anchor::top_left};
  Array<float, 3> result(context_, {orientations, roi_.height, roi_.width});
  for (Index top = 0; top < roi_.height; top += shrunk_band_height()) {
    const Index height = min(shrunk_band_height(), roi_.height - top);
    const Index first = rows.first_of(top), last = rows.first_of(top + height);
    const MaybeOwned<3> band = read({first, 0, last + 1 - first, size_[1]});
    for_each(context_, {orientations, height, roi_.width},
             Shrink{rows, columns, band, result.slice(1, top, height), first, top});
  }
  return result;
}

Index Resampler::image_bytes(Index channels) const {
  return plane_bytes(size_, channels) + (has_mask() ? plane_bytes<NearestValid>(size_) : 0);
}

Index Resampler::load_image_bytes(Index channels) const {
  // An image of bytes is uploaded before it is converted. Filling masked pixels also takes a
  // reduced mask and the vertical offsets to valid pixels.
  return plane_bytes<std::uint8_t>(size_, channels + (has_mask() ? 2 : 0)) +
         (is_enlarged() ? plane_bytes(roi_size(), channels) : 0);
}

Index Resampler::write_bytes(const Shape<2>& plane) const {
  return is_final(plane) ? 0 : plane_bytes(image_size_, is_enlarged() ? 2 : 1);
}

Index Resampler::hierarchy_bytes(const Shape<2>& field, bool draws_ucm) const {
  // A GPU draws the whole image's UCM from its leaves, however small the mask's box is.
  const Index drawing =
      draws_ucm && context_.memory() == Memory::device ? plane_bytes(image_size_, 3) : 0;
  return (field != roi_size() ? plane_bytes(roi_size(), orientations) : 0) +
         max(detail::hierarchy_bytes(context_, roi_size()), drawing);
}

}  // namespace damascene::detail
