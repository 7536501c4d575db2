#include "plan/table_write.h"

#include <utility>

#include "engine/conditional_projection.h"
#include "engine/not_null.h"
#include "engine/operators.h"
#include "storage/partition_writer.h"

namespace firn {
namespace {

class TableWriter final : public Consumer {
 public:
  TableWriter(const TableWriteNode& node, Execution& execution)
      : node_(node), execution_(execution), slots_(execution) {
    for (const WriteColumn& column : node.columns)
      columns_.push_back({column.field, column.name, column.value->type});
  }

  void Push(Batch batch, Task task) override {
    for (size_t i = 0; i < node_.columns.size(); ++i) {
      if (node_.columns[i].not_null) CheckNotNull(batch.columns[i], node_.columns[i].name);
    }
    Slot& slot = slots_.Get(task.slot, *this);
    slot.writer.Append(batch);
    slot.memory.Resize(slot.writer.buffered_bytes());
  }

  void Finish() {
    const std::vector<Slot*> slots = slots_.All();
    std::vector<std::vector<FileMetadata>> files(slots.size());
    ForEachPart(node_, slots.size(), execution_,
                [&](size_t index, size_t) { files[index] = slots[index]->writer.Finish(); });
    for (std::vector<FileMetadata>& written : files) {
      for (FileMetadata& file : written)
        execution_.outcome.written.push_back({node_.target, std::move(file)});
    }
  }

 private:
  struct Slot {
    explicit Slot(const TableWriter& owner)
        : writer(owner.execution_.resources.store, owner.columns_,
                 {owner.node_.file_bytes, owner.node_.file_rows}),
          memory(owner.execution_.resources.budget) {}
    PartitionWriter writer;
    MemoryReservation memory;
  };

  const TableWriteNode& node_;
  Execution& execution_;
  std::vector<PartitionColumn> columns_;
  PerSlot<Slot> slots_;
};

}  // namespace

void RunTableWrite(const TableWriteNode& node, const Layout& wanted, Consumer& out, Execution& execution) {
  std::vector<ExprPtr> values;
  values.reserve(node.columns.size());
  for (const WriteColumn& column : node.columns) values.push_back(column.value);
  TableWriter writer(node, execution);
  ConditionalProjection projection(node.condition, std::move(values), writer, execution);
  LayoutBuilder input(projection.input());
  for (const Column& column : wanted) input.Add(column);
  const std::vector<size_t> forwarded = Positions(wanted, input.layout());
  CallbackConsumer both([&](Batch batch, Task task) {
    if (node.forwards) out.Push(Pick(batch, forwarded), task);
    projection.Push(std::move(batch), task);
  });
  Run(node.input(), input.layout(), both, execution);
  writer.Finish();
}

}  // namespace firn
