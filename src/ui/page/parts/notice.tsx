import type { ComponentChildren } from "preact";
import { escapeLines } from "../../../render/controls.ts";
import type { MissingAccess } from "../../views.ts";
import { Icon } from "./icon.tsx";

const ICONS = { bad: "notReady", doubt: "incomplete", late: "stale" } as const;

const TITLES: Partial<Record<MissingAccess["what"], string>> = {
  watch: "Updates are slower.",
  heartbeat: "The operator's state is not known.",
};

interface NoticeProps {
  tone: keyof typeof ICONS;
  title: string;
  children?: ComponentChildren;
}

export function Notice({ tone, title, children }: NoticeProps) {
  return (
    <div class={`notice ${tone}`}>
      <Icon name={ICONS[tone]} />
      <div>
        <strong>{title}</strong> {children}
      </div>
    </div>
  );
}

export function MissingAccessNotices({ lacking }: { lacking: MissingAccess[] }) {
  return lacking.map(({ what, message }) => (
    <Notice key={what + message} tone="doubt" title={TITLES[what] ?? "This is not everything."}>
      {escapeLines(message)}
    </Notice>
  ));
}
