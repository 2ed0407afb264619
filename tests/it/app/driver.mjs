// Runs each line of standard input, a JSON string of code, against one page of one browser, and
// answers with a numbered line. See browser.rs.

import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const [tools, executablePath, patience] = process.argv.slice(2);
const require = createRequire(`${tools}/`);
const { chromium, firefox } = require("playwright-core");

const launchChromium = () =>
  chromium.launch({
    executablePath,
    chromiumSandbox: process.getuid() !== 0,
    args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"],
  });

// This channel drives an unpatched Firefox, over WebDriver BiDi. Offline and without DNS, it reaches only loopback.
const launchFirefox = () =>
  firefox.launch({
    executablePath,
    channel: "moz-firefox",
    args: ["--offline"],
    firefoxUserPrefs: { "network.dns.disabled": true },
  });

const browser = await (/firefox[^/]*$/.test(executablePath) ? launchFirefox() : launchChromium());
const context = await browser.newContext({ viewport: { width: 1280, height: 860 } });
context.setDefaultTimeout(Number(patience));
const page = await context.newPage();

// What no page may ever do.
const faults = [];
page.on("pageerror", (error) => faults.push(String(error)));
page.on("console", (message) => message.text().includes("Content Security") && faults.push(message.text()));
page.on("request", (request) => /^(http:\/\/127\.0\.0\.1:|file:)/.test(request.url()) || faults.push(request.url()));
page.on("dialog", (dialog) => {
  if (dialog.type() !== "confirm") faults.push(`a dialog: ${dialog.message()}`);
  return dialog.accept();
});

const AsyncFunction = (async () => {}).constructor;
let number = 0;
for await (const line of createInterface({ input: process.stdin })) {
  const answer = await new AsyncFunction("page", "context", "require", JSON.parse(line))(page, context, require).then(
    (value) => (faults.length ? { error: faults.join("\n") } : { value }),
    async (error) => ({ error: `${error.message}\n${page.url()} shows:\n${(await page.innerText("body")).slice(0, 3000)}` }),
  );
  console.log(`${JSON.stringify(answer)} answer ${++number}.`);
}
await browser.close();
