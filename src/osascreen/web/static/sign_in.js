import { byId, get, setToken } from "./server.js";

byId("sign-in").addEventListener("submit", async (event) => {
  event.preventDefault();
  // A header holds only ASCII, as does every token.
  setToken(byId("token").value.trim().replace(/[^!-~]/g, "?"));
  try {
    const page = await (await get("/")).text();
    document.body.replaceWith(new DOMParser().parseFromString(page, "text/html").body);
    await import("./page.js");
  } catch (error) {
    byId("refusal").textContent = error.status === 401 ? "That is not the token." : error.message;
  }
});
