export { InboxPage as default } from "@/components/tools/inbox-page";
