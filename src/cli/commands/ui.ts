import { join } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import { keepHeapSmall } from "../../runtime/heap.ts";
import { parseListenAddress } from "../../runtime/listen.ts";
import { isLoopback } from "../../ui/loopback.ts";
import type { UiOptions } from "../../ui/server.ts";
import { printContext, connectCluster, DEFAULT_PLUGINS } from "../cluster.ts";
import { chooseFormat, type GlobalFlags } from "../flags/global.ts";
import { withExamples } from "../help.ts";
import { invocationOf, programName } from "../invocation.ts";
import { stopSignal } from "../signals.ts";
import { inform, print, warn } from "../terminal.ts";

interface UiFlags extends GlobalFlags {
  listen: UiOptions["listen"];
}

const PORT = 8484;

export function uiCommand(): Command {
  const listen = new Option("--listen <host:port>", "a loopback address to serve on; port 0 is any free one")
    .argParser(loopbackAddress)
    .default({ host: "127.0.0.1", port: PORT }, `127.0.0.1:${PORT}`);
  const command = new Command("ui")
    .description("serve a read-only web page over the operator's reports, on this machine and with your credentials")
    .addOption(listen);
  command.action(() => serve(command.optsWithGlobals<UiFlags>()));
  return withExamples(command, [
    ["Every namespace that you may read", "$0 ui"],
    ["One namespace, on any free port", "$0 ui -n shop --listen 127.0.0.1:0"],
  ]);
}

async function serve(flags: UiFlags): Promise<void> {
  chooseFormat(flags.output, ["text"]);
  const [{ serveUi }, connection] = await Promise.all([
    import("../../ui/server.ts"),
    connectCluster(flags, DEFAULT_PLUGINS),
  ]);
  printContext(connection);
  const stopping = stopSignal();
  stopping.addEventListener("abort", () => connection.transport.close());

  const options: UiOptions = {
    connection,
    namespace: flags.allNamespaces ? undefined : flags.namespace,
    listen: flags.listen,
    // The main module is the executable, wherever a link to it was installed.
    assetDirectory: join(require.main?.path ?? ".", "page"),
    kubectlFlags: invocationOf({ kubeconfig: flags.kubeconfig, as: flags.as, context: connection.context }).words,
    invocation: ({ namespace, name, clusterPolicy, bound }) => {
      // The current context can change while the page is open. But --context also skips a policy's context check.
      const context = bound ? flags.context : connection.context;
      const policy = clusterPolicy === undefined ? { policy: name } : { clusterPolicy };
      const { words } = invocationOf({ kubeconfig: flags.kubeconfig, as: flags.as, context, namespace, ...policy });
      return { program: programName().split(" "), words };
    },
    warn: (message) => warn(message.split("\n")[0] ?? message),
  };
  keepHeapSmall();
  print(`${await serveUi(options, stopping)}\n`);
  inform("Open that address in a browser. Ctrl-C stops the server.");
}

function loopbackAddress(text: string): UiOptions["listen"] {
  const address = parseListenAddress(text);
  if (!address) throw new InvalidArgumentError(`It must be HOST:PORT, such as 127.0.0.1:${PORT}.`);
  const { host = "", port } = address;
  // What localhost resolves to is up to the machine.
  if (isLoopback(host)) return { host: host.toLowerCase() === "localhost" ? "127.0.0.1" : host, port };
  throw new InvalidArgumentError(
    "It must be on loopback (127.0.0.1, [::1] or localhost): the page has no login, and whoever reaches it reads with " +
      `your credentials. From another machine, forward the port: ssh -L ${PORT}:127.0.0.1:${PORT} HOST`,
  );
}
