#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <vector>

#include "base/thread.h"
#include "catalog/deployment.h"
#include "catalog/records.h"
#include "catalog/stores.h"
#include "support/thrown.h"

namespace firn {
namespace {

using namespace std::string_literals;

class MetastoreTest : public StoreTest {
 protected:
  void Put(const std::string& key, const std::string& value) {
    store_->Write(Durability::kSynced, [&](KeyValueWriter& writer) { writer.Put(key, value); });
  }

  void Increment(Metastore& store) {
    store.Write(Durability::kLazy, [](KeyValueWriter& writer) {
      writer.Put("n", std::to_string(std::stoi(writer.Get("n").value_or("0")) + 1));
    });
  }
};

std::string Values(const std::vector<KeyValue>& entries) {
  std::string values;
  for (const KeyValue& entry : entries) values += entry.value;
  return values;
}

TEST_P(MetastoreTest, OrdersKeysAsUnsignedBytesAndKeepsThem) {
  for (const auto& [key, value] :
       {KeyValue{"k\xFF", "5"}, {"k", "1"}, {"k\0"s, "2"}, {"k\x80", "4"}, {"ka", "3"}, {"l", "6"}})
    Put(key, value);
  Put("empty", "");
  Put("large", std::string(3'000'000, '\0'));
  Reopen();
  store_->Read([](KeyValueReader& reader) {
    const KeyRange range = KeyRange::WithPrefix("k");
    EXPECT_EQ(Values(reader.ScanAll(range)), "12345");
    EXPECT_EQ(Values(reader.Scan(range, 2, ScanOrder::kDescending)), "54");
    EXPECT_EQ(Values(reader.ScanAll(KeyRange::WithPrefix("k\xFF"))), "5");
    const std::vector<std::optional<std::string>> expected = {"6", std::nullopt, "", "6"};
    EXPECT_EQ(reader.GetMany(std::vector<std::string>{"l", "none", "empty", "l"}), expected);
    EXPECT_EQ(reader.Get("large")->size(), 3'000'000);
  });
  EXPECT_TRUE(
      Throws(errors::kLimitExceeded, "too long", [&] { Put(std::string(kMaxKeyBytes + 1, 'x'), ""); }));
}

TEST_P(MetastoreTest, ATransactionReadsItsOwnWritesAndOthersDoNot) {
  store_->Write(Durability::kSynced, [&](KeyValueWriter& writer) {
    for (uint64_t i = 0; i < 1500; ++i) writer.Put(PackKey("k", i), "x");
    writer.Delete(PackKey("k", 7));
    writer.DeleteRange({PackKey("k", 100), PackKey("k", 200)});
    writer.Put(PackKey("k", 150), "y");
    size_t count = 0;
    writer.ForEach(KeyRange::WithPrefix("k"), [&](const KeyValue&) { ++count; });
    EXPECT_EQ(count, 1400);
    EXPECT_EQ(writer.Get(PackKey("k", 150)), "y");
    EXPECT_EQ(store_->Get(PackKey("k", 150)), std::nullopt);
  });
  EXPECT_EQ(store_->Get(PackKey("k", 150)), "y");
}

TEST_P(MetastoreTest, AFailedTransactionLeavesNothing) {
  EXPECT_TRUE(Throws(errors::kCanceled, "", [&] {
    store_->Write(Durability::kSynced, [](KeyValueWriter& writer) {
      writer.Put("a", "1");
      writer.Get("a");
      writer.Put("b", "1");
      throw Error(errors::kCanceled, "");
    });
  }));
  Put("c", "1");
  EXPECT_EQ(store_->Get("a"), std::nullopt);
  EXPECT_EQ(store_->Get("b"), std::nullopt);
}

TEST_P(MetastoreTest, AReaderSeesOneState) {
  Put("a", "1");
  store_->Read([&](KeyValueReader& reader) {
    EXPECT_EQ(reader.Get("a"), "1");
    Thread([&] { Put("a", "2"); }).Join();
    EXPECT_EQ(reader.Get("a"), "1");
  });
  EXPECT_EQ(store_->Get("a"), "2");
}

TEST_P(MetastoreTest, ConcurrentTransactionsAreSerializable) {
  std::vector<Thread> threads;
  threads.reserve(4);
  for (int id = 0; id < 4; ++id) {
    threads.emplace_back([&, id] {
      for (uint64_t round = 0; round < 20; ++round) {
        Increment(*store_);
        store_->Write(Durability::kLazy, [&](KeyValueWriter& writer) {
          if (!writer.Last(KeyRange::WithPrefix(PackKey("claim", round))))
            writer.Put(PackKey("claim", round, id), "x");
        });
      }
    });
  }
  threads.clear();
  EXPECT_EQ(store_->Get("n"), "80");
  store_->Read(
      [](KeyValueReader& reader) { EXPECT_EQ(reader.ScanAll(KeyRange::WithPrefix("claim")).size(), 20); });
}

TEST_P(MetastoreTest, ADeploymentKeepsItsIdAndANewerOneIsRefusedUntouched) {
  const Uuid id = OpenDeployment(*store_, "FIRST").id;
  EXPECT_EQ(CreateAccount(*store_, {.name = "SECOND"}), 2);
  EXPECT_TRUE(Throws(errors::kObjectExists, "first", [&] { CreateAccount(*store_, {.name = "first"}); }));
  Reopen();
  const DeploymentRecord deployment = OpenDeployment(*store_, "OTHER");
  EXPECT_EQ(deployment.id, id);
  EXPECT_EQ(deployment.accounts.size(), 2);

  const std::string key = Keys(0).Of(KeySpace::kDeployment);
  const std::string newer = static_cast<char>(kCatalogFormat + 1) + "anything"s;
  Put(key, newer);
  EXPECT_TRUE(Throws(errors::kConfiguration, "newer Firn", [&] { OpenDeployment(*store_, "FIRST"); }));
  store_->Read([&](KeyValueReader& reader) { EXPECT_EQ(Values(reader.ScanAll({"", "\xFF"})), newer); });
}

INSTANTIATE_TEST_SUITE_P(, MetastoreTest, testing::Values(BackEnd::kSqlite, BackEnd::kPostgres), BackEndName);

using SqliteTest = MetastoreTest;

TEST_P(SqliteTest, RefusesASecondServerAndAForeignFile) {
  EXPECT_TRUE(Throws(errors::kMetastoreInUse, path_, [&] { OpenSqliteMetastore(path_); }));
  const std::string foreign = folder_.path() + "/notes.txt";
  std::ofstream(foreign) << std::string(1000, 'x');
  EXPECT_TRUE(Throws(errors::kCorrupt, foreign, [&] { OpenSqliteMetastore(foreign); }));
}

INSTANTIATE_TEST_SUITE_P(, SqliteTest, testing::Values(BackEnd::kSqlite), BackEndName);

/// Relays connections to a loopback port, and can cut one at its next COMMIT.
class Relay {
 public:
  enum class Cut : uint8_t { kNever, kBeforeCommit, kAfterCommit };

  explicit Relay(uint16_t target) : listener_(socket(AF_INET, SOCK_STREAM, 0)) {
    sockaddr_in address = Loopback(0);
    socklen_t size = sizeof address;
    FIRN_CHECK(bind(listener_, reinterpret_cast<sockaddr*>(&address), size) == 0 &&
               listen(listener_, 8) == 0);
    getsockname(listener_, reinterpret_cast<sockaddr*>(&address), &size);
    port = ntohs(address.sin_port);
    acceptor_.emplace([this, target] {
      std::vector<Thread> links;
      for (int client = 0; (client = accept(listener_, nullptr, nullptr)) >= 0;) {
        links.emplace_back([this, client, target] { Link(client, target); });
      }
    });
  }
  ~Relay() {
    shutdown(listener_, SHUT_RDWR);
    acceptor_.reset();
    close(listener_);
  }

  uint16_t port = 0;
  std::atomic<Cut> cut = Cut::kNever;

 private:
  static sockaddr_in Loopback(uint16_t port) { return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}}; }

  void Link(int client, uint16_t target) {
    const int server = socket(AF_INET, SOCK_STREAM, 0);
    const sockaddr_in address = Loopback(target);
    bool open = connect(server, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
    pollfd ends[] = {{client, POLLIN, 0}, {server, POLLIN, 0}};
    while (open && poll(ends, 2, -1) > 0) {
      const bool from_client = ends[0].revents != 0;
      char bytes[4096];
      const ssize_t size = read(from_client ? client : server, bytes, sizeof bytes);
      if (size <= 0) break;
      const bool commit = from_client && std::string_view(bytes, size).contains("COMMIT");
      const Cut now = commit ? cut.exchange(Cut::kNever) : Cut::kNever;
      if (now != Cut::kBeforeCommit) send(from_client ? server : client, bytes, size, MSG_NOSIGNAL);
      open = now == Cut::kNever;
    }
    close(client);
    close(server);
  }

  const int listener_;
  std::optional<Thread> acceptor_;
};

using PostgresTest = MetastoreTest;

TEST_P(PostgresTest, Reconnects) {
  const std::string disconnect =
      "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity "
      "WHERE application_name = current_setting('application_name') AND pid <> pg_backend_pid()";
  Put("a", "1");
  ASSERT_TRUE(RunSql(disconnect));
  EXPECT_EQ(store_->Get("a"), "1");
  int attempts = 0;
  store_->Write(Durability::kSynced, [&](KeyValueWriter& writer) {
    writer.Put("a", *writer.Get("a") + "2");
    if (++attempts == 1) RunSql(disconnect);
  });
  EXPECT_EQ(attempts, 2);
  EXPECT_EQ(store_->Get("a"), "12");
}

TEST_P(PostgresTest, LooksUpACommitWhoseReplyWasLost) {
  Relay relay(std::stoi(url_.substr(url_.rfind(':') + 1)));
  const auto relayed = OpenPostgresMetastore(url_ + "&sslmode=disable&port=" + std::to_string(relay.port));
  int expected = 0;
  for (const auto cut : {Relay::Cut::kBeforeCommit, Relay::Cut::kAfterCommit, Relay::Cut::kNever,
                         Relay::Cut::kBeforeCommit, Relay::Cut::kNever, Relay::Cut::kAfterCommit}) {
    relay.cut = cut;
    Increment(*relayed);
    EXPECT_EQ(relay.cut, Relay::Cut::kNever);
    EXPECT_EQ(store_->Get("n"), std::to_string(++expected));
  }
}

TEST_P(PostgresTest, ABadUrlIsNotQuoted) {
  try {
    OpenPostgresMetastore("postgresql://me:secret%zz@127.0.0.1/db");
    FAIL();
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), errors::kConfiguration.code);
    EXPECT_FALSE(error.detail().contains("secret"));
  }
}

INSTANTIATE_TEST_SUITE_P(, PostgresTest, testing::Values(BackEnd::kPostgres), BackEndName);

}  // namespace
}  // namespace firn
