import type { SessionInfo } from "@/lib/protocol/resources";

export interface CopyDialogProps {
  session: SessionInfo;
  onClose(): void;
}
