#include "services/loading/channel.h"

#include <fmt/format.h>

#include "base/ascii.h"
#include "services/loading/option_values.h"

namespace firn {
namespace {

constexpr size_t kMaxChannelText = 1000;

struct ChannelOrder {
  std::string name;
  std::optional<uint64_t> after;
  std::optional<std::string> offset_token;
};

ChannelOrder ReadChannelOrder(const ast::Option& option) {
  ChannelOrder order;
  for (const ast::Option& item : options::Nested(option)) {
    if (item.text.size() > kMaxChannelText) throw options::InvalidValue(option);
    if (item.name == "NAME") {
      order.name = AsciiUpper(options::Text(item));
    } else if (item.name == "AFTER") {
      order.after = options::Count(item);
    } else if (item.name == "OFFSET_TOKEN") {
      order.offset_token = options::Text(item);
    } else {
      throw options::Unknown(item);
    }
  }
  if (order.name.empty()) throw options::InvalidValue(option);
  return order;
}

/// The record is the account's and not the table's, so that it outlasts a TRUNCATE. Its checksum never
/// changes, so of two commits that race the second conflicts.
LoadRecord Advance(StatementContext& context, const TableLoad& load, const ChannelOrder& order) {
  const std::string path = fmt::format("{}/{}", load.table, order.name);
  LoadRecord state =
      context.transaction().FindLoads(kAccountObject, {&path, 1}).front().value_or(LoadRecord{path});
  if (!order.after && !order.offset_token) return state;
  if (order.after) {
    if (*order.after != state.sequence) {
      throw Error(errors::kStaleChannel,
                  fmt::format("Channel {} has moved on since that continuation token. Open it again, and "
                              "go on from its last committed offset token.",
                              order.name));
    }
    state.rows_loaded += LoadWithoutHistory(context, load, load.source.Select(load.given));
  }
  state.offset_token = order.offset_token.value_or(state.offset_token);
  ++state.sequence;
  context.transaction().RecordLoads(kAccountObject, {state});
  return state;
}

}  // namespace

PreparedStatement PrepareChannelLoad(StatementContext& context, const TableLoad& load,
                                     const ast::Option& channel) {
  const std::vector<ResultColumn> columns = {
      {"sequence", Type::Number()}, {"offset_token"}, {"rows_inserted", Type::Number()}};
  return {StatementType::kSelect, columns,
          [&context, load, columns, order = ReadChannelOrder(channel)](StatementResult& result) {
            const LoadRecord state = Advance(context, load, order);
            ResultBuilder rows(columns);
            rows.AddRow({Value::Integer(state.sequence),
                         state.offset_token.empty() ? Value() : Value::String(state.offset_token),
                         Value::Integer(state.rows_loaded)});
            result.rows = std::move(rows).Finish();
          }};
}

}  // namespace firn
