#pragma once

#include <atomic>
#include <memory>

#include "protocol/account_doors.h"
#include "protocol/http.h"
#include "protocol/told_parameters.h"
#include "protocol/url_signer.h"
#include "services/deployment.h"

namespace firn {

/// All the HTTP routes of a deployment: the driver protocol, chunks, stages and /healthz. The first account's
/// door also leads to those of the others.
class FrontDoor {
 public:
  /// With a `trusted` session, every request is that session's and no password or token is checked. That is
  /// for a client in this process: never serve it on a socket. `deployment` must outlive this.
  explicit FrontDoor(Deployment& deployment, std::shared_ptr<Session> trusted = nullptr);

  const HttpRouter& router() const { return router_; }

  /// Cancels the running statements, and any that start from now on, so that no handler waits for long.
  void Drain();

 private:
  using Handler = HttpResponse (FrontDoor::*)(const HttpRequest&);
  void AddDriverRoute(const char* method, const char* pattern, Handler handler);

  HttpResponse Login(const HttpRequest& request);
  HttpResponse Renew(const HttpRequest& request);
  HttpResponse Heartbeat(const HttpRequest& request);
  HttpResponse Logout(const HttpRequest& request);
  HttpResponse Submit(const HttpRequest& request);
  HttpResponse Poll(const HttpRequest& request);
  HttpResponse AbortRequest(const HttpRequest& request);
  HttpResponse AbortQuery(const HttpRequest& request);
  HttpResponse Monitor(const HttpRequest& request);

  std::shared_ptr<Session> Authenticate(const HttpRequest& request);
  /// The query that the URL names; null if the session may see none such.
  std::shared_ptr<Query> QueryOf(const Session& session, const HttpRequest& request);
  /// Waits a while for `query` to end, and says how it stands.
  HttpResponse Await(const std::shared_ptr<Session>& session, const Query& query, const HttpRequest& request);

  Deployment& deployment_;
  const std::shared_ptr<Session> trusted_;
  const UrlSigner signer_;
  ToldParameters told_;
  std::atomic<bool> draining_ = false;
  HttpRouter router_;
  AccountDoors others_;
};

}  // namespace firn
