#include "services/result_format.h"

#include <array>
#include <string_view>
#include <utility>

#include "base/ascii.h"

namespace firn {
namespace {

/// Each client that reads Arrow, with the parameter by which it can ask for JSON.
constexpr auto kArrowClients = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"PythonConnector", "PYTHON_CONNECTOR_QUERY_RESULT_FORMAT"},
    {"PythonSnowpark", "PYTHON_CONNECTOR_QUERY_RESULT_FORMAT"},
    {"Go", "GO_QUERY_RESULT_FORMAT"},
    {"JDBC", "JDBC_QUERY_RESULT_FORMAT"},
    {"ODBC", "ODBC_QUERY_RESULT_FORMAT"},
});

}  // namespace

ResultFormat PreferredFormat(const ClientInfo& client, const Parameters& parameters) {
  for (const auto& [app_id, parameter] : kArrowClients) {
    if (app_id == client.app_id && !EqualsIgnoringCase(parameters.Get(parameter), "JSON"))
      return ResultFormat::kArrow;
  }
  return ResultFormat::kJson;
}

}  // namespace firn
