#include <lcms2.h>

#include "decoders/metadata.hpp"
#include "input/transfer_curve.hpp"

namespace damascene::detail {

std::vector<float> curve_of_profile(std::string_view profile, bool is_for_bytes) {
  using Profile = std::unique_ptr<void, decltype(&cmsCloseProfile)>;
  const Profile own(
      cmsOpenProfileFromMem(profile.data(), static_cast<cmsUInt32Number>(profile.size())),
      cmsCloseProfile);
  if (!own) return {};
  const bool is_gray = cmsGetColorSpace(own.get()) == cmsSigGrayData;
  if (!is_gray && cmsGetColorSpace(own.get()) != cmsSigRgbData) return {};
  const Profile srgb(cmsCreate_sRGBProfile(), cmsCloseProfile);
  const std::unique_ptr<void, decltype(&cmsDeleteTransform)> transform(
      cmsCreateTransform(own.get(), is_gray ? TYPE_GRAY_16 : TYPE_RGB_16, srgb.get(), TYPE_RGB_16,
                         INTENT_RELATIVE_COLORIMETRIC, cmsFLAGS_NOOPTIMIZE),
      cmsDeleteTransform);
  if (!transform) return {};

  // A wider gamut costs no accuracy, so only the grays' way from black to white counts.
  const std::size_t steps = is_for_bytes ? 256 : 4096, channels = is_gray ? 1 : 3;
  std::vector<std::uint16_t> ramp(channels * steps), encoded(3 * steps);
  for (std::size_t i = 0; i < ramp.size(); ++i)
    ramp[i] = static_cast<std::uint16_t>(i / channels * UINT16_MAX / (steps - 1));
  cmsDoTransform(transform.get(), ramp.data(), encoded.data(), static_cast<cmsUInt32Number>(steps));
  std::vector<float> curve(steps);
  for (std::size_t step = 0; step < steps; ++step) {
    const auto green = static_cast<float>(encoded[3 * step + 1]);
    // Bytes stay bytes, as they do when Pillow applies the profile.
    curve[step] = is_for_bytes ? std::round(green / 257) / 255 : green / UINT16_MAX;
  }
  return curve_if_it_matters(std::move(curve));
}

}  // namespace damascene::detail
