import type { ChannelType, NotifyEntry } from "../api/notify.ts";
import { alertmanager } from "./alertmanager.ts";
import type { Channel } from "./channel.ts";
import { github } from "./github.ts";
import { slack } from "./slack.ts";
import { webhook } from "./webhook.ts";

type Specs = Required<NotifyEntry>;

/** To add a channel, add a key to the notify entry's schema, a file in this folder, and a row here. */
export const channels: { [Type in ChannelType]: Channel<Specs[Type]> } = {
  webhook,
  slack,
  alertmanager,
  github,
};
