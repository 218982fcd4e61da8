import { titled } from "./words.js";

/** Why this answer cannot be sent, or null. The server has the last word; this saves the trip. */
export function objectionTo({ verdict, failures }, rubric) {
  if (!verdict) return null;
  const isCritical = ({ reason, severity }) =>
    severity !== "low" && rubric.reasons.some(({ id, critical }) => id === reason && critical);
  const critical = failures.find(isCritical);
  if (verdict === "keep" && critical) {
    return `“${titled(critical.reason)}” is critical, so this cannot be kept. Change the verdict, or set its severity to low with V.`;
  }
  if (verdict !== "keep" && !failures.length) {
    return `${titled(verdict)} needs a reason. Mark a failure with I and O, or the whole episode with W.`;
  }
  const backwards = failures.find(({ start_s, end_s }) => end_s !== null && end_s < start_s);
  return backwards ? `“${titled(backwards.reason)}” ends before it starts.` : null;
}
