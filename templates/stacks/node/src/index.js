// The entry point. Types are written as JSDoc comments, which tsc checks.
export {};
