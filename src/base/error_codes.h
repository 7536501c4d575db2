#pragma once

#include "base/error.h"

/// The error numbers that several layers share. One that a single file raises is defined in that file.
namespace firn::errors {

// Found while compiling.
inline constexpr ErrorKind kInvalidIdentifier{904, "42000", true};
inline constexpr ErrorKind kTooFewArguments{938, "22023", true};
inline constexpr ErrorKind kTooManyArguments{939, "22023", true};
inline constexpr ErrorKind kNotAGroupByExpression{979, "42601", true};
inline constexpr ErrorKind kQualifyWithoutWindow{992, "42601", true};
inline constexpr ErrorKind kSyntax{1003, "42000", true};
inline constexpr ErrorKind kInvalidType{1007, "22023", true};
inline constexpr ErrorKind kInvalidPropertyValue{1008, "22023", true};
inline constexpr ErrorKind kInvalidParameter{1006, "22023", true};
inline constexpr ErrorKind kArgumentNotConstant{1015, "22023", true};
inline constexpr ErrorKind kCannotConvert{1038, "22023", true};
inline constexpr ErrorKind kInvalidArgumentTypes{1044, "42P13", true};
inline constexpr ErrorKind kTryCastSource{1065, "22023", true};
inline constexpr ErrorKind kNoColumns{1080, "42601", true};
inline constexpr ErrorKind kColumnNotGrouped{1104, "42601", true};
inline constexpr ErrorKind kInvalidProperty{1420, "22023", true};
inline constexpr ErrorKind kSetOperandWidth{1789, "42601", true};
inline constexpr ErrorKind kObjectExists{2002, "42710", true};
inline constexpr ErrorKind kUnknownTable{2003, "42S02", true};
inline constexpr ErrorKind kUnknownObject{2003, "02000", true};
inline constexpr ErrorKind kInsertWidth{2020, "21S01", true};
inline constexpr ErrorKind kInsertType{2023, "22000", true};
inline constexpr ErrorKind kDuplicateColumn{2025, "42S21", true};
inline constexpr ErrorKind kInvalidColumnList{2026, "42601", true};
inline constexpr ErrorKind kDuplicateAlias{2027, "42601", true};
inline constexpr ErrorKind kAmbiguousColumn{2028, "42601", true};
inline constexpr ErrorKind kMisplacedAggregate{2035, "42601", true};
inline constexpr ErrorKind kInvalidView{2037, "42601", true};
inline constexpr ErrorKind kUnknownType{2040, "42601", true};
inline constexpr ErrorKind kUnknownContext{2043, "02000", true};
inline constexpr ErrorKind kUnknownFunction{2140, "42601", true};
inline constexpr ErrorKind kWrongObjectKind{2203, "42601", true};
inline constexpr ErrorKind kUnknownVariable{2211, "02000", true};
inline constexpr ErrorKind kUnboundParameter{2049, "42601", true};
inline constexpr ErrorKind kInsufficientPrivileges{3001, "42501", true};
inline constexpr ErrorKind kLimitExceeded{1795, "54001", true};
inline constexpr ErrorKind kInvalidStatement{2000, "42601", true};

// Found while running.
inline constexpr ErrorKind kNotImplemented{2, "0A000"};
inline constexpr ErrorKind kStatementCount{8, "0A000"};
inline constexpr ErrorKind kInternal{603, "XX000"};
inline constexpr ErrorKind kCanceled{604, "57014"};
inline constexpr ErrorKind kNoWarehouse{606, "57P03"};
inline constexpr ErrorKind kLockTimeout{625, "57014"};
inline constexpr ErrorKind kStatementTimeout{630, "57014"};
inline constexpr ErrorKind kTimeTravelUnavailable{707, "02000"};
inline constexpr ErrorKind kUnknownStatement{709, "02000"};
inline constexpr ErrorKind kNoCurrentDatabase{90105, "22000"};
inline constexpr ErrorKind kNoCurrentSchema{90106, "22000"};
inline constexpr ErrorKind kSubqueryRows{90150, "22000"};
inline constexpr ErrorKind kBadTimestamp{100035, "22007"};
inline constexpr ErrorKind kBadBoolean{100037, "22018"};
inline constexpr ErrorKind kBadNumber{100038, "22018"};
inline constexpr ErrorKind kNumberTextRange{100039, "22003"};
inline constexpr ErrorKind kBadDate{100040, "22007"};
inline constexpr ErrorKind kInvalidArgument{100044, "22023"};
inline constexpr ErrorKind kNumberRange{100046, "22003"};
inline constexpr ErrorKind kBadRegex{100048, "2201B"};
inline constexpr ErrorKind kDivisionByZero{100051, "22012"};
inline constexpr ErrorKind kBadJson{100069, "22P02"};
inline constexpr ErrorKind kVariantCast{100071, "22000"};
inline constexpr ErrorKind kNullNotAllowed{100072, "22000"};
inline constexpr ErrorKind kTextTooLong{100078, "22000"};
inline constexpr ErrorKind kDuplicateMergeRow{100090, "42P18"};
inline constexpr ErrorKind kBadTime{100108, "22007"};
inline constexpr ErrorKind kBadBinary{100115, "22000"};
inline constexpr ErrorKind kBadNumberFormat{100140, "22007"};

// Faults of the machine or its set-up, for which Snowflake has no number. Drivers keep 250000 and up.
inline constexpr ErrorKind kOutOfMemory{199001, "53200"};
inline constexpr ErrorKind kIo{199002, "58030"};
inline constexpr ErrorKind kCorrupt{199003, "XX001"};
inline constexpr ErrorKind kConflict{199004, "40001"};
inline constexpr ErrorKind kConfiguration{199005, "F0000"};

}  // namespace firn::errors
