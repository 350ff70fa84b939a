// This is `Unfold` in integers. A few rows of the image are converted, and the patches cut from
// them.
#include "core/simd.hpp"
#include "kernels.hpp"

namespace damascene::detail::cpu {
namespace {

/// A task writes this many pixels of a row, so that its memory does not grow with the image.
constexpr int run_pixels = 256;
/// A short row of a patch is copied as this many values, and the next copy overwrites what was too
/// much.
constexpr int copy_values = 16;

Index row_values(const ops::Unfold& op) {
  return Index{run_pixels * op.stride + op.kernel} * op.bands + copy_values;
}

std::size_t task_bytes(const ops::Unfold& op) {
  return sizeof(std::int16_t) * op.kernel * row_values(op);
}

Index task_count(const Tensor& patches) {
  return Index{patches.images} * patches.height * divide_up(patches.width, run_pixels);
}

/// Writes the pixels of a row from `first` to before `end`, with zeros beyond the border.
void convert_row(View<const float, 3> image, const ops::Unfold& op, float factor, int y,
                 Index first, Index end, std::int16_t* values) {
  std::fill_n(values, row_values(op), 0);
  if (!within(y, image.shape(0))) return;
  const auto integer = [mean = op.mean, factor](float value) {
    return static_cast<std::int16_t>(
        halved(static_cast<int>((clamp_to_unit(value) - mean) * 2 * factor)));
  };
  const Index begin = max(first, 0), count = min(end, image.shape(1)) - begin, bands = op.bands;
  const Index pixel_stride = image.stride(1),
              band_stride = image.shape(2) == 1 ? 0 : image.stride(2);
  const float* source = &image(y, begin, 0);
  values += (begin - first) * bands;
  if (band_stride == 1 && pixel_stride == bands) {
    for (Index i = 0; i < count * bands; ++i) values[i] = integer(source[i]);
    return;
  }
  for (Index band = 0; band < bands; ++band) {
    for (Index x = 0; x < count; ++x)
      values[x * bands + band] = integer(source[x * pixel_stride + band * band_stride]);
  }
}

}  // namespace

Index integer_patches_bytes(const Context& context, const ops::Unfold& op, const Tensor& patches) {
  return scratch_bytes(context, task_count(patches), task_bytes(op));
}

void write_integer_patches(const Call& call, const ops::Unfold& unfold,
                           const IntegerFormat& format) {
  const auto factor = static_cast<float>(unfold.scale / format.step);
  const auto write_run = [&](Index task, std::int16_t* rows) {
    const ops::Unfold op = unfold;  // The compiler knows that no store can alias a local copy.
    const Tensor patches = call.output;
    const Index runs = divide_up(patches.width, run_pixels), pitch = row_values(op);
    const auto image = static_cast<int>(task / runs / patches.height);
    const auto y = static_cast<int>(task / runs % patches.height);
    const auto first = static_cast<int>(task % runs) * run_pixels;
    const int count = min(patches.width - first, run_pixels), length = op.kernel * op.bands;
    const Index left = Index{first} * op.stride - op.kernel / 2;
    for (int row = 0; row < op.kernel; ++row)
      convert_row(call.feed.images[image], op, factor, y * op.stride + row - op.kernel / 2, left,
                  left + Index{count - 1} * op.stride + op.kernel, rows + row * pitch);
    std::int16_t* patch = integers_at(patches, image, y, first);
    for (int x = 0; x < count; ++x, patch += patches.channels) {
      for (int row = 0; row < op.kernel; ++row) {
        const std::int16_t* source = rows + row * pitch + Index{x} * op.stride * op.bands;
        std::int16_t* place = patch + Index{row} * length;
        // What follows the last patch belongs to another task.
        if (length <= copy_values && x + 1 < count) {
          std::memcpy(place, source, sizeof(std::int16_t) * copy_values);
        } else {
          std::copy_n(source, length, place);
        }
      }
    }
  };
  parallel_with_scratch(
      call.context, task_count(call.output), task_bytes(unfold), [&](Index task, void* scratch) {
        vectorised<InstructionSet::avx2>(
            [&](auto /*unit*/) { write_run(task, static_cast<std::int16_t*>(scratch)); });
      });
}

}  // namespace damascene::detail::cpu
