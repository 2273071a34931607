import type { JsonObject } from '@aegis/evidence';
import type { ReleaseResult } from '@aegis/sdk';
import type { Gate } from './gate.ts';
import { objectAt, type Message } from './messages.ts';

/** Works out how forwarded calls ended. One that became a task ends with a later message. */
export class Outcomes {
  private readonly tasks = new Map<unknown, ReleaseResult[]>();

  constructor(private readonly gate: Gate) {}

  answered(request: Message, releases: ReleaseResult[], answer: Message, bytes?: Buffer): void {
    const task = request.params?.task && objectAt(answer.result, 'task');
    if (task && releases.length > 0) return void this.tasks.set(task.taskId, releases);
    if (request.method === 'tasks/result') releases = [...releases, ...this.take(request.params)];
    else if (request.method?.startsWith('tasks/')) this.taskChanged(answer.result);
    if (releases.length === 0) return;
    // The error's own words stay in the attachment, which can be erased.
    const isFailure = answer.error !== undefined || answer.result?.isError === true;
    this.gate.conclude(releases, {
      status: isFailure ? 'failed' : 'done',
      detail: isFailure ? 'the server answered with an error' : undefined,
      answer: bytes ?? Buffer.from(JSON.stringify(answer)),
    });
  }

  /** The task is remembered, since its result can still be fetched. */
  taskChanged(task: JsonObject | undefined): void {
    const status = task?.status;
    if (status !== 'failed' && status !== 'cancelled') return;
    const releases = this.tasks.get(task?.taskId) ?? [];
    this.gate.conclude(releases, { status: 'failed', detail: `the task's status is ${status}` });
  }

  unanswered(releases: ReleaseResult[], why: string): void {
    this.gate.conclude(releases, {
      status: 'failed',
      detail: `${why}; it may have had its effect`,
    });
  }

  abandonTasks(): void {
    for (const releases of this.tasks.values())
      this.unanswered(releases, "the session ended before the task's result was fetched");
    this.tasks.clear();
  }

  private take(params: JsonObject | undefined): ReleaseResult[] {
    const releases = this.tasks.get(params?.taskId) ?? [];
    this.tasks.delete(params?.taskId);
    return releases;
  }
}
