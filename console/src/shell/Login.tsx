import { type ReactNode, useState } from "react";

import { Connection } from "../client/connection";
import { Problem } from "../parts/basics";
import { useAction } from "../parts/hooks";
import logo from "./logo.svg";

export function Login({ onLogin }: { onLogin: (connection: Connection) => void }): ReactNode {
  const [credentials, setCredentials] = useState({ account: "firn", user: "", password: "" });
  const { busy, error, start } = useAction();
  const field = (name: keyof typeof credentials): React.ComponentProps<"input"> => ({
    required: true,
    value: credentials[name],
    onChange: (event) => setCredentials({ ...credentials, [name]: event.target.value }),
  });
  return (
    <main className="login">
      <form
        className="fields"
        onSubmit={(event) => {
          event.preventDefault();
          start(async () => onLogin(await Connection.open(credentials)));
        }}
      >
        <h1 className="brand">
          <img src={logo} alt="" /> Firn
        </h1>
        <label>
          User <input {...field("user")} autoComplete="username" autoFocus />
        </label>
        <label>
          Password <input {...field("password")} type="password" autoComplete="current-password" />
        </label>
        <label>
          Account <input {...field("account")} />
        </label>
        <Problem error={error} />
        <button className="primary" disabled={busy}>
          Log in
        </button>
        <p className="dim">
          A new account's user is admin. Its password was printed when the server first started.
        </p>
      </form>
    </main>
  );
}
