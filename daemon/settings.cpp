#include "daemon/settings.hpp"

#include "base/encoding.hpp"
#include "base/files.hpp"
#include "base/format.hpp"

namespace gpuready {
namespace {

std::string setting_name(std::string_view written) {
  std::string name = replace_all(lower(trim(written)), "_", "-");
  for (const std::string_view prefix : {"export ", "--", "gpuready-"}) {
    if (name.starts_with(prefix)) name.erase(0, prefix.size());
  }
  return name;
}

// Without its quotes, or else without a comment after it.
Result<std::string> setting_value(const std::string& written) {
  if (written.starts_with('"') || written.starts_with('\'')) {
    const size_t end = written.find(written.front(), 1);
    const std::string rest = end == std::string::npos ? "" : trim(written.substr(end + 1));
    if (end == std::string::npos || (!rest.empty() && !rest.starts_with('#'))) return Error{"the quotes do not match"};
    return written.substr(1, end - 1);
  }
  return trim(written.substr(0, std::min(written.find(" #"), written.find("\t#"))));
}

}  // namespace

Result<ListenAddress> parse_listen_address(std::string_view text) {
  const size_t colon = text.rfind(':');
  const uint64_t port = colon == std::string_view::npos ? 0 : parse_unsigned(text.substr(colon + 1)).value_or(0);
  std::string host(text.substr(0, colon));
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (port < 1 || port > UINT16_MAX || (!bracketed && contains(host, ":"))) {
    return Error{format("'{}' is not ADDRESS:PORT, such as 127.0.0.1:9770, 0.0.0.0:9770 or [::1]:9770", text)};
  }
  if (bracketed) host = host.substr(1, host.size() - 2);
  return ListenAddress{host.empty() ? "0.0.0.0" : host, static_cast<int>(port)};
}

std::string to_url(const ListenAddress& address, bool tls) {
  const std::string host = contains(address.host, ":") ? '[' + address.host + ']' : address.host;
  return format("{}://{}:{}", tls ? "https" : "http", host, address.port);
}

std::string local_socket_name(const ListenAddress& address) { return format("@gpuready-{}", address.port); }

Result<std::string> parse_token(std::string_view text, const std::string& source) {
  const std::string token = trim(join(lines(text), "\n"));
  if (token.empty()) return Error{source + " is empty"};
  if (!std::ranges::all_of(token, [](unsigned char letter) { return std::isgraph(letter) != 0; })) {
    return Error{source + " must be one word of printable ASCII"};
  }
  return token;
}

Result<std::string> read_token_file(const std::string& path) {
  const auto text = read_file(path, 4096);
  return text ? parse_token(*text, "--token-file " + path) : Error{"--token-file: " + text.error().message};
}

Status validate_fleet(const std::string& name) {
  const auto is_plain = [](unsigned char letter) { return std::isalnum(letter) != 0; };
  const auto fits = [&](char letter) { return is_plain(letter) || letter == '-' || letter == '.' || letter == '_'; };
  if (!name.empty() && name.size() <= 63 && is_plain(name.front()) && is_plain(name.back()) &&
      std::ranges::all_of(name, fits)) {
    return Done{};
  }
  return Error{
      format("a fleet's name has up to 63 letters and digits, with dashes or dots between, unlike '{}'", name)};
}

Result<std::vector<SettingLine>> parse_settings_file(std::string_view bytes) {
  const std::string text = as_utf8(bytes);
  if (text.find('\0') != std::string::npos) return Error{"this is a binary file, not text"};
  std::vector<SettingLine> settings;
  size_t number = 0;
  for (const std::string& written : lines(replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n"))) {
    ++number;
    const std::string line = trim(written);
    if (line.empty() || line.starts_with('#') || line.starts_with(';')) continue;
    const size_t equals = line.find('=');
    const std::string name = setting_name(line.substr(0, equals));
    if (words(name).size() != 1)
      return Error{format("line {}: expected NAME = VALUE, not '{}'", number, line.substr(0, 60))};
    const auto value = setting_value(equals == std::string::npos ? "yes" : trim(line.substr(equals + 1)));
    if (!value) return Error{format("line {}: {}", number, value.error().message)};
    settings.push_back({number, name, *value});
  }
  return settings;
}

}  // namespace gpuready
