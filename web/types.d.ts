// What the API answers.

type Cell = string | null;
interface Column { name: string; type: string }
interface Grid { columns: Column[]; rows: Cell[][]; truncated: boolean }

interface Drawing {
  draw: string; x?: string; y?: string[] | null; by?: string; unit?: string; lines?: boolean; columns?: string[] | null;
}
interface Panel extends Drawing {
  title: string; query: string; about: string; width: number;
  covered_by: string[] | null; params: Record<string, unknown> | null; takes: string[] | null;
}
interface Dashboard {
  name: string; title: string; description: string; hidden: boolean; problem: string; filters: string[] | null; panels: Panel[] | null;
}
interface Start { dashboards: Dashboard[]; empty: boolean; since: string; until: string }

/** A visit to a page. Its signal ends with it. */
interface Visit extends Start { id: string; query: URLSearchParams; signal: AbortSignal; minutes: number }
/** A page can be shown at once, and is complete when ready. */
interface Page { title: string; body: Node; ready?: Promise<unknown>; live?: boolean }
/** Milliseconds since 1970. */
type Stretch = [since: number, until: number];

interface StoryEvent {
  ts: string; event_id: string; source: string; kind: string; level: string; link: string;
  thread_id: string; rally_id: string; trace_id: string; voice?: string; author?: string; text: string;
}
interface Span {
  role: string; label: string; start: number; end: number; bad: boolean; open: boolean; event: number; charge: number; cost: Cell;
}
interface Rally {
  rally_id: string; thread_id: string; thread_name: string; house_name: string; started_at: string; ended_at: string; outcome: string;
  replies: number; tool_calls: number; tool_errors: number; cost_usd: Cell; unpriced_replies: number; overlapped: boolean; trace_ids: string[];
}
interface Trace { trace_id: string; thread_id: string; rally_id: string; status: string; ledger_usd: Cell; posthog_usd: Cell }
interface Story {
  rally: Rally | null; trace: Trace | null; events: StoryEvent[]; spans: Span[];
  children: { id: string; name: string; last_outcome: string }[] | null;
}
interface Finding { ts: string; ended_at: Cell; kind: string; severity: string; summary: string; advice: string }
