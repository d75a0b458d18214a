export { NewChatPage as default } from "@/components/chat/new-chat-page";
