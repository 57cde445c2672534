// The part of the SDK that needs nothing of Node, and so also runs in a browser.
export type { Approval, ApprovalAnswer } from '../../server/contract/approvals.ts';
export type * from '../../server/contract/changes.ts';
export type { JsonObject, Page, Problem, Usage } from '../../server/contract/common.ts';
export type { Choices, Difference, Grant } from '../../server/contract/config.ts';
export type { DaemonFile, DoctorCheck, KeyStatus } from '../../server/contract/daemon.ts';
export type {
  DaemonEvent,
  Delta,
  FileEdit,
  PlanItem,
  SessionEvent,
  SessionEventOf,
  ToolCall,
  ToolOutput,
} from '../../server/contract/events.ts';
export type * from '../../server/contract/reviews.ts';
export type { ResponseOf, RouteName, Sent } from '../../server/contract/routes.ts';
export type { Busy, InputPart, Run, Wait } from '../../server/contract/runs.ts';
export type { Session, Summary } from '../../server/contract/sessions.ts';
export type { Permissions, Pin } from '../../server/contract/settings.ts';
export { ApiClient, type ConnectionChange, type StreamEvent } from './api-client.ts';
export { Conversation, type ConversationListener, type Turn } from './conversation.ts';
export { SpoolError } from './error.ts';
export { fetchTransport } from './fetch-transport.ts';
export { cancel, type FollowOptions, follow, type Outcome } from './follow.ts';
export type { Question } from './questions.ts';
export type { Endpoint, HttpRequest, HttpResponse, Transport } from './transport.ts';
export { followVerification } from './verifications.ts';
