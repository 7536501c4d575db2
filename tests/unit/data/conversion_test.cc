#include <gtest/gtest.h>

#include <chrono>
#include <random>
#include <string>

#include "data/calendar.h"
#include "data/decimal.h"
#include "data/find_text.h"
#include "data/int_math.h"
#include "data/time_zone.h"
#include "data/utf8.h"

namespace firn {
namespace {

TEST(Calendar, AgreesWithTheStandardLibrary) {
  for (int32_t days = -800'000; days <= 3'000'000; ++days) {
    const std::chrono::sys_days day{std::chrono::days(days)};
    const std::chrono::year_month_day expected(day);
    const CivilDate date = ToCivil(days);
    ASSERT_TRUE(std::chrono::year(date.year) / date.month / date.day == expected) << days;
    ASSERT_EQ(ToDays(date), days);
    ASSERT_EQ(IsoWeekday(days), std::chrono::weekday(day).iso_encoding());
  }
  for (const int32_t days : {-kMaxDays, kMaxDays}) EXPECT_EQ(ToDays(ToCivil(days)), days);
}

TEST(TimeZone, AgreesWithTheDatabaseOnBothSidesOfEveryChange) {
  for (const char* name : {"America/Los_Angeles", "Europe/Dublin", "Australia/Lord_Howe", "Pacific/Apia"}) {
    const std::chrono::time_zone& expected = *std::chrono::locate_zone(name);
    const TimeZone& zone = TimeZone::Get(name);
    const std::chrono::sys_days end = std::chrono::year(2500) / 1 / 1;
    for (auto period = expected.get_info(std::chrono::sys_days(std::chrono::year(1700) / 1 / 1));
         period.end < end;) {
      const auto next = expected.get_info(period.end);
      const Int128 change = Int128{period.end.time_since_epoch().count()} * kNanosPerSecond;
      ASSERT_EQ(zone.OffsetAt(change - 1), period.offset.count()) << name;
      ASSERT_EQ(zone.OffsetAt(change), next.offset.count()) << name;
      const Int128 settled = change + (std::max(period.offset, next.offset).count() * kNanosPerSecond);
      ASSERT_EQ(zone.OffsetOfLocal(settled - 1), period.offset.count()) << name;
      ASSERT_EQ(zone.OffsetOfLocal(settled), next.offset.count()) << name;
      period = next;
    }
  }
}

TEST(Decimal, ReadsWhatItWrites) {
  std::mt19937_64 random(GTEST_FLAG_GET(random_seed));
  for (int i = 0; i < 20'000; ++i) {
    const auto scale = static_cast<int>(random() % 38);
    const Int128 value = static_cast<Int128>((UInt128{random()} << 64) | random()) % PowerOfTen(1 + (i % 38));
    const std::string text = FormatDecimal(value, scale);
    const auto fewer = static_cast<int>(random() % (scale + 1));
    Int128 read = 0;
    ASSERT_EQ(ParseDecimal(text, 38, fewer, read), ParseStatus::kOk) << text;
    ASSERT_TRUE(read == RescaleDecimal(value, scale, fewer)) << text;
    ASSERT_EQ(DecimalToDouble(value, scale), std::stod(text)) << text;
  }
}

TEST(FindText, AgreesWithFind) {
  std::mt19937 random(GTEST_FLAG_GET(random_seed));
  const auto make = [&](size_t longest) {
    std::string text(random() % (longest + 1), 'a');
    for (char& c : text) c = "ab\xC3"[random() % 3];
    return text;
  };
  for (int i = 0; i < 50'000; ++i) {
    const std::string haystack = make(70);
    const std::string needle = make(5);
    const size_t from = random() % (haystack.size() + 2);
    ASSERT_EQ(FindText(haystack, needle, from), haystack.find(needle, from));
  }
}

TEST(Utf8, AcceptsEveryCharacterAndNothingElse) {
  for (char32_t code = 0; code <= 0x10FFFF; ++code) {
    if (!IsCodePoint(code)) continue;
    std::string text;
    AppendCharacter(code, text);
    size_t at = 0;
    ASSERT_TRUE(IsValidUtf8(text) && NextCharacter(text, at) == code && at == text.size()) << uint32_t{code};
  }
  for (const char* bad :
       {"\x80", "\xC0\xAF", "\xE0\x80\x80", "\xED\xA0\x80", "\xF4\x90\x80\x80", "12345678\xC3"}) {
    EXPECT_FALSE(IsValidUtf8(bad));
  }
  EXPECT_EQ(RepairUtf8("x\xFFy\xC3"), "x\uFFFDy\uFFFD");
}

}  // namespace
}  // namespace firn
