#pragma once

/// Lists the members that base/serial.h writes and reads, in order. A stored record may gain members at
/// the end only: bytes written before a member existed leave it at its default.
#define FIRN_FIELDS(...)                     \
  template <class Visitor>                   \
  void VisitFields(Visitor& visitor) {       \
    visitor(__VA_ARGS__);                    \
  }                                          \
  template <class Visitor>                   \
  void VisitFields(Visitor& visitor) const { \
    visitor(__VA_ARGS__);                    \
  }
