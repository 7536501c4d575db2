#include "protocol/http.h"

#include <fmt/format.h>

#include <array>
#include <charconv>

#include "base/ascii.h"
#include "base/error.h"
#include "base/log.h"
#include "protocol/gzip.h"

namespace firn {
namespace {

/// Takes the text before the first `separator`, and the separator, off the front of `rest`.
std::string_view TakeUntil(std::string_view& rest, char separator) {
  const std::string_view first = rest.substr(0, rest.find(separator));
  rest.remove_prefix(std::min(rest.size(), first.size() + 1));
  return first;
}

std::string PercentDecode(std::string_view text, char plus) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      decoded += text[i] == '+' ? plus : text[i];
      continue;
    }
    const std::string_view digits = text.substr(i + 1, 2);
    uint8_t byte = 0;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), byte, 16).ptr - digits.data() != 2) {
      throw HttpError(400, "The URL has a bad percent escape.");
    }
    decoded += static_cast<char>(byte);
    i += 2;
  }
  return decoded;
}

/// What `pattern` captures of `path`; none if they do not match.
std::optional<HttpFields> Match(std::string_view pattern, std::string_view path) {
  HttpFields captured;
  while (!pattern.empty()) {
    const std::string_view expected = TakeUntil(pattern, '/');
    if (expected.ends_with("...}")) {
      captured.emplace_back(expected.substr(1, expected.size() - 5), path);
      return captured;
    }
    const std::string_view segment = TakeUntil(path, '/');
    if (expected.starts_with('{') && !segment.empty()) {
      captured.emplace_back(expected.substr(1, expected.size() - 2), segment);
    } else if (segment != expected) {
      return std::nullopt;
    }
  }
  if (!path.empty()) return std::nullopt;
  return captured;
}

HttpError TooLarge(size_t limit) {
  return {413, fmt::format("The request's body is larger than the limit of {} bytes.", limit)};
}

BodyReader Limited(BodyReader reader, size_t limit) {
  return [reader = std::move(reader), limit, total = size_t{0}](std::span<char> buffer) mutable {
    const size_t count = reader(buffer);
    total += count;
    if (total > limit) throw TooLarge(limit);
    return count;
  };
}

}  // namespace

std::optional<std::string_view> HttpRequest::Header(std::string_view name) const {
  for (const auto& [key, value] : headers) {
    if (EqualsIgnoringCase(key, name)) return value;
  }
  return std::nullopt;
}

std::optional<std::string_view> HttpRequest::Parameter(std::string_view name) const {
  for (const auto& [key, value] : parameters) {
    if (key == name) return value;
  }
  return std::nullopt;
}

std::string HttpRequest::ReadBody(size_t limit) const {
  if (const auto length = Header("Content-Length")) {
    uint64_t declared = 0;
    std::from_chars(length->data(), length->data() + length->size(), declared);
    if (declared > limit) throw TooLarge(limit);
  }
  const BodyReader sent = Limited(read_body, limit);
  const bool zipped = EqualsIgnoringCase(Header("Content-Encoding").value_or(""), "gzip");
  return ReadAll(zipped ? Limited(Gunzip(sent), limit) : sent);
}

HttpResponse HttpResponse::Text(int status, std::string text) {
  return {status, {{"Content-Type", "text/plain; charset=utf-8"}}, std::move(text)};
}

HttpResponse HttpResponse::Json(std::string json) {
  return {200, {{"Content-Type", "application/json"}}, std::move(json)};
}

void HttpRouter::Add(std::string method, std::string pattern, HttpHandler handler) {
  routes_.push_back({std::move(method), std::move(pattern), std::move(handler)});
}

HttpResponse HttpRouter::Handle(HttpRequest& request) const {
  if (const HttpRouter* other = divert_ ? divert_(request) : nullptr) return other->Handle(request);
  for (const Route& route : routes_) {
    if (route.method != request.method) continue;
    const std::optional<HttpFields> captured = Match(route.pattern, request.path);
    if (!captured) continue;
    request.parameters.insert(request.parameters.begin(), captured->begin(), captured->end());
    try {
      return route.handler(request);
    } catch (const HttpError& error) {
      return HttpResponse::Text(error.status(), error.what());
    } catch (...) {
      const Error error = CurrentError();
      Log(LogLevel::kError, fmt::format("{} {}: {}", route.method, route.pattern, error.what()));
      return HttpResponse::Text(500, error.what());
    }
  }
  return HttpResponse::Text(404, "There is nothing at this URL.");
}

BodyReader ReaderOf(std::string bytes) {
  return [bytes = std::move(bytes), offset = size_t{0}](std::span<char> buffer) mutable {
    const size_t count = bytes.copy(buffer.data(), buffer.size(), offset);
    offset += count;
    return count;
  };
}

std::string ReadAll(const BodyReader& reader) {
  std::string bytes;
  std::array<char, size_t{64} << 10> buffer;
  while (const size_t count = reader(buffer)) bytes.append(buffer.data(), count);
  return bytes;
}

std::string PercentEncode(std::string_view text, std::string_view kept) {
  std::string encoded;
  for (const char c : text) {
    if (IsLetter(c) || IsDigit(c) || std::string_view("-._~").contains(c) || kept.contains(c)) {
      encoded += c;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<uint8_t>(c));
    }
  }
  return encoded;
}

void ParseTarget(std::string_view target, HttpRequest& request) {
  request.path = PercentDecode(TakeUntil(target, '?'), '+');
  while (!target.empty()) {
    std::string_view pair = TakeUntil(target, '&');
    const std::string_view name = TakeUntil(pair, '=');
    request.parameters.emplace_back(PercentDecode(name, ' '), PercentDecode(pair, ' '));
  }
}

}  // namespace firn
