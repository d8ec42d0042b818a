import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import type { PolicyRow } from "../views.ts";
import { Link, rememberedScroll } from "./address.tsx";
import { useAnnouncement } from "./announce.ts";
import { Icon } from "./parts/icon.tsx";
import { OutOfDate } from "./parts/standing.tsx";
import type { Polled } from "./polling.ts";
import { ThemeToggle } from "./theme.tsx";
import { Lost, OperatorDown, Trouble, troubleTitle } from "./trouble.tsx";

interface FrameProps {
  subject: string;
  /** For the tab's title: the subject, with what is known of it. */
  title: string;
  polled: Polled<unknown>;
  /** The policies that the view is about. */
  rows?: PolicyRow[];
  children: ComponentChildren;
}

let isFirstView = true;

/** What surrounds a view, and what stands in for it while it has no data. */
export function Frame({ subject, title, polled: { data, failure, confirmedAt }, rows = [], children }: FrameProps) {
  const main = useRef<HTMLElement>(null);
  const loaded = data !== undefined;
  const lost = loaded && failure !== undefined;
  const unattended = rows.filter(({ operatorDown }) => operatorDown !== undefined);
  const isLive = loaded && unattended.length === 0;
  const fullTitle = [failure && troubleTitle(failure), !lost && title, "kubedrift"].filter(Boolean).join(" · ");
  useEffect(() => {
    // A hidden tab does not poll, so a verdict in its title would outlive the truth.
    const entitle = () => (document.title = document.hidden ? `${subject} · kubedrift` : fullTitle);
    entitle();
    document.addEventListener("visibilitychange", entitle);
    return () => document.removeEventListener("visibilitychange", entitle);
  }, [subject, fullTitle]);
  useAnnouncement(failure ? troubleTitle(failure) : loaded ? "Up to date again" : undefined);
  useLayoutEffect(() => {
    if (!loaded) return;
    if (!isFirstView) main.current?.focus({ preventScroll: true });
    isFirstView = false;
    scrollTo(0, rememberedScroll() ?? 0);
  }, [loaded]);
  const skip = (event: Event) => {
    event.preventDefault();
    main.current?.focus();
  };
  return (
    <>
      <header class="bar">
        <a class="skip" href="#main" onClick={skip}>
          Skip to the content
        </a>
        <Link class="brand" href="/">
          <img src="/icon.svg" alt="" width={22} height={22} />
          kubedrift
        </Link>
        <span class="pulse">
          <Icon name={failure ? "missing" : isLive ? "live" : "stale"} />
          {failure ? "Not updating" : isLive ? "Live" : loaded ? "Operator down" : "Connecting"}
        </span>
        <ThemeToggle />
      </header>
      <main id="main" ref={main} tabIndex={-1} class={lost ? "old" : undefined}>
        {lost && <Lost failure={failure} since={confirmedAt} />}
        {!lost && unattended.length > 0 && <OperatorDown rows={unattended} />}
        <OutOfDate.Provider value={lost}>{loaded && children}</OutOfDate.Provider>
        {!loaded && (failure ? <Trouble failure={failure} /> : <h1 class="waiting">Reading the reports…</h1>)}
      </main>
    </>
  );
}
