#pragma once

#include <vector>

#include "cli/driver_client.h"

namespace firn {

/// Turns cells from the drivers' JSON format into what a person reads: booleans as words, and dates, times
/// and binary values in the session's output formats. Numbers keep every digit.
void MakeReadable(const std::vector<ResultColumn>& columns, const TextParameters& parameters,
                  std::vector<TextRow>& rows);

}  // namespace firn
