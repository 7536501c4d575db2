"""A session spoken in the drivers' protocol, for tests that choose where and when each request goes."""

import http.client
import json
import uuid
from contextlib import closing
from typing import Any

from tools.server import HOST, PASSWORD, PATIENCE_SECONDS, USER

Rows = list[list[str | None]]
NO_ANSWER = (OSError, http.client.HTTPException)
STILL_RUNNING = "333333"


class Refused(Exception):
    """The server answered with an error."""

    def __init__(self, reply: dict[str, Any]) -> None:
        super().__init__(f"{reply['code']}: {reply['message']}")
        self.code = int(reply["code"])


def post(
    port: int, target: str, body: dict[str, Any], token: str = "", timeout: float = PATIENCE_SECONDS
) -> Any:
    headers = {"Authorization": f'Snowflake Token="{token}"'}
    with closing(http.client.HTTPConnection(HOST, port, timeout=timeout)) as connection:
        connection.request("POST", target, json.dumps(body), headers)
        reply = json.loads(connection.getresponse().read())
    if reply.get("code") == STILL_RUNNING:
        raise TimeoutError(target)
    if not reply["success"]:
        raise Refused(reply)
    return reply["data"]


class WireSession:
    """Nothing is retried: a request that gets no answer raises one of NO_ANSWER."""

    def __init__(
        self,
        port: int,
        database: str = "",
        timeout: float = PATIENCE_SECONDS,
        *,
        account: str = "",
        user: str = USER,
        password: str = PASSWORD,
    ) -> None:
        self.timeout = timeout
        self.token = ""
        login = {
            "CLIENT_APP_ID": "JavaScript",
            "ACCOUNT_NAME": account,
            "LOGIN_NAME": user,
            "PASSWORD": password,
        }
        ticket = self.post(port, f"/session/v1/login-request?databaseName={database}", {"data": login})
        self.token, self.master_token = ticket["token"], ticket["masterToken"]

    def post(self, port: int, target: str, body: dict[str, Any], token: str | None = None) -> Any:
        return post(port, target, body, token or self.token, self.timeout)

    def run(self, port: int, text: str, request_id: uuid.UUID | None = None) -> Rows:
        target = f"/queries/v1/query-request?requestId={request_id or uuid.uuid4()}"
        rows: Rows = self.post(port, target, {"sqlText": text})["rowset"]
        return rows

    def close(self, port: int) -> None:
        self.post(port, "/session?delete=true", {})
