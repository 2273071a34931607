export { countOf, formatDeadline, formatDuration, formatFromNow, formatTime } from '@aegis/display';
