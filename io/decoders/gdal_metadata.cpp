#include <algorithm>
#include <charconv>

#include "decoders/metadata.hpp"

namespace damascene::detail {

void apply_gdal_metadata(std::string_view xml, Header& header) {
  BandRoles& roles = header.bands;
  std::vector<std::string> role_of(roles.count + 1);
  for (std::size_t colour = 0; colour < roles.rgb.size(); ++colour)
    role_of[roles.rgb[colour]] = std::array{"Red", "Green", "Blue"}[colour];
  if (roles.alpha) role_of[*roles.alpha] = "Alpha";

  Index band = 0;
  for (const XmlElement& element : xml_elements(xml)) {
    const std::string& name = element.name;
    if (name == "PAMRasterBand") band = element.number("band", 0);
    if (name == "Item") band = element.number("sample", -1) + 1;
    if ((name == "ColorInterp" || element.attribute("role") == "colorinterp") && band >= 1 &&
        band <= roles.count)
      role_of[band] = element.text.substr(0, element.text.find_first_of(" \r\n"));
    if (name == "NoDataValue" || element.attribute("name") == "NODATA_VALUES" ||
        element.attribute("key") == "NODATA_VALUES")
      header.nodata = nodata_in(element.text);
    header.is_georeferenced |= name == "GeoTransform" || name == "GCPList";
  }
  // A palette's bands are not those that the metadata counts.
  if (!header.palette.empty()) return;
  const auto find = [&](const char* role) {
    return static_cast<int>(std::ranges::find(role_of, role) - role_of.begin());
  };
  roles.rgb = {find("Red"), find("Green"), find("Blue")};
  if (std::ranges::max(roles.rgb) > roles.count) roles.rgb.clear();
  roles.alpha = find("Alpha") > roles.count ? std::nullopt : std::optional(find("Alpha"));
}

std::optional<double> nodata_in(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n+"), text.size()));
  double value = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), value);
  return parsed.ec == std::errc() ? std::optional(value) : std::nullopt;
}

}  // namespace damascene::detail
