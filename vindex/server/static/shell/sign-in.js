// Asks for a token, in place of everything else.

import { useCell } from "../cell.js";
import { useTitle } from "../notice.js";
import { linkProblem, signIn } from "../session.js";
import { html, useLayoutEffect, useRef, useState } from "../ui.js";

export function SignIn() {
  const [problem, setProblem] = useState(useCell(linkProblem));
  const box = useRef();
  useTitle("Sign in");
  useLayoutEffect(() => box.current.focus(), []);
  function submit(event) {
    event.preventDefault();
    setProblem("");
    signIn(box.current.value).then(
      () => location.reload(),
      (error) => setProblem(error.message),
    );
  }
  return html`<main class="sign-in">
    <form class="panel" onSubmit=${submit}>
      <img src="static/icon.svg" alt="" width="44" height="44" />
      <h1>Sign in to vindex</h1>
      <label>Token <input ref=${box} type="password" autocomplete="current-password" required /></label>
      <p class="problem" role="alert">${problem}</p>
      <button class="primary">Sign in</button>
    </form>
  </main>`;
}
