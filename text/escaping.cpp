#include "text/escaping.hpp"

#include <map>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/portable.hpp"

namespace damascene::detail {
namespace {

using Escapes = std::map<char, std::string>;

/// pdfLaTeX knows these only by their commands.
constexpr std::pair<std::string_view, std::string_view> math_symbols[] = {
    {"α", "alpha"},  {"β", "beta"},   {"γ", "gamma"}, {"δ", "delta"},   {"ε", "varepsilon"},
    {"ζ", "zeta"},   {"η", "eta"},    {"θ", "theta"}, {"ι", "iota"},    {"κ", "kappa"},
    {"λ", "lambda"}, {"μ", "mu"},     {"ν", "nu"},    {"ξ", "xi"},      {"π", "pi"},
    {"ρ", "rho"},    {"σ", "sigma"},  {"τ", "tau"},   {"υ", "upsilon"}, {"φ", "phi"},
    {"χ", "chi"},    {"ψ", "psi"},    {"ω", "omega"}, {"Γ", "Gamma"},   {"Δ", "Delta"},
    {"Θ", "Theta"},  {"Λ", "Lambda"}, {"Ξ", "Xi"},    {"Π", "Pi"},      {"Σ", "Sigma"},
    {"Φ", "Phi"},    {"Ψ", "Psi"},    {"Ω", "Omega"}, {"≤", "leq"},     {"≥", "geq"},
    {"≈", "approx"}, {"∞", "infty"},  {"→", "to"},    {"†", "dagger"}};

std::string escaped(const std::string& text, const Escapes& escapes) {
  std::string words;
  for (const char letter : as_utf8(text)) {
    if (const auto escape = escapes.find(letter); escape != escapes.end()) {
      words += escape->second;
    } else {
      words += static_cast<unsigned char>(letter) < ' ' || letter == '\x7f' ? ' ' : letter;
    }
  }
  return words;
}

}  // namespace

nlohmann::ordered_json parse_json(const std::string& text) {
  return nlohmann::ordered_json::parse(text);
}

std::string as_utf8(const std::string& text) {
  return parse_json(json_text(text));
}

std::string json_text(const nlohmann::ordered_json& json, int indent) {
  return json.dump(indent, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
}

std::string xml_text(const std::string& text) {
  return escaped(text, {{'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}});
}

std::string markdown_text(const std::string& text) {
  Escapes escapes{{'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}};
  for (const char letter : std::string_view("\\`*_[]|~$")) escapes[letter] = {'\\', letter};
  return escaped(text, escapes);
}

std::string latex_text(const std::string& text) {
  // The default font has other glyphs in the places of <, > and |.
  Escapes escapes{{'\\', "\\textbackslash{}"},  {'~', "\\textasciitilde{}"},
                  {'^', "\\textasciicircum{}"}, {'<', "\\textless{}"},
                  {'>', "\\textgreater{}"},     {'|', "\\textbar{}"},
                  {'"', "\\texttt{\\char34}"},  {'`', "\\`{}"}};
  for (const char letter : std::string_view("#$%&_{}")) escapes[letter] = {'\\', letter};
  // The end of the row before would take these as its own arguments.
  for (const char letter : std::string_view("[*")) escapes[letter] = {'{', letter, '}'};
  std::string words = escaped(text, escapes);
  for (auto at = words.find("--"); at != std::string::npos; at = words.find("--"))
    words.insert(at + 1, "{}");
  for (const auto& [symbol, command] : math_symbols) {
    for (auto at = words.find(symbol); at != std::string::npos; at = words.find(symbol))
      words.replace(at, symbol.size(), fmt::format("$\\{}$", command));
  }
  return words;
}

std::string csv_field(const std::string& text) {
  std::string field = text.find_first_of("=+-@\t\r") == 0 ? "\"'" : "\"";
  for (const char letter : as_utf8(text)) field.append(letter == '"' ? 2 : 1, letter);
  return field + '"';
}

Colour colour_of(std::span<const double> channels) {
  Colour colour{};
  for (std::size_t i = 0; i < colour.size(); ++i)
    colour[i] = static_cast<float>(channels[i % channels.size()]);
  return colour;
}

std::string hex_of(const Colour& colour) {
  std::string text = "#";
  for (const float value : colour)
    text += fmt::format("{:02x}", std::lround(255 * clamp_to_unit(value)));
  return text;
}

std::string base64_of(std::span<const unsigned char> bytes) {
  constexpr char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t first = 0; first < bytes.size(); first += 3) {
    unsigned group = 0;
    for (std::size_t i = first; i < first + 3; ++i)
      group = group << 8 | (i < bytes.size() ? bytes[i] : 0);
    for (std::size_t i = 0; i < 4; ++i)
      text += first + i <= bytes.size() ? digits[group >> (18 - 6 * i) & 63] : '=';
  }
  return text;
}

}  // namespace damascene::detail
