#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "catalog/object.h"
#include "sql/node.h"

/// How a dynamic table or materialized view is kept fresh, as its Object::properties say.
namespace firn {

inline constexpr std::string_view kTargetLag = "TARGET_LAG";
inline constexpr std::string_view kRefreshWarehouse = "WAREHOUSE";
/// If set, it does the first refresh.
inline constexpr std::string_view kInitializationWarehouse = "INITIALIZATION_WAREHOUSE";
inline constexpr std::string_view kSchedulerOption = "SCHEDULER";
/// INCREMENTAL, ADAPTIVE or FULL.
inline constexpr std::string_view kRefreshMode = "REFRESH_MODE";
/// Why AUTO came to FULL.
inline constexpr std::string_view kRefreshModeReason = "REFRESH_MODE_REASON";

/// Empty if it is not set.
std::string RefreshProperty(const Object& table, std::string_view name);

/// Whether it is one of a dynamic table's that ALTER can set too.
bool IsRefreshOption(std::string_view name);
void SetRefreshOption(const ast::Option& option, Object& table);
/// SCHEDULER = DISABLE: it is refreshed only by hand, and only alone.
bool StandsAlone(const Object& table);
/// None for DOWNSTREAM, and for one that stands alone.
std::optional<int64_t> TargetLagSeconds(const Object& table);

/// None if the scheduler may refresh it.
std::optional<int64_t> SuspendedSince(const Object& table);
/// With no `time`, resumes.
void SuspendRefreshes(Object& table, std::optional<int64_t> time);

}  // namespace firn
