#include "cli/sql_command.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>

#include "base/ascii.h"
#include "base/error_codes.h"
#include "cli/data_folder.h"
#include "cli/interrupt.h"
#include "cli/local_file.h"
#include "cli/script_runner.h"
#include "cli/shell.h"
#include "protocol/front_door.h"
#include "services/access/organization.h"

namespace firn {
namespace {

constexpr int kInterruptedStatus = 130;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// None if a person is to type the statements.
std::optional<std::string> ReadScript(const SqlOptions& options) {
  if (options.work) return std::nullopt;
  if (options.command) return options.command;
  if (!options.file && isatty(STDIN_FILENO) != 0) return std::nullopt;
  const bool piped = options.file.value_or("-") == "-";
  std::string script = ReadAll(piped ? OpenStandardInput() : OpenLocalFile(*options.file));
  if (script.starts_with(kByteOrderMark)) script.erase(0, kByteOrderMark.size());
  return script;
}

std::string FindPassword(const SqlOptions& options, const std::optional<std::string>& admin_password) {
  if (options.password) return *options.password;
  if (admin_password && EqualsIgnoringCase(options.user, "ADMIN")) return *admin_password;
  if (isatty(STDERR_FILENO) != 0) {
    if (const char* typed = getpass(fmt::format("Password for {}: ", options.user).c_str())) return typed;
  }
  throw Error(errors::kConfiguration, "The server needs a password: set FIRN_PASSWORD, or give --password.");
}

int Converse(std::unique_ptr<HttpClient> http, const std::string& password,
             const std::optional<std::string>& script, const SqlOptions& options) {
  DriverClient client(std::move(http), {.user = options.user, .secret = password, .account = options.account},
                      options.session);
  CatchInterrupts();
  if (!script) {
    options.work ? options.work(client) : RunShell(client, options.format);
    return EXIT_SUCCESS;
  }
  const std::string file = options.file == "-" ? "" : options.file.value_or("");
  if (ScriptRunner(client, options.format, /*timed=*/false).Run(*script, file)) return EXIT_SUCCESS;
  return Interrupted() ? kInterruptedStatus : EXIT_FAILURE;
}

}  // namespace

int RunSql(const DeploymentOptions& deployment, const SqlOptions& options) {
  const std::optional<std::string> script = ReadScript(options);
  if (!options.url.empty()) {
    std::unique_ptr<HttpClient> http = ConnectTo(options.url);
    return Converse(std::move(http), FindPassword(options, deployment.admin_password), script, options);
  }
  if (!EqualsIgnoringCase(options.user, "ADMIN")) {
    throw Error(errors::kConfiguration, "--user needs --url: on a data folder, firn sql runs as ADMIN.");
  }
  const FolderClaim claim(deployment.data_folder);
  Deployment embedded(deployment);
  ShowGeneratedPassword(embedded);
  Deployment& account = embedded.organization().Named(options.account);
  FrontDoor door(account, account.OpenTrustedSession(options.session));
  return Converse(ConnectTo(door.router()), "", script, options);
}

}  // namespace firn
