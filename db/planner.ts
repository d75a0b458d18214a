/** Statistics may be missing, or from when a table was small, and a prepared plan stays in use as it grows. */
export const PLANNER_SETTINGS = {
  enable_seqscan: "off",
  // Otherwise a chat that is taken for short is read whole and sorted for one page, instead of in its index's order.
  random_page_cost: "1",
};
