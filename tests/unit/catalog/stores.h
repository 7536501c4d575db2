#pragma once

#include <gtest/gtest.h>
#include <libpq-fe.h>

#include <cstdlib>
#include <memory>
#include <string>

#include "base/uuid.h"
#include "catalog/metastore/metastore.h"
#include "support/temp_folder.h"

namespace firn {

enum class BackEnd : uint8_t { kSqlite, kPostgres };

inline std::string BackEndName(const testing::TestParamInfo<BackEnd>& info) {
  return info.param == BackEnd::kSqlite ? "Sqlite" : "Postgres";
}

/// Gives each test an empty metastore. PostgreSQL's is a schema on the server that `./dev test` starts.
class StoreTest : public testing::TestWithParam<BackEnd> {
 protected:
  void SetUp() override {
    if (GetParam() == BackEnd::kPostgres) {
      const char* server = std::getenv("FIRN_TEST_POSTGRES_URL");
      if (!server) GTEST_SKIP() << "FIRN_TEST_POSTGRES_URL is not set";
      const std::string schema = "test_" + std::to_string(Uuid::Random().low);
      url_ = std::string(server) + "?options=-csearch_path%3D" + schema + "&application_name=" + schema;
      ASSERT_TRUE(RunSql("CREATE SCHEMA " + schema));
    }
    Reopen();
  }

  void Reopen() {
    store_.reset();
    store_ = GetParam() == BackEnd::kSqlite ? OpenSqliteMetastore(path_) : OpenPostgresMetastore(url_);
  }

  bool RunSql(const std::string& sql) const {
    const std::unique_ptr<PGconn, decltype(&PQfinish)> connection(PQconnectdb(url_.c_str()), PQfinish);
    const std::unique_ptr<PGresult, decltype(&PQclear)> result(PQexec(connection.get(), sql.c_str()),
                                                               PQclear);
    return PQresultStatus(result.get()) == PGRES_COMMAND_OK ||
           PQresultStatus(result.get()) == PGRES_TUPLES_OK;
  }

  TempFolder folder_;
  const std::string path_ = folder_.path() + "/metastore.db";
  std::string url_;
  std::unique_ptr<Metastore> store_;
};

}  // namespace firn
