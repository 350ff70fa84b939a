// Users' text and bytes, made safe for the formats that we write.
#pragma once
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

std::string base64_of(std::span<const unsigned char> bytes);

}  // namespace damascene::detail
