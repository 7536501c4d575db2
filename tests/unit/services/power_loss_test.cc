#include <fmt/format.h>
#include <gtest/gtest.h>

#include <vector>

#include "base/thread_pool.h"
#include "services/deployment.h"
#include "services/volatile_disk.h"
#include "support/temp_folder.h"

namespace firn {
namespace {

constexpr size_t kClients = 8;
constexpr size_t kTransfers = 24;

/// The most that a cut could take away at some moment, and the least that must be left.
struct Cut {
  VolatileDisk::Image image;
  bool has_tables = false;
  uint64_t acknowledged = 0;  ///< A bit for each transfer.
};

std::unique_ptr<Deployment> Open(const std::string& root, FileSystem* files = nullptr) {
  DeploymentOptions options{.data_folder = root + "/data", .files = files};
  options.admin_password = "password";
  options.test_controls = true;
  return std::make_unique<Deployment>(options);
}

std::shared_ptr<Query> RunScript(Deployment& firn, std::string text) {
  std::shared_ptr<Query> query =
      firn.Submit(firn.OpenTrustedSession({.database = "bank"}),
                  {.text = std::move(text), .parameters = {{"MULTI_STATEMENT_COUNT", "0"}}});
  query->Wait();
  if (query->state() == QueryState::kFailed) throw Error(query->error());
  return query;
}

/// Transfer n moves 2^n, so that a balance tells which transfers it has seen.
std::vector<Cut> RecordTransfers() {
  const TempFolder folder;
  const std::string root = std::filesystem::canonical(folder.path());
  std::mutex mutex;
  std::vector<Cut> cuts(1);
  VolatileDisk disk(root, [&](VolatileDisk::Image image) {
    const std::scoped_lock lock(mutex);
    if (image != cuts.back().image)
      cuts.push_back({std::move(image), cuts.back().has_tables, cuts.back().acknowledged});
  });
  const std::unique_ptr<Deployment> firn = Open(root, &disk);
  RunScript(*firn,
            "create database bank; create table checking as select 0::int as balance;"
            "create table savings as select * from checking");
  {
    const std::scoped_lock lock(mutex);
    cuts.back().has_tables = true;
  }
  ThreadPool(kClients).ParallelFor(kTransfers, [&](size_t transfer, size_t) {
    const uint64_t amount = uint64_t{1} << transfer;
    RunScript(*firn, fmt::format("begin; update checking set balance = balance - {0};"
                                 "update savings set balance = balance + {0}; commit",
                                 amount));
    const std::scoped_lock lock(mutex);
    cuts.back().acknowledged |= amount;
  });
  const std::scoped_lock lock(mutex);
  return std::exchange(cuts, std::vector<Cut>(1));
}

TEST(PowerLoss, AtAnyMomentLeavesEveryAcknowledgedTransferAndHalfOfNone) {
  const std::vector<Cut> cuts = RecordTransfers();
  ASSERT_EQ(cuts.back().acknowledged, (uint64_t{1} << kTransfers) - 1);
  for (size_t i = 0; i < cuts.size(); ++i) {
    SCOPED_TRACE(fmt::format("cut {} of {}", i, cuts.size()));
    const TempFolder folder;
    VolatileDisk::Unpack(cuts[i].image, folder.path());
    const std::unique_ptr<Deployment> firn = Open(folder.path());
    if (!cuts[i].has_tables) continue;
    const auto query = RunScript(*firn, "select c.balance, s.balance from checking c, savings s");
    const ResultSet& rows = query->result().rows;
    ASSERT_EQ(rows.rows(), 1U);
    const auto credited = static_cast<int64_t>(rows.ValueAt(0, 1).integer());
    ASSERT_EQ(static_cast<int64_t>(rows.ValueAt(0, 0).integer()), -credited);
    ASSERT_EQ(credited & cuts[i].acknowledged, cuts[i].acknowledged);
  }
}

}  // namespace
}  // namespace firn
