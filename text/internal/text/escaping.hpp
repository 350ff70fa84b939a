// These functions escape users' text and bytes for the formats that Damascene writes.
#pragma once
#include <array>
#include <span>
#include <string>

#include <nlohmann/json_fwd.hpp>

namespace damascene::detail {

/// Serialises JSON, on one line unless `indent` is given. Bytes that are not UTF-8 become U+FFFD.
std::string json_text(const nlohmann::ordered_json& json, int indent = -1);

/// Parses JSON, in one place because the parser takes seconds to compile.
nlohmann::ordered_json parse_json(const std::string& text);

/// Replaces bytes that are not UTF-8 with U+FFFD.
std::string as_utf8(const std::string& text);

/// Escapes text for XML. Invalid UTF-8 becomes U+FFFD, and control characters become spaces.
std::string xml_text(const std::string& text);

/// These escape text for one cell of a table. Control characters become spaces.
std::string markdown_text(const std::string& text);
std::string latex_text(const std::string& text);

/// Quotes a field, and puts an apostrophe before text that a spreadsheet would take for a formula.
std::string csv_field(const std::string& text);

/// A `Colour` has red, green and blue, each in [0, 1].
using Colour = std::array<float, 3>;
/// Makes a colour from one gray channel, or from three channels.
Colour colour_of(std::span<const double> channels);
/// Returns a text such as #ff8000. Values outside [0, 1] are clamped.
std::string hex_of(const Colour& colour);

std::string base64_of(std::span<const unsigned char> bytes);

}  // namespace damascene::detail
