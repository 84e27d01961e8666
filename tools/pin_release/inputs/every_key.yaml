agent: command
command: bash agent.sh
replay: turns.yaml
model: usual
models: {plan: a, build: b, review: c, oracle: d, subagent: e}
effort: xhigh
prices:
  usual: {input: 2, output: 10, cache_read: 0.1, cache_write: 2.5}
specs: specs
plan: fix_plan.md
promise: DONE
setup: ["true"]
copy: [.env, "local/**"]
fix: ["true"]
gates:
  - {run: "true", name: tests, paths: [lib/, "*.txt"], junit: report.xml, network: true}
protect: [vendor/]
allow: [lib/, tests/]
tests: [tests/]
drift: {on_change: ignore, audit: every 5 items}
limits:
  iterations: 7
  attempts: 6
  cost: 9.5
  time: 1h30m
  tokens: 1000000
  item_cost: 5
  item_tokens: 500000
  item_time: 2d
  session: 20m
  idle: 90s
  gate: 1.5m
  hook: 1m 30s
  prompt: 50000
  context: 80000
  subagents: 2
  signs: 3000
  progress: 2000
  change_files: 100
  change_mb: 0.5
sandbox:
  kind: none
  image: python:3
  network: true
  env: [DATABASE_URL, "APP_*", DEBUG=1]
  read: [lib]
  memory: 512MiB
  cpus: 1.5
  agent_env: ["REGION_*"]
  login: [~/.agent]
review: true
jobs: 2
tag: true
hooks:
  item_landed: ["true", "true"]
