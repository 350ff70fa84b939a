// Users' text and bytes, made safe for the formats that we write.
#pragma once
#include <array>
#include <span>
#include <string>

#include <nlohmann/json_fwd.hpp>

namespace damascene::detail {

/// Bytes that are not UTF-8 become U+FFFD. Without an `indent` it is one line.
std::string json_text(const nlohmann::ordered_json& json, int indent = -1);

/// Bytes that are not UTF-8 become U+FFFD, and control characters spaces.
std::string xml_text(const std::string& text);

/// Quoted. What a spreadsheet would take for a formula gets an apostrophe in front.
std::string csv_field(const std::string& text);

/// Holds red, green and blue, in [0, 1].
using Colour = std::array<float, 3>;
/// Takes one channel for gray, or three.
Colour colour_of(std::span<const double> channels);
/// Returns a text such as #ff8000. Values outside [0, 1] are clamped.
std::string hex_of(const Colour& colour);

std::string base64_of(std::span<const unsigned char> bytes);

}  // namespace damascene::detail
