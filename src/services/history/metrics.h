#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "plan/outcome.h"

namespace firn {

class Account;
class Query;

/// Counts the statements that have ended on this server since it started. Safe to call from any thread.
class QueryMetrics {
 public:
  void Count(const Query& query);
  void CountUnrecorded();
  /// In Prometheus's text format.
  void AppendTo(std::string& text) const;

 private:
  static constexpr std::array kBucketSeconds = {0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0, 60.0, 600.0};

  mutable std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, uint64_t> ended_;  // By type and status.
  std::array<uint64_t, kBucketSeconds.size()> buckets_{};
  uint64_t count_ = 0;
  double seconds_ = 0;
  uint64_t reused_ = 0;
  uint64_t chunks_ = 0;
  uint64_t unrecorded_ = 0;
  Outcome scans_{.counters = {{}}};
};

/// This server's metrics, in Prometheus's text format.
std::string PrometheusText(Account& account);

}  // namespace firn
