#include "data/vector_codec.h"

#include <gtest/gtest.h>

#include "data/vector_builder.h"
#include "support/thrown.h"

namespace firn {
namespace {

Vector VectorOf(Representation representation, const std::vector<Value>& values) {
  VectorBuilder builder(representation);
  for (const Value& value : values) builder.Append(value);
  return builder.Finish();
}

Batch Sample() {
  using enum Representation;
  const Value text = Value::String("longer than twelve bytes");
  const Vector small = VectorOf(kInteger, {Value::Integer(3), {}, Value::Integer(3)});
  const auto entries = [&](size_t count) {
    std::vector<Value> values(count, Value::String("unused"));
    values.back() = text;
    return std::make_shared<const Vector>(VectorOf(kString, values));
  };
  return {{Vector::Dictionary(small, entries(4)), Vector::Dictionary(small, entries(4)).Flatten(),
           Vector::Dictionary(VectorOf(kInteger, {Value::Integer(1), Value::Integer(0), {}}), entries(2)),
           small, small.ToWidth(Physical::kInt128), VectorOf(kDouble, {Value::Double(0.5), {}, {}}),
           Vector::Constant(text, kString, 3), Vector::Constant({}, kInteger, 3)},
          3};
}

TEST(VectorCodecTest, KeepsValuesWidthsAndEncodings) {
  for (const Batch& batch :
       {Sample(), Sample().Slice(1, 2), Sample().Slice(1, 1), Sample().Slice(0, 0), Batch{{}, 5}}) {
    const Batch copy = DecodeBatch(EncodeBatch(batch));
    ASSERT_EQ(copy.rows, batch.rows);
    ASSERT_EQ(copy.columns.size(), batch.columns.size());
    for (size_t index = 0; index < batch.columns.size(); ++index) {
      const Vector& before = batch.columns[index];
      const Vector& after = copy.columns[index];
      EXPECT_TRUE(after.encoding() == before.encoding() && after.physical() == before.physical()) << index;
      for (size_t row = 0; row < batch.rows; ++row)
        EXPECT_TRUE(after.ValueAt(row) == before.ValueAt(row)) << index;
    }
  }
}

TEST(VectorCodecTest, DropsUnusedEntriesOfALargeDictionary) {
  const Batch copy = DecodeBatch(EncodeBatch(Sample()));
  EXPECT_EQ(copy.columns[0].entries()->size(), 1U);
  EXPECT_EQ(copy.columns[2].entries()->size(), 2U);
}

TEST(VectorCodecTest, RefusesBytesCutShort) {
  const std::string bytes = EncodeBatch(Sample());
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_TRUE(Throws(errors::kCorrupt, "", [&] { DecodeBatch(bytes.substr(0, size)); })) << size;
  }
}

}  // namespace
}  // namespace firn
