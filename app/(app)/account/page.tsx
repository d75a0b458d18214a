export { AccountPage as default } from "@/components/people/account-page";
