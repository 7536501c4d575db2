#include "protocol/told_parameters.h"

namespace firn {

std::vector<SessionParameter> ToldParameters::Select(const std::shared_ptr<Session>& session,
                                                     const Parameters& current) {
  std::vector<SessionParameter> parameters = current.ListForClient();
  if (session->client().app_id != "PythonConnector") return parameters;

  const std::scoped_lock lock(mutex_);
  if (entries_.size() > next_sweep_) ForgetEndedSessions();
  Entry& entry = entries_[session->id()];
  entry.session = session;
  entry.ever_set.emplace("TIMEZONE");  // Python 4 reads JSON timestamps by the latest reply alone.
  for (const auto& [name, value] : current.overrides()) entry.ever_set.insert(name);
  std::erase_if(parameters,
                [&](const SessionParameter& parameter) { return !entry.ever_set.contains(parameter.name); });
  return parameters;
}

void ToldParameters::ForgetEndedSessions() {
  std::erase_if(entries_, [](const auto& entry) { return entry.second.session.expired(); });
  next_sweep_ = (entries_.size() * 2) + 1;
}

}  // namespace firn
