//! Values, field rules, ownership verdicts and the planner.
