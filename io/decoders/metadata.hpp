// Several formats embed these kinds of metadata. What cannot be understood counts as absent.
#pragma once
#include <map>

#include "decoders/decoder.hpp"

namespace damascene::detail {

/// Returns 1 to 8, as EXIF counts the ways to store a picture.
int exif_orientation(std::string_view exif);

/// Returns the transfer curve of an ICC profile's grays, for bytes or else for deeper samples.
std::vector<float> curve_of_profile(std::string_view profile, bool is_for_bytes);

struct XmlElement {
  std::string name;  ///< The name has no prefix.
  std::map<std::string, std::string, std::less<>> attributes;
  std::string text;

  std::string attribute(std::string_view key) const;
  Index number(std::string_view key, Index otherwise) const;
};
/// Returns the elements in the order of their start tags, as far as the text is well-formed.
std::vector<XmlElement> xml_elements(std::string_view text);

/// Takes nodata, the bands' roles and the fact of a georeference from what GDAL writes into a
/// TIFF's tag or into an `.aux.xml`.
void apply_gdal_metadata(std::string_view xml, Header& header);
/// Reads a nodata value as GDAL writes it.
std::optional<double> nodata_in(std::string_view text);

}  // namespace damascene::detail
