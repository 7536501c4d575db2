#include "storage/load/parquet_assembler.h"

#include <parquet/column_reader.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include <algorithm>

#include "data/calendar.h"
#include "data/utf8.h"
#include "data/variant/json.h"
#include "storage/load/parquet_types.h"
#include "storage/parquet_column.h"

namespace firn {
namespace {

constexpr size_t kMaxSchemaDepth = 200;

VariantKind KindOfInteger(TypeId id) {
  if (id == TypeId::kBoolean) return VariantKind::kBoolean;
  if (id == TypeId::kDate) return VariantKind::kDate;
  return id == TypeId::kTime ? VariantKind::kTime : VariantKind::kTimestampNtz;
}

}  // namespace

/// A place in one column.
class ParquetAssembler::Leaf {
 public:
  Leaf(parquet::RowGroupReader& group, int index, const FileFormat& format)
      : reader_(group.Column(index)),
        meaning_(MeaningOf(*reader_->descr(), format.binary_as_text)),
        format_(format),
        unread_(std::max<int64_t>(0, group.metadata()->ColumnChunk(index)->num_values())) {}

  int definition() {
    if (!HasMore()) throw BadParquet("a column has fewer rows than its row group");
    return levels_.definition[at_];
  }
  /// 0 at the end, as at the start of a row.
  int repetition() { return HasMore() ? levels_.repetition[at_] : 0; }
  void Skip() {
    definition();
    ++at_;
  }

  void Write(std::string& out) {
    Skip();
    const size_t row = at_ - 1;
    const Type& type = meaning_.type;
    if (values_.IsNull(row)) return;
    if (type.id == TypeId::kFloat) {
      WriteVariantDouble(values_.DoubleAt(row), out);
    } else if (type.representation() == Representation::kString) {
      WriteString(values_.StringAt(row).view(), out);
    } else if (type.id == TypeId::kNumber) {
      if (CountDigits(values_.IntegerAt(row)) > kMaxPrecision)
        throw BadParquet("a decimal has more than 38 digits");
      WriteVariantNumber(values_.IntegerAt(row), type.scale, out);
    } else if (type.id == TypeId::kTimestampLtz) {
      WriteVariantInteger(VariantKind::kTimestampLtz, PackTimestampTz(values_.IntegerAt(row), 0), out);
    } else {
      WriteVariantInteger(KindOfInteger(type.id), values_.IntegerAt(row), out);
    }
  }

 private:
  bool HasMore() {
    if (at_ < values_.size()) return true;
    if (unread_ == 0) return false;
    const size_t count = std::min<uint64_t>(unread_, kBatchRows);
    values_ = DecodeParquetValues(ReadParquetLeaf(*reader_, count, levels_), meaning_, *reader_->descr());
    unread_ -= count;
    at_ = 0;
    return true;
  }

  void WriteString(std::string_view bytes, std::string& out) const {
    if (meaning_.type.id == TypeId::kBinary) {
      WriteVariantString(VariantKind::kBinary, bytes, out);
    } else if (IsValidUtf8(bytes)) {
      if (!reader_->descr()->logical_type()->is_JSON())
        return WriteVariantString(VariantKind::kText, bytes, out);
      JsonParser parser;
      if (!parser.Parse(bytes, out))
        throw BadParquet("a JSON column holds what is not JSON: " + parser.problem());
    } else if (format_.replace_invalid_characters) {
      WriteVariantString(VariantKind::kText, RepairUtf8(bytes), out);
    } else {
      throw BadParquet("column '" + reader_->descr()->name() +
                       "' is not UTF-8; set BINARY_AS_TEXT = FALSE, or REPLACE_INVALID_CHARACTERS = TRUE");
    }
  }

  std::shared_ptr<parquet::ColumnReader> reader_;
  ColumnMeaning meaning_;
  const FileFormat& format_;
  uint64_t unread_;
  Vector values_;
  ParquetLevels levels_;
  size_t at_ = 0;
};

/// A node of the schema.
struct ParquetAssembler::Part {
  enum class Shape : uint8_t {
    kLeaf,
    kObject,
    kWrapper,  ///< It stands for its only child, as the upper two levels of a list do.
    kMap,      ///< Its only child repeats, and has the key and the value.
  };

  std::string name;
  Shape shape = Shape::kLeaf;
  bool repeats = false;
  int definition = 0;  ///< The least level at which it is present.
  int repetition = 0;
  size_t first_leaf = 0;
  size_t end_leaf = 0;
  std::vector<Part> children;
  ContainerBuilder members;
  ContainerBuilder elements;
};

ParquetAssembler::ParquetAssembler(parquet::RowGroupReader& group, const parquet::schema::Node& node,
                                   const FileFormat& format)
    : group_(group), format_(format) {
  top_ = std::make_unique<Part>(Describe(node, 0, 0, 0));
}

ParquetAssembler::~ParquetAssembler() = default;

ParquetAssembler::Part ParquetAssembler::Describe(const parquet::schema::Node& node, int definition,
                                                  int repetition, size_t depth) {
  if (depth > kMaxSchemaDepth) throw BadParquet("its schema is nested too deeply");
  const bool is_root = node.parent() == nullptr;  // What a root says of its repetition means nothing.
  Part part{.name = RepairUtf8(node.name()),
            .repeats = !is_root && node.is_repeated(),
            .first_leaf = leaves_.size()};
  part.definition = definition + (is_root || node.is_required() ? 0 : 1);
  part.repetition = repetition + (part.repeats ? 1 : 0);
  if (node.is_primitive()) {
    leaves_.emplace_back(group_, group_.metadata()->schema()->ColumnIndex(node), format_);
    part.end_leaf = leaves_.size();
    return part;
  }

  const auto& fields = static_cast<const parquet::schema::GroupNode&>(node);
  for (int index = 0; index < fields.field_count(); ++index)
    part.children.push_back(Describe(*fields.field(index), part.definition, part.repetition, depth + 1));
  part.end_leaf = leaves_.size();
  if (part.children.empty()) throw BadParquet("a group has no columns");
  part.shape = Part::Shape::kObject;
  Part& child = part.children.front();
  if (part.children.size() > 1 || !child.repeats) return part;
  if (node.logical_type()->is_list()) {
    part.shape = Part::Shape::kWrapper;
    // Older writers, who used these names, left out the middle level.
    if (child.children.size() == 1 && child.name != "array" && child.name != part.name + "_tuple")
      child.shape = Part::Shape::kWrapper;
  } else if (node.logical_type()->is_map() && child.children.size() == 2) {
    part.shape = Part::Shape::kMap;
  }
  return part;
}

bool ParquetAssembler::SkipIfAbsent(const Part& part) {
  if (leaves_[part.first_leaf].definition() >= part.definition) return false;
  for (size_t leaf = part.first_leaf; leaf < part.end_leaf; ++leaf) leaves_[leaf].Skip();
  return true;
}

template <class Visit>
void ParquetAssembler::ForEachRepeat(const Part& part, const Visit& visit) {
  if (SkipIfAbsent(part)) return;
  do {
    visit();
  } while (leaves_[part.first_leaf].repetition() == part.repetition);
}

void ParquetAssembler::Write(Part& part, std::string& out) {
  if (!part.repeats) {
    if (!SkipIfAbsent(part)) WritePresent(part, out);
    return;
  }
  ForEachRepeat(part, [&] {
    const size_t start = part.elements.item().size();
    WritePresent(part, part.elements.item());
    if (part.elements.item().size() == start) WriteVariantNull(part.elements.item());
    part.elements.EndItem();
  });
  part.elements.FinishArray(out);
}

void ParquetAssembler::WritePresent(Part& part, std::string& out) {
  if (part.shape == Part::Shape::kLeaf) return leaves_[part.first_leaf].Write(out);
  if (part.shape == Part::Shape::kWrapper) return Write(part.children.front(), out);
  if (part.shape == Part::Shape::kMap) return WriteMap(part.children.front(), out);
  std::string value;
  for (Part& child : part.children) {
    value.clear();
    Write(child, value);
    if (!value.empty()) part.members.Add(child.name, Variant(value));
  }
  part.members.FinishObject(out, /*last_wins=*/true);
}

void ParquetAssembler::WriteMap(Part& entries, std::string& out) {
  JsonPrinter printer;
  ForEachRepeat(entries, [&] {
    std::string key;
    std::string name;
    std::string value;
    Write(entries.children[0], key);
    printer.PrintBare(Variant(key), name);
    Write(entries.children[1], value);
    if (value.empty()) WriteVariantNull(value);
    entries.members.Add(name, Variant(value));
  });
  entries.members.FinishObject(out, /*last_wins=*/true);
}

void ParquetAssembler::WriteNext(std::string& out) { Write(*top_, out); }

}  // namespace firn
